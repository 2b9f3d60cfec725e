"""Radii that have units."""

from __future__ import annotations

from starfold._columns import Columns
from starfold._input import unit_of
from starfold._metrics import Search, given_metric
from starfold._parameters import real
from starfold._types import Data

_IN_UNITS = (
    *("euclidean", "manhattan", "chebyshev", "minkowski", "nan_euclidean"),
    *("haversine", "precomputed"),
)


def length(name: str, value: Data, columns: Columns, search: Search) -> float:
    """Read a distance between rows: a plain number, or a quantity, in the rows' one unit."""
    return real(name, in_row_units(name, value, columns, search))


def in_row_units(name: str, value: Data, columns: Columns, search: Search) -> Data:
    if not unit_of(value):
        return value
    metric = given_metric(search)[0]
    if metric not in _IN_UNITS or "transform" in search:
        raise ValueError(f"{name} is in {value.unit}, but {metric} distances have no unit")
    units = {"rad"} if search["metric"] == "haversine" else set(columns["units"] or [""])
    if len(units) > 1 or not (unit := units.pop()):
        raise ValueError(f"{name} is in {value.unit}, so the columns of X must all have one unit")
    if not value.unit.is_equivalent(unit):
        raise ValueError(f"{name} is in {value.unit}, but distances between the rows are in {unit}")
    return value.to_value(unit)
