"""The Dask cluster that a job runs on: the user's, or one started for it."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from starfold._parameters import integer


def require(module: str = "distributed") -> ModuleType:
    """Import a module that the extra ``dask`` brings, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError("this needs the extra dask: pip install 'starfold[dask]'") from error


def machine_memory() -> float:
    """In bytes. Dask's arrays need no ``distributed``, and without it no limit is known."""
    with suppress(ImportError):
        return float(require("distributed.system").MEMORY_LIMIT)
    return math.inf


def computing_client() -> Any:
    """The one that will compute, if any does: Dask may be set to use threads beside a client."""
    return getattr(require("dask.base").get_scheduler(), "__self__", None)


def current_client() -> Any:
    """The ``Client`` that Dask would use now, or None."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return distributed.Client.current()
    return None


@contextmanager
def connect(client: Any = None, workers: int | None = None) -> Iterator[Any]:
    """Yield a ``Client`` that is Dask's current one, and close whatever was opened for it.

    `client` is a ``Client``, a cluster or a scheduler's address. Without one, the current client
    is used, unless there is none or `workers` is given: then that many processes are started on
    this machine, by default one for each core.
    """
    distributed = require()
    if workers is not None:
        integer("workers", workers, 1)
        if client is not None:
            raise ValueError("workers sizes a local cluster, so does not go with a scheduler")
    elif client is None:
        client = current_client()
    with ExitStack() as opened:
        if client is None:
            from starfold.distributed._local import local_cluster

            client = opened.enter_context(local_cluster(workers))
        if not isinstance(client, distributed.Client):
            client = distributed.Client(client, set_as_default=False)
            opened.callback(client.close)
        opened.enter_context(client.as_current())
        yield client


def task_threads() -> int | None:
    """``n_jobs`` for the calling task: 1 on a worker, which runs a task on each of its threads."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            distributed.get_worker()
            return 1
    return None
