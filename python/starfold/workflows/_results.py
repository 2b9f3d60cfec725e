"""The tables that a workflow hands back."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from astropy.table import Column, MaskedColumn, Table
from numpy.typing import NDArray

from starfold import sky
from starfold.io.columns import UNITS
from starfold.sky import Floats


def make_room(table: Table, new_names: Sequence[str]) -> dict[str, str]:
    """Rename the columns that would clash with `new_names`; return each old name's new one."""
    renamed = {}
    for name in table.colnames:
        if name.casefold() in new_names:  # FITS and most other readers ignore case.
            taken = {other.casefold() for other in table.colnames}
            kept = f"{name}_input"
            while kept.casefold() in taken:
                kept += "_input"
            table.rename_column(name, kept)
            renamed[name] = kept
            warnings.warn(f"the input's column {name!r} is kept as {kept!r}", stacklevel=3)
    return renamed


def result_column(values: NDArray[Any], used: NDArray[np.bool_], description: str) -> MaskedColumn:
    """Spread the values of the rows that were `used` over all rows, masking the others."""
    # Whoever drops the mask must not find a plausible result beneath it.
    blank = np.nan if values.dtype.kind == "f" else np.iinfo(values.dtype).min
    cells = np.full(len(used), blank, dtype=values.dtype)
    cells[used] = values
    return MaskedColumn(cells, mask=~used, fill_value=blank, description=description)


def summarize(
    table: Table, values: dict[str, Floats], astrometry: dict[str, str], labels: NDArray[np.int64]
) -> Table:
    """Return each cluster's size and mean `values`, largest first, in the units of `table`."""
    member = labels >= 0
    labels, values = labels[member], {name: cells[member] for name, cells in values.items()}
    sizes = np.bincount(labels)

    def mean(cells: Floats) -> Floats:
        if cells.ndim == 2:
            return np.column_stack([mean(axis) for axis in cells.T])
        known = ~np.isnan(cells)
        with np.errstate(invalid="ignore"):  # A cluster may have no value in a column.
            return np.bincount(labels, np.where(known, cells, 0)) / np.bincount(labels, known)

    means = {name: mean(column) for name, column in values.items()}
    ra, dec, pmra, pmdec = (astrometry.get(q, "") for q in ("ra", "dec", "pmra", "pmdec"))
    if ra:
        position = values[ra], values[dec] if dec else np.zeros(len(labels))
        means[ra], means[dec] = center = sky.position_angles(mean(sky.position_vectors(*position)))
        if dec and pmra and pmdec:
            motion = mean(sky.motion_vectors(*position, values[pmra], values[pmdec]))
            means[pmra], means[pmdec] = sky.motion_components(*center, motion)

    units = {name: UNITS[quantity] for quantity, name in astrometry.items()}
    summary = Table({"cluster": np.arange(len(sizes)), "n_members": sizes})
    for name in values:
        unit, style = units.get(name, table[name].unit), ".3f" if name in units else ".6g"
        summary.add_column(
            Column(means[name], name, unit=unit, format=style), rename_duplicate=True
        )
    return summary[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
