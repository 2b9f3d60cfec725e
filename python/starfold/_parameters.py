"""Checking the types of parameters. Their ranges are the core's to check, where it sees them."""

from __future__ import annotations

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

_LARGEST = 2**62


def integer(name: str, value: object, lowest: int = -_LARGEST) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be an integer, but is {value!r}")
    if int(value) < lowest:
        raise ValueError(f"{name} must be at least {lowest}, but is {value}")
    return min(int(value), _LARGEST)


def real(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{name} must be a plain number, but is {value!r}")
    return float(value)


def real_or_auto(name: str, value: object) -> float | None:
    return None if isinstance(value, str) and choice(name, value, ["auto"]) else real(name, value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name}={value!r} is not supported; use one of {', '.join(options)}")
    return value


def seed(random_state: object) -> int:
    """The key of the core's random streams. None draws it from NumPy's global generator."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(_LARGEST, dtype=np.int64))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_LARGEST))
    integer("random_state", random_state, 0)
    return hash(random_state)
