import doctest
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csgraph, csr_array

import starfold
from starfold.graph import NegativeCycleError, _shortest_path, shortest_path

METHODS = ["auto", "D", "FW", "J", "BF"]


def from_edges(size, starts, ends, weights):
    cells, first = np.unique(starts * size + ends, return_index=True)
    return csr_array((weights[first], np.divmod(cells, size)), (size, size))


def random_graph(size, degree, weigh=lambda uniform: uniform):
    rng = np.random.default_rng(size)
    count = int(size * degree)
    return from_edges(size, *rng.integers(size, size=(2, count)), weigh(rng.random(count)))


def neighbor_graph(size, columns):
    rows = np.random.default_rng(0).random((size, columns))
    return starfold.NearestNeighbors().fit(rows).kneighbors_graph(mode="distance")


def shortcuts(size):
    """A cheap chain and dear direct edges, so that most nodes are first reached the wrong way."""
    nodes = np.arange(1, size)
    weights = np.r_[np.full(size - 1, 1e-3), nodes]
    return from_edges(size, np.r_[nodes - 1, 0 * nodes], np.r_[nodes, nodes], weights)


def tilted(graph):
    """The same paths and cycle lengths, but with negative weights."""
    heights = np.random.default_rng(0).integers(20, size=graph.shape[0])
    edges = graph.tocoo()
    weights = edges.data + heights[edges.row] - heights[edges.col]
    return csr_array((weights, edges.coords), graph.shape)


GRAPHS = {
    "surface": neighbor_graph(333, 2),
    "volume": neighbor_graph(300, 8),
    "islands": random_graph(301, 0.8),
    "dense": random_graph(131, 60),
    "wild weights": random_graph(270, 4, lambda u: 10 ** (30 * u - 20)),
    "ties and zeros": random_graph(290, 3, lambda u: np.floor(3 * u)),
    "shortcuts": shortcuts(400),
    "tiny": random_graph(5, 1),
    "one node": random_graph(1, 0),
}


def assert_paths(graph, directed, distances, predecessors, sources):
    """Following the predecessors leads to the source, over edges that add up to the distance."""
    edges = graph.tocoo()
    weights = np.full(graph.shape, np.inf)
    weights[edges.coords] = edges.data
    weights = weights if directed else np.minimum(weights, weights.T)
    is_end = np.isinf(distances)
    is_end[np.arange(len(sources)), sources] = True
    assert_array_equal(predecessors == -9999, is_end)
    row, node = np.nonzero(~is_end)
    last = predecessors[row, node]
    assert_allclose(distances[row, last] + weights[last, node], distances[row, node], rtol=1e-13)
    jumps = np.where(is_end, np.arange(len(weights)), predecessors)
    for _ in range(9):
        jumps = np.take_along_axis(jumps, jumps, axis=1)
    assert_array_equal(jumps[row, node], np.asarray(sources)[row])


@pytest.mark.kernels
@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("directed", [True, False])
def test_all_pairs_equal_scipys(name, directed):
    graph = GRAPHS[name]
    expected = csgraph.dijkstra(graph, directed)
    assert_array_equal(shortest_path(graph, "D", directed), expected)
    for method in ("auto", "D", "FW"):
        distances, predecessors = shortest_path(graph, method, directed, True)
        assert_allclose(distances, expected, rtol=1e-13)
        assert_array_equal(distances, shortest_path(graph, method, directed))
        assert_paths(graph, directed, distances, predecessors, range(graph.shape[0]))


@pytest.mark.parametrize("name", list(GRAPHS)[:-2])
@pytest.mark.parametrize("sources", [[0, 7, 7], [*range(0, 130, 2), 0, 8]], ids=["few", "many"])
@pytest.mark.parametrize("directed", [True, False])
def test_chosen_sources(name, sources, directed):
    graph = GRAPHS[name]
    distances, predecessors = shortest_path(graph, "auto", directed, True, indices=sources)
    assert_array_equal(distances, csgraph.dijkstra(graph, directed, sources))
    assert_paths(graph, directed, distances, predecessors, sources)


@pytest.mark.parametrize("size", [2**14, 30_001])
def test_one_source_takes_the_edges_of_a_large_graph_backwards(size):
    rng = np.random.default_rng(0)
    targets = (size * rng.random(4 * size) ** 4).astype(int)  # A few nodes get most of them.
    graph = from_edges(size, rng.integers(size, size=4 * size), targets, rng.random(4 * size))
    found = shortest_path(graph, directed=False, indices=5)
    assert_array_equal(found, csgraph.dijkstra(graph, directed=False, indices=5))


def test_sources_that_share_no_paths():
    nodes = np.arange(3000)
    ring = from_edges(3000, nodes, (nodes + 1) % 3000, np.random.default_rng(0).random(3000))
    sources = nodes[::47]
    assert_array_equal(
        shortest_path(ring, directed=False, indices=sources),
        csgraph.dijkstra(ring, directed=False, indices=sources),
    )


