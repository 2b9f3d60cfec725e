"""What fields show of their clusters, and the file that keeps it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from starfold._atomic import replacing
from starfold._types import Floats, Indices
from starfold.distributed.search._fields import Field


class View(NamedTuple):
    """A cluster as one field sees it."""

    field: Field
    significance: float
    center: tuple[float, float]
    #: In degrees; half of the members lie within it.
    radius: float
    #: Whether it lies well inside the field, and has enough members.
    is_settled: bool
    rows: Indices
    probabilities: Floats


class Look(NamedTuple):
    views: list[View]
    #: How many fields were searched for them. Each could have given a false cluster.
    fields: int

    @classmethod
    def joined(cls, looks: Iterable[Look]) -> Look:
        looks = list(looks)
        return cls([v for look in looks for v in look.views], sum(look.fields for look in looks))

    def save(self, path: Path) -> None:
        figures = [
            (*v.field, v.significance, *v.center, v.radius, v.is_settled) for v in self.views
        ]
        members = [np.column_stack([view.rows, view.probabilities]) for view in self.views]
        with replacing(path) as draft:
            np.savez(draft, *members, figures=np.array(figures), fields=self.fields)

    @classmethod
    def load(cls, path: Path) -> Look:
        views = []
        with np.load(path) as kept:
            for i, figures in enumerate(kept["figures"].tolist()):
                *field, significance, ra, dec, radius, is_settled = figures
                rows, chances = kept[f"arr_{i}"].T
                seen = Field(*map(int, field)), significance, (ra, dec), radius, bool(is_settled)
                views.append(View(*seen, rows.astype(np.int64), chances.copy()))
            return cls(views, int(kept["fields"]))
