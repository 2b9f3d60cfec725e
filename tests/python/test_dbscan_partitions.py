"""DBSCAN over partitions equals DBSCAN in memory."""

import astropy.units as u
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from numpy.testing import assert_array_equal

import starfold
from starfold import DBSCAN
from starfold.distributed import _dbscan_tiles

RNG = np.random.default_rng(0)
SQUARE = RNG.uniform(0, 1, (3000, 2))
GRID = RNG.integers(0, 60, (3000, 2)).astype(np.float32)  # Duplicates, and ties at eps.
# Around a pole and along RA 0, at the density where clusters begin to span everything.
SKY = np.vstack(
    [
        np.c_[np.pi / 2 - 0.1 * np.sqrt(SQUARE[:1500, 0]), 2 * np.pi * SQUARE[:1500, 1]],
        np.c_[0.3 * SQUARE[1500:, 0], (0.1 * SQUARE[1500:, 1] - 0.05) % (2 * np.pi)],
    ]
)
PROBLEMS = {
    "plain": (SQUARE * 1e-17 + 1e-12, {"eps": 0.023e-17}, None),
    "ties": (GRID, {"eps": 1, "min_samples": 6}, None),
    "chebyshev": (GRID, {"eps": 1, "min_samples": 9, "metric": "chebyshev"}, None),
    "box": (SQUARE * 3, {"eps": 0.028, "metric": "manhattan", "boxsize": 1}, None),
    "sky": (SKY, {"eps": 0.0056, "metric": "haversine"}, None),
    "squares": (SQUARE, {"eps": 0.0004, "metric": "sqeuclidean"}, None),
    "weighted": (
        SQUARE,
        {"eps": 0.03, "metric": "minkowski", "p": 3, "metric_params": {"w": [1, 9]}},
        None,
    ),
    "cosine": (RNG.normal(size=(3000, 3)), {"eps": 0.003, "metric": "cosine"}, None),
    "whitened": (
        SQUARE,
        {"eps": 0.033, "metric": "seuclidean", "metric_params": {"V": [1, 0.2]}},
        None,
    ),
    "weights": (SQUARE, {"eps": 0.023}, np.arange(3000) // 1000),
    "negative": (SQUARE, {"eps": 0.03}, RNG.choice([-4, 2], 3000, p=[0.2, 0.8])),
}


def assert_same_fit(found, expected):
    names = ("labels_", "core_sample_indices_", "components_")
    for name, array in zip(names, dask.compute(*(getattr(found, n) for n in names)), strict=True):
        assert_array_equal(array, getattr(expected, name), strict=True)


@pytest.mark.parametrize("name", PROBLEMS)
def test_any_metric_and_weights(name, monkeypatch):
    X, settings, weights = PROBLEMS[name]
    expected = DBSCAN(**settings).fit(X, sample_weight=weights)
    assert expected.labels_.max() > 5
    assert (expected.labels_ >= 0).sum() > len(expected.core_sample_indices_)
    sizes, cluster = [], _dbscan_tiles._dbscan
    monkeypatch.setattr(_dbscan_tiles, "_dbscan", lambda *a: sizes.append(len(a[0])) or cluster(*a))
    with dask.config.set(scheduler="sync"):
        rows = da.from_array(X, ((700, 0, 1, 799, 500, 500, 500), 1))
        assert_same_fit(DBSCAN(**settings).fit(rows, sample_weight=weights), expected)
    assert max(sizes) < 1200


def test_files_on_a_cluster_then_predict_and_save(client, tmp_path):
    table = Table(np.degrees(SKY), names=["dec", "ra"], units=["deg"] * 2)
    starfold.io.write(table, tmp_path / "sky.fits")
    settings = {"eps": 19 * u.arcmin, "metric": "haversine"}
    expected = DBSCAN(**settings).fit(table)
    model = DBSCAN(**settings).fit(starfold.Catalog(tmp_path, piece_size=15_000))
    assert_same_fit(model, expected)
    starfold.save(model, tmp_path / "model.npz")
    assert_same_fit(starfold.load(tmp_path / "model.npz"), expected)
    assert_array_equal(model.predict(SKY * 0.999), expected.predict(SKY * 0.999))
    assert_array_equal(model.predict(da.from_array(SKY, 2000)), expected.labels_)


@pytest.mark.parametrize("settings", [{"eps": 1e-9}, {"eps": 9}, {"eps": "auto"}])
def test_all_noise_one_cluster_and_an_automatic_radius(settings, tmp_path):
    frame = pd.DataFrame(SQUARE[:400], columns=["x", "y"])
    with dask.config.set({"temporary-directory": str(tmp_path)}):
        found = DBSCAN(**settings).fit(dd.from_pandas(frame, npartitions=3))
    assert not list(tmp_path.iterdir())
    assert_same_fit(found, DBSCAN(**settings).fit(frame))
    assert list(found.feature_names_in_) == ["x", "y"]


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="eps must be positive"):
        DBSCAN(-1).fit(da.from_array(SQUARE))
    with pytest.raises(ValueError, match=r"missing .* in column 1"):
        DBSCAN().fit(da.from_array(SQUARE * [1, np.nan]))
    with pytest.raises(ValueError, match="X has no rows"):
        DBSCAN().fit(da.from_array(SQUARE[:0]))
