"""Where scores are cut, under scikit-learn's rule that an outlier scores low."""

from __future__ import annotations

import numpy as np

from starfold._parameters import real_or_auto
from starfold._types import Floats, Indices


def outlier_share(contamination: object) -> float | None:
    """The share of the fitted rows to flag, or None for the method's own cut."""
    share = real_or_auto("contamination", contamination)
    if share is not None and not 0 < share <= 0.5:
        raise ValueError(f"contamination must be above 0 and at most 0.5, but is {share}")
    return share


def offset_for(scores: Floats, share: float) -> float:
    """As `np.percentile`, which seeks several ranks at once, and so cannot use vectors."""
    below, part = divmod(100 * share / 100 * (len(scores) - 1), 1)  # Rounded as there.
    above = min(int(below) + 1, len(scores) - 1)
    ordered = np.partition(scores, above)
    return float(np.quantile([ordered[: int(below) + 1].max(), ordered[above]], part))


def signs(margins: Floats) -> Indices:
    """-1 for an outlier, whose margin over the offset is negative, and 1 for the rest."""
    return np.where(margins < 0, -1, 1)
