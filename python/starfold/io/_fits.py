"""Reading FITS tables, whole or a span of rows at a time."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

from astropy.io import fits
from astropy.table import Table

from starfold.io._arrays import parse_fits_images
from starfold.io._options import Options, Span

BLOCK = 2880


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
        yield parse(io.BytesIO(b"".join([head, rows, bytes(-len(rows) % BLOCK)])), images=False)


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
        stream.seek(size + -size % BLOCK, io.SEEK_CUR)
    return first
