"""Files of bare arrays as tables, in which a cell may be a whole spectrum or image."""

from __future__ import annotations

import io
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from astropy.io import fits
from astropy.table import Table
from numpy.typing import NDArray

from starfold.io._dispersion import wavelengths
from starfold.io._options import Options, Span

#: With fewer, numbered columns or extensions are taken to be different things.
LEAST_PIXELS, _LEAST_IMAGES = 30, 8
_WAVELENGTH = "wave|wl|(log)?lam"
_SHARED = f"err|sig|noise|var|{_WAVELENGTH}"


def parse_numpy(stream: BinaryIO) -> Table:
    content = np.load(stream, allow_pickle=False)
    if isinstance(content, np.ndarray):
        return _as_table(content)
    arrays = {}
    for name in content.files:
        try:
            arrays[name] = content[name]
        except ValueError as error:  # Python objects, whose loading could run code.
            warnings.warn(f"the array {name!r} is left out: {error}", stacklevel=4)
    return side_by_side(arrays)


def spans(stream: BinaryIO, options: Options) -> list[Span]:
    if not isinstance(stream, io.BufferedReader) or not (array := _mapped(stream)).ndim:
        return []
    return list(Span(0, len(array)).cut(options.rows(array[:1].nbytes)))


def tables(stream: BinaryIO, span: Span, options: Options) -> Iterator[Table]:
    yield _as_table(np.array(_mapped(stream)[span.start : span.stop]))


def _mapped(stream: BinaryIO) -> NDArray[Any]:
    return np.asarray(np.load(stream.name, mmap_mode="r", allow_pickle=False))


def _as_table(array: NDArray[Any]) -> Table:
    return Table(array, copy=False) if array.dtype.names else side_by_side({"data": array})


def parse_fits_images(stream: BinaryIO) -> Table:
    """The images, with the first table whose rows match; otherwise whichever is larger."""
    with fits.open(stream, memmap=False) as parts:
        stacks = _stacks([part for part in parts if part.is_image and part.data is not None])
        kinds = fits.BinTableHDU | fits.TableHDU
        tables = [Table.read(p, unit_parse_strict="silent") for p in parts if isinstance(p, kinds)]
    if tables and not stacks:
        return max(tables, key=_cell_count)
    images = side_by_side(stacks)
    for table in tables:
        if len(table) == len(images):
            table.add_columns(list(images.itercols()), copy=False, rename_duplicate=True)
            table.meta["arrays"] = table.colnames[-len(images.columns) :]
            return table
    return max([images, *tables], key=_cell_count)


def gather_pixels(table: Table) -> Table:
    """Join a long run of numbered columns, such as f0, f1 and so on, into one, `data`."""
    stems = {name: _stem(name) for name in table.colnames}
    stem, count = Counter(stems.values()).most_common(1)[0]
    names = [name for name in stems if stems[name] == stem and table[name].dtype.kind in "fiu"]
    if count < LEAST_PIXELS or len(names) < count or "data" in stems:
        return table
    table["data"] = np.ma.column_stack([table[name].data for name in names])
    table.meta["arrays"] = [*table.meta.get("arrays", []), "data"]
    if stem == "#" and "wavelength" not in stems and (grid := _named_grid(names)) is not None:
        table.add_column(np.broadcast_to(grid, table["data"].shape), name="wavelength", copy=False)
        table.meta["arrays"].append("wavelength")
    return table


def side_by_side(arrays: dict[str, Any], rows: slice = slice(None)) -> Table:
    """Those with as many rows as the largest has, and the errors or wavelengths that they share."""
    largest = max(arrays.values(), key=np.size, default=np.array(0))
    if not largest.ndim:
        raise ValueError("it holds no array with a row for each object")
    columns = {}
    for name, array in arrays.items():
        if array.shape == largest.shape[1:] != () and re.search(_SHARED, name, re.I):
            columns[name] = np.broadcast_to(array, largest.shape)[rows]
        elif array.shape[:1] == largest.shape[:1]:
            columns[name] = array[rows]
    return Table(columns, copy=False, meta={"arrays": list(columns)})


def _stem(name: str) -> str:
    """With # for the number that ends it. A regular expression would take quadratic time."""
    number = name.removeprefix(name.rstrip("0123456789.e+-")).lstrip(".e+-")
    return name.removesuffix(number) + "#" if number else name


def _named_grid(names: list[str]) -> NDArray[np.float64] | None:
    """The names as wavelengths, unless they only count the columns."""
    try:
        grid = np.array(names, np.float64)
    except ValueError:
        return None
    is_count = grid[0] in (0, 1) and (np.diff(grid) == 1).all()
    return grid if (np.diff(grid) > 0).all() and not is_count else None


def _stacks(images: list[Any]) -> dict[str, NDArray[Any]]:
    """Extensions hold one object each if they share a name, or are many and have one each."""
    names = [image.name if image.name not in ("", "PRIMARY") else "data" for image in images]
    if len(set(names)) >= _LEAST_IMAGES:
        stems = [name.rstrip("0123456789_- ") or "data" for name in names]
        if min(Counter(stems).values()) > 1:
            names = stems
        elif len({image.shape for image in images}) == 1:
            names = ["data"] * len(names)
    groups = defaultdict(list)
    for name, image in zip(names, images, strict=True):
        groups[name].append(image)
    stacks = {name: _stack(name, [part.data for part in group]) for name, group in groups.items()}
    for name, group in groups.items():
        grids = [wavelengths(part.header) for part in group if part.data.ndim + len(group[1:2]) < 3]
        has_own = any(re.match(_WAVELENGTH, other, re.I) for other in stacks)
        if grids and all(grid is not None for grid in grids) and not has_own:
            stacks[name] = rows = np.atleast_2d(stacks[name])  # A lone spectrum is one row.
            stacks["wavelength"] = np.broadcast_to(_stack(name, grids), rows.shape, subok=True)
    return stacks


def _stack(name: str, arrays: list[Any]) -> Any:
    """Spectra of different lengths end in NaN."""
    if len({array.shape for array in arrays}) > 1:
        if any(array.ndim != 1 for array in arrays):
            raise ValueError(f"its images named {name!r} differ in shape")
        width = max(map(len, arrays))
        arrays = [np.pad(a * 1.0, (0, width - len(a)), constant_values=np.nan) for a in arrays]
    return np.stack(arrays) if arrays[1:] else arrays[0]


def _cell_count(table: Table) -> int:
    return sum(int(np.prod(column.shape)) for column in table.itercols())
