"""Reading rows, and matching later rows to the ones that were fitted."""

from __future__ import annotations

from typing import Annotated, TypedDict

import numpy as np

from starfold._input import (
    Distances,
    Matrix,
    as_distances,
    as_matrix,
    is_ready,
    refuse_tiny,
    unit_of,
)
from starfold._metrics import Search, fit_metric, given_metric, in_metric_units
from starfold._state import size
from starfold._tabulation import tabulate
from starfold._types import Data, Floats, Points


class Columns(TypedDict):
    """What later rows must match, in plain values that can be saved."""

    count: Annotated[int, size("dims")]
    names: Annotated[list[str], size("dims")] | None
    units: list[str] | None


def read_points(data: Data, gaps: bool = False, check: bool = True) -> tuple[Points, Columns]:
    """Read the points to fit."""
    points, columns = _with_columns(as_matrix(data, gaps, check))
    refuse_tiny(points)
    return points, columns


def read_rows(data: Data, search: Search) -> tuple[Points | Distances, Columns]:
    """Read the points or distances to fit, as the metric needs them, and fit `search` to them."""
    rows, columns = _read_for(data, search)
    if isinstance(rows, Distances):
        return rows, columns
    refuse_tiny(rows)
    if "given" not in search:
        return rows, columns
    fit_metric(search, rows)
    return tabulate(search) if "rows" in search else rows, columns


def read_new_points(
    data: Data, fitted: Columns, owner: str, gaps: bool = False, check: bool = True
) -> Points:
    """Read rows that have the fitted columns, and convert them to the fitted units."""
    if is_ready(data) and data.shape[1] == fitted["count"]:
        return as_matrix(data, gaps).values if check else data
    points, columns = _with_columns(as_matrix(data, gaps, check))
    _check_columns(columns, fitted, owner)
    return Matrix(points, columns["names"], columns["units"]).in_units(fitted["units"])


def read_centers(name: str, given: Data, count: int, columns: Columns) -> Floats:
    """Read a parameter that holds `count` points, in the units of the rows."""
    if (shape := np.shape(given)) != (count, columns["count"]) and not hasattr(given, "colnames"):
        raise ValueError(f"{name} must have shape {(count, columns['count'])}, but has {shape}")
    try:
        centers = read_new_points(given, columns, "the fit")
    except ValueError as error:
        raise ValueError(f"{name} does not hold centres for these rows: {error}") from None
    if len(centers) != count:
        raise ValueError(f"{name} must have {count} rows, but has {len(centers)}")
    return centers.astype(np.float64)


def read_queries(data: Data, search: Search, fitted: Columns, owner: str) -> Points | Distances:
    """The same, as the metric needs them."""
    rows, columns = _read_for(data, search)
    _check_columns(columns, fitted, owner)
    if isinstance(rows, Distances):
        if len(units := {*(columns["units"] or ()), *(fitted["units"] or ())} - {""}) > 1:
            raise ValueError(f"the distances and the fitted ones differ in units: {sorted(units)}")
        return rows
    points = Matrix(rows, columns["names"], columns["units"]).in_units(fitted["units"])
    return tabulate(search, points) if "rows" in search else points


def _read_for(data: Data, search: Search) -> tuple[Points | Distances, Columns]:
    metric = given_metric(search)[0]
    if metric == "precomputed":
        distances = as_distances(data)
        return distances, Columns(count=distances.shape[1], names=None, units=[unit_of(data)])
    return _with_columns(in_metric_units(as_matrix(data, metric == "nan_euclidean"), search))


def _with_columns(matrix: Matrix) -> tuple[Points, Columns]:
    values, names, units = matrix
    return values, Columns(count=values.shape[1], names=names, units=units)


def _check_columns(columns: Columns, fitted: Columns, owner: str) -> None:
    if columns["names"] and fitted["names"] and columns["names"] != fitted["names"]:
        raise ValueError(
            "The feature names should match those that were passed during fit: "
            f"{owner} has {fitted['names']}, but X has {columns['names']}"
        )
    if columns["count"] != fitted["count"]:
        raise ValueError(
            f"X has {columns['count']} features, but {owner} is expecting "
            f"{fitted['count']} features as input"
        )
