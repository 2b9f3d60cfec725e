"""The options that every command on a catalogue shares."""

from __future__ import annotations

import argparse
import ast
from pathlib import Path
from typing import Any

from starfold.workflows._methods import METHODS, method_name


def add_catalog_options(parser: argparse.ArgumentParser) -> None:
    """Add the choice of columns, method and outputs."""
    parser.add_argument(
        "--columns",
        metavar="A,B,C",
        help="columns to use (default: position, parallax and proper motion)",
    )
    parser.add_argument(
        "--method",
        type=method_name,
        choices=METHODS,
        default="hdbscan",
        metavar="NAME",
        help="%(choices)s (default: %(default)s)",
    )
    parser.add_argument(
        "--errors",
        metavar="A,B,C",
        help="for xd and som: each column's error column, or auto to find them by name",
    )
    parser.add_argument("--weights", metavar="COLUMN", help="a column of sample weights")
    parser.add_argument(
        "--set",
        type=_setting,
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="parameters of the method, such as min_samples=20",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        metavar="OUT",
        help="write the labelled table (.fits, .vot, .ecsv or .csv)",
    )
    parser.add_argument(
        "--plot", type=path, metavar="FIGURE", help="write a figure (.png, .pdf or .svg)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace OUT and FIGURE")


def path(text: str) -> Path:
    """Parse a file name. Shells leave the tilde of ``--plot=~/a.png`` alone."""
    return Path(text).expanduser()


def check_outputs(arguments: argparse.Namespace, source: Path) -> None:
    """Refuse an output that could not be written, before any long work."""
    from starfold.io._write import check_destination, check_format

    for target in filter(None, [arguments.output, arguments.plot]):
        if target.exists() and target.samefile(source):
            raise ValueError(f"{target} is the input, which is never replaced; choose another name")
        check_destination(target, overwrite=arguments.overwrite)
    if arguments.output:
        check_format(arguments.output)
    if arguments.plot:
        from starfold.plot import figure_format

        figure_format(arguments.plot)


def _setting(text: str) -> tuple[str, Any]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    if key in ("table", "columns", "method", "errors", "weights"):
        raise argparse.ArgumentTypeError(f"{key} is not a parameter of the method")
    key = key.replace("-", "_")
    try:
        return key, ast.literal_eval(value.capitalize())  # Also true, false and none.
    except (ValueError, SyntaxError):
        return key, value
