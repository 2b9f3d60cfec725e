"""A part of a catalogue that any process can read alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.table import Table

from starfold._input import unit_of
from starfold.io._arrays import gather_pixels
from starfold.io._arrow import to_column
from starfold.io._cells import stacked
from starfold.io._listing import partition_keys
from starfold.io._missing import Declared
from starfold.io._numbers import typed
from starfold.io._options import Options, Span
from starfold.io._read import label
from starfold.io._spans import tables_of
from starfold.io._survey import Kind, Survey, conform
from starfold.io.columns import select_columns


@dataclass(frozen=True)
class Schema:
    """What all the pieces of a catalogue share."""

    options: Options
    #: The chosen columns, with the units that they have in the first file.
    units: dict[str, Any]
    declared: Declared
    #: Whether rows with a gap in any of those columns are passed over.
    complete: bool
    #: The folder that was named, if one was.
    root: Path | None
    kinds: dict[str, Kind] = field(default_factory=dict)


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one file."""

    path: Path
    span: Span | None
    schema: Schema
    #: The file's when it was cut. The span and the schema hold only for that version of it.
    stamp: tuple[int, int]
    #: How many rows it has in the file, complete or not, and how many the pieces before it.
    rows: int = 0
    offset: int = 0

    def read(self, columns: Sequence[str] | None = None) -> Table:
        """Its rows, with the catalogue's columns or some of them, by their exact names."""
        return stacked(list(self.tables(columns)))

    def tables(self, columns: Sequence[str] | None = None) -> Iterator[Table]:
        """The same, a bounded number of rows at a time."""
        schema = self.schema
        for table in self._stored(None if schema.complete else columns):
            conform(table, schema.declared, schema.kinds)
            self._convert(table)
            if schema.complete:
                table = table[~_has_gap(table)]
            table = _chosen(table, columns) if columns else table
            yield gather_pixels(table) if schema.options.images else table

    def survey(self) -> Survey:
        tables = self._stored(None)
        found = reduce(Survey.plus, (Survey.of(table, self.schema.declared) for table in tables))
        return found._replace(rows=[sum(found.rows)])

    def _stored(self, columns: Sequence[str] | None) -> Iterator[Table]:
        options, names = self.schema.options, list(columns or self.schema.units)
        needed = options._replace(columns=names) if columns else options
        self._check_stamp()
        for table in tables_of(self.path, self.span, needed):
            self._check_stamp()
            table = labelled(table, self.path, self.schema.root, options)
            if table.colnames != names:
                is_whole = needed.columns is None
                table = _matched(table, names, is_whole, self.path)
            yield table

    def _check_stamp(self) -> None:
        if stamp_of(self.path) != self.stamp:
            raise ValueError(f"{self.path} has changed since its catalogue was first read")

    def _convert(self, table: Table) -> None:
        for name in table.colnames:
            column, unit = table[name], self.schema.units[name]
            if unit_of(column) and unit and column.unit != unit:
                if not column.unit.is_equivalent(unit):
                    raise ValueError(
                        f"column {name!r} is in {column.unit} in {self.path}, but in {unit} in "
                        "the first file"
                    )
                table[name] = column * column.unit.to(unit)
                table[name].unit = unit


def stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def labelled(table: Table, path: Path, root: Path | None, options: Options) -> Table:
    """With its units and names, and the columns that its folders' names hold."""
    table = label(table, path, options.names)
    for name, value in partition_keys(path, root).items():
        if name not in table.columns:
            text = pa.array([value], pa.string())
            table[name] = to_column(text if name in options.as_text else typed(text)).repeat(
                len(table)
            )
    return table


def _chosen(table: Table, names: Sequence[str]) -> Table:
    return Table([table[name] for name in names], names=list(names), meta=table.meta, copy=False)


def _matched(table: Table, names: list[str], is_whole: bool, path: Path) -> Table:
    """Files may differ in the order and the letter case of their columns."""
    try:
        own = names if set(names) <= set(table.colnames) else select_columns(table, names)
        if is_whole and (extra := [name for name in table.colnames if name not in own]):
            raise ValueError(f"it has a further column, {extra[0]!r}")
    except ValueError as error:
        raise ValueError(f"{path} does not match the first file: {error}") from None
    return Table(_chosen(table, own), names=names, copy=False)


def _has_gap(table: Table) -> np.ndarray:
    found = np.zeros(len(table), bool)
    for column in table.itercols():
        gaps = np.ma.getmaskarray(column)
        gaps = gaps | ~np.isfinite(np.asarray(column)) if column.dtype.kind == "f" else gaps
        found |= gaps.any(axis=tuple(range(1, gaps.ndim)))
    return found
