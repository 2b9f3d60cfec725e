import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from oracles.distances import mutual_reachability, pairwise, spanning_weights
from oracles.samples import METRICS, SHAPES, blobs, lattice
from starfold import NearestNeighbors, minimum_spanning_tree

pytestmark = pytest.mark.kernels


def assert_minimal(tree, reach):
    edges, weights = tree
    graph = coo_array((np.ones(len(edges)), edges.T), shape=reach.shape)
    assert connected_components(graph)[0] == 1
    assert_allclose(weights, reach[tuple(edges.T)], rtol=1e-9)
    assert_allclose(weights, spanning_weights(reach), rtol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("min_samples", [1, 2, 6, 11, 12, 17, 150])
@pytest.mark.parametrize("columns", [2, 5, 20])
def test_equals_prim(shape, min_samples, columns):
    X = shape(800, columns, seed=min_samples)
    reach = mutual_reachability(pairwise(X), min_samples)
    assert_minimal(minimum_spanning_tree(X, min_samples), reach)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize(("rows", "min_samples"), [(1500, 1), (1500, 20), (150, 5)])
def test_metrics(name, rows, min_samples):
    options, sample = METRICS[name]
    X = sample(rows)
    reach = mutual_reachability(pairwise(X, **options), min_samples)
    assert_minimal(minimum_spanning_tree(X, min_samples, **options), reach)


@pytest.mark.parametrize("rows", [1, 2, 3, 12, 64, 65])
@pytest.mark.parametrize("algorithm", ["auto", "kd_tree"])
def test_few_rows(rows, algorithm):
    X = blobs(rows, 2)
    for min_samples in {1, rows}:
        reach = mutual_reachability(pairwise(X), min_samples)
        assert_minimal(minimum_spanning_tree(X, min_samples, algorithm=algorithm), reach)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("min_samples", [1, 4, 5, 16])
def test_all_pairs_of_few_rows_give_the_kd_trees_bits(shape, min_samples):
    X = shape(197, 7)
    tree = minimum_spanning_tree(X, min_samples)
    assert_minimal(tree, mutual_reachability(pairwise(X), min_samples))
    searched = minimum_spanning_tree(X, min_samples, algorithm="kd_tree")
    assert_array_equal(tree.weights, searched.weights)


@pytest.mark.parametrize("min_samples", [1, 7])
def test_precomputed(min_samples):
    X = lattice(300, 3)
    distances = pairwise(X)
    graph = NearestNeighbors(radius=np.inf).fit(X).radius_neighbors_graph(mode="distance")
    for given in (distances, graph):
        tree = minimum_spanning_tree(given, min_samples, metric="precomputed")
        assert_minimal(tree, mutual_reachability(distances, min_samples))


def test_disconnected_parts_are_joined_at_infinity():
    graph = coo_array(([1.0, 0.0], ([0, 3], [1, 2])), shape=(4, 4))
    dense = np.full((4, 4), np.inf)
    dense[0, 1], dense[3, 2] = 1, 0
    for given in (graph, dense):
        edges, weights = minimum_spanning_tree(given, metric="precomputed")
        assert_array_equal(weights, [0, 1, np.inf])
        assert_array_equal(edges[:2], [[2, 3], [0, 1]])


def test_unusable_precomputed_distances_are_refused():
    X = blobs(50, 2)
    with pytest.raises(ValueError, match="must be symmetric"):
        minimum_spanning_tree(np.triu(pairwise(X)), metric="precomputed")
    graph = NearestNeighbors().fit(X).kneighbors_graph(mode="distance")
    with pytest.raises(ValueError, match="no row has that many neighbours"):
        minimum_spanning_tree(graph, 7, metric="precomputed")


def test_many_sentinels_tie_with_every_other_row():
    X = blobs(300_000, 3)
    X[::5, 1] = 1e20
    parts = [minimum_spanning_tree(X[(X[:, 1] == 1e20) == flag]).weights for flag in (True, False)]
    assert_array_equal(minimum_spanning_tree(X).weights, np.sort([*parts[0], *parts[1], 1e20]))


def test_a_few_values_many_times_over():
    X = np.random.default_rng(0).integers(3, size=(500_000, 2))
    assert minimum_spanning_tree(X, 10).weights.sum() == 8


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("min_samples", [10, 40, 200])
def test_threads_do_not_choose_among_equal_edges_in_many_columns(min_samples, seed):
    """Uneven density loosens the bounds, bringing hits that another thread may have ruled out."""
    rng = np.random.default_rng(seed)
    noise = 1e-3 * rng.normal(size=(3000, 64))
    clumps = noise + 0.1 * rng.normal(size=(5, 64))[rng.integers(5, size=3000)]
    for X in (clumps, noise * np.exp(3 * rng.normal(size=(3000, 1)))):
        alone = minimum_spanning_tree(X, min_samples, n_jobs=1)
        for n_jobs in (2, 7, 16):
            assert_array_equal(minimum_spanning_tree(X, min_samples, n_jobs=n_jobs)[0], alone[0])
