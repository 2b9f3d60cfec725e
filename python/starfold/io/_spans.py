"""Cutting a file into spans that can be read alone, each as a few tables of bounded size."""

from __future__ import annotations

import io
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from astropy.table import Table

from starfold.io import _arrays, _fits, _hdf5, _parquet, _stretches
from starfold.io._options import Options, Span
from starfold.io._read import content_format, opened, parse

_CUTTERS: dict[str, tuple[Callable[..., Iterable[Span]], Callable[..., Iterator[Table]]]] = {
    "fits": (_fits.spans, _fits.tables),
    "hdf5": (_hdf5.spans, _hdf5.tables),
    "npy": (_arrays.spans, _arrays.tables),
    "parquet": (_parquet.spans, _parquet.tables),
    "text": (_stretches.spans, _stretches.tables),
}


def spans_of(path: Path, options: Options, most: int | None = None) -> list[Span | None]:
    """None stands for the whole of a file that is small, or of a kind that cannot be cut."""
    with opened(path) as stream:
        kind, is_compressed = content_format(stream), not isinstance(stream, io.BufferedReader)
        if kind not in _CUTTERS or (kind != "parquet" and fits_in(path, stream, options.size)):
            return [None]
        spans = list(islice(_CUTTERS[kind][0](stream, options), most))
    if is_compressed and spans:  # To reach a later span, all before it must be unpacked.
        return [spans[0]._replace(stop=spans[-1].stop)]
    return [*spans] or [None]


def fits_in(path: Path, stream: BinaryIO, size: int) -> bool:
    """Whether the file that was opened as `stream` is likely to unpack to at most `size` bytes."""
    return path.stat().st_size * (1 if isinstance(stream, io.BufferedReader) else 10) <= size


def tables_of(path: Path, span: Span | None, options: Options) -> Generator[Table]:
    """The rows as they are stored, in at least one table, with at least the chosen columns."""
    with opened(path, span.line if span else 0) as stream:
        yield from _tables(stream, span, options)


def _tables(stream: BinaryIO, span: Span | None, options: Options) -> Iterator[Table]:
    if span is None:
        return iter([parse(stream, images=options.images, named=options.names is not None)])
    return _CUTTERS[content_format(stream)][1](stream, span, options)
