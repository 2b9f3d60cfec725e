"""PCA of rows that arrive in batches."""

from __future__ import annotations

from typing import Annotated, Any, Self, TypeAlias

import numpy as np

from starfold import _core
from starfold._columns import Columns
from starfold._input import is_lazy, naming_gaps, refuse_tiny
from starfold._observations import read_to_fit
from starfold._parameters import flag, integer
from starfold._state import Sizes, finite, optional, require, shape, within
from starfold._types import Data, Floats
from starfold.decomposition._linear import (
    SOLVERS,
    Keep,
    LinearEstimator,
    Sums,
    attributes,
    read_count,
)

#: All that is kept of the rows: their scatter matrix or, while that is far larger, themselves.
_Seen: TypeAlias = Sums | Floats

_NOTHING: Sums = 0, np.empty(0), np.empty(0)
_BATCH_CELLS = 1 << 25


def _derived(name: str) -> Any:
    return property(lambda model: model._axes()[name])


class IncrementalPCA(LinearEstimator):
    """PCA from the exact scatter matrix, to which batches of any size are added.

    The result equals `PCA` of all the rows, to rounding. The memory is at most that of
    n_features squared numbers; until the rows are half as many as the columns, they are kept
    instead. The components are found when first used, so a small batch costs little.

    Parameters
    ----------
    n_components : int, float, "mle" or None, default=None
        As in `PCA`. Until as many rows have been seen, there are only as many components as rows.
    whiten : bool, default=False
        Give scores in standard deviations.
    copy : bool, default=True
        Has no effect: the input is never changed.
    batch_size : int or None, default=None
        Has no effect: `fit` reads an array in pieces that suit it.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.
    verbose : bool, default=False
        Show a progress bar on long work.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_, mean_, \
noise_variance_, n_components_, n_features_in_, feature_names_in_
        As in `PCA`.
    var_ : ndarray of shape (n_features,)
        Each column's variance.
    n_samples_seen_ : int
    batch_size_ : int
        After `fit`: `batch_size`, or five times the columns.

    Examples
    --------
    >>> model = IncrementalPCA(1).partial_fit([[0, 0]]).partial_fit([[3, 4], [6, 8]])
    >>> model.components_.round(9).tolist(), model.n_samples_seen_
    ([[0.6, 0.8]], 3)
    """

    n_samples_seen_: Annotated[int, within(1, 2**62)]
    _scatter: Annotated[Floats, shape("dims*dims"), finite] | None
    _rows: Annotated[Annotated[Floats, shape(None, "dims"), finite] | None, optional]
    _wanted: Keep

    components_ = _derived("components_")
    explained_variance_ = _derived("explained_variance_")
    explained_variance_ratio_ = _derived("explained_variance_ratio_")
    singular_values_ = _derived("singular_values_")
    noise_variance_ = _derived("noise_variance_")
    n_components_ = _derived("n_components_")

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Start afresh from the rows of `X`. A memory map is never copied whole."""
        batches = [X]
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.size > _BATCH_CELLS:
            batches = np.array_split(X, min(len(X), X.size // _BATCH_CELLS + 1))
        seen: _Seen = _NOTHING
        with naming_gaps(X):
            for batch in batches:
                columns, seen = self._add(batch, None, seen)
        if read_count(self.n_components)[0] > (rows := _count(seen)):
            raise ValueError(f"n_components={self.n_components} is more than n_samples={rows}")
        size = 5 * columns["count"] if self.batch_size is None else self.batch_size
        self._keep(columns, seen, batch_size_=integer("batch_size", size, 1))
        return self

    def partial_fit(self, X: Data, y: object = None, check_input: bool = True) -> Self:
        """Add the rows of `X`, which are checked whatever `check_input` is."""
        fitted = hasattr(self, "n_samples_seen_")
        columns, seen = (self._columns, self._seen()) if fitted else (None, _NOTHING)
        with naming_gaps(X):
            self._keep(*self._add(X, columns, seen))
        return self

    def _add(self, X: Data, fitted: Columns | None, seen: _Seen) -> tuple[Columns, _Seen]:
        flag("copy", self.copy)
        if is_lazy(X):
            return self._add_lazy(X, fitted, self._sums_of(seen))
        rows, columns = read_to_fit(self, X, None, fitted, check=False)
        points = rows.points
        refuse_tiny(points, 1e-150)
        self._check_count(columns)
        are_few = 2 * (_count(seen) + len(points)) <= columns["count"]
        if are_few and (seen is _NOTHING or isinstance(seen, np.ndarray)):
            if not -1e150 <= float(points.min()) <= float(points.max()) <= 1e150:
                raise ValueError("values must be finite and within ±1e150")
            parts = [seen, points] if isinstance(seen, np.ndarray) else [points]
            return columns, np.concatenate(parts, dtype=np.float64)
        with self._execution() as execution:
            return columns, _core.add_to_scatter(points, self._sums_of(seen), execution)

    def _sums_of(self, seen: _Seen) -> Sums:
        if isinstance(seen, tuple):
            return seen
        with self._execution() as execution:
            return _core.add_to_scatter(seen, _NOTHING, execution)

    def _add_lazy(self, X: Data, fitted: Columns | None, sums: Sums) -> tuple[Columns, Sums]:
        from starfold.distributed._parts import Parts
        from starfold.distributed._statistics import merge_scatters, scatter

        parts = Parts(self, X, None, fitted)
        self._check_count(parts.columns)
        try:
            return parts.columns, merge_scatters(sums, scatter(parts))
        except ValueError:
            parts.name_gaps(gaps=False)
            raise

    def _check_count(self, columns: Columns) -> None:
        if read_count(self.n_components)[0] > columns["count"]:
            raise ValueError(
                f"n_components={self.n_components} is more than n_features={columns['count']}"
            )

    def _keep(self, columns: Columns, seen: _Seen, **more: Any) -> None:
        if isinstance(seen, tuple):
            (rows, mean, scatter), kept = seen, None
            variances = seen[2][:: len(mean) + 1] / rows
        else:
            scatter, kept = None, seen
            shifted = seen - seen[0]  # A large offset then costs no digits.
            shift = shifted.mean(axis=0)
            shifted -= shift
            mean, variances = seen[0] + shift, np.einsum("ij,ij->j", shifted, shifted) / len(seen)
        if not np.isfinite(variances).all():
            raise ValueError("the values are too large: their sum of squares is not finite")
        self._set_fit(
            columns,
            n_samples_seen_=_count(seen),
            mean_=mean,
            var_=variances,
            _scatter=scatter,
            _rows=kept,
            _wanted=read_count(self.n_components),
            **more,
        )

    def _seen(self) -> _Seen:
        if self._scatter is not None:
            return int(self.n_samples_seen_), self.mean_, self._scatter
        rows: Floats | None = getattr(self, "_rows", None)
        if rows is None:
            raise ValueError("it has neither rows nor their scatter matrix")
        return rows

    def _check_state(self, sizes: Sizes) -> None:
        require(_count(self._seen()) == self.n_samples_seen_, "its rows are not n_samples_seen_")

    def _axes(self) -> dict[str, Any]:
        cache = self._cache
        if not cache:
            rows, (count, fraction, likeliest) = self.n_samples_seen_, self._wanted
            keep = min(count, rows), fraction, likeliest and rows >= self.n_features_in_
            with self._execution() as execution:
                if isinstance(seen := self._seen(), tuple):
                    found = _core.pca_of_scatter(seen, keep, execution)
                else:
                    found = _core.pca(seen, keep, SOLVERS["full"], 1, 0, 0.0, 0, execution)
            cache.update(attributes(found, rows))
        return cache


def _count(seen: _Seen) -> int:
    return seen[0] if isinstance(seen, tuple) else len(seen)
