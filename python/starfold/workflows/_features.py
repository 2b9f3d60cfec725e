"""From a catalogue's columns to points whose distances mean something."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import NDArray

from starfold import sky
from starfold.sky import Floats


def complete_rows(values: dict[str, Floats]) -> NDArray[np.bool_]:
    """Return which rows have a value in every column."""
    present = {name: ~np.isnan(column) for name, column in values.items()}
    for name, cells in present.items():
        if not cells.any():
            raise ValueError(f"column {name!r} has no values")
    return np.asarray(np.all(list(present.values()), axis=0))


def features(values: dict[str, Floats], astrometry: dict[str, str]) -> Floats:
    """Return scaled points from complete columns, of which `astrometry` names the astrometric."""
    varying = {name: column for name, column in values.items() if np.ptp(column) > 0}
    if not varying:
        raise ValueError("every row has the same values, so there is nothing to tell apart")
    for name in values:
        if name not in varying:
            warnings.warn(f"column {name!r} is constant, so it is left out", stacklevel=3)
    astrometry = {quantity: name for quantity, name in astrometry.items() if name in varying}
    blocks = varying | _sky_coordinates(varying, astrometry)
    return np.column_stack([_scale(name, block) for name, block in blocks.items() if block.size])


def _sky_coordinates(values: dict[str, Floats], astrometry: dict[str, str]) -> dict[str, Floats]:
    """Return replacements for the position and motion columns that have no seam or pole."""
    if "ra" not in astrometry:
        return {}
    ra = values[astrometry["ra"]]
    if "dec" not in astrometry:
        return {astrometry["ra"]: sky.wrap(ra, sky.mean_position(ra, np.zeros_like(ra))[0])}
    dec = values[astrometry["dec"]]
    motion = [values[astrometry[q]] for q in ("pmra", "pmdec") if q in astrometry]

    if sky.is_field(ra, dec):
        center = sky.mean_position(ra, dec)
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


def _scale(name: str, block: Floats) -> Floats:
    """Centre on the median and divide by the interquartile range, one for a whole vector."""
    low, median, high = np.percentile(block, [25, 50, 75], axis=0)
    centered: Floats = block - median
    if spread := np.max(high - low):
        return centered / float(spread)
    warnings.warn(
        f"most of column {name!r} is one value, so it is scaled by the rows that differ",
        stacklevel=4,
    )
    # A typical differing row lands one unit away, whatever the column's own unit.
    offsets = np.abs(centered[centered != 0])
    return centered / float(np.median(offsets)) if offsets.size else centered
