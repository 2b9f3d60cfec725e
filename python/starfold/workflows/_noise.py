"""A catalogue's errors, carried over to its scaled points."""

from __future__ import annotations

import warnings

import numpy as np

from starfold._types import Floats
from starfold.workflows._features import Features

#: In interquartile ranges: about the spacing of a map's nodes. Without it the best measured
#: columns, such as positions, would decide a chi-squared alone.
_ERROR_FLOOR = 0.2


def drop_values_without_errors(values: dict[str, Floats], errors: dict[str, Floats]) -> None:
    """Make a gap of each value whose error is missing, as nothing says how far to trust it."""
    for name, error in errors.items():
        if (unknown := np.isnan(error) & ~np.isnan(values[name])).any():
            values[name] = np.where(unknown, np.nan, values[name])
            warnings.warn(
                f"{unknown.sum():,} values of {name!r} have no error, so are left out", stacklevel=3
            )


def point_errors(
    features: Features, values: dict[str, Floats], errors: dict[str, Floats]
) -> Floats:
    """Each point's standard deviation along each axis, with a floor added in quadrature."""
    variances = sum(
        np.square(features.shift(values, name, error)) for name, error in errors.items()
    )
    return np.sqrt(variances + _ERROR_FLOOR**2)


def point_covariances(
    features: Features,
    values: dict[str, Floats],
    errors: dict[str, Floats],
    correlations: dict[tuple[str, str], Floats],
) -> Floats:
    """Each point's covariance: S R S', with S the shifts that the errors make."""
    shifts = np.stack([features.shift(values, *error) for error in errors.items()], axis=2)
    place = {name: i for i, name in enumerate(errors)}
    matrices = np.tile(np.eye(len(errors)), (len(shifts), 1, 1))
    for (a, b), cells in correlations.items():
        matrices[:, place[a], place[b]] = matrices[:, place[b], place[a]] = cells
    return np.asarray(shifts @ matrices @ shifts.mT)
