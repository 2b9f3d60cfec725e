"""Fitting a table into what FITS can hold. astropy makes the header."""

from __future__ import annotations

import io
import json
import warnings
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from astropy.io import fits
from astropy.io.fits.verify import VerifyWarning
from astropy.table import Column, MaskedColumn, Table
from astropy.units import UnitsWarning

from starfold.io._cells import encoded, plain_columns, stacked, with_cells
from starfold.io._fits import BLOCK
from starfold.io._spooling import Spool, lone, spooled, telling_rows
from starfold.io._units import spell_units

_BYTES_A_COLUMN = 2**15  # Of the rows that are laid out at once, within the cache.


def serialise(tables: Iterator[Table], stream: IO[bytes]) -> None:
    whole, tables = lone(tables)
    if whole is None:
        with spooled(tables, stream) as spool:
            _write_parts(spool, stream)
    elif _is_plain(whole):
        _write_parts(Spool(telling_rows(whole), len(whole), iter([whole])), stream)
    else:
        primary, header, data = _image(_storable(whole))
        stream.writelines([primary, header.tostring().encode(), data])


def _write_parts(spool: Spool, stream: IO[bytes]) -> None:
    primary, header, _ = _image(pattern := _storable(spool.telling))
    header["NAXIS2"], width = spool.rows, header["NAXIS1"]
    stream.writelines([primary, header.tostring().encode()])
    for part in spool.parts:
        if _is_plain(spool.telling):
            stream.writelines(_rows(part, pattern))
        else:
            data = _image(_storable(stacked([spool.telling, part])))[2]
            stream.write(data[len(pattern) * width :][: len(part) * width])
    stream.write(bytes(-spool.rows * width % BLOCK))


def _is_plain(table: Table) -> bool:
    """Whether each column is one field of numbers, flags or text, which `_rows` can lay out."""
    return all(
        isinstance(column, Column)
        and (column.dtype.kind in "biuSU" or column.dtype.char in "fd")
        and all(column.shape[1:])
        and getattr(column.info, "serialize_method", {}).get("fits") != "data_mask"
        for column in table.itercols()
    )


def _rows(table: Table, pattern: Table) -> Iterator[memoryview]:
    """Their bytes, with the types and blanks of `pattern`. astropy would copy all rows thrice."""
    fields = [(c.name, c.dtype.newbyteorder(">"), c.shape[1:]) for c in pattern.itercols()]
    step = _BYTES_A_COLUMN * len(fields) // np.dtype(fields).itemsize + 1
    columns = [(np.asarray(c), np.ma.getmask(c), pattern[c.name]) for c in table.itercols()]
    for start in range(0, len(table), step):
        rows, block = np.empty(min(step, len(table) - start), fields), slice(start, start + step)
        for cells, mask, like in columns:
            field, kind = rows[like.name], like.dtype.kind
            field[...] = encoded(cells[block]) if kind == "S" else cells[block]
            if kind == "b":
                field.view("S1")[...] = np.where(field, b"T", b"F")
            elif kind == "u" and field.itemsize > 1:  # Stored as signed, less TZERO.
                field ^= 1 << 8 * field.itemsize - 1
            if mask.ndim and mask[block].any():
                field[mask[block]] = like.fill_value
        yield rows.view(np.uint8).data


def _image(table: Table) -> tuple[memoryview, Any, memoryview]:
    """The file that astropy makes: its primary header, the table's, and all that follows."""
    # In arrays, astropy would mark blanks by 999999, which a cell may hold.
    table, blanks = Table(table, copy=False), {}
    for column in filter(np.ma.is_masked, plain_columns(table, "i")):
        table[column.name], blanks[column.name.rstrip()] = column.filled(), int(column.fill_value)
    with warnings.catch_warnings():
        for category in (VerifyWarning, UnitsWarning):  # On long keys, unusual names and units.
            warnings.simplefilter("ignore", category)
        table.write(file := io.BytesIO(), format="fits")
    file.seek(0)
    fits.Header.fromfile(file)
    primary, header = file.getbuffer()[: file.tell()], fits.Header.fromfile(file)
    for number in range(1, header["TFIELDS"] + 1):
        if (name := header.get(f"TTYPE{number}")) in blanks:
            header[f"TNULL{number}"] = blanks[name]
    return primary, header, file.getbuffer()[file.tell() :]


def _storable(table: Table) -> Table:
    """FITS marks a blank by a value, which must be one that no real cell has."""
    table = Table(table, copy=False)
    for column in plain_columns(table, "U"):
        table[column.name] = with_cells(column, encoded(np.asarray(column)))
    for column in filter(np.ma.is_masked, plain_columns(table, "b")):
        table[column.name] = MaskedColumn(column, dtype=np.int16)
    for column in filter(np.ma.is_masked, plain_columns(table, "fS")):
        blank = np.nan if column.dtype.kind == "f" else b""
        table[column.name] = MaskedColumn(column, fill_value=blank, copy=False)
    for column in plain_columns(table, "iu"):
        table[column.name] = _integers(column)
    spell_units(table, "fits")
    table.meta = {_printable(key): _header_value(value) for key, value in table.meta.items()}
    return table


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
