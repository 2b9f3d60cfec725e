"""The metric parameters that every method built on neighbours shares."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from starfold._input import Distances, Matrix
from starfold._parameters import choice, mapping, real
from starfold._state import Sizes, check_compressed, finite, one_of, require, shape, within
from starfold._types import Floats, Points
from starfold._whitening import WHITENED, column_factors, whitening

#: A name, or a function of two rows.
Metric: TypeAlias = str | Callable[..., float]

_ALIASES = {
    "l2": "euclidean",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
}
_MINKOWSKI = {1.0: "manhattan", 2.0: "euclidean", np.inf: "chebyshev"}
_NORMS = frozenset(_MINKOWSKI.values())
#: No tree can search these, so they are tabulated. In the order of the core's Dissimilarity.
TABULATED = ("canberra", "braycurtis", "hamming", "jaccard", "nan_euclidean")
_SEARCHED = (
    *_MINKOWSKI.values(),
    *("minkowski", "sqeuclidean", "cosine", "correlation", "haversine", "precomputed"),
)
_METRICS = (*_SEARCHED, *WHITENED, *TABULATED)
# Every algorithm gives the same answer, and the kd-tree serves every metric.
_ALGORITHMS = {"auto": "auto", "kd_tree": "kd_tree", "ball_tree": "kd_tree", "brute": "brute"}
_LONGITUDE = re.compile(
    r"_?(ra|l|[ge]?lon|longitude|alpha)([\W_].*|deg|rad|icrs|[jb]?\d{4})?", re.I
)


class Search(TypedDict):
    """The core's SearchOptions, in plain values that can be saved."""

    metric: str
    boxsize: list[float]
    algorithm: str
    p: NotRequired[Annotated[float, within(1, np.inf)]]
    transform: NotRequired[Annotated[Floats, shape(None), finite]]
    #: The caller's metric and its parameters, if the core's name does not say it all.
    given: NotRequired[tuple[Metric, dict[str, Any]]]
    #: For a tabulated metric, the fitted rows. The core sees precomputed distances to them.
    rows: NotRequired[Annotated[Points, shape("rows", "dims")]]


def make_search(
    metric: Metric,
    boxsize: ArrayLike | None,
    algorithm: str,
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
) -> Search:
    """Resolve scikit-learn's spellings, and refuse by name what the core does not do."""
    method = _ALGORITHMS[choice("algorithm", algorithm, _ALGORITHMS)]
    if type(metric) is str and boxsize is None and metric_params is None:
        norm = _MINKOWSKI.get(p) if metric == "minkowski" and type(p) is int else metric
        if norm in _NORMS:
            return {"metric": norm, "boxsize": [], "algorithm": method}
    given = mapping("metric_params", metric_params)
    extra = {key: value for key, value in given.items() if value is not None}
    if not callable(metric):
        metric = choice("metric", _ALIASES.get(str(metric), metric), _METRICS)
        known = {"minkowski": ("p", "w"), **WHITENED}.get(metric, ())
        if unknown := sorted(set(extra) - set(known)):
            raise ValueError(f"metric_params {unknown} are not supported with metric={metric!r}")
    sides = [] if boxsize is None else [real("boxsize", side) for side in np.ravel(boxsize)]
    search = Search(metric=str(metric), boxsize=sides, algorithm=method)
    if callable(metric) or metric in TABULATED:
        search.update({"metric": "precomputed", "given": (metric, extra)})
    elif metric in WHITENED:
        search.update({"metric": "euclidean", "given": (metric, extra)})
    elif metric == "minkowski":
        power = real("p", extra.get("p", 2 if p is None else p))
        if not power >= 1:
            raise ValueError(f"the Minkowski metric needs p of at least 1, but p={power}")
        search["metric"] = _MINKOWSKI.get(power, metric)
        if "w" in extra or power not in _MINKOWSKI:
            search.update({"p": power, "given": (metric, extra | {"p": power})})
    if search["metric"] == "precomputed" and boxsize is not None:
        raise ValueError(f"boxsize does not apply to metric={metric!r}")
    return search


def given_metric(search: Search) -> tuple[Metric, dict[str, Any]]:
    """The `metric` and the `metric_params` that make this search."""
    return search.get("given", (search["metric"], {}))


def is_same_search(fresh: Search, fitted: Search) -> bool:
    (metric, parameters), (other, others) = given_metric(fresh), given_metric(fitted)
    return (
        (metric, parameters.keys()) == (other, others.keys())
        and (fresh["boxsize"], fresh["algorithm"]) == (fitted["boxsize"], fitted["algorithm"])
        and all(np.array_equal(value, others[key]) for key, value in parameters.items())
    )


def fit_metric(search: Search, points: Points) -> None:
    """Add to `search` what its metric takes from the fitted rows, or needs their width for."""
    metric, parameters = given_metric(search)
    if search["metric"] == "precomputed":
        search["rows"] = points.copy()
    elif "w" in parameters:
        search["transform"] = column_factors(parameters["w"], search["p"], points.shape[1])
    elif metric in WHITENED:
        search["transform"] = whitening(metric == "seuclidean", parameters, points)


def in_metric_units(matrix: Matrix, search: Search) -> Matrix:
    """Convert angles that have units to the radians that the haversine metric takes."""
    if search["metric"] != "haversine":
        return matrix
    if matrix.names and _LONGITUDE.fullmatch(matrix.names[0]):
        raise ValueError(
            f"the haversine metric takes latitude first, but the columns are {matrix.names}"
        )
    radians = ["rad"] * matrix.values.shape[1]
    return Matrix(matrix.in_units(radians), matrix.names, radians)


def check_search(search: Search, sizes: Sizes) -> None:
    """Also sets the size `coordinates`: how many columns of each row a model keeps."""
    metric = given_metric(search)[0]
    one_of(_SEARCHED)(search["metric"], sizes)
    require(metric in _METRICS, "its metric is not one that can be saved")
    require(("rows" in search) == (metric in TABULATED), "only a tabulated metric keeps its rows")
    one_of(_ALGORITHMS.values())(search["algorithm"], sizes)
    require(len(search["boxsize"]) in (0, 1, sizes["dims"]), "boxsize does not suit the columns")
    sizes["coordinates"] = sizes["dims"]
    if search["metric"] == "precomputed":
        sizes.update(coordinates=0, rows=len(search["rows"]) if "rows" in search else sizes["dims"])
    else:
        require("rows" not in search, "a tabulated metric counts as precomputed")


def _precomputed(value: object, sizes: Sizes) -> None:
    require(sizes["coordinates"] == 0, "the metric needs the fitted points")


def _check_distances(distances: Distances, sizes: Sizes) -> None:
    values, sides, offsets, columns = distances
    if offsets is None or columns is None:
        require(offsets is columns, "sparse distances need both offsets and columns")
        shape("rows*rows")(values, sizes)
    else:
        check_compressed(values, columns, offsets, sides)


#: What a model keeps of its rows, for new ones to be measured against.
KeptPoints: TypeAlias = Annotated[Points, shape("rows", "coordinates"), finite]
NoPoints: TypeAlias = Annotated[None, _precomputed]
KeptRows: TypeAlias = (
    KeptPoints | Annotated[Distances, _precomputed, shape("rows", "rows"), _check_distances]
)
