"""Checking fitted state against the annotations that declare it.

A class declares what it keeps: `labels_: Annotated[Indices, shape("rows"), within(-1, "k-1")]`.
A size takes its name where it first appears, base classes first, and must be the same wherever it
appears again. An array without rules is flat; an integer without rules is a count. What an
annotation cannot say belongs in the class's `_check_state(sizes)`.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from types import UnionType
from typing import (
    Annotated,
    Any,
    NotRequired,
    TypeAlias,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import numpy as np
from numpy.typing import NDArray

from starfold._types import Indices

Sizes: TypeAlias = dict[str, int]
#: Raises ValueError for a value that breaks it.
Rule: TypeAlias = Callable[[Any, Sizes], None]

_NEVER_ZERO = ("rows", "dims", "k", "references")
_PLAIN: dict[Any, Any] = {float: (float, int), Sequence: (list, tuple), Any: object}


def require(valid: object, problem: str) -> None:
    if not valid:
        raise ValueError(problem)


def shape(*axes: str | int | None) -> Rule:
    """Each axis is a number, a name, a formula such as "2*k-1", or None for any length."""

    def rule(value: Any, sizes: Sizes) -> None:
        found = tuple(value.shape)
        require(len(found) == len(axes), f"it must have {len(axes)} axes, but has shape {found}")
        wanted = tuple(_bind(axis, length, sizes) for axis, length in zip(axes, found, strict=True))
        require(found == wanted, f"it must have shape {wanted}, but has {found}")

    return rule


def size(axis: str) -> Rule:
    """For an integer, or the length of a list."""

    def rule(value: Any, sizes: Sizes) -> None:
        found = value if isinstance(value, int) else len(value)
        wanted = _bind(axis, found, sizes)
        require(found == wanted, f"its size is {found}, but elsewhere {axis} is {wanted}")

    return rule


def within(low: float, high: float | str = sys.float_info.max) -> Rule:
    """For a number, or all of an array. Both ends are allowed, and NaN is not."""

    def rule(value: Any, sizes: Sizes) -> None:
        top = _evaluate(high, sizes) if isinstance(high, str) else high
        ends = [value]
        if isinstance(value, np.ndarray):
            ends = [value.min().item(), value.max().item()] if value.size else []
        for end in ends:
            require(low <= end <= top, f"it holds {end}, which is not from {low:.9g} to {top:.9g}")

    return rule


def one_of(names: Collection[str]) -> Rule:
    return lambda value, _: require(value in names, f"{value!r:.50} is not a known name")


def optional(value: Any, sizes: Sizes) -> None:
    """Marks an attribute that a fit may leave out."""


finite = within(-sys.float_info.max)
positive = within(math.ulp(0))
_count = within(0, 2**62)


def check_compressed(values: Any, columns: Indices, offsets: Indices, sides: Sequence[int]) -> None:
    """Compressed sparse rows, which SciPy and the core index with."""
    rows, width = (1, *sides)[-2:]
    shape(rows + 1)(offsets, {})
    require(offsets[0] == 0 and (offsets[:-1] <= offsets[1:]).all(), "its offsets must ascend")
    require(offsets[-1] <= min(len(values), len(columns)), "its offsets run past its values")
    within(0, width - 1)(columns[: offsets[-1]], {})


declarations: Callable[[type], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


def check_fields(
    values: Mapping[str, Any], hints: Mapping[str, Any], path: str, sizes: Sizes
) -> None:
    for name, hint in hints.items():
        if name in values:
            check(values[name], hint, f"{path}.{name}", sizes)
        elif get_origin(hint) is not NotRequired and optional not in get_args(hint):
            raise ValueError(f"{path}.{name} is missing")


def check(value: Any, hint: Any, path: str, sizes: Sizes) -> None:
    """Raises a ValueError that names the first part of `value` to differ from `hint`."""
    value = value.item() if isinstance(value, np.generic) else value
    hint, rules = _choose(value, hint, path)
    kinds = get_args(hint)
    if is_typeddict(hint):
        check_fields(value, declarations(hint), path, sizes)
    elif hasattr(hint, "_fields"):
        check_fields(value._asdict(), declarations(hint), path, sizes)
    elif kinds and isinstance(value, dict):
        check(list(value.values()), list[kinds[1]], path, sizes)  # type: ignore[valid-type]
    elif kinds and isinstance(value, list | tuple):
        if get_origin(hint) is not tuple:  # A list may hold a million names.
            kinds = () if {*map(type, value)} <= {*kinds} & {str, float} else kinds * len(value)
        elif len(value) != len(kinds):
            raise ValueError(f"{path} must have {len(kinds)} parts, but has {len(value)}")
        for i, kind in enumerate(kinds):
            check(value[i], kind, f"{path}[{i}]", sizes)
    elif not rules and hint is not Any:
        rules = [shape(None)] if isinstance(value, np.ndarray) else [_count] * (hint is int)
    for rule in rules:
        with blaming(path):
            rule(value, sizes)


@contextmanager
def blaming(path: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _choose(value: Any, hint: Any, path: str) -> tuple[Any, list[Rule]]:
    """The first type that `hint` allows and `value` has, with its rules."""
    for kind, rules in _alternatives(hint):
        origin = get_origin(kind) or kind
        if origin is np.ndarray or origin is NDArray:
            if isinstance(value, np.ndarray) and value.dtype.type in _scalars(kind):
                return kind, rules
        elif isinstance(value, dict if is_typeddict(kind) else _PLAIN.get(origin, origin)):
            return kind, rules
    found = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
    raise ValueError(f"{path} cannot be {found}")


def _alternatives(hint: Any) -> list[tuple[Any, list[Rule]]]:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return [(kind, [*rules, *parts[1:]]) for kind, rules in _alternatives(parts[0])]
    if origin in (Union, UnionType, NotRequired):
        return [found for part in parts for found in _alternatives(part)]
    return [(hint, [])]


def _scalars(hint: Any) -> tuple[type, ...]:
    """The types of cell that an NDArray allows."""
    if get_origin(hint) is np.floating:
        return np.float32, np.float64
    return _scalars(get_args(hint)[-1]) if get_args(hint) else (np.dtype(hint).type,)


def _bind(axis: str | int | None, found: int, sizes: Sizes) -> int:
    if not isinstance(axis, str):
        return found if axis is None else axis
    if axis.isidentifier():
        sizes.setdefault(axis, max(found, int(axis in _NEVER_ZERO)))
    return _evaluate(axis, sizes)


def _evaluate(formula: str, sizes: Sizes) -> int:
    product, offset = re.findall(r"([\w*]+)([+-]\d+)?", formula)[0]
    factors = (int(f) if f.isdigit() else sizes[f] for f in product.split("*"))
    return math.prod(factors) + int(offset or 0)
