from starfold._execution import Execution
from starfold._types import Floats, Indices, Points
from starfold.cluster._som import Grid
from starfold.distributed._parts import Parts

def self_organizing_map(
    points: Points | Parts,
    errors: Points | None,
    grid: Grid,
    epochs: int,
    first_sigma: float,
    last_sigma: float,
    random_start: bool,
    start: Floats | None,
    seed: int,
    weights: Floats | None,
    execution: Execution,
    /,
) -> Floats: ...
def winning_nodes(
    points: Points, errors: Points | None, prototypes: Floats, execution: Execution, /
) -> Indices: ...
def som_quality(
    points: Points,
    errors: Points | None,
    prototypes: Floats,
    grid: Grid,
    weights: Floats | None,
    execution: Execution,
    /,
) -> tuple[float, float]: ...
def som_layout(
    prototypes: Floats, grid: Grid, execution: Execution, /
) -> tuple[Floats, Floats]: ...
