"""What every way of preparing a table has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeAlias

import numpy as np
from astropy.table import Column, Table
from numpy.typing import NDArray

from starfold._input import is_lazy, join_rows
from starfold._record import Record
from starfold._state import Sizes, require, size, within
from starfold._types import Data, Floats, Points
from starfold.io.columns import weight_values
from starfold.io.errors import first_of
from starfold.preprocessing import ColumnScaler
from starfold.workflows._methods import Method

#: Column names, as a list or separated by commas.
Names: TypeAlias = str | Sequence[str] | None
Mask: TypeAlias = NDArray[np.bool_]


def takes_axes(model: Any, sizes: Sizes) -> None:
    require(hasattr(model, "n_features_in_"), "it is not fitted")
    size("dims")(model.n_features_in_, sizes)


Axes: TypeAlias = Annotated[list[str], size("dims")]
SkyAxes: TypeAlias = list[Annotated[int, within(0, "dims-1")]]
Scaler: TypeAlias = Annotated[ColumnScaler, takes_axes]


class NoUsableRowsError(ValueError):
    """A fault in a whole table, but not in a part of one."""


class Preparation(Record, ABC):
    """The fitted steps from a table to points, as `prepare` found them. It can be saved.

    Attributes
    ----------
    axes : list of str
        For each axis of the points, the column that it comes from, or the pair of them.
    sky_axes : list of int
        The axes that are position on the sky: none, two of a field or three of the whole sky.
    """

    axes: Axes
    sky_axes: SkyAxes

    @abstractmethod
    def apply(self, table: Data) -> Prepared:
        """Prepare another table the same way, whatever its letter case, units and gaps."""

    def covariances(self, prepared: Prepared, errors: Names = None) -> Floats:
        raise ValueError("only columns of single numbers, not embedded, have covariances")


@dataclass(frozen=True)
class Prepared:
    """A table, and the points that stand for its usable rows.

    Attributes
    ----------
    preparation : Preparation
    table : astropy.table.Table
        Every input row and column.
    columns : list of str
        The columns used, as this table spells them.
    used : ndarray of bool, of shape (n_rows,)
        The rows that have a point. All that follows holds those rows only.
    points : ndarray of shape (n_used, n_axes)
    errors : ndarray of shape (n_used, n_axes), or None
        The points' standard deviations, for ``X_err``.
    weights : ndarray of shape (n_used,), or None
    values : dict
        Each column of single numbers, unscaled; the astrometric ones in degrees, mas and mas/yr.
    places : ndarray of shape (n_used, n_axes), or None
        If the rows were embedded, their positions before scaling.
    source : Prepared or None
        If they were, what was embedded.
    """

    preparation: Preparation
    table: Table
    columns: list[str]
    used: Mask
    points: Points
    errors: Points | None = None
    weights: Floats | None = None
    values: dict[str, Floats] = field(default_factory=dict)
    places: Points | None = None
    source: Prepared | None = None

    @property
    def noise(self) -> dict[str, Points]:
        """The errors, if there are any, as keyword arguments of an estimator's methods."""
        return {} if self.errors is None else {"X_err": self.errors}

    def covariances(self, errors: Names = None) -> Floats:
        """Each point's covariance, of shape (n_used, n_axes, n_axes). A blank error counts as 0.

        It comes from the columns `errors`, by default those of the preparation or else those of
        the usual names, and from correlation columns named as by Gaia or VizieR.
        """
        return self.preparation.covariances(self, errors)


def as_table(data: Any) -> Table:
    """A new table over the same data. A plain array becomes its one column."""
    data = join_rows(data) if is_lazy(data) else data
    if isinstance(data, np.ndarray) and (data.ndim > 1 or not data.dtype.names):
        data = {"data": data}
    elif hasattr(type(data), "isnull"):
        if len(repeated := data.columns[data.columns.duplicated()]):
            raise ValueError(f"the table has more than one column named {repeated[0]!r}")
        data = Table.from_pandas(data.rename(columns=str))
    elif hasattr(type(data), "columns") and not hasattr(data, "colnames"):
        data = {name: np.asarray(data[name]) for name in data.columns}
    try:
        table = Table(data, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"a table cannot be made of this {type(data).__name__}: {error}") from None
    if not len(table):
        raise NoUsableRowsError("the table has no rows")
    for name in table.colnames:  # FITS's variable-length cells, where they are all of one length.
        column = table[name]
        is_ragged = getattr(column, "dtype", None) == np.dtype(object) and np.ndim(column[0]) > 0
        if is_ragged and len(set(map(np.shape, column))) == 1:
            table[name] = Column(np.stack(list(column)), unit=column.unit)
    return table


def noise_for(methods: dict[str, Method], method: str, prepared: Prepared) -> dict[str, Points]:
    """The points' errors as keyword arguments, if the method is one that takes them."""
    return prepared.noise if method in methods and methods[method].takes_errors else {}


def full_enough(known: Mask, gaps: float) -> Mask:
    """The rows that have some value, and lack at most the share `gaps` of them."""
    return np.asarray(known.sum(axis=1) >= max((1 - gaps) * known.shape[1], 1))


def weighed_rows(table: Table, weights: str | None) -> Mask:
    """The rows that have a weight; all, if the table has no such column."""
    if weights and first_of(table, [weights]):
        return ~np.isnan(weight_values(table, weights))
    return np.ones(len(table), bool)


def require_rows(used: Mask, fewest: int) -> None:
    if used.sum() < fewest:
        raise NoUsableRowsError(f"only {used.sum()} of the {len(used):,} rows are complete")
