"""Prints what starfold and the named extras require, for pip to install before it is built."""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PROJECT = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]


def required_by(extras: list[str]) -> Iterator[str]:
    for extra in extras:
        for requirement in PROJECT["optional-dependencies"][extra]:
            if requirement.startswith("starfold["):
                yield from required_by(requirement.removeprefix("starfold[")[:-1].split(","))
            else:
                yield requirement


print(*PROJECT["dependencies"], *required_by(sys.argv[1:]), sep="\n")
