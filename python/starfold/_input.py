"""The one way in: from whatever users hold to the arrays that the core reads.

Tables, frames, quantities and sparse matrices are recognised by their attributes, so that none of
their libraries is imported.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from starfold._types import Data, Floats, Indices, Points

NOT_FINITE = "missing (masked or NaN) or infinite"
_CACHED_CELLS = 1 << 18
_PRECISIONS = (np.dtype(np.float64), np.dtype(np.float32))


class Distances(NamedTuple):
    """Precomputed distances: dense and flattened, or in compressed sparse rows."""

    values: Points
    shape: tuple[int, int]
    offsets: Indices | None = None
    columns: Indices | None = None

    def copy(self) -> Distances:
        return deepcopy(self)


class Matrix(NamedTuple):
    """Finite values, with the columns' names and units where they have any."""

    values: Points
    names: list[str] | None
    units: list[str] | None

    def in_units(self, units: Sequence[str] | None) -> Points:
        """The values, converted in each column that has a unit both here and in `units`."""
        if self.units is None or units is None or self.units == list(units):
            return self.values
        from astropy.units import Unit

        values = self.values.astype(np.float64)
        for i, (have, want) in enumerate(zip(self.units, units, strict=True)):
            if have and want and have != want:
                try:
                    values[:, i] = Unit(have).to(want, values[:, i])
                except ValueError as error:
                    column = _column_name(self.names, i)
                    raise ValueError(f"cannot convert {column} from {have} to {want}") from error
        return values


def as_matrix(data: Data, gaps: bool = False, check: bool = True) -> Matrix:
    """Read rows of finite numbers, or with `gaps` also NaN for each masked cell.

    Copies only to change the type or the layout. Without `check`, the values are left for the
    core to refuse, inside `naming_gaps`.
    """
    matrix = read_matrix(data)
    if check and not _is_finite(values := matrix.values):
        bad = np.isinf(values) if gaps else ~np.isfinite(values)
        refuse_cells(bad, "infinite" if gaps else NOT_FINITE, matrix.names)
    return matrix


class naming_gaps:  # As a generator, it would cost a small call several times as much.
    """Count the gaps by column only if the core objects: that pass can outlast a whole predict."""

    def __init__(self, data: Data, gaps: bool = False) -> None:
        self._data, self._gaps = data, gaps

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        # The partitions of lazy rows have been checked.
        if isinstance(error, ValueError) and not is_lazy(self._data):
            try:
                as_matrix(self._data, self._gaps)
            except ValueError as clearer:
                raise clearer from None


@contextmanager
def refusing_overflow(name: str) -> Iterator[None]:
    """For NumPy's arithmetic on the caller's values, which then needs no pass to check them."""
    try:
        with np.errstate(over="raise"):
            yield
    except FloatingPointError:
        raise ValueError(
            f"the result overflows, as {name} holds values too large or too far apart for its "
            "precision; mask or rescale them"
        ) from None


