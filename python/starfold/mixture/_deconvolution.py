"""Gaussian mixtures of rows that have errors and gaps."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._input import as_weights
from starfold._observations import Observations, with_errors
from starfold._types import Data, Floats, Indices
from starfold.mixture._base import Mixture


class ExtremeDeconvolution(Mixture):
    """The Gaussian mixture that the rows would follow if they had no measurement errors.

    Every method that takes rows takes their errors too, as one of:

    - `X_err`: standard deviations, for each cell, for each column, or one for all;
    - `X_cov`: a covariance matrix for each row, or one for all.

    With neither, the errors are zero. A cell is missing if it is NaN or masked, or if its error is
    infinite; its other errors are then not read.

    Parameters
    ----------
    n_components, covariance_type, reg_covar, n_init, init_params
        As in `GaussianMixture`.
    tol : "auto" or float, default="auto"
        Stop once a step changes the mean log density by less. "auto" is 1e-7, and more above 5
        columns, since under wide errors each step gains little. With no error or gap at all it is
        `GaussianMixture`'s 1e-3.
    max_iter : int, default=5000
    weights_init, means_init, precisions_init, random_state, warm_start
        As in `GaussianMixture`.
    verbose, verbose_interval, n_jobs
        As in `GaussianMixture`.

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_ : ndarray
        As in `GaussianMixture`, but of the true positions, which are also what `sample` draws.
    converged_, n_iter_, lower_bound_, lower_bounds_, n_features_in_, feature_names_in_
        As in `GaussianMixture`.

    Examples
    --------
    >>> model = ExtremeDeconvolution(tol=1e-9).fit([[-5.0], [5.0]], X_err=3)
    >>> round(model.covariances_.item(), 2)
    16.0
    >>> means, covariances = model.deconvolve([[5.0]], X_err=3)
    >>> round(means.item(), 2), round(covariances.item(), 2)
    (3.2, 5.76)
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float | str = "auto",
        reg_covar: float | str = "auto",
        max_iter: int = 5000,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: object = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_err: Data = None,
        X_cov: Data = None,
    ) -> Self:
        """Fit the rows of `X`. A weight counts as that many copies of its row."""
        rows, columns = self._read_fitted(
            X, y, gaps=True, sample_weight=sample_weight, X_err=X_err, X_cov=X_cov
        )
        if not _is_noisy(rows):
            rows = Observations(rows.points, rows.weights)
        with self._execution() as execution:
            fit = _core.gaussian_mixture(rows, self._options(columns), execution)
        self._set_mixture(columns, fit)
        return self

    def fit_predict(
        self,
        X: Data,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_err: Data = None,
        X_cov: Data = None,
    ) -> Indices:
        """Fit the rows of `X`, and return their labels."""
        self.fit(X, y, sample_weight, X_err=X_err, X_cov=X_cov)
        return self.predict(X, X_err=X_err, X_cov=X_cov)

    def predict(self, X: Data, *, X_err: Data = None, X_cov: Data = None) -> Indices:
        """Each row's most probable component."""
        return self._apply(_core.mixture_labels, self._read_noisy(X, X_err, X_cov))

    def predict_proba(self, X: Data, *, X_err: Data = None, X_cov: Data = None) -> Floats:
        """Each row's probability of each component."""
        rows = self._read_noisy(X, X_err, X_cov)
        return self._apply(_core.mixture_probabilities, rows).reshape(len(rows.points), -1)

    def score_samples(self, X: Data, *, X_err: Data = None, X_cov: Data = None) -> Floats:
        """The logarithm of the density of each row's observed cells, given their errors."""
        return self._apply(_core.mixture_log_densities, self._read_noisy(X, X_err, X_cov))

    def deconvolve(
        self, X: Data, *, X_err: Data = None, X_cov: Data = None
    ) -> tuple[Floats, Floats]:
        """The posterior of each row's true position, missing cells included.

        Returns
        -------
        means : ndarray of shape (n_samples, n_features)
        covariances : ndarray of shape (n_samples, n_features, n_features)
        """
        rows = self._read_noisy(X, X_err, X_cov)
        means, covariances = self._apply(_core.deconvolve, rows)
        size, dims = rows.points.shape
        return means.reshape(size, dims), covariances.reshape(size, dims, dims)

    def score(
        self,
        X: Data,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_err: Data = None,
        X_cov: Data = None,
    ) -> float:
        """The mean of `score_samples`."""
        return self._criteria(X, X_err, X_cov, sample_weight)[0]

    def bic(
        self,
        X: Data,
        sample_weight: ArrayLike | None = None,
        *,
        X_err: Data = None,
        X_cov: Data = None,
    ) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._criteria(X, X_err, X_cov, sample_weight)[1]

    def aic(
        self,
        X: Data,
        sample_weight: ArrayLike | None = None,
        *,
        X_err: Data = None,
        X_cov: Data = None,
    ) -> float:
        """Akaike's information criterion; lower is better."""
        return self._criteria(X, X_err, X_cov, sample_weight)[2]

    def _criteria(
        self, X: Data, X_err: Data, X_cov: Data, sample_weight: ArrayLike | None
    ) -> tuple[float, float, float]:
        return self._apply(_core.mixture_score, self._read_noisy(X, X_err, X_cov, sample_weight))

    def _read_noisy(
        self, X: Data, X_err: Data, X_cov: Data, sample_weight: ArrayLike | None = None
    ) -> Observations:
        points = self._read_new(X, gaps=True)
        rows = Observations(points, as_weights(sample_weight, len(points)))
        return with_errors(rows, X, X_err, X_cov, self._columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _is_noisy(rows: Observations) -> bool:
    if not isinstance(rows.points, np.ndarray):
        return bool(rows.points.has_noise or rows.points.has_gaps)
    return bool((rows.errors is not None and rows.errors.any()) or np.isnan(rows.points).any())
