"""Scores from how badly a model of the usual rows describes a row."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar

import numpy as np

import starfold
from starfold._state import shape
from starfold._types import Floats, Indices, Points
from starfold.outlier._scorer import Scorer, relative_squares, spread

_FITTED_ROWS = 100_000  # More do not change what is usual.
_COMPARED_ROWS = 2000
_LEAST_COMPARED = 10  # A row is one of its own neighbours, so a few would tell nothing.
_TRIAL_ROWS, _TRIAL_TRIM = 5000, 0.05  # For choosing a model's size.
_MOST_COMPONENTS = 30
_BLOCK_CELLS = 1 << 22


class Trimmed(Scorer):
    """A model would learn to describe the outliers, so it is fitted without the likeliest ones."""

    def fit(self, points: Points, errors: Points | None, trim: float) -> Floats:
        self._fit(*_take(points, errors, self._usual(points, _FITTED_ROWS, trim)))
        return self.scores(points, errors)

    def _fit(self, points: Points, errors: Points | None) -> None:
        self.model.fit(points, **_noise(errors))

    def _trial(self, points: Points) -> Points:
        return points[self._usual(points, _TRIAL_ROWS, _TRIAL_TRIM)]

    def _usual(self, points: Points, most: int, trim: float) -> Indices:
        """Up to `most` rows, less the share `trim` that have the highest local outlier factors."""
        rows = spread(len(points), most)
        if not trim or len(rows) <= _LEAST_COMPARED:
            return rows
        sample = points[rows]
        if (gaps := np.isnan(sample)).any():
            means = np.nansum(sample, axis=0, dtype=float) / np.maximum(np.sum(~gaps, axis=0), 1)
            np.copyto(sample, means, where=gaps)
        others = sample[spread(len(sample), _COMPARED_ROWS)]
        judge = starfold.LocalOutlierFactor(max(len(others) // 30, _LEAST_COMPARED), novelty=True)
        judge.set_params(n_jobs=self.model.n_jobs, verbose=self.model.verbose).fit(others)
        dropped = max(int(trim * len(rows)), 1)
        return np.sort(rows[np.argsort(judge.score_samples(sample), kind="stable")[dropped:]])


class Likelihood(Trimmed):
    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        rows, width = min(len(points), _TRIAL_ROWS), points.shape[1]
        kind = given.get("covariance_type", "full" if rows >= 10 * width else "diag")
        if "n_components" in given:
            return {"covariance_type": kind}
        counts = range(1, int(np.clip(rows // 100, 1, 8)) + 1)
        best = starfold.select_model(
            self.model, self._trial(points), counts, covariance_types=[kind], n_init=1
        ).model
        return {"covariance_type": kind, "n_components": best.n_components}

    def scores(self, points: Points, errors: Points | None) -> Floats:
        return np.asarray(-self.model.score_samples(points))

    def blame(self, points: Points, errors: Points | None) -> Floats:
        """How many deviations each cell lies from what its component expects, given the others."""
        model, deviations = self.model, np.empty(points.shape)
        labels = model.predict_proba(points)[:, : len(model.means_)].argmax(axis=1)
        for label, mean in enumerate(model.means_):
            tied, rows = model.covariance_type == "tied", labels == label
            precision = model.precisions_ if tied else model.precisions_[label]
            if precision.ndim == 2:
                deviations[rows] = (points[rows] - mean) @ precision / np.sqrt(precision.diagonal())
            else:
                deviations[rows] = (points[rows] - mean) * np.sqrt(precision)
        return relative_squares(deviations)


class Reconstruction(Trimmed):
    """The root mean square of a row's residuals; with errors, in standard deviations.

    A model reproduces a row however far it lies along the model's own axes. So a row's code is
    first brought within the range of the fitted codes, widened by a quarter on each side.
    """

    kept: ClassVar = {"range": Annotated[Points, shape(2, "k")]}

    def scores(self, points: Points, errors: Points | None) -> Floats:
        step = max(_BLOCK_CELLS // points.shape[1], 1)
        blocks = [slice(start, start + step) for start in range(0, len(points), step)]
        return np.concatenate([_rms(self._residuals(*_take(points, errors, b))) for b in blocks])

    def blame(self, points: Points, errors: Points | None) -> Floats:
        return relative_squares(self._residuals(points, errors))

    def _fit(self, points: Points, errors: Points | None) -> None:
        super()._fit(points, errors)
        codes = self.model.transform(points, **_noise(errors))
        if isinstance(self.model, starfold.PCA) and codes.shape[1] >= points.shape[1]:
            raise ValueError(
                f"PCA with {codes.shape[1]} axes leaves no residual to score, as n_features = "
                f"{points.shape[1]}; set fewer n_components, or use more columns"
            )
        low, high = np.nanmin(codes, axis=0), np.nanmax(codes, axis=0)
        with np.errstate(over="ignore"):  # In float32, it ends at the largest number.
            self.state["range"] = np.nan_to_num([low - (high - low) / 4, high + (high - low) / 4])

    def _residuals(self, points: Points, errors: Points | None) -> Floats:
        codes = np.clip(self.model.transform(points, **_noise(errors)), *self.state["range"])
        residuals = np.subtract(points, self.model.inverse_transform(codes), dtype=np.float64)
        if errors is not None:
            with np.errstate(over="ignore"):
                residuals /= np.where((errors > 0) & (errors < np.inf), errors, np.nan)
        return np.asarray(residuals)


class Prototypes(Reconstruction):
    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        # Many rows to a node, and nodes tied to their neighbours, so that none serves outliers.
        side = int(np.clip(np.sqrt(len(points) / 30), 2, 10))
        return {"shape": (side, side), "final_sigma": 0.7}


class Subspace(Reconstruction):
    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        """Keep the axes that stand well above the weakest; of few columns, only the main ones."""
        if "n_components" in given:
            return {}
        trial = self._trial(points)
        width = int(np.sum(~np.isnan(trial).all(axis=0)))
        count = min(_MOST_COMPONENTS, max(width, 1), max(len(trial) // 20, 2), len(trial))
        pilot = starfold.PCA(count, n_jobs=self.model.n_jobs).fit(trial)
        shares = pilot.explained_variance_ratio_
        kept = shares > 3 * shares[-1]
        if count == width:
            kept &= shares.cumsum() - shares < 0.9
        return {"n_components": max(int(kept.sum()), 1)}


class Bottleneck(Subspace):
    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        """A network bends, so needs no more axes than PCA; and outliers show after few epochs."""
        count = super().defaults(points, given).get("n_components", 1)
        return {"n_components": min(count, 8), "max_iter": 30}


def _take(points: Points, errors: Points | None, rows: Any) -> tuple[Points, Points | None]:
    return points[rows], None if errors is None else errors[rows]


def _noise(errors: Points | None) -> dict[str, Points]:
    return {} if errors is None else {"X_err": errors}


def _rms(residuals: Floats) -> Floats:
    """Over the cells that are not gaps; 0 if all are."""
    gaps = np.isnan(residuals)
    residuals[gaps] = 0
    counts = np.maximum(residuals.shape[1] - gaps.sum(axis=1), 1)
    lengths = np.sqrt(np.einsum("ij,ij->i", residuals, residuals))
    if (
        lost := ~((lengths > 1e-140) & (lengths < np.inf))
    ).any():  # Their squares are out of range.
        lengths[lost] = np.hypot.reduce(residuals[lost].clip(-1e300, 1e300), axis=1, initial=0)
    return np.asarray(lengths / np.sqrt(counts))
