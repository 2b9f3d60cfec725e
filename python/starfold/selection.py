"""Choosing the number of clusters."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from starfold._columns import read_points
from starfold._execution import Execution
from starfold._input import as_weights
from starfold._parameters import integer, listed, seed
from starfold._types import Data, Floats, Indices, Points
from starfold.cluster import (
    AgglomerativeClustering,
    DivisiveClustering,
    FuzzyCMeans,
    KMeans,
    MiniBatchKMeans,
)
from starfold.mixture import ExtremeDeconvolution, GaussianMixture
from starfold.mixture._base import COVARIANCE_TYPES

__all__ = ["Selection", "select_model"]

_CRITERIA: dict[tuple[type, ...], str] = {
    (GaussianMixture, ExtremeDeconvolution): "bic",
    (KMeans, MiniBatchKMeans, AgglomerativeClustering, DivisiveClustering): "elbow",
    (FuzzyCMeans,): "fukuyama_sugeno",
}

_STRAIGHT = (
    "euclidean",
    "l2",
    "manhattan",
    "cityblock",
    "l1",
    "chebyshev",
    "infinity",
    "minkowski",
)


class Selection(NamedTuple):
    """What `select_model` returns.

    Attributes
    ----------
    table : astropy.table.Table
        A row for each candidate: its settings, its scores, and ``best``, which is true for one.
        ``meta["criterion"]`` names the column that decided.
    model : estimator
        The best candidate, fitted.
    """

    table: Table
    model: Any


def select_model(
    estimator: Any,
    X: Data,
    counts: Iterable[int] | None = None,
    *,
    covariance_types: Sequence[str] | None = None,
    n_init: int = 3,
    **per_row: Any,
) -> Selection:
    """Fit an estimator with each number of clusters, and keep the best.

    Mixtures take the lowest BIC. k-means and hierarchies take the sharpest elbow: the count whose
    fall in log distortion most outdoes every later fall. Fuzzy c-means takes the lowest index of
    Fukuyama and Sugeno, its objective less the same sum for the centres about the mean. Only BIC
    can answer that there is one cluster. A degenerate fit is passed over: a mixture with a
    component too small to pin its covariance down, or fuzzy centres that have run together.

    Parameters
    ----------
    estimator : estimator
        Gives all other settings, and is left unchanged.
    X : array-like or table
    counts : iterable of int, optional
        By default 1 to 12, or to half the rows if that is fewer. An elbow needs a count on each
        side, so the first and the last are never chosen by it.
    covariance_types : sequence of str, optional
        Those that a mixture tries with each count. By default all four, unless the estimator has
        been given another than "full".
    n_init : int, default=3
        The fewest starts for each candidate, as one poor fit can shift the choice.
    **per_row
        ``sample_weight``, ``X_err`` or ``X_cov``, passed to ``fit``.

    Returns
    -------
    Selection
        The table and the best model.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 2)) + 9 * np.repeat(np.eye(3, 2), 100, 0)
    >>> select_model(GaussianMixture(random_state=0), X).model.n_components
    3
    """
    criterion = next(
        (name for kinds, name in _CRITERIA.items() if isinstance(estimator, kinds)), ""
    )
    if not criterion:
        known = ", ".join(kind.__name__ for kinds in _CRITERIA for kind in kinds)
        raise TypeError(f"cannot choose a count for {type(estimator).__name__}; use one of {known}")
    points = read_points(X, gaps=isinstance(estimator, ExtremeDeconvolution))[0]
    tried = _read_counts(counts, len(points), fewest={"bic": 1, "elbow": 3}.get(criterion, 2))
    candidates: list[dict[str, Any]] = [{"n_clusters": count} for count in tried]
    if criterion == "bic":
        if covariance_types is None:
            own = estimator.covariance_type
            covariance_types = COVARIANCE_TYPES if own == "full" else own
        types = [covariance_types] if isinstance(covariance_types, str) else covariance_types
        if not (types := listed("covariance_types", types)):
            raise ValueError("covariance_types is empty")
        candidates = [{"n_components": k, "covariance_type": t} for k in tried for t in types]

    base = _prepared(estimator, n_init)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Only the winner's matters.
        table = Table(list(_score_each(base, candidates, X, points, per_row)))
    if criterion == "elbow":
        table["elbow"] = _sharpness(
            np.array(tried), np.asarray(table["distortion"]), points.shape[1]
        )
        best = np.nanargmax(table["elbow"])
    else:
        best = np.lexsort((table[criterion], table["degenerate"]))[0]
    table["best"] = np.arange(len(table)) == best
    table.meta["criterion"] = criterion
    return Selection(table, base.set_params(**candidates[best]).fit(X, **per_row))


def _prepared(estimator: Any, n_init: int) -> Any:
    """A copy to make the candidates from."""
    base = clone(estimator)
    if isinstance(base, AgglomerativeClustering):
        if base.boxsize is not None or base.metric not in _STRAIGHT:
            raise ValueError(
                "the elbow measures plain distances from means, "
                "so not under this metric or boxsize; use cut"
            )
        return base.set_params(distance_threshold=None)
    if not isinstance(base, DivisiveClustering):
        own = 1 if base.n_init == "auto" else integer("n_init", base.n_init, 1)
        base.n_init = max(integer("n_init", n_init, 1), own)
    if not isinstance(base.random_state, int):  # The winner is fitted again, and must not change.
        base.random_state = seed(base.random_state)
    return base


def _read_counts(counts: Iterable[int] | None, rows: int, fewest: int) -> list[int]:
    usual = range(1, min(12, max(rows // 2, fewest)) + 1)
    given = usual if counts is None else listed("counts", counts)
    tried = sorted({integer("each count", k, 1) for k in given})
    if len(tried) < fewest:
        raise ValueError(f"counts must hold at least {fewest} different numbers, but is {tried}")
    if tried[-1] > rows:
        raise ValueError(f"cannot try {tried[-1]} clusters on {rows} rows")
    return tried


def _score_each(
    base: Any, candidates: list[dict[str, Any]], X: Data, points: Points, per_row: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yield each candidate's row of the table. No model is kept, as each may hold much memory."""
    weights = as_weights(per_row.get("sample_weight"), len(points))
    tree = (
        clone(base).set_params(**candidates[0]).fit(X, **per_row) if hasattr(base, "cut") else None
    )
    with Execution(None, base.verbose) as progress:
        for done, settings in enumerate(candidates):
            progress.report("Choosing the count", done / len(candidates))
            if tree is not None:
                yield settings | {"distortion": _distortion(points, tree.cut(**settings))}
                continue
            model = clone(base).set_params(verbose=False, **settings)
            if isinstance(model, ExtremeDeconvolution) and model.tol == "auto":
                model.tol = 1e-5  # Ranking does not need the last digits.
            model.fit(X, **per_row)
            if isinstance(model, FuzzyCMeans):
                yield settings | _fuzzy_scores(model, points, weights)
            elif hasattr(model, "bic"):
                yield settings | {
                    "bic": model.bic(X, **per_row),
                    "degenerate": _has_collapsed(model, points, weights),
                }
            else:
                yield settings | {"distortion": model.inertia_}


