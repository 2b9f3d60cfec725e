"""The core's DBSCAN on each tile, and the joining of the tiles' clusters.

A tile's margin is 2 eps wide. The rows within eps of it then have all their neighbours there, and
are rightly taken as core points or not, so every link and border of its own rows is found. A row
farther out can only be missed as a core point, which makes no false link.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from starfold import _core
from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search, make_search
from starfold._types import Floats, Indices, Points
from starfold.distributed._client import require
from starfold.distributed._tiling import Tiling

pd = require("pandas")


class Problem(NamedTuple):
    eps: float
    min_samples: int
    search: Search
    tiling: Tiling
    #: Points with no rows.
    empty: Points
    #: Each block's first row, and then the number of rows.
    starts: Indices


def route(points: Points, weights: Floats, start: int, problem: Problem) -> Any:
    """A frame with a block's rows, once for each tile that needs them."""
    nothing = np.empty(0, np.int64)
    visits = [(0, nothing, nothing > 0), *(problem.tiling.route(points, 2) if len(points) else ())]
    tiles, groups, owned = zip(*visits, strict=True)
    rows = np.concatenate(groups)
    frame = pd.DataFrame(points[rows].astype(problem.empty.dtype, copy=False)).add_prefix("x")
    return frame.assign(
        row=start + rows,
        weight=weights[rows],
        is_owned=np.concatenate(owned),
        is_shared=np.bincount(rows)[rows] > 1,
        to=np.repeat(tiles, list(map(len, groups))),
    )


def cluster_tile(tile: Any, problem: Problem) -> tuple[Any, Indices]:
    """The tile's own rows with their clusters, and pairs of core rows that share a cluster.

    A cluster is known by its first core row. The pairs tie that to each core row that another tile
    has too, and to itself.
    """
    rows, is_owned = tile["row"].to_numpy(), tile["is_owned"].to_numpy()
    points = np.ascontiguousarray(tile.iloc[:, : problem.empty.shape[1]])
    labels, cores = np.full(len(tile), -1), np.empty(0, np.int64)
    if is_owned.any():
        labels, cores = _dbscan(points, tile["weight"].to_numpy(), is_owned, problem)
    firsts = np.full(labels.max(initial=-1) + 2, problem.starts[-1])
    np.minimum.at(firsts, labels[cores], rows[cores])
    firsts[-1], is_core = -1, np.bincount(cores, minlength=len(rows)) > 0
    clusters = firsts[labels]
    is_tied = is_core & (tile["is_shared"].to_numpy() | (clusters == rows))
    own = pd.DataFrame({"row": rows, "label": clusters, "is_core": is_core})[is_owned]
    return own, np.array([clusters[is_tied], rows[is_tied]])


def number_clusters(pairs: list[Indices]) -> tuple[Indices, Indices]:
    """Core rows in order, -1 first, and the final label of each."""
    firsts, others = np.hstack([np.empty((2, 0), np.int64), *pairs])
    rows, order = np.unique(others), firsts.argsort()
    labels = np.empty(0, np.int64)
    if len(rows):  # Every node is a core point, so clusters are components, by their first rows.
        offsets = np.append(np.searchsorted(firsts[order], rows), len(order))
        ends = np.searchsorted(rows, others[order])
        graph = Distances(np.zeros(len(ends), np.float32), (len(rows), len(rows)), offsets, ends)
        search = make_search("precomputed", None, "auto")
        labels = _core.dbscan(graph, 1, 1, None, search, Execution(1))[0]
    is_first = np.isin(rows, firsts)
    return np.append(-1, rows[is_first]), np.append(-1, labels[is_first])


def label(own: Any, numbers: tuple[Indices, Indices], problem: Problem) -> Any:
    """A tile's own rows with their final labels, and the blocks that they came from."""
    firsts, labels = numbers
    return own.assign(
        label=labels[np.searchsorted(firsts, own["label"])],
        to=np.searchsorted(problem.starts, own["row"], "right") - 1,
    )


def _dbscan(points: Points, weights: Floats, is_owned: Any, problem: Problem) -> tuple[Any, Any]:
    eps, least, search, tiling = problem[:4]
    execution, given = Execution(None), None if (weights == 1).all() else weights.copy()
    labels, cores = _core.dbscan(points, eps, least, given, search, execution)
    if weights.min() >= 0:
        return labels, cores
    # A row far out may lack a negative neighbour, so only those within eps are to be believed.
    tile = next(tile for tile, _, owned in tiling.route(points[is_owned], 0) if owned.any())
    near = next(rows for found, rows, _ in tiling.route(points, 1) if found == tile)
    if not len(cores := np.intersect1d(cores, near)):
        return np.full(len(points), -1), cores
    linked = _core.dbscan(points[cores], eps, 1, None, search, execution)[0]
    index = _core.NeighborIndex(points[cores], search, execution)
    return _core.dbscan_predict(index, linked, points, eps, execution), cores
