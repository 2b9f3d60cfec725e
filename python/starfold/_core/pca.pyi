from starfold._execution import Execution
from starfold._types import Floats, Indices, Points
from starfold.decomposition._linear import Found, Keep, Model, Sums
from starfold.distributed._parts import Parts

def pca(
    points: Points | Parts,
    keep: Keep,
    solver: int,
    passes: int,
    spare: int,
    tolerance: float,
    seed: int,
    execution: Execution,
    /,
) -> Found: ...
def weighted_pca(
    points: Points | Parts,
    errors: Points | None,
    keep: Keep,
    steps: int,
    tolerance: float,
    seed: int,
    execution: Execution,
    /,
) -> tuple[Found, float, Indices, int, bool]: ...
def add_to_scatter(points: Points, before: Sums, execution: Execution, /) -> Sums: ...
def merge_scatters(first: Sums, second: Sums, execution: Execution, /) -> Sums: ...
def pca_of_scatter(sums: Sums, keep: Keep, execution: Execution, /) -> Found: ...
def pca_scores(
    points: Points, errors: Points | None, model: Model, execution: Execution, /
) -> Points: ...
def pca_rows(scores: Points, model: Model, execution: Execution, /) -> Points: ...
def pca_log_density(points: Points, model: Model, execution: Execution, /) -> Floats: ...
