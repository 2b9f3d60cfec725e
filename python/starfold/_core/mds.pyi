from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search
from starfold._types import Floats, Points

def mds(
    rows: Points | Distances,
    components: int,
    metric: bool,
    steps: int,
    tolerance: float,
    starts: int,
    classical: bool,
    start: Floats | None,
    seed: int,
    search: Search,
    execution: Execution,
    /,
) -> tuple[Floats, float, float, int, Floats]: ...
def mds_transform(
    positions: Floats,
    curve: Floats,
    search: Search,
    fitted: Points | Distances,
    queries: Points | Distances,
    execution: Execution,
    /,
) -> Floats: ...
def dissimilarity_matrix(points: Points, search: Search, execution: Execution, /) -> Floats: ...
def trustworthiness(
    rows: Points | Distances,
    positions: Floats,
    neighbors: int,
    sample: int,
    seed: int,
    search: Search,
    execution: Execution,
    /,
) -> float: ...
