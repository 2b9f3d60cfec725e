"""Timing each contender of a race in a process of its own."""

from __future__ import annotations

import math
import multiprocessing
import os
import platform
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from starfold import _core
from starfold._types import Points

#: Takes the rows and the race's settings, and imports its own library.
Contender = Callable[..., Any]

REPEAT_UNDER = (math.inf, 20, 3)  # Each of three runs is made if the best so far is quicker.
SHORT_SECONDS = 0.5  # Quick runs are repeated until they add up to this.


@dataclass(frozen=True)
class Race:
    method: str
    dataset: Callable[[int, int], Points]
    shape: tuple[int, int]
    settings: dict[str, Any]
    #: By the name of the distribution; starfold's comes first.
    contenders: dict[str, Contender]
    #: Sums up a contender's answer in figures that should agree.
    quality: Callable[[Any], str]
    dtype: str = ""

    @property
    def title(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        data = f"{self.dataset.__name__} {self.shape[0]:,} x {self.shape[1]} {self.dtype}"
        return self.method + (f" ({settings})" if settings else "") + f", {data.strip()}"


@dataclass(frozen=True)
class Result:
    contender: str
    seconds: float | None
    peak_bytes: int = 0
    #: The quality, or why there is no time.
    note: str = ""


def quicker(*results: Result) -> Result:
    return min(results, key=lambda result: result.seconds or math.inf)


def free_the_peers_blas() -> None:
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)  # They would hold the peers' BLAS to older kernels.


def conditions(libraries: set[str]) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in sorted(libraries) if " " not in name)
    return (
        f"{_core.default_threads()} threads on {platform.system()} {platform.machine()}, SIMD "
        f"level {_core.simd_level}, Python {platform.python_version()}; {versions}."
    )


def run_race(race: Race, timeout: float, peers: bool) -> Iterator[Result]:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.npy")
        np.save(path, np.asarray(race.dataset(*race.shape), race.dtype or None))
        for name in race.contenders if peers else ["starfold"]:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_time_contender, args=(race, name, path, sender))
            process.start()
            sender.close()
            try:
                finished = receiver.poll(timeout)
                yield (
                    receiver.recv() if finished else Result(name, None, note=f"over {timeout:g} s")
                )
            except EOFError:
                yield Result(name, None, note="failed")
            finally:
                process.kill()
                process.join()


def _is_repeated(times: list[float]) -> bool:
    return len(times) < len(REPEAT_UNDER) and min(times, default=0) < REPEAT_UNDER[len(times)]


def _time_contender(race: Race, name: str, path: Path, sender: Connection) -> None:
    rows, contender = np.load(path), race.contenders[name]
    try:
        warm_up = max(2000, 2 * race.settings.get("min_samples", 0))
        contender(rows[:warm_up].copy(), **race.settings)
    except ImportError:
        sender.send(Result(name, None, note="not installed"))
        return
    times: list[float] = []
    while sum(times) < SHORT_SECONDS or _is_repeated(times):
        answer = None  # Frees the last one, which would count towards the peak.
        start = time.perf_counter()
        answer = contender(rows, **race.settings)
        times.append(time.perf_counter() - start)
    sender.send(Result(name, min(times), peak_bytes(), race.quality(answer)))


def peak_bytes() -> int:
    """Return the peak of this process, or of a command that it ran."""
    commands = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    if sys.platform != "linux":
        return max(commands, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    # On Linux, getrusage would report the parent's peak if that was higher.
    own = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return 1024 * max(commands, own)
