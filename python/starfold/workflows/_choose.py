"""The columns that a user would mean, where none are named."""

from __future__ import annotations

import re

import numpy as np
from astropy.table import Column, Table

from starfold._errors import ERROR_NAMES
from starfold.io.columns import UNITS, find_astrometry, select_columns
from starfold.workflows._arrays import main_array
from starfold.workflows._prepared import Names

_IDENTIFIER = re.compile(
    r"(.*[\W_])?((obj|specobj|source|target|star)?_?id|name|designation)|.*(obj|object|source)id"
    r"|hip|hd|kic|tic|object|source|star",
    re.I,
)
_NOT_MEASURED = re.compile(
    r"(.*[\W_])?(class|label|type|flags?|row|recno|seq|cluster|corr|err|error)"
    r"|(random_)?index|__index_level_\d+__|_?gl(on|at)|(e_|err_|(?-i:err[A-Z])).*"
    r"|outlier_score.*|probability.*|embed_\d+.*|unnamed.*",
    re.I,
)
_MOST_CLASSES = 12


def measured_columns(table: Table, named: Names) -> list[str]:
    """The named ones; or else the spectra or images, the astrometry, or all the measurements.

    Those are the numbers that are not positions, errors, identifiers, labels or mostly blank.
    """
    if named is not None:
        return select_columns(table, named)
    if array := main_array(table):
        return [array]
    astrometry = find_astrometry(table)
    if set(astrometry) == set(UNITS):
        return list(astrometry.values())
    positions = [astrometry.get("ra"), astrometry.get("dec")]
    errors = {style.format(name).casefold() for name in table.colnames for style in ERROR_NAMES}
    names = [
        name
        for name in table.colnames
        if name.casefold() not in errors and name not in positions
        if not (_IDENTIFIER.fullmatch(name) or _NOT_MEASURED.fullmatch(name))
        if _is_measured(table[name])
    ]
    if not names:
        raise ValueError("found no column of measurements; name the columns to use with --columns")
    return names


def identifier_column(table: Table) -> str | None:
    """The first column that is named like an identifier, or else holds a text for each row."""
    plain = [c for c in table.itercols() if isinstance(c, Column) and c.ndim == 1]
    named = [c.name for c in plain if _IDENTIFIER.fullmatch(c.name)]
    texts = [c.name for c in plain if c.dtype.kind in "SU"]
    others = [*texts, *(c.name for c in plain if c.name.casefold() == "index")]
    sample = table[:1000]
    return next((n for n in named + others if 2 * len(np.unique(sample[n])) > len(sample)), None)


def _is_measured(column: Column) -> bool:
    if not isinstance(column, Column) or column.ndim != 1 or column.dtype.kind not in "fiu":
        return False
    sample = np.ma.masked_invalid(column.data[:: len(column) // 10_000 + 1])
    cells = np.ma.compressed(sample)
    if 2 * len(cells) <= len(sample):
        return False
    if (cells % 1).any():
        return bool(np.ptp(cells) > 0)
    is_serial = (cells[1:] > cells[:-1]).all() or (column.dtype.kind != "f" and cells.max() > 1e9)
    return len(np.unique(cells)) > _MOST_CLASSES and not is_serial
