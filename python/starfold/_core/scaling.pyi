import numpy as np
from numpy.typing import NDArray

from starfold._execution import Execution
from starfold._types import Floats, Points

def column_scales(
    points: Points, robust: bool, clip: float, execution: Execution, /
) -> tuple[Floats, Floats, Floats, Floats, NDArray[np.uint8]]: ...
def scale_columns(
    points: Points, centers: Floats, scales: Floats, execution: Execution, /
) -> Points: ...
def unscale_columns(
    scaled: Points, centers: Floats, scales: Floats, execution: Execution, /
) -> Points: ...
