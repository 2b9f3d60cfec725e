"""Finding columns by name, and taking their values in standard units."""

from __future__ import annotations

import difflib
import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from astropy import units
from astropy.table import Table
from numpy.typing import NDArray

from starfold._parameters import listed
from starfold.io._cells import numbers
from starfold.io._sentinels import DECLARED, MASKED, judge, report
from starfold.io._sexagesimal import is_sexagesimal, sexagesimal
from starfold.io._units import parse_unit

#: The five astrometric quantities, and the unit that each is converted to.
UNITS = {"ra": "deg", "dec": "deg", "parallax": "mas", "pmra": "mas/yr", "pmdec": "mas/yr"}
#: In the metadata of a piece's RArad, if the whole column shows that it cannot be radians.
DEGREES = "degrees"

# Gaia, VizieR, Hipparcos and SIMBAD names without case or punctuation, the preferred first.
_SPELLINGS = {
    "ra": "ra raicrs radeg rad raj2000 ra2000 rarad rightascension radegrees raj2000deg alphaj2000 "
    "ramean raobj objra sra targetra plugra rahms systemrightascension",
    "dec": "dec de deicrs decicrs dedeg decdeg decd dej2000 decj2000 de2000 dec2000 derad decrad "
    "declination decl decdegrees decj2000deg deltaj2000 decmean decobj objdec sdec targetdec "
    "plugdec decdms dedms systemdeclination",
    "parallax": "parallax plx plxvalue parallaxmas plxmas",
    "pmra": "pmra pmracosdec pmramasyr",
    "pmdec": "pmdec pmde pmdecl pmdecmasyr pmdemasyr",
}


def find_astrometry(table: Table, among: Sequence[str] | None = None) -> dict[str, str]:
    """Find the astrometric columns by their usual names.

    Parameters
    ----------
    table : astropy.table.Table
        The catalogue.
    among : sequence of str, optional
        The columns to consider; by default all.

    Returns
    -------
    dict
        The column's name for each of ``ra``, ``dec``, ``parallax``, ``pmra`` and ``pmdec`` found.
    """
    names = table.colnames if among is None else among
    found, keys = {}, {name: _key(name) for name in names}
    for quantity, spellings in _SPELLINGS.items():
        matches = [name for key in spellings.split() for name in keys if keys[name] == key]
        if matches:
            # VizieR and SIMBAD put sexagesimal text beside the same angle in degrees.
            found[quantity] = min(matches, key=lambda name: table[name].dtype.kind != "f")
    return found


def select_columns(table: Table, names: str | Sequence[str] | None = None) -> list[str]:
    """Match the names that a user typed to the table's own.

    Parameters
    ----------
    table : astropy.table.Table
        The catalogue.
    names : str or sequence of str, optional
        Names in any letter case, as a list or separated by commas. ``parallax`` also finds
        ``Plx``, and so on. By default, the five astrometric columns.

    Returns
    -------
    list of str
        The names as the table spells them.

    Raises
    ------
    ValueError
        If a name is unknown, ambiguous or repeated.
    """
    astrometry = find_astrometry(table)
    if names is None:
        if absent := [quantity for quantity in UNITS if quantity not in astrometry]:
            raise ValueError(
                f"found no column for {', '.join(absent)}; name the columns to use with "
                f"--columns, from: {_listing(table.colnames)}"
            )
        return list(astrometry.values())
    typed = split_names("columns", names)
    selected = [_match(name, table.colnames, astrometry) for name in typed if name]
    if not selected:
        raise ValueError("name at least one column")
    if repeated := [name for name in selected if selected.count(name) > 1]:
        raise ValueError(f"column {repeated[0]!r} is named twice")
    return selected


