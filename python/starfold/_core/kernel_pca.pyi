from starfold._execution import Execution
from starfold._types import Floats, Points
from starfold.decomposition._kernel_map import Fields, Kernel

def kernel_pca(
    rows: Points,
    components: int,
    kernel: Kernel,
    drop_zeros: bool,
    landmarks: int,
    seed: int,
    tolerance: float,
    max_restarts: int,
    penalty: float | None,
    execution: Execution,
    /,
) -> tuple[Floats, Floats, bool, Fields, Fields]: ...
def apply_kernel_map(
    kernel: Kernel,
    origin: Floats,
    unit: float,
    offsets: Floats,
    intercept: Floats,
    basis: Points,
    weights: Floats,
    queries: Points,
    execution: Execution,
    /,
) -> Floats: ...
