"""Columns to and from Arrow, which parses and formats cells on all cores."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.table import Column, MaskedColumn, Table, serialize
from astropy.utils.data_info import serialize_context_as
from numpy.typing import NDArray

from starfold.io._cells import encoded, is_wasteful

Cells: TypeAlias = "pa.Array | pa.ChunkedArray"
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_BLOCK_ROWS = 8192


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Map on threads, as Arrow's kernels release the GIL but take one core each."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def to_column(cells: Cells) -> Column:
    """Nulls become masked cells, so that integers with gaps stay integers."""
    values = _to_numpy(cells)
    if not np.ma.is_masked(values):
        return Column(np.ma.getdata(values), copy=False)
    return MaskedColumn(values, copy=False)


def from_column(column: Column) -> Cells:
    """Masked cells become nulls, and cells that are arrays become lists."""
    values, mask = np.asarray(column).ravel(), np.ma.getmaskarray(column).ravel()
    if values.dtype.kind in "SU":
        cells = _whole(pa.array(encoded(values), mask=mask)).cast(pa.string())
    elif values.dtype == object and set(map(type, values[~mask])) == {str}:
        cells = pa.array(values, pa.string(), mask=mask)
    elif values.dtype == object:
        cells = pa.array(
            [np.asarray(cell).tolist() for cell in np.ma.array(values, mask=mask).tolist()]
        )
    else:
        cells = pa.array(values.astype(values.dtype.newbyteorder("="), copy=False), mask=mask)
    for size in reversed(column.shape[1:]):
        cells = pa.FixedSizeListArray.from_arrays(cells, size)
    return cells


def flattened(table: Table) -> Table:
    """Split coordinates and times into plain columns, noting in the metadata how to join them."""
    with serialize_context_as("ecsv"):
        return serialize.represent_mixins_as_columns(table)


def described(table: Table, header: dict[str, Any]) -> Table:
    """Apply astropy's YAML header: units, descriptions and metadata, and undo `flattened`."""
    table.meta.update(header.get("meta", {}))
    for entry in (entry for entry in header["datatype"] if entry["name"] in table.columns):
        for detail in entry.keys() & {"unit", "description", "format", "meta"}:
            setattr(table[entry["name"]], detail, entry[detail])
    return serialize._construct_mixins_from_columns(table)


def _to_numpy(cells: Cells) -> NDArray[Any]:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _to_numpy(cells.cast(kind.value_type))
    if pa.types.is_decimal(kind):
        return _to_numpy(cells.cast(pa.float64() if kind.scale else pa.int64()))
    if pa.types.is_null(kind):
        return _to_numpy(cells.cast(pa.float64()))
    if pa.types.is_nested(kind):
        return _lists_to_numpy(cells)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        values = cells.fill_null(pa.scalar(0).cast(kind)).to_numpy(zero_copy_only=False)
    elif pa.types.is_floating(kind):
        values = cells.to_numpy(zero_copy_only=False)
    else:
        values = _text_to_numpy(cells.cast(pa.string()).fill_null(""))
    mask = np.isnan(values) if values.dtype.kind == "f" else np.array(cells.is_null())
    return np.ma.array(np.require(values, requirements="W"), mask=mask)


def _text_to_numpy(cells: Cells) -> NDArray[Any]:
    """Padded to one width, the text is NumPy's layout already, and no cell becomes an object."""
    width = pc.max(pc.utf8_length(cells)).as_py() or 1
    if is_wasteful(width, len(cells), cells.nbytes):
        return np.asarray(cells.to_numpy(zero_copy_only=False))
    values = np.empty(len(cells), f"<U{width}")
    for start in range(0, len(cells), _BLOCK_ROWS):
        block = pc.utf8_rpad(_whole(cells[start : start + _BLOCK_ROWS]), width, "\0")
        codes = str(contents(block), "utf-8").encode("utf-32-le")
        values[start : start + len(block)] = np.frombuffer(codes, values.dtype)
    return values


def _whole(cells: Cells) -> pa.Array:
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def contents(cells: pa.Array) -> pa.Buffer:
    """Return the text of all cells, end to end."""
    return cells.buffers()[2][: pc.sum(pc.binary_length(cells), min_count=0).as_py()]


def _lists_to_numpy(cells: Cells) -> NDArray[Any]:
    values = _to_numpy(pc.list_flatten(cells))
    lengths = np.array(pc.list_value_length(cells).fill_null(0))
    if len(set(lengths.tolist())) == 1:
        return values.reshape(len(cells), lengths[0], *values.shape[1:])
    ragged = np.split(values if np.ma.is_masked(values) else values.data, np.cumsum(lengths))
    return np.fromiter(ragged[:-1], object)
