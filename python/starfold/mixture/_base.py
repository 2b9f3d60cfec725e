"""What the three mixtures share."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import Columns, read_centers
from starfold._estimator import Estimator
from starfold._execution import Execution
from starfold._input import as_numbers, unit_of
from starfold._observations import Observations, read_to_fit
from starfold._parameters import choice, flag, integer, real_or_auto, seed
from starfold._state import Sizes, blaming, finite, one_of, optional, shape, within
from starfold._types import Data, Floats, Indices

T = TypeVar("T")
#: One of the core's functions of a fitted mixture and rows.
Step: TypeAlias = Callable[[dict[str, Any], Observations, Execution], T]

# In the order of the core's enumerations.
COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
STARTS = ("kmeans", "k-means++", "random_from_data", "random")


def covariance_shape(kind: str, components: tuple[int, ...], dims: int) -> tuple[int, ...]:
    """Of the covariances of `components`, which is () for a single one."""
    own = {"full": (dims, dims), "tied": (dims, dims), "diag": (dims,), "spherical": ()}[kind]
    return own if kind == "tied" else components + own


def flat(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, np.float64).reshape(-1)


def parameter_array(name: str, value: object, shape: tuple[int, ...]) -> Floats | None:
    if value is None:
        return None
    if unit_of(value):
        raise ValueError(f"{name} must be plain numbers, in the units of the rows")
    values = as_numbers(value, name)
    if values.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, but has shape {values.shape}")
    return flat(values)


class Mixture(DensityMixin, Estimator):
    """The settings, the fitted state and the sampling of a mixture."""

    n_components: int
    covariance_type: str
    tol: float | str
    reg_covar: float | str
    max_iter: int
    n_init: int
    init_params: str
    random_state: object
    warm_start: bool
    verbose_interval: int

    converged_: bool
    n_iter_: int
    lower_bound_: float
    lower_bounds_: list[float]
    weights_: Annotated[Floats, shape("k"), within(0)]
    means_: Annotated[Floats, shape("k", "dims"), finite]
    covariances_: Annotated[Floats, finite]
    precisions_: Annotated[Floats, optional]
    precisions_cholesky_: Annotated[Floats, finite]
    _covariance_type: Annotated[str, one_of(COVARIANCE_TYPES)]

    _defined_by = "means_"

    def sample(self, n_samples: int = 1) -> tuple[Floats, Indices]:
        """Draw points, and say which component each is from. They come in that order."""
        check_is_fitted(self)
        count, key = integer("n_samples", n_samples), seed(self.random_state)
        # As in scikit-learn, the draws follow `covariances_`, which may have been set by hand.
        mixture = self._mixture(factors=False) | {"precision_factors": self._factor_covariances()}
        with self._execution() as execution:
            points, labels = _core.sample_mixture(mixture, count, key, execution)
        return points.reshape(len(labels), -1), labels

    def _mixture(self, *, factors: bool = True) -> dict[str, Any]:
        """The fit as the core reads it, with the precision factors or else the covariances."""
        mixture = {
            "type": COVARIANCE_TYPES.index(self._fitted_type()),
            "dims": self._fitted_columns()["count"],
            "weights": flat(self.weights_),
            "means": flat(self.means_),
        }
        if not factors:
            return mixture | {"covariances": flat(self.covariances_)}
        if hasattr(self, "precisions_cholesky_"):
            return mixture | {"precision_factors": flat(self.precisions_cholesky_)}
        return mixture | {"precision_factors": self._factor_covariances()}

    def _fitted_type(self) -> str:
        kind = getattr(self, "_covariance_type", self.covariance_type)
        return choice("covariance_type", kind, COVARIANCE_TYPES)

    def _factor_covariances(self) -> Floats:
        """The upper triangular factors of the precisions."""
        covariances = np.asarray(self.covariances_, np.float64)
        if self._fitted_type() in ("full", "tied"):
            return flat(np.linalg.inv(np.linalg.cholesky(covariances, upper=True)))
        if not covariances.min() > 0:
            raise ValueError("covariances_ must be positive")
        return flat(covariances**-0.5)

    def _apply(self, function: Step[T], rows: Observations) -> T:
        with self._execution() as execution:
            return function(self._mixture(factors=not rows.noise), rows, execution)

    def _n_parameters(self) -> int:
        """The free ones, as the core counts them: one row's AIC is twice that less its score."""
        row = Observations(np.array(self.means_[:1], np.float64))
        score, _, aic = self._apply(_core.mixture_score, row)
        return round(aic / 2 + score)

    def _is_warm(self) -> bool:
        return flag("warm_start", self.warm_start) and hasattr(self, "converged_")

    def _read_fitted(self, X: Data, y: Data = None, **how: Any) -> tuple[Observations, Columns]:
        return read_to_fit(self, X, y, self._columns if self._is_warm() else None, **how)

    def _options(self, columns: Columns, background: bool = False) -> dict[str, Any]:
        kind = choice("covariance_type", self.covariance_type, COVARIANCE_TYPES)
        k, dims = integer("n_components", self.n_components, 1), columns["count"]
        integer("verbose_interval", self.verbose_interval, 1)
        options = {
            "components": k,
            "background": background,
            "regularization": real_or_auto("reg_covar", self.reg_covar),
            "tolerance": real_or_auto("tol", self.tol),
            "max_steps": integer("max_iter", self.max_iter),
            "start": STARTS.index(choice("init_params", self.init_params, STARTS)),
            "restarts": integer("n_init", self.n_init),
            "seed": seed(self.random_state),
        }
        if self._is_warm():
            if (k, kind) != (len(self.weights_), self._covariance_type):
                raise ValueError("a warm start cannot change n_components or covariance_type")
            initial, precisions, bound = self._mixture(factors=False), None, self.lower_bound_
        else:

            def given(name: str, shape: tuple[int, ...]) -> Floats | None:
                return parameter_array(name, getattr(self, name, None), shape)

            means = getattr(self, "means_init", None)
            initial = {
                "type": COVARIANCE_TYPES.index(kind),
                "dims": dims,
                "weights": given("weights_init", (k,)),
                "means": None
                if means is None
                else flat(read_centers("means_init", means, k, columns)),
            }
            precisions = given("precisions_init", covariance_shape(kind, (k,), dims))
            bound = -np.inf
        return options | {
            "initial": initial,
            "initial_precisions": precisions,
            "initial_bound": bound,
        }

    def _set_mixture(self, columns: Columns, fit: dict[str, Any], **state: Any) -> None:
        bounds = fit["lower_bounds"].tolist()
        if bounds and not fit["converged"]:
            warnings.warn(
                f"Best performing initialization did not converge in {len(bounds)} steps. Raise "
                "max_iter or tol, or try another start",
                ConvergenceWarning,
                stacklevel=3,
            )
        shape = covariance_shape(self.covariance_type, fit["weights"].shape, fit["dims"])
        self._set_fit(
            columns,
            _covariance_type=self.covariance_type,
            weights_=fit["weights"],
            means_=fit["means"].reshape(-1, fit["dims"]),
            covariances_=fit["covariances"].reshape(shape),
            precisions_=fit["precisions"].reshape(shape),
            precisions_cholesky_=fit["precision_factors"].reshape(shape),
            converged_=fit["converged"],
            n_iter_=len(bounds),
            lower_bound_=bounds[-1] if bounds else -np.inf,
            lower_bounds_=bounds,
            **state,
        )

    def _check_state(self, sizes: Sizes) -> None:
        sides = covariance_shape(self._covariance_type, (sizes["k"],), sizes["dims"])
        for name in ("covariances_", "precisions_cholesky_"):
            with blaming(name):
                shape(*sides)(np.asarray(getattr(self, name)), sizes)
