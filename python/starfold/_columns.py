"""Reading rows for a metric, and matching later rows to the ones that were fitted."""

from __future__ import annotations

from typing import TypedDict

from starfold._input import Distances, Matrix, as_distances, as_matrix, unit_of
from starfold._metrics import Search, in_metric_units
from starfold._types import Data, Points


class Columns(TypedDict):
    """What later rows must match, in plain values that can be saved."""

    count: int
    names: list[str] | None
    units: list[str] | None


def read_rows(data: Data, search: Search) -> tuple[Points | Distances, Columns]:
    if search["metric"] == "precomputed":
        distances = as_distances(data)
        return distances, Columns(count=distances.shape[1], names=None, units=[unit_of(data)])
    values, names, units = in_metric_units(as_matrix(data), search)
    return values, Columns(count=values.shape[1], names=names, units=units)


def read_queries(data: Data, search: Search, fitted: Columns, owner: str) -> Points | Distances:
    """Read rows that have the fitted columns, and convert them to the fitted units."""
    rows, columns = read_rows(data, search)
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
    if isinstance(rows, Distances):
        if len(units := {*(columns["units"] or ()), *(fitted["units"] or ())} - {""}) > 1:
            raise ValueError(f"the distances and the fitted ones differ in units: {sorted(units)}")
        return rows
    return Matrix(rows, columns["names"], columns["units"]).in_units(fitted["units"])
