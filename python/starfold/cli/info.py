"""Show the versions, SIMD level and threads in use."""

from __future__ import annotations

import argparse
import platform

import starfold


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> None:
    from importlib.metadata import version

    from starfold import _core

    facts = {
        "starfold": starfold.__version__,
        "SIMD level": _core.simd_level,
        "threads": _core.default_threads(),
        "platform": platform.platform(),
        "Python": platform.python_version(),
    }
    facts |= {name: version(name) for name in ("numpy", "scikit-learn", "astropy", "matplotlib")}
    for name, value in facts.items():
        print(f"{name:<14}{value}")
