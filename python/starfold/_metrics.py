"""The metric parameters that every method built on neighbours shares."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from starfold._input import Matrix
from starfold._parameters import choice, real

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
