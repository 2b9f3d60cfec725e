"""A table's names and rows as delimited text, formatted by Arrow."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.table import Column, Table

from starfold.io._arrow import contents, flattened, from_column, in_parallel
from starfold.io._cells import holds_arrays

_BLOCK_CELLS = 200_000
_FORMULA = r"^\s*[=+@-]"
_NUMBER_OR_ANGLE = r"^\s*[+-]([\d.][\d.: ]*([eE][+-]?\d+)?)?\s*$"


def serialise(tables: Iterator[Table], stream: IO[bytes], separator: str) -> None:
    """Write CSV or TSV, whose text a spreadsheet must not run."""
    for index, table in enumerate(map(flattened, tables)):
        for column in table.itercols():
            if holds_arrays(column):
                raise ValueError(f"column {column.name!r} holds an array in each row")
        write_rows(table, stream, separator, headed=not index, for_spreadsheets=True)


def write_rows(
    table: Table, stream: IO[bytes], separator: str, *, headed: bool, for_spreadsheets: bool = False
) -> None:
    # In a lone column, a blank would pass for an empty line, and a space for a separator.
    is_lone = len(table.columns) == 1
    special = r'[,;|\t\r\n"#]|' + (r"\s|^$" if is_lone else r"^\s|\s$")
    kinds = [column.dtype.kind for column in table.itercols()]
    marked = next((kinds.index(kind) for kind in "fiub" if kind in kinds), None)
    blank_row = separator.join("NA" * (index == marked) for index in range(len(kinds)))

    def quoted(text: pa.Array) -> pa.Array:
        if for_spreadsheets:
            text = _defused(text)
        needs = pc.match_substring_regex(text, special)
        if not pc.any(needs).as_py():
            return text
        return pc.if_else(needs, _joined('"', pc.replace_substring(text, '"', '""'), '"'), text)

    def lines(cells: list[pa.Array]) -> pa.Buffer:
        fields = [quoted(c) if pa.types.is_string(c.type) else _formatted(c) for c in cells]
        blank = '""' if is_lone else ""
        rows = pc.binary_join_element_wise(
            *fields, separator, null_handling="replace", null_replacement=blank
        )
        if for_spreadsheets and all(c.null_count for c in cells):  # Or it is an empty line.
            rows = pc.if_else(pc.equal(rows, separator * (len(cells) - 1)), blank_row, rows)
        return contents(_joined(rows, "\n"))

    if headed:
        stream.write(lines([pa.array([name]) for name in table.colnames]))
    columns = in_parallel(lambda column: _cells(column, not for_spreadsheets), table.itercols())
    step = max(1000, _BLOCK_CELLS // len(columns))
    starts, batch = range(0, len(table), step), 2 * pa.cpu_count()
    for first in range(0, len(starts), batch):
        blocks = ([c[start : start + step] for c in columns] for start in starts[first:][:batch])
        stream.writelines(in_parallel(lines, blocks))


def _cells(column: Column, as_json: bool) -> pa.Array:
    """Arrow knows the usual types; the rest are formatted here, arrays and objects as JSON."""
    if column.ndim == 1 and column.dtype.char not in "OegFDGMm":
        return from_column(column)
    cells = column.tolist()
    if as_json and (column.ndim > 1 or column.dtype == object):
        text = [json.dumps(cell, separators=(",", ":"), default=_as_list) for cell in cells]
        return pa.array(text, pa.string())
    values = np.asarray(column)
    words = list(map(str, values)) if values.dtype == object else values.astype(str)
    return pa.array(words, pa.string(), mask=np.ma.getmaskarray(column))


def _formatted(cells: pa.Array) -> pa.Array:
    """The shortest text that reads back as the same value, and as the same type."""
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    text = cells.cast(pa.string())
    if pa.types.is_floating(cells.type) and pc.any(pc.equal(pc.floor(cells), cells)).as_py():
        return pc.if_else(pc.ascii_is_decimal(pc.ascii_ltrim(text, "-")), _joined(text, ".0"), text)
    return text


def _defused(text: pa.Array) -> pa.Array:
    """Put an apostrophe before text that begins with = + - or @, unless a number or an angle."""
    risky = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(risky).as_py():
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _NUMBER_OR_ANGLE))
    return pc.if_else(risky, _joined("'", text), text)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _as_list(cell: object) -> object:
    if not isinstance(cell, np.ndarray | np.generic):
        raise TypeError(f"a cell holds a {type(cell).__name__}")
    return cell.tolist()
