"""Lazy rows as the core's Parts: it runs its own loop, and asks them for each sum over the rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from functools import cached_property, partial
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple, TypeVar

import numpy as np

from starfold import _core
from starfold._columns import Columns, read_new_points, read_points
from starfold._errors import refuse_errors_as_target
from starfold._execution import Execution
from starfold._input import NOT_FINITE, as_column, is_lazy, refuse_cells
from starfold._observations import Observations, with_errors
from starfold._types import Data, Floats, Indices
from starfold.distributed._blocks import Block, as_blocks, dask, delayed
from starfold.distributed._passes import Branches, branch_size, holding_limit
from starfold.distributed._shipping import specimen, task_limit

T = TypeVar("T")

#: With more columns, a result can be a matrix as large as a block, so few of them may travel.
WIDE = 1000
_WIDE_BRANCH_BYTES = 2**27
_EMPTY = "X has 0 sample(s) while a minimum of 1 is required."


class Summary(NamedTuple):
    """The core's PartSummary."""

    rows: int = 0
    columns: int = 0
    error_columns: int = 0
    weight: float = 0
    largest: float = 0
    single: bool = True
    weighted: bool = False
    gaps: bool = False


class _Facts(NamedTuple):
    summary: Summary = Summary()
    size: int = 0  # In bytes.
    has_noise: bool = False


class _Reader(NamedTuple):
    """How a task reads its block, and names it in an error."""

    columns: Columns
    owner: str
    n_jobs: int | None

    def apply(self, work: Callable[..., T], number: int, block: Any) -> T | None:
        """Run work(number, rows, execution), unless the block is empty. It may be read already."""
        try:
            rows = self._read(block) if isinstance(block, Block) else block
            return rows and work(number, rows, Execution(self.n_jobs))
        except ValueError as error:
            raise ValueError(f"in partition {number}: {error}") from None

    def _read(self, block: Block) -> Observations | None:
        if not len(block.X):
            return None
        given = block.per_row.get
        points = read_new_points(block.X, self.columns, self.owner, check=False)
        weights = given("sample_weight")
        rows = Observations(
            points, None if weights is None else as_column(weights, "sample_weight", len(points))
        )
        return with_errors(rows, block.X, given("X_err"), given("X_cov"), self.columns)


class Parts:
    """The first look at `summaries` reads all blocks, and keeps them on the workers if they fit."""

    def __init__(
        self, model: Any, X: Data, y: Data = None, fitted: Columns | None = None, **per_row: Data
    ) -> None:
        """`fitted` are the columns to convert to, if the model goes on from an earlier fit."""
        points, columns = read_points(specimen(X))
        if y is not None:
            refuse_errors_as_target(specimen(y) if is_lazy(y) else np.atleast_1d(y)[:1], points)
        self.columns = columns = fitted or columns
        self._reader = _Reader(columns, type(model).__name__, model.n_jobs)
        self._blocks = as_blocks(X, **per_row).parts
        self._branches = Branches.of(self._blocks, 1)
        self.is_wide = columns["count"] > WIDE

    def __len__(self) -> int:
        return self.first_rows[-1]

    @property
    def summaries(self) -> list[Summary]:
        return [facts.summary for facts in self._facts]

    @cached_property
    def first_rows(self) -> list[int]:
        return list(accumulate((summary.rows for summary in self.summaries), initial=0))

    @property
    def has_gaps(self) -> bool:
        return any(summary.gaps for summary in self.summaries)

    @property
    def has_noise(self) -> bool:
        """Whether any error is above zero."""
        return any(facts.has_noise for facts in self._facts)

    def ask(self, question: Floats, numbers: Indices, joined: bool) -> Floats:
        work = partial(_answer, question, np.array(self.first_rows))
        return self.reduce(work, join if joined else add, numbers.tolist())

    def reduce(
        self,
        work: Callable[[int, Observations, Execution], T],
        merge: Callable[[T, T], T],
        numbers: Collection[int] | None = None,
    ) -> T:
        """Merge the results of `work` on those blocks, by default all, that have rows."""
        numbers = range(len(self._blocks)) if numbers is None else numbers
        found = self._branches.run(
            partial(self._reader.apply, work), merge, numbers, 2 if self.is_wide else 8
        )
        if found is None:
            raise ValueError(_EMPTY)
        return found

    def check(self, gaps: bool) -> None:
        """Refuse infinite cells and, without `gaps`, missing ones, by column and count."""
        try:
            has_gaps = self.has_gaps
        except ValueError:
            self.name_gaps(gaps)
            raise
        if has_gaps and not gaps:
            self.name_gaps(gaps)

    def name_gaps(self, gaps: bool) -> None:
        counts = self.reduce(partial(_count_bad, gaps), add)
        refuse_cells(counts[None], "infinite" if gaps else NOT_FINITE, self.columns["names"])

    @cached_property
    def _facts(self) -> list[_Facts]:
        limit, count = holding_limit(), len(self._blocks)
        size = branch_size(count, 2 if self.is_wide else 4)
        # Their sizes are not known yet, so each block may stay only if it is within its share.
        held, facts = self._hold(size, limit / count)
        sizes = [own.size for own in facts]
        if not any(sizes):
            raise ValueError(_EMPTY)
        if sum(sizes) > limit:
            most = _WIDE_BRANCH_BYTES // max(sizes) if self.is_wide else 1
            held = Branches.of(self._blocks, min(size, 1 << (most >> 1).bit_length()))
        elif max(sizes) > limit / count:
            held, facts = self._hold(size, math.inf)
        self._branches = held
        return facts

    def _hold(self, size: int, share: float) -> tuple[Branches, list[_Facts]]:
        survey = delayed(partial(_survey, self._reader, share, len(self._blocks)), pure=False)
        surveys = Branches.of([survey(*item) for item in enumerate(self._blocks)], size).lists
        *lists, facts = dask.persist(
            *(delayed(_column)(own, 0) for own in surveys),
            delayed(sum)([delayed(_column)(own, 1) for own in surveys], []),
        )
        return Branches(lists, size), facts.compute()


def join(first: Any, second: Any) -> Any:
    return np.concatenate([first, second])


def _survey(
    reader: _Reader, share: float, tasks: int, number: int, block: Block
) -> tuple[Observations | None, _Facts]:
    def look(_: int, rows: Observations, execution: Execution) -> tuple[Any, _Facts]:
        arrays = [part for part in (rows.points, rows.weights, rows.errors) if part is not None]
        size = sum(array.nbytes for array in arrays)
        summary = Summary(*_core.summarize_part(rows, execution))
        facts = _Facts(summary, size, rows.errors is not None and bool(rows.errors.any()))
        return rows if size <= share else None, facts

    with task_limit(tasks):
        return reader.apply(look, number, block) or (None, _Facts())


def _column(pairs: list[tuple[Any, Any]], which: int) -> list[Any]:
    return [pair[which] for pair in pairs]


def _answer(
    question: Floats, first_rows: Indices, number: int, rows: Observations, execution: Execution
) -> Floats:
    if len(rows.points) != first_rows[number + 1] - first_rows[number]:
        raise ValueError("its rows have changed since the fit began")
    return _core.answer(question, rows, int(first_rows[number]), execution)


def _count_bad(gaps: bool, _: int, rows: Observations, __: Execution) -> Indices:
    return np.asarray((np.isinf(rows.points) if gaps else ~np.isfinite(rows.points)).sum(axis=0))
