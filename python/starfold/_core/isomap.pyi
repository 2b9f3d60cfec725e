from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from starfold._core.neighbors import NeighborIndex
from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points
from starfold.manifold._scaling import Placement, ScalingArrays

_Twins: TypeAlias = NDArray[np.int32]

def classical_mds(
    data: Points | Distances, search: Search, components: int, execution: Execution, /
) -> ScalingArrays: ...
def classical_mds_transform(
    placement: Placement,
    fitted: Points | Distances,
    queries: Points,
    search: Search,
    execution: Execution,
    /,
) -> Floats: ...
def classical_mds_place(
    placement: Placement, queries: Distances, execution: Execution, /
) -> Floats: ...
def isomap(
    data: Points | Distances,
    neighbors: int,
    radius: float | None,
    search: Search,
    bridge: bool,
    landmarks: int | None,
    seed: int,
    method: str,
    components: int,
    dense: bool,
    tolerance: float,
    max_restarts: int,
    execution: Execution,
    /,
) -> tuple[ScalingArrays, Floats, Indices, Points, Indices, _Twins, Indices]: ...
def isomap_transform(
    placement: Placement,
    geodesics: Points,
    distinct_rows: Indices,
    twins: _Twins,
    neighbors: int,
    radius: float | None,
    index: NeighborIndex | None,
    queries: Points | Distances,
    execution: Execution,
    /,
) -> Floats: ...
def reconstruction_error(
    geodesics: Floats, eigenvalues: Floats, execution: Execution, /
) -> float: ...
