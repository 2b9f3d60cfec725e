"""Trustworthiness against its definition and scikit-learn's."""

import doctest
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
import sklearn.manifold

from oracles.distances import nearest, pairwise
from oracles.samples import METRICS, blobs, lattice, piles
from starfold import trustworthiness

X = blobs(700, 70)
MAP = X[:, :2]


def by_definition(distances, positions, k):
    size = len(distances)
    ranks = np.zeros((size, size))
    np.put_along_axis(ranks, nearest(distances, size - 1, True)[1], np.arange(1, size), axis=1)
    found = np.take_along_axis(ranks, nearest(pairwise(positions), k, True)[1], axis=1)
    return 1 - np.maximum(found - k, 0).mean() * 2 / (2 * size - 3 * k - 1)


@pytest.mark.kernels
@pytest.mark.parametrize("k", [1, 5, 349])
def test_equals_scikit_learns(k):
    expected = sklearn.manifold.trustworthiness(X, MAP, n_neighbors=k)
    assert trustworthiness(X, MAP, n_neighbors=k) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", METRICS)
def test_metrics(name):
    settings, sample = METRICS[name]
    rows = sample(150)
    distances = pairwise(rows, **settings)
    expected = pytest.approx(by_definition(distances, rows[:, :1], 5), abs=1e-12)
    assert trustworthiness(rows, rows[:, :1], **settings) == expected
    assert trustworthiness(distances, rows[:, :1], metric="precomputed") == expected


@pytest.mark.parametrize("sample", [lattice, piles])
@pytest.mark.parametrize("columns", [3, 40])
def test_ties_rank_in_row_order(sample, columns):
    rows = sample(600, columns).astype(np.float32)
    expected = by_definition(pairwise(rows), rows[:, :2], 5)
    assert trustworthiness(rows, rows[:, :2]) == pytest.approx(expected, abs=1e-12)
    assert trustworthiness(rows, rows) == trustworthiness(rows, rows, sample_size=99) == 1


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("far", [0, 1e3, 1e60])
def test_wide_rows_rank_as_in_double(metric, far):
    """Float32 can tell apart neither these near ties, nor the rows of a far group."""
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(150, 133)) + 1e-6 * rng.normal(size=(150, 133))
    rows[100:] = rows[100:] * max(far * 1e-4, 1) + far
    positions, distances = rng.normal(size=(150, 2)), pairwise(rows, metric=metric)
    for sample in {}, {"sample_size": 70, "random_state": 0}:
        expected = trustworthiness(distances, positions, metric="precomputed", **sample)
        assert trustworthiness(rows, positions, metric=metric, **sample) == expected


def test_units_and_threads_change_nothing():
    expected = trustworthiness(X, MAP, n_jobs=1)
    assert trustworthiness(X * 1e-170, MAP * 1e42, n_jobs=5) == expected
    assert trustworthiness(X + 2459000.5, MAP) == pytest.approx(expected, abs=1e-7)


def test_samples_scatter_about_the_whole():
    whole = trustworthiness(X, MAP)
    draws = [trustworthiness(X, MAP, sample_size=70, random_state=i) for i in range(50)]
    assert 0 < abs(np.mean(draws) - whole) < 3 * np.std(draws) / np.sqrt(50)
    assert trustworthiness(X, MAP, sample_size=70, random_state=0) == draws[0]
    assert trustworthiness(X, MAP, sample_size=10**9) == whole


@pytest.mark.parametrize(
    ("rows", "positions", "settings", "message"),
    [
        (X, MAP, {"n_neighbors": 350}, "below half of the 700 rows"),
        (X, MAP[1:], {}, "the map has 699 rows"),
        (X, MAP * np.nan, {}, "X_embedded has missing"),
        (X, MAP, {"sample_size": 0}, "sample_size must be at least 1"),
        (X, MAP, {"metric": "precomputed"}, "must be square"),
        (scipy.sparse.eye_array(700), MAP, {"metric": "precomputed"}, "sparse"),
    ],
)
def test_refusals(rows, positions, settings, message):
    with pytest.raises(ValueError, match=message):
        trustworthiness(rows, positions, **settings)


def test_the_docstring_holds_and_only_numpy_is_imported():
    assert doctest.testmod(sys.modules[trustworthiness.__module__]) == (0, 3)
    code = "from starfold import trustworthiness; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy"} & set(loaded)
