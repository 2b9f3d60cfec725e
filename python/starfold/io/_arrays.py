"""Files of bare arrays as tables, in which a cell may be a whole spectrum or image."""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np
from astropy.io import fits
from astropy.table import Table
from numpy.typing import NDArray


def parse_numpy(stream: BinaryIO) -> Table:
    content = np.load(stream, allow_pickle=False)
    if not isinstance(content, np.ndarray):
        return _side_by_side(dict(content))
    return Table(content, copy=False) if content.dtype.names else _side_by_side({"data": content})


def parse_fits_images(stream: BinaryIO) -> Table:
    """The images, with the first table if their rows match; otherwise whichever is larger."""
    with fits.open(stream, memmap=False) as parts:
        images = [part for part in parts if part.is_image and part.data is not None]
        tables = [part for part in parts if isinstance(part, fits.BinTableHDU | fits.TableHDU)]
        table = Table.read(tables[0], unit_parse_strict="silent") if tables else Table()
        names = [part.name if part.name not in ("", "PRIMARY") else "data" for part in images]
        arrays = {
            name: [p.data for p, n in zip(images, names, strict=True) if n == name]
            for name in dict.fromkeys(names)
        }
    if not arrays and not tables:
        raise ValueError("it holds no image or table")
    for name, group in arrays.items():
        if len({array.shape for array in group}) > 1:
            raise ValueError(f"its {len(group)} images named {name!r} differ in shape")
    # Extensions that share a name hold one object each.
    stacks = {name: np.stack(group) if group[1:] else group[0] for name, group in arrays.items()}
    if not stacks:
        return table
    beside = _side_by_side(stacks)
    if len(table) != len(beside):
        cells = sum(np.prod(column.shape) for column in table.itercols())
        return table if cells > max(stack.size for stack in stacks.values()) else beside
    table.add_columns(list(beside.itercols()), copy=False, rename_duplicate=True)
    table.meta["arrays"] = table.colnames[-len(beside.columns) :]
    return table


def _side_by_side(arrays: dict[str, NDArray[Any]]) -> Table:
    """Those with as many rows as the largest has. The others, such as wavelengths, are left out."""
    largest = max(arrays.values(), key=np.size)
    if not largest.ndim:
        raise ValueError("it holds no array with a row for each object")
    columns = {
        name: array for name, array in arrays.items() if array.shape[:1] == largest.shape[:1]
    }
    return Table(columns, copy=False, meta={"arrays": list(columns)})
