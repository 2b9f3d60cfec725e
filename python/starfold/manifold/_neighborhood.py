"""What the maps that are built on a neighbour graph say when it is disconnected."""

from __future__ import annotations

import warnings

from starfold._parameters import choice
from starfold._types import Indices

_MOST_LISTED = 8


def bridges_components(disconnected: object) -> bool:
    """Read the `disconnected` parameter. If this is false, the core raises ValueError."""
    return choice("disconnected", disconnected, ["bridge", "raise"]) == "bridge"


def warn_if_bridged(component_sizes: Indices) -> None:
    """Call it from `fit`, before the fitted state changes: a warning may be set to raise."""
    if len(component_sizes) == 1:
        return
    sizes = ", ".join(map(str, component_sizes[:_MOST_LISTED]))
    more = ", ..." if len(component_sizes) > _MOST_LISTED else ""
    warnings.warn(
        f"the neighbour graph has {len(component_sizes)} components, of {sizes}{more} rows. The "
        "shortest bridges now join them, so their places relative to each other mean little. "
        "Take more neighbours, or pass disconnected='raise' to refuse such data",
        stacklevel=3,
    )
