"""Delimited text as people save it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Container
from copy import copy
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.table import Table

from starfold.io._arrays import LEAST_PIXELS, side_by_side
from starfold.io._arrow import in_parallel, to_column
from starfold.io._cells import MISSING_WORDS, numbers
from starfold.io._layout import Layout, find_layout
from starfold.io._lines import is_comment, is_empty, is_figure, is_rule, is_word, split_line
from starfold.io._numbers import decimal_mark, trimmed, typed
from starfold.io._options import Options
from starfold.io._rows import Content, RowParser, split_rows
from starfold.io._units import parse_unit

_SAMPLE_LINES, _SAMPLE_BYTES, _LEAST_LINES = 200, 50_000, 12
# A quoted cell, such as a spreadsheet's wrapped heading, may hold a line break.
_LINE = re.compile(
    rb'#.*\n?|(?:"(?<![^,;\t\n]")(?:[^"]|""){0,1000}+"(?![^,;\t\r\n])|[^"\n]+|")*+\n?'
)
_SUMMARIES = ("total", "totals", "sum", "mean", "average")


def parse_delimited(content: Content, *, bare: bool = False, named: bool = False) -> Table:
    """Parse a table, with its units if a row gives them.

    With `bare`, it may be a matrix with no header. If it is `named` by the caller, it needs none.
    """
    layout, start = _layout(content)
    return _parse_rows(content, start, layout, bare=bare, named=named)


def row_parser(head: bytes, options: Options) -> RowParser:
    layout, start = _layout(head)
    names = options.names or _distinct(layout.names or [f"col{i + 1}" for i in range(layout.width)])
    as_text = {index for index, name in enumerate(names) if name in options.as_text}
    how: dict[str, Any] = {
        "bare": options.images,
        "named": options.names is not None,
        "as_text": as_text,
    }
    return RowParser(start, lambda rows, last: _parse_rows(rows, 0, copy(layout), last, **how))


def _layout(content: Content) -> tuple[Layout, int]:
    """With the byte at which the rows begin."""
    lines, offsets = _sample(content)
    layout = find_layout(lines)
    if layout.doubt:
        warnings.warn(layout.doubt, stacklevel=6)
    return layout, offsets[layout.start]


def _parse_rows(
    content: Content,
    start: int,
    layout: Layout,
    is_last: bool = True,
    *,
    bare: bool,
    named: bool,
    as_text: Container[int] = (),
) -> Table:
    separator, lines = layout.separator, layout.lines
    if separator != " " and all(f"{separator} " in lines[index] for index in layout.rows):
        # Arrow honours a quotation mark only right after a separator.
        spaced = re.escape(separator.encode()) + rb' +"(?=[^"\r\n])'
        content = content[:start] + re.sub(spaced, f'{separator}"'.encode(), content[start:])

    stop = _end_of_rows(content, start, layout) if is_last else len(content)
    labelled = separator != " " and not layout.numeric[0]
    rows = split_rows(content, start, stop, separator, layout.width, labelled=labelled)
    sample = (cells for index, cells in layout.rows.items() if index >= layout.start)
    mark = decimal_mark(chain.from_iterable(sample), separator)
    texts = _filled(rows).columns
    columns = in_parallel(
        lambda i: to_column(trimmed(texts[i]) if i in as_text else typed(texts[i], mark)),
        range(len(texts)),
    )
    names = layout.names or [""] * layout.width
    if not names[0] and layout.names and np.ma.getmaskarray(columns[0]).all():
        columns, names, layout.units = columns[1:], names[1:], layout.units[1:]  # As in | a | b |
    while not names[len(columns) - 1] and np.ma.getmaskarray(columns[-1]).all():
        columns.pop()

    if layout.names:
        table = Table(columns, names=_distinct(names[: len(columns)]), copy=False)
        _set_units(table, layout)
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


def _end_of_rows(content: Content, start: int, layout: Layout) -> int:
    """Leave out, with a warning, the notes and totals that people put under a table."""
    stop = end = len(content)
    while stop > start:
        begin, line = _last_line(content, start, stop)
        if not (is_empty(line) or is_comment(line)):
            is_apart = begin > start and is_empty(_last_line(content, start, begin)[1])
            if not _is_footer(line, is_apart, layout):
                break
            warnings.warn(f"left out the line below the table, {line[:60]!r}", stacklevel=6)
            end = begin
        elif is_rule(line):
            end = begin
        stop = begin
    return end


def _last_line(content: Content, start: int, stop: int) -> tuple[int, str]:
    begin = max(start, content.rfind(b"\n", start, stop - 1) + 1)
    return begin, content[begin:stop].decode().rstrip("\r\n")


def _is_footer(line: str, is_apart: bool, layout: Layout) -> bool:
    first, *others = cells = split_line(line, layout.separator)
    if line.count('"') % 2 or not is_word(first) or not any(layout.numeric):
        return False
    if first.lower().rstrip(":") in _SUMMARIES:
        return True
    if len(cells) != layout.width or layout.numeric[0]:
        return not any(map(is_figure, others))
    return not any(others) and (is_apart or ": " in first)  # Or it is a name with no values.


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


def _set_units(table: Table, layout: Layout) -> None:
    for column, text in zip(table.itercols(), layout.units, strict=False):
        # VizieR, which rules off its header, means a logarithm by brackets.
        if not layout.is_ruled and text[:1] + text[-1:] in ("()", "[]"):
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
