from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from starfold._core.neighbors import NeighborIndex
from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points

_Clusters: TypeAlias = tuple[Indices, Floats, Floats, Floats, Floats, Floats]

def dbscan(
    data: Points | Distances,
    eps: float,
    min_samples: int,
    weights: Floats | None,
    search: Search,
    execution: Execution,
    /,
) -> tuple[Indices, Indices]: ...
def dbscan_predict(
    cores: NeighborIndex, labels: Indices, queries: Points, eps: float, execution: Execution, /
) -> Indices: ...
def dbscan_predict_precomputed(
    distances: Distances, labels: Indices, eps: float, execution: Execution, /
) -> Indices: ...

class Selection:
    def __init__(
        self, min_size: int, leaf: bool, epsilon: float, max_size: int, single: bool, /
    ) -> None: ...

def hdbscan(
    data: Points | Distances,
    selection: Selection,
    min_samples: int,
    alpha: float,
    search: Search,
    execution: Execution,
    /,
) -> tuple[_Clusters, Floats, Floats]: ...
def select_clusters(merges: Floats, selection: Selection, execution: Execution, /) -> _Clusters: ...
def condensed_tree(merges: Floats, min_size: int, execution: Execution, /) -> NDArray[np.void]: ...
def hdbscan_predict(
    points: NeighborIndex | None,
    queries: Points | Distances,
    labels: Indices,
    probabilities: Floats,
    cores: Floats,
    outer: Floats,
    inner: Floats,
    min_samples: int,
    alpha: float,
    execution: Execution,
    /,
) -> tuple[Indices, Floats]: ...
def centroids(
    points: Points, labels: Indices, weights: Floats, search: Search, execution: Execution, /
) -> Floats: ...
def medoids(
    points: Points, labels: Indices, weights: Floats, search: Search, execution: Execution, /
) -> Indices: ...
