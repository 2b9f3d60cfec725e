import numpy as np
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal

from oracles.samples import SHAPES, blobs, sky
from starfold import knn


def noise(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def low_rank(rows, columns):
    rng = np.random.default_rng(1)
    return rng.random((rows, 6)) @ rng.normal(size=(6, columns)) + 0.02 * noise(rows, columns)


def uneven_noise(rows, columns):
    """Spectra of which most are too faint for their shape to show."""
    levels = np.random.default_rng(2).lognormal(size=(rows, 1))
    return low_rank(rows, columns) + levels * noise(rows, columns)


def approximate(X, k, **options):
    return knn(X, k, algorithm="approximate", **options)


def recall_of(distances, X, **options):
    """Over all the rows, against the exact search. A tie with the k-th counts as found."""
    return np.mean(distances <= knn(X, distances.shape[1], **options)[0][:, -1:])


@pytest.mark.parametrize("shape", [noise, low_rank, uneven_noise, *SHAPES])
def test_lists_are_sound_and_the_recall_is_met(shape):
    X = shape(4001, 20)
    distances, indices = approximate(X, 10)
    assert recall_of(distances, X) >= 0.95
    assert_allclose(distances, np.linalg.norm(X[indices] - X[:, None], axis=2), rtol=1e-12)
    assert (np.diff(distances) >= 0).all()
    assert (np.diff(np.sort(np.column_stack([indices, np.arange(len(X))]))) > 0).all()


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
@pytest.mark.parametrize("k", [3, 90])
def test_metrics_are_searched_approximately(metric, k):
    X = low_rank(6000, 37).astype(np.float32)
    assert 0.95 <= recall_of(approximate(X, k, metric=metric)[0], X, metric=metric) < 1


def test_recall_follows_the_request():
    X = low_rank(6000, 30)
    asked = [0.7, 0.99, 1]
    found = [recall_of(approximate(X, 20, recall=recall)[0], X) for recall in asked]
    assert asked[0] <= found[0] < asked[1] <= found[1] < asked[2] == found[2]


@pytest.mark.parametrize(("scale", "offset"), [(1e-17, 0), (1e42, 0), (1e-140, 0), (1, 2.46e6)])
def test_units_do_not_force_the_exact_search(scale, offset):
    X = low_rank(4000, 30) * scale + offset
    assert 0.95 <= recall_of(approximate(X, 15)[0], X) < 1


def test_threads_change_nothing():
    X = uneven_noise(5000, 40)
    assert_array_equal(approximate(X, 15, n_jobs=1), approximate(X, 15, n_jobs=3))


def test_a_large_pile_is_not_allowed_to_hide_poor_lists():
    X = np.zeros((300_000, 8), np.float32)
    X[:3000] = noise(3000, 8)
    distances, _ = approximate(X, 5)
    assert not distances[3000:].any()
    assert np.mean(distances[:3000] <= knn(X[:3005], 5)[0][:3000, -1:]) >= 0.95


def test_what_cannot_be_approximated_is_exact():
    X = blobs(3000, 12)
    assert_array_equal(approximate(X, 9, boxsize=5), knn(X, 9, boxsize=5))
    assert_array_equal(approximate(X, 9, queries=X[:50]), knn(X, 9, X[:50]))
    assert_array_equal(approximate(X[:40], 39), knn(X[:40], 39))


def test_the_sky():
    X = sky(5000)
    assert recall_of(approximate(X, 8, metric="haversine")[0], X, metric="haversine") >= 0.95


@pytest.mark.parametrize(
    ("options", "words"),
    [({"recall": 0}, "recall"), ({"recall": np.nan}, "recall"), ({"k": 50}, "from 1 to 49")],
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        approximate(noise(50, 3), **{"k": 3} | options)


def test_real_data(real_data):
    variables = np.loadtxt(real_data / "catalogs/linear_attributes.dat.gz")[:, 1:-1]
    pulsars = Table.read(real_data / "catalogs/htru2_pulsars.csv").to_pandas().to_numpy()[:, :8]
    spectra = np.load(real_data / "spectra/miles.npz")["flux"]
    for X in variables, pulsars / pulsars.std(axis=0), spectra:
        assert recall_of(approximate(X, 15)[0], X) >= 0.95
