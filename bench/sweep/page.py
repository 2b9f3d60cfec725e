"""The sweep's chart, and the tables of its results."""

from __future__ import annotations

import math
from collections import defaultdict
from statistics import median

import numpy as np
from matplotlib.figure import Figure

from bench.harness import conditions
from bench.sweep.points import DOCS, Point
from bench.sweep.workers import CONDITIONS

PAGE, CHART, HEADING = DOCS / "sweep.md", DOCS / "images/sweep.png", "## Results\n"


def write_page(points: list[Point]) -> None:
    timed = [point for point in points if math.isfinite(point.ratio)]
    by_method = defaultdict(list)
    for point in timed:
        by_method[point.method].append(point)
    misses = sorted((point for point in timed if point.is_miss), key=lambda point: point.ratio)
    lines = [
        conditions({"starfold"} | {point.peer for point in timed}),
        "",
        f"Of {len(timed)} points, the median ratio is {median(p.ratio for p in timed):.1f}x. "
        f"A peer wins {sum(p.ratio < 1 for p in timed)}; at {sum(p.ratio >= 1 for p in misses)} "
        "more it takes over 10 ms and the ratio is under 2x.",
        "",
        "![Each point's ratio, by method and condition](images/sweep.png)",
        "",
        "### Where the aim is missed",
        "",
        "| Method | Data | Condition | starfold | Peer | Ratio |\n|---|---|---|--:|---|--:|",
        *(
            f"| {p.method} | {p.data} | {p.condition} | {1e3 * p.seconds:.4g} ms | {p.peer} "
            f"| {p.ratio:.2f}x |"
            for p in misses
        ),
        "",
        "### By method",
        "",
        "| Method | Fastest peers | Points | Least | Median |\n|---|---|--:|--:|--:|",
        *(
            f"| {method} | {', '.join(sorted({p.peer for p in own}))} | {len(own)} "
            f"| {min(p.ratio for p in own):.1f}x | {median(p.ratio for p in own):.1f}x |"
            for method, own in by_method.items()
        ),
    ]
    if untimed := [point for point in points if point not in timed]:
        lines += ["", "### Without a ratio", "", "| Method | Data | starfold | Peer |"]
        lines += ["|---|---|---|---|"]
        lines += [
            f"| {p.method} | {p.data}, {p.condition} | {p.quality} | {p.peer}: {p.peer_quality} |"
            for p in untimed
        ]
    before, rest = PAGE.read_text().split(HEADING)
    PAGE.write_text(before + "\n".join([HEADING, *lines, rest[rest.index("\n## ") :]]))
    _draw(timed)


def _draw(points: list[Point]) -> None:
    groups = defaultdict(list)
    for point in points:
        groups[point.method.split(" (")[0]].append(point)
    names = sorted(groups, key=lambda name: median(point.ratio for point in groups[name]))
    figure = Figure((8.5, 1.2 + 0.21 * len(names)), layout="constrained")
    axes = figure.subplots()
    for shift, condition, marker in zip((0, -0.25, 0.25), CONDITIONS, "o^s", strict=True):
        places = [
            (point.ratio, row + shift)
            for row, name in enumerate(names)
            for point in groups[name]
            if point.condition == condition
        ]
        axes.plot(*np.reshape(places, (-1, 2)).T, marker, ms=3.2, alpha=0.7, label=condition)
    axes.axvline(1, color="black", linewidth=1)
    axes.axvline(2, color="black", linewidth=1, linestyle=":")
    axes.set(xscale="log", xlabel="The fastest peer's time over starfold's", ylim=(-1, len(names)))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(CHART, dpi=100)
