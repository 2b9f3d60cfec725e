"""DBSCAN over partitions: rows go to tiles, and their labels come back."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from starfold import _core
from starfold._columns import Columns, read_rows
from starfold._execution import Execution
from starfold._input import as_column, as_matrix, as_weights
from starfold._lengths import length
from starfold._metrics import Search, in_metric_units
from starfold._types import Data, Floats, Points
from starfold.distributed._blocks import Block, Delayed, as_array, as_blocks, dask, delayed
from starfold.distributed._client import computing_client, require
from starfold.distributed._dbscan_tiles import Problem, cluster_tile, label, number_clusters, route
from starfold.distributed._shipping import specimen, task_limit
from starfold.distributed._tiling import Tiling

_SAMPLE_ROWS, _SAMPLE_STRIDE = 100_000, 8
_LEAST_TILE_ROWS, _MOST_TILE_CELLS = 100, 2**23


class Glance(NamedTuple):
    rows: int
    sample: Points
    has_weight: bool


def fit_partitions(
    X: Data, weights: Data, radius: Data, min_samples: int, search: Search
) -> tuple[Columns, dict[str, Any]]:
    """The fitted state, in which whatever grows with the rows is a Dask array."""
    example, columns = read_rows(specimen(X), search)
    eps = length("eps", radius, columns, search)
    _core.dbscan(example, eps, min_samples, None, search, Execution(1))  # For its checks.
    blocks = as_blocks(X, sample_weight=weights).parts
    glances = dask.compute(*(delayed(_glance)(block, search, len(blocks)) for block in blocks))
    if not any(glance.has_weight for glance in glances):
        raise ValueError("X has no rows, or sample_weight is zero for all of them")
    tiling, empty = _plan([glance for glance in glances if glance.rows], eps, search)
    rows = [glance.rows for glance in glances]
    problem = Problem(eps, min_samples, search, tiling, empty, np.cumsum([0, *rows]))
    with _scratch():
        results = dask.persist(*_labels(blocks, problem))

    counts = dask.compute(*(delayed(np.count_nonzero)(result[1]) for result in results))
    cores = [delayed(np.flatnonzero)(r[1]) + problem.starts[i] for i, r in enumerate(results)]
    points = [
        delayed(_core_points)(block, result[1], search, empty)
        for block, result in zip(blocks, results, strict=True)
    ]
    return columns, {
        "_eps": eps,
        "labels_": as_array([result[0] for result in results], rows, np.empty(0, np.int64)),
        "core_sample_indices_": as_array(cores, counts, np.empty(0, np.int64)),
        "components_": as_array(points, counts, empty),
    }


@contextmanager
def _scratch() -> Iterator[None]:
    """Without a client, Dask would leave the rows that it deals on disk until the process ends."""
    with ExitStack() as opened:
        if not computing_client():
            parent = dask.config.get("temporary-directory", None)
            folder = opened.enter_context(tempfile.TemporaryDirectory(dir=parent))
            opened.enter_context(dask.config.set({"temporary-directory": folder}))
        yield


def _read(block: Block, search: Search) -> tuple[Any, Floats]:
    points, given = (
        in_metric_units(as_matrix(block.X), search).values,
        block.per_row["sample_weight"],
    )
    weights = as_column(1 if given is None else given, "sample_weight", len(block.X))
    if weights.any():
        as_weights(weights, len(weights))
    return points, weights


def _glance(block: Block, search: Search, blocks: int) -> Glance:
    if not len(block.X):
        return Glance(0, np.empty((0, 0)), False)
    points, weights = _read(block, search)
    count = max(1, min(len(points) // _SAMPLE_STRIDE, _SAMPLE_ROWS // blocks))
    chosen = np.random.default_rng(0).integers(len(points), size=count)
    return Glance(len(points), points[chosen], bool(weights.any()))


def _plan(glances: list[Glance], eps: float, search: Search) -> tuple[Tiling, Points]:
    """Tiles about as large as the partitions, and an array like theirs with no rows."""
    sample = np.vstack([glance.sample for glance in glances])
    rows, counts = np.array([(glance.rows, len(glance.sample)) for glance in glances]).T
    size = min(max(1.5 * rows.mean(), _LEAST_TILE_ROWS), _MOST_TILE_CELLS / sample.shape[1])
    return Tiling(sample, np.repeat(rows / counts, counts), size, eps, search), sample[:0].copy()


def _labels(blocks: list[Delayed], problem: Problem) -> list[Delayed]:
    """For each block, the labels of its rows, and which of them are core points."""
    shared, nothing = (
        delayed(problem, traverse=False),
        route(problem.empty, np.empty(0), 0, problem),
    )
    routed = [delayed(_route)(block, i, shared) for i, block in enumerate(blocks)]
    dealt = _deal(routed, nothing, problem.tiling.count)
    tiles = [delayed(_cluster)(tile, shared) for tile in dealt]
    numbers = delayed(number_clusters)([tile[1] for tile in tiles])
    labelled = [delayed(label)(tile[0], numbers, shared) for tile in tiles]
    nothing = label(cluster_tile(nothing, problem)[0], number_clusters([]), problem)
    return [delayed(_in_order)(part) for part in _deal(labelled, nothing, len(blocks))]


def _route(block: Block, index: int, problem: Problem) -> Any:
    points, weights = _read(block, problem.search) if len(block.X) else (problem.empty, np.empty(0))
    with task_limit(len(problem.starts) - 1):
        return route(points, weights, problem.starts[index], problem)


def _cluster(tile: Any, problem: Problem) -> Any:
    with task_limit(problem.tiling.count):
        return cluster_tile(tile, problem)


def _deal(frames: Sequence[Delayed], empty: Any, count: int) -> list[Delayed]:
    """Move each row to the part that its column `to` names. Dask does so through the disk."""
    frame = require("dask.dataframe").from_delayed(frames, empty, verify_meta=False)
    return list(frame.set_index("to", divisions=list(range(count + 1))).to_delayed())


def _in_order(part: Any) -> tuple[Any, Any]:
    order = part["row"].to_numpy().argsort()
    return part["label"].to_numpy()[order], part["is_core"].to_numpy()[order]


def _core_points(block: Block, is_core: Any, search: Search, empty: Points) -> Any:
    return _read(block, search)[0][is_core].astype(empty.dtype) if is_core.any() else empty
