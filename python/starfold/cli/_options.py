"""The options that every command on a catalogue shares."""

from __future__ import annotations

import argparse
import ast
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from starfold.workflows._methods import method_name


def add_options(
    parser: argparse.ArgumentParser, methods: Collection[str], columns: str, errors: str
) -> None:
    """Add the choice of columns, method and outputs. The first method is the default."""
    parser.add_argument("--columns", metavar="A,B,C", help=f"columns to use (default: {columns})")
    parser.add_argument(
        "--method",
        type=method_name,
        choices=methods,
        default=next(iter(methods)),
        metavar="NAME",
        help="%(choices)s (default: %(default)s)",
    )
    parser.add_argument(
        "--errors",
        metavar="A,B,C",
        help=f"for {errors}: each column's error column, or auto to find them by name",
    )
    parser.add_argument(
        "--set",
        type=_setting,
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="parameters of the method, such as n_jobs=4",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        metavar="OUT",
        help="write the table with the results (.fits, .vot, .ecsv or .csv)",
    )
    parser.add_argument(
        "--plot", type=path, metavar="FIGURE", help="write a figure (.png, .pdf or .svg)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace OUT and FIGURE")


def path(text: str) -> Path:
    """Parse a file name. Shells leave the tilde of ``--plot=~/a.png`` alone."""
    return Path(text).expanduser()


def parameters(settings: dict[str, Any]) -> dict[str, Any]:
    """The estimator's parameters, from those of ``--set``."""
    if own := {"table", "columns", "method", "errors", "weights"} & set(settings):
        raise ValueError(f"{own.pop()} is not a parameter of the method")
    return {"verbose": True} | settings


def write_outputs(
    arguments: argparse.Namespace, table: Any, draw: Callable[[Any], Any], result: str
) -> list[str]:
    """Write OUT, and the figure that `draw` makes with the plot module; return what to print."""
    from starfold.io import write

    lines = [f"Add -o OUT to save each row's {result}."]
    if arguments.output:
        write(table, arguments.output, overwrite=arguments.overwrite)
        lines = [f"Wrote the table, with each row's {result}, to {arguments.output}"]
    if arguments.plot:
        from starfold import plot

        plot.save(draw(plot), arguments.plot, overwrite=arguments.overwrite)
        lines.append(f"Wrote the figure to {arguments.plot}")
    return lines


def method_line(meta: dict[str, Any]) -> str:
    settings = [f"{key}={value}" for key, value in meta["parameters"].items() if key != "verbose"]
    return f"Method:   {meta['method']} ({', '.join(settings)})"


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
    key = key.replace("-", "_")
    try:
        return key, ast.literal_eval(value.capitalize())  # Also true, false and none.
    except (ValueError, SyntaxError):
        return key, value
