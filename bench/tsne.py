"""Races for t-SNE."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench.datasets import field, noisy_spectra, spectra
from bench.harness import Contender, Race
from bench.quality import kept
from starfold._types import Points

_FITTED = 2000  # The rows of the model that places the others.
_MODELS: dict[str, Any] = {}


def ours(X: Points, steps: int | None = None, dims: int = 2) -> Any:
    from starfold import TSNE

    schedule: dict[str, Any] = {"max_iter": steps, "tol": 0} if steps else {}
    return TSNE(dims, random_state=0, **schedule).fit(X)


def h2pack(X: Points, steps: int = 750, dims: int = 2) -> Any:
    from tsne_h2pack import TSNE

    model = TSNE(n_components=dims, max_iter=steps, random_state=0, n_jobs=-1)
    return model.fit_transform(X)


def open_tsne(X: Points, steps: int = 750) -> Any:
    from openTSNE import TSNE

    return TSNE(n_iter=steps - 250, random_state=0, n_jobs=-1).fit(X)


def fit(method: Callable[..., Any], X: Points, **settings: Any) -> tuple[Points, ...]:
    model = method(X, **settings)
    return X, np.asarray(getattr(model, "embedding_", model))


def transform(name: str, method: Callable[..., Any], X: Points) -> tuple[Points, ...]:
    """The model is fitted once, on the first rows, in the warm-up."""
    if name not in _MODELS:
        _MODELS[name] = method(X[:_FITTED])
    model, new = _MODELS[name], X[_FITTED:] if len(X) > _FITTED else X
    return X[:_FITTED], np.asarray(getattr(model, "embedding_", model)), new, model.transform(new)


ALONE: dict[str, Contender] = {"starfold": partial(fit, ours)}
FITS = ALONE | {"tsne-h2pack": partial(fit, h2pack)}
SMALL_FITS = FITS | {"openTSNE": partial(fit, open_tsne)}
PLACINGS: dict[str, Contender] = {
    name: partial(transform, name, method)
    for name, method in {"starfold": ours, "openTSNE": open_tsne}.items()
}

RACES = [
    Race("t-SNE", spectra, (50_000, 50), {"steps": 750}, FITS, kept),
    Race("t-SNE", spectra, (2000, 50), {}, SMALL_FITS, kept),
    Race("t-SNE", field, (20_000, 5), {}, FITS, kept),
    Race("t-SNE", noisy_spectra, (20_000, 300), {}, FITS, kept),
    Race("t-SNE", spectra, (10_000, 50), {"dims": 3}, FITS, kept),
    Race("t-SNE", spectra, (50_000, 50), {}, ALONE, kept),
    Race("t-SNE", spectra, (1_000_000, 50), {}, ALONE, kept),
    Race("t-SNE transform", spectra, (12_000, 50), {}, PLACINGS, kept),
]
