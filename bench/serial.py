"""The share of each large fit that further cores would not shorten.

Run as ``python -m bench.serial [PATTERN]`` on an idle machine. Threads that have no work are made
to sleep. The serial part is then the CPU time that the calling thread takes beyond each other one.
That includes what it does while they wake, so it errs on the high side.
"""

from __future__ import annotations

import os
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import starfold
from bench.datasets import field, roll, spectra
from starfold._types import Points

_REPEATS = 3  # The median counts.
_STEPS = {"max_iter": 20, "tol": 0, "random_state": 0}

#: Each takes about a second on two cores: name, dataset, shape and parameters.
FITS: list[tuple[str, Callable[[int, int], Points], tuple[int, int], dict[str, Any]]] = [
    ("knn", field, (1_600_000, 5), {"k": 10}),
    ("knn", spectra, (60_000, 300), {"k": 10}),
    ("HDBSCAN", field, (1_200_000, 5), {"min_cluster_size": 15}),
    ("DBSCAN", field, (2_000_000, 5), {"eps": 0.2}),
    ("KMeans", field, (5_000_000, 5), {"n_clusters": 100} | _STEPS),
    ("KMeans", spectra, (100_000, 1000), {"n_clusters": 100} | _STEPS),
    ("MiniBatchKMeans", field, (10_000_000, 5), {"n_clusters": 100, "random_state": 0}),
    ("FuzzyCMeans", field, (4_000_000, 5), {"n_clusters": 16, "n_init": 1} | _STEPS),
    ("SelfOrganizingMap", field, (2_000_000, 5), {"shape": (30, 30), "max_iter": 10}),
    ("SelfOrganizingMap", spectra, (80_000, 1000), {"shape": (20, 20), "max_iter": 10}),
    ("GaussianMixture", field, (2_000_000, 5), {"n_components": 16} | _STEPS),
    ("GaussianMixture", spectra, (80_000, 100), {"n_components": 8} | _STEPS),
    ("linkage", field, (400_000, 5), {"method": "ward"}),
    ("linkage", field, (30_000, 5), {"method": "average"}),
    ("DivisiveClustering", field, (4_000_000, 5), {"n_clusters": 64, "random_state": 0}),
    ("PCA", spectra, (200_000, 1000), {"n_components": 10}),
    ("KernelPCA", field, (20_000, 5), {"n_components": 3, "kernel": "rbf"}),
    ("Isomap", roll, (10_000, 3), {"n_neighbors": 10}),
    ("LocallyLinearEmbedding", roll, (200_000, 3), {"n_neighbors": 12}),
    ("MDS", field, (8_000, 5), {"max_iter": 50}),
    ("TSNE", field, (80_000, 5), {"random_state": 0}),
    ("UMAP", field, (120_000, 5), {"random_state": 0}),
    ("IsolationForest", field, (10_000_000, 5), {"contamination": 0.01, "random_state": 0}),
    ("LocalOutlierFactor", field, (1_200_000, 5), {}),
]


def _fit(name: str, parameters: dict[str, Any], X: Points) -> object:
    method = getattr(starfold, name)
    return method(**parameters).fit(X) if isinstance(method, type) else method(X, **parameters)


def _clocks(work: Callable[[], object]) -> tuple[float, float]:
    own, cpu = time.thread_time(), time.process_time()
    work()
    return time.thread_time() - own, time.process_time() - cpu


def main(pattern: str = "") -> None:
    os.environ["OMP_WAIT_POLICY"] = "passive"  # The core reads it when a thread first waits.
    os.environ.pop("OMP_NUM_THREADS", None)
    warnings.simplefilter("ignore")  # The fits are cut short.
    if (cores := len(os.sched_getaffinity(0))) < 2:
        sys.exit("this needs at least two cores")
    print(f"| Fit | Rows | CPU seconds | Serial share, from {cores} cores |\n|---|---|--:|--:|")
    for name, dataset, (rows, columns), parameters in FITS:
        if not re.search(pattern, name):
            continue
        X, fit = dataset(rows, columns), partial(_fit, name, parameters)
        runs = [_clocks(partial(fit, X)) for _ in range(_REPEATS)]
        share, cpu = sorted(((cores * own / cpu - 1) / (cores - 1), cpu) for own, cpu in runs)[
            _REPEATS // 2
        ]
        title = f"{name} {parameters.get('method', '')}".strip()
        print(f"| {title} | {rows:,} x {columns:,} | {cpu:.2f} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
