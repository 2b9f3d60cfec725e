"""Reading measurement errors, and matching them to their values' columns and units."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from starfold._columns import Columns
from starfold._input import Matrix, by_column, column_keys, join_rows, read_matrix, unit_of
from starfold._types import Data, Floats, Points

#: How catalogues name a column's errors.
ERROR_NAMES = ("{}_error", "e_{}", "{}_err", "{}err", "err_{}", "{}_e", "sigma_{}", "{}_sigma")


def error_unit(unit: str) -> str:
    """A difference of AB magnitudes is in plain magnitudes, and likewise for dex."""
    return re.sub(r"^(mag|dex)\(.*\)$", r"\1", unit)


def units_as_given(X: Data, fitted: Columns) -> tuple[list[str], Floats]:
    """The units of errors that have none of their own, and the factors to the fitted ones."""
    blank = [""] * fitted["count"]
    wanted = [error_unit(unit) for unit in fitted["units"] or blank]
    given = (read_matrix(X).units if fitted["units"] else None) or blank
    units = [error_unit(a) or b for a, b in zip(given, wanted, strict=True)]
    return units, np.asarray(
        Matrix(np.ones((1, len(units))), None, units).in_units(wanted), np.float64
    )


def read_errors(errors: Data, X: Data, points: Points, fitted: Columns) -> Points:
    """Read `X_err` in the shape, precision and units of `points`, which were read from `X`.

    It may be one number, one for each column, or one for each cell. An infinite error says that
    nothing is known of a cell. The error of a missing cell is not checked, and must not be read.
    """
    matrix = _in_order(_as_matrix(errors, points.shape), fitted["names"])
    units, factors = units_as_given(X, fitted)
    sigmas = matrix._replace(units=matrix.units and list(map(error_unit, matrix.units))).in_units(
        units
    )
    sigmas = sigmas if (factors == 1).all() else sigmas * factors
    sigmas = np.ascontiguousarray(np.broadcast_to(sigmas, points.shape), points.dtype)
    if not sigmas.min() >= 0 and (bad := ~(sigmas >= 0) & ~np.isnan(points)).any():
        raise ValueError(
            "X_err has negative or missing (masked or NaN) values where X has a value: "
            f"{by_column(bad, matrix.names)}. Mask those cells of X, or give them errors"
        )
    return sigmas


def refuse_errors_as_target(y: Data, points: Points) -> None:
    """Other libraries take errors as the second argument, which here would be ignored."""
    if y is not None and np.asarray(y).shape[:2] == points.shape and points.shape[1] > 1:
        raise ValueError("the second argument, y, is not used; pass errors by name, as X_err")


def _as_matrix(errors: Data, shape: tuple[int, ...]) -> Matrix:
    """With all the columns, and one row or all of them."""
    rows, columns = shape
    if isinstance(errors, list | tuple) and any(map(unit_of, errors)) and not np.ndim(errors[0]):
        values = np.array([[getattr(error, "value", error) for error in errors]], np.float64)
        matrix = Matrix(values, None, list(map(unit_of, errors)))
    elif column_keys(errors := join_rows(errors)) or np.ndim(errors) >= 2:
        matrix = read_matrix(errors, "X_err")
    elif columns == 1:
        matrix = read_matrix(np.atleast_2d(errors).T, "X_err")
    else:
        labels = list(errors.index) if hasattr(errors, "isna") else None  # A pandas Series.
        matrix = read_matrix(np.atleast_2d(errors), "X_err")._replace(names=labels)
    if matrix.values.shape not in (shape, (1, columns), (1, 1)):
        raise ValueError(
            f"X_err must be one number, one for each column, or of X's shape {(rows, columns)}, "
            f"but has shape {matrix.values.shape}"
        )
    if matrix.values.shape[1] == columns:
        return matrix
    return Matrix(
        matrix.values.repeat(columns, axis=1), None, matrix.units and matrix.units * columns
    )


def _in_order(errors: Matrix, names: Sequence[str] | None) -> Matrix:
    """Put named errors in the order of their values, if every name says which it belongs to."""
    if not errors.names or not names:
        return errors
    places = {str(name): i for i, name in enumerate(errors.names)}
    spellings = [[style.format(name) for style in (*ERROR_NAMES, "{}")] for name in names]
    order = [next((places[name] for name in group if name in places), -1) for group in spellings]
    if order == list(range(len(names))) or sorted(order) != list(range(len(names))):
        return errors
    units = errors.units and [errors.units[i] for i in order]
    return Matrix(errors.values[:, order], [errors.names[i] for i in order], units)
