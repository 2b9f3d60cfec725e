"""HDF5: a compound data set as astropy and most archives write it, or a data set a column."""

from __future__ import annotations

import io
import shutil
from collections import Counter
from collections.abc import Iterator
from types import ModuleType
from typing import IO, Any

import numpy as np
from astropy.io.misc.hdf5 import meta_path, read_table_hdf5, write_table_hdf5
from astropy.table import Table

from starfold.io._arrays import side_by_side
from starfold.io._cells import encoded, fix_text_widths, plain_columns, stacked, with_cells
from starfold.io._options import Options, Span
from starfold.io._spooling import lone, scratch_beside, spooled
from starfold.io._units import parse_unit


def library() -> ModuleType:
    try:
        import h5py
    except ImportError:
        raise ImportError("HDF5 needs the extra hdf5: pip install 'starfold[hdf5]'") from None
    return h5py  # type: ignore[no-any-return]


def parse(stream: IO[bytes], rows: slice = slice(None)) -> Table:
    with library().File(stream) as file:
        parts = _parts(file)
        first = next(iter(parts.values()), None)
        table = _compound(first, rows) if _is_table(first) else _join(parts, rows)
    fix_text_widths(table)
    return table


def spans(stream: IO[bytes], options: Options) -> list[Span]:
    with library().File(stream) as file:
        parts = _parts(file).values()
        rows = len(max(parts, key=np.size, default=()))
        size = sum(part.size * part.dtype.itemsize for part in parts)
    return list(Span(0, rows).cut(options.rows(size / max(rows, 1))))


def tables(stream: IO[bytes], span: Span, options: Options) -> Iterator[Table]:
    for start, stop, _ in spans(stream, options):
        if span.start <= start < span.stop:
            yield parse(stream, slice(start, stop))


def serialise(tables: Iterator[Table], stream: IO[bytes]) -> None:
    """HDF5 seeks back, which a compressed stream cannot, so the file is made elsewhere."""
    whole, tables = lone(tables)
    if whole is not None:
        stream.write(_image(whole).getbuffer())
        return
    with spooled(tables, stream) as spool, scratch_beside(stream) as scratch:
        with library().File(scratch, "w") as file:
            with library().File(_image(spool.telling)) as pattern:
                pattern.copy(meta_path("data"), file)
                rows, start = file.create_dataset("data", spool.rows, pattern["data"].dtype), 0
            for part in spool.parts:
                with library().File(_image(stacked([spool.telling, part]))) as own:
                    cells = own["data"][len(spool.telling) :]
                rows[start : start + len(cells)], start = cells, start + len(cells)
        scratch.seek(0)
        shutil.copyfileobj(scratch, stream)


def _image(table: Table) -> io.BytesIO:
    table = Table(table, copy=False)
    for column in plain_columns(table, "U"):
        table[column.name] = with_cells(column, encoded(np.asarray(column)))
    with library().File(image := io.BytesIO(), "w") as file:
        write_table_hdf5(table, file, path="data", serialize_meta=True)
    return image


def _parts(file: Any) -> dict[str, Any]:
    """The first compound data set, or else all that have rows."""
    paths: list[str] = []
    file.visit(paths.append)
    if any("pandas_type" in file[path].attrs for path in paths):
        raise ValueError("it has pandas's own layout; save the frame with to_parquet")
    parts = {path: file[path] for path in paths if getattr(file[path], "ndim", 0)}
    return next(({path: part} for path, part in parts.items() if _is_table(part)), parts)


def _is_table(part: Any) -> bool:
    return bool(part is not None and part.dtype.names and part.ndim == 1)


def _compound(part: Any, rows: slice) -> Table:
    """astropy reads only whole data sets, so some rows are first copied to one in memory."""
    if rows == slice(None):
        return read_table_hdf5(part.file, part.name)
    with library().File(io.BytesIO(), "w") as file:
        file.create_dataset("data", data=part[rows], dtype=part.dtype).attrs.update(part.attrs)
        if meta_path(part.name) in part.file:
            file[meta_path("data")] = part.file[meta_path(part.name)][()]
        return read_table_hdf5(file, "data")


def _join(parts: dict[str, Any], rows: slice) -> Table:
    """Each data set goes by the last part of its path, unless another shares that."""
    endings = Counter(path.rpartition("/")[2] for path in parts)
    named = {
        path if endings[ending := path.rpartition("/")[2]] > 1 else ending: part
        for path, part in parts.items()
    }
    table = side_by_side(named, rows)
    for name, column in table.columns.items():
        notes = named[name].attrs
        if unit := np.asarray(notes.get("unit", notes.get("units", "")), "S").item():
            column.unit = parse_unit(unit.decode())
    return table
