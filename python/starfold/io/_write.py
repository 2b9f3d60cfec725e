"""Writing a catalogue without losing or reinterpreting any of it."""

from __future__ import annotations

import gzip
import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from astropy.io.fits import VerifyError
from astropy.table import Table

from starfold._atomic import replacing
from starfold.io import _ecsv, _hdf5, _parquet, _sidecar, _votable, _write_fits, _write_rows
from starfold.io._cells import fix_text_widths
from starfold.io._formats import FORMATS, format_of
from starfold.io._provenance import record

_WRITERS: dict[str | None, Callable[[Iterator[Table], Any], None]] = {
    "fits": _write_fits.serialise,
    "votable": _votable.serialise,
    "ecsv": _ecsv.serialise,
    "csv": partial(_write_rows.serialise, separator=","),
    "tsv": partial(_write_rows.serialise, separator="\t"),
    "parquet": _parquet.serialise,
    "hdf5": _hdf5.serialise,
}


def write(table: Table, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a catalogue, so that the file appears whole or not at all.

    Parameters
    ----------
    table : astropy.table.Table
        The catalogue, which is left unchanged. What `record` noted in it is written too.
    path : str or path-like
        Ends in ``.fits``, ``.vot``, ``.ecsv``, ``.csv``, ``.tsv``, ``.parquet`` or ``.h5``, and
        optionally ``.gz``. CSV and TSV keep units and provenance in a second file, whose name
        adds ``.meta.json``, and in them text that a spreadsheet would run as a formula gains a
        leading apostrophe.
    overwrite : bool, default=False
        Whether an existing file may be replaced.

    Raises
    ------
    OSError
        If the file exists or cannot be created.
    ValueError
        If the format is unknown or cannot hold the table.
    ImportError
        If it is HDF5, and the extra ``hdf5`` is not installed.
    """
    write_parts([table], Path(path).expanduser(), overwrite=overwrite)


def write_parts(tables: Iterable[Table], path: Path, *, overwrite: bool) -> None:
    """The same for one or more tables with the same columns and types, held one at a time."""
    check_destination(path, overwrite=overwrite)
    check_format(path)
    with replacing(path) as draft:
        with draft.open("wb") as file:
            if path.suffix.lower() == ".gz":
                # Higher levels take several times as long, and save little on measurements.
                with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1) as compressed:
                    header = _serialise(tables, path, compressed)
            else:
                header = _serialise(tables, path, file)
        check_destination(path, overwrite=overwrite)  # Another run may have finished meanwhile.
        _sidecar.store(header, path, draft.stat().st_size)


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
    if not overwrite:
        _sidecar.check_free(path)


def check_format(path: Path, table: Table | None = None) -> None:
    """Raise ValueError unless `path` names a format, and one that can hold `table`'s columns."""
    if format_of(path) is None:
        raise ValueError(f"cannot write {path}: end its name in one of {', '.join(FORMATS)}")
    if format_of(path) == "hdf5":
        _hdf5.library()
    if table is not None:
        with warnings.catch_warnings(action="ignore"):  # The real write repeats them.
            _serialise([table[:1]], path, io.BytesIO())


def _serialise(tables: Iterable[Table], path: Path, stream: io.IOBase) -> Table:
    """Returns the columns and metadata, with no rows."""
    headers: list[Table] = []
    is_writing = True  # And not waiting for the next table, whose errors are not the format's.

    def prepared() -> Iterator[Table]:
        nonlocal is_writing
        is_writing = False
        for table in tables:
            is_writing, headers[:] = True, headers or [table[:0].copy()]
            if not table.columns:
                raise ValueError("the table has no columns")
            table = Table(table, copy=False)  # New columns, so the caller's stay intact.
            record(table)
            fix_text_widths(table, unless_wasteful=format_of(path) in ("csv", "tsv", "parquet"))
            yield table
            is_writing = False
        is_writing = True

    try:
        _WRITERS[format_of(path)](prepared(), stream)
    except (ValueError, TypeError, VerifyError, pa.ArrowNotImplementedError) as error:
        if not is_writing:
            raise
        hint = "" if format_of(path) == "ecsv" else " (.ecsv holds any table)"
        raise ValueError(f"cannot write {path}: {error}{hint}") from error
    return headers[0]
