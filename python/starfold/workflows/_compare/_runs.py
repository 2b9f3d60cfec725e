"""Running each method on as many rows as suit it, so that no failure stops the others."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from starfold._execution import Execution
from starfold._types import Indices
from starfold.outlier import OutlierDetector
from starfold.workflows._compare._agreement import numbered_like
from starfold.workflows._fit import fit_clusterer, make_clusterer
from starfold.workflows._latent import judge_map, make_map
from starfold.workflows._methods import METHODS
from starfold.workflows._prepared import Mask, Prepared
from starfold.workflows._stars import star_settings

CLUSTERS, MAP, OUTLIERS = "clusters", "map", "outliers"
#: For each task, its methods and the most rows that they are fitted to.
PLAN = {
    CLUSTERS: {
        "gmm": 10_000,
        "kmeans": 100_000,
        "agglomerative": 20_000,
        "fuzzy": 100_000,
        "som": 100_000,
        "dbscan": 200_000,
        "hdbscan": 200_000,
    },
    MAP: {"pca": 1_000_000, "lle": 5000, "mds": 2000, "tsne": 10_000},
    OUTLIERS: dict.fromkeys(["gmm", "dbscan", "som", "forest"], 100_000),
}
#: These find their own count and leave far rows in the field, so they see the clipped ones too.
BY_DENSITY = ("dbscan", "hdbscan")
_QUICK_NONMETRIC = {"metric_mds": False, "eps": 1e-4, "max_iter": 40}


@dataclass
class Run:
    task: str
    method: str
    #: The points that it was fitted to, and whether those are only a sample of the eligible ones.
    rows: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    is_sampled: bool = False
    model: Any = None
    parameters: dict[str, Any] = field(default_factory=dict)
    #: For every point: its label, its position or NaN, or its flag. Empty after a failure.
    values: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    trustworthiness: float = np.nan
    notes: list[str] = field(default_factory=list)


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Add the warnings to `notes`, rather than show them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            notes += dict.fromkeys(str(warning.message) for warning in caught)


class Runner:
    def __init__(self, prepared: Prepared, inliers: Mask, shared: dict[str, Any]) -> None:
        """`shared` holds the settings of `compare_catalog`; a count from BIC is added to them."""
        if (count := shared["n_clusters"] or 0) > len(inliers):
            raise ValueError(f"cannot make {count:,} clusters of {len(inliers):,} rows")
        self.prepared, self.inliers, self.shared = prepared, inliers, shared
        self.sweep: Table | None = None
        self._order = np.random.default_rng(0).permutation(len(inliers))  # So the samples nest.
        self._reference = np.full(len(inliers), -1)  # The first clustering, once there is one.

    def run_all(self, settings: dict[str, dict[str, Any]], verbose: bool) -> list[Run]:
        plan, runs = [(task, method) for task in PLAN for method in PLAN[task]], []
        with Execution(self.shared["n_jobs"], verbose) as progress:
            for done, (task, method) in enumerate(plan):
                progress.report(f"{task.capitalize()} by {method}", done / len(plan))
                runs.append(self._run(task, method, {} if task == OUTLIERS else settings[method]))
        return runs

    def _run(self, task: str, method: str, given: dict[str, Any]) -> Run:
        """A failure becomes a note, unless it may be due to the `given` parameters."""
        run = Run(task, method, parameters=given | {"n_jobs": self.shared["n_jobs"]})
        steps: dict[str, Callable[[Run], NDArray[Any]]]
        steps = {CLUSTERS: self._cluster, MAP: self._map, OUTLIERS: self._flag}
        try:
            with noting(run.notes):
                run.values = steps[task](run)
        except (ValueError, ArithmeticError, RuntimeError, MemoryError) as error:
            if given:
                raise
            run.model = None
            run.notes.append(f"failed: {error}")
        return run

    def _sample(self, run: Run, clipped: bool) -> Any:
        eligible = self._order if clipped else self._order[self.inliers[self._order]]
        run.rows = np.sort(eligible[: self.shared["max_rows"] or PLAN[run.task][run.method]])
        run.is_sampled = len(run.rows) < len(eligible)
        return self.prepared.points[run.rows]

    def _cluster(self, run: Run) -> Indices:
        points, is_dense = self.prepared.points, run.method in BY_DENSITY
        if self.shared["n_clusters"] and METHODS[run.method].count_name not in (
            "",
            *run.parameters,
        ):
            run.parameters.setdefault("n_clusters", self.shared["n_clusters"])
        model, run.parameters = make_clusterer(run.method, run.parameters)
        model.set_params(**star_settings(self.prepared, run.parameters))
        sample = self._sample(run, clipped=is_dense)
        run.model, sweep = fit_clusterer(model, run.method, run.parameters, sample, {})
        if run.method == "gmm":
            self.sweep = sweep
            self.shared["n_clusters"] = self.shared["n_clusters"] or run.model.n_components
        labels = np.full(len(points), -1)
        if run.is_sampled or not hasattr(run.model, "labels_"):
            placed = self.inliers | is_dense
            labels[placed] = run.model.predict(points[placed])
        else:
            labels[run.rows] = run.model.labels_
        labels = numbered_like(labels, self._reference)
        if self._reference.max() < 0:
            self._reference = labels
        return labels

    def _map(self, run: Run) -> NDArray[Any]:
        points = self.prepared.points
        # One far row would turn the principal axes, or collapse a map of ranks to a point.
        sample = self._sample(run, clipped=run.method not in ("pca", "mds"))
        own: dict[str, Any] = {"n_components": min(2, points.shape[1])}
        own |= _QUICK_NONMETRIC if run.method == "mds" else {}
        run.model, run.parameters = make_map(run.method, own | run.parameters, len(sample))
        fitted = run.model.fit_transform(sample)
        run.trustworthiness = judge_map(run.model, sample, fitted)
        if run.method == "pca":
            return np.asarray(run.model.transform(points))
        places = np.full((len(points), fitted.shape[1]), np.nan)
        places[run.rows] = fitted
        return places

    def _flag(self, run: Run) -> Mask:
        run.parameters |= {"contamination": self.shared["contamination"], "random_state": 0}
        run.model = OutlierDetector(run.method, **run.parameters)
        run.model.fit(self._sample(run, clipped=True))
        run.parameters = run.model.method_params_ | run.parameters
        flags: Mask = run.model.is_outlier_
        return run.model.is_outlier(self.prepared.points) if run.is_sampled else flags
