"""Running one function over many items on a cluster, with a progress bar."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from tqdm import tqdm

from starfold.distributed._client import require

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_TASKS_A_THREAD = 16


@dataclass(frozen=True)
class Tasks:
    client: Any
    verbose: bool

    def map(
        self, stage: str, work: Callable[[_Item], _Result], items: Sequence[_Item], done: int = 0
    ) -> Iterator[_Result]:
        """Yield the results in order. Few are under way at once, so no process holds many.

        `done` counts the items that an earlier run finished.
        """
        waiting, started = iter(items), deque[Any]()
        style = {"leave": False, "disable": not self.verbose, "unit": "", "smoothing": 0.02}
        try:
            with tqdm(desc=stage, initial=done, total=done + len(items), **style) as bar:
                for count in range(len(items)):
                    if count % _TASKS_A_THREAD == 0:  # Workers may come and go.
                        window = _TASKS_A_THREAD * max(sum(self.client.nthreads().values()), 2)
                    for item in islice(waiting, max(window - len(started), 0)):
                        started.append(self.client.submit(_Call(work, item), pure=False))
                    yield started.popleft().result()
                    bar.update()
        except require().KilledWorker as error:
            raise ChildProcessError(
                f"{stage}: one task ended every worker that ran it. If they ran out of memory, "
                "use fewer workers or a smaller tile size"
            ) from error
        except CancelledError as error:
            raise ConnectionError(f"{stage}: the cluster was closed or lost") from error
        finally:
            for future in started:
                future.release()


@dataclass(frozen=True)
class _Call:
    """Keeps Dask from looking into the item, and a worker from repeating the client's notes."""

    work: Callable[[Any], Any]
    item: Any
    __name__ = "search"

    def __call__(self) -> Any:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.work(self.item)
