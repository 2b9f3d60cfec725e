"""How near whole calls come to one core's limits. Run ``python -m bench.native.limits``."""

from __future__ import annotations

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import starfold
from bench.datasets import field, uniform
from bench.native.program import output_of

#: A kernel, the call that spends its time there, its operations or bytes, and what limits it.
Case = tuple[str, str, Callable[[], Any], float, str]


def _cases() -> Iterator[Case]:
    call: Callable[[], Any]
    for dtype, limit in ((np.float64, "double"), (np.float32, "float")):
        X = uniform(20_000, 1000).astype(dtype)
        call = partial(starfold.PCA().fit(X[:2000]).transform, X)
        yield f"Product in {limit}", "`PCA.transform`, 20,000 x 1,000", call, 4e10, limit
    X = uniform(400_000, 500).astype(np.float32)
    call = partial(starfold.PCA().fit, X)
    yield "Scatter in 16 bits", "`PCA.fit`, 400,000 x 500", call, 1e11, "16-bit"
    X = uniform(40_000, 300)
    call = partial(starfold.knn, X[:20_000], 10, X[20_000:], algorithm="brute")
    yield "Distances in 16 bits", "`knn`, 20,000 in 20,000 x 300", call, 2.4e11, "16-bit"
    X = field(10_000_000, 8)
    yield "Narrow scatter", "`PCA.fit`, 10M x 8", partial(starfold.PCA(2).fit, X), 64e7, "memory"
    call = partial(starfold.KMeans(8, random_state=0).fit(X[:2000]).predict, X)
    yield "Nearest of 8 centres", "`KMeans.predict`, 10M x 8", call, 72e7, "memory"
    call = partial(starfold.PCA(2).fit(X[:2000]).transform, X)
    yield "Narrow product", "`PCA(2).transform`, 10M x 8", call, 80e7, "memory"


def main() -> None:
    operations, memory = map(float, output_of("peaks.cpp").split())
    # A vector holds twice as many floats, and one instruction multiplies four times as many codes.
    limits = {"double": operations, "float": 2 * operations, "16-bit": 4 * operations}
    print("| Kernel | Whole call | Rate | Limit | Share |\n|---|---|--:|--:|--:|")
    for kernel, title, call, amount, kind in _cases():
        with threadpool_limits(1):
            rate = amount / min(timeit.repeat(call, number=1, repeat=3))
        limit, unit = (memory, "GB/s") if kind == "memory" else (limits[kind], "Gop/s")
        figures = f"{rate / 1e9:.0f} {unit} | {limit / 1e9:.0f} | {rate / limit:.0%}"
        print(f"| {kernel} | {title} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
