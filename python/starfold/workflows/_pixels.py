"""From cells of spectra or images to points. Pixels share a unit, so none is scaled."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from starfold._errors import ERROR_NAMES
from starfold._input import as_numbers
from starfold._types import Points
from starfold.io.errors import find_errors, first_of

_ERRORS = [
    "err",
    "error",
    "errors",
    "sigma",
    "noise",
    "uncertainty",
    "ivar",
    "invvar",
    "var",
    "variance",
]
_NOT_DATA = re.compile(
    r"err|sig|noise|uncert|var|mask|flag|wave|lam|^wl$|^e_|^dq$|^time$|jd$", re.I
)


def main_array(table: Table) -> str | None:
    """The column of spectra or images that a user would mean, if there is one."""
    wide = [
        name
        for name in table.colnames
        if np.ndim(table[name]) > 1 and table[name].dtype.kind in "biuf"
    ]
    wide = [name for name in wide if not _NOT_DATA.search(name)] or wide
    return max(wide, key=lambda name: (np.size(table[name]), "flux" in name.lower()), default=None)


def pixel_points(
    table: Table, names: list[str], errors: str | Sequence[str] | None, takes_gaps: bool
) -> tuple[Points, Points | None, NDArray[np.bool_]]:
    """Return the usable rows' pixels and errors, and which rows those are."""
    points = _joined([_pixels(table, name) for name in names])
    sigmas = None
    if errors is not None:
        pairs = _error_columns(table, names, errors).items()
        sigmas = _joined([_sigmas(table, name, error) for name, error in pairs])
        if (unknown := ~(sigmas > 0) & np.isfinite(points)).any():
            warnings.warn(
                f"{unknown.sum():,} pixels have no error above zero, so are left out", stacklevel=3
            )
        points = np.where((sigmas > 0) & (sigmas < np.inf), points, np.nan)
    known = np.isfinite(points)
    if known.all():
        return points, sigmas, np.ones(len(points), bool)
    live = known.any(axis=0)
    if not live.any():
        raise ValueError(f"column {names[0]!r} has no values")
    if not live.all():
        warnings.warn(
            f"{np.sum(~live):,} pixels have no value in any row, so are left out", stacklevel=3
        )
    used = np.asarray((np.any if takes_gaps else np.all)(known[:, live], axis=1))
    if not takes_gaps and used.mean() < 0.5:
        raise ValueError(
            f"{np.sum(~used):,} of the {len(used):,} rows have missing pixels; pca takes them"
        )
    kept = np.ix_(used, live)
    return np.where(known, points, np.nan)[kept], None if sigmas is None else sigmas[kept], used


def _joined(blocks: list[Points]) -> Points:
    return np.hstack(blocks) if blocks[1:] else blocks[0]


def _pixels(table: Table, name: str) -> Points:
    return as_numbers(table[name].data, f"column {name!r}").reshape(len(table), -1)


def _error_columns(table: Table, names: list[str], errors: str | Sequence[str]) -> dict[str, str]:
    if not (isinstance(errors, str) and errors.lower() == "auto"):
        return find_errors(table, names, errors)
    styles = [*ERROR_NAMES, "{}_ivar", "{}_var", *([] if names[1:] else _ERRORS)]
    found = {name: first_of(table, [style.format(name) for style in styles]) for name in names}
    if absent := [name for name in names if not found[name]]:
        raise ValueError(
            f"found no errors for {absent[0]!r}, such as err or ivar; name them with --errors"
        )
    return found


def _sigmas(table: Table, name: str, error: str) -> Points:
    """The pixels' standard deviations. The name says if they are given as variances."""
    if table[error].shape != table[name].shape:
        raise ValueError(f"column {error!r} must have the shape of {name!r}, to be its errors")
    words = re.split(r"[\W_]+", error.lower())
    power = -2 if {"ivar", "invvar"} & set(words) else 2 if {"var", "variance"} & set(words) else 1
    cells = _pixels(table, error)
    if table[error].unit and table[name].unit and table[error].unit != table[name].unit ** power:
        cells = cells * float(table[error].unit.to(table[name].unit ** power))
    with np.errstate(all="ignore"):
        return cells if power == 1 else np.asarray(cells ** (1 / power))
