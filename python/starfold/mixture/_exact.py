"""The methods of a mixture of rows that have no errors."""

from __future__ import annotations

from numpy.typing import ArrayLike

from starfold import _core
from starfold._types import Data, Floats, Indices
from starfold.mixture._base import Mixture


class ExactMixture(Mixture):
    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Fit the rows of `X`, and return their labels."""
        model: ExactMixture = self.fit(X, sample_weight=sample_weight)
        return model.predict(X)

    def predict(self, X: Data) -> Indices:
        """Each row's most probable component; -1 is the background."""
        return self._apply(_core.mixture_labels, self._read(X))

    def predict_proba(self, X: Data) -> Floats:
        """Each row's probability of each component, and last of the background if there is one."""
        rows = self._read(X)
        return self._apply(_core.mixture_probabilities, rows).reshape(len(rows.points), -1)

    def score_samples(self, X: Data) -> Floats:
        """The logarithm of the density at each row."""
        return self._apply(_core.mixture_log_densities, self._read(X))

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """The mean logarithm of the density."""
        return self._apply(_core.mixture_score, self._read(X, sample_weight))[0]
