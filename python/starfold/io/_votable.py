"""VOTable, in which the provenance is an INFO of the table."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from typing import IO

import numpy as np
from astropy.table import Table

from starfold.io._arrow import flattened
from starfold.io._cells import fix_text_widths, plain_columns, with_cells
from starfold.io._provenance import KEY
from starfold.io._units import spell_units


def parse(stream: IO[bytes]) -> Table:
    from astropy.io import votable

    stored = next(votable.parse(stream, table_number=0).iter_tables(), None)
    if stored is None:
        raise ValueError("it holds no table")
    table = stored.to_table(use_names_over_ids=True)
    table.meta.update({info.name: info.value for info in stored.infos if info.name == KEY})
    fix_text_widths(table)
    for column in plain_columns(table, "U"):
        table[column.name] = with_cells(column, np.ma.masked_equal(np.asarray(column), ""))
    return table


def serialise(tables: Iterator[Table], stream: IO[bytes]) -> None:
    """Each part is made a document of its own, whose rows join those of the first."""
    ending = b""
    for table in tables:
        _serialise(table, document := io.BytesIO())
        head, opening, rest = document.getvalue().partition(b"<TABLEDATA>")
        rows, closing, tail = rest.partition(b"</TABLEDATA>")
        if opening and not ending.startswith(closing):  # One with no rows has no such element.
            stream.write(head + opening)
            ending = closing + tail
        stream.write(rows)
        ending = ending or head
    stream.write(ending)


def _serialise(table: Table, stream: IO[bytes]) -> None:
    from astropy.io import votable

    table = flattened(table)
    for column in plain_columns(table, "S"):
        table[column.name] = with_cells(column, np.strings.decode(np.asarray(column), "utf-8"))
    for column in plain_columns(table, "iu"):
        if column.dtype.str[1:] in ("i1", "u2", "u4"):  # Types that it lacks.
            wider = np.asarray(column, f"i{2 * column.dtype.itemsize}")
            table[column.name] = with_cells(column, wider)
    for column in table.itercols():
        column.info.format = None  # A display format would round the values.
    spell_units(table, "vounit")
    # On the XML ids that astropy makes up, and on units outside the standard.
    with warnings.catch_warnings(action="ignore", category=votable.exceptions.VOWarning):
        document = votable.from_table(table)
        document.get_first_table().infos.append(votable.tree.Info(name=KEY, value=table.meta[KEY]))
        document.to_xml(stream)
