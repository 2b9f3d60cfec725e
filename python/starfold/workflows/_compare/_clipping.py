"""The points that all the methods share, and which of their values lie too far out."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table

from starfold.preprocessing import ColumnScaler
from starfold.workflows._choose import measured_columns
from starfold.workflows._methods import METHODS
from starfold.workflows._prepare import prepare_for
from starfold.workflows._prepared import Mask, Names, Prepared

_MOST_COLUMNS = 20  # Of more, a mixture's covariances are slow to fit and poorly known.


class Clipped(NamedTuple):
    prepared: Prepared
    #: The settings of the preparation.
    steps: dict[str, Any]
    #: For each point and axis, whether it was clipped.
    cells: Mask


def clip_and_scale(table: Table, columns: Names, given: dict[str, Any]) -> Clipped:
    """By standard deviations: by quartiles, all groups beside a dominant one would be clipped."""
    if unused := {"errors", "weights"} & set(given):
        raise ValueError(f"compare takes no {unused.pop()}")
    names = measured_columns(table, columns)
    has_pixels = np.ndim(table[names[0]]) > 1
    steps: dict[str, Any] = {"scale": "none" if has_pixels else "zscore", "clip": 5}
    steps |= ({"embed": "pca"} if has_pixels or len(names) > _MOST_COLUMNS else {}) | given
    unscaled = {"clip": None} if steps["scale"] == "none" else {}
    prepared = prepare_for(METHODS, "gmm", table, names, steps | unscaled)
    low, high = ColumnScaler("zscore", clip=steps["clip"]).fit(prepared.points).bounds_
    return Clipped(prepared, steps, (prepared.points < low) | (prepared.points > high))
