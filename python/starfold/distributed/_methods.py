"""A fitted estimator's methods over partitions."""

from __future__ import annotations

import inspect
from copy import copy
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from starfold._dispatch import TOTALS
from starfold._input import as_column, column_keys
from starfold._types import Data
from starfold.distributed._blocks import Block, Partitions, as_array, as_blocks, dask, delayed
from starfold.distributed._client import require
from starfold.distributed._shipping import Shipped, specimen

_PER_ROW = ("sample_weight", "X_err", "X_cov")


def call_lazily(model: Any, name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Dask collections in place of the arrays that the method returns; a total is computed."""
    given = inspect.signature(getattr(model, name)).bind(*arguments, **options).arguments
    X, _ = given.pop("X"), given.pop("y", None)
    blocks = as_blocks(X, **{key: given.pop(key) for key in _PER_ROW if key in given})
    frozen = copy(model)  # A later fit must not change the result.
    frozen._cache = getattr(model, "_cache", {})
    method = "score" if name in TOTALS else name
    shipped = Shipped(partial(_call, frozen, method, given), specimen(X), len(blocks.parts))
    model_, shown = delayed(shipped, traverse=False), shipped.try_out()
    if name in TOTALS:
        return _total([delayed(_weighed)(model_, part) for part in blocks.parts], model, name)
    examples = shown if isinstance(shown, tuple) else (shown,)
    empties = [np.asarray(example)[:0] for example in examples]
    results = [delayed(_results)(model_, part, empties) for part in blocks.parts]
    collections = tuple(
        _collection([delayed(getitem)(result, i) for result in results], example, blocks, X)
        for i, example in enumerate(examples)
    )
    return collections if isinstance(shown, tuple) else collections[0]


def _call(model: Any, name: str, options: dict[str, Any], X: Data, **per_row: Data) -> Any:
    return getattr(model, name)(X, **options, **per_row)


def _results(shipped: Shipped, block: Block, empties: list[Any]) -> list[tuple[Any, Any]]:
    """Each of the method's arrays, with the rows' index if they have one."""
    found = shipped(block.X, **block.per_row) if len(block.X) else tuple(empties)
    arrays = found if isinstance(found, tuple) else (found,)
    index = getattr(block.X, "index", None)
    return [(np.asarray(a, empty.dtype), index) for a, empty in zip(arrays, empties, strict=True)]


def _collection(parts: list[Any], example: Any, blocks: Partitions, X: Data) -> Any:
    """An array, or a data frame if `set_output` made one of the example."""
    if hasattr(example, "isna"):
        starts = np.cumsum([0, *(blocks.rows or [0] * len(parts))])
        names = column_keys(example)
        frames = [delayed(_frame)(part, names, starts[i]) for i, part in enumerate(parts)]
        divisions = X.divisions if getattr(X, "known_divisions", False) else None
        return require("dask.dataframe").from_delayed(frames, example[:0], divisions)
    return as_array([part[0] for part in parts], blocks.rows, np.asarray(example)[:0])


def _frame(part: tuple[Any, Any], names: list[str], start: int) -> Any:
    values, index = part
    index = range(start, start + len(values)) if index is None else index
    return require("pandas").DataFrame(values, index, names, copy=False)


def _weighed(shipped: Shipped, block: Block) -> tuple[float, float]:
    """A block's score, and its total weight."""
    weights = block.per_row.get("sample_weight")
    weights = as_column(1 if weights is None else weights, "sample_weight", len(block.X))
    return (shipped(block.X, **block.per_row), weights.sum()) if weights.any() else (0, 0)


def _total(parts: list[Any], model: Any, name: str) -> float:
    scores, weights = np.array(dask.compute(*parts)).T
    if not weights.any():
        raise ValueError("X has no rows, or sample_weight is zero for all of them")
    if name != "score":
        price = np.log(weights.sum()) if name == "bic" else 2
        return float(price * model._n_parameters() - 2 * scores @ weights)
    return float(scores.sum() if model._score_is_sum else np.average(scores, weights=weights))
