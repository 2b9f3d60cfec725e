"""Threads and the progress bar of one call into the core."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import threadpoolctl

from starfold import _core
from starfold._parameters import integer
from starfold._simd import binary

_QUIET_SECONDS = 1.0
_LIMIT = ContextVar("threads of a task", default=0)


@contextmanager
def limited(threads: int) -> Iterator[None]:
    """Within a task of Dask's: use at most that many threads, and show no progress bar."""
    token = _LIMIT.set(threads)
    try:
        yield
    finally:
        _LIMIT.reset(token)


class Execution:
    """A context that the core reads its thread count from, and reports its progress to."""

    _shown_from = math.inf
    _bar: Any = None

    def __init__(self, n_jobs: int | None, verbose: bool = False) -> None:
        self.threads = 0 if n_jobs is None else _thread_count(integer("n_jobs", n_jobs))
        if limit := _LIMIT.get():
            self.threads, verbose = min(self.threads or limit, limit), False
        if verbose:
            self._shown_from = time.monotonic() + _QUIET_SECONDS

    def report(self, stage: str, fraction: float) -> None:
        if time.monotonic() < self._shown_from:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                total=1,
                leave=False,
                miniters=-1,
                mininterval=0.25,
                bar_format="{l_bar}{bar}| {elapsed}",
            )
        self._bar.set_description(stage, refresh=False)
        self._bar.update(fraction - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._bar is not None:
            self._bar.close()


class _ThreadController(threadpoolctl.LibController):
    """Lets threadpoolctl limit the core's own threads wherever it limits OpenMP's."""

    user_api = "openmp"
    internal_api = "starfold"
    filename_prefixes = (binary(_core.simd_level).name.lower(),)

    def get_num_threads(self) -> int:
        return _core.default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        _core.set_default_threads(max(num_threads, 1))

    def get_version(self) -> None:
        return None


threadpoolctl.register(_ThreadController)


def _thread_count(n_jobs: int) -> int:
    """As in joblib, -1 is all cores, -2 all but one, and so on."""
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; None uses all allowed cores")
    return min(n_jobs, 1024) if n_jobs > 0 else max(1, _core.default_threads() + 1 + n_jobs)
