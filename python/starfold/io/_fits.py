"""FITS, and fitting a table into what it can hold."""

from __future__ import annotations

import io
import json
import math
import warnings
from collections.abc import Iterator
from typing import IO, Any, BinaryIO

import numpy as np
from astropy.io import fits
from astropy.io.fits.verify import VerifyWarning
from astropy.table import Column, MaskedColumn, Table
from astropy.units import UnitsWarning

from starfold.io._arrays import parse_fits_images
from starfold.io._cells import encoded, plain_columns, with_cells
from starfold.io._options import Options, Span
from starfold.io._spooling import lone, spooled
from starfold.io._units import spell_units

_BLOCK = 2880


def parse(stream: BinaryIO, *, images: bool) -> Table:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "It is strongly recommended")  # Of names like [Fe/H].
        if images:
            return parse_fits_images(stream)
        return Table.read(stream, format="fits", unit_parse_strict="silent")


def spans(stream: BinaryIO, options: Options) -> list[Span]:
    header, _ = _first_table(stream, options)
    if header is None or header.get("PCOUNT"):  # Cells of varying length lie after all the rows.
        return []
    return list(Span(0, header["NAXIS2"]).cut(options.rows(header["NAXIS1"])))


def tables(stream: BinaryIO, span: Span, options: Options) -> Iterator[Table]:
    """Each is parsed as a FITS file of its own, so scaling, blanks and units work as usual."""
    header, offset = _first_table(stream, options)
    width, primary = header["NAXIS1"], fits.PrimaryHDU().header.tostring()
    stream.seek(offset + span.start * width)
    for start, stop, _ in span.cut(options.rows(width)):
        header["NAXIS2"], rows = stop - start, stream.read((stop - start) * width)
        if len(rows) < (stop - start) * width:
            raise ValueError("it ends before its last row")
        head = (primary + header.tostring()).encode("ascii", "replace")
        yield parse(io.BytesIO(b"".join([head, rows, bytes(-len(rows) % _BLOCK)])), images=False)


def _first_table(stream: BinaryIO, options: Options) -> tuple[Any, int]:
    """Its header and where its rows begin. None if images are to be read and may lie beside it."""
    first = None, 0
    while stream.peek(1):  # type: ignore[attr-defined]
        header = fits.Header.fromfile(stream)
        shape = [header[f"NAXIS{axis + 1}"] for axis in range(header["NAXIS"])]
        size = abs(header["BITPIX"]) // 8 * math.prod(shape or [0]) + header.get("PCOUNT", 0)
        if header.get("XTENSION") in ("BINTABLE", "TABLE") and not first[1]:
            first = header, stream.tell()
            if not options.images:
                break
        elif size and options.images:
            return None, 0
        stream.seek(size + -size % _BLOCK, io.SEEK_CUR)
    return first


def serialise(tables: Iterator[Table], stream: IO[bytes]) -> None:
    whole, tables = lone(tables)
    if whole is not None:
        return _serialise(whole, stream)
    with spooled(tables, stream) as spool:
        header, start, image = _image(spool.telling)
        stream.write(image[: start - len(header.tostring())])
        header["NAXIS2"], width = spool.rows, header["NAXIS1"]
        stream.write(header.tostring().encode())
        for part in spool.parts:
            _, start, image = _image(part)
            stream.write(image[start + len(spool.telling) * width : start + len(part) * width])
        stream.write(bytes(-spool.rows * width % _BLOCK))
    return None


def _image(table: Table) -> tuple[Any, int, memoryview]:
    """The table's header, where its rows begin, and the whole file."""
    _serialise(Table(table, copy=False), file := io.BytesIO())
    file.seek(0)
    fits.Header.fromfile(file)
    return fits.Header.fromfile(file), file.tell(), file.getbuffer()


def _serialise(table: Table, stream: IO[bytes]) -> None:
    """FITS marks a blank by a value, which must be one that no real cell has."""
    for column in plain_columns(table, "U"):
        table[column.name] = with_cells(column, encoded(np.asarray(column)))
    for column in plain_columns(table, "b"):
        if np.ma.is_masked(column):
            table[column.name] = MaskedColumn(column, dtype=np.int16, fill_value=-1)
    for column in plain_columns(table, "iu"):
        table[column.name] = _integers(column)
    spell_units(table, "fits")
    table.meta = {_printable(key): _header_value(value) for key, value in table.meta.items()}
    with warnings.catch_warnings():
        for category in (VerifyWarning, UnitsWarning):  # On long keys, unusual names and units.
            warnings.simplefilter("ignore", category)
        table.write(stream, format="fits")


def _integers(column: Column) -> Column:
    """astropy takes signed bytes for flags, and blanks work with signed integers only."""
    cells, has_blanks = np.ma.filled(column.data, 0), np.ma.is_masked(column)
    if cells.dtype == np.int8 or (cells.dtype.kind == "u" and has_blanks):
        if cells.max(initial=0) > np.iinfo(np.int64).max:
            raise ValueError(f"column {column.name!r} has blanks among integers above 2^63")
        cells = cells.astype(f"i{min(2 * cells.dtype.itemsize, 8)}")
    column = with_cells(column, cells)
    if has_blanks:
        limits = np.iinfo(cells.dtype)
        column.fill_value = limits.max if limits.min in cells else limits.min
        if column.fill_value in cells:
            raise ValueError(f"column {column.name!r} leaves no value free to mark its blanks")
    return column


def _header_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_header_value(item) for item in value]
    if isinstance(value, dict):
        return json.dumps(value, default=str)
    return _printable(value) if isinstance(value, str) else value


def _printable(text: str) -> str:
    """A header holds printable ASCII only; anything else is escaped as Python would."""
    return "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in text)
