"""A column's cells as numbers."""

from __future__ import annotations

import numpy as np
from astropy.table import Column, Table
from numpy.typing import NDArray

#: What archives, R and spreadsheets write for a missing number.
MISSING_WORDS = ("", "null", "NULL", "None", "NA", "N/A", "n/a", "#N/A", "-", "--", "~")


def numbers(table: Table, name: str) -> NDArray[np.float64]:
    """Return a copy of a column as floats, with NaN for masked, missing and infinite cells.

    Raises ValueError naming the row and value of the first cell that is not a number.
    """
    column = table[name]
    if not isinstance(column, Column) or column.ndim != 1 or _holds_arrays(column):
        raise ValueError(f"column {name!r} does not hold one number a row")
    cells, missing = np.asarray(column), np.ma.getmaskarray(column)
    if cells.dtype.kind not in "biuf":
        text = np.strings.strip(cells.astype(str))
        text = np.where(missing | np.isin(text, MISSING_WORDS), "nan", text)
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


def _holds_arrays(column: Column) -> bool:
    return bool(column.dtype == object and len(column) and np.ndim(column[0]))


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
