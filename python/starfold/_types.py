"""Names for the kinds of array that cross into the core."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
#: Two dimensions, C order, native float32 or float64.
Points: TypeAlias = NDArray[np.floating[Any]]
#: Whatever holds a user's rows: an array, a quantity, a table or a data frame.
Data: TypeAlias = Any
