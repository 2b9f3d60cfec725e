"""Races for Gaussian mixtures."""

from __future__ import annotations

import warnings
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from bench.datasets import field, spectra
from bench.harness import Contender, Race
from starfold._types import Floats, Points


def same_start(X: Points, k: int, kind: str) -> dict[str, Any]:
    d, precision = X.shape[1], 1 / float(X[:1000].var(axis=0).mean())
    unit = {"full": np.tile(np.eye(d), (k, 1, 1)), "tied": np.eye(d), "diag": np.ones((k, d))}
    return {
        "weights_init": np.full(k, 1 / k),
        "means_init": X[:k],
        "precisions_init": (precision * unit.get(kind, np.ones(k))).astype(X.dtype),
    }


def fitted(model: Any, X: Points, **arguments: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):  # A fixed number of steps does not converge.
        return model.fit(X, **arguments)


def gaussian(library: str, X: Points, k: int, kind: str = "full", steps: int = 0) -> Any:
    """So many steps from the same start, or with none given, the default settings."""
    model = import_module(library).GaussianMixture(k, covariance_type=kind, random_state=0)
    if steps:
        model.set_params(max_iter=steps, tol=0, reg_covar=1e-6, **same_start(X, k, kind))
    return partial(fitted(model, X).score, X)


def bayesian(library: str, X: Points, k: int, steps: int) -> Any:
    model = import_module(library).BayesianGaussianMixture(n_components=k, random_state=0)
    model.set_params(max_iter=steps, tol=0, reg_covar=1e-6, init_params="random_from_data")
    return partial(fitted(model, X).score, X)


@cache
def trained(library: str, columns: int, k: int) -> Any:
    X = field(5000, columns)
    model = import_module(library).GaussianMixture(k, max_iter=5, **same_start(X, k, "full"))
    return fitted(model.set_params(reg_covar=1e-6), X)


def probabilities(library: str, X: Points, k: int) -> Any:
    return trained(library, X.shape[1], k).predict_proba(X)


@cache
def noise(rows: int, columns: int) -> Floats:
    roots = np.random.default_rng(1).normal(scale=0.1, size=(rows, columns, columns))
    return roots @ roots.transpose(0, 2, 1)


def our_deconvolution(X: Points, k: int, steps: int) -> Any:
    from starfold import ExtremeDeconvolution

    model = ExtremeDeconvolution(k, max_iter=steps, tol=0, reg_covar=0, **same_start(X, k, "full"))
    return partial(fitted(model, X, X_cov=noise(*X.shape)).score, X, X_cov=noise(*X.shape))


def pygmmis_deconvolution(X: Points, k: int, steps: int) -> Any:
    """It takes each covariance about the previous mean, so its steps follow another path."""
    import pygmmis

    model, start = pygmmis.GMM(K=k, D=X.shape[1]), same_start(X, k, "full")
    model.amp[:], model.mean[:] = start["weights_init"], start["means_init"]
    model.covar[:] = np.linalg.inv(start["precisions_init"])
    pygmmis.fit(model, X, noise(*X.shape), init_method="none", miniter=steps, maxiter=steps, tol=0)
    return lambda: model.logL(X, noise(*X.shape)).mean()


def log_density(score: Any) -> str:
    return f"mean log density {score():.4f}"


def confidence(table: Floats) -> str:
    return f"mean top probability {table.max(axis=1).mean():.4f}"


def both(contender: Contender) -> dict[str, Contender]:
    return {
        "starfold": partial(contender, "starfold.mixture"),
        "scikit-learn": partial(contender, "sklearn.mixture"),
    }


def gaussian_race(dataset: Any, shape: tuple[int, int], **settings: Any) -> Race:
    return Race("Gaussian mixture", dataset, shape, settings, both(gaussian), log_density)


NOISY: dict[str, Contender] = {"starfold": our_deconvolution, "pygmmis": pygmmis_deconvolution}

RACES = [
    gaussian_race(field, (500_000, 5), k=16, steps=20),
    gaussian_race(field, (100_000, 5), k=8),
    gaussian_race(field, (1100, 5), k=4),
    gaussian_race(field, (20_000, 2), k=200, steps=5),
    gaussian_race(field, (20_000, 30), k=8, steps=10),
    gaussian_race(spectra, (4000, 1000), k=3, kind="tied", steps=3),
    gaussian_race(spectra, (20_000, 1000), k=16, kind="diag", steps=10),
    Race(
        "Bayesian mixture", field, (500_000, 5), {"k": 16, "steps": 20}, both(bayesian), log_density
    ),
    Race(
        "Mixture predict_proba", field, (1_000_000, 5), {"k": 16}, both(probabilities), confidence
    ),
    Race("Extreme deconvolution", field, (50_000, 5), {"k": 8, "steps": 10}, NOISY, log_density),
]
