"""Reading a map that the user gives."""

from __future__ import annotations

import numpy as np

from starfold._input import by_column, read_matrix
from starfold._types import Data, Floats


def read_positions(name: str, data: Data) -> Floats:
    values, names, _ = read_matrix(data, name)
    if (bad := ~np.isfinite(values)).any():
        raise ValueError(
            f"{name} has missing (masked or NaN) or infinite values: {by_column(bad, names)}"
        )
    return values.astype(np.float64, copy=False)
