"""How a table was made, kept in its metadata as one line of JSON, which every format can hold."""

from __future__ import annotations

import json
import warnings
from typing import Any

import numpy as np
from astropy.table import Table

from starfold._version import __version__

KEY = "STARFOLD"  # Eight capitals, as FITS would have it.


def record(table: Table, /, **parameters: Any) -> None:
    """Note in a table how it was made, for `write` to store.

    Parameters
    ----------
    table : astropy.table.Table
        The table, whose ``meta`` is changed.
    **parameters
        They join starfold's version and any recorded before, replacing those of the same name.
        What JSON cannot hold is recorded as text.
    """
    entries = provenance(table) | parameters | {"version": __version__}
    table.meta[KEY] = json.dumps(entries, default=_plain)


def provenance(table: Table) -> dict[str, Any]:
    """Return the version and parameters that were recorded in a table, or in its file."""
    try:
        return dict(json.loads(table.meta.get(KEY, "{}")))
    except (ValueError, TypeError, RecursionError):
        warnings.warn(f"the table's {KEY} entry is damaged, so is ignored", stacklevel=2)
        return {}


def _plain(value: object) -> object:
    is_short = isinstance(value, np.generic | np.ndarray) and value.size <= 100
    return value.tolist() if is_short and not hasattr(value, "unit") else str(value)  # type: ignore[attr-defined]
