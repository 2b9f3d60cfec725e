from starfold._execution import Execution
from starfold._types import Floats, Indices

def cut_at_height(
    merges: Floats, height: float, min_size: int, execution: Execution, /
) -> Indices: ...
