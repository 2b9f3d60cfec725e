"""Search a whole survey for star clusters, on Dask."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from starfold.cli._files import add_missing, path
from starfold.cli._options import add_settings
from starfold.cli.cluster import listing
from starfold.workflows._methods import FDR, TILE_SIZE

if TYPE_CHECKING:
    from astropy.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "catalog",
        type=path,
        nargs="+",
        metavar="CATALOG",
        help="a folder of Parquet or FITS files, a HATS catalogue, or files",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        required=True,
        metavar="OUT",
        help="found.fits also writes found_members.fits; a folder gets both tables. "
        "The same command resumes a search that was stopped",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    parser.add_argument(
        "--columns",
        metavar="A,B,C",
        help="columns to use (default: position, parallax and proper motion)",
    )
    add_missing(parser)
    parser.add_argument(
        "--fdr",
        type=float,
        default=FDR,
        metavar="RATE",
        help="the false-discovery rate over the whole search (default: %(default)s)",
    )
    parser.add_argument(
        "--tile-size",
        type=int,
        default=TILE_SIZE,
        metavar="STARS",
        help="split the tiles that have more field stars (default: %(default)s)",
    )
    add_settings(parser, "min_cluster_size=30")
    add_cluster_choice(parser)


def add_cluster_choice(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster")
    where.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="or start so many processes on this machine (default: one for each core)",
    )


def run(arguments: argparse.Namespace) -> None:
    from starfold.distributed.search import search_catalog
    from starfold.distributed.search._output import input_files, table_paths

    settings = dict(arguments.set)
    options: dict[str, Any] = {
        "catalog": arguments.catalog,
        "output": arguments.output,
        "columns": arguments.columns,
        "fdr": arguments.fdr,
        "tile_size": arguments.tile_size,
        "missing": arguments.missing,
        "client": arguments.scheduler,
        "workers": arguments.workers,
        "overwrite": arguments.overwrite,
    }
    if own := options.keys() & settings:
        raise ValueError(f"{own.pop()} is not a parameter of the method")
    options["verbose"] = True
    clusters, members = search_catalog(**options | settings)
    paths = table_paths(arguments.output, input_files(arguments.catalog)[0])
    print(*_describe(clusters, len(members)), sep="\n")
    print("Wrote the clusters to {}, and their members to {}".format(*paths))


def _describe(clusters: Table, members: int) -> list[str]:
    from starfold.io import provenance

    made = provenance(clusters)
    for column in clusters.columns[2:].values():
        column.format = {"significance": ".2f", "q_value": ".1e"}.get(column.name, ".3f")
    return [
        f"Columns:  {', '.join(made['columns'])}",
        f"Rows:     {made['rows']:,} ({members:,} in clusters, {made['stars'] - members:,} in the "
        f"field, {made['rows'] - made['stars']:,} incomplete)",
        f"Fields:   {made['tiles']:,} tiles, and {made['recentered']:,} around clusters on edges",
        f"Clusters: {len(clusters):,} of {made['candidates']:,} candidates, at a false-discovery "
        f"rate of {100 * made['fdr']:g}%",
        "",
        *(listing(clusters) if len(clusters) else []),
    ]
