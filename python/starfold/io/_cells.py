"""A column's cells as numbers, or as the kind of text that a format needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from astropy.table import Column, MaskedColumn, Table, vstack
from numpy.typing import NDArray

#: What archives, R and spreadsheets write for a missing number, in any letter case.
MISSING_WORDS = (
    "",
    "nan",
    "null",
    "none",
    "na",
    "n/a",
    "#n/a",
    "#div/0!",
    "#num!",
    "#value!",
    "<na>",
    r"\n",
    "-",
    "--",
    "---",
    "...",
    "~",
)


def numbers(table: Table, name: str) -> NDArray[np.float64]:
    """Return a copy of a column as floats, with NaN for masked, missing and infinite cells.

    Raises ValueError naming the row and value of the first cell that is not a number.
    """
    column = table[name]
    if not isinstance(column, Column) or holds_arrays(column):
        raise ValueError(f"column {name!r} does not hold one number a row")
    cells, missing = np.asarray(column), np.ma.getmaskarray(column)
    if cells.dtype.kind not in "biuf":
        text = np.strings.strip(cells.astype(str))
        text = np.where(missing | np.isin(np.strings.lower(text), MISSING_WORDS), "nan", text)
        try:
            cells = text.astype(np.float64)
        except ValueError:
            row = _first_word(text)
            word = str(text[row])
            hint = "; use a decimal point and no commas" if "," in word else ""
            raise ValueError(
                f"column {name!r} holds {word!r} in row {row + 1}, which is not a number{hint}"
            ) from None
    return np.where(missing | ~np.isfinite(cells), np.nan, cells.astype(np.float64))


def plain_columns(table: Table, kinds: str) -> list[Column]:
    """Return the columns of the given NumPy kinds; coordinates and times have none."""
    return [c for c in table.itercols() if isinstance(c, Column) and c.dtype.kind in kinds]


def with_cells(column: Column, cells: NDArray[Any]) -> Column:
    """Return a column with the blanks and details of `column`, but no format to round by."""
    mask = np.ma.getmaskarray(column) | np.ma.getmaskarray(cells)
    details = {"unit": column.unit, "description": column.description, "meta": column.meta}
    if mask.any():
        return MaskedColumn(np.asarray(cells), mask=mask, copy=False, **details)
    return Column(np.asarray(cells), copy=False, **details)


def stacked(tables: Sequence[Table]) -> Table:
    """Parts of one table, joined. Its metadata are the first's, where astropy would add them up."""
    if len(tables) == 1:
        return tables[0]
    whole = vstack(list(tables), "exact", metadata_conflicts="silent")
    first = tables[0] if isinstance(tables[0], Table) else Table([tables[0]])
    whole.meta = first.meta
    for column in first.itercols():
        whole[column.info.name].info.meta = column.info.meta
        if isinstance(column, MaskedColumn):
            whole[column.name].fill_value = column.fill_value
    return whole


def is_wasteful(width: int, rows: int, characters: int) -> bool:
    """Whether a few long cells would make fixed-width text take far more memory than objects."""
    return 4 * width * rows > max(2**26, 8 * (characters + 64 * rows))


def fix_text_widths(table: Table, *, unless_wasteful: bool = False) -> None:
    """Turn text held as objects, as that of no fixed length is, into NumPy's own."""
    for column in plain_columns(table, "O"):
        kinds = set(map(type, np.ma.compressed(column.data)))
        for kind in (str, bytes):
            if kinds and all(issubclass(found, kind) for found in kinds):
                cells = np.ma.filled(column.data, kind())
                sizes = list(map(len, cells.flat)) if unless_wasteful and kind is str else [0]
                if not is_wasteful(max(sizes), len(sizes), sum(sizes)):
                    table[column.name] = with_cells(column, cells.astype(kind))


def encoded(text: NDArray[Any]) -> NDArray[np.bytes_]:
    """Return text as UTF-8. ASCII needs only narrowing, which is many times quicker."""
    if text.dtype.kind == "S":
        return text
    codes = np.ascontiguousarray(text, text.dtype.newbyteorder("=")).view(np.uint32)
    if codes.max(initial=0) < 128:
        return codes.astype(np.uint8).view(f"S{text.dtype.itemsize // 4}")
    return np.strings.encode(text, "utf-8")


def holds_arrays(column: Column) -> bool:
    return column.ndim > 1 or bool(column.dtype == object and len(column) and np.ndim(column[0]))


def _first_word(text: NDArray[np.str_]) -> int:
    """Bisect for the first cell that fails to convert, as NumPy's error does not say where."""
    start, stop = 0, len(text)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            text[start:middle].astype(np.float64)
            start = middle
        except ValueError:
            stop = middle
    return start
