"""Choosing among the builds of the core, one for each SIMD level."""

from __future__ import annotations

import os
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from starfold import _cpu

LEVELS = ("baseline", "avx2", "avx512")


def binary(level: str) -> Path:
    return Path(_cpu.__file__).with_name(f"_core_{level}{EXTENSION_SUFFIXES[0]}")


def usable_levels() -> list[str]:
    """The levels that are installed and that this CPU runs, lowest first."""
    return [level for level in LEVELS if binary(level).exists() and _cpu.supports(level)]


def chosen_level() -> str:
    """The level that STARFOLD_SIMD names, or else the highest usable one."""
    usable = usable_levels()
    if not usable:
        raise ImportError(
            "starfold was compiled for a newer CPU than this one. Install it again on this "
            "machine, with STARFOLD_SIMD=all set if several kinds of machine share it"
        )
    wanted = os.environ.get("STARFOLD_SIMD", "").lower()
    if wanted in ("", "all", "native"):
        return usable[-1]
    if wanted not in usable:
        raise ImportError(
            f"STARFOLD_SIMD is {wanted!r}, but this installation and CPU offer only "
            f"{', '.join(usable)}. Unset it, or install starfold again with STARFOLD_SIMD=all"
        )
    return wanted
