"""The stars on disk in HEALPix order, so that a field reads its own and no others.

Each *part* is a sorted array whose columns are a star's key, its row in the catalogue and its
values. Where too many parts cover one spot, as from files in no order, they are merged.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from starfold._atomic import replacing
from starfold._types import Floats, Indices
from starfold.distributed.search._fields import LAYERS, NARROWEST, coarsened, keys_of
from starfold.distributed.search._source import Source, batches, complete_rows
from starfold.distributed.search._tasks import Tasks
from starfold.io._pieces import Piece

PART_ROWS = 2**17
#: The most parts that a task reads for one spot.
FAN_IN = 96
_MARKS_A_PART = 256
INDEX = "index.npy"


class Part(NamedTuple):
    name: str
    layer: int
    #: Its first key, some at even steps, and its last.
    marks: Indices


@dataclass(frozen=True)
class Stars:
    """Parts of one layer."""

    folder: Path
    index: NDArray[Any]

    @classmethod
    def open(cls, folder: Path, layer: int) -> Stars:
        index = np.load(folder / INDEX)
        return cls(folder, index[index["layer"] == layer])

    def count(self, ranges: Indices) -> int:
        return sum(map(len, self._runs(ranges)))

    def read(self, ranges: Indices) -> Floats:
        """The stars with keys from each even one of `ranges`, up to the next."""
        return np.concatenate(list(self._runs(ranges)) or [np.empty((0, 2))])

    def _runs(self, ranges: Indices) -> Iterator[Floats]:
        low, high = (ranges.searchsorted(self.index[end], "right") for end in ("low", "high"))
        for name in self.index["name"][(low < high) | (low % 2 == 1)]:
            part = np.asarray(np.load(self.folder / name, mmap_mode="r"))
            places = part[:, 0].searchsorted(ranges).reshape(-1, 2)
            yield np.concatenate([part[start:stop] for start, stop in places])


def sort_stars(source: Source, pieces: list[Piece], folder: Path, tasks: Tasks) -> Indices:
    """Write the parts and last their index. Return each layer's count in each narrowest tile."""
    census, parts = np.zeros((len(LAYERS), 12 * 4**NARROWEST), np.int64), []
    cut = partial(_cut, folder, source.astrometry, source.columns)
    for part_counts in tasks.map("Sorting", cut, list(enumerate(batches(pieces, PART_ROWS)))):
        for part, pixels, counts in part_counts:
            census[part.layer, pixels] += counts
            parts.append(part)
    layers = [[part for part in parts if part.layer == layer] for layer in range(len(LAYERS))]
    parts = [part for layer in layers for part in _merged(layer, folder, tasks)]
    with replacing(folder / INDEX) as draft:
        np.save(draft, _index(parts))
    return census


def _cut(
    folder: Path, astrometry: dict[str, int], columns: list[str], batch: tuple[int, list[Piece]]
) -> list[tuple[Part, Indices, Indices]]:
    written = []
    for number, rows in enumerate(complete_rows(batch[1], columns, PART_ROWS)):
        values = rows[:, 1:]
        keys = keys_of(values[:, astrometry["ra"]], values[:, astrometry["dec"]])
        order = keys.argsort()
        stars = np.column_stack([keys[order], rows[order]])
        for layer, least in enumerate(LAYERS if "parallax" in astrometry else LAYERS[:1]):
            stars = stars[stars[:, 2 + astrometry["parallax"]] > least] if layer else stars
            if len(stars):
                part = _write(stars, folder, f"{layer}-0-{batch[0]}-{number}.npy", layer)
                pixels = coarsened(stars[:, 0].astype(np.int32), NARROWEST)
                written.append((part, *np.unique(pixels, return_counts=True)))
    return written


def _merged(parts: list[Part], folder: Path, tasks: Tasks) -> list[Part]:
    """Each round makes groups of parts into ones that lie side by side, as in a merge sort."""
    for step in range(1, math.ceil(math.log(len(parts) or 1, FAN_IN))):
        parts = sorted(parts, key=lambda part: part.marks[0])
        index = _index(parts)
        ended = np.sort(index["high"]).searchsorted(index["low"])
        if (np.arange(len(parts)) - ended).max(initial=0) < FAN_IN:
            break
        merges: list[tuple[Stars, Indices, str]] = []
        for start in range(0, len(parts), FAN_IN):
            group = Stars(folder, index[start : start + FAN_IN])
            marks = np.sort(np.concatenate([part.marks for part in parts[start : start + FAN_IN]]))
            cuts = np.unique([*marks[::_MARKS_A_PART], marks[-1] + 1])
            for ends in np.column_stack([cuts[:-1], cuts[1:]]):
                merges.append((group, ends, f"{parts[0].layer}-{step}-{len(merges)}.npy"))
        parts = list(tasks.map("Merging", _merge, merges))
        for name in index["name"]:
            (folder / name).unlink()
    return parts


def _merge(task: tuple[Stars, Indices, str]) -> Part:
    group, ends, name = task
    stars = group.read(ends)
    return _write(stars[stars[:, 0].argsort()], group.folder, name, group.index["layer"][0])


def _write(stars: Floats, folder: Path, name: str, layer: int) -> Part:
    with replacing(folder / name) as draft:
        np.save(draft, np.ascontiguousarray(stars))
    marks = np.append(stars[:: PART_ROWS // _MARKS_A_PART, 0], stars[-1, 0])
    return Part(name, int(layer), marks.astype(np.int64))


def _index(parts: Sequence[Part]) -> NDArray[Any]:
    entries = [(part.name, part.layer, part.marks[0], part.marks[-1]) for part in parts]
    return np.array(entries, [("name", "U24"), ("layer", "i4"), ("low", "i8"), ("high", "i8")])
