"""The methods of a mixture of rows that have no errors."""

from __future__ import annotations

from numpy.typing import ArrayLike

from starfold import _core
from starfold._input import as_weights, naming_gaps
from starfold._observations import Observations
from starfold._types import Data, Floats, Indices
from starfold.mixture._base import Mixture, Step, T


class ExactMixture(Mixture):
    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Fit the rows of `X`, and return their labels."""
        model: ExactMixture = self.fit(X, sample_weight=sample_weight)
        return model.predict(X)

    def predict(self, X: Data) -> Indices:
        """Each row's most probable component; -1 is the background."""
        return self._evaluate(_core.mixture_labels, X)

    def predict_proba(self, X: Data) -> Floats:
        """Each row's probability of each component, and last of the background if there is one."""
        probabilities = self._evaluate(_core.mixture_probabilities, X)
        return probabilities.reshape(
            -1, len(self.weights_) + (getattr(self, "background_box_", None) is not None)
        )

    def score_samples(self, X: Data) -> Floats:
        """The logarithm of the density at each row."""
        return self._evaluate(_core.mixture_log_densities, X)

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """The mean logarithm of the density."""
        return self._evaluate(_core.mixture_score, X, sample_weight)[0]

    def _evaluate(self, step: Step[T], X: Data, sample_weight: ArrayLike | None = None) -> T:
        points = self._read_new(X, check=False)
        rows = Observations(points, as_weights(sample_weight, len(points)))
        with naming_gaps(X):
            return self._apply(step, rows)
