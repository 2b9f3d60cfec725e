"""Sweeps every method against its fastest peers, and prints each point as it ends."""

from __future__ import annotations

import argparse
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from bench.harness import free_the_peers_blas, quicker
from bench.sweep.families import METHODS
from bench.sweep.inputs import INPUTS
from bench.sweep.points import Point, read_points, write_points
from bench.sweep.workers import ALL_THREADS, CONDITIONS, Workers

CLOSE = 2.5  # Under this ratio, all sides are timed once more.


def sweep(condition: str, pattern: str, timeout: float) -> Iterator[Point]:
    with tempfile.TemporaryDirectory() as folder, closing(Workers(condition, timeout)) as workers:
        for number, method in enumerate(METHODS):
            for data in INPUTS:
                rows = method.rows_of(data)
                name = f"{data.name} {rows:,} x {data.columns:,} {data.dtype}"
                is_planned = condition == ALL_THREADS or (data.is_core and method.kind != "unusual")
                if not (rows and is_planned and re.search(pattern, f"{method.title}, {name}")):
                    continue
                if not (path := Path(folder, f"{name}.npy")).exists():
                    np.save(path, np.ascontiguousarray(data.make(rows, data.columns), data.dtype))
                time = partial(workers.time, method=number, rows=path)
                results = [time(library) for library in method.libraries(data)]
                if Point.of(method.title, name, condition, results).ratio < CLOSE:
                    results = [quicker(first, time(first.contender)) for first in results]
                yield Point.of(method.title, name, condition, results)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev sweep", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the points whose titles match")
    parser.add_argument("--condition", choices=CONDITIONS, action="append", help="default: all")
    parser.add_argument("--timeout", type=float, default=90, help="seconds for each contender")
    parser.add_argument("--write", action="store_true", help="update docs/sweep.md and its data")
    arguments = parser.parse_args()
    if "STARFOLD_TEST_DATA" not in os.environ:
        parser.error("STARFOLD_TEST_DATA must name the folder of real data")
    free_the_peers_blas()

    points = read_points()
    for condition in arguments.condition or CONDITIONS:
        for point in sweep(condition, arguments.pattern, arguments.timeout):
            print(point, flush=True)
            if arguments.write:
                write_points(points := points | {point.key: point})
    if arguments.write:
        from bench.sweep.page import write_page

        write_page(list(points.values()))


if __name__ == "__main__":
    main()
