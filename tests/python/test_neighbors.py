import subprocess
import sys

import astropy.units as u
import numpy as np
import pytest
import sklearn.neighbors
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal

from oracles.distances import nearest, pairwise
from oracles.samples import METRICS, SHAPES, blobs, lattice, sky, two_scales
from starfold import NearestNeighbors, knn

pytestmark = pytest.mark.kernels


def assert_nearest(found, distances, k, skip_diagonal=False):
    """Sums round differently in NumPy, so near ties may come in either order."""
    assert_allclose(found[0], nearest(distances, k, skip_diagonal)[0], rtol=1e-9, atol=1e-15)
    assert_allclose(found[0], np.take_along_axis(distances, found[1], 1), rtol=1e-9, atol=1e-15)
    assert (np.diff(np.sort(found[1])) > 0).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize(("columns", "k"), [(1, 3), (2, 1), (3, 70), (5, 16), (7, 300)])
def test_equals_brute_force_to_the_bit(shape, metric, columns, k):
    X = shape(900, columns, seed=k)
    distances = pairwise(X, metric=metric)
    assert_array_equal(knn(X, k, metric=metric), nearest(distances, k, skip_diagonal=True))
    assert_array_equal(knn(X, k, X[::7], metric=metric), nearest(distances[::7], k))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("columns", [8, 13, 30, 300])
@pytest.mark.parametrize("algorithm", ["auto", "kd_tree", "brute"])
def test_many_columns(shape, columns, algorithm):
    X = shape(400, columns)
    assert_nearest(knn(X, 9, algorithm=algorithm), pairwise(X), 9, skip_diagonal=True)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_bounds_kept_for_the_way_back_hide_no_neighbour(n_jobs):
    """In noise no box is out of reach. Twins and a far row take the other ways through a scan."""
    X = np.random.default_rng(0).normal(size=(1500, 40))
    X[:100], X[-1] = X[100:200], 1e30
    distances = pairwise(X)
    assert_nearest(knn(X, 5, n_jobs=n_jobs), distances, 5, skip_diagonal=True)
    graph = NearestNeighbors(radius=7, n_jobs=n_jobs).fit(X).radius_neighbors_graph()
    assert_array_equal(graph.toarray() + np.eye(len(X)), distances <= 7)


@pytest.mark.parametrize("columns", [24, 129, 700])
def test_differences_too_small_for_16_bits(columns):
    """Shells of nearly equal radius, with half the rows' lengths in a single column."""
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(600, columns))
    X[::2, -1] *= 300
    X *= (1 + 1e-7 * rng.random((600, 1))) / np.linalg.norm(X, axis=1, keepdims=True)
    queries = np.vstack([np.zeros(columns), 1e-5 * X[:20], X[:20]])
    distances = pairwise(queries, X)
    assert_nearest(knn(X, 7, queries), distances, 7)
    radius = 1 + 5e-8
    graph = NearestNeighbors(radius=radius).fit(X).radius_neighbors_graph(queries)
    assert_array_equal(graph.toarray(), distances <= radius)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_metrics(name, dtype):
    options, sample = METRICS[name]
    X, queries = sample(1200).astype(dtype), sample(300, seed=1)
    distances = pairwise(queries, X, **options)
    model = NearestNeighbors(**options).fit(X)
    assert_nearest(model.kneighbors(queries, 12), distances, 12)

    radius = np.quantile(distances, 0.02)
    graph = model.radius_neighbors_graph(queries, radius, mode="distance")
    assert_allclose(graph.toarray(), np.where(distances <= radius, distances, 0), rtol=1e-9)


@pytest.mark.parametrize("rows", [2, 3, 63, 64, 65, 128, 129, 193])
def test_all_other_rows_around_the_leaf_size(rows):
    X = lattice(rows, 2)
    assert_array_equal(knn(X, rows - 1), nearest(pairwise(X), rows - 1, skip_diagonal=True))