def _has_collapsed(model: Any, points: Points, weights: Floats | None) -> bool:
    """A few rows that happen to lie close or flat give a likelihood that no penalty offsets."""
    rows, dims = points.shape
    if weights is not None:
        rows = min(np.count_nonzero(weights), weights.sum())
    count = len(model.weights_)
    if model.covariance_type == "tied":
        return bool(count > 1 and rows < 2 * dims + 5 * count)
    needed = {"full": 2 * dims + 4, "diag": 7, "spherical": 5}[model.covariance_type]
    return bool(count > 1 and rows * model.weights_.min() < needed)


def _distortion(points: Points, labels: Indices) -> float:
    means = [points[labels == label].mean(axis=0, dtype=np.float64) for label in np.unique(labels)]
    return float(np.square(points - np.array(means)[labels]).sum())


def _fuzzy_scores(model: FuzzyCMeans, points: Points, weights: Floats | None) -> dict[str, float]:
    weights = np.ones(len(points)) if weights is None else weights
    offsets = model.cluster_centers_ - np.average(points, axis=0, weights=weights)
    separation = weights @ model.memberships_**model.m @ np.square(offsets).sum(axis=1)
    return {
        "partition_coefficient": model.partition_coefficient_,
        "fukuyama_sugeno": model.objective_ - separation,
        "degenerate": model.n_distinct_ < model.n_clusters,
    }


def _sharpness(counts: Indices, distortions: Floats, dims: int) -> Floats:
    """The fall in log distortion for each cluster added, over the steepest that follows."""
    # The floor keeps rounding from making a second elbow where no distortion is left.
    floor = max(1e-20 * distortions.max(), np.finfo(float).tiny)
    falls = -np.diff(np.log(np.maximum(distortions, floor))) / np.diff(counts)
    later = np.maximum.accumulate(falls[::-1])[::-1]
    # Halving even a Gaussian cluster gains 2 / (pi dims count), so a lesser fall is a poor fit's.
    later = np.maximum(later, 0.5 / (dims * counts[:-1]))
    return np.concatenate([[np.nan], falls[:-1] / later[1:], [np.nan]])
