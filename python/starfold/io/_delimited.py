"""Delimited text as people save it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection
from functools import lru_cache, reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.table import Column, Table

from starfold.io._arrays import LEAST_PIXELS, side_by_side
from starfold.io._arrow import in_parallel, to_column
from starfold.io._cells import MISSING_WORDS, numbers
from starfold.io._footers import end_of_rows, is_footer
from starfold.io._layout import Layout, find_layout
from starfold.io._lines import is_comment, is_empty, is_figure, split_line
from starfold.io._numbers import are_floats, decimal_mark, trimmed, typed
from starfold.io._options import Options
from starfold.io._rows import Content, RowParser, split_rows
from starfold.io._units import parse_unit

_SAMPLE_LINES, _SAMPLE_BYTES, _LEAST_LINES = 200, 50_000, 12
# A quoted cell, such as a spreadsheet's wrapped heading, may hold a line break.
_LINE = re.compile(
    rb'#.*\n?|(?:"(?<![^,;\t\n]")(?:[^"]|""){0,1000}+"(?![^,;\t\r\n])|[^"\n]+|")*+\n?'
)


class _Style(NamedTuple):
    """What the first lines show of all the rows."""

    layout: Layout
    decimal_mark: str
    #: The columns that seem to hold floats.
    floats: set[int]


def parse_delimited(content: Content, *, bare: bool = False, named: bool = False) -> Table:
    """Parse a table, with its units if a row gives them.

    With `bare`, it may be a matrix with no header. If it is `named` by the caller, it needs none.
    """
    style, start = _style(content)
    return _parse_rows(content, start, style, bare=bare, named=named)


def row_parser(head: bytes, options: Options) -> RowParser:
    style, start = _style(head)
    layout = style.layout
    names = options.names or _distinct(layout.names or [f"col{i + 1}" for i in range(layout.width)])
    as_text = {index for index, name in enumerate(names) if name in options.as_text}
    how: dict[str, Any] = {
        "bare": options.images,
        "named": options.names is not None,
        "as_text": as_text,
    }
    return RowParser(start, lambda rows, last: _parse_rows(rows, 0, style, last, **how))


def _style(content: Content) -> tuple[_Style, int]:
    """With the byte at which the rows begin."""
    lines, offsets = _sample(content)
    layout = (style := _style_of(tuple(lines))).layout
    if layout.doubt:
        warnings.warn(layout.doubt, stacklevel=6)
    return style, offsets[layout.start]


@lru_cache(1)  # Every piece of a file asks.
def _style_of(lines: tuple[str, ...]) -> _Style:
    layout = find_layout(list(lines))
    rows = {index: cells for index, cells in layout.rows.items() if index >= layout.start}
    mark = decimal_mark(chain.from_iterable(rows.values()), layout.separator)
    body = (cells for index, cells in rows.items() if not is_footer(lines[index], True, layout))
    columns = enumerate(zip(*body, strict=True))
    return _Style(layout, mark, {i for i, cells in columns if mark != "," and are_floats(cells)})


def _parse_rows(
    content: Content,
    start: int,
    style: _Style,
    is_last: bool = True,
    *,
    bare: bool,
    named: bool,
    as_text: Collection[int] = (),
) -> Table:
    layout, mark, floats = style
    separator, lines = layout.separator, layout.lines
    if separator != " " and all(f"{separator} " in lines[index] for index in layout.rows):
        # Arrow honours a quotation mark only right after a separator.
        spaced = re.escape(separator.encode()) + rb' +"(?=[^"\r\n])'
        content = content[:start] + re.sub(spaced, f'{separator}"'.encode(), content[start:])

    stop = end_of_rows(content, start, layout) if is_last else len(content)
    labelled = separator != " " and not layout.numeric[0]
    floats = floats.difference(as_text)
    rows = split_rows(content, start, stop, separator, layout.width, floats, labelled=labelled)
    found = _filled(rows).columns

    def column(i: int) -> Column:
        if (cells := found[i]).type != pa.string():
            return to_column(cells)
        return to_column(trimmed(cells) if i in as_text else typed(cells, mark))

    columns = in_parallel(column, range(len(found)))
    names, units = layout.names or [""] * layout.width, layout.units
    if not names[0] and layout.names and np.ma.getmaskarray(columns[0]).all():
        columns, names, units = columns[1:], names[1:], units[1:]  # As in | a | b |
    while not names[len(columns) - 1] and np.ma.getmaskarray(columns[-1]).all():
        columns.pop()

    if layout.names:
        table = Table(columns, names=_distinct(names[: len(columns)]), copy=False)
        _set_units(table, units, layout.is_ruled)
        return table
    table = Table(columns, names=[f"col{i + 1}" for i in range(len(columns))], copy=False)
    if bare and len(columns) >= LEAST_PIXELS and not named:
        return _as_matrix(table)
    if not named:
        _object_to_header(layout, len(columns))
    return table


def _sample(content: Content) -> tuple[list[str], list[int]]:
    """Return the first lines, however many comments they hold, and where each one starts."""
    lines, offsets, count, size = [], [0], 0, 0
    for match in _LINE.finditer(content):
        line = re.sub(r"\s*\n", " ", match[0].decode().rstrip("\r\n"))
        offsets.append(match.end())
        if not is_comment(line):
            line = re.sub(r" #(?<=[\d ] #) .*", "", line)
            count, size = count + (not is_empty(line)), size + len(line)
        lines.append(line)
        if count >= _SAMPLE_LINES or (size > _SAMPLE_BYTES and count >= _LEAST_LINES):
            break
    return lines, offsets


def _filled(rows: pa.Table) -> pa.Table:
    """Drop the rows of nothing but separators."""
    if rows.num_columns == 1 or not all(column.null_count for column in rows.columns):
        return rows
    return rows.filter(reduce(pc.or_, (column.is_valid() for column in rows.columns)))


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for index, name in enumerate(names):
        stem, repeat = name or f"col{index}", 0
        while (name := f"{stem}_{repeat}" if repeat else stem) in distinct:
            repeat += 1
        distinct[name] = None
    return list(distinct)


def _set_units(table: Table, units: list[str], is_ruled: bool) -> None:
    for column, text in zip(table.itercols(), units, strict=False):
        # VizieR, which rules off its header, means a logarithm by brackets.
        if not is_ruled and text[:1] + text[-1:] in ("()", "[]"):
            text = text[1:-1]
        if text.lower() not in MISSING_WORDS:
            column.unit = parse_unit(text)


def _as_matrix(table: Table) -> Table:
    labels = table.columns[0]
    has_labels = labels.dtype.kind == "U" and not any(map(is_figure, np.asarray(labels)[:100]))
    pixels = [numbers(table, name) for name in table.colnames[has_labels:]]
    return side_by_side(
        ({"name": labels} if has_labels else {}) | {"data": np.column_stack(pixels)}
    )


def _object_to_header(layout: Layout, width: int) -> None:
    """Which name is missing from a short header cannot be known, so none of it is used."""
    above = [line for line in layout.lines[: layout.start] if not is_empty(line.strip("# "))]
    last = above[-1] if above else ""
    count = len(list(filter(None, split_line(last.lstrip("# "), layout.separator))))
    cause = "no line names the columns"
    if count > 1:
        cause = f"the header {last[:40]!r} has {count} names for {width} columns"
    remedy = "name every column in the first line, or with names=[...] in starfold.read"
    if count > 1 and not is_comment(last):
        raise ValueError(f"{cause}; {remedy}")
    warnings.warn(f"{cause}, so they are col1 to col{width}; {remedy}", stacklevel=6)
