"""A cluster of worker processes on this machine, which leaves the calling program as it was."""

from __future__ import annotations

import logging
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any, ClassVar
from unittest import mock

import dask.config
from dask.system import CPU_COUNT
from distributed import LocalCluster, Nanny, Worker

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.profile.enabled": False,
    # Its processes would wake 50 times a second to watch themselves, on the workers' cores.
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.worker.memory.monitor-interval": "500ms",
    # The workers share one memory, and one that pauses over its share may never go on.
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
    # It would have every array's pages mapped afresh.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def local_cluster(workers: int | None) -> Iterator[Any]:
    """Yield a cluster of one-thread workers that listens on loopback only, with no dashboard."""
    with ExitStack() as opened:
        scratch = opened.enter_context(
            tempfile.TemporaryDirectory(prefix="starfold-", ignore_cleanup_errors=True)
        )
        with dask.config.set(_SETTINGS):
            cluster: Any = LocalCluster(  # type: ignore[no-untyped-call, unused-ignore]
                n_workers=workers or CPU_COUNT,
                threads_per_worker=1,
                host=_LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},  # Or it takes 8787.
                worker_class=_Nanny,
                local_directory=scratch,
                silence_logs=logging.CRITICAL,
            )
        opened.callback(cluster.close)
        yield cluster


class _Worker(Worker):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        # A terminal sends Ctrl-C to every process, but it is the client's to act on.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        super().__init__(*arguments, **options)


class _Nanny(Nanny):
    """Starts a worker, and another if that one dies."""

    _starting: ClassVar[set[object]] = set()
    _changes: ClassVar[ExitStack] = ExitStack()

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["worker_class"] = _Worker
        super().__init__(*arguments, **options)

    async def instantiate(self) -> Any:
        # A spawned process runs the user's script again, unless its module is named __main__.
        # And Dask sets OMP_NUM_THREADS=1 for it in this process, where that must not last.
        if not self._starting:
            main, spec = sys.modules["__main__"], ModuleSpec("__main__", None)
            self._changes.enter_context(mock.patch.object(main, "__spec__", spec, create=True))
            self._changes.callback(_unset, set(self.pre_spawn_env) - set(os.environ))
        self._starting.add(self)
        try:
            return await super().instantiate()
        finally:
            self._starting.discard(self)
            if not self._starting:
                self._changes.close()

    async def kill(self, *arguments: Any, **options: Any) -> None:
        """End the worker at once, where Dask would wait for the task that it is running."""
        worker: Any = self.process
        if worker and worker.is_alive():
            await worker.process.kill()
        await super().kill(*arguments, **options)


def _unset(variables: set[str]) -> None:
    for name in variables:
        os.environ.pop(name, None)
