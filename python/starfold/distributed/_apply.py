"""`apply_model` over the partitions of a Dask data frame, a `Catalog` or LSDB's catalogue."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from astropy.table import Table

from starfold._types import Data
from starfold.distributed._blocks import add_up, delayed, pieces_of
from starfold.distributed._client import require
from starfold.distributed._shipping import Shipped, as_frame, specimen
from starfold.io import provenance
from starfold.io._parquet import to_arrow
from starfold.io._survey import Survey, conform
from starfold.workflows._streaming import apply_to_part

_UNDECLARED: dict[str | None, list[Any]] = {None: []}


def apply_lazily(apply: Callable[[Data], Table], data: Data) -> Any:
    """The frame, with its index and types, and the results in columns that can hold gaps."""
    if hasattr(data, "pieces"):
        return _apply_to_catalog(apply, data)
    frame = as_frame(data)
    shipped = Shipped(apply, specimen(frame), frame.npartitions)
    blank = shipped.try_out()[:0]
    meta = _with_results(frame._meta, blank)
    own_names = dict(zip(blank.colnames, frame.columns, strict=False))
    used = data[[own_names[name] for name in provenance(blank)["columns"]]]
    # Whether -999 is a sentinel must not depend on the partition that it lies in.
    survey = add_up([delayed(_survey)(part) for part in used.to_delayed()])
    kinds = survey.conclude()[0]
    if frame is not data:  # LSDB keeps its own graph, which takes no lazy argument.
        return data.map_partitions(partial(_apply, shipped, blank, kinds.compute()), meta=meta)
    shared = delayed(shipped, traverse=False), delayed(blank, traverse=False)
    parts = [delayed(_apply)(*shared, kinds, part) for part in frame.to_delayed()]
    return require("dask.dataframe").from_delayed(parts, meta, frame.divisions, verify_meta=False)


def _apply_to_catalog(apply: Callable[[Data], Table], catalog: Data) -> Any:
    """In Arrow's types, which hold any column of a table, and the same in every partition."""
    pieces = pieces_of(catalog)
    shipped = Shipped(apply, specimen(catalog), len(pieces))
    blank = shipped.try_out()[:0]
    tables = (table for piece in pieces for table in piece.tables(catalog.colnames))
    first = next(filter(len, tables), catalog.header)[:1]
    meta = _apply_to_table(shipped, blank, first, 0)[:0]
    shared = delayed(shipped, traverse=False), delayed(blank, traverse=False)
    parts = [
        delayed(_apply_to_table)(*shared, part, piece.offset)
        for part, piece in zip(catalog.to_delayed(), pieces, strict=True)
    ]
    return require("dask.dataframe").from_delayed(parts, meta, verify_meta=False)


def _apply_to_table(shipped: Shipped, blank: Table, table: Table, start: int) -> Any:
    stored = to_arrow(apply_to_part(shipped, table, blank))
    frame = stored.to_pandas(types_mapper=require("pandas").ArrowDtype)
    return frame.set_axis(range(start, start + len(frame)))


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
