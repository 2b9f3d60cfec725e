"""Gaussian mixtures by maximum likelihood."""

from __future__ import annotations

from typing import Annotated, Any, Self

from numpy.typing import ArrayLike

from starfold import _core
from starfold._input import naming_gaps
from starfold._parameters import flag
from starfold._state import finite, shape, within
from starfold._types import Data, Floats
from starfold.mixture._base import flat
from starfold.mixture._exact import ExactMixture


class GaussianMixture(ExactMixture):
    """A mixture of Gaussians, fitted by expectation-maximisation.

    Parameters
    ----------
    n_components : int, default=1
        The Gaussians; a background is not counted.
    covariance_type : {"full", "tied", "diag", "spherical"}, default="full"
        A matrix for each component, one matrix for all, or variances for each column or for all.
    tol : float, default=1e-3
        Stop once a step changes the mean log density by less.
    reg_covar : "auto" or float, default="auto"
        Added to every variance. "auto" is a millionth of each column's robust scale squared.
    max_iter : int, default=100
    n_init : int, default=1
        The best of this many starts is kept.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}, default="kmeans"
    weights_init, means_init, precisions_init : array-like, optional
        Replace those of the start. They have the shapes of the attributes, and the weights add up
        to 1.
    random_state : int, RandomState or Generator, optional
    warm_start : bool, default=False
        Go on from the last fit.
    verbose : int, default=0
        Show a progress bar on long work.
    verbose_interval : int, default=10
        Has no effect: the bar is updated by time.
    n_jobs : int, optional
        Threads; by default, all allowed cores.
    background : bool, default=False
        Add a uniform component for field stars, with the label -1.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
    means_ : ndarray of shape (n_components, n_features)
    covariances_, precisions_, precisions_cholesky_ : ndarray
        Of shape (n_components, n_features, n_features) if "full", (n_features, n_features) if
        "tied", (n_components, n_features) if "diag", and (n_components,) if "spherical".
    background_weight_ : float
        With `weights_`, it adds up to 1.
    background_box_ : ndarray of shape (2, n_features), or None
        The lowest and highest fitted values. The background's density is 1 over the volume of this
        box, outside it too.
    converged_ : bool
    n_iter_ : int
    lower_bounds_ : list of float
        The mean log density before each step of the best start.
    lower_bound_ : float
        The last of them.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = GaussianMixture(2, means_init=[[0], [9]]).fit([[0], [1], [9], [10]])
    >>> model.means_.tolist(), model.predict([[8.2], [4.0]]).tolist()
    ([[0.5], [9.5]], [1, 0])
    """

    background_weight_: Annotated[float, within(0)]
    background_box_: Annotated[Floats, shape(2, "dims"), finite] | None

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float | str = "auto",
        max_iter: int = 100,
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
        background: bool = False,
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
        self.background = background

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rows of `X`. A weight counts as that many copies of its row."""
        rows, columns = self._read_fitted(X, check=False, sample_weight=sample_weight)
        options = self._options(columns, flag("background", self.background))
        with naming_gaps(X), self._execution() as execution:
            fit = _core.gaussian_mixture(rows, options, execution)
        self._set_mixture(
            columns,
            fit,
            background_weight_=fit["background_weight"],
            background_box_=fit["background_box"].reshape(2, -1) if self.background else None,
        )
        return self

    def bic(self, X: Data, sample_weight: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._evaluate(_core.mixture_score, X, sample_weight)[1]

    def aic(self, X: Data, sample_weight: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return self._evaluate(_core.mixture_score, X, sample_weight)[2]

    def _mixture(self, *, factors: bool = True) -> dict[str, Any]:
        mixture = super()._mixture(factors=factors)
        if (box := getattr(self, "background_box_", None)) is not None:
            mixture.update(background_box=flat(box), background_weight=self.background_weight_)
        return mixture
