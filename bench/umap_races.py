"""Races for UMAP."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from bench.datasets import field, spectra
from bench.harness import Contender, Race
from bench.quality import kept
from starfold._types import Points

_FITTED = 20_000  # The rows of the model that places the others.
_MODELS: dict[tuple[str, int], Any] = {}
#: umap-learn's newer layout is its faster one. It searches with rinnd, if that is installed.
_SETTINGS: dict[str, dict[str, Any]] = {"starfold": {}, "umap": {"compatibility_layout": False}}


def fitted(library: str, X: Points) -> Any:
    return import_module(library).UMAP(**_SETTINGS[library]).fit(X)


def fit(library: str, X: Points) -> tuple[Points, ...]:
    return X, fitted(library, X).embedding_


def transform(library: str, X: Points) -> tuple[Points, ...]:
    """The model is fitted once, in the first run, which is therefore not the fastest."""
    count = min(_FITTED, len(X) // 2)
    if (library, count) not in _MODELS:
        _MODELS[library, count] = fitted(library, X[:count])
    model = _MODELS[library, count]
    return X[:count], model.embedding_, X[count:], model.transform(X[count:])


def _contenders(work: Callable[[str, Points], Any]) -> dict[str, Contender]:
    return {"starfold": partial(work, "starfold"), "umap-learn": partial(work, "umap")}


FITS = _contenders(fit)

RACES = [
    Race("UMAP", spectra, (100_000, 50), {}, FITS, kept),
    Race("UMAP", spectra, (2000, 50), {}, FITS, kept),
    Race("UMAP", spectra, (500_000, 50), {}, {"starfold": FITS["starfold"]}, kept),
    Race("UMAP", field, (100_000, 5), {}, FITS, kept),
    Race("UMAP transform", spectra, (70_000, 50), {}, _contenders(transform), kept),
]
