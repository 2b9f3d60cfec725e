"""Centres and mixtures."""

from __future__ import annotations

from collections.abc import Iterator

from bench import centers, hierarchy, mixture
from bench.sweep.entries import FEW, Method, mirrored, whole


def _centers() -> Iterator[Method]:
    lloyd = Method("KMeans", whole(centers.LLOYD), centers.distortion)
    yield lloyd.light(400_000, 0.8, k=12, steps=10)
    yield lloyd.unusual(60_000, 0.5, k=300, steps=10)
    yield lloyd.unusual(400_000, 0.8, k=2, steps=5)
    yield mirrored("cluster.KMeans", "inertia_").usual(100_000, 0.7, n_clusters=8)
    yield mirrored("cluster.KMeans", "inertia_").unusual(20_000, 0.4, n_clusters=500)
    yield mirrored("cluster.KMeans", "predict").light(10**6, 0.8, n_clusters=8)
    yield mirrored("cluster.KMeans", "predict").unusual(200_000, 0.6, n_clusters=300)
    yield mirrored("cluster.KMeans", "transform").usual(500_000, 0.8, n_clusters=8)
    yield mirrored("cluster.KMeans", "transform").unusual(50_000, 0.3, n_clusters=300)
    yield mirrored("cluster.MiniBatchKMeans", "inertia_").usual(100_000, 0.7, n_clusters=8)
    yield mirrored("cluster.MiniBatchKMeans", "inertia_").unusual(50_000, 0.4, n_clusters=300)
    fuzzy = Method("FuzzyCMeans", whole(centers.FUZZY), centers.distortion)
    yield fuzzy.usual(50_000, 0.6, k=6, m=2, steps=10)
    yield fuzzy.unusual(30_000, 0.6, k=3, m=1.5, steps=10)
    som = Method("SelfOrganizingMap", whole(centers.MAPS), centers.distortion)
    yield som.usual(40_000, 0.5, side=12, epochs=10)
    yield som.unusual(5000, 0.2, side=40, epochs=5)
    divisive = Method("DivisiveClustering", whole(hierarchy.TOP_DOWN), hierarchy.variance_left)
    yield divisive.usual(200_000, 0.8, n_clusters=8)


def _mixtures() -> Iterator[Method]:
    path, few = "mixture.GaussianMixture", {"n_components": 4, "reg_covar": 1e-3}
    fit, steps = mirrored(path, "lower_bound_"), few | {"max_iter": 10, "tol": 0}
    yield fit.within(range(301)).usual(20_000, 0.6, **steps)
    yield fit.usual(30_000, 0.5, covariance_type="diag", **steps)
    yield fit.unusual(20_000, 0.5, covariance_type="tied", **steps)
    yield mirrored(path, "score_samples").within(range(301)).usual(200_000, 0.9, **few)
    yield mirrored(path, "predict_proba").unusual(200_000, 0.6, covariance_type="spherical", **few)
    entries = whole(mixture.both(mixture.bayesian))
    bayesian = Method("BayesianGaussianMixture", entries, mixture.log_density)
    yield bayesian.within(range(41)).usual(20_000, 0.6, k=4, steps=10)
    noisy = Method("ExtremeDeconvolution", whole(mixture.NOISY), mixture.log_density)
    yield noisy.within(FEW).usual(3000, 0.6, k=3, steps=5)


def methods() -> list[Method]:
    return [*_centers(), *_mixtures()]
