"""Finding and reading the columns of spectra or images, their errors and wavelengths."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence

import numpy as np
from astropy.table import Table

from starfold._errors import ERROR_NAMES
from starfold._input import unit_of, without_infinities
from starfold._types import Floats, Points
from starfold.io.errors import find_errors, first_of
from starfold.spectra import as_rows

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
_DATA = ["flux", "fluxes", "flam", "fnu", "spectra", "spectrum", "spec", "images", "image", "sci"]
_WAVELENGTHS = ["wavelength", "wavelengths", "wave", "waves", "wl", "lambda", "lam", "loglam"]
_NOT_DATA = re.compile(
    r"(err(ors?)?|sig(ma)?|noise|uncertainty|(i|inv)?var(iance)?|masks?|flags?|dq|sky|resolution"
    r"|wave\w*|wl|lambda|(log)?lam|time|[mbh]?jd|labels?|e)"
)


def holds_arrays(table: Table, name: str) -> bool:
    """Whether each cell is an array of numbers. They may differ in length."""
    cell = table[name][0]
    return bool(np.ndim(cell) > 0 and np.asarray(cell).dtype.kind in "biuf")


def main_array(table: Table) -> str | None:
    """The column of spectra or images that a user would mean, if there is one."""
    wide = {name: np.size(table[name][0]) for name in table.colnames if holds_arrays(table, name)}
    words = {name: re.split(r"[\W_]+", name.lower()) for name in wide}
    likely = [name for name in wide if not any(map(_NOT_DATA.fullmatch, words[name]))] or list(wide)
    likely = (
        [name for name in likely if name.lower() in _DATA]
        or [name for name in likely if set(words[name]) & set(_DATA)]
        or likely
    )
    rivals = [name for name in likely if 2 * wide[name] > max(map(wide.__getitem__, likely))]
    if rivals[1:]:
        raise ValueError(f"choose with --columns among the arrays {', '.join(rivals)}")
    return rivals[0] if rivals else None


def read_pixels(table: Table, name: str, error: str | None) -> tuple[Points, Points | None]:
    """A row of pixels for each object, with NaN in the gaps, and their standard deviations."""
    cells = _pixels(table, name)
    if error is None:
        return without_infinities(cells), None
    sigmas, known = _sigmas(table, name, error), np.isfinite(cells)
    if (unknown := ~(sigmas > 0) & known).any():
        warnings.warn(
            f"{unknown.sum():,} pixels have no error above zero, so are left out", stacklevel=5
        )
    return np.where(known & (sigmas > 0) & (sigmas < np.inf), cells, np.nan), sigmas


def _pixels(table: Table, name: str) -> Points:
    return as_rows(table[name].data, f"column {name!r}").reshape(len(table), -1)


def read_wavelengths(table: Table, name: str) -> tuple[Floats, str] | None:
    """The wavelengths of a column of spectra, in one row if all share them, and their unit."""
    guesses = [re.sub("flux", word, name, flags=re.I) for word in _WAVELENGTHS] + _WAVELENGTHS
    found = first_of(table, [guess for guess in guesses if guess != name])
    if (
        not found
        or np.ndim(table[name][0]) != 1
        or np.shape(table[found][0]) != table[name][0].shape
    ):
        return None
    is_broadcast = table[found].data.strides[0] == 0
    cells = _pixels(table[[found]][:1] if is_broadcast else table, found).astype(np.float64)
    cells = cells[:1] if (cells == cells[0]).all() else cells
    if "loglam" in found.lower():
        return 10 ** np.where(cells == 0, np.nan, cells), ""
    return cells, unit_of(table[found])


def error_columns(table: Table, names: list[str], errors: str | Sequence[str]) -> dict[str, str]:
    if not (isinstance(errors, str) and errors.lower() == "auto"):
        return find_errors(table, names, errors)
    found = {}
    for name in names:
        guesses = [style.format(name) for style in (*ERROR_NAMES, "{}_ivar", "{}_var")]
        guesses += [re.sub("flux", word, name, flags=re.I) for word in _ERRORS]  # B_FLUX, B_IVAR.
        guesses += [] if names[1:] else _ERRORS
        found[name] = first_of(table, [guess for guess in guesses if guess != name])
    if absent := [name for name in names if not found[name]]:
        raise ValueError(
            f"found no errors for {absent[0]!r}, such as err or ivar; name them with --errors"
        )
    return found


def _sigmas(table: Table, name: str, error: str) -> Points:
    """The pixels' standard deviations. The name says if they are given as variances."""
    if np.shape(table[error][0]) != np.shape(table[name][0]):
        raise ValueError(f"column {error!r} must have the shape of {name!r}, to be its errors")
    words = re.split(r"[\W_]+", error.lower())
    power = -2 if {"ivar", "invvar"} & set(words) else 2 if {"var", "variance"} & set(words) else 1
    cells = _pixels(table, error)
    if table[error].unit and table[name].unit and table[error].unit != table[name].unit ** power:
        cells = cells * float(table[error].unit.to(table[name].unit ** power))
    with np.errstate(all="ignore"):
        return cells if power == 1 else np.asarray(cells ** (1 / power))
