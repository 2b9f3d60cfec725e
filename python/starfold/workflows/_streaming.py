"""Applying a model to a table that comes a part at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import numpy as np
from astropy.table import Table

from starfold.workflows._prepared import NoUsableRowsError
from starfold.workflows._results import result_column


def apply_to_parts(apply: Callable[[Table], Table], parts: Iterable[Table]) -> Iterator[Table]:
    """Each part with its results. If the first has no usable row, `parts` is gone through twice."""
    blank, offset = None, 0
    for part in parts:
        try:
            with _counting_from(offset):
                result = apply(part) if blank is None else apply_to_part(apply, part, blank)
        except NoUsableRowsError as error:
            result = _without_results(part, _first_result(apply, parts, error))
        blank, offset = result[:0].copy() if blank is None else blank, offset + len(part)
        yield result


def apply_to_part(apply: Callable[[Table], Table], part: Table, blank: Table) -> Table:
    """A part may have no usable row; `blank` shows the columns that it gets all the same."""
    with suppress(NoUsableRowsError):
        return apply(part)
    return _without_results(part, blank)


def _first_result(
    apply: Callable[[Table], Table], parts: Iterable[Table], error: NoUsableRowsError
) -> Table:
    offset, count = 0, 0
    for part in parts:
        with suppress(NoUsableRowsError), _counting_from(offset):
            return apply(part)
        offset, count = offset + len(part), count + 1
    raise error if count == 1 else ValueError(f"none of the {offset:,} rows is complete")


def _without_results(part: Table, example: Table) -> Table:
    count, unused = len(part.columns), np.zeros(len(part), bool)
    table = Table(part, names=example.colnames[:count], meta=example.meta, copy=False)
    for column in list(example.itercols())[count:]:
        table[column.name] = result_column(np.asarray(column)[:0], unused, column.description)
    return table


@contextmanager
def _counting_from(offset: int) -> Iterator[None]:
    """Make an error name the row of the whole, rather than of the part."""
    try:
        yield
    except ValueError as error:
        error.args = (re.sub(r"(?<=in row )\d+", lambda n: str(int(n[0]) + offset), str(error)),)
        raise
