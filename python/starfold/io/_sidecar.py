"""The units and provenance of CSV and TSV, in a file beside them.

A comment would become a row or the header in a spreadsheet, pandas, Arrow and astropy alike.
"""

from __future__ import annotations

import json
import warnings
from pathlib import Path
from typing import Any, TypedDict

from astropy.table import Table

from starfold._atomic import replacing
from starfold._state import check
from starfold._version import __version__
from starfold.io._arrow import flattened
from starfold.io._formats import format_of
from starfold.io._provenance import KEY, provenance
from starfold.io._units import parse_unit


class _Notes(TypedDict):
    starfold: dict[str, Any]
    units: dict[str, str]
    bytes: int


def store(table: Table, path: Path, size: int) -> None:
    """Describe the file of `size` bytes that is about to appear at `path`."""
    if format_of(path) not in ("csv", "tsv"):
        return
    columns = flattened(Table(table, copy=False)).itercols()
    units = {column.name: str(column.unit) for column in columns if column.unit is not None}
    if units or KEY in table.meta:
        made = provenance(table) | {"version": __version__}
        notes = {"starfold": made, "units": units, "bytes": size}
        with replacing(_beside(path)) as draft:
            draft.write_text(json.dumps(notes, indent=1) + "\n", encoding="utf-8")
    elif _notes(path):
        _beside(path).unlink()


def restore(table: Table, path: Path) -> None:
    if not (notes := _notes(path)):
        if _beside(path).exists():
            message = f"{_beside(path).name} is damaged or not starfold's, so is ignored"
            warnings.warn(message, stacklevel=3)
        return
    if notes["bytes"] != path.stat().st_size:
        warnings.warn(f"{path} has changed, so {_beside(path).name} is ignored", stacklevel=3)
        return
    table.meta[KEY] = json.dumps(notes["starfold"])
    for name in notes["units"].keys() & table.columns.keys():
        table[name].unit = parse_unit(notes["units"][name])


def check_free(path: Path) -> None:
    """Notes left by a table that is gone may be replaced, but nothing else of that name."""
    if format_of(path) in ("csv", "tsv") and _beside(path).exists() and not _notes(path):
        raise FileExistsError(
            f"{_beside(path)} exists; choose another name, or replace it with --overwrite"
        )


def _beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.meta.json")


def _notes(path: Path) -> _Notes | None:
    try:
        notes: _Notes = json.loads(_beside(path).read_bytes())
        check(notes, _Notes, "the notes", {})
    except (OSError, ValueError, RecursionError):
        return None
    return notes
