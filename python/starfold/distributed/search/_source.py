"""The catalogue of a search: its stars' values on the way in, and its members' rows at the end."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table, vstack

from starfold._types import Floats, Indices
from starfold.distributed.search._tasks import Tasks
from starfold.io import Catalog
from starfold.io._missing import Missing
from starfold.io._pieces import Piece
from starfold.io._survey import Kind, Survey, conform
from starfold.io.columns import column_values, find_astrometry, select_columns
from starfold.workflows._prepared import Names

_PIECE_ROWS, _MOST_BYTES = 2**16, 2**25


class Source:
    """Files, and the `columns` to search them by. `astrometry` gives some of their places."""

    def __init__(self, files: list[Path], columns: Names, missing: Missing) -> None:
        self.files, self._missing = files, missing
        self.header = Catalog(files[0], missing=missing).header
        self.columns = select_columns(self.header, columns)
        found = find_astrometry(self.header, self.columns)
        if not {"ra", "dec"} <= set(found):
            raise ValueError("a search tiles the sky, so its columns must include ra and dec")
        self.astrometry = {quantity: self.columns.index(name) for quantity, name in found.items()}
        column_values(self.header, self.columns)  # Checks their units.

    def state(self) -> list[tuple[str, int, int]]:
        """What changes when a file does, but not when the whole catalogue is moved."""
        root = os.path.commonpath([file.absolute().parent for file in self.files])
        stats = ((os.path.relpath(file, root), file.stat()) for file in self.files)
        return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]

    def pieces(self, tasks: Tasks) -> list[Piece]:
        size = min(_PIECE_ROWS * self.header.dtype.itemsize, _MOST_BYTES)
        return Catalog(self.files, self.columns, missing=self._missing, piece_size=size).pieces(
            lambda pieces: reduce(Survey.plus, tasks.map("Reading", Piece.survey, pieces))
        )

    def rows(self, pieces: list[Piece], rows: Indices, tasks: Tasks) -> Table:
        """These rows, which must be in order, with every column that any file has."""
        common, units = pieces[0].schema, self._units(tasks)
        shares = np.split(rows, rows.searchsorted([piece.offset for piece in pieces[1:]]))
        wanted = []
        for piece, share in zip(pieces, shares, strict=True):
            options = common.options._replace(columns=list(units[piece.path]))
            schema = replace(common, options=options, units=units[piece.path])
            wanted += [(replace(piece, schema=schema), share)] if share.size else []
        tables = [table for found in tasks.map("Members", _pick, wanted) for table in found]
        kinds: dict[str, Kind] = {}
        for table in tables:
            for name, kind in Survey.of(table, common.declared).kinds.items():
                kinds[name] = kinds.get(name, kind).plus(kind)
        for table in tables:
            conform(table, common.declared, kinds)
        members = vstack(tables or [self.header[:]], metadata_conflicts="silent")
        members.meta = self.header.meta.copy()
        return members

    def _units(self, tasks: Tasks) -> dict[Path, dict[str, Any]]:
        """Each file's columns, with the name and unit that they have where they first appear."""
        first: dict[str, tuple[str, Any]] = {}
        files = [file.absolute() for file in self.files]
        found = tasks.map("Columns", partial(_units_in, self.columns), files)
        return {
            file: dict(first.setdefault(name.casefold(), (name, own[name])) for name in own)
            for file, own in zip(files, found, strict=True)
        }


def batches(pieces: list[Piece], rows: int) -> list[list[Piece]]:
    """Pieces that start within the same run of rows, so that small files share a task."""
    groups: dict[int, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(piece.offset // rows, []).append(piece)
    return list(groups.values())


def complete_rows(pieces: list[Piece], columns: list[str], size: int) -> Iterator[Floats]:
    """Each usable star's row number and values, in standard units, about `size` at a time."""
    held: list[Floats] = []
    for piece in pieces:
        for offset, table in _numbered(piece):
            try:
                values = column_values(table, columns).values()
            except ValueError as error:
                start = offset - piece.offset
                part = "" if piece.span is None and not start else "a part of "
                raise ValueError(f"in {part}{piece.path}, {error}") from None
            rows = np.column_stack([offset + np.arange(len(table)), *values])
            held.append(rows[~np.isnan(sum(values))])
            if sum(map(len, held)) >= size:
                yield np.concatenate(held)
                held = []
    if held:
        yield np.concatenate(held)


def _numbered(piece: Piece) -> Iterator[tuple[int, Table]]:
    offset = piece.offset
    for table in piece.tables():
        yield offset, table
        offset += len(table)


def _pick(task: tuple[Piece, Indices]) -> list[Table]:
    piece, rows = task
    return [
        table[rows[(rows >= offset) & (rows < offset + len(table))] - offset]
        for offset, table in _numbered(piece)
    ]


def _units_in(columns: list[str], file: Path) -> dict[str, Any]:
    header = Catalog(file).header
    spelling = dict(zip(select_columns(header, columns), columns, strict=True))
    return {spelling.get(name, name): header[name].info.unit for name in header.colnames}
