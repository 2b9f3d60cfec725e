"""What the readers of every format are told, when a file is read in parts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class Options(NamedTuple):
    #: About how many bytes a table may take.
    size: int
    #: A name for every column, in place of the file's.
    names: list[str] | None
    images: bool
    #: The columns that are needed, or None for all.
    columns: list[str] | None = None
    #: Columns of a text file that hold words somewhere, so are text even among numbers.
    as_text: frozenset[str] = frozenset()

    def rows(self, row_bytes: float) -> int:
        return max(1, int(self.size / max(row_bytes, 1)))


class Span(NamedTuple):
    """A range of rows, of Parquet's row groups, or of bytes of text."""

    start: int
    stop: int
    #: In text, the number of its first line, unless it begins with the first row.
    line: int = 0

    def cut(self, step: int) -> Iterator[Span]:
        return (Span(i, min(i + step, self.stop)) for i in range(self.start, self.stop, step))
