"""What PCA and IncrementalPCA share: the fitted axes, and the ways to use them."""

from __future__ import annotations

from numbers import Integral
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._errors import read_errors
from starfold._estimator import Estimator
from starfold._input import as_matrix, naming_gaps
from starfold._parameters import choice, flag, integer, real
from starfold._state import finite, shape, within
from starfold._types import Data, Floats, Points

# The core's ComponentCount, Pca, PcaView and Scatter, with flat arrays.
Keep: TypeAlias = tuple[Annotated[int, within(0, "dims")], Annotated[float, within(0, 1)], bool]
Found: TypeAlias = tuple[Floats, Floats, Floats, float, float]
Model: TypeAlias = tuple[Floats, Floats, Floats, float, float, bool, bool]
Sums: TypeAlias = tuple[int, Floats, Floats]

#: To the core's PcaSolver.
SOLVERS = {"auto": 0, "full": 1, "covariance_eigh": 1, "arpack": 2, "randomized": 3}


def read_count(n_components: object) -> Keep:
    if n_components is None:
        return 0, 0.0, False
    if isinstance(n_components, str):
        return 0, 0.0, bool(choice("n_components", n_components, ["mle"]))
    if isinstance(n_components, (int, Integral)):
        return integer("n_components", n_components, 1), 0.0, False
    if not 0 < (fraction := real("n_components", n_components)) < 1:
        raise ValueError(f"n_components must be an integer or between 0 and 1, but is {fraction}")
    return 0, fraction, False


def attributes(found: Found, rows: int) -> dict[str, Any]:
    mean, components, variances, total, noise = found
    return {
        "mean_": mean,
        "components_": components.reshape(len(variances), -1),
        "n_components_": len(variances),
        "explained_variance_": variances,
        "explained_variance_ratio_": variances / (total or 1),
        "singular_values_": np.sqrt(variances * (rows - 1)),
        "noise_variance_": noise,
    }


class LinearEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """An estimator that describes rows by a mean and orthonormal components."""

    _takes_gaps: ClassVar[bool] = False
    _transforms_after_fit = True
    _defined_by = "components_"
    whiten: bool
    mean_: Annotated[Floats, shape("dims"), finite]
    components_: Annotated[Floats, shape("axes", "dims"), finite]
    explained_variance_: Annotated[Floats, shape("axes")]
    noise_variance_: float

    def transform(self, X: Data, X_err: Data = None) -> Points:
        """Each row's scores. With errors or gaps, they are fitted to the cells by their weights."""
        points = self._read_new(X, check=False)
        errors = None if X_err is None else read_errors(X_err, X, points, self._fitted_columns())
        with naming_gaps(X, self._takes_gaps), self._execution() as execution:
            scores = _core.pca_scores(points, errors, self._model(), execution)
        return scores.reshape(len(points), -1)[:, : len(self.components_)]

    def inverse_transform(self, X: Data) -> Points:
        """The rows that the scores stand for, in the fitted units."""
        self._fitted_columns()
        scores = as_matrix(X, check=False).values
        with naming_gaps(X), self._execution() as execution:
            return _core.pca_rows(scores, self._model(), execution).reshape(len(scores), -1)

    def get_covariance(self) -> Floats:
        """The model's covariance: its components, and `noise_variance_` in all other directions."""
        check_is_fitted(self)
        return self._with_eigenvalues(self.explained_variance_, self.noise_variance_)

    def get_precision(self) -> Floats:
        """The inverse of `get_covariance`; where that is singular, the pseudo-inverse."""
        check_is_fitted(self)
        variances = np.append(self.explained_variance_, self.noise_variance_)
        inverses = np.divide(1, variances, out=np.zeros_like(variances), where=variances > 0)
        return self._with_eigenvalues(inverses[:-1], inverses[-1])

    def _with_eigenvalues(self, along: Floats, across: float) -> Floats:
        size = len(self.mean_)
        if not len(along):
            return across * np.eye(size)
        model = np.zeros(size), *self._model()[1:5], False, False
        scores = np.ascontiguousarray(self.components_.T * (along - across))
        with self._execution() as execution:
            return np.asarray(
                _core.pca_rows(scores, model, execution).reshape(size, size) + across * np.eye(size)
            )

    def _model(self) -> Model:
        mean, components, variances = (
            np.ascontiguousarray(values, np.float64).ravel()
            for values in (self.mean_, self.components_, self.explained_variance_)
        )
        noise = getattr(self, "noise_variance_", 0.0), getattr(self, "error_scale_", 1.0)
        if (
            not components.size
        ):  # The core needs an axis, and one as wide as the noise adds nothing.
            components, variances = np.eye(1, len(mean))[0], np.array(noise[:1])
        return mean, components, variances, *noise, flag("whiten", self.whiten), self._takes_gaps

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.allow_nan = self._takes_gaps
        return tags
