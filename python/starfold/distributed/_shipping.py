"""A fitted model on its way to the workers, and what it is tried on first."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from starfold import _core
from starfold._execution import limited
from starfold._input import column_keys
from starfold._types import Data
from starfold.distributed._client import task_threads


def task_limit(tasks: int) -> AbstractContextManager[None]:
    """Keeps one of that many tasks to its share of the cores, on a worker or in a thread."""
    return limited(task_threads() or max(1, _core.default_threads() // tasks))


class Shipped:
    """A function of rows that holds a model. As one node of a graph, it reaches a worker once."""

    def __init__(self, work: Callable[..., Any], specimen: Data, tasks: int) -> None:
        self._work, self._specimen, self._tasks = work, specimen, tasks
        self._lock, self._is_ready = threading.Lock(), False

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipped, (self._work, self._specimen, self._tasks)

    def try_out(self) -> Any:
        """The result for the specimen, which shows the types, and any mistake, at once."""
        with warnings.catch_warnings(action="ignore"):
            result = self._work(self._specimen)
        self._is_ready = True
        return result

    def __call__(self, *rows: Data, **per_row: Data) -> Any:
        with task_limit(self._tasks):
            with self._lock:  # Or each of a worker's threads would build the model's index.
                if not self._is_ready:
                    self.try_out()
            return self._work(*rows, **per_row)


def as_frame(data: Data) -> Data:
    """LSDB's catalogue as the Dask data frame that it stands for, and anything else as it is."""
    return data.to_dask_dataframe() if hasattr(data, "hc_structure") else data


def specimen(X: Data) -> Data:
    """One row with the columns and precision of lazy rows, and values that any model takes."""
    if hasattr(X, "chunks") and not X.dtype.names:
        values = _values(X.shape[1:], X.dtype)
        return values << X._meta.unit if hasattr(X._meta, "unit") else values
    X = as_frame(X)
    header = X.header if hasattr(X, "pieces") else X._meta
    if not (names := column_keys(header)):
        if hasattr(header, "columns"):
            raise ValueError("X has no columns")
        return _values((), header.dtype)
    cells = {
        name: _values(header[name].shape[1:], header[name].dtype, 0.1 + 0.2 * i / len(names))
        for i, name in enumerate(names)
    }
    if isinstance(header, np.ndarray):
        fields = [(name, cell.dtype, cell.shape[1:]) for name, cell in cells.items()]
        return np.array([tuple(cell[0] for cell in cells.values())], fields)
    if hasattr(header, "colnames"):
        return type(header)(cells, units=[header[name].info.unit for name in names])
    return type(header)(cells, index=X._meta_nonempty.index[:1])


def _values(shape: tuple[int, ...], dtype: Any, least: float = 0.1) -> Any:
    if np.isnan(shape).any():
        raise ValueError("X has an unknown number of columns; call X.compute_chunk_sizes() first")
    is_single = dtype.kind == "f" and dtype.itemsize <= 4
    values = np.linspace(least, 0.4, int(np.prod(shape)), dtype="f4" if is_single else "f8")
    return values.reshape(1, *shape)
