"""What a job hands back."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from astropy.table import MaskedColumn, Table
from numpy.typing import NDArray

from starfold._record import Record
from starfold._state import Sizes
from starfold._types import Points
from starfold.workflows._prepared import Mask, Preparation, Prepared, takes_axes

S = TypeVar("S")
#: New columns by name: the values of the used rows, and a description.
Results: TypeAlias = dict[str, tuple[NDArray[Any], str]]


@dataclass
class Recipe(Record):
    """A fitted estimator with the preparation of its rows, for `save` and `apply_model`.

    Attributes
    ----------
    preparation : Preparation
    model : estimator
    method : str
        The name under which the job knows the estimator.
    settings : dict
        Any other plain values that the job needs to give its results again.
    """

    preparation: Preparation
    model: Any
    method: str
    settings: dict[str, Any] = field(default_factory=dict)

    def _check_state(self, sizes: Sizes) -> None:
        takes_axes(self.model, {"dims": len(self.preparation.axes)})


@dataclass(frozen=True)
class Result(Generic[S]):
    """What a job returns. It unpacks as ``table, summary, model``."""

    table: Table
    summary: S
    recipe: Recipe

    @property
    def model(self) -> Any:
        return self.recipe.model

    def __getitem__(self, index: int) -> Any:
        return (self.table, self.summary, self.model)[index]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.table, self.summary, self.model))


def with_results(prepared: Prepared, results: Results) -> tuple[Table, list[str]]:
    """Return the table with the new columns, and the names that the used ones have in it.

    The positions of rows that were embedded come first.
    """
    if prepared.places is not None:
        results = map_results(prepared.places, "that the method worked in") | results
    table = prepared.table.copy(copy_data=False)
    clash = "|".join([*map(re.escape, results), *[r"embed_\d+"] * ("embed_1" in results)])
    renamed = make_room(table, clash)
    for name, (values, description) in results.items():
        table.add_column(result_column(values, prepared.used, description), name=name, copy=False)
    return table, [renamed.get(name, name) for name in prepared.columns]


def map_results(places: Points, kind: str) -> Results:
    return {
        f"embed_{axis}": (values, f"Axis {axis} of the map {kind}")
        for axis, values in enumerate(places.T, start=1)
    }


def make_room(table: Table, clash: str) -> dict[str, str]:
    """Rename the columns that match the pattern `clash`; return each old name's new one."""
    renamed = {}
    for name in table.colnames:
        if re.fullmatch(clash, name, re.I):  # FITS and most other readers ignore case.
            taken = {other.casefold() for other in table.colnames}
            kept = f"{name}_input"
            while kept.casefold() in taken:
                kept += "_input"
            table.rename_column(name, kept)
            renamed[name] = kept
            warnings.warn(f"the input's column {name!r} is kept as {kept!r}", stacklevel=4)
    return renamed


def result_column(values: NDArray[Any], used: Mask, description: str) -> MaskedColumn:
    """Spread the values of the rows that were `used` over all rows, masking the others."""
    # Whoever drops the mask must not find a plausible result beneath it.
    kind = values.dtype.kind
    blank = np.nan if kind == "f" else False if kind == "b" else np.iinfo(values.dtype).min
    cells = np.full(len(used), blank, dtype=values.dtype)
    cells[used] = values
    return MaskedColumn(cells, mask=~used, fill_value=blank, description=description)
