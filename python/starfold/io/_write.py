"""Writing a catalogue without losing or reinterpreting any of it."""

from __future__ import annotations

import gzip
import io
import os
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np
from astropy.io.fits import VerifyError
from astropy.io.votable.exceptions import W03
from astropy.table import Column, MaskedColumn, Table
from numpy.typing import NDArray

from starfold._atomic import replacing
from starfold.io._formats import FORMATS, format_of


def write(table: Table, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a catalogue, so that the file appears whole or not at all.

    Parameters
    ----------
    table : astropy.table.Table
        The catalogue, which is left unchanged.
    path : str or path-like
        Ends in ``.fits``, ``.vot``, ``.ecsv``, ``.csv`` or ``.tsv``, and optionally ``.gz``.
        CSV and TSV hold no units, and in them text that a spreadsheet would run as a formula
        gains a leading apostrophe.
    overwrite : bool, default=False
        Whether an existing file may be replaced.

    Raises
    ------
    OSError
        If the file exists or cannot be created.
    ValueError
        If the format is unknown or cannot hold the table.
    """
    path = Path(path).expanduser()
    check_destination(path, overwrite=overwrite)
    check_format(path)
    with replacing(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=6) as compressed:
                _serialise(table, path, compressed)
        else:
            _serialise(table, path, file)


def check_destination(path: Path, *, overwrite: bool) -> None:
    """Raise OSError unless a file may be written at `path`."""
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write {path}: the folder {folder} is read-only")
    if path.exists() and not path.is_file():
        raise FileExistsError(f"cannot write {path}: it exists and is not a file")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name, or replace it with --overwrite")


def check_format(path: Path, table: Table | None = None) -> None:
    """Raise ValueError unless `path` names a format, and one that can hold `table`'s columns."""
    if format_of(path) is None:
        raise ValueError(f"cannot write {path}: end its name in one of {', '.join(FORMATS)}")
    if table is not None:
        with warnings.catch_warnings(action="ignore"):  # The real write repeats them.
            _serialise(table[:1], path, io.BytesIO())


def _serialise(table: Table, path: Path, stream: IO[bytes] | gzip.GzipFile) -> None:
    kind = format_of(path)
    table = Table(table, copy=False)  # New columns over the same data: the caller's stay intact.
    try:
        if kind == "fits":
            _for_fits(table).write(stream, format="fits")
            return
        _for_text(table)
        if kind == "votable":
            with warnings.catch_warnings(action="ignore", category=W03):  # On making up XML ids.
                table.write(stream, format="votable")
            return
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        if kind == "ecsv":
            table.write(text, format="ascii.ecsv")
        else:
            separator = "\t" if kind == "tsv" else ","
            _for_spreadsheets(table).write(text, format="ascii.csv", delimiter=separator)
        text.detach()
    except (ValueError, TypeError, VerifyError) as error:
        raise ValueError(f"cannot write {path}: {error} (.ecsv holds any table)") from error


def _for_fits(table: Table) -> Table:
    """FITS marks a blank by a value, which must be one that no real cell has."""
    for column in _columns(table, "U"):
        table[column.name] = _with_cells(column, np.strings.encode(np.asarray(column), "utf-8"))
    for column in _columns(table, "b"):
        if np.ma.is_masked(column):
            table[column.name] = MaskedColumn(column, dtype=np.int16, fill_value=-1)
    for column in _columns(table, "iu"):
        table[column.name] = _fits_integers(column)
    return table


def _fits_integers(column: Column) -> Column:
    """astropy takes signed bytes for flags, and blanks work with signed integers only."""
    cells, has_blanks = np.ma.filled(column.data, 0), np.ma.is_masked(column)
    if cells.dtype == np.int8 or (cells.dtype.kind == "u" and has_blanks):
        if cells.max(initial=0) > np.iinfo(np.int64).max:
            raise ValueError(f"column {column.name!r} has blanks among integers above 2^63")
        cells = cells.astype(f"i{min(2 * cells.dtype.itemsize, 8)}")
    column = _with_cells(column, cells)
    if has_blanks:
        limits = np.iinfo(cells.dtype)
        column.fill_value = limits.max if limits.min in cells else limits.min
        if column.fill_value in cells:
            raise ValueError(f"column {column.name!r} leaves no value free to mark its blanks")
    return column


def _for_text(table: Table) -> None:
    for column in _columns(table, "S"):
        table[column.name] = _with_cells(column, np.strings.decode(np.asarray(column), "utf-8"))
    for column in table.itercols():
        column.info.format = None  # A display format would round the values.


def _for_spreadsheets(table: Table) -> Table:
    for column in _columns(table, "UO"):
        table[column.name] = _with_cells(column, _quote_formulas(np.asarray(column, dtype=str)))
    table.rename_columns(table.colnames, _quote_formulas(np.array(table.colnames)).tolist())
    return table


def _columns(table: Table, kinds: str) -> list[Column]:
    """Return the plain columns of the given NumPy kinds; coordinates and times have none."""
    return [c for c in table.itercols() if isinstance(c, Column) and c.dtype.kind in kinds]


def _with_cells(column: Column, cells: NDArray[Any]) -> Column:
    mask = np.ma.getmaskarray(column)
    details = {"unit": column.unit, "description": column.description, "meta": column.meta}
    return MaskedColumn(cells, mask=mask, **details) if mask.any() else Column(cells, **details)


def _quote_formulas(cells: NDArray[np.str_]) -> NDArray[np.str_]:
    """Put an apostrophe before text that begins with = + - or @, unless a number or an angle."""
    stripped = np.strings.strip(cells)
    risky = np.isin(stripped.astype("U1"), list("=+-@"))
    if not risky.any():
        return cells
    mantissa, e, exponent = np.char.partition(np.strings.lower(stripped[risky]), "e").T
    digits = np.strings.lstrip(mantissa, "+-")
    for mark in ". :":  # As in +24 07 00.5
        digits = np.strings.replace(digits, mark, "")
    whole_exponent = (e == "") | np.strings.isdigit(np.strings.lstrip(exponent, "+-"))
    risky[risky.nonzero()] = ~(np.strings.isdigit(digits) & whole_exponent)
    return np.where(risky, np.strings.add("'", cells), cells)
