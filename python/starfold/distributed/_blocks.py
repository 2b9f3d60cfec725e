"""Dask arrays, Dask data frames and catalogues, as ordered lazy blocks of rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from starfold._input import column_keys, is_lazy
from starfold._types import Data
from starfold.distributed._client import computing_client, require

Delayed: TypeAlias = Any

dask = require("dask")
delayed = dask.delayed

_FAN_IN = 8


class Partitions(NamedTuple):
    """Lazy runs of rows, each an array, data frame or table, which may be empty."""

    parts: list[Delayed]
    #: How many rows each has, if that is known without computing.
    rows: list[int] | None

    def counted(self) -> Partitions:
        if self.rows is not None:
            return self
        return self._replace(rows=list(dask.compute(*map(delayed(len), self.parts))))


class Block(NamedTuple):
    """Rows as the user holds them, for the input layer, and what goes with them by name."""

    X: Data
    per_row: dict[str, Data]


def as_blocks(X: Data, **per_row: Data) -> Partitions:
    """Cut `X` into lazy `Block`s, with the matching rows of `sample_weight`, `X_err` and so on.

    Those may be lazy too and cut elsewhere, or in memory, or one value that all rows share.
    """
    cut, columns = partitions(X), {}
    for name, values in per_row.items():
        is_table = is_lazy(values) and not hasattr(values, "chunks")
        if not is_table and np.shape(values) in _shared_shapes(name, X):
            columns[name] = [values] * len(cut.parts)
        else:
            own = partitions(values) if is_lazy(values) else Partitions([values], [len(values)])
            is_alike = len(cut.parts) == len(own.parts) and _are_cut_alike(X, values)
            cut, columns[name] = (cut, own.parts) if is_alike else _aligned(cut, own, name)
    parts = [
        delayed(_block)(part, **{name: column[i] for name, column in columns.items()})
        for i, part in enumerate(cut.parts)
    ]
    return cut._replace(parts=parts)


def partitions(data: Data) -> Partitions:
    """The lazy runs of a Dask array, a Dask data frame or series, or a `Catalog`."""
    if hasattr(data, "pieces"):
        pieces = pieces_of(data)
        read = _read_column if data._is_column else _read
        parts = [delayed(read)(delayed(p, traverse=False), data.colnames) for p in pieces]
        return Partitions(parts, None if data._schema.complete else [p.rows for p in pieces])
    if not hasattr(data, "chunks"):
        # Without a client, a join through the disk orders the rows anew at each reading, which
        # would part them from their weights and errors.
        with dask.config.set({} if computing_client() else {"dataframe.shuffle.method": "tasks"}):
            return Partitions(list(data.to_delayed()), None)
    if any(count > 1 for count in data.numblocks[1:]):
        data = data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    rows = None if np.isnan(data.chunks[0]).any() else list(data.chunks[0])
    return Partitions(list(data.to_delayed().ravel()), rows)


def pieces_of(catalog: Any) -> list[Any]:
    """A `Catalog`'s pieces, with its first pass run by Dask."""
    pieces: list[Any] = catalog.pieces(
        lambda pieces: add_up([delayed(piece.survey)() for piece in pieces]).compute()
    )
    return pieces


def fold(parts: Sequence[Delayed], add: Callable[[Any, Any], Any]) -> Delayed:
    """Add lazy values up a tree, in a fixed order, so that no process holds many of them."""
    while len(parts) > 1:
        groups = (parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN))
        parts = [delayed(reduce)(add, list(group)) for group in groups]
    return parts[0]


def add_up(surveys: Sequence[Delayed]) -> Delayed:
    return fold(surveys, _plus)


def _plus(first: Any, second: Any) -> Any:
    return first.plus(second)


def _read(piece: Any, names: list[str]) -> Data:
    return piece.read(names)


def _read_column(piece: Any, names: list[str]) -> Data:
    return piece.read(names).columns[0]


def _block(X: Data, **per_row: Data) -> Block:
    return Block(X, per_row)


def _shared_shapes(name: str, X: Data) -> list[tuple[int, ...]]:
    """The shapes in which an argument stands for all rows alike."""
    keys = getattr(X, "colnames", None) or column_keys(X)
    row = (len(keys),) if keys else X.shape[1:]  # It may be an image.
    shapes: dict[str, list[tuple[int, ...]]] = {"X_err": [row, (1, *row)], "X_cov": [row * 2]}
    return [(), *shapes.get(name, [])]


def _are_cut_alike(X: Data, other: Data) -> bool:
    """Whether both come from one source and keep its partitions, so need not be counted."""
    if hasattr(X, "pieces"):
        return X._pieces is getattr(other, "_pieces", None)
    if not (dask.is_dask_collection(X) and dask.is_dask_collection(other)):
        return False
    return _cuts(X) == _cuts(other) and not {*X.__dask_graph__()}.isdisjoint(other.__dask_graph__())


def _cuts(data: Data) -> tuple[Any, ...]:
    return tuple(map(str, data.chunks[0] if hasattr(data, "chunks") else data.divisions))


def _aligned(cut: Partitions, other: Partitions, name: str) -> tuple[Partitions, list[Any]]:
    """The parts of `other` cut as `cut` is, which may have had to be counted for that."""
    cut, other = cut.counted(), other.counted()
    if cut.rows == other.rows:
        return cut, other.parts
    assert cut.rows is not None
    assert other.rows is not None
    if sum(cut.rows) != sum(other.rows):
        raise ValueError(f"{name} has {sum(other.rows):,} rows, but X has {sum(cut.rows):,}")
    starts, parts = list(accumulate(other.rows, initial=0)), []
    for start, stop in pairwise(accumulate(cut.rows, initial=0)):
        first = min(int(np.searchsorted(starts, start, "right")), len(other.rows)) - 1
        last = max(int(np.searchsorted(starts, stop)), first + 1)
        runs = [
            _rows(other.parts[i], max(start - starts[i], 0), stop - starts[i])
            for i in range(first, last)
        ]
        parts.append(delayed(joined)(*runs) if runs[1:] else runs[0])
    return cut, parts


def _rows(data: Data, start: int, stop: int) -> Data:
    if dask.is_dask_collection(data):
        return delayed(_rows)(data, start, stop)
    return (data.iloc if hasattr(data, "isna") else data)[start:stop]


def joined(*runs: Data) -> Data:
    if hasattr(runs[0], "isna"):
        import pandas as pd

        return pd.concat(runs)
    if hasattr(runs[0], "info"):
        from starfold.io._cells import stacked

        table = stacked(runs)
        return table if hasattr(runs[0], "colnames") else table.columns[0]
    library: Any = np.ma if any(map(np.ma.isMA, runs)) else np
    return library.concatenate(runs)


def as_array(parts: Sequence[Delayed], rows: Sequence[int] | None, empty: Any) -> Any:
    """Lazy arrays as one Dask array, whose rows are like those that `empty` would have."""
    da = require("dask.array")
    lengths: Sequence[float] = rows or [np.nan] * len(parts)
    return da.concatenate(
        [
            da.from_delayed(part, (length, *empty.shape[1:]), meta=empty)
            for part, length in zip(parts, lengths, strict=True)
        ]
    )
