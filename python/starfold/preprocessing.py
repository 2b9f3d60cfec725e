"""Scaling columns, so that distances between rows do not depend on their units."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._estimator import Estimator
from starfold._execution import Execution
from starfold._input import as_matrix, by_column, is_lazy, naming_gaps
from starfold._observations import in_memory, read_to_fit
from starfold._parameters import choice, integer, listed, real
from starfold._state import finite, optional, positive, shape, within
from starfold._types import Data, Floats, Indices, Points

__all__ = ["ColumnScaler"]

_LARGEST = 1e150
_SAMPLE_ROWS, _SAMPLE_CELLS = 1 << 20, 1 << 24  # The most of lazy rows that are measured.


class ColumnScaler(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Centre and scale each column. Masked and NaN cells are left out, and stay NaN.

    Parameters
    ----------
    method : {"robust", "zscore", "errors"}, default="robust"
        By the median and the interquartile range; by the mean and the standard deviation; or by
        the median and the median of `X_err`. A column with no error above zero is then made as
        wide as the others typically are.
    clip : float, optional
        Leave out the values more than this many standard deviations from the centre, and measure
        again on the rest, until none goes. Except for "zscore", the deviation is that of a
        Gaussian with the same quartiles. `transform` changes no value but by the scaling.
    groups : sequence of sequences of int, default=()
        Columns that share the largest of their scales, as the parts of a vector should.
    n_jobs, verbose
        As in `KMeans`.

    Attributes
    ----------
    center_, scale_ : ndarray of shape (n_features,)
        A constant column has the scale 1.
    bounds_ : ndarray of shape (2, n_features)
        The values between which `clip` keeps a cell.
    inliers_ : ndarray of shape (n_samples,)
        Whether a fitted row has no cell beyond the bounds.
    tied_columns_ : ndarray
        Those whose quartiles are equal. They are scaled by the median offset of the cells that
        differ from the centre.
    n_features_in_, feature_names_in_
        As in `KMeans`.

    Examples
    --------
    >>> model = ColumnScaler("zscore", clip=2).fit([[1], [3], [1], [3], [1], [3], [90]])
    >>> model.transform([[4]]).tolist(), model.inliers([[4], [90]]).tolist()
    ([[2.0]], [True, False])
    """

    center_: Annotated[Floats, shape("dims"), finite]
    scale_: Annotated[Floats, shape("dims"), positive]
    bounds_: Annotated[Floats, shape(2, "dims")]
    inliers_: Annotated[NDArray[np.bool_], shape("rows"), optional]
    tied_columns_: Annotated[Indices, shape(None), within(0, "dims-1")]
    _transforms_after_fit = True

    def __init__(
        self,
        method: str = "robust",
        *,
        clip: float | None = None,
        groups: Sequence[Sequence[int]] = (),
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.clip = clip
        self.groups = groups
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None, X_err: Data = None) -> Self:
        """Measure the columns. `X_err` is one standard deviation for all, a column or a cell."""
        method = choice("method", self.method, ["robust", "zscore", "errors"])
        if not (clip := np.inf if self.clip is None else real("clip", self.clip)) > 1:
            raise ValueError(f"clip must be above 1 standard deviation, or None, but is {clip}")
        if (method == "errors") == (X_err is None):
            raise ValueError("X_err goes with method='errors', and that method needs it")
        rows, columns = read_to_fit(self, X, y, gaps=True, check=False, X_err=X_err)
        size = min(_SAMPLE_ROWS, _SAMPLE_CELLS // columns["count"] + 1000)
        points, _, _, errors = in_memory(rows, size)
        with self._execution() as execution, naming_gaps(X, gaps=True):
            try:
                found = _core.column_scales(points, method != "zscore", clip, execution)
            except ValueError:
                bad = np.isnan(points).all(axis=0) | (np.abs(points, dtype=float) > _LARGEST)
                cells = by_column(bad, columns["names"])
                raise ValueError(
                    f"X has an empty column, or values beyond ±1e150: {cells}"
                ) from None
        centers, scales, lows, highs, tied = found
        bounds = np.array([lows, highs])
        if errors is not None:
            scales = _error_scales(errors, points, bounds, scales)
        for group in listed("groups", self.groups):
            if not (given := listed("each of groups", group)):
                raise ValueError("each of groups must name a column, but one is empty")
            members = [integer("each column in groups", member, 0) for member in given]
            if max(members) >= len(scales):
                raise ValueError(f"groups names column {max(members)} of only {len(scales)}")
            scales[members] = scales[members].max()
        self._set_fit(
            columns,
            center_=centers,
            scale_=np.where(scales > 0, scales, 1),
            bounds_=bounds,
            inliers_=_within(points, bounds) if clip < np.inf else np.ones(len(points), bool),
            tied_columns_=np.flatnonzero(tied),
        )
        if is_lazy(X):
            self.inliers_ = self.inliers(X)
        return self

    def transform(self, X: Data) -> Points:
        """The scaled rows. Divide their errors by `scale_`."""
        return self._apply(_core.scale_columns, self._read_new(X, gaps=True, check=False), X)

    def inverse_transform(self, X: Data) -> Points:
        """The rows that scaled ones stand for, in the fitted units."""
        check_is_fitted(self)
        scaled = as_matrix(X, gaps=True, check=False).values
        if scaled.shape[1] != len(self.scale_):
            raise ValueError(f"X has {scaled.shape[1]} features, but needs {len(self.scale_)}")
        return self._apply(_core.unscale_columns, scaled, X)

    def inliers(self, X: Data) -> NDArray[np.bool_]:
        """Whether each row has no cell beyond `bounds_`."""
        return _within(self._read_new(X, gaps=True), self.bounds_)

    def _apply(
        self, change: Callable[[Points, Floats, Floats, Execution], Points], points: Points, X: Data
    ) -> Points:
        centers, scales = np.array([self.center_, self.scale_], np.float64)
        with self._execution() as execution, naming_gaps(X, gaps=True):
            return change(points, centers, scales, execution).reshape(points.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.allow_nan = True
        return tags


def _error_scales(errors: Points, points: Points, bounds: Floats, spreads: Floats) -> Floats:
    counted = (errors > 0) & (errors < np.inf) & (points >= bounds[0]) & (points <= bounds[1])
    if not (known := counted.any(axis=0)).any():
        raise ValueError("scaling by errors needs some that are finite and above zero")
    pairs = zip(errors.T, counted.T, strict=True)
    typical = np.array([np.median(cells[rows]) if rows.any() else 1 for cells, rows in pairs])
    return np.where(known, typical, spreads / (np.median((spreads / typical)[known]) or 1))


def _within(points: Points, bounds: Floats) -> NDArray[np.bool_]:
    return np.asarray(~((points < bounds[0]) | (points > bounds[1])).any(axis=1))
