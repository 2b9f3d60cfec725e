"""Rows with their errors and weights, as the core reads them."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from starfold._columns import Columns, read_new_points, read_points
from starfold._errors import read_errors, refuse_errors_as_target, units_as_given
from starfold._input import Matrix, as_numbers, as_weights, is_lazy, join_rows, unit_of
from starfold._types import Data, Floats, Points


class Noise(IntEnum):
    NONE = 0
    SIGMAS = 1
    COVARIANCES = 2


class Observations(NamedTuple):
    #: A matrix; or to fit lazy rows, their `Parts`, which hold their own weights and errors.
    points: Any
    weights: Floats | None = None
    noise: Noise = Noise.NONE
    #: One row for each of the points. None, with noise, if all are zero.
    errors: Points | None = None


def read_to_fit(
    model: Any,
    X: Data,
    y: Data = None,
    fitted: Columns | None = None,
    *,
    gaps: bool = False,
    check: bool = True,
    **per_row: Data,
) -> tuple[Observations, Columns]:
    """Read rows, in memory or lazy, with whichever of sample_weight, X_err and X_cov the fit takes.

    `fitted` are the columns of an earlier fit to go on from. Lazy rows are always checked.
    """
    if is_lazy(X):
        from starfold.distributed._parts import Parts

        parts = Parts(model, X, y, fitted, **per_row)
        parts.check(gaps)
        is_correlated = per_row.get("X_cov") is not None
        noise = Noise.COVARIANCES if is_correlated else Noise("X_err" in per_row)
        return Observations(parts, None, noise), parts.columns
    if fitted:
        points, columns = read_new_points(X, fitted, type(model).__name__, gaps, check), fitted
    else:
        points, columns = read_points(X, gaps, check)
    refuse_errors_as_target(y, points)
    rows = Observations(points, as_weights(per_row.get("sample_weight"), len(points)))
    if "X_err" in per_row:
        rows = with_errors(rows, X, per_row["X_err"], per_row.get("X_cov"), columns)
    return rows, columns


def in_memory(rows: Observations, size: int, seed: int = 0) -> Observations:
    """The rows themselves or, if they are lazy, a sample of about that size."""
    if isinstance(rows.points, np.ndarray):
        return rows
    from starfold.distributed._statistics import sample

    return sample(rows.points, size, seed)


def with_errors(
    rows: Observations, X: Data, sigmas: Data, covariances: Data, fitted: Columns
) -> Observations:
    """Add `X_err` or `X_cov` to rows that were read from `X`, and are now in the fitted units."""
    if covariances is None:
        errors = None if sigmas is None else read_errors(sigmas, X, rows.points, fitted)
        return rows._replace(noise=Noise.SIGMAS, errors=errors)
    if sigmas is not None:
        raise ValueError("pass X_err or X_cov, but not both")
    units, factors = units_as_given(X, fitted)
    errors = _as_covariances(covariances, len(rows.points), units)
    if (factors != 1).any():
        errors = errors * (factors.T * factors).reshape(1, -1)
    return rows._replace(noise=Noise.COVARIANCES, errors=errors)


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
