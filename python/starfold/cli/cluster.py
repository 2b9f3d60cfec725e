"""Find the clusters in a catalogue."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from starfold.cli._files import add_input, add_outputs, read_input, write_outputs
from starfold.cli._options import (
    add_embedding,
    add_method,
    add_preparation,
    job_options,
    method_line,
)
from starfold.workflows._methods import METHODS

if TYPE_CHECKING:
    from astropy.table import Table

    from starfold.workflows import Clustering

_LISTED = 30
_CRITERIA = {"bic": "BIC", "elbow": "the elbow", "fukuyama_sugeno": "the Fukuyama-Sugeno index"}
_NOTHING_FOUND = {
    "hdbscan": "Nothing is significant. --set cluster_selection_method=leaf lists untested groups.",
    "dbscan": "No one eps parts clusters from the field. Try --method hdbscan, or --set eps.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_cluster_options(parser)


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    add_preparation(parser, "position, parallax and proper motion, or else the spectra or images")
    add_embedding(parser)
    add_method(parser, METHODS, "xd, som and --resample")
    parser.add_argument("--weights", metavar="COLUMN", help="a column of sample weights")
    parser.add_argument(
        "--resample",
        type=int,
        nargs="?",
        const=50,
        default=0,
        metavar="RUNS",
        help="add membership probabilities, from RUNS (50) fits within the stars' errors",
    )
    add_outputs(parser)


def run(arguments: argparse.Namespace) -> None:
    deliver(fit(arguments), arguments, names={})


def fit(arguments: argparse.Namespace) -> Clustering:
    table = read_input(arguments, images=bool(arguments.embed))

    from starfold.workflows import cluster_catalog

    return cluster_catalog(
        table,
        arguments.columns,
        method=arguments.method,
        resample=arguments.resample,
        **job_options(arguments),
    )


def deliver(result: Clustering, arguments: argparse.Namespace, names: Mapping[int, str]) -> None:
    """Write the outputs, then print the summary, so that a closed pipe loses no file."""
    table, columns = result.table, result.summary.meta["columns"]

    drawn = columns if table[columns[0]].ndim == 1 else result.recipe.preparation.axes
    if arguments.plot and drawn is not columns and not arguments.embed:
        raise ValueError("clusters of spectra or images are drawn on a map; add --embed pca")

    def draw(plot: Any) -> Any:
        return plot.cluster_panels(table, drawn, names=names)

    written = write_outputs(arguments, table, draw, "cluster", result.recipe)
    print(*_describe(result, names), *written, sep="\n")


def _describe(result: Clustering, names: Mapping[int, str]) -> list[str]:
    table, summary, _ = result
    incomplete, members = table["cluster"].mask.sum(), summary["n_members"].sum()
    lines = [
        f"Columns:  {', '.join(summary.meta['columns'])}",
        method_line(summary.meta),
        f"Rows:     {len(table):,} ({members:,} in clusters, "
        f"{len(table) - members - incomplete:,} in the field, {incomplete:,} incomplete)",
        f"Clusters: {len(summary):,}",
        "",
    ]
    if (sweep := summary.meta.get("sweep")) is not None:
        counts, criterion = sweep.columns[0], _CRITERIA[sweep.meta["criterion"]]
        lines.insert(2, f"Count:    chosen from {counts.min()} to {counts.max()} by {criterion}")
    if summary.meta["parameters"].get("eps") == "auto":
        lines.insert(2, f"Radius:   eps={result.model.eps_:.4g}")
    if not len(summary):
        return [*lines, _NOTHING_FOUND.get(summary.meta["method"], "Every row is in the field.")]
    if names:
        summary = summary.copy()
        summary["name"] = [names.get(label, "") for label in summary["cluster"]]
    return lines + listing(summary)


def listing(clusters: Table) -> list[str]:
    """The largest clusters, as lines to print."""
    lines = [line.rstrip() for line in clusters[:_LISTED].pformat(max_lines=-1, max_width=-1)]
    if len(clusters) > _LISTED:
        lines.append(f"... and {len(clusters) - _LISTED:,} smaller")
    return [*lines, ""]
