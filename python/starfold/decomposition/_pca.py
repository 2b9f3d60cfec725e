"""Principal component analysis, plain and weighted."""

from __future__ import annotations

import warnings
from contextlib import suppress
from numbers import Integral
from typing import Annotated, Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from starfold import _core
from starfold._columns import Columns, read_points
from starfold._errors import read_errors, refuse_errors_as_target
from starfold._input import is_lazy, naming_gaps, refuse_tiny
from starfold._parameters import choice, flag, integer, is_auto, real, seed
from starfold._state import shape, within
from starfold._types import Data, Floats, Indices, Points
from starfold.decomposition._linear import SOLVERS, Keep, LinearEstimator, attributes, read_count

#: The fields of the core's PcaOptions.
_Options = tuple[Keep, int, int, int, float, int]
_BY_COMPONENT = (
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
)


class PCA(LinearEstimator):
    """The orthogonal axes along which the rows vary most.

    With `X_err`, or with masked or NaN cells, each cell counts by its inverse variance.

    Parameters
    ----------
    n_components : int, float, "mle" or None, default=None
        A count; a share of the variance to exceed; the likeliest count; or all.
    copy : bool, default=True
        Has no effect: the input is never changed.
    whiten : bool, default=False
        Give scores in standard deviations.
    svd_solver : {"auto", "full", "covariance_eigh", "arpack", "randomized"}, default="auto"
        "full" and "covariance_eigh" are exact. "arpack" runs Lanczos on the rows to `tol`, and
        "randomized" for a few passes. "auto" takes those passes only for a few components of a
        matrix that is large both ways.
    tol : float, default=0.0
        The relative residual at which Lanczos stops; 0 is the input's precision. For a weighted
        fit, the gain in log-likelihood a cell at which it stops; 0 is 1e-7.
    iterated_power : int or "auto", default="auto"
        The passes of "randomized", less one. "auto" is 5.
    n_oversamples : int, default=10
        The least number of spare vectors in a pass.
    power_iteration_normalizer : {"auto", "QR", "LU", "none"}, default="auto"
        Has no effect: the vectors are always kept orthonormal.
    random_state : int, Generator, RandomState or None, default=None
        For the start of the passes. None gives the same start every time.
    max_iter : int, default=500
        The most steps of a weighted fit.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.
    verbose : bool, default=False
        Show a progress bar on long work.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features)
        In float64, like all the attributes, whatever the input.
    explained_variance_, explained_variance_ratio_, singular_values_ : ndarray
        One for each component.
    mean_ : ndarray of shape (n_features,)
    noise_variance_ : float
        The mean variance of the components that were left out.
    error_scale_ : float
        The reduced chi-squared of a fit with `X_err`; otherwise 1.
    empty_columns_ : ndarray
        The columns that had no value, in which the mean and the components are 0.
    n_components_, n_samples_, n_features_in_ : int
    n_iter_ : int
        The steps of a weighted fit; otherwise 1.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = PCA(1).fit([[0, 0], [3, 4], [6, 8]])
    >>> model.components_.round(9).tolist(), model.fill([[9, np.nan]]).round(6).tolist()
    ([[0.6, 0.8]], [[9.0, 12.0]])
    """

    error_scale_: float
    empty_columns_: Annotated[Indices, shape(None), within(0, "dims-1")]

    _takes_gaps = True

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        max_iter: int = 500,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None, X_err: Data = None) -> Self:
        """Find the components. `X_err` is one standard deviation for all, a column or a cell."""
        flag("copy", self.copy)
        flag("whiten", self.whiten)
        choice(
            "power_iteration_normalizer",
            self.power_iteration_normalizer,
            ["auto", "QR", "LU", "none"],
        )
        solver = SOLVERS[choice("svd_solver", self.svd_solver, SOLVERS)]
        powers = (
            5
            if is_auto("iterated_power", self.iterated_power)
            else integer("iterated_power", self.iterated_power, 0)
        )
        spare, tol = integer("n_oversamples", self.n_oversamples), real("tol", self.tol)
        keep, key = (
            read_count(1 if self._is_all_noise() else self.n_components),
            seed(0 if self.random_state is None else self.random_state),
        )
        options = keep, solver, powers + 1, spare, tol, key
        if is_lazy(X):
            return self._fit_lazy(X, y, X_err, options)
        points, columns = read_points(X, check=False)
        refuse_tiny(points, 1e-150)
        refuse_errors_as_target(y, points)
        if X_err is None:
            try:
                with self._execution() as execution:
                    found = _core.pca(points, *options, execution)
            except ValueError:  # Looking for gaps first would take as long as many a fit.
                if np.isfinite(points).all():
                    raise
            else:
                self._keep(columns, attributes(found, len(points)), len(points))
                return self
        errors = None if X_err is None else read_errors(X_err, X, points, columns)
        with naming_gaps(X, gaps=True):
            self._fit_weighted(points, errors, columns, keep, key)
        return self

    def fit_transform(self, X: Data, y: object = None, X_err: Data = None) -> Points:
        """Find the components, and return the rows' scores."""
        return self.fit(X, y, X_err).transform(X, X_err)

    def fill(self, X: Data, X_err: Data = None) -> Points:
        """A copy of the rows, with the model's values in their gaps, but for `empty_columns_`."""
        points = self._read_new(X, gaps=True)
        gaps = np.isnan(points)
        if X_err is not None:
            gaps |= np.isinf(read_errors(X_err, X, points, self._columns))
        gaps[:, self.empty_columns_] = False
        return np.where(gaps, self.inverse_transform(self.transform(X, X_err)), points)

    def score_samples(self, X: Data) -> Floats:
        """The log density of each row, which must have no gaps, under `get_covariance`."""
        points = self._read_new(X, check=False)
        with naming_gaps(X), self._execution() as execution:
            return _core.pca_log_density(points, self._model(), execution)

    def score(self, X: Data, y: object = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def _fit_lazy(self, X: Data, y: Data, X_err: Data, options: _Options) -> Self:
        from starfold.distributed._parts import Parts
        from starfold.distributed._statistics import scatter

        keep, solver, *_, key = options
        parts = Parts(self, X, y, X_err=X_err)
        if X_err is None and solver <= SOLVERS["full"] and not parts.is_wide:
            with suppress(ValueError), self._execution() as execution:  # There may be gaps.
                sums = scatter(parts)
                found = _core.pca_of_scatter(sums, keep, execution)
                self._keep(parts.columns, attributes(found, sums[0]), sums[0])
                return self
        parts.check(gaps=True)
        refuse_tiny(np.array([[0, max(part.largest for part in parts.summaries)]]), 1e-150)
        if X_err is not None or parts.has_gaps:
            self._fit_weighted(parts, None, parts.columns, keep, key)
            return self
        with self._execution() as execution:
            found = _core.pca(parts, *options, execution)
        self._keep(parts.columns, attributes(found, len(parts)), len(parts))
        return self

    def _fit_weighted(
        self, points: Any, errors: Points | None, columns: Columns, keep: Keep, key: int
    ) -> None:
        limit = integer("max_iter", self.max_iter)
        with self._execution() as execution:
            found, error_scale, empty, steps, converged = _core.weighted_pca(
                points, errors, keep, limit, self.tol or 1e-7, key, execution
            )
        if len(empty):
            names = [columns["names"][i] if columns["names"] else int(i) for i in empty[:5]]
            warnings.warn(
                f"{len(empty)} column(s) have no values, so are left out: {names}",
                stacklevel=3,
            )
        if not converged:
            warnings.warn(
                f"the fit has not converged in {steps} steps; raise max_iter or lower n_components",
                ConvergenceWarning,
                stacklevel=3,
            )
        state = {"error_scale_": error_scale, "empty_columns_": empty, "n_iter_": steps}
        self._keep(columns, attributes(found, len(points)) | state, len(points))

    def _keep(self, columns: Columns, state: dict[str, Any], rows: int) -> None:
        plain = {"error_scale_": 1.0, "empty_columns_": np.empty(0, np.int64), "n_iter_": 1}
        if self._is_all_noise():  # Give the one component that was fitted back to the noise.
            rank, noise = min(rows, columns["count"]), state["noise_variance_"]
            noise += (state["explained_variance_"][0] - noise) / rank
            state |= {name: state[name][:0] for name in _BY_COMPONENT}
            state |= {"n_components_": 0, "noise_variance_": noise}
        self._set_fit(columns, **plain | state, n_samples_=rows)

    def _is_all_noise(self) -> bool:
        return isinstance(self.n_components, (int, Integral)) and self.n_components == 0
