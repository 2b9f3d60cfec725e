"""The methods of each job. It imports nothing slow, as ``--help`` lists them."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from starfold.outlier._names import ESTIMATORS, WEIGHING, WITH_GAPS


class Method(NamedTuple):
    estimator: str
    #: Where its defaults for catalogues differ from the estimator's own.
    defaults: dict[str, Any]
    #: The parameter for the number of clusters, which a sweep chooses if it has no value.
    count_name: str = ""
    #: Whether it takes errors and missing cells.
    takes_errors: bool = False
    #: For a quadratic method: the `n_landmarks` that it takes on many rows.
    landmarks: int = 0
    #: The share of a row's cells that may be missing, if not all or none as `takes_errors` says.
    gaps: float | None = None
    #: For a map: whether it is meant for more axes than a figure has.
    compresses: bool = False


#: A job's keywords that belong to the preparation, not to the estimator.
STEPS = ("errors", "weights", "scale", "clip", "normalize", "grid", "embed")
NORMALIZATIONS = ("median", "mean", "rms", "continuum")
SCALINGS = ("robust", "zscore", "errors", "none")
#: A search's false-discovery rate, and the field stars above which it splits a tile.
FDR, TILE_SIZE = 0.05, 80_000
_SEEDED = {"random_state": 0}  # The same file gives the same answer.

METHODS = {
    "hdbscan": Method(
        "HDBSCAN",
        {"min_cluster_size": 20, "min_samples": 11, "cluster_selection_method": "significance"},
    ),
    "dbscan": Method("DBSCAN", {"eps": "auto", "min_samples": 11}),
    "kmeans": Method("KMeans", _SEEDED, "n_clusters"),
    "minibatch": Method("MiniBatchKMeans", _SEEDED, "n_clusters"),
    "fuzzy": Method("FuzzyCMeans", _SEEDED, "n_clusters"),
    "gmm": Method("GaussianMixture", _SEEDED, "n_components"),
    "bgmm": Method("BayesianGaussianMixture", {"max_iter": 2000} | _SEEDED, "n_components"),
    "xd": Method(
        "ExtremeDeconvolution", {"covariance_type": "full"} | _SEEDED, "n_components", True
    ),
    "agglomerative": Method("AgglomerativeClustering", {}, "n_clusters"),
    "divisive": Method("DivisiveClustering", _SEEDED, "n_clusters"),
    "som": Method("SelfOrganizingMap", {"shape": (10, 10)} | _SEEDED, "shape", True),
}
_FLAT = {"n_components": 2}
_LOCAL = _FLAT | {"n_neighbors": 12}  # Five neighbours leave most real data in pieces.

EMBEDDINGS = {
    "pca": Method("PCA", _FLAT, takes_errors=True, compresses=True),
    "ipca": Method("IncrementalPCA", _FLAT, compresses=True),
    "kpca": Method(
        "KernelPCA", _FLAT | {"kernel": "rbf"} | _SEEDED, landmarks=1000, compresses=True
    ),
    "autoencoder": Method("Autoencoder", _FLAT | _SEEDED, takes_errors=True, compresses=True),
    "vae": Method("VariationalAutoencoder", _FLAT | _SEEDED, takes_errors=True, compresses=True),
    "mds": Method("MDS", _FLAT | _SEEDED),
    "cmds": Method("ClassicalMDS", _FLAT),
    "isomap": Method("Isomap", _LOCAL, landmarks=200),
    "tsne": Method("TSNE", _FLAT | _SEEDED),
    "umap": Method("UMAP", _FLAT | _SEEDED),
    "lle": Method("LocallyLinearEmbedding", _LOCAL | _SEEDED),
    **{
        kind: Method("LocallyLinearEmbedding", _LOCAL | {"method": kind} | _SEEDED)
        for kind in ("modified", "hessian", "ltsa")
    },
}
# A score from under half of a row's cells, such as a star's position alone, would say nothing.
OUTLIERS = {
    name: Method(estimator, {}, takes_errors=name in WEIGHING, gaps=0.5 if name in WITH_GAPS else 0)
    for name, estimator in ESTIMATORS.items()
}
FORMULAS = {
    "explicit": Method("SymbolicRegressor", _SEEDED),
    "implicit": Method("ImplicitRegressor", _SEEDED),
}
_OTHER_NAMES = {
    method.estimator.lower(): name
    for name, method in reversed((OUTLIERS | METHODS | EMBEDDINGS).items())
} | {"vbgmm": "bgmm", "fcm": "fuzzy", "mlle": "modified", "hlle": "hessian", "standard": "lle"}
_OTHER_NAMES |= {"iforest": "forest", "isolation": "forest", "mixture": "gmm", "ae": "autoencoder"}


def method_name(typed: str) -> str:
    """Drop letter case and punctuation, and take an estimator's name for its method's."""
    plain = re.sub(r"[\W_]", "", typed.lower())
    return _OTHER_NAMES.get(plain, plain)
