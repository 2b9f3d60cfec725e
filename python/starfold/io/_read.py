"""Reading a catalogue in any supported format."""

from __future__ import annotations

import io
import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from astropy.table import Table
from astropy.utils.data import get_readable_fileobj

from starfold.io import _fits, _hdf5, _parquet, _sidecar, _votable
from starfold.io._archives import parse_text
from starfold.io._arrays import gather_pixels, parse_numpy
from starfold.io._missing import Missing, declarations, mask_missing
from starfold.io._rows import Content
from starfold.io._sentinels import report
from starfold.io._units import recognise_units
from starfold.io.columns import split_names


def read(
    path: str | os.PathLike[str],
    *,
    missing: Missing = None,
    names: str | Sequence[str] | None = None,
    images: bool = False,
) -> Table:
    """Read a catalogue as an archive, a spreadsheet or a script wrote it, gzipped or not.

    Parameters
    ----------
    path : str or path-like
        FITS, VOTable, ECSV, Parquet, HDF5, NumPy arrays, or text: CSV and its like, SIMBAD,
        VizieR, IPAC, MRT or SExtractor. The content decides the format, not the name. Of several
        tables, the first is read.
    missing : number, str, dict or list of them, optional
        Values that stand for a missing one: ``-999`` in every column, ``{"Teff": [0, 9999]}`` in
        one. Other obvious sentinels are masked with a warning, except in a column that is named
        here, so ``{"Teff": []}`` keeps every value of `Teff`.
    names : str or sequence of str, optional
        A name for every column, in place of the file's.
    images : bool, default=False
        Whether FITS images, text that is a bare matrix, and long runs of numbered columns
        become columns whose cells are whole spectra or images.

    Returns
    -------
    astropy.table.Table
        Every row and column, with units. Missing cells are masked.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it does not hold a table, naming the cause.
    ImportError
        If it is HDF5, and the extra ``hdf5`` is not installed.
    """
    path = Path(path).expanduser()
    with opened(path) as stream:
        table = parse(stream, images=images, named=names is not None)
    table = label(table, path, given_names(names))
    report(*mask_missing(table, declarations(table, missing)))
    return gather_pixels(table) if images else table


@contextmanager
def opened(path: Path, line: int = 0) -> Iterator[BinaryIO]:
    """The unpacked bytes, whose faults are reported as the file's. Rows count from `line`."""
    with path.open("rb") as file:
        try:
            with get_readable_fileobj(file, encoding="binary") as stream:
                yield stream
        except UnicodeDecodeError as error:
            raise ValueError(
                f"cannot read {path}: it is not FITS, VOTable, Parquet, HDF5, NumPy or UTF-8 "
                "text; from a spreadsheet, save it as CSV UTF-8"
            ) from error
        except (MemoryError, ImportError, Warning):
            raise
        except Exception as error:  # The parsers report a damaged file by many types.
            where = f" from line {line:,} on" if line else ""
            raise ValueError(f"cannot read {path}{where}: {error}") from error


def given_names(names: str | Sequence[str] | None) -> list[str] | None:
    return None if names is None else split_names("names", names)


def label(table: Table, path: Path, names: list[str] | None) -> Table:
    """Give the columns that were parsed from `path` their units and names."""
    _sidecar.restore(table, path)
    recognise_units(table)
    if names is None:
        return table
    if not len(names) == len(set(names)) == len(table.columns):
        raise ValueError(
            f"{path} has {len(table.columns)} columns, but got {len(set(names))} distinct names"
        )
    return Table(table, names=names, copy=False)


def content_format(stream: BinaryIO) -> str:
    start = stream.read(4096)
    stream.seek(0)
    signs = {
        "npy": start.startswith(b"\x93NUMPY"),
        "npz": start.startswith(b"PK") and b".npy" in start,
        "fits": start.startswith(b"SIMPLE  ="),
        "parquet": start.startswith(b"PAR1") and b"\0" in start,  # Not a column named PAR1.
        "hdf5": b"\x89HDF\r\n" in start,  # After a block of the user's own, if there is one.
        "votable": b"<VOTABLE" in start,
    }
    return next(filter(signs.get, signs), "text")


def parse(stream: BinaryIO, *, images: bool, named: bool) -> Table:
    match content_format(stream):
        case "npy" | "npz":
            table = parse_numpy(stream)
        case "fits":
            table = _fits.parse(stream, images=images)
        case "parquet":
            table = _parquet.parse(stream)
        case "hdf5":
            table = _hdf5.parse(stream)
        case "votable":
            table = _votable.parse(stream)
        case _:
            table = parse_text(_content(stream), bare=images, named=named)
    if not table.columns:
        raise ValueError("its table has no columns; the file may have been cut short")
    return table


def _content(stream: BinaryIO) -> Content:
    is_on_disk = isinstance(stream, io.BufferedReader) and stream.peek(1)
    return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if is_on_disk else stream.read()
