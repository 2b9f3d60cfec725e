"""Scores from how far a row lies from the fitted rows around it."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np

from starfold._state import finite, shape
from starfold._types import Floats, Indices, Points
from starfold.neighbors import NearestNeighbors
from starfold.outlier._scorer import Scorer, relative_squares

_COMPARED = 20  # The neighbours from which a row's offset is measured.
_MOST_PAIRS = 10_000_000
_SEARCH = ("metric", "metric_params", "p", "boxsize", "algorithm", "n_jobs", "verbose")
_ByRow = Annotated[Floats, shape("rows")]


class Density(Scorer):
    """A row that was fitted keeps its score, as it would otherwise count as its own neighbour."""

    kept: ClassVar = {"points": Annotated[Points, shape("rows", "dims"), finite], "scores": _ByRow}

    def fit(self, points: Points, errors: Points | None, trim: float) -> Floats:
        if self.model.metric == "precomputed":
            raise ValueError("OutlierDetector needs columns to blame, not precomputed distances")
        self.state["points"] = points.copy()
        self.state["scores"] = scores = self._fitted_scores(points)
        return scores.copy()

    def scores(self, points: Points, errors: Points | None) -> Floats:
        distances, nearest = self._nearest(points, 1)
        scores: Floats = self.state["scores"][nearest[:, 0]]
        if (new := distances[:, 0] > 0).any():
            scores[new] = self._new_scores(points[new])
        return scores

    def blame(self, points: Points, errors: Points | None) -> Floats:
        nearest = self._nearest(points, _COMPARED)[1]
        return offset_squares(points, self.state["points"], nearest)

    @abstractmethod
    def _fitted_scores(self, points: Points) -> Floats: ...

    @abstractmethod
    def _new_scores(self, points: Points) -> Floats: ...

    @cached_property
    def _neighbors(self) -> NearestNeighbors:
        own = self.model.get_params()
        search = {name: own[name] for name in _SEARCH if own.get(name) is not None}
        return NearestNeighbors(**search).fit(self.state["points"])

    def _nearest(self, points: Points, count: int) -> tuple[Floats, Indices]:
        found: tuple[Floats, Indices] = self._neighbors.kneighbors(
            points, min(count, len(self.state["points"]))
        )
        return found


class LocalFactor(Density):
    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        # A group of outliers hides from fewer neighbours than it has members, so take many.
        count = max(min(len(points) // 40, _MOST_PAIRS // len(points)), 20)
        return {"n_neighbors": min(count, max(len(points) // 2, 1))}

    def _fitted_scores(self, points: Points) -> Floats:
        return np.asarray(-self.model.set_params(novelty=True).fit(points).negative_outlier_factor_)

    def _new_scores(self, points: Points) -> Floats:
        return np.asarray(-self.model.score_samples(points))


class Noise(Density):
    """The least `eps` at which DBSCAN puts a row in a cluster, so that noise scores above `eps`."""

    kept: ClassVar = Density.kept | {"cores": _ByRow}

    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        return {"min_samples": _min_samples(points)}

    def _fitted_scores(self, points: Points) -> Floats:
        if not 2 <= self.model.min_samples <= len(points):
            raise ValueError(f"min_samples must be from 2 to n_samples = {len(points)}")
        distances, nearest = self._nearest(points, self.model.min_samples)
        self.state["cores"] = cores = distances[:, -1].copy()
        return np.asarray(np.maximum(distances, cores[nearest], out=distances).min(axis=1))

    def _new_scores(self, points: Points) -> Floats:
        distances, nearest = self._nearest(points, 2 * self.model.min_samples)
        return np.asarray(np.maximum(distances, self.state["cores"][nearest]).min(axis=1))


class Glosh(Density):
    """One less a row's density over the peak density of the cluster that it falls out of."""

    kept: ClassVar = Density.kept | {"densities": _ByRow}

    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        size = min(max(len(points) // 20, 10), max(len(points), 2))
        return {"min_samples": _min_samples(points), "min_cluster_size": size}

    def _fitted_scores(self, points: Points) -> Floats:
        tree = self.model.fit(points).condensed_tree_
        rows = tree[tree["child"] < len(points)]
        self.state["densities"] = np.zeros(len(points))
        self.state["densities"][rows["child"]] = rows["lambda_val"]
        return np.asarray(self.model.outlier_scores_)

    def _new_scores(self, points: Points) -> Floats:
        """A new row hangs from the fitted one of least mutual reachability, at that distance."""
        count = self.model.min_samples or self.model.min_cluster_size
        distances, nearest = self._nearest(points, count)
        cores = np.maximum(self.model.core_distances_[nearest], distances[:, -1:])
        reaches = np.maximum(distances / self.model.alpha, cores)
        best = np.arange(len(points)), reaches.argmin(axis=1)
        thinning = np.maximum(reaches[best] * self.state["densities"][nearest[best]], 1)
        return np.asarray(1 - (1 - self.state["scores"][nearest[best]]) / thinning)


def offset_squares(points: Points, others: Points, nearest: Indices) -> Floats:
    """The relative squares of each row's offsets from the mean of its `nearest` among `others`."""
    offsets = np.zeros(points.shape)
    for rows in nearest.T:
        offsets += np.nan_to_num(np.subtract(points, others[rows], dtype=np.float64))
    return relative_squares(offsets)


def _min_samples(points: Points) -> int:
    return int(np.clip(len(points) // 10, 2, 20))
