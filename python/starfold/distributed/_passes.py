"""Passes over lazy blocks, whose results merge to the same bits however the work is shared out.

Results merge up a binary tree that depends on the number of blocks alone. A task may take any whole
branch of it, so a pass over many small blocks needs only a few tasks for each thread.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from starfold import _core
from starfold.distributed._blocks import Delayed, dask, delayed
from starfold.distributed._client import computing_client, machine_memory
from starfold.distributed._shipping import task_limit

T = TypeVar("T")

#: Blocks are copied once to the worker that holds their branch, and Dask spills at 60%.
_HELD_SHARE = 0.25


class Branches(NamedTuple):
    """Lazy lists of `size` consecutive blocks, which is a power of two; the last may be short."""

    lists: Sequence[Delayed | list[Delayed]]
    size: int

    @classmethod
    def of(cls, blocks: Sequence[Delayed], size: int) -> Branches:
        return cls([list(blocks[i : i + size]) for i in range(0, len(blocks), size)], size)

    def run(
        self,
        work: Callable[[int, Any], T | None],
        merge: Callable[[T, T], T],
        numbers: Collection[int],
        fan_in: int,
    ) -> T | None:
        """Merge work(number, block) over those blocks. A result of None is left out.

        No process gets more than `fan_in` results at once, which is a power of two.
        """
        wanted: dict[int, set[int]] = {}
        for number in numbers:
            wanted.setdefault(number // self.size, set()).add(number)
        results: list[Any] = [None] * len(self.lists)
        for i, own in wanted.items():
            task = partial(_run_branch, work, merge, i * self.size, own, len(wanted))
            results[i] = delayed(task, pure=False)(self.lists[i])
        while sum(result is not None for result in results) > fan_in:
            runs = (results[i : i + fan_in] for i in range(0, len(results), fan_in))
            results = [delayed(_merged)(merge, run) for run in runs]
        return _merged(merge, dask.compute(*results, optimize_graph=False))


def branch_size(blocks: int, tasks_a_thread: int) -> int:
    """The least that makes no more tasks than that."""
    client = computing_client()
    threads = sum(client.nthreads().values()) if client else _core.default_threads()
    return 1 << ((blocks - 1) // (tasks_a_thread * max(threads, 1))).bit_length()


def holding_limit() -> float:
    """The bytes that a fit may keep in the memory of Dask's workers."""
    if (given := dask.config.get("starfold.fit-memory", None)) is not None:
        return float(dask.utils.parse_bytes(given))
    machine = machine_memory()
    if not (client := computing_client()):
        return float(_HELD_SHARE * machine)
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    shared = machine * len({worker["host"] for worker in workers})
    limits = [worker["memory_limit"] for worker in workers]
    return float(_HELD_SHARE * (sum(limits) if all(limits) else shared))


def _run_branch(
    work: Callable[[int, Any], T | None],
    merge: Callable[[T, T], T],
    first: int,
    numbers: set[int],
    tasks: int,
    blocks: list[Any],
) -> T | None:
    def leaf(i: int) -> T | None:
        return work(first + i, blocks[i]) if first + i in numbers else None

    with task_limit(tasks):
        return _tree(leaf, merge, 0, len(blocks))


def _merged(merge: Callable[[T, T], T], results: Sequence[T | None]) -> T | None:
    with task_limit(1):
        return _tree(results.__getitem__, merge, 0, len(results))


def _tree(
    leaf: Callable[[int], T | None], merge: Callable[[T, T], T], first: int, count: int
) -> T | None:
    if count == 1:
        return leaf(first)
    half = 1 << (count - 1).bit_length() - 1
    left, right = _tree(leaf, merge, first, half), _tree(leaf, merge, first + half, count - half)
    return right if left is None else left if right is None else merge(left, right)
