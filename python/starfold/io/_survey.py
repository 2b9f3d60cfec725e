"""What only all of a column's rows can tell: its type, whether it has gaps, and its sentinels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from astropy.table import Column, MaskedColumn, Table

from starfold.io._cells import plain_columns
from starfold.io._missing import Declared, mask_missing, mask_values
from starfold.io._sentinels import DECLARED, MASKED, Counts
from starfold.io._tally import Tally
from starfold.io.columns import DEGREES, exceeds_a_turn, is_rarad


class Kind(NamedTuple):
    """What a column is in every piece."""

    dtype: np.dtype[Any]
    has_values: bool
    has_gaps: bool
    #: Whether it is text in some pieces and not in others.
    is_mixed: bool
    #: The values that are taken as missing in it.
    sentinels: tuple[str, ...]
    #: Whether it is named RArad, but holds degrees.
    is_degrees: bool = False

    def plus(self, other: Kind) -> Kind:
        # A text file's column of nothing but blanks does not show its type.
        shown = [kind.dtype for kind in (self, other) if kind.has_values] or [self.dtype]
        return Kind(
            np.result_type(*shown),
            self.has_values or other.has_values,
            self.has_gaps or other.has_gaps,
            self.is_mixed or other.is_mixed or len({dtype.kind in "OSU" for dtype in shown}) > 1,
            tuple(dict.fromkeys(self.sentinels + other.sentinels)),
        )


class Survey(NamedTuple):
    """Of consecutive pieces."""

    rows: list[int]
    kinds: dict[str, Kind]
    tallies: dict[str, Tally]

    @classmethod
    def of(cls, table: Table, declared: Declared) -> Survey:
        tallies = {}

        def note(column: Column) -> tuple[Counts, Counts]:
            tallies[column.name] = Tally.of(np.ma.compressed(column.data))
            return {}, {}

        mask_missing(table, declared, note)
        kinds = {c.name: _kind(c) for c in table.itercols() if isinstance(c, Column)}
        return cls([len(table)], kinds, tallies)

    def plus(self, other: Survey) -> Survey:
        kinds = {name: kind.plus(other.kinds[name]) for name, kind in self.kinds.items()}
        shared = self.tallies.keys() & other.tallies.keys()
        tallies = {name: self.tallies[name].plus(other.tallies[name]) for name in shared}
        return Survey(self.rows + other.rows, kinds, self.tallies | other.tallies | tallies)

    def conclude(self) -> tuple[dict[str, Kind], dict[str, Counts], dict[str, Counts]]:
        """Each column's kind with its obvious sentinels, their counts, and those of suspects."""
        kinds, masked, kept = dict(self.kinds), {}, {}
        for name, kind in self.kinds.items():
            if name in self.tallies and kind.dtype.kind in "iuf":
                masked[name], kept[name] = self.tallies[name].judge()
                found = tuple(map(str, masked[name]))
                levels = np.setdiff1d(self.tallies[name].levels, list(masked[name]), True)
                kinds[name] = kind._replace(
                    has_gaps=kind.has_gaps or bool(found),
                    sentinels=kind.sentinels + found,
                    is_degrees=is_rarad(name) and exceeds_a_turn(levels),
                )
        return kinds, masked, kept


def conform(table: Table, declared: Declared, kinds: dict[str, Kind]) -> None:
    """Give a piece's columns the types and gaps that they have in the whole."""
    mask_missing(table, declared, lambda _: ({}, {}))
    for name in kinds.keys() & table.columns.keys():
        column, kind = table[name], kinds[name]
        if column.dtype.newbyteorder("=") != kind.dtype.newbyteorder("="):
            with np.errstate(invalid="ignore"):  # NaN lies under the mask.
                column = column.astype(kind.dtype)
        if kind.has_gaps and not isinstance(column, MaskedColumn):
            column = MaskedColumn(column, copy=False)
        if kind.sentinels or (kind.dtype.kind in "iuf" and DECLARED not in column.meta):
            column.meta[MASKED] = list(kind.sentinels)  # Even none, so that no piece is judged.
        if kind.is_degrees:
            column.meta[DEGREES] = True
        if column is not table[name]:
            table.replace_column(name, column, copy=False)
        mask_values(table, name, list(kind.sentinels))


def unjudged(table: Table) -> Table:
    """Drop the notes that `conform` leaves so that no piece is judged alone, before writing."""
    for column in plain_columns(table, "iuf"):
        column.meta.pop(DEGREES, None)
        if column.meta.get(MASKED) == []:
            del column.meta[MASKED]
    return table


def _kind(column: Column) -> Kind:
    gaps = int(np.count_nonzero(np.ma.getmask(column)))
    return Kind(column.dtype, gaps < column.size, gaps > 0, False, (*column.meta.get(MASKED, ()),))
