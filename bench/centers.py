"""Races for k-means, fuzzy c-means and self-organizing maps."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any

import numpy as np

import starfold
from bench.datasets import field, spectra
from bench.harness import Contender, Race
from starfold._types import Points

# A contender answers with the rows and its centres. With `steps`, all start from the first k rows
# and take that many steps; without, each runs with its defaults, seeding included.


def fixed(X: Points, k: int, steps: int | None) -> dict[str, Any]:
    return {"random_state": 0} if steps is None else {"init": X[:k], "max_iter": steps, "tol": 0}


def our_kmeans(X: Points, k: int, steps: int | None = None) -> Any:
    return X, starfold.KMeans(k, **fixed(X, k, steps)).fit(X).cluster_centers_


def scikit_learn_kmeans(
    X: Points, k: int, steps: int | None = None, algorithm: str = "lloyd"
) -> Any:
    from sklearn.cluster import KMeans

    return X, KMeans(k, algorithm=algorithm, **fixed(X, k, steps)).fit(X).cluster_centers_


def aoclda_kmeans(X: Points, k: int, steps: int) -> Any:
    from aoclda.clustering import kmeans

    warnings.simplefilter("ignore", RuntimeWarning)  # Of reaching the last step.
    model = kmeans(
        k, "supplied", C=X[:k].copy(), n_init=1, max_iter=steps, tol=0.0, algorithm="lloyd"
    )
    model.fit(X)
    return X, model.cluster_centres


def our_minibatch(X: Points, k: int) -> Any:
    return X, starfold.MiniBatchKMeans(k, random_state=0).fit(X).cluster_centers_


def scikit_learn_minibatch(X: Points, k: int) -> Any:
    from sklearn.cluster import MiniBatchKMeans

    return X, MiniBatchKMeans(k, random_state=0).fit(X).cluster_centers_


def our_fuzzy(X: Points, k: int, m: float, steps: int) -> Any:
    return X, starfold.FuzzyCMeans(k, m, **fixed(X, k, steps)).fit(X).cluster_centers_


def scikit_fuzzy(X: Points, k: int, m: float, steps: int) -> Any:
    from skfuzzy import cmeans, cmeans_predict

    start = cmeans_predict(X.T, X[:k], m, 0, 1)[0]  # It starts from memberships.
    return X, cmeans(X.T, k, m, 0, steps, init=start)[0]


def our_som(X: Points, side: int, epochs: int) -> Any:
    return X, starfold.SelfOrganizingMap((side, side), max_iter=epochs).fit(X).cluster_centers_


def xpysom_som(X: Points, side: int, epochs: int) -> Any:
    """It does not label the rows."""
    from xpysom import XPySom

    model = XPySom(side, side, X.shape[1], random_seed=0, xp=np)
    model.train(X, epochs)
    return X, model.get_weights().reshape(side * side, -1)


def distortion(answer: Any) -> str:
    from sklearn.metrics import pairwise_distances_argmin_min

    X, centers = answer
    distances = pairwise_distances_argmin_min(X, np.asarray(centers, X.dtype))[1]
    return f"mean square {np.mean(np.square(distances, dtype=np.float64)):.4g}"


DEFAULT: dict[str, Contender] = {"starfold": our_kmeans, "scikit-learn": scikit_learn_kmeans}
LLOYD = DEFAULT | {"aoclda": aoclda_kmeans}
ELKAN = LLOYD | {"scikit-learn (Elkan)": partial(scikit_learn_kmeans, algorithm="elkan")}
BATCHES: dict[str, Contender] = {"starfold": our_minibatch, "scikit-learn": scikit_learn_minibatch}
FUZZY: dict[str, Contender] = {"starfold": our_fuzzy, "scikit-fuzzy": scikit_fuzzy}
MAPS: dict[str, Contender] = {"starfold": our_som, "xpysom": xpysom_som}

RACES = [
    Race("k-means", field, (2_000_000, 5), {"k": 100, "steps": 20}, LLOYD, distortion, "float32"),
    Race("k-means", spectra, (100_000, 1000), {"k": 256, "steps": 20}, ELKAN, distortion),
    Race("k-means", field, (2_000_000, 3), {"k": 8, "steps": 20}, LLOYD, distortion),
    Race("k-means", field, (200_000, 30), {"k": 50, "steps": 20}, LLOYD, distortion),
    Race("k-means", field, (500_000, 5), {"k": 50}, DEFAULT, distortion),
    Race("k-means", field, (200_000, 30), {"k": 20}, DEFAULT, distortion),
    Race("k-means", spectra, (30_000, 1000), {"k": 30}, DEFAULT, distortion),
    Race("k-means", field, (1100, 5), {"k": 8}, DEFAULT, distortion),
    Race("Mini-batch k-means", field, (500_000, 5), {"k": 50}, BATCHES, distortion),
    Race("Mini-batch k-means", spectra, (30_000, 1000), {"k": 30}, BATCHES, distortion),
    Race("Fuzzy c-means", field, (500_000, 5), {"k": 16, "m": 2, "steps": 20}, FUZZY, distortion),
    Race(
        "Fuzzy c-means", field, (100_000, 30), {"k": 16, "m": 1.3, "steps": 20}, FUZZY, distortion
    ),
    Race(
        "Fuzzy c-means", spectra, (10_000, 1000), {"k": 16, "m": 2, "steps": 20}, FUZZY, distortion
    ),
    Race("Fuzzy c-means", field, (1100, 5), {"k": 8, "m": 2, "steps": 20}, FUZZY, distortion),
    Race("SOM", field, (300_000, 10), {"side": 32, "epochs": 10}, MAPS, distortion, "float32"),
    Race("SOM", field, (100_000, 30), {"side": 20, "epochs": 10}, MAPS, distortion),
    Race("SOM", spectra, (20_000, 1000), {"side": 16, "epochs": 10}, MAPS, distortion),
    Race("SOM", field, (1100, 5), {"side": 10, "epochs": 10}, MAPS, distortion),
]
