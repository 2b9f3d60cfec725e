"""Run ``python -m bench.native`` after ``./dev build``, whose static core it links."""

from __future__ import annotations

import tempfile
import timeit
from functools import partial
from pathlib import Path

import starfold
from bench.datasets import field
from bench.native.program import output_of


def main() -> None:
    print("| Fit | Rows x 5 | C++ | Python |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows")
        for X in (field(1000, 5), field(500_000, 5)):
            X.tofile(rows)
            models = {
                "HDBSCAN": starfold.HDBSCAN(20),
                "DBSCAN": starfold.DBSCAN(0.1, min_samples=10),
                "KMeans": starfold.KMeans(16, init=X[:16], max_iter=20),
                "PCA": starfold.PCA(2),
            }
            for line in output_of("calls.cpp", rows).splitlines():
                name, seconds = line.split()
                runs = max(3, int(0.3 / float(seconds)) // 4)
                best = min(timeit.repeat(partial(models[name].fit, X), number=1, repeat=runs))
                times = (f"{1e3 * time:.3g} ms |" for time in (float(seconds), best))
                print(f"| {name} | {len(X):,} |", *times)


if __name__ == "__main__":
    main()
