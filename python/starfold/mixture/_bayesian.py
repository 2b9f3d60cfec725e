"""Gaussian mixtures by variational inference."""

from __future__ import annotations

from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._input import naming_gaps
from starfold._parameters import choice, real
from starfold._state import Sizes, positive, shape
from starfold._types import Data, Floats
from starfold.mixture._base import covariance_shape, flat, parameter_array
from starfold.mixture._exact import ExactMixture

_PRIOR_TYPES = ("dirichlet_process", "dirichlet_distribution")
_ByComponent: TypeAlias = Annotated[Floats, shape("k"), positive]


class BayesianGaussianMixture(ExactMixture):
    """A variational mixture of Gaussians, which empties the components that it does not need.

    Parameters
    ----------
    n_components : int, default=1
        The most that can be used.
    covariance_type, reg_covar, max_iter, n_init, init_params
        As in `GaussianMixture`.
    tol : float, default=1e-3
        Stop once a step changes the bound on the evidence, of all rows together, by less.
    weight_concentration_prior_type : str, default="dirichlet_process"
        Or "dirichlet_distribution".
    weight_concentration_prior : float, default=1 / n_components
        Raising it keeps more components in use.
    mean_precision_prior : float, default=1
        How many rows the prior of a mean is worth.
    mean_prior : array-like of shape (n_features,), default=the mean of X
    degrees_of_freedom_prior : float, default=n_features
        Of the Wishart prior; above n_features - 1.
    covariance_prior : array-like or float, default=the covariance of X
        In the shape of one component's covariance.
    random_state, warm_start, verbose, verbose_interval, n_jobs
        As in `GaussianMixture`.

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_ : ndarray
        As in `GaussianMixture`; so are `converged_`, `n_iter_` and those of the features.
    lower_bounds_ : list of float
        The bound on the evidence after each step of the best start, up to a constant.
    lower_bound_ : float
        The last of them.
    weight_concentration_ : ndarray of shape (n_components,)
        For a Dirichlet process, a pair of them: the parameters of each stick's beta distribution.
    mean_precision_, degrees_of_freedom_ : ndarray of shape (n_components,)
        If "tied", the degrees of freedom are one number.
    weight_concentration_prior_, mean_precision_prior_, degrees_of_freedom_prior_ : float
    mean_prior_, covariance_prior_ : ndarray
        The priors that were used.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 2)) + np.repeat([[0], [9]], 200, axis=0)
    >>> model = BayesianGaussianMixture(n_components=5, max_iter=500, random_state=0).fit(X)
    >>> int(np.sum(model.weights_ > 0.05))
    2
    """

    weight_concentration_: _ByComponent | tuple[_ByComponent, _ByComponent]
    mean_precision_: _ByComponent
    degrees_of_freedom_: _ByComponent | float

    def __init__(
        self,
        *,
        n_components: int = 1,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float | str = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weight_concentration_prior_type: str = "dirichlet_process",
        weight_concentration_prior: float | None = None,
        mean_precision_prior: float | None = None,
        mean_prior: ArrayLike | None = None,
        degrees_of_freedom_prior: float | None = None,
        covariance_prior: ArrayLike | None = None,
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
        self.weight_concentration_prior_type = weight_concentration_prior_type
        self.weight_concentration_prior = weight_concentration_prior
        self.mean_precision_prior = mean_precision_prior
        self.mean_prior = mean_prior
        self.degrees_of_freedom_prior = degrees_of_freedom_prior
        self.covariance_prior = covariance_prior
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rows of `X`. A weight counts as that many copies of its row."""
        rows, columns = self._read_fitted(X, check=False, sample_weight=sample_weight)
        dims = columns["count"]
        options = self._options(columns)
        shape = covariance_shape(self.covariance_type, (), dims)
        with naming_gaps(X), self._execution() as execution:
            fit, prior, posterior = _core.bayesian_mixture(
                rows, options, self._prior(dims, shape), execution
            )
        concentration, mean_precision, degrees_of_freedom, mean, covariance = prior
        concentrations, remainders, mean_precisions, freedoms = posterior
        self._set_mixture(
            columns,
            fit,
            weight_concentration_prior_=concentration,
            mean_precision_prior_=mean_precision,
            degrees_of_freedom_prior_=degrees_of_freedom,
            mean_prior_=mean,
            covariance_prior_=covariance.reshape(shape)[()],
            weight_concentration_=(concentrations, remainders)
            if remainders.size
            else concentrations,
            mean_precision_=mean_precisions,
            degrees_of_freedom_=freedoms[0] if self.covariance_type == "tied" else freedoms,
        )
        return self

    def _prior(self, dims: int, covariance: tuple[int, ...]) -> dict[str, Any]:
        def number(name: str) -> float | None:
            value = getattr(self, name)
            return None if value is None else real(name, value)

        kind = self.weight_concentration_prior_type
        choice("weight_concentration_prior_type", kind, _PRIOR_TYPES)
        return {
            "dirichlet_process": kind == "dirichlet_process",
            "concentration": number("weight_concentration_prior"),
            "mean_precision": number("mean_precision_prior"),
            "degrees_of_freedom": number("degrees_of_freedom_prior"),
            "mean": parameter_array("mean_prior", self.mean_prior, (dims,)),
            "covariance": parameter_array("covariance_prior", self.covariance_prior, covariance),
        }

    def _mixture(self, *, factors: bool = True) -> dict[str, Any]:
        sticks = np.atleast_2d(self.weight_concentration_)
        posterior = {
            "concentrations": flat(sticks[0]),
            "remainders": flat(sticks[1:]),
            "mean_precisions": flat(self.mean_precision_),
            "degrees_of_freedom": np.full(len(self.weights_), self.degrees_of_freedom_, np.float64),
        }
        log_weights = _core.expected_log_weights(posterior, self.n_features_in_)
        return super()._mixture(factors=factors) | {"log_weights": log_weights}

    def _check_state(self, sizes: Sizes) -> None:
        super()._check_state(sizes)
        self._mixture()