@pytest.mark.parametrize("method", ["D", "FW"])
def test_unique_paths_have_scipys_predecessors(method):
    _, found = shortest_path(GRAPHS["volume"], method, return_predecessors=True)
    _, expected = csgraph.dijkstra(GRAPHS["volume"], return_predecessors=True)
    assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("method", ["D", "FW"])
def test_same_bits_at_any_thread_count(method):
    graph = random_graph(700, 5, lambda u: np.ceil(3 * u) / 10)
    assert_array_equal(*(shortest_path(graph, method, False, True, n_jobs=n) for n in (1, 5)))


@pytest.mark.parametrize("indices", [3, -1, [], [[1, 2], [-3, 4]], np.uint8([2])])
def test_indices_shape_the_answer(indices):
    graph = GRAPHS["islands"]
    expected = csgraph.dijkstra(graph)[np.asarray(indices, int)]
    assert_array_equal(shortest_path(graph, indices=indices), expected, strict=True)


@pytest.mark.parametrize("method", METHODS)
class TestWhatIsAnEdge:
    def test_containers(self, method):
        graph = random_graph(40, 3, lambda u: np.ceil(9 * u))
        dense, expected = graph.toarray(), csgraph.dijkstra(graph)
        gaps = [np.where(dense == 0, gap, dense) for gap in (np.inf, np.nan)]
        sparse = [graph.tocoo(), graph.tocsc(), graph.tolil(), graph.astype(np.int16)]
        for form in [dense, dense.tolist(), dense.astype(">f4"), *gaps, *sparse]:
            assert_array_equal(shortest_path(form, method, overwrite=True), expected)
        assert_array_equal(dense, graph.toarray())
        assert_allclose(shortest_path(dense * 1e-17, method), expected * 1e-17)

    def test_a_stored_or_unmasked_zero(self, method):
        stored = csr_array(([0.0, 2.0], ([0, 1], [1, 2])), (3, 3))
        masked = np.ma.masked_equal([[9, 0, 9], [9, 9, 2], [9, 9, 9]], 9)
        for graph in (stored, masked):
            assert shortest_path(graph, method)[0].tolist() == [0, 0, 2]
            assert shortest_path(graph, method, unweighted=True)[0].tolist() == [0, 1, 2]
        assert shortest_path(stored.toarray(), method)[0].tolist() == [0, np.inf, np.inf]

    def test_the_lightest_of_repeated_entries(self, method):
        graph = csr_array(([5.0, 2.0, 3.0], [1, 1, 0], [0, 2, 3]), (2, 2))
        assert shortest_path(graph, method).tolist() == [[0, 2], [3, 0]]
        assert shortest_path(graph, method, directed=False).tolist() == [[0, 2], [2, 0]]


@pytest.mark.parametrize("method", ["auto", "FW", "J", "BF"])
class TestNegativeWeights:
    def test_paths_equal_scipys(self, method):
        graph = tilted(GRAPHS["ties and zeros"])
        distances, predecessors = shortest_path(graph, method, return_predecessors=True)
        assert distances.min() < 0
        assert_array_equal(distances, csgraph.johnson(graph))
        assert_paths(graph, True, distances, predecessors, range(290))

    @pytest.mark.parametrize("size", [1, 2, 300])
    def test_a_negative_cycle_is_refused(self, method, size):
        nodes = np.arange(size)
        ring = from_edges(size, nodes, (nodes + 1) % size, np.r_[np.ones(size - 1), -size])
        with pytest.raises(NegativeCycleError):
            shortest_path(ring, method)

    def test_an_undirected_negative_edge_is_a_cycle(self, method):
        with pytest.raises(NegativeCycleError):
            shortest_path([[0, -1], [0, 0]], method, directed=False)


@pytest.mark.parametrize(
    ("graph", "settings", "words"),
    [
        (np.ones((2, 3)), {}, "must be square"),
        (np.ones(3), {}, "2 dimensions"),
        (np.ones((0, 0)), {}, "number of rows"),
        (csr_array([[0, np.nan], [1, 0]]), {}, "NaN"),
        ([[0, -1], [3, 0]], {"method": "D"}, "no negative weight"),
        (np.ones((2, 2)), {"method": "FW", "indices": 0}, "takes no indices"),
        (np.ones((2, 2)), {"method": "A*"}, "not supported"),
        (np.ones((2, 2)), {"indices": [2]}, "out of range"),
        (np.ones((2, 2)), {"indices": [0.5]}, "must be integers"),
    ],
)
def test_mistakes_are_named(graph, settings, words):
    with pytest.raises(ValueError, match=words):
        shortest_path(graph, **settings)


def test_an_oversized_answer_is_refused():
    with pytest.raises(MemoryError, match="with indices"):
        shortest_path(csr_array((3_000_000, 3_000_000)))


def test_it_imports_numpy_only_and_its_example_holds():
    script = (
        "import starfold, sys; starfold.shortest_path([[0, 1], [1, 0]]); "
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert tuple(doctest.testmod(_shortest_path)) == (0, 1)
