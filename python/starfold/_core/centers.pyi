from starfold._execution import Execution
from starfold._observations import Observations
from starfold._types import Floats, Indices, Points
from starfold.cluster._centers import Start
from starfold.distributed._parts import Parts

def nearest_centers(points: Points, centers: Floats, execution: Execution, /) -> Indices: ...
def assign(
    points: Points, centers: Floats, weights: Floats | None, execution: Execution, /
) -> tuple[Indices, float]: ...
def center_distances(points: Points, centers: Floats, execution: Execution, /) -> Points: ...
def fuzzy_memberships(
    points: Points, centers: Floats, m: float, execution: Execution, /
) -> Floats: ...
def kmeans(
    points: Points | Parts,
    clusters: int,
    start: Start,
    steps: int,
    tolerance: float,
    weights: Floats | None,
    execution: Execution,
    /,
) -> tuple[Floats, Indices, float, Floats, int]: ...
def minibatch(
    points: Points,
    progress: tuple[Floats, Floats, int, int] | None,
    clusters: int,
    start: Start,
    start_rows: int,
    batch_size: int,
    epochs: int,
    tolerance: float,
    patience: int,
    ratio: float,
    weights: Floats | None,
    execution: Execution,
    /,
) -> tuple[Floats, Floats, int, int, float]: ...
def fuzzy_cmeans(
    points: Points | Parts,
    clusters: int,
    m: float,
    start: Start,
    steps: int,
    tolerance: float,
    weights: Floats | None,
    execution: Execution,
    /,
) -> tuple[Floats, float, float, int]: ...
def summarize_part(
    part: Observations, execution: Execution, /
) -> tuple[int, int, int, float, float, bool, bool, bool]: ...
def answer(
    question: Floats, part: Observations, first_row: int, execution: Execution, /
) -> Floats: ...
