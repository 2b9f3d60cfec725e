"""From a catalogue's columns to points whose distances mean something."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from starfold import sky
from starfold.sky import Floats


def as_table(data: Any) -> Table:
    """A new table over the same data."""
    if hasattr(type(data), "isnull"):
        data = Table.from_pandas(data)
    elif hasattr(type(data), "columns") and not hasattr(data, "colnames"):
        data = {name: np.asarray(data[name]) for name in data.columns}
    table = Table(data, copy=False)
    if not len(table):
        raise ValueError("the table has no rows")
    return table


def rows_of(columns: dict[Any, Floats], used: NDArray[np.bool_]) -> dict[Any, Floats]:
    return {key: cells[used] for key, cells in columns.items()}


def usable_rows(
    values: dict[str, Floats], astrometry: dict[str, str], gaps: bool
) -> NDArray[np.bool_]:
    """Return which rows have a value in every column, or with `gaps` in any."""
    present = {name: ~np.isnan(column) for name, column in values.items()}
    for name, cells in present.items():
        if not cells.any():
            raise ValueError(f"column {name!r} has no values")
    if gaps and {"ra", "dec"} <= set(astrometry):
        # Turning the sphere takes both of a pair, and for motions the position too.
        turned = (
            ["ra", "dec", "pmra", "pmdec"]
            if {"pmra", "pmdec"} <= set(astrometry)
            else ["ra", "dec"]
        )
        for name in (astrometry[quantity] for quantity in turned):
            present[name] = ~np.isnan(values[astrometry["ra"]] + values[astrometry["dec"]])
    return np.asarray((np.any if gaps else np.all)(list(present.values()), axis=0))


def relative_weights(weights: Floats) -> Floats:
    """Scale those above zero to a mean of 1, or their unit would sway BIC and the priors."""
    return weights / weights[weights > 0].mean() if weights.any() else weights


class Features:
    """The map from a catalogue's columns to scaled points with no seam or pole. Gaps stay NaN.

    `astrometry` names the astrometric columns among `values`.
    """

    def __init__(self, values: dict[str, Floats], astrometry: dict[str, str]) -> None:
        self.names = [name for name, cells in values.items() if np.nanmax(cells) > np.nanmin(cells)]
        if not self.names:
            raise ValueError("every row has the same values, so there is nothing to tell apart")
        for name in values:
            if name not in self.names:
                warnings.warn(f"column {name!r} is constant, so it is left out", stacklevel=3)
        self._astrometry = {q: name for q, name in astrometry.items() if name in self.names}
        self._center = self._find_center(values)
        blocks = self._blocks(values)
        self._scales = {name: _scale(name, block) for name, block in blocks.items()}
        self.points = self._scaled(blocks)

    def shift(self, values: dict[str, Floats], name: str, error: Floats) -> Floats:
        """How far an error in one column moves each point. One in RA is along the sky."""
        if name == self._astrometry.get("ra") and "dec" in self._astrometry:
            error = error / np.cos(np.radians(values[self._astrometry["dec"]]))
        moved = self._scaled(self._blocks(values | {name: values[name] + error}))
        return np.nan_to_num(moved - self.points)

    def _find_center(self, values: dict[str, Floats]) -> tuple[float, float] | None:
        """The middle of the field; None if there are no positions, or they span the sky."""
        if "ra" not in self._astrometry:
            return None
        ra = values[self._astrometry["ra"]]
        dec = values[self._astrometry["dec"]] if "dec" in self._astrometry else np.zeros_like(ra)
        known = ~np.isnan(ra + dec)
        if "dec" in self._astrometry and not sky.is_field(ra[known], dec[known]):
            return None
        return sky.mean_position(ra[known], dec[known])

    def _blocks(self, values: dict[str, Floats]) -> dict[str, Floats]:
        blocks = {name: values[name] for name in self.names} | self._sky_coordinates(values)
        return {name: block for name, block in blocks.items() if block.size}

    def _scaled(self, blocks: dict[str, Floats]) -> Floats:
        return np.column_stack(
            [(blocks[name] - mid) / unit for name, (mid, unit) in self._scales.items()]
        )

    def _sky_coordinates(self, values: dict[str, Floats]) -> dict[str, Floats]:
        """Return replacements for the position and motion columns."""
        astrometry, center = self._astrometry, self._center
        if "ra" not in astrometry:
            return {}
        ra = values[astrometry["ra"]]
        if center and "dec" not in astrometry:
            return {astrometry["ra"]: sky.wrap(ra, center[0])}
        dec = values[astrometry["dec"]]
        motion = [values[astrometry[q]] for q in ("pmra", "pmdec") if q in astrometry]

        if center:
            blocks = [*sky.recenter(ra, dec, center)]
            if len(motion) == 2:
                blocks += sky.recenter_motion(ra, dec, motion[0], motion[1], center)
        else:
            # No flat map of the whole sky is without a seam, so one vector replaces each pair.
            blocks = [sky.position_vectors(ra, dec), np.empty(0)]
            if len(motion) == 2:
                blocks += [sky.motion_vectors(ra, dec, *motion), np.empty(0)]
        quantities = ("ra", "dec", "pmra", "pmdec")
        return {astrometry[q]: block for q, block in zip(quantities, blocks, strict=False)}


def _scale(name: str, block: Floats) -> tuple[Floats, float]:
    """The median and the interquartile range, one for a whole vector."""
    low, median, high = np.nanpercentile(block, [25, 50, 75], axis=0)
    if spread := np.max(high - low):
        return median, float(spread)
    warnings.warn(
        f"most of column {name!r} is one value, so it is scaled by the rows that differ",
        stacklevel=5,
    )
    # A typical differing row lands one unit away, whatever the column's own unit.
    offsets = np.abs(block - median)
    return median, float(np.median(offsets[offsets > 0])) if (offsets > 0).any() else 1.0
