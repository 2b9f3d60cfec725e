"""A lasting process for each library under each condition, so that imports are paid once."""

from __future__ import annotations

import multiprocessing
import os
import signal
import time
import warnings
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench.harness import Result

ALL_THREADS, ONE_THREAD, AVX2 = "all threads", "one thread", "AVX2"
#: The environment of each condition. Peers are held to AVX2 where they allow it.
CONDITIONS = {
    ALL_THREADS: {},
    ONE_THREAD: {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PARLAY_NUM_THREADS": "1"},
    AVX2: {
        "STARFOLD_SIMD": "avx2",
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "AOCL_ENABLE_INSTRUCTIONS": "avx2",
        "AOCL_DA_ARCH": "zen3",
    },
}
ENOUGH_SECONDS = 0.1  # Runs are repeated until they add up to this,
LONG_SECONDS = 0.3  # and at least once, unless they take this long.


class Workers:
    def __init__(self, condition: str, timeout: float) -> None:
        self._condition, self._timeout = condition, timeout
        self._running: dict[str, tuple[BaseProcess, Connection]] = {}

    def time(self, library: str, method: int, rows: Path) -> Result:
        if library not in self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(library, self._condition, theirs))
            with patch.dict(os.environ, CONDITIONS[self._condition]):
                process.start()
            theirs.close()
            self._running[library] = process, ours
        worker, pipe = self._running[library]
        _signal(worker, signal.SIGCONT)
        try:
            pipe.send((method, rows))
            pipe.recv()  # It has warmed up, which may mean compiling.
            if pipe.poll(self._timeout):
                result: Result = pipe.recv()
                _signal(worker, signal.SIGSTOP)  # Its idle threads would spin beside the next one.
                return result
            note = f"over {self._timeout:g} s"
        except EOFError:
            note = "crashed"
        self._running.pop(library)[0].kill()
        return Result(library, None, note=note)

    def close(self) -> None:
        for process, _ in self._running.values():
            process.kill()


def _signal(process: BaseProcess, number: int) -> None:
    assert process.pid is not None
    os.kill(process.pid, number)


def _serve(library: str, condition: str, pipe: Connection) -> None:
    if condition == ONE_THREAD and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    from bench.sweep.families import METHODS

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Some peers chatter.
    warnings.simplefilter("ignore")
    warmed = set()
    while True:
        number, path = pipe.recv()
        method, rows, call = METHODS[number], np.load(path), None
        try:
            try:
                if (number, rows.dtype) not in warmed:
                    warmed.add((number, rows.dtype))
                    method.entries[library](rows[:700].copy(), **method.settings)()
            finally:
                pipe.send(None)
            call = method.entries[library](rows, **method.settings)
            times: list[float] = []
            while sum(times) < ENOUGH_SECONDS or (len(times) < 2 and times[0] < LONG_SECONDS):
                answer, start = None, time.perf_counter()
                answer = call()
                times.append(time.perf_counter() - start)
            pipe.send(Result(library, min(times), note=method.quality(answer)))
        except Exception as error:
            pipe.send(Result(library, None, note=f"{type(error).__name__}: {error}"[:100]))
        rows = call = answer = None
