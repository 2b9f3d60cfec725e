"""Files that need not fit in memory, as one table."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import reduce
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeAlias

from astropy.table import Table

from starfold._parameters import integer
from starfold.io._listing import Paths, list_files
from starfold.io._missing import Missing, declarations
from starfold.io._options import Options
from starfold.io._pieces import Piece, Schema, labelled, stamp_of
from starfold.io._read import content_format, given_names, opened, read
from starfold.io._sentinels import report
from starfold.io._spans import fits_in, spans_of, tables_of
from starfold.io._survey import Survey
from starfold.io.columns import select_columns

#: Adds up the surveys of pieces, in order.
Surveyor: TypeAlias = Callable[[list[Piece]], Survey]

_PIECE_BYTES = 2**25


def _survey_in_turn(pieces: list[Piece]) -> Survey:
    return reduce(Survey.plus, map(Piece.survey, pieces))


class Catalog:
    """A table in one file or many, which is read a piece at a time.

    Estimators take it as they take a Dask data frame. Iterating over it gives astropy tables of
    consecutive rows, with the names, units, types and gaps that `read` would give the whole.
    ``catalog["w"]`` and ``catalog[["a", "b"]]`` are the same rows with fewer columns.

    Parameters
    ----------
    source : str or path-like, or a list of them
        A file, a folder of files, a pattern such as ``"gaia/*.fits"``, or a HATS catalogue.
    columns : str or sequence of str, optional
        In any letter case; by default all.
    complete : bool, default=False
        Whether to pass over the rows with a missing or infinite value in any of those columns.
    missing, names, images
        As for `read`.
    piece_size : int, default=2**25
        About how many bytes to read at a time.

    Attributes
    ----------
    files : list of pathlib.Path
    colnames : list of str
        The chosen columns, as the first file spells them.
    header : astropy.table.Table
        Those columns with their units, and no rows.
    """

    def __init__(
        self,
        source: Paths,
        columns: str | Sequence[str] | None = None,
        *,
        complete: bool = False,
        missing: Missing = None,
        names: str | Sequence[str] | None = None,
        images: bool = False,
        piece_size: int = _PIECE_BYTES,
    ) -> None:
        self.files = [path.absolute() for path in list_files(source)]
        options = Options(integer("piece_size", piece_size, 1), given_names(names), images)
        root = (
            None if isinstance(source, list | tuple) else Path(str(source)).expanduser().absolute()
        )
        root = root if root in self.files[0].parents else None
        header = _header(self.files[0], root, options)
        self.colnames = header.colnames if columns is None else select_columns(header, columns)
        self.header: Table = header[self.colnames]
        self._schema = Schema(
            options if columns is None else options._replace(columns=self.colnames),
            {name: header[name].info.unit for name in self.colnames},
            declarations(header, missing),
            complete,
            root,
        )
        self._pieces: list[Piece] = []  # Shared with its selections.
        self._is_column = False

    def __getitem__(self, columns: str | Sequence[str]) -> Catalog:
        chosen = copy(self)
        chosen._is_column = isinstance(columns, str)
        listed = [columns] if isinstance(columns, str) else columns
        chosen.colnames = select_columns(self.header, listed)
        chosen.header = self.header[chosen.colnames]
        return chosen

    def __iter__(self) -> Iterator[Table]:
        for piece in self.pieces():
            yield from piece.tables(self.colnames)

    def __repr__(self) -> str:
        more = f" and {len(self.files) - 1:,} more" * (len(self.files) > 1)
        return f"<Catalog of {', '.join(self.colnames)} in {self.files[0]}{more}>"

    def pieces(self, surveyor: Surveyor = _survey_in_turn) -> list[Piece]:
        """The pieces in order. The first call reads them all, to settle types and sentinels."""
        if self._pieces:
            return self._pieces
        schema = self._schema
        stamps = [(path, stamp_of(path)) for path in self.files]
        pieces = [
            Piece(path, span, schema, stamp)
            for path, stamp in stamps
            for span in spans_of(path, schema.options)
        ]
        survey = surveyor(pieces)
        if mixed := frozenset(name for name, kind in survey.kinds.items() if kind.is_mixed):
            schema = replace(schema, options=schema.options._replace(as_text=mixed))
            survey = surveyor([replace(piece, schema=schema) for piece in pieces])
        kinds, masked, kept = survey.conclude()
        report(masked, kept)
        schema = replace(schema, kinds=kinds)
        places = zip(pieces, survey.rows, accumulate(survey.rows, initial=0), strict=False)
        self._pieces[:] = [replace(p, schema=schema, rows=n, offset=at) for p, n, at in places]
        return self._pieces

    def to_delayed(self) -> list[Any]:
        """A ``dask.delayed`` table for each piece."""
        from starfold.distributed._blocks import partitions

        return partitions(self).parts


def in_parts(source: Paths, **how: Any) -> Catalog | list[Table]:
    """A lone file that is small, or that cannot be cut, is read once, as one table."""
    first, *others = list_files(source)
    options = Options(_PIECE_BYTES // 16, given_names(how.get("names")), how.get("images", False))
    with opened(first) as stream:
        kind = content_format(stream)
        # Parquet packs its rows too tightly for its size to say much.
        is_small = fits_in(first, stream, options.size if kind == "parquet" else _PIECE_BYTES)
    is_lone = not others and not Path(str(source)).is_dir()
    if is_lone and (is_small or spans_of(first, options, 1) == [None]):
        return [read(first, **how)]
    # A model's work takes memory by the row, while each piece takes time by the column.
    cell_bytes = 32 if kind == "text" else 8
    share = min(max(len(_header(first, None, options).columns), 4) * cell_bytes / 256, 1)
    return Catalog(source, **how, piece_size=int(share * _PIECE_BYTES))


def _header(path: Path, root: Path | None, options: Options) -> Table:
    options = options._replace(size=min(options.size, 2**20))
    with warnings.catch_warnings(action="ignore"):  # Reading the rows repeats them.
        (span,) = spans_of(path, options, 1)
        with closing(tables_of(path, span, options)) as tables:
            return labelled(next(tables), path, root, options)[:0].copy()