def refuse_tiny(points: Points, least: float = 1e-290) -> None:
    """Rows that differ must reach `least`, as a few cells nearly always show.

    By default, so that their differences have reciprocals; 1e-150 gives them squares too.
    """
    if points.itemsize == 4:
        return
    for i in range(0, points.size, points.size // 31 | 1):
        if abs(points.item(i)) >= least:
            return
    low, high = np.fmin.reduce(points, axis=None), np.fmax.reduce(points, axis=None)
    if low < high and (largest := max(-low, high)) < least:
        raise ValueError(
            f"X's values are all within ±{largest:.3g}, but must reach {least}; rescale"
        )


def as_distances(data: Data, name: str = "X") -> Distances:
    """Read precomputed distances, in which infinity means that two objects are not linked."""
    if not _is_sparse(data):
        values, names, _ = read_matrix(data)
        if not _is_finite(values):
            refuse_cells(np.isnan(values), "missing (masked or NaN)", names)
        return Distances(values.reshape(-1), (values.shape[0], values.shape[1]))
    graph = data.tocsr()
    if not graph.has_canonical_format:
        graph = graph.copy()
        graph.sum_duplicates()
    return as_compressed(graph, name)


def as_compressed(graph: Data, name: str) -> Distances:
    """Read SciPy's compressed sparse rows as they are, in any order and with any repeats."""
    offsets, columns = (np.ascontiguousarray(a, np.int64) for a in (graph.indptr, graph.indices))
    return Distances(as_numbers(graph.data, name), graph.shape, offsets, columns)


def as_column(data: Data, name: str, rows: int) -> Floats:
    """Read one number for all rows, or one for each, with NaN for any that is masked."""
    values = as_numbers(join_rows(data), name).astype(np.float64, copy=False)
    if values.ndim == 0:
        values = np.repeat(values, rows)
    if values.shape != (rows,):
        raise ValueError(f"{name} must have shape ({rows},), but has {values.shape}")
    return values


def as_weights(weights: Data, rows: int) -> Floats | None:
    """Read `sample_weight`: None, one number for all rows, or one for each."""
    if weights is None:
        return None
    values = as_column(weights, "sample_weight", rows)
    if bad := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(f"sample_weight has {bad} missing (masked or NaN) or infinite values")
    if not values.any():
        raise ValueError("sample_weight is zero for every row; some weights must be non-zero")
    return values


def _is_sparse(data: Data) -> bool:
    return hasattr(type(data), "tocsr")


def is_lazy(data: Data) -> bool:
    """Whether `data` is a Dask array, data frame or series, or a `Catalog`."""
    return type(data) is not np.ndarray and hasattr(type(data), "to_delayed")


def is_ready(data: Data) -> bool:
    """Whether the core can read `data` as it is, which spares a small call most of its time."""
    if type(data) is not np.ndarray or data.ndim != 2 or data.dtype not in _PRECISIONS:
        return False
    return bool(data.size and (flags := data.flags).c_contiguous and flags.aligned)


def read_matrix(data: Data, name: str = "X") -> Matrix:
    if is_ready(data):
        return Matrix(data, None, None)
    if _is_sparse(data):
        raise TypeError("sparse feature matrices are not supported; pass X.toarray()")
    data = join_rows(data)
    keys = column_keys(data)
    if keys:
        matrix = _stack_columns(data, keys)
    else:
        values, unit = as_numbers(data, name), unit_of(data)
        matrix = Matrix(
            values, None, [unit] * values.shape[1] if unit and values.ndim == 2 else None
        )
    shape = matrix.values.shape
    if len(shape) != 2:
        raise ValueError(
            f"{name} must have 2 dimensions, one row an object, but has shape {shape}. Reshape "
            "your data: X.reshape(-1, 1) makes one column, and X.reshape(1, -1) one row"
        )
    if 0 in shape:
        what = "sample" if shape[0] == 0 else "feature"
        raise ValueError(
            f"{name} has 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
        )
    return matrix


def join_rows(data: Data) -> Data:
    """Stack a list of masked arrays or quantities, whose masks and units np.asarray would drop.

    Lazy rows are computed, if they fit in memory.
    """
    if is_lazy(data):
        from starfold.distributed._gathering import gather

        return gather(data)
    kinds = set(map(type, data)) if isinstance(data, list | tuple) else ()
    if any(hasattr(kind, "unit") for kind in kinds):
        return np.stack(data)
    return np.ma.array(data) if any(hasattr(kind, "mask") for kind in kinds) else data


def column_keys(data: Data) -> list[Any]:
    """The keys of a table, data frame or structured array; none for anything else."""
    if hasattr(type(data), "columns") or hasattr(data, "colnames"):
        return list(data.columns)
    return list(getattr(getattr(data, "dtype", None), "names", None) or ())


def _stack_columns(table: Data, keys: list[Any]) -> Matrix:
    if len(set(keys)) < len(keys):
        raise ValueError(f"X has repeated column names: {keys}")
    blocks, names, units = [], [], []
    for key in keys:
        block = as_numbers(table[key], f"column {key!r}")
        if block.ndim == 0:
            raise ValueError("X is a single record; pass a table of one row, such as X[:1]")
        width = int(np.prod(block.shape[1:]))  # A cell may hold a whole spectrum.
        blocks.append(block.reshape(len(block), width))
        names += [str(key)] if block.ndim == 1 else [f"{key}[{i}]" for i in range(width)]
        units += [unit_of(table[key])] * width
    named = all(isinstance(key, str) for key in keys)
    return Matrix(np.hstack(blocks), names if named else None, units if any(units) else None)


def as_numbers(data: Data, name: str) -> Points:
    """A C-ordered array of native floats, with NaN wherever `data` is masked."""
    if hasattr(data, "isna") and np.any(data.isna()):  # pandas marks gaps in several ways.
        data = data.astype(object).where(data.notna(), np.nan)
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of one length: {error}") from None
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but {name} is complex")
    if values.dtype.kind not in "fiubO":
        raise ValueError(f"{name} must hold numbers, but holds {values.dtype}")
    single = values.dtype.kind == "f" and values.dtype.itemsize <= 4
    try:
        values = np.require(values, np.float32 if single else np.float64, ["C", "A"])
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} must hold numbers: {error}") from None
    if isinstance(data, np.ndarray) and np.any(mask := getattr(data, "mask", False)):
        values = np.where(mask, np.nan, values)
    return values


def without_infinities(cells: Points) -> Points:
    return np.where(is_infinite, np.nan, cells) if (is_infinite := np.isinf(cells)).any() else cells


def unit_of(data: Data) -> str:
    return str(getattr(data, "unit", None) or "")


def _column_name(names: list[str] | None, i: int) -> str:
    return f"column {i}" if names is None else f"column {names[i]!r}"


def _is_finite(values: Points) -> bool:
    if values.size <= _CACHED_CELLS:
        return bool(np.count_nonzero(np.isfinite(values)) == values.size)
    cells = values.reshape(-1)
    starts = range(0, cells.size, _CACHED_CELLS)
    return all(np.isfinite(cells[i : i + _CACHED_CELLS]).all() for i in starts)


def refuse_cells(bad: NDArray[Any], kind: str, names: list[str] | None) -> None:
    """`bad` flags the cells, or counts them, by column."""
    if bad.any():
        raise ValueError(
            f"X has {kind} values: {by_column(bad, names)}. Drop or fill those rows first"
        ) from None


def by_column(cells: NDArray[np.bool_], names: list[str] | None) -> str:
    counts = cells.sum(axis=0)
    columns = np.flatnonzero(counts)
    listed = ", ".join(f"{counts[i]} in {_column_name(names, i)}" for i in columns[:5])
    return listed + (f", and more in {len(columns) - 5} other columns" if len(columns) > 5 else "")
