"""The search, from files to its two tables."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Column, Table

from starfold._parameters import real
from starfold._types import Floats
from starfold._version import __version__
from starfold.distributed._client import connect
from starfold.distributed.search._finder import Finder
from starfold.distributed.search._merge import q_values, share_out, without_repeats
from starfold.distributed.search._output import Output, input_files
from starfold.distributed.search._source import Source
from starfold.distributed.search._sweep import Sweep
from starfold.distributed.search._tasks import Tasks
from starfold.distributed.search._views import View
from starfold.io import record
from starfold.io._listing import Paths
from starfold.io._missing import Missing
from starfold.io._survey import unjudged
from starfold.io.columns import column_values
from starfold.workflows._methods import FDR, TILE_SIZE
from starfold.workflows._prepared import Names
from starfold.workflows._results import make_room
from starfold.workflows._summary import summarize


class SkySearch(NamedTuple):
    """What `search_catalog` returns. `starfold.io.provenance` of either table tells how.

    Attributes
    ----------
    clusters : astropy.table.Table
        A row for each, largest first: ``cluster``, ``n_members``, ``significance`` in its own
        field, ``q_value``, the ``radius`` that holds half of its members, and the mean of each
        column used.
    members : astropy.table.Table
        Their stars with the input's columns, plus ``cluster`` and ``probability``.
    """

    clusters: Table
    members: Table


def search_catalog(
    catalog: Paths,
    output: str | os.PathLike[str] | None = None,
    columns: Names = None,
    *,
    fdr: float = FDR,
    tile_size: int = TILE_SIZE,
    missing: Missing = None,
    client: Any = None,
    workers: int | None = None,
    overwrite: bool = False,
    verbose: bool = False,
    **parameters: Any,
) -> SkySearch:
    """Find the star clusters in a survey of any size, a HEALPix tile at a time.

    Parameters
    ----------
    catalog : str or path-like, or a list of them
        A folder of Parquet or FITS files in any order, a HATS catalogue, a file or a pattern.
    output : str or path-like, optional
        A table's name, such as ``found.fits``, which ``found_members.fits`` joins; or a folder for
        both. Finished tiles are kept beside them, so the same call resumes a killed search.
    columns : str or sequence of str, optional
        By default position, parallax and proper motion. They must include the position.
    fdr : float, default=0.05
        The false-discovery rate: the share of the reported clusters that may be expected by chance.
    tile_size : int, default=80000
        Tiles with more field stars, margins included, are split.
    missing : optional
        Values that stand for a missing one, as for `read`.
    client : distributed.Client or str, optional
        A client or a scheduler's address, whose workers can reach `catalog` and `output`. By
        default the current client, or else a cluster that is started on this machine.
    workers : int, optional
        Start that cluster with so many processes; by default one for each core.
    overwrite : bool, default=False
        Whether tables that this same search did not write may be replaced.
    verbose : bool, default=False
        Whether to show progress.
    **parameters
        Of `HDBSCAN`, such as ``min_cluster_size``, with the defaults of `cluster_catalog`.

    Returns
    -------
    SkySearch
        The table of clusters, and that of their members.

    Raises
    ------
    ValueError
        If a file, column or parameter is unusable, naming it.
    OSError
        If the output exists or cannot be written, or the scheduler cannot be reached.
    """
    if not 0 < (fdr := real("fdr", fdr)) <= 1:
        raise ValueError(f"fdr must be above 0 and at most 1, but is {fdr}")
    source = Source(input_files(catalog), columns, missing)
    finder = Finder(source.columns, source.astrometry, parameters, tile_size)
    settings = {"columns": source.columns, "missing": missing, "tile_size": finder.tile_size}
    settings["parameters"] = finder.parameters
    with ExitStack() as opened:
        place = Path(output or opened.enter_context(tempfile.TemporaryDirectory()))
        out = Output(
            place, source.files, settings | {"input": source.state(), "version": __version__}
        )
        if output:
            out.check(source.header, fdr, overwrite)
        tasks = Tasks(opened.enter_context(connect(client, workers)), verbose)
        pieces = source.pieces(tasks)
        out.begin()
        views, counts = Sweep(source, pieces, finder, out.folder, tasks).run()

        views = share_out(without_repeats(views), finder.smallest)
        q = q_values([view.significance for view in views], counts["tiles"] + counts["recentered"])
        found = views[: np.count_nonzero(q <= fdr)]
        rows = np.concatenate([np.empty(0, np.int64), *(view.rows for view in found)])
        members = source.rows(pieces, np.sort(rows), tasks)[rows.argsort().argsort()]
        result = _tables(found, q, members, source.columns)
        counts |= {"rows": sum(piece.rows for piece in pieces), "candidates": len(views)}
        for table in result:
            record(table, job="search", fdr=fdr, **settings, **counts)
        if output:
            out.finish(*result, fdr, overwrite)
    return result


def _tables(views: list[View], q: Floats, members: Table, columns: list[str]) -> SkySearch:
    """`members` holds the stars of each view in turn."""
    sizes = np.array([len(view.rows) for view in views], int)
    by_size = np.argsort(-sizes, kind="stable")
    labels = np.repeat(by_size.argsort(), sizes)
    figures: dict[str, Any] = {
        "significance": [view.significance for view in views],
        "q_value": q,
        "radius": [view.radius for view in views],
    }
    figures = {name: np.array(column)[by_size] for name, column in figures.items()}
    values = column_values(members, columns)  # While they are still judged as the whole catalogue.
    clusters = summarize(unjudged(members), values, labels, figures)
    clusters["radius"].unit = "deg"
    for column in clusters.itercols():
        column.format = None

    chances = np.concatenate([[], *(view.probabilities for view in views)])
    make_room(members, "cluster|probability")
    members["cluster"] = Column(labels, description="Cluster number")
    members["probability"] = Column(chances, description="Probability of belonging to it")
    return SkySearch(clusters, members[np.lexsort([-chances, labels])])
