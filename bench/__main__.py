"""Runs the races, and prints or records their table."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from bench import (
    centers,
    commands,
    dask_fits,
    density,
    files,
    geodesics,
    hierarchy,
    kernels,
    linear,
    lle,
    mds,
    mixture,
    neighbors,
    neural,
    outliers,
    scaling,
    symbolic,
    tsne,
    umap_races,
    wide_neighbors,
)
from bench.harness import Race, Result, conditions, free_the_peers_blas, run_race

FAMILIES = {
    "Neighbours": neighbors.RACES,
    "Density": density.RACES,
    "Centres": centers.RACES,
    "Mixtures": mixture.RACES,
    "Hierarchies": hierarchy.RACES,
    "PCA and eigenpairs": linear.RACES,
    "Kernel PCA": kernels.RACES,
    "Geodesics": geodesics.RACES,
    "MDS": mds.RACES,
    "LLE": lle.RACES,
    "Wide neighbours": wide_neighbors.RACES,
    "t-SNE": tsne.RACES,
    "UMAP": umap_races.RACES,
    "Formulas": symbolic.RACES,
    "Scaling": scaling.RACES,
    "Outliers": outliers.RACES,
    "Files": files.RACES,
    "Autoencoders": neural.RACES,
    "Commands": commands.RACES,
    "Dask": dask_fits.RACES,
}
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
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


def run_races(races: list[Race], timeout: float, peers: bool) -> str:
    """Print each race as it ends, and return their table under its conditions."""
    lines, libraries = [HEADER], set()
    print(HEADER)
    for race in races:
        results = list(run_race(race, timeout, peers))
        libraries |= {result.contender for result in results if result.seconds}
        lines.append("\n".join(table_row(race, result, results[0]) for result in results))
        print(lines[-1], flush=True)
    print(f"\n{conditions(libraries)}\n")
    return "\n".join([conditions(libraries), "", *lines])


def record(family: str, table: str) -> None:
    """Replace the family's section of the page."""
    introduction, *sections = PAGE.read_text().split("\n### ")
    tables = dict(section.split("\n", 1) for section in sections) | {family: f"\n{table}\n"}
    PAGE.write_text(
        introduction + "".join(f"\n### {n}\n{tables[n]}" for n in FAMILIES if n in tables)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "pattern",
        nargs="?",
        default="",
        help=f"run the races whose titles match, or a family: {', '.join(FAMILIES)}",
    )
    parser.add_argument("--alone", action="store_true", help="time starfold only")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each contender")
    parser.add_argument(
        "--write",
        action="store_true",
        help="record each family that ran whole in docs/benchmarks.md",
    )
    arguments = parser.parse_args()
    free_the_peers_blas()

    for family, races in FAMILIES.items():
        if chosen := [r for r in races if re.search(arguments.pattern, f"{family} {r.title}")]:
            table = run_races(chosen, arguments.timeout, peers=not arguments.alone)
            if arguments.write and len(chosen) == len(races):
                record(family, table)


if __name__ == "__main__":
    main()
