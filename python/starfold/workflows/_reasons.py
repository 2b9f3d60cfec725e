"""Why a row is strange, in words."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from starfold._types import Floats, Indices
from starfold.workflows._axes import by_axis
from starfold.workflows._prepared import Prepared

_MOST_NAMED = 3
_LEAST_SHARE = 0.25  # Of the largest.
_STRETCHES = 100  # A feature of a spectrum is taken to be about a hundredth of it.


def reasons(prepared: Prepared, rows: Indices, shares: Floats) -> list[str]:
    """For each row, its few most blamed columns or stretches of pixels, with their shares."""
    axes, texts = prepared.preparation.axes, []
    for row, own in zip(rows, shares, strict=True):
        parts = by_axis(axes, own) if prepared.values else _by_stretch(axes, own)
        named = sorted(parts, key=parts.__getitem__, reverse=True)[:_MOST_NAMED]
        texts.append(
            ", ".join(
                f"{name}{_value(prepared.values, name, row)} ({parts[name]:.0%})"
                for name in named
                if parts[name] > _LEAST_SHARE * parts[named[0]]
            )
        )
    return texts


def _value(values: dict[str, Floats], axis: str, row: int) -> str:
    """A vector's axis is named by its pair of columns. A pixel has no value to show."""
    if axis in values:
        return f"={values[axis][row]:.5g}"
    pairs = (pair for pair in permutations(values, 2) if "+".join(pair) == axis)
    return "".join(f"=({values[a][row]:.5g}, {values[b][row]:.5g})" for a, b in pairs)


def _by_stretch(axes: list[str], shares: Floats) -> dict[str, float]:
    """The stretches of the largest shares, which do not overlap, each under its peak's name."""
    left, reach = shares.copy(), len(shares) // (2 * _STRETCHES)
    parts: dict[str, float] = {}
    for _ in range(_MOST_NAMED):
        middle = int(np.convolve(left, np.ones(2 * reach + 1), "same").argmax())
        stretch = left[(start := max(middle - reach, 0)) : middle + reach + 1]
        parts.setdefault(axes[start + int(stretch.argmax())], float(stretch.sum()))
        stretch[:] = 0
    return parts
