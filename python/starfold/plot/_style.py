"""What the figures share."""

from __future__ import annotations

import numpy as np

from starfold._types import Floats

# Okabe and Ito's colour-blind-safe palette, less its yellow, which is faint on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv"


def axis_label(name: str, unit: object) -> str:
    return f"{name} ({unit})" if unit else name


def bulk_range(values: Floats) -> tuple[float, float]:
    """A range that holds the bulk of the values, but not their far tails."""
    low, first, third, high = np.nanpercentile(values, [0, 25, 75, 100])
    reach = 3 * (third - first) or np.inf
    return max(low, first - reach), min(high, third + reach)
