from starfold._core.neighbors import NeighborIndex
from starfold._execution import Execution
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points

def locally_linear_embedding(
    rows: Points,
    components: int,
    neighbors: int,
    search: Search,
    bridge: bool,
    method: str,
    regularization: float,
    modified_tolerance: float,
    tolerance: float,
    restarts: int,
    seed: int,
    execution: Execution,
    /,
) -> tuple[Floats, float, Indices, Indices]: ...
def lle_transform(
    rows: Points,
    points: Points,
    index: NeighborIndex,
    positions: Floats,
    neighbors: int,
    regularization: float,
    execution: Execution,
    /,
) -> Floats: ...
