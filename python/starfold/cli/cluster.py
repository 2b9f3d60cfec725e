"""Find the clusters in a catalogue."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from starfold.cli._options import add_catalog_options, check_outputs, path

if TYPE_CHECKING:
    from starfold.workflows import Clustering

_LISTED = 30
_CRITERIA = {"bic": "BIC", "elbow": "the elbow", "fukuyama_sugeno": "the Fukuyama-Sugeno index"}
_NOTHING_FOUND = {
    "hdbscan": "If one cluster fills the field, try --method dbscan --set eps=1",
    "dbscan": "Try a larger --set eps, or a smaller min_samples.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=path, metavar="FILE", help="FITS, VOTable, ECSV or CSV")
    add_catalog_options(parser)


def run(arguments: argparse.Namespace) -> None:
    deliver(fit(arguments.file, arguments), arguments, names={})


def fit(source: Path, arguments: argparse.Namespace) -> Clustering:
    """Check the outputs, then read and cluster the catalogue."""
    from starfold.io import read
    from starfold.io._write import check_format

    check_outputs(arguments, source)
    table = read(source)
    if arguments.output:
        check_format(arguments.output, table)

    from starfold.workflows import cluster_catalog

    parameters = {"verbose": True, **dict(arguments.set)}
    return cluster_catalog(
        table,
        arguments.columns,
        method=arguments.method,
        errors=arguments.errors,
        weights=arguments.weights,
        **parameters,
    )


def deliver(result: Clustering, arguments: argparse.Namespace, names: Mapping[int, str]) -> None:
    """Write the outputs, then print the summary, so that a closed pipe loses no file."""
    from starfold.io import write

    lines = _describe(result, names)
    if arguments.output:
        write(result.table, arguments.output, overwrite=arguments.overwrite)
        lines.append(f"Wrote the labelled table to {arguments.output}")
    else:
        lines.append("Add -o OUT to save each row's cluster.")
    if arguments.plot:
        from starfold import plot

        figure = plot.cluster_panels(result.table, result.summary.meta["columns"], names=names)
        plot.save(figure, arguments.plot, overwrite=arguments.overwrite)
        lines.append(f"Wrote the figure to {arguments.plot}")
    print(*lines, sep="\n")


def _describe(result: Clustering, names: Mapping[int, str]) -> list[str]:
    table, summary, _ = result
    incomplete, members = table["cluster"].mask.sum(), summary["n_members"].sum()
    settings = [f"{k}={v}" for k, v in summary.meta["parameters"].items() if k != "verbose"]
    lines = [
        f"Columns:  {', '.join(summary.meta['columns'])}",
        f"Method:   {summary.meta['method']} ({', '.join(settings)})",
        f"Rows:     {len(table):,} ({members:,} in clusters, "
        f"{len(table) - members - incomplete:,} in the field, {incomplete:,} incomplete)",
        f"Clusters: {len(summary):,}",
        "",
    ]
    if (sweep := summary.meta.get("sweep")) is not None:
        counts, criterion = sweep.columns[0], _CRITERIA[sweep.meta["criterion"]]
        lines.insert(2, f"Count:    chosen from {counts.min()} to {counts.max()} by {criterion}")
    if not len(summary):
        return [*lines, _NOTHING_FOUND.get(summary.meta["method"], "Every row is in the field.")]
    listed = summary[:_LISTED]
    if names:
        listed["name"] = [names.get(label, "") for label in listed["cluster"]]
    lines += [line.rstrip() for line in listed.pformat(max_lines=-1, max_width=-1)]
    if len(summary) > _LISTED:
        lines.append(f"... and {len(summary) - _LISTED:,} smaller")
    return [*lines, ""]
