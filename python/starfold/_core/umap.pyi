from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from starfold._core.neighbors import MapIndex
from starfold._execution import Execution
from starfold._input import Distances
from starfold._types import Floats, Indices, Points
from starfold.manifold._neighbor_map import MapSearch

_Curve: TypeAlias = tuple[float, float]
_Memberships: TypeAlias = tuple[int, float]
_Descent: TypeAlias = tuple[int | None, float, float, int]

def umap_curve(min_dist: float, spread: float, /) -> _Curve: ...
def umap(
    data: Points | Distances,
    components: int,
    search: MapSearch,
    memberships: _Memberships,
    mix: float,
    curve: _Curve,
    start: Floats | str,
    descent: _Descent,
    execution: Execution,
    /,
) -> tuple[Floats, NDArray[np.int32], tuple[Floats, Indices, Indices]]: ...
def umap_transform(
    embedding: Floats,
    memberships: _Memberships,
    curve: _Curve,
    fitted: MapIndex,
    queries: Points | Distances,
    execution: Execution,
    /,
) -> Floats: ...
def umap_gradient(
    weights: Floats,
    columns: Indices,
    offsets: Indices,
    positions: Floats,
    curve: _Curve,
    descent: _Descent,
    execution: Execution,
    /,
) -> Floats: ...
