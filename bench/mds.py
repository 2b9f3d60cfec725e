"""Races for SMACOF and trustworthiness."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from bench.datasets import field, rounded, spectra
from bench.harness import Contender, Race
from starfold._types import Points


def smacof(
    library: str, X: Points, metric_mds: bool, steps: int | None = None, n_components: int = 2
) -> Any:
    """With `steps`, from one random start; without, from classical scaling to convergence."""
    model = import_module(library).MDS(n_components, metric_mds=metric_mds, init="classical_mds")
    if steps is None:
        return model.fit(X)
    start = np.random.default_rng(0).random((len(X), n_components))
    return model.set_params(max_iter=steps, eps=0).fit(X, init=start)


def trustworthiness(library: str, X: Points, **settings: int) -> Any:
    return import_module(library).trustworthiness(X, X[:, :2], **settings)


def stress(model: Any) -> str:
    return f"stress {model.stress_:.6g} after {model.n_iter_} steps"


def both(function: Contender) -> dict[str, Contender]:
    return {
        "starfold": partial(function, "starfold.manifold"),
        "scikit-learn": partial(function, "sklearn.manifold"),
    }


MAPS, JUDGES, SCORE = both(smacof), both(trustworthiness), "{:.6f}".format
SAMPLED = {"starfold": JUDGES["starfold"]}
SAMPLE = {"sample_size": 1000, "random_state": 0}

RACES = [
    Race("MDS", field, (4000, 5), {"metric_mds": True, "steps": 50}, MAPS, stress),
    Race("MDS", field, (2000, 5), {"metric_mds": False, "steps": 50}, MAPS, stress),
    Race("MDS", rounded, (800, 3), {"metric_mds": False, "steps": 20}, MAPS, stress),
    Race(
        "MDS",
        spectra,
        (1500, 1000),
        {"metric_mds": True, "steps": 50, "n_components": 5},
        MAPS,
        stress,
    ),
    Race("MDS", field, (1100, 5), {"metric_mds": True}, MAPS, stress),
    Race("Trustworthiness", field, (8000, 10), {"n_neighbors": 10}, JUDGES, SCORE),
    Race("Trustworthiness", spectra, (3000, 1000), {}, JUDGES, SCORE),
    Race("Trustworthiness", field, (1_000_000, 10), SAMPLE, SAMPLED, SCORE),
]
