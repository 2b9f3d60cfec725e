"""The fitted state that classical scaling leaves, in `ClassicalMDS` and in `Isomap`."""

from __future__ import annotations

import warnings
from typing import Annotated, Any, TypeAlias

from sklearn.exceptions import ConvergenceWarning

from starfold._state import finite, positive, shape
from starfold._types import Floats

#: The core's ScalingView: the unit, the axes and the offsets.
Placement: TypeAlias = tuple[
    Annotated[float, positive],
    Annotated[Floats, shape("k", "references"), finite],
    Annotated[Floats, shape("k"), finite],
]
#: The core's Scaling.
ScalingArrays: TypeAlias = tuple[Floats, Floats, bool, float, Floats, Floats]


def scaling_state(arrays: ScalingArrays) -> dict[str, Any]:
    """Call it from `fit`, to which its warning points."""
    embedding, eigenvalues, converged, unit, axes, offsets = arrays
    if not converged:
        message = "the eigenvectors have not converged; raise max_iter or tol"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    count = len(eigenvalues)
    return {
        "embedding_": embedding.reshape(-1, count),
        "eigenvalues_": eigenvalues,
        "_placement": (unit, axes.reshape(count, -1), offsets),
    }
