"""Splitting the rows of a delimited table into columns, with Arrow."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection
from mmap import mmap
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv
from astropy.table import Table

from starfold.io._lines import is_comment, is_empty, is_figure, split_line

#: A file's bytes, mapped rather than copied unless they had to be changed.
Content: TypeAlias = bytes | mmap


class RowParser(NamedTuple):
    """For a text whose header has been read."""

    #: The byte at which its rows begin.
    start: int
    #: Parses some of them, and is told whether they are the last.
    parse: Callable[[bytes, bool], Table]


_BLANKS = [" " * length for length in range(40)]


def split_rows(
    content: Content,
    start: int,
    stop: int,
    separator: str,
    width: int,
    floats: Collection[int],
    *,
    labelled: bool = False,
) -> pa.Table:
    """Split `content[start:stop]`, passing over comments and empty lines. Blanks are nulls.

    Cells are text, but those of the columns `floats` are parsed on the way if all of them can be.
    If the rows are `labelled` by their first cell, one that begins with # may be a row.
    """
    body: bytes | memoryview = memoryview(content)[start:stop]
    if content.find(b"#", start, stop) >= 0:
        body = _without_comments(bytes(body), separator, width, labelled)
    if separator == " ":
        body = _single_spaced(body)
    return _split(body, separator, width, floats, content.find(b'"', start, stop) >= 0)


def _split(
    body: bytes | memoryview, separator: str, width: int, floats: Collection[int], has_quotes: bool
) -> pa.Table:
    schema = pa.schema((str(i), pa.float64() if i in floats else pa.string()) for i in range(width))
    if not body:
        return schema.empty_table()
    try:
        rows = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # A block must hold many rows, however wide they are.
            pyarrow.csv.ReadOptions(column_names=schema.names, block_size=max(2**20, width << 13)),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                invalid_row_handler=lambda row: "skip" if is_empty(row.text) else "error",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema, null_values=_BLANKS, strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        if floats:
            return _split(body, separator, width, (), has_quotes)
        _name_fault(body, separator, width)
        raise
    # Arrow lets a quotation that is never closed swallow the rest of the file.
    if has_quotes and len(rows) and "\n" in str(rows.columns[-1][-1]):
        _name_fault(body, separator, width)
    return rows


def _without_comments(body: bytes, separator: str, width: int, labelled: bool) -> bytes:
    """Cut out whole lines of comment, and comments that follow a row's last number."""
    kept, copied, counted, quotes = [], 0, 0, 0
    for mark in re.finditer(rb"#(?<!\S#)[^\r\n]*", body):
        quotes, counted = quotes + body.count(b'"', counted, mark.start()), mark.start()
        if quotes % 2:
            continue
        before = body[body.rfind(b"\n", 0, mark.start()) + 1 : mark.start()].decode()
        if before.strip(" "):
            cells = split_line(before, separator)
            is_cut = len(cells) == width and (separator == " " or is_figure(cells[-1]))
        else:
            line = mark[0].decode()
            is_cut = is_comment(line) and not (labelled and _is_row(line, separator, width))
        if is_cut:
            kept.append(body[copied : mark.start()])
            copied = counted = mark.end()
    return b"".join([*kept, body[copied:]])


def _is_row(line: str, separator: str, width: int) -> bool:
    """Whether a line that begins with # has a label such as #1, and numbers after it."""
    label, *others = split_line(line, separator)
    if not re.match(r"#\w", label) or len(others) != width - 1 or not any(map(is_figure, others)):
        return False
    if not label[1:].isdigit():
        warnings.warn(f"{label!r} is read as a row; put a space after # in a comment", stacklevel=8)
    return True


def _single_spaced(body: bytes | memoryview) -> bytes:
    """Leave one space between cells and none around them, as Arrow needs."""
    codes = np.frombuffer(b"".join([b"\n", body, b"\n"]), np.uint8).copy()
    is_quoted = np.logical_xor.accumulate(codes == ord('"'))
    is_space = ((codes == ord(" ")) | (codes == ord("\t")) | (codes == ord("\r"))) & ~is_quoted
    codes[is_space] = ord(" ")
    is_space[1:] &= is_space[:-1] | (codes[:-1] == ord("\n"))
    return bytes(codes[~is_space]).replace(b" \n", b"\n")


def _name_fault(body: bytes | memoryview, separator: str, width: int) -> None:
    """Find the first bad row in order, which Arrow's threads do not."""
    text = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    count = 0
    try:
        for cells in csv.reader(text, delimiter=separator, strict=True):
            if is_empty("".join(cells)):
                continue
            count += 1
            if len(cells) != width:
                raise ValueError(
                    f"row {count} does not have as many cells as the others ({len(cells)}, not "
                    f"{width}): {separator.join(cells)[:60]!r}"
                )
    except csv.Error:
        raise ValueError(f"a quotation mark after row {count} is not closed properly") from None
