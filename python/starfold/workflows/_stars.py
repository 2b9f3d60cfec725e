"""Whether a catalogue's clusters are star clusters, and which of its axes are the sky."""

from __future__ import annotations

from typing import Any

import numpy as np

from starfold._types import Floats
from starfold.io.columns import find_astrometry, select_columns
from starfold.workflows._axes import comes_from
from starfold.workflows._prepared import Prepared

_GALACTIC = ({"l", "b"}, {"glon", "glat"})
_MOST_AXES = 16


def star_settings(prepared: Prepared, parameters: dict[str, Any]) -> dict[str, Any]:
    """HDBSCAN's parameters for star clusters, in terms of the prepared axes, if it tests any."""
    if parameters.get("cluster_selection_method") != "significance":
        return {}
    if (sky := _position_axes(prepared, parameters)) is None:
        return {"position_columns": None}
    given = parameters.get("astrometry", _astrometry(prepared))
    return {"position_columns": sky, "astrometry": given}


def _astrometry(prepared: Prepared) -> dict[str, Any]:
    axes, scaler = prepared.preparation.axes, getattr(prepared.preparation, "scaler", None)
    found = find_astrometry(prepared.table, prepared.columns)
    scales = scaler.scale_ if scaler else np.ones(len(axes))

    def units(*quantities: str) -> Floats:
        names = [found[quantity] for quantity in quantities if quantity in found]
        return np.where([comes_from(axis, *names) for axis in axes], scales, 0)

    is_vector = len(prepared.preparation.sky_axes) == 3
    return {
        "degrees": (np.degrees if is_vector else np.abs)(units("ra", "dec")).tolist(),
        "mas_per_year": units("pmra", "pmdec").tolist(),
        "mas": units("parallax").tolist(),
        "parallax_at_zero": float(scaler.center_[units("parallax") > 0].sum()) if scaler else 0.0,
    }


def _position_axes(prepared: Prepared, parameters: dict[str, Any]) -> list[int] | None:
    """None unless there are proper motions, or the sky and more."""
    axes = prepared.preparation.axes
    if "position_columns" in parameters:
        if parameters["position_columns"] is None:
            return None
        names = select_columns(prepared.table, parameters["position_columns"])
        if absent := [name for name in names if not any(comes_from(axis, name) for axis in axes)]:
            raise ValueError(f"position_columns has {absent[0]!r}, which is not a column in use")
        return [i for i, axis in enumerate(axes) if comes_from(axis, *names)]
    sky = prepared.preparation.sky_axes
    for pair in _GALACTIC:
        if not sky and pair <= {axis.lower() for axis in axes}:
            sky = [i for i, axis in enumerate(axes) if axis.lower() in pair]
    has_motion = {"pmra", "pmdec"} <= set(find_astrometry(prepared.table, prepared.columns))
    is_plain = parameters.get("metric", "euclidean") == "euclidean" and not (
        parameters.get("allow_single_cluster") or parameters.get("boxsize")
    )
    fits = is_plain and prepared.places is None and len(sky) < len(axes) <= _MOST_AXES
    return sky if fits and (has_motion or len(sky) > 1) else None
