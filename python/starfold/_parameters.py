"""Checking the types of parameters. Their ranges are the core's to check, where it sees them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

_LARGEST = 2**62
# The plain types come first, as testing for an abstract one is several times slower.
_REALS, _FLAGS = (float, int, Real), (bool, np.bool_)


def integer(name: str, value: object, lowest: int = -_LARGEST) -> int:
    if type(value) is int and lowest <= value <= _LARGEST:
        return value
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be an integer, but is {value!r}")
    if int(value) < lowest:
        raise ValueError(f"{name} must be at least {lowest}, but is {value}")
    return min(int(value), _LARGEST)


def real(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, _REALS):
        raise ValueError(f"{name} must be a plain number, but is {value!r}")
    try:
        return float(value)
    except OverflowError:  # An integer beyond every float.
        return -np.inf if value < 0 else np.inf


def is_auto(name: str, value: object) -> bool:
    """Whether it is "auto". Any other text is refused."""
    return isinstance(value, str) and bool(choice(name, value, ["auto"]))


def real_or_auto(name: str, value: object) -> float | None:
    return None if is_auto(name, value) else real(name, value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, _FLAGS):
        raise ValueError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name}={value!r} is not supported; use one of {', '.join(options)}")
    return value


def listed(name: str, value: object) -> list[Any]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise ValueError(f"{name} must be a list, but is {value!r}")
    return list(value)


def mapping(name: str, value: object) -> dict[str, Any]:
    """A copy; None is an empty one."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict or None, but is {value!r}")
    return dict(value)


def seed(random_state: object) -> int:
    """The key of the core's random streams. None draws it from NumPy's global generator."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(_LARGEST, dtype=np.int64))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_LARGEST))
    integer("random_state", random_state, 0)
    return hash(random_state)