def test_a_deep_tree_equals_scikit_learn():
    X = blobs(40_000, 4)
    expected = sklearn.neighbors.NearestNeighbors(n_neighbors=7).fit(X).kneighbors()
    assert_array_equal(knn(X, 7), expected)


@pytest.mark.parametrize("odd", [-5, 5])
def test_a_sample_that_misses_the_median_still_cuts_there(odd):
    """The root samples every 32nd row. Repeated rows are found only if cuts keep them in order."""
    X = lattice(2**16, 2).astype(float)
    X[::32] += odd * np.ptp(X)
    assert_array_equal(knn(X, 3, X[:200]), nearest(pairwise(X[:200], X), 3))


@pytest.mark.parametrize("scale", [2.0**-960, 2.0**-300, 2.0**-56, 2.0**140, 2.0**480])
def test_extreme_scales_change_no_bit(scale):
    X = blobs(300, 3)
    distances, indices = knn(X, 5)
    assert_array_equal(knn(X * scale, 5), (distances * scale, indices))


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
def test_boxes_keep_subnormal_distances(metric):
    X = two_scales(4500, 3)
    assert_array_equal(knn(X, 5, metric=metric), knn(X, 5, metric=metric, algorithm="brute"))


def test_queries_far_from_all_points():
    X, queries = blobs(500, 3), np.array([[1e6, 0, 0], [1e25, 1, 1], [-1e120, 1e120, 0]])
    assert_array_equal(knn(X, 4, queries), nearest(pairwise(queries, X), 4))


def test_a_million_equal_rows():
    distances, indices = knn(np.ones((1_000_000, 2)), 2)
    assert not distances.any()
    assert indices[:3].tolist() == [[1, 2], [0, 2], [0, 1]]
    assert (indices[3:] == [0, 1]).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("radius", [0, 1, np.sqrt(3), np.inf])
def test_radius_is_inclusive_and_ordered(shape, radius):
    X = shape(500, 3)
    distances = pairwise(X)
    model = NearestNeighbors(radius=radius).fit(X)
    by_row, by_distance = model.radius_neighbors(), model.radius_neighbors(sort_results=True)
    for i, row in enumerate(distances):
        inside = np.setdiff1d(np.flatnonzero(row <= radius), [i])
        assert_array_equal(by_row[1][i], inside)
        assert_array_equal(by_row[0][i], row[inside])
        assert_array_equal(by_distance[1][i], inside[np.argsort(row[inside], kind="stable")])


@pytest.mark.parametrize("name", METRICS)
def test_a_reported_distance_is_within_that_radius(name):
    options, sample = METRICS[name]
    X = sample(200)
    model = NearestNeighbors(**options).fit(X)
    for query, radius in zip(X[:40], model.kneighbors(X[:40], 6)[0][:, -1], strict=True):
        assert len(model.radius_neighbors([query], radius)[1][0]) == 6
        assert len(model.radius_neighbors([query], np.nextafter(radius, 0))[1][0]) == 5


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("method", ["kneighbors_graph", "radius_neighbors_graph"])
def test_graphs_equal_scikit_learns(method, mode):
    X = blobs(300, 3)
    ours, theirs = NearestNeighbors().fit(X), sklearn.neighbors.NearestNeighbors().fit(X)
    for queries in (None, X[:50] + 0.1):
        graph, expected = (getattr(model, method)(queries, mode=mode) for model in (ours, theirs))
        assert type(graph) is type(expected)
        assert_allclose(graph.toarray(), expected.toarray())


@pytest.mark.parametrize("sparse", [False, True])
def test_precomputed_equals_the_points(sparse):
    X, queries = lattice(300, 3), lattice(40, 3, seed=1)
    direct = NearestNeighbors(radius=2).fit(X)

    def distances(rows):
        return direct.radius_neighbors_graph(rows, 99, "distance") if sparse else pairwise(rows, X)

    model = NearestNeighbors(radius=2, metric="precomputed").fit(distances(X))
    assert_array_equal(model.kneighbors(), direct.kneighbors())
    assert_array_equal(model.kneighbors(distances(queries)), direct.kneighbors(queries))
    assert_array_equal(knn(distances(X), 5, metric="precomputed"), direct.kneighbors())
    assert (model.radius_neighbors_graph() != direct.radius_neighbors_graph()).nnz == 0


