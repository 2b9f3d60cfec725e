"""The options that choose a job's columns, preparation and method."""

from __future__ import annotations

import argparse
import ast
from collections.abc import Collection
from typing import Any

from starfold.workflows._methods import EMBEDDINGS, NORMALIZATIONS, SCALINGS, STEPS, method_name

_MOST_BINS = 1_000_000


def add_preparation(parser: argparse.ArgumentParser, columns: str) -> None:
    """Add the choice of columns and of their scaling. `columns` describes the default ones."""
    parser.add_argument("--columns", metavar="A,B,C", help=f"columns to use (default: {columns})")
    parser.add_argument(
        "--scale",
        type=method_name,
        choices=SCALINGS,
        metavar="HOW",
        help="%(choices)s (default: robust, or none for pixels)",
    )
    parser.add_argument(
        "--clip",
        type=float,
        metavar="SIGMAS",
        help="measure the scales only on the values within this many standard deviations",
    )
    parser.add_argument(
        "--normalize",
        "--normalise",
        nargs="?",
        const=NORMALIZATIONS[0],
        choices=NORMALIZATIONS,
        metavar="HOW",
        help="divide each spectrum or image by its %(choices)s (if not named: %(const)s)",
    )
    parser.add_argument(
        "--grid",
        type=_grid,
        metavar="FIRST,LAST,STEP",
        help="resample the spectra to these wavelengths, in the unit of their own",
    )


def add_method(
    parser: argparse.ArgumentParser, methods: Collection[str], errors: str, default: str = ""
) -> None:
    """Add the choice of method, of which those in `errors` take errors.

    The first is the default, unless `default` describes how the job chooses.
    """
    parser.add_argument(
        "--method",
        type=method_name,
        choices=methods,
        default=None if default else next(iter(methods)),
        metavar="NAME",
        help=f"%(choices)s (default: {default or '%(default)s'})",
    )
    parser.add_argument(
        "--errors",
        metavar="A,B,C",
        help=f"for {errors}: each column's error column, or auto to find them by name",
    )
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser, example: str = "n_jobs=4") -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help=f"parameters of the method, such as {example}",
    )


def add_embedding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embed",
        type=method_name,
        choices=EMBEDDINGS,
        metavar="NAME",
        help="work in the map that this method of starfold embed makes; "
        "give its parameters as in --set embed.n_components=5",
    )


def job_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """A job's keywords: those of the preparation that were given, and the settings."""
    settings, given = dict(arguments.set), vars(arguments)
    if own := {"table", "columns", "method", *STEPS} & set(settings):
        raise ValueError(f"{own.pop()} is not a parameter of the method")
    steps = {name: given[name] for name in STEPS if given.get(name) is not None}
    bars = {"verbose": True} | ({"embed__verbose": True} if "embed" in steps else {})
    return steps | bars | settings


def method_line(meta: dict[str, Any]) -> str:
    settings = [f"{key}={value}" for key, value in meta["parameters"].items() if key != "verbose"]
    return f"Method:   {meta['method']} ({', '.join(settings)})"


def _grid(text: str) -> Any:
    import numpy as np

    try:
        first, last, step = map(float, text.split(","))
        steps = (last - first) / step + 1e-6
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"expected FIRST,LAST,STEP, got {text!r}") from None
    if not (step > 0 and 1 <= steps <= _MOST_BINS):
        raise argparse.ArgumentTypeError(f"{text} must rise by 1 to {_MOST_BINS:,} steps")
    return first + step * np.arange(int(steps) + 1)


def _setting(text: str) -> tuple[str, Any]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    key = key.replace("-", "_").replace(".", "__")
    try:
        return key, ast.literal_eval(value.capitalize())  # Also true, false and none.
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):  # It raises all five.
        return key, value