def column_values(table: Table, names: Sequence[str]) -> dict[str, NDArray[np.float64]]:
    """Take columns as floats, the astrometric ones in degrees, mas and mas/yr.

    Parameters
    ----------
    table : astropy.table.Table
        The catalogue. A column with no unit is taken to be in those units already.
    names : sequence of str
        Exact column names.

    Returns
    -------
    dict
        An array for each name, with NaN for masked, missing and infinite cells, and with a
        warning for an obvious sentinel such as -999. A position may be sexagesimal text.

    Raises
    ------
    ValueError
        If a cell is not a number, a unit does not convert, or a position is not on the sky.
    """
    quantities = {name: quantity for quantity, name in find_astrometry(table, names).items()}
    values = {name: _values(table, name, quantities.get(name)) for name in names}
    for name, quantity in quantities.items():
        limit = {"ra": 360, "dec": 90}.get(quantity, np.inf)
        if (beyond := np.abs(values[name]) > limit + 1e-5).any():  # Radians round past the pole.
            row = beyond.argmax()
            raise ValueError(
                f"column {name!r} holds {table[name][row]} in row {row + 1}, which is beyond "
                f"{limit} degrees; leave a missing value blank"
            )
    return values


def weight_values(table: Table, name: str) -> NDArray[np.float64]:
    """Take a column of sample weights, named in any letter case, with NaN for a missing one."""
    weights = numbers(table, _match(name, table.colnames, {}))
    if (negative := weights < 0).any():
        raise ValueError(f"column {name!r} has a negative weight in row {negative.argmax() + 1}")
    return weights


def suggest(name: str, choices: Iterable[str]) -> str:
    """Return the end of an error message: the choice nearest to `name`, or else all of them."""
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    if close:
        return f"did you mean {folded[close[0]]!r}?"
    return f"choose from: {_listing(list(folded.values()))}"


def _values(table: Table, name: str, quantity: str | None) -> NDArray[np.float64]:
    if quantity in ("ra", "dec") and is_sexagesimal(table[name]):
        return sexagesimal(table[name], hours=quantity == "ra")
    values = numbers(table, name)
    if not {DECLARED, MASKED} & set(table[name].meta):  # It may not have come through `read`.
        sentinels, suspects = judge(values)
        report({name: sentinels}, {name: suspects})
        values[np.isin(values, list(sentinels))] = np.nan
    return values * unit_factor(table, name, UNITS[quantity]) if quantity else values


def split_names(parameter: str, names: object) -> list[str]:
    """From a list, or from text with commas."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    return [str(name or "") for name in listed(parameter, names)]


def _key(name: str) -> str:
    # SIMBAD's RA_d is a position, but a plain "rad" is a radius.
    return "" if name.casefold() == "rad" else re.sub(r"[\W_]", "", name.casefold())


def _match(name: str, names: list[str], astrometry: dict[str, str]) -> str:
    if (name := str(name)) in names:
        return name
    matches = [other for other in names if other.casefold() == name.casefold()]
    if len(matches) > 1:
        raise ValueError(f"column {name!r} could be {' or '.join(map(repr, matches))}")
    if match := matches[0] if matches else astrometry.get(name.casefold()):
        return match
    raise ValueError(f"there is no column {name!r}; {suggest(name, names)}")


def _listing(names: Sequence[str], limit: int = 20) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if names[limit:] else "")


def unit_factor(table: Table, name: str, target: str) -> float:
    spelling = str(table[name].unit or "")
    if not spelling:
        return _unstated_factor(table, name)
    unit = table[name].unit
    if isinstance(unit, units.UnrecognizedUnit):
        unit = parse_unit(spelling.lower())
    if unit == units.hour and target == "deg":
        unit = units.hourangle
    if isinstance(unit, units.UnrecognizedUnit):
        warnings.warn(f"unknown unit {spelling!r} of {name!r}, taken as {target}", stacklevel=2)
        return 1.0
    if not unit.is_equivalent(target):
        raise ValueError(f"column {name!r} is in {spelling}, which does not convert to {target}")
    return float(unit.to(target))


def _unstated_factor(table: Table, name: str) -> float:
    """Hipparcos's RArad and DErad are radians, but VizieR serves degrees under the same names."""
    if _key(name) in ("rarad", "derad", "decrad"):
        for ra in filter(is_rarad, table.colnames):
            if not (DEGREES in table[ra].meta or exceeds_a_turn(numbers(table, ra))):
                return 180 / np.pi
    return 1.0


def is_rarad(name: str) -> bool:
    return _key(name) == "rarad"


def exceeds_a_turn(angles: NDArray[np.float64]) -> bool:
    return bool((np.abs(angles) > 2 * np.pi).any())
