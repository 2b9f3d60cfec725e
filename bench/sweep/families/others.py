"""Outliers, autoencoders and scaling."""

from __future__ import annotations

from collections.abc import Iterator

from bench import neural, outliers, scaling
from bench.sweep.entries import Method, mirrored, placing, whole


def methods() -> Iterator[Method]:
    forest = Method("IsolationForest", whole(outliers.AXES), outliers.percentiles)
    yield forest.light(200_000, 0.5)
    yield forest.unusual(50_000, 0.5, subsample=8192)
    oblique = Method("IsolationForest", whole(outliers.EXTENDED), outliers.percentiles)
    yield oblique.unusual(50_000, 0.5, oblique=3)
    local = Method("LocalOutlierFactor", whole(outliers.FACTORS), outliers.percentiles)
    yield local.usual(20_000, 0.4)
    novel = mirrored("neighbors.LocalOutlierFactor", "score_samples", n_jobs=-1)
    yield novel.unusual(50_000, 0.4, novelty=True)
    network = Method("Autoencoder", whole(neural.TRAINERS), neural.loss)
    yield network.usual(20_000, 0.5, widths=(64, 2), epochs=10, batch=128)
    denoisers = {
        name: lambda X, train=train: train(X, (64, 2), 10, 128)[1]
        for name, train in neural.TRAINERS.items()
    }
    yield placing("Autoencoder.denoise", denoisers).usual(500_000, 0.8)
    scalers = whole({"starfold": scaling.ours, "scikit-learn": scaling.scikit_learn})
    yield Method("ColumnScaler", scalers, scaling.mean_size).light(10**6, 1, method="zscore")
    yield Method("ColumnScaler", scalers, scaling.mean_size).usual(500_000, 1, method="robust")