@pytest.mark.parametrize("scale", [1e-320, 1, 1e300])
@pytest.mark.parametrize("k", [1, 150])
def test_precomputed_with_near_ties_and_infinities(scale, k):
    rng = np.random.default_rng(k)
    distances = rng.integers(4, size=(200, 200)) * (1 + 1e-9 * rng.integers(3, size=200)) * scale
    distances[rng.random((200, 200)) < 0.3] = np.inf
    distances[:, 7] = -0.0
    found, expected = knn(distances, k, metric="precomputed"), nearest(distances, k, True)
    assert_array_equal(found[0], expected[0])
    is_finite = found[0] < np.inf  # Among the others, the oracle lists the row itself.
    assert_array_equal(found[1][is_finite], expected[1][is_finite])


@pytest.mark.parametrize("k", [1, 20])
def test_precomputed_rows_in_which_nearly_all_ties(k):
    distances = 1 + 1e-12 * np.random.default_rng(k).integers(50, size=(400, 400))
    distances[:100] = np.sort(distances[:100])[:, ::-1]
    assert_array_equal(knn(distances, k, metric="precomputed"), nearest(distances, k, True))


def test_haversine_converts_units_and_refuses_likely_mistakes():
    X = sky(200)
    expected = knn(X, 3, metric="haversine")
    table = Table({"dec": (X[:, 0] * u.rad).to(u.deg), "ra": (X[:, 1] * u.rad).to(u.hourangle)})
    assert_allclose(knn(table, 3, metric="haversine"), expected, rtol=1e-9)
    with pytest.raises(ValueError, match="in radians"):
        knn(np.degrees(X), 3, metric="haversine")
    assert_allclose(knn(list(np.degrees(X) * u.deg), 3, metric="haversine"), expected, rtol=1e-9)
    for name in ("ra", "RAdeg", "RA_ICRS", "_RAJ2000", "l", "GLON"):
        with pytest.raises(ValueError, match="latitude first"):
            knn(Table(X[:, ::-1], names=[name, "y"]), 3, metric="haversine")


def test_precomputed_distances_must_keep_their_unit():
    with pytest.raises(ValueError, match="differ in units"):
        knn(np.eye(3) * u.pc, 1, np.eye(3) * u.kpc, metric="precomputed")


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(3), {"n_neighbors": 3}, "n_neighbors must be from 1 to 2"),
        (np.eye(3), {"boxsize": [1, 2]}, "boxsize must have 1 or 3 values"),
        (np.eye(3), {"boxsize": -1}, "boxsize must be from 0"),
        (np.eye(3), {"boxsize": 1, "metric": "cosine"}, "boxsize does not apply"),
        (np.eye(3), {"metric": "haversine"}, "needs 2 columns"),
        (np.eye(3, 2), {"metric": "cosine"}, "row 2 is all zeros"),
        (np.eye(3) * 1e200, {}, "row 0, column 0 is 1e.200"),
        (np.eye(3, 2), {"metric": "precomputed"}, "must be square"),
        (-np.eye(3), {"metric": "precomputed"}, "Negative values"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        NearestNeighbors(**options).fit(X).kneighbors()


def test_an_answer_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="in batches"):
        knn(np.arange(2e6)[:, None], 1_000_000)


def test_plain_functions_import_numpy_only():
    script = """
import sys, starfold
starfold.knn([[0], [1]], 1), starfold.minimum_spanning_tree([[0], [1]])
print({"sklearn", "scipy", "astropy", "matplotlib", "tqdm"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
