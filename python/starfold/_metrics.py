"""The metric parameters that every method built on neighbours shares."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from starfold._input import Distances, Matrix
from starfold._parameters import choice, real
from starfold._state import Sizes, check_compressed, finite, one_of, require, shape
from starfold._types import Points

_METRICS = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "chebyshev": "chebyshev",
    "infinity": "chebyshev",
    "minkowski": "minkowski",
    "cosine": "cosine",
    "haversine": "haversine",
    "precomputed": "precomputed",
}
_MINKOWSKI = {1.0: "manhattan", 2.0: "euclidean", np.inf: "chebyshev"}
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


def make_search(
    metric: str,
    boxsize: ArrayLike | None,
    algorithm: str,
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
) -> Search:
    """Resolve scikit-learn's spellings, and refuse by name what the core does not do."""
    name = _METRICS[choice("metric", metric, _METRICS)]
    extra = dict(metric_params or {})
    if name == "minkowski":
        p = extra.pop("p", p)
        power = 2.0 if p is None else real("p", p)
        if power not in _MINKOWSKI:
            raise ValueError(f"the Minkowski metric supports p=1, 2 and inf, but p={p}")
        name = _MINKOWSKI[power]
    if extra := {key: value for key, value in extra.items() if value is not None}:
        raise ValueError(f"metric_params {sorted(extra)} are not supported with metric={metric!r}")
    if name == "precomputed" and boxsize is not None:
        raise ValueError("boxsize does not apply to precomputed distances")
    sides = [] if boxsize is None else [real("boxsize", side) for side in np.ravel(boxsize)]
    method = _ALGORITHMS[choice("algorithm", algorithm, _ALGORITHMS)]
    return Search(metric=name, boxsize=sides, algorithm=method)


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
    one_of(_METRICS.values())(search["metric"], sizes)
    one_of(_ALGORITHMS.values())(search["algorithm"], sizes)
    require(len(search["boxsize"]) in (0, 1, sizes["dims"]), "boxsize does not suit the columns")
    sizes["coordinates"] = sizes["dims"]
    if search["metric"] == "precomputed":
        sizes.update(coordinates=0, rows=sizes["dims"])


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
