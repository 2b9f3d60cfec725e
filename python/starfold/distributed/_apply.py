"""`apply_model` over the partitions of a Dask data frame, or of LSDB's catalogue."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from astropy.table import Table

from starfold._types import Data
from starfold.distributed._blocks import add_up, delayed, partitions
from starfold.distributed._client import require
from starfold.distributed._shipping import Shipped, as_frame, specimen
from starfold.io import provenance
from starfold.io._survey import Survey, conform
from starfold.workflows._streaming import apply_to_part

_UNDECLARED: dict[str | None, list[Any]] = {None: []}


def apply_lazily(apply: Callable[[Data], Table], data: Data) -> Any:
    """The frame, with its index and types, and the results in columns that can hold gaps."""
    if not hasattr(frame := as_frame(data), "divisions"):
        raise TypeError(
            "apply_model takes a Dask data frame; for a Dask array use the model's own methods, "
            "and for a Catalog, the command starfold apply"
        )
    shipped = Shipped(apply, specimen(frame), frame.npartitions)
    blank = shipped.try_out()[:0]
    meta = _with_results(frame._meta, blank)
    own_names = dict(zip(blank.colnames, frame.columns, strict=False))
    used = data[[own_names[name] for name in provenance(blank)["columns"]]]
    # Whether -999 is a sentinel must not depend on the partition that it lies in.
    survey = add_up([delayed(_survey)(part) for part in partitions(used).parts])
    kinds = survey.conclude()[0]
    if frame is not data:  # LSDB keeps its own graph, which takes no lazy argument.
        return data.map_partitions(partial(_apply, shipped, blank, kinds.compute()), meta=meta)
    shared = delayed(shipped, traverse=False), delayed(blank, traverse=False)
    parts = [delayed(_apply)(*shared, kinds, part) for part in partitions(frame).parts]
    return require("dask.dataframe").from_delayed(parts, meta, frame.divisions, verify_meta=False)


def _table(part: Any) -> Table:
    return Table.from_pandas(part.rename(columns=str))


def _survey(part: Any) -> Survey:
    return Survey.of(_table(part), _UNDECLARED)


def _apply(shipped: Shipped, blank: Table, kinds: dict[str, Any], part: Any) -> Any:
    table = _table(part)
    conform(table, _UNDECLARED, kinds)
    return _with_results(part, apply_to_part(shipped, table, blank))


def _with_results(part: Any, table: Table) -> Any:
    pd, count = require("pandas"), len(part.columns)
    renamed = zip(part.columns, table.colnames, strict=False)
    part = part.rename(columns={old: new for old, new in renamed if str(old) != new})
    nullable = {"i": pd.arrays.IntegerArray, "b": pd.arrays.BooleanArray}
    for column in list(table.itercols())[count:]:
        kind = nullable.get(column.dtype.kind)
        cells = column.data.filled()
        part[column.name] = kind(cells, column.mask.copy()) if kind else cells
    return part
