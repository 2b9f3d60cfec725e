"""The notes and totals that people put under a table."""

from __future__ import annotations

import warnings

from starfold.io._layout import Layout
from starfold.io._lines import is_comment, is_empty, is_figure, is_rule, is_word, split_line
from starfold.io._rows import Content

_SUMMARIES = ("total", "totals", "sum", "mean", "average")


def end_of_rows(content: Content, start: int, layout: Layout) -> int:
    """Where the rows end. Each line that this leaves out gives a warning."""
    stop = end = len(content)
    while stop > start:
        begin, line = _last_line(content, start, stop)
        if not (is_empty(line) or is_comment(line)):
            is_apart = begin > start and is_empty(_last_line(content, start, begin)[1])
            if not is_footer(line, is_apart, layout):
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


def is_footer(line: str, is_apart: bool, layout: Layout) -> bool:
    first, *others = cells = split_line(line, layout.separator)
    if line.count('"') % 2 or not is_word(first) or not any(layout.numeric):
        return False
    if first.lower().rstrip(":") in _SUMMARIES:
        return True
    if len(cells) != layout.width or layout.numeric[0]:
        return not any(map(is_figure, others))
    return not any(others) and (is_apart or ": " in first)  # Or it is a name with no values.
