"""Map a catalogue, or a stack of spectra or images, into a few dimensions."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from starfold.cli._options import (
    add_options,
    check_outputs,
    method_line,
    parameters,
    path,
    write_outputs,
)
from starfold.workflows._methods import EMBEDDINGS

if TYPE_CHECKING:
    from astropy.table import Table

    from starfold.workflows import Embedding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=path, metavar="FILE", help="FITS, VOTable, ECSV, CSV, .npy or .npz"
    )
    add_options(parser, EMBEDDINGS, "the spectra or images, or else the astrometry", "pca")
    parser.add_argument(
        "--color", "--colour", metavar="COLUMN", help="a column to colour FIGURE by"
    )


def run(arguments: argparse.Namespace) -> None:
    from starfold.io import read
    from starfold.io._write import check_format

    if arguments.color and not arguments.plot:
        raise ValueError("--color colours the figure; add --plot FIGURE")
    check_outputs(arguments, arguments.file)
    table = read(arguments.file, images=True)
    arrays = [name for name in table.meta.pop("arrays", []) if table[name].ndim > 1]
    if arrays:  # A file's bare arrays are its data, not columns to copy; this stands for them.
        table.add_column(range(len(table)), index=0, name="index", rename_duplicate=True)
    if arguments.output:
        check_format(arguments.output, _without(table, arrays))
    if arguments.color:
        from starfold.plot._embedding import color_column

        arguments.color = color_column(table, arguments.color)

    from starfold.workflows import embed_catalog

    settings, method = dict(arguments.set), arguments.method
    if method == "lle":  # The estimator's own name for its variants.
        method = str(settings.pop("method", method))
    result = embed_catalog(
        table, arguments.columns, method=method, errors=arguments.errors, **parameters(settings)
    )
    mapped = _without(result.table, arrays)
    written = write_outputs(
        arguments, mapped, lambda plot: plot.embedding_panels(mapped, arguments.color), "position"
    )
    print(*_describe(result), "", *written, sep="\n")


def _without(table: Table, arrays: list[str]) -> Table:
    table = table.copy(copy_data=False)
    table.remove_columns(arrays)
    return table


def _describe(result: Embedding) -> list[str]:
    table, summary, model = result
    lines = [
        f"Columns:  {', '.join(summary['columns'])} ({summary['features']:,} values a row)",
        method_line(summary),
        f"Rows:     {len(table):,} ({table['embed_1'].mask.sum():,} incomplete)",
    ]
    if hasattr(model, "explained_variance_ratio_"):
        shares = model.explained_variance_ratio_
        listed = ", ".join(f"{share:.2%}" for share in shares[:6]) + ", ..." * (len(shares) > 6)
        lines.append(f"Variance: {shares.sum():.2%} ({listed})")
    if (trust := summary["trustworthiness"]) >= 0:
        lines.append(
            f"Trust:    {trust:.3f} (1: every neighbour on the map is a true one; 0.5: chance)"
        )
    return lines
