"""Rows with their errors and weights, as the core reads them."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from starfold._input import Matrix, as_errors, as_numbers, join_rows, unit_of
from starfold._types import Data, Floats, Points


class Noise(IntEnum):
    NONE = 0
    SIGMAS = 1
    COVARIANCES = 2


class Observations(NamedTuple):
    points: Points
    weights: Floats | None = None
    noise: Noise = Noise.NONE
    #: One row for each of the points. None, with noise, if all are zero.
    errors: Points | None = None


def with_errors(
    rows: Observations,
    sigmas: Data,
    covariances: Data,
    given: Sequence[str] | None,
    wanted: Sequence[str] | None,
) -> Observations:
    """Add `X_err` or `X_cov` to rows that came in the units `given`, and are now in `wanted`.

    Errors that have no units of their own are in those that the rows came in.
    """
    if sigmas is not None and covariances is not None:
        raise ValueError("pass X_err or X_cov, but not both")
    size, dims = rows.points.shape
    units = [a or b for a, b in zip(given or [""] * dims, wanted or [""] * dims, strict=True)]
    factors = Matrix(np.ones((1, dims)), None, units).in_units(wanted)
    if covariances is not None:
        noise, errors = Noise.COVARIANCES, _as_covariances(covariances, size, units)
        factors = (factors.T * factors).reshape(1, -1)
    elif sigmas is not None:
        noise, errors = Noise.SIGMAS, as_errors(sigmas, rows.points, units)
    else:
        return rows._replace(noise=Noise.SIGMAS)
    return rows._replace(noise=noise, errors=errors if (factors == 1).all() else errors * factors)


def _as_covariances(data: Data, size: int, units: list[str]) -> Points:
    """One flattened matrix a row, in the products of the columns' units. The core checks them."""
    data, dims = join_rows(data), len(units)
    values = as_numbers(data, "X_cov")
    if values.shape not in ((size, dims, dims), (dims, dims)):
        raise ValueError(
            f"X_cov must have shape {(size, dims, dims)}, or {(dims, dims)} for all rows alike, "
            f"but has shape {values.shape}"
        )
    values = values.reshape(-1, dims * dims)
    if unit := unit_of(data):
        from astropy.units import Unit

        pairs = [(i, j) for i in range(dims) for j in range(dims)]
        names = [f"X_cov[{i}, {j}]" for i, j in pairs]
        products = [
            units[i] and units[j] and str(Unit(units[i]) * Unit(units[j])) for i, j in pairs
        ]
        values = Matrix(values, names, [unit] * len(pairs)).in_units(products)
    return np.ascontiguousarray(np.broadcast_to(values, (size, dims * dims)))
