"""The files that every command reads and writes."""

from __future__ import annotations

import argparse
import gc
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from astropy.table import Table


def path(text: str) -> Path:
    """Parse a file name. Shells leave the tilde of ``--plot=~/a.png`` alone."""
    return Path(text).expanduser()


def add_input(
    parser: argparse.ArgumentParser, what: str = "a catalogue, or a stack of spectra or images"
) -> None:
    """Add FILE, and the options of `read_input`."""
    parser.add_argument("file", type=path, metavar="FILE", help=what)
    add_missing(parser)
    parser.add_argument(
        "--names", metavar="A,B,C", help="the names of the columns, for text with no usable header"
    )


def add_missing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--missing",
        type=_sentinels,
        action="extend",
        metavar="[COLUMN=]A,B",
        help="values that stand for a missing one, such as --missing=-999 or --missing feh=9.99",
    )


def add_table_output(parser: argparse.ArgumentParser) -> None:
    """Add the options of `write_table`."""
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        metavar="OUT",
        help="write the table with the results (.fits, .parquet, .vot, .ecsv or .csv)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    parser.set_defaults(plot=None, save=None)


def add_outputs(parser: argparse.ArgumentParser) -> None:
    """Add the options of `write_outputs`."""
    add_table_output(parser)
    parser.add_argument(
        "--plot", type=path, metavar="FIGURE", help="write a figure (.png, .pdf or .svg)"
    )
    parser.add_argument(
        "--save", type=path, metavar="MODEL", help="write the model, for starfold apply"
    )


def read_input(arguments: argparse.Namespace, images: bool = False) -> Table:
    """Read FILE. Any output that could not be written is refused first, before long work."""
    from starfold.io import read

    _check_outputs(arguments, [arguments.file])
    return _as_input(read(arguments.file, **_reading(arguments), images=images), arguments)


class InputParts:
    """The same as tables of bounded size, for a FILE that may be large, or be many files."""

    def __init__(self, arguments: argparse.Namespace, images: bool) -> None:
        from starfold.io._catalog import in_parts
        from starfold.io._listing import is_listed, list_files

        _check_outputs(arguments, list_files(arguments.file))
        if (output := arguments.output) and is_listed(output, arguments.file):
            raise ValueError(f"{output} would become part of the input; write it in another folder")
        self._arguments = arguments
        self._tables = in_parts(arguments.file, **_reading(arguments), images=images)

    def __iter__(self) -> Iterator[Table]:
        from tqdm import tqdm

        rows = sum(p.rows for p in self._tables.pieces()) if hasattr(self._tables, "pieces") else 0
        with tqdm(
            total=rows, unit=" rows", unit_scale=True, delay=1, leave=False, disable=not rows
        ) as bar:
            offset = 0
            for count, table in enumerate(self._tables, start=1):
                if count % 4 == 0:  # Tables hold cycles, and the command seldom collects those.
                    gc.collect()
                yield _as_input(table.copy(copy_data=False), self._arguments, offset)
                offset += len(table)
                bar.update(len(table))


def _reading(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"missing": arguments.missing, "names": vars(arguments).get("names")}


def _as_input(table: Table, arguments: argparse.Namespace, offset: int = 0) -> Table:
    import numpy as np

    from starfold.io import record
    from starfold.io._write import check_format

    if _bare_arrays(table):
        rows = offset + np.arange(len(table))
        table.add_column(rows, index=0, name="index", rename_duplicate=True)
    if arguments.output and not offset:
        check_format(arguments.output, without_arrays(table))
    record(table, input=arguments.file.name, missing=arguments.missing or [])
    return table


def write_outputs(
    arguments: argparse.Namespace, table: Table, draw: Callable[[Any], Any], result: str, model: Any
) -> list[str]:
    """Write OUT, MODEL and the figure that `draw` makes with the plot module; say what was done."""
    import starfold

    lines = [write_table(arguments, table, result)]
    if arguments.save:
        starfold.save(model, arguments.save)
        lines.append(f"Wrote the model to {arguments.save}")
    if arguments.plot:
        starfold.plot.save(draw(starfold.plot), arguments.plot, overwrite=arguments.overwrite)
        lines.append(f"Wrote the figure to {arguments.plot}")
    return lines


def write_table(arguments: argparse.Namespace, table: Table, result: str) -> str:
    """Write OUT, in which each row has gained a `result`; say what was done."""
    from starfold.io import write

    if arguments.output:
        write(without_arrays(table), arguments.output, overwrite=arguments.overwrite)
    return written(arguments, result)


def written(arguments: argparse.Namespace, result: str) -> str:
    if not arguments.output:
        return f"Add -o OUT to save each row's {result}."
    return f"Wrote the table, with each row's {result}, to {arguments.output}"


def without_arrays(table: Table) -> Table:
    """A file's bare arrays are its data, not columns to copy; the column index stands for them."""
    table = table.copy(copy_data=False)
    table.remove_columns(_bare_arrays(table))
    table.meta.pop("arrays", None)
    return table


def _bare_arrays(table: Table) -> list[str]:
    return [
        c.name for c in table.itercols() if c.ndim > 1 and c.name in table.meta.get("arrays", ())
    ]


def _check_outputs(arguments: argparse.Namespace, inputs: list[Path]) -> None:
    from starfold.io._write import check_destination, check_format

    targets = list(filter(None, [arguments.output, arguments.plot, arguments.save]))
    sources = [*inputs, *filter(None, [getattr(arguments, "model", None)])]
    for target in targets:
        if target.exists() and any(map(target.samefile, sources)):
            raise ValueError(f"{target} is the input, which is never replaced; choose another name")
        check_destination(target, overwrite=arguments.overwrite)
    for first, second in combinations(targets, 2):
        if first.resolve() == second.resolve():
            raise ValueError(f"{first} is named for two outputs; give each its own name")
    if arguments.output:
        check_format(arguments.output)
    if arguments.plot:
        from starfold.plot import figure_format

        figure_format(arguments.plot)


def _sentinels(text: str) -> list[Any]:
    column, _, listed = text.rpartition("=")
    values = [value.strip() for value in listed.split(",") if value.strip()]
    return [{column.strip(): values}] if column else values
