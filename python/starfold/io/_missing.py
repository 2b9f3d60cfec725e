"""Masking the values that stand for a missing one, whether declared or obvious."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from astropy.table import Column, MaskedColumn, Table

from starfold.io._arrow import from_column, to_column
from starfold.io._cells import plain_columns, with_cells
from starfold.io._numbers import typed
from starfold.io._sentinels import DECLARED, MASKED, Counts, judge
from starfold.io.columns import select_columns

Missing: TypeAlias = "float | str | Mapping[str, Missing] | Iterable[Missing] | None"
#: The values declared missing in each column, and under None in all of them.
Declared: TypeAlias = dict[str | None, list[Any]]

_NULL_ID = np.iinfo(np.int64).min  # VizieR's blank, which its FITS headers do not declare.


def declarations(table: Table, missing: Missing) -> Declared:
    declared: Declared = {None: []}
    for name, values in _declarations(table, missing, None):
        declared.setdefault(name, []).extend(values)
    return declared


def _judge(column: Column) -> tuple[Counts, Counts]:
    return judge(np.ma.compressed(column.data))


def mask_missing(
    table: Table, declared: Declared, judge: Callable[[Column], tuple[Counts, Counts]] = _judge
) -> tuple[dict[str, Counts], dict[str, Counts]]:
    """Mask the declared values, then the obvious ones in columns that were not named.

    Returns those, and the suspects that were kept.
    """
    masked, kept = {}, {}
    for column in plain_columns(table, "iufSU"):
        name = column.name
        if name in declared:
            column.meta[DECLARED] = list(map(str, declared[name]))
        values = declared[None] + declared.get(name, [])
        column = _without(column, values)
        hits = declared[None] if column is not table[name] else []
        column = _without(column, [_NULL_ID] * (column.dtype.str[1:] == "i8"))
        if DECLARED not in column.meta and column.dtype.kind in "iuf":
            masked[name], kept[name] = judge(column)
            column, hits = _without(column, list(masked[name])), [*hits, *masked[name]]
        if hits or kept.get(name):
            column.meta[MASKED] = list(map(str, hits))
        if column is not table[name]:
            table.replace_column(name, column, copy=False)
    return masked, kept


def sentinels_of(column: Column) -> list[str]:
    """The values that `read` took as missing in a column, for `mask_values` in another table's."""
    notes = column.info.meta or {}
    return [*notes.get(DECLARED, ()), *notes.get(MASKED, ())]


def mask_values(table: Table, name: str, values: list[str]) -> None:
    if (column := _without(table[name], values)) is not table[name]:
        table.replace_column(name, column, copy=False)


def _declarations(
    table: Table, missing: Missing, name: str | None
) -> Iterator[tuple[str | None, list[Any]]]:
    """Yield columns, or None for all of them, with their values."""
    if isinstance(missing, Mapping):
        for key, values in missing.items():
            yield (column := select_columns(table, [key])[0]), []
            yield from _declarations(table, values, column)
    elif isinstance(missing, Iterable) and not isinstance(missing, str):
        for values in missing:
            yield from _declarations(table, values, name)
    elif missing is not None:
        yield name, [missing]


def _without(column: Column, values: list[Any]) -> Column:
    if not values:
        return column
    cells = np.asarray(column)
    if cells.dtype.kind not in "SU":
        found = np.isin(cells, np.array(list(_as_stored(values, cells.dtype)), cells.dtype))
        return MaskedColumn(column, mask=found, copy=False) if found.any() else column
    found = np.isin(np.strings.strip(cells), np.array(list(map(str, values)), cells.dtype.kind))
    if not found.any():
        return column
    text = with_cells(column, np.ma.array(cells, mask=found))
    if text.ndim > 1:
        return text
    # The declared word may be all that kept the column from being numbers.
    column = with_cells(column, to_column(typed(from_column(text))).data)
    return column if column.dtype.kind == "U" else _without(column, values)


def _as_stored(values: list[Any], dtype: np.dtype[Any]) -> Iterator[Any]:
    """Yield those of `values` that a column of this type can hold, as it would hold them."""
    for value in values:
        with suppress(ValueError, ArithmeticError), np.errstate(over="raise"):
            if dtype.kind != "f":
                yield dtype.type(int(str(value).removesuffix(".0")))
            else:
                yield dtype.type(value)
                if float(value) % 1:  # 9.99 may have been through single precision.
                    yield np.float32(value)
