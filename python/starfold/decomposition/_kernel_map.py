"""The core's KernelMap, from rows to positions or back, in plain values that can be saved."""

from __future__ import annotations

from typing import Annotated, TypeAlias, TypedDict

import numpy as np

from starfold import _core
from starfold._execution import Execution
from starfold._state import finite, one_of, shape, within
from starfold._types import Floats, Indices, Points

KERNELS = ("linear", "poly", "rbf", "laplacian", "sigmoid", "cosine", "precomputed")
#: Its name, gamma, degree and coef0.
Kernel: TypeAlias = tuple[Annotated[str, one_of(KERNELS)], float | None, float, float]
#: A map as the core returns it: its gamma, and then the other fields of KernelMap.
Fields: TypeAlias = tuple[float | None, Floats, float, Floats, Floats, Indices, Floats]


class KernelMap(TypedDict):
    kernel: Kernel
    origin: Floats
    unit: float
    offsets: Floats
    intercept: Floats
    basis: Annotated[Indices, shape(None), within(0, "rows-1")]
    weights: Annotated[Floats, shape(None, None), finite]


def make_map(kernel: Kernel, fields: Fields) -> KernelMap:
    gamma, origin, unit, offsets, intercept, basis, weights = fields
    return KernelMap(
        kernel=(kernel[0], gamma, *kernel[2:]),
        origin=origin,
        unit=unit,
        offsets=offsets,
        intercept=intercept,
        basis=basis,
        weights=weights.reshape(len(offsets), len(intercept)),
    )


def apply_map(fitted: KernelMap, rows: Points, queries: Points, execution: Execution) -> Floats:
    """`rows` are those among which the map has its basis."""
    outputs = _core.apply_kernel_map(
        fitted["kernel"],
        fitted["origin"],
        fitted["unit"],
        fitted["offsets"],
        fitted["intercept"],
        rows if len(fitted["basis"]) == len(rows) else rows[fitted["basis"]],
        fitted["weights"],
        queries,
        execution,
    )
    return outputs.reshape(len(queries), len(fitted["intercept"]))


def check_map(fitted: KernelMap, rows: Points, inputs: int, outputs: int) -> None:
    """Given no queries, the core only checks the map."""
    shape(0, outputs)(apply_map(fitted, rows, np.empty((0, inputs)), Execution(1)), {})
