"""The factors that turn a weighted or Mahalanobis distance into a plain one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from starfold._input import as_numbers, unit_of
from starfold._types import Data, Floats, Points

#: The metrics that are Euclidean on whitened rows, and their parameters.
WHITENED = {"seuclidean": ("V",), "mahalanobis": ("V", "VI")}


def column_factors(weights: Data, power: float, dims: int) -> Floats:
    """For Minkowski's `w`, which multiplies each column's power of its gap."""
    values = _read("w", weights, (dims,))
    if values.min() < 0:
        raise ValueError(f"the metric's w must not be negative, but holds {values.min()}")
    return np.where(values > 0, values ** (1 / power), 0.0)


def whitening(diagonal: bool, parameters: Mapping[str, Any], points: Points) -> Floats:
    """From the variances or covariance `V`, or its inverse `VI`; by default, those of the rows."""
    dims = points.shape[1]
    if "VI" in parameters:
        # Only the symmetric part has any say in a distance.
        precision = _read("VI", parameters["VI"], (dims, dims))
        return _root("VI", (precision + precision.T) / 2, 1)
    if "V" in parameters:
        name, spread = "V", _read("V", parameters["V"], (dims,) if diagonal else (dims, dims))
    else:
        offsets = points - points[0].astype(np.float64)  # A constant column is now exactly zero.
        offsets -= offsets.mean(axis=0)
        sums = np.einsum("ij,ij->j", offsets, offsets) if diagonal else offsets.T @ offsets
        name, spread = "the covariance of X", sums / max(len(points) - 1, 1)
    variances = spread if diagonal else spread.diagonal()
    if len(flat := np.flatnonzero(~(variances > 0))):
        raise ValueError(f"the metric divides by {name}, which is not positive in column {flat[0]}")
    return spread**-0.5 if diagonal else _root(name, spread, -1)


def _root(name: str, matrix: Floats, sign: int) -> Floats:
    """A flattened M, such that M M' is the matrix to the power `sign`."""
    scales = np.sqrt(np.abs(matrix.diagonal()))  # So that no column's unit costs precision.
    scales[scales == 0] = 1
    values, vectors = np.linalg.eigh(matrix / scales / scales[:, None])
    if not values[0] >= -sign * 1e-13 * len(values):
        raise ValueError(f"the Mahalanobis metric needs {name} to be positive definite")
    return np.ravel(vectors * values.clip(0) ** (sign / 2) * scales[:, None] ** sign)


def _read(name: str, value: Data, shape: tuple[int, ...]) -> Floats:
    values = as_numbers(value, name).astype(np.float64)
    if unit_of(value) or values.shape != shape or not np.isfinite(values).all():
        raise ValueError(
            f"the metric's {name} must be plain, finite numbers of shape {shape}, in the units of "
            "the rows"
        )
    return values
