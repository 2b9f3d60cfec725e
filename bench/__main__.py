"""Runs the races, and prints or records their table."""

from __future__ import annotations

import argparse
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from bench import cluster, neighbors
from bench.harness import Race, Result, run_race
from starfold import _core

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
MARKER = "<!-- ./dev bench --write replaces everything below. -->\n"
HEADER = "| Race | Library | Time | Ratio | Peak memory | Quality |\n|---|---|--:|--:|--:|---|"


def table_row(race: Race, result: Result, ours: Result) -> str:
    title = race.title if result is ours else ""
    if result.seconds is None:
        return f"| {title} | {result.contender} | | | | {result.note} |"
    time = f"{result.seconds:.2f} s" if result.seconds >= 0.1 else f"{1e3 * result.seconds:.3g} ms"
    ratio = (
        "" if result is ours or not ours.seconds else f"**{result.seconds / ours.seconds:.1f}x**"
    )
    memory = f"{result.peak_bytes / 1e6:,.0f} MB"
    return f"| {title} | {result.contender} | {time} | {ratio} | {memory} | {result.note} |"


def conditions(libraries: set[str]) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in sorted(libraries))
    return (
        f"{_core.default_threads()} threads on {platform.system()} {platform.machine()}, SIMD "
        f"level {_core.simd_level}, Python {platform.python_version()}; {versions}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the races whose titles match")
    parser.add_argument("--alone", action="store_true", help="time starfold only")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each contender")
    parser.add_argument("--write", action="store_true", help="put the table in docs/benchmarks.md")
    arguments = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)  # They would hold the peers' BLAS to older kernels.

    lines, libraries = [HEADER], set()
    print(HEADER)
    for race in [*neighbors.RACES, *cluster.RACES]:
        if re.search(arguments.pattern, race.title):
            results = list(run_race(race, arguments.timeout, peers=not arguments.alone))
            libraries |= {result.contender for result in results if result.seconds}
            lines.append("\n".join(table_row(race, result, results[0]) for result in results))
            print(lines[-1], flush=True)
    print("\n" + conditions(libraries))
    if arguments.write:
        introduction = PAGE.read_text().split(MARKER)[0]
        PAGE.write_text("\n".join([introduction + MARKER, conditions(libraries), "", *lines, ""]))


if __name__ == "__main__":
    main()
