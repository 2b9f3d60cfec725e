"""Finding a catalogue's error and correlation columns, and taking them in the values' units."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from astropy import units
from astropy.table import Table

from starfold._errors import ERROR_NAMES, error_unit
from starfold._input import unit_of
from starfold._types import Floats
from starfold.io._cells import numbers
from starfold.io.columns import UNITS, find_astrometry, select_columns, split_names, unit_factor

# VizieR's names for the astrometric quantities in its correlation columns, such as RAPlxcor.
_VIZIER = {"ra": "RA", "dec": "DE", "parallax": "Plx", "pmra": "pmRA", "pmdec": "pmDE"}


def find_errors(
    table: Table, names: Sequence[str], errors: str | Sequence[str] = "auto"
) -> dict[str, str]:
    """Return the error column of each of `names` that has one.

    Parameters
    ----------
    table : astropy.table.Table
    names : sequence of str
        Exact column names.
    errors : str or sequence of str, default="auto"
        One column for each name, or "auto" for the usual ``NAME_error``, ``e_NAME``, ``NAME_err``
        and the like.
    """
    if not (isinstance(errors, str) and errors.lower() == "auto"):
        typed = split_names("errors", errors)
        if len(typed) != len(names):
            raise ValueError(
                f"name an error column for each of {', '.join(names)}; got {len(typed)}"
            )
        return {
            name: select_columns(table, error)[0] for name, error in zip(names, typed, strict=True)
        }
    found = {name: first_of(table, [style.format(name) for style in ERROR_NAMES]) for name in names}
    if not any(found.values()):
        raise ValueError(
            f"found no error column, such as {names[0]}_error or e_{names[0]}; "
            "name them with --errors"
        )
    if exact := [name for name in names if not found[name]]:
        warnings.warn(
            f"found no error column for {', '.join(exact)}; taken as having none", stacklevel=2
        )
    return {name: error for name, error in found.items() if error}


def error_values(table: Table, error_names: dict[str, str]) -> dict[str, Floats]:
    """Return the errors in the units of `column_values`, with NaN where there is none.

    An error with no unit has that of its value, except that one of a position is in mas. That of
    RA is along the sky, as Gaia and Hipparcos give it.
    """
    quantities = {
        name: quantity for quantity, name in find_astrometry(table, list(error_names)).items()
    }
    errors = {}
    for name, error in error_names.items():
        quantity, cells = quantities.get(name), numbers(table, error)
        if (negative := cells < 0).any():
            row = negative.argmax()
            raise ValueError(
                f"column {error!r} holds {cells[row]} in row {row + 1}, but an error cannot "
                "be negative; leave a missing one blank"
            )
        unit, target = (error_unit(unit_of(table[column])) for column in (error, name))
        if unit and (target := UNITS.get(quantity or "", target)):
            cells *= 1 if unit == target else unit_factor(table, error, target)
        elif quantity in ("ra", "dec"):
            cells *= units.mas.to("deg")
        elif quantity:
            cells *= unit_factor(table, name, UNITS[quantity])
        errors[name] = cells
    return errors


def correlations(table: Table, names: Sequence[str]) -> dict[tuple[str, str], Floats]:
    """Return the correlations of errors, named ``A_B_corr`` or ``ABcor``; a blank one is 0."""
    spellings = {name: [name] for name in names}
    for quantity, name in find_astrometry(table, names).items():
        spellings[name] += [quantity, _VIZIER[quantity]]
    found = {}
    for pair in combinations(names, 2):
        stems = [(a, b) for i, j in (pair, pair[::-1]) for a in spellings[i] for b in spellings[j]]
        if column := first_of(
            table, [f"{a}_{b}_corr" for a, b in stems] + [f"{a}{b}cor" for a, b in stems]
        ):
            found[pair] = np.nan_to_num(numbers(table, column))
            if (beyond := np.abs(found[pair]) > 1).any():
                raise ValueError(
                    f"column {column!r} is not from -1 to 1 in row {beyond.argmax() + 1}"
                )
    return found


def first_of(table: Table, wanted: Sequence[str]) -> str:
    folded = {name.casefold(): name for name in table.colnames}
    matches = (name if name in table.colnames else folded.get(name.casefold()) for name in wanted)
    return next(filter(None, matches), "")
