"""From a catalogue's columns to coordinates with no seam or pole."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from starfold import sky
from starfold._record import Record
from starfold._state import Sizes, require
from starfold._types import Floats

_CENTERING_ROWS = 100_000  # More would hardly move the middle.
_BLOCK_ROWS = 2**14  # Few enough for the temporaries to stay in the cache.
_TURNED = ("ra", "dec", "pmra", "pmdec")


@dataclass
class Projection(Record):
    """The turn of the sphere that puts a field on the equator. Other columns pass as they are."""

    #: The columns that vary.
    names: list[str]
    #: The names of those that are turned, by quantity.
    turned: dict[str, str]
    #: The middle of the field; None if there are no positions, or they span the sky.
    center: tuple[float, float] | None

    @classmethod
    def fit(cls, values: dict[str, Floats], astrometry: dict[str, str]) -> Self:
        if empty := [name for name, cells in values.items() if np.isnan(cells).all()]:
            raise ValueError(f"column {empty[0]!r} has no values")
        names = [name for name, cells in values.items() if np.nanmax(cells) > np.nanmin(cells)]
        if not names:
            raise ValueError("every row has the same values, so there is nothing to tell apart")
        for name in values:
            if name not in names:
                warnings.warn(f"column {name!r} is constant, so it is left out", stacklevel=4)
        turned = turned_columns({q: name for q, name in astrometry.items() if name in names})
        if not turned:
            return cls(names, turned, None)
        ra = values[turned["ra"]]
        dec = values[turned["dec"]] if "dec" in turned else np.zeros_like(ra)
        known = np.flatnonzero(~np.isnan(ra + dec))
        known = known[:: len(known) // _CENTERING_ROWS + 1]
        is_flat = "dec" not in turned or sky.is_field(ra[known], dec[known])
        return cls(names, turned, sky.mean_position(ra[known], dec[known]) if is_flat else None)

    def __call__(self, values: dict[str, Floats]) -> Floats:
        """A row of coordinates for each row of values. Gaps stay NaN."""
        points = np.empty((len(values[self.names[0]]), len(self.axes())))
        for start in range(0, len(points), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            blocks = {name: values[name][rows] for name in self.names}
            turned = self._turn(*(blocks[name] for name in self.turned.values()))
            blocks |= zip(self.turned.values(), turned, strict=True)
            points[rows] = np.column_stack([block for block in blocks.values() if block.size])
        return points

    def axes(self) -> list[str]:
        """The column behind each coordinate; for a part of a vector, its pair of columns."""
        labels = {name: [name] for name in self.names}
        if not self.center:
            turned = list(self.turned.values())
            for first, second in zip(turned[::2], turned[1::2], strict=True):
                labels |= {first: [f"{first}+{second}"] * 3, second: []}
        return [label for group in labels.values() for label in group]

    def sky_axes(self) -> list[int]:
        position = list(self.turned.values())[:2]
        return [
            i for i, label in enumerate(self.axes()) if label in (*position, "+".join(position))
        ]

    def _turn(self, *columns: Floats) -> list[Floats]:
        if self.center:
            if len(columns) == 1:
                return [sky.wrap(columns[0], self.center[0])]
            ra, dec, *motion = columns
            turned = (
                sky.recenter_motion(ra, dec, motion[0], motion[1], self.center) if motion else ()
            )
            return [*sky.recenter(ra, dec, self.center), *turned]
        # No flat map of the whole sky is without a seam, so one vector replaces each pair.
        vectors = [sky.position_vectors(*columns[:2]), np.empty(0)] if columns else []
        return vectors + ([sky.motion_vectors(*columns), np.empty(0)] if columns[2:] else [])

    def _check_state(self, sizes: Sizes) -> None:
        turned = list(self.turned.values())
        require(self.turned == turned_columns(self.turned), "it turns an incomplete set of columns")
        require(len({*turned} & {*self.names}) == len(turned), "it turns unknown columns")
        require(turned if self.center else len(turned) != 1, "its centre does not suit its columns")


def turned_columns(astrometry: dict[str, str]) -> dict[str, str]:
    """RA can be turned alone, declination with it, and the motions as a pair with both."""
    count = next((n for n in (4, 2, 1) if set(_TURNED[:n]) <= set(astrometry)), 0)
    return {quantity: astrometry[quantity] for quantity in _TURNED[:count]}
