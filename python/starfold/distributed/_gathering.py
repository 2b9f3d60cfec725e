"""Lazy rows brought into memory, for a method that needs all of them at once."""

from __future__ import annotations

import numpy as np

from starfold._input import read_matrix
from starfold._types import Data
from starfold.distributed._blocks import dask, joined, partitions
from starfold.distributed._client import machine_memory
from starfold.distributed._shipping import specimen

_SURELY_FITS = 2**28
_COPIES = 3  # The parts, their union, and that as a matrix.


def gather(data: Data) -> Data:
    """An array, data frame or table; or MemoryError, before any of it is held."""
    cut, row = partitions(data).counted(), specimen(data)
    row = row if isinstance(row, np.ndarray) else read_matrix(row).values
    size = sum(cut.rows or ()) * row.nbytes
    if size > _SURELY_FITS and _COPIES * size > machine_memory():
        raise MemoryError(
            f"this needs all the rows in memory at once, but they take {size / 1e9:,.1f} GB. Fit "
            "a sample of them, and let that model predict or transform the rest"
        )
    return joined(*dask.compute(*cut.parts))
