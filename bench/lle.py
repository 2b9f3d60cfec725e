"""Races for locally linear embedding."""

from __future__ import annotations

import warnings
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from bench.datasets import field, roll, spectra, uniform
from bench.harness import Contender, Race
from starfold._types import Points

_FITTED = 2000  # The rows of the model that places the others.
_MODELS: dict[str, Any] = {}


def fit(library: str, X: Points, k: int, method: str = "standard") -> Any:
    warnings.filterwarnings("ignore", "the neighbour graph")
    kind = import_module(f"{library}.manifold").LocallyLinearEmbedding
    jobs = -1 if len(X) >= _FITTED else None  # scikit-learn's threads only slow a small fit.
    return kind(n_neighbors=k, method=method, random_state=0, n_jobs=jobs).fit(X)


def transform(library: str, X: Points, k: int) -> Any:
    """The model is fitted once, on the first rows, in the warm-up."""
    if library not in _MODELS:
        _MODELS[library] = fit(library, X[:_FITTED], k=k)
    return _MODELS[library].transform(X)


def error(model: Any) -> str:
    return f"reconstruction error {model.reconstruction_error_:.4g}"


def spread(positions: Points) -> str:
    return f"mean square {np.mean(np.square(positions)):.4g}"


LIBRARIES = {"starfold": "starfold", "scikit-learn": "sklearn"}
FITS: dict[str, Contender] = {name: partial(fit, module) for name, module in LIBRARIES.items()}
PLACINGS: dict[str, Contender] = {
    name: partial(transform, module) for name, module in LIBRARIES.items()
}

RACES = [
    Race("LLE", roll, (50_000, 10), {"k": 12}, FITS, error),
    Race("LLE", roll, (10_000, 10), {"k": 12, "method": "modified"}, FITS, error),
    Race("LLE", roll, (10_000, 10), {"k": 16, "method": "ltsa"}, FITS, error),
    Race("LLE", roll, (5000, 10), {"k": 16, "method": "hessian"}, FITS, error),
    Race("LLE", uniform, (5000, 5), {"k": 12}, FITS, error),
    Race("LLE", uniform, (4000, 10), {"k": 15}, FITS, error),
    Race("LLE", spectra, (4000, 1000), {"k": 12}, FITS, error),
    Race("LLE", field, (1100, 5), {"k": 10}, FITS, error),
    Race("LLE transform", roll, (50_000, 10), {"k": 12}, PLACINGS, spread),
]
