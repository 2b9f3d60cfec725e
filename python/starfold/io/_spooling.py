"""For the formats whose header depends on every row: a table's parts, kept on disk meanwhile."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from astropy.table import Column, Table

from starfold.io._cells import encoded, plain_columns, stacked


class Spool(NamedTuple):
    #: The rows with each column's extremes, longest text and a gap, which decide its type.
    telling: Table
    rows: int
    #: Stacked under the telling rows, each is stored as it would be in the whole.
    parts: Iterator[Table]


def lone(tables: Iterator[Table]) -> tuple[Table | None, Iterator[Table]]:
    """The whole table if it is in one part, or has cells of varying length; else the parts."""
    first = next(tables)
    if plain_columns(first, "O"):
        return stacked([first, *tables]), tables
    second = next(tables, None)
    return (first, tables) if second is None else (None, chain([first, second], tables))


@contextmanager
def spooled(tables: Iterator[Table], output: IO[bytes]) -> Iterator[Spool]:
    with scratch_beside(output) as file:
        found: list[Table] = []
        lengths = []
        for table in tables:
            found = [telling_rows(stacked([*found, telling_rows(table)]))]
            lengths.append(len(table))
            pickle.dump(table, file, pickle.HIGHEST_PROTOCOL)
        file.seek(0)
        yield Spool(found[0], sum(lengths), (pickle.load(file) for _ in lengths))


def scratch_beside(output: IO[bytes]) -> IO[bytes]:
    """A nameless file. The system's own folder for those may be small, or in memory."""
    return tempfile.TemporaryFile(dir=Path(output.name).parent)


def telling_rows(table: Table) -> Table:
    columns = plain_columns(table, "biufSU") if len(table) else []
    signs = (sign for column in columns if column.size for sign in _signs(column))
    rows = [np.unravel_index(sign.argmax(), sign.shape)[0] for sign in signs]
    return table[np.unique(np.array(rows, int))]


def _signs(column: Column) -> Iterator[np.ndarray]:
    yield np.ma.getmaskarray(column)
    if column.dtype.kind in "iu":
        yield (cells := np.ma.filled(column.data, 0))
        yield ~cells
    elif column.dtype.kind == "U":
        yield (sizes := np.strings.str_len(encoded(np.asarray(column))))
        yield sizes > np.strings.str_len(np.asarray(column))  # Not ASCII.
