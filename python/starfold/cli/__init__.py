"""The ``starfold`` command.

Each subcommand is a module with ``add_arguments(parser)`` and ``run(arguments)``, whose docstring
is its help. They import the numerical libraries inside functions, so that ``--help`` is instant.
"""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import NoReturn

import starfold
from starfold.cli import apply, cluster, compare, demo, embed, formula, info, outliers, search
from starfold.cli._process import import_libraries, is_command, take_over

_COMMANDS = {
    "demo": demo,
    "cluster": cluster,
    "embed": embed,
    "outliers": outliers,
    "compare": compare,
    "formula": formula,
    "apply": apply,
    "search": search,
    "info": info,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments; by default the process's own.

    Returns
    -------
    int
        The exit status: 0, or 2 after a mistake, or 130 after Ctrl-C.
    """
    if argv is None:
        take_over()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A column may be named in Greek.
    try:
        parser = _parser()
        arguments = parser.parse_args(argv)
        if arguments.command is None:
            parser.print_help()
            return 0
        if is_command() and arguments.command not in ("info", "search"):  # Dask wants pandas.
            import_libraries()
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.simplefilter("ignore", DeprecationWarning)  # Some libraries' are both.
            note = cache(partial(_tell, "note"))  # Each piece of a file may give the same one.
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader left early, as head does. Python would fail again flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        _tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 2
    except (ValueError, TypeError, MemoryError, ImportError) as error:
        _tell("error", str(error) or type(error).__name__)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="starfold", description="Unsupervised machine learning for astronomy.")
    parser.add_argument("--version", action="version", version=f"starfold {starfold.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    return parser


def _tell(kind: str, message: object) -> None:
    print(f"starfold: {kind}:", *str(message).split(), file=sys.stderr)
