"""Measures what `starfold cluster` finds by default, for docs/significance.md.

Run ``python -m bench.recovery FOLDER``, where FOLDER holds the Gaia fields that the tests use.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.random import Generator

import starfold
from bench.star_fields import COLUMNS, EMPTY_FIELDS, as_catalog, observed, open_cluster
from starfold._types import Floats

FIGURE = Path(__file__).parents[1] / "docs/images/recovery.png"
FIELDS = {"NGC 2323": "gaia/ngc2323_field.fits", "Pleiades": "gaia/pleiades_dr3_field.fits"}
SIZES = (15, 20, 30, 50, 100, 200)
_BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def false_alarms(kind: str, rows: int, runs: int) -> list[float]:
    """The highest significance in each field without clusters that yields any."""
    rng = np.random.default_rng([rows, 2])
    fields = (as_catalog(EMPTY_FIELDS[kind](rows, rng)) for _ in range(runs))
    summaries = (starfold.cluster_catalog(field).summary for field in fields)
    return [max(summary["significance"]) for summary in summaries if len(summary)]


def field_stars(path: Path) -> Floats:
    """A real field, less the clusters that are found in it."""
    table = starfold.cluster_catalog(starfold.read(path)).table
    rest = table[(table["cluster"] == -1).filled(False)]
    return np.column_stack([np.asarray(rest[name], float) for name in COLUMNS])


def recover(field: Floats, size: int, rng: Generator) -> tuple[float, float]:
    """The completeness and purity of one injected cluster: 0 and NaN if it is missed."""
    stars = np.vstack([observed(open_cluster(field, size, rng), rng)[0], field])
    labels = starfold.cluster_catalog(as_catalog(stars)).model.labels_
    shared = np.bincount(labels[:size] + 1, minlength=2)[1:]
    if 2 * shared.max() < size:
        return 0, np.nan
    return shared.max() / size, shared.max() / np.sum(labels == shared.argmax())


def reliability(fields: int, runs: int, rng: Generator) -> dict[str, Floats]:
    """For each kind of probability and each bin of it: the stars, their mean, and the members."""
    given: dict[str, list[Floats]] = {"probability": [], "resampled_probability": []}
    truth = []
    for _ in range(fields):
        field = EMPTY_FIELDS["discs, halo and dust"](6000, rng)
        stars, errors = observed(np.vstack([open_cluster(field, 150, rng), field]), rng)
        catalog = as_catalog(stars) | {f"{c}_error": e for c, e in as_catalog(errors).items()}
        table = starfold.cluster_catalog(catalog, resample=runs).table
        truth.append(np.arange(len(stars)) < 150)
        for name, values in given.items():
            values.append(np.asarray(table[name]))
    tables = {}
    for name, values in given.items():
        chances = np.concatenate(values)
        bins = np.digitize(chances, _BINS, right=True)
        sums = [
            np.bincount(bins, w, len(_BINS))[1:] for w in (None, chances, np.concatenate(truth))
        ]
        tables[name] = np.column_stack([sums[0], *(total / sums[0].clip(1) for total in sums[1:])])
    return tables


def draw_curves(curves: dict[str, Floats]) -> None:
    figure = Figure((9, 2.9), layout="constrained")
    titles = ("Clusters found", "Completeness of those", "Purity of those")
    for i, axes in enumerate(figure.subplots(1, 3, sharey=True)):
        for (name, curve), style in zip(curves.items(), ("C0o-", "C1s--"), strict=True):
            axes.plot(SIZES, curve[:, i], style, label=f"{name} field")
        axes.set(title=titles[i], xlabel="Stars injected", xscale="log", ylim=(0, 1.03))
        axes.set_xticks(SIZES, map(str, SIZES))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(FIGURE, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, rng = parser.parse_args().folder, np.random.default_rng(1)
    np.set_printoptions(suppress=True)
    for kind in EMPTY_FIELDS:
        print(f"| {kind} |", end="")
        for rows, runs in ((500, 1000), (5000, 200), (50_000, 20)):
            alarms = false_alarms(kind, rows, runs)
            worst = f" ({max(alarms):.1f})" if alarms else ""
            print(f" {len(alarms)} of {runs:,}{worst} |", end="", flush=True)
        print()
    curves = {}
    for name, file in FIELDS.items():
        field = field_stars(folder / file)
        trials = np.array([[recover(field, size, rng) for _ in range(40)] for size in SIZES])
        found = trials[..., :1] > 0
        means = np.where(found, trials, 0).sum(axis=1) / np.where(
            found.any(1), found.sum(1), np.nan
        )
        curves[name] = np.hstack([found.mean(axis=1), means])
        print(
            name, len(field), np.column_stack([SIZES, curves[name]]).round(2), sep="\n", flush=True
        )
    draw_curves(curves)
    for name, table in reliability(20, 50, rng).items():
        print(name, table.round(2), sep="\n")


if __name__ == "__main__":
    main()
