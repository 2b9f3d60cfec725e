"""The labels of prepared axes: a column's name or, for each part of a vector, "first+second"."""

from __future__ import annotations

from typing import Any

import numpy as np

from starfold._types import Floats


def comes_from(axis: str, *columns: str) -> bool:
    """Whether an axis comes from any of these columns."""
    return not {axis, *axis.split("+")}.isdisjoint(columns)


def by_axis(axes: list[str], shares: Floats) -> dict[str, Any]:
    """The shares along the last dimension by label, with those of a vector's parts added up."""
    return {name: shares[..., np.equal(axes, name)].sum(axis=-1) for name in dict.fromkeys(axes)}
