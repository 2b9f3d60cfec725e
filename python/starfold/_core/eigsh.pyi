from starfold._execution import Execution
from starfold._types import Floats
from starfold.linalg._eigsh import Operand

def eigsh(
    matrix: Operand | None,
    mass: Operand | None,
    inverse: Operand | None,
    shift: float | None,
    count: int,
    which: int,
    tolerance: float,
    restarts: int,
    basis: int,
    start: Floats | None,
    seed: int,
    execution: Execution,
    /,
) -> tuple[Floats, Floats, Floats, bool]: ...
