"""Drives every family on several threads, for ThreadSanitizer to watch.

The inputs are just large enough to be split: a block of the lightest work is 16,384 rows. Arguments
choose the drives whose names contain them.
"""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import diags_array

import starfold as sf
from oracles.distances import pairwise
from oracles.samples import blobs

THREADS = {"n_jobs": 4}
LONG, MEDIUM, WIDE, SHORT = blobs(34_000, 3), blobs(2500, 4), blobs(1500, 70), blobs(500, 3)
GAPPY = np.where(np.random.default_rng(0).random(WIDE.shape) < 0.02, np.nan, WIDE)
DISTANCES = pairwise(SHORT)
GIVEN = {"metric": "precomputed"}
USES = ("predict", "predict_proba", "transform", "score_samples", "attributions", "kneighbors")
USES += ("deconvolve", "denoise", "residuals")


def drive(model, rows, *target, **per_row):
    """Two callers then share the model, whose index is built on first use."""
    seed = {"random_state": 0} if "random_state" in model.get_params() else {}
    model.set_params(**THREADS, **seed).fit(rows, *target, **per_row)
    for name in (name for name in USES if hasattr(model, name)):
        with ThreadPoolExecutor(2) as callers:
            list(callers.map(getattr(model, name), [rows + 0.01, rows[:50]]))
    return model


def graph(rows):
    return sf.NearestNeighbors(n_neighbors=6, **THREADS).fit(rows).kneighbors_graph(mode="distance")


def stars():
    rng = np.random.default_rng(0)
    return np.vstack([rng.normal(size=(17_000, 5)), 1 + 0.03 * rng.normal(size=(200, 5))])


