"""Run ``python -m bench.native`` after ``./dev build``, whose static core it links."""

from __future__ import annotations

import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import starfold
from bench.datasets import field
from starfold._core import simd_level

ROOT = Path(__file__).parents[2]
CORE = ROOT / f"build/python/python/bindings/libstarfold_{simd_level}.a"


def main() -> None:
    print("| Fit | Rows x 5 | C++ | Python |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        program, rows = Path(folder, "calls"), Path(folder, "rows")
        flags = ["-std=c++17", "-O2", "-pthread", f"-I{ROOT}/cpp/include", f"-o{program}"]
        subprocess.run(["c++", *flags, Path(__file__).with_name("calls.cpp"), CORE], check=True)
        for X in (field(1000, 5), field(500_000, 5)):
            X.tofile(rows)
            models = {
                "HDBSCAN": starfold.HDBSCAN(20),
                "DBSCAN": starfold.DBSCAN(0.1, min_samples=10),
                "KMeans": starfold.KMeans(16, init=X[:16], max_iter=20),
                "PCA": starfold.PCA(2),
            }
            for line in subprocess.check_output([program, rows], text=True).splitlines():
                name, seconds = line.split()
                runs = max(3, int(0.3 / float(seconds)) // 4)
                best = min(timeit.repeat(partial(models[name].fit, X), number=1, repeat=runs))
                times = (f"{1e3 * time:.3g} ms |" for time in (float(seconds), best))
                print(f"| {name} | {len(X):,} |", *times)


if __name__ == "__main__":
    main()
