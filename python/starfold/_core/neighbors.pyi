from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points
from starfold.manifold._neighbor_map import MapSearch

class NeighborIndex:
    def __init__(self, points: Points, search: Search, execution: Execution, /) -> None: ...
    def nearest(
        self, queries: Points | None, k: int, execution: Execution, /
    ) -> tuple[Floats, Indices]: ...
    def within(
        self, queries: Points | None, radii: Floats, by_distance: bool, execution: Execution, /
    ) -> tuple[Floats, Indices, Indices]: ...

class MapIndex:
    @overload
    def __init__(self, twins: NDArray[np.int32], /) -> None: ...
    @overload
    def __init__(self, points: Points, search: MapSearch, execution: Execution, /) -> None: ...

def approximate_knn(
    points: Points, k: int, search: Search, recall: float, seed: int, execution: Execution, /
) -> tuple[Floats, Indices]: ...
def nearest(
    distances: Distances, skip_diagonal: bool, k: int, execution: Execution, /
) -> tuple[Floats, Indices]: ...
def within(
    distances: Distances,
    skip_diagonal: bool,
    radii: Floats,
    by_distance: bool,
    execution: Execution,
    /,
) -> tuple[Floats, Indices, Indices]: ...
def validate_square(distances: Distances, execution: Execution, /) -> None: ...
def dissimilarities(
    queries: Floats, points: Floats, kind: int, execution: Execution, /
) -> Floats: ...
def split_rows(values: NDArray[Any], offsets: Indices, /) -> NDArray[np.object_]: ...