DRIVES = {
    "neighbors": lambda: drive(sf.NearestNeighbors(radius=0.1), LONG).radius_neighbors(),
    "neighbors wide": lambda: drive(sf.NearestNeighbors(), WIDE),
    "neighbors cosine": lambda: drive(sf.NearestNeighbors(metric="cosine"), MEDIUM),
    "neighbors given": lambda: drive(sf.NearestNeighbors(**GIVEN), DISTANCES).radius_neighbors(),
    "neighbors approximate": lambda: sf.knn(blobs(9000, 32), 8, algorithm="approximate", **THREADS),
    "dbscan": lambda: drive(sf.DBSCAN("auto"), LONG),
    "dbscan wide": lambda: drive(sf.DBSCAN(6), WIDE),
    "dbscan given": lambda: drive(sf.DBSCAN(**GIVEN), DISTANCES),
    "hdbscan": lambda: drive(sf.HDBSCAN(50, 5, store_centers="both"), LONG).condensed_tree_,
    "hdbscan wide": lambda: drive(sf.HDBSCAN(), WIDE),
    "hdbscan given": lambda: drive(sf.HDBSCAN(**GIVEN), DISTANCES),
    "hdbscan stars": lambda: drive(
        sf.HDBSCAN(20, 11, cluster_selection_method="significance", position_columns=[0, 1]),
        stars(),
    ),
    "kmeans": lambda: drive(sf.KMeans(20, max_iter=5), LONG),
    "kmeans wide": lambda: drive(sf.KMeans(40, max_iter=5), blobs(5000, 70)),
    "minibatch": lambda: drive(sf.MiniBatchKMeans(20, max_iter=1, batch_size=4096), LONG),
    "fuzzy": lambda: drive(sf.FuzzyCMeans(5, max_iter=3, n_init=1), LONG),
    "som": lambda: drive(sf.SelfOrganizingMap((9, 9), max_iter=4), LONG),
    "som errors": lambda: drive(sf.SelfOrganizingMap((5, 5), max_iter=4), GAPPY, X_err=0.1),
    **{
        f"linkage {way} {len(rows)}": lambda way=way, rows=rows: sf.linkage(rows, way, **THREADS)
        for way in ("ward", "average", "complete", "centroid")
        for rows in (MEDIUM, WIDE)
    },
    "linkage constrained": lambda: drive(
        sf.AgglomerativeClustering(connectivity=graph(MEDIUM)), MEDIUM
    ),
    "divisive": lambda: drive(sf.DivisiveClustering(4), LONG),
    "divisive tree": lambda: drive(sf.DivisiveClustering(4), MEDIUM).linkage_matrix_,
    **{
        f"mixture {kind} {len(rows)}": lambda kind=kind, rows=rows: drive(
            sf.GaussianMixture(3, covariance_type=kind, max_iter=2), rows
        ).sample(9000)
        for kind in ("full", "tied", "diag")
        for rows in (LONG, WIDE)
    },
    "mixture bayesian": lambda: drive(sf.BayesianGaussianMixture(n_components=3, max_iter=2), LONG),
    "mixture noisy": lambda: drive(sf.ExtremeDeconvolution(3, max_iter=2), MEDIUM, X_err=0.1),
    "pca": lambda: drive(sf.PCA(2), LONG),
    "pca full": lambda: drive(sf.PCA(5, svd_solver="full"), blobs(600, 300)),
    "pca krylov": lambda: drive(sf.PCA(5, svd_solver="randomized"), blobs(700, 600)),
    "pca errors": lambda: sf.PCA(3, max_iter=3, **THREADS).fit_transform(GAPPY, X_err=0.1),
    "pca incremental": lambda: drive(sf.IncrementalPCA(3), WIDE),
    "kernel": lambda: drive(sf.KernelPCA(3, kernel="rbf", fit_inverse_transform=True), SHORT),
    "kernel landmarks": lambda: drive(sf.KernelPCA(3, kernel="rbf", n_landmarks=100), MEDIUM),
    "classical mds": lambda: drive(sf.ClassicalMDS(metric="manhattan"), SHORT),
    "mds": lambda: drive(sf.MDS(max_iter=3), MEDIUM[:900]),
    "mds ordinal": lambda: drive(sf.MDS(max_iter=3, metric_mds=False), SHORT),
    "isomap": lambda: drive(sf.Isomap(n_neighbors=8), MEDIUM[:900]),
    "isomap landmarks": lambda: drive(sf.Isomap(n_neighbors=8, n_landmarks=70), MEDIUM),
    "paths floyd": lambda: sf.shortest_path(graph(SHORT), method="FW", **THREADS),
    "lle": lambda: drive(sf.LocallyLinearEmbedding(n_neighbors=10), MEDIUM),
    "lle ltsa": lambda: drive(sf.LocallyLinearEmbedding(n_neighbors=10, method="ltsa"), MEDIUM),
    "eigsh": lambda: sf.eigsh(diags_array(1 / np.arange(1, 34_000)), 2, **THREADS),
    **{
        f"tsne {method}": lambda method=method, rows=rows: drive(
            sf.TSNE(perplexity=5, method=method, max_iter=8, early_exaggeration_iter=4), rows
        )
        for method, rows in (("exact", SHORT), ("barnes_hut", MEDIUM), ("auto", LONG[:17_000]))
    },
    "umap": lambda: drive(sf.UMAP(n_neighbors=6, n_epochs=4), LONG[:17_000]),
    "trustworthiness": lambda: sf.trustworthiness(WIDE, WIDE[:, :2], **THREADS),
    "forest": lambda: drive(sf.IsolationForest(n_estimators=10), LONG),
    "forest oblique": lambda: drive(sf.IsolationForest(n_estimators=10, oblique=True), GAPPY),
    "lof": lambda: drive(sf.LocalOutlierFactor(5, novelty=True), LONG),
    "autoencoder": lambda: drive(sf.Autoencoder(max_iter=2, batch_size=512), GAPPY, X_err=0.1),
    "autoencoder variational": lambda: drive(sf.VariationalAutoencoder(max_iter=2), WIDE),
    "formulas": lambda: drive(sf.SymbolicRegressor(max_evaluations=1500), LONG, LONG.prod(axis=1)),
    "relations": lambda: drive(sf.ImplicitRegressor(max_evaluations=60), MEDIUM),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Few fits are given the steps to converge.
    for name, run in DRIVES.items():
        if any(part in name for part in sys.argv[1:] or [""]):
            print(name, flush=True)
            run()
