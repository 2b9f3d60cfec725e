"""The core's KernelMap, from rows to positions or back, in plain values that can be saved."""

from __future__ import annotations

from typing import TypeAlias, TypedDict

from starfold import _core
from starfold._execution import Execution
from starfold._types import Floats, Indices, Points

#: Its name, gamma, degree and coef0.
Kernel: TypeAlias = tuple[str, float | None, float, float]
#: A map as the core returns it: its gamma, and then the other fields of KernelMap.
Fields: TypeAlias = tuple[float | None, Floats, float, Floats, Floats, Indices, Floats]


class KernelMap(TypedDict):
    kernel: Kernel
    origin: Floats
    unit: float
    offsets: Floats
    intercept: Floats
    basis: Indices
    weights: Floats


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
