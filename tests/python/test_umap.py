from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import curve_fit
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import starfold
from bench import datasets
from bench.quality import neighbors_kept
from oracles import fuzzy_graphs
from oracles.samples import METRICS, SHAPES, blobs
from starfold import _core
from starfold._execution import Execution

X = blobs(300, 4)


def ours(**settings):
    return starfold.UMAP(**{"random_state": 0, "n_epochs": 60} | settings)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_neighbors": 2},
        {"n_neighbors": 50, "set_op_mix_ratio": 0.3},
        {"n_neighbors": 400, "set_op_mix_ratio": 0},
        {"local_connectivity": 0},
        {"local_connectivity": 2.5},
        {"local_connectivity": 6},
    ],
)
def test_the_graph_is_the_oracles(settings):
    graph = ours(n_epochs=0, **settings).fit(X).graph_
    assert_allclose(graph.toarray(), fuzzy_graphs.fuzzy_graph(cdist(X, X), **settings), atol=3e-5)
    assert graph.has_canonical_format
    assert (graph != graph.T).nnz == 0


@pytest.mark.kernels
@pytest.mark.parametrize("columns", [1, 2, 3, 7])
@pytest.mark.parametrize("curve", [(1.577, 0.895), (0.1, 1.9), (1, 0.4)])
@pytest.mark.parametrize("repulsion", [(1, 5), (0, 5), (2.5, 40)])
def test_the_gradient_is_the_oracles(columns, curve, repulsion):
    graph, at = ours(n_epochs=0).fit(X).graph_, blobs(300, columns, 1)
    arrays = graph.data, graph.indices.astype(np.int64), graph.indptr.astype(np.int64)
    with Execution(None, False) as execution:
        found = _core.umap_gradient(*arrays, at, curve, (None, 1, *repulsion), execution)
    expected = fuzzy_graphs.gradient(graph.toarray(), at, *curve, *repulsion)
    assert_allclose(found, expected.ravel(), atol=1e-3 * abs(expected).max())


def test_sampled_epochs_come_to_rest_on_the_full_gradient():
    model = ours(n_epochs=500).fit(X)
    graph, curve = model.graph_.toarray(), (model.a_, model.b_)
    less, same, more = (
        np.linalg.norm(fuzzy_graphs.gradient(graph, model.embedding_, *curve, 1, rate))
        for rate in (2.5, 5, 10)
    )
    assert same < 0.7 * min(less, more)


@pytest.mark.parametrize(("min_dist", "spread"), [(0.1, 1), (0, 1), (1, 1), (0.5, 3), (0.1, 0.3)])
def test_the_curve_is_the_least_squares_fit(min_dist, spread):
    gaps = np.linspace(0, 3 * spread, 300)
    target = np.minimum(1, np.exp((min_dist - gaps) / spread))
    expected = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), gaps[1:], target[1:])[0]
    model = ours(min_dist=min_dist, spread=spread, n_epochs=0).fit(X)
    assert_allclose([model.a_, model.b_], expected, rtol=1e-3)


def test_a_and_b_replace_min_dist_which_loosens_the_map():
    tight, loose = (ours(min_dist=gap).fit(X) for gap in (0, 0.8))
    assert_array_equal(ours(a=loose.a_, b=loose.b_).fit_transform(X), loose.embedding_)
    gaps = [np.median(starfold.knn(model.embedding_, 1)[0]) for model in (tight, loose)]
    assert gaps[1] > 2 * gaps[0]


def held_out(rows, count):
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    return rows[:-count], rows[-count:]


def miles(request):
    flux = np.load(request.getfixturevalue("real_data") / "spectra/miles.npz")["flux"]
    return held_out(flux / np.median(flux, axis=1, keepdims=True), 184)


def linear(request):
    rows = np.loadtxt(request.getfixturevalue("real_data") / "catalogs/linear_attributes.dat.gz")
    rows = rows[(rows[:, 2:9] > -99).all(axis=1), 2:9]
    return held_out((rows - rows.mean(axis=0)) / rows.std(axis=0), 1000)


def spectra(_):
    return np.split(datasets.spectra(2500, 50), [2000])


def groups(_):
    return np.split(datasets.blobs(6000, 10), [5000])


def distances_kept(rows, positions):
    i, j = np.random.default_rng(0).integers(len(rows), size=(2, 5000))
    return spearmanr(*(np.linalg.norm(z[i] - z[j], axis=1) for z in (rows, positions)))[0]


# Measured with umap-learn 0.6.1: for each figure, the better of its two layouts.
@pytest.mark.parametrize(
    ("sample", "fitted", "placed", "distances"),
    [
        (spectra, 0.415, 0.337, 0.854),
        (groups, 0.219, 0.135, 0.790),
        (miles, 0.649, 0.648, 0.943),
        (linear, 0.362, 0.293, 0.676),
    ],
)
def test_maps_are_as_good_as_umap_learns(sample, fitted, placed, distances, request):
    rows, new = sample(request)
    model = starfold.UMAP(random_state=0).fit(rows)
    assert neighbors_kept(rows, model.embedding_) > 0.98 * fitted
    assert neighbors_kept(rows, model.embedding_, new, model.transform(new)) > 0.98 * placed
    assert distances_kept(rows, model.embedding_) > distances - 0.03


@pytest.mark.parametrize("init", ["spectral", "pca", "random"])
def test_more_components_keep_more_neighbours(init):
    maps = [
        ours(init=init, n_components=count, n_epochs=None).fit_transform(X)
        for count in (1, 2, 3, 9)
    ]
    kept = [neighbors_kept(X, positions) for positions in maps]
    assert kept[0] < kept[1] < min(kept[2:])
    assert kept[1] > 0.5


def test_the_spectral_start_is_the_laplacian_eigenmap():
    model = ours(init="spectral", n_epochs=0).fit(datasets.uniform(400, 2) * [1.5, 1])
    graph = model.graph_.toarray()
    roots = np.sqrt(graph.sum(axis=1))[:, None]
    modes = np.linalg.eigh(graph / roots / roots.T)[1][:, [-2, -3]] / roots
    for found, expected in zip(model.embedding_.T, modes.T, strict=True):
        assert abs(spearmanr(found, expected)[0]) > 0.995


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_each_component_gets_its_own_spectral_start(metric):
    along = np.linspace(0, 1, 60)
    rows = np.vstack([np.column_stack([along, np.full(60, 10 * i)]) for i in range(5)])
    data = cdist(rows, rows) if metric == "precomputed" else rows
    start = ours(init="spectral", metric=metric, n_neighbors=5, n_epochs=0).fit_transform(data)
    assert all(abs(spearmanr(part[:, 0], along)[0]) > 0.99 for part in np.split(start, 5))


def test_a_given_start_is_scaled_to_a_width_of_twenty():
    start = ours(init=X[:, :2] * 1e-17, n_epochs=0).fit_transform(X)
    expected = X[:, :2] * 20 / np.ptp(X[:, :2], axis=0).max()
    assert_allclose(start - start.mean(axis=0), expected - expected.mean(axis=0), atol=0.07)


@pytest.mark.parametrize("name", METRICS)
def test_metrics_give_the_graph_and_places_of_their_distances(name):
    settings, sample = METRICS[name]
    rows, new = np.split(sample(260), [200])
    search = starfold.NearestNeighbors(n_neighbors=30, **settings).fit(rows)
    direct = ours(init="random", **settings).fit(rows)
    given = ours(init="random", metric="precomputed").fit(search.kneighbors_graph(mode="distance"))
    assert_array_equal(given.embedding_, direct.embedding_)
    placed = given.transform(search.kneighbors_graph(new, mode="distance"))
    assert_array_equal(placed, direct.transform(new))


def test_neighbours_can_be_given_in_either_librarys_form():
    expected = ours().fit_transform(X)
    assert_array_equal(ours().fit_transform(X, neighbors=starfold.knn(X, 20)), expected)
    distances, indices = starfold.NearestNeighbors(n_neighbors=15).fit(X).kneighbors(X)
    assert_array_equal(ours(precomputed_knn=(indices, distances)).fit_transform(X), expected)
    with pytest.raises(ValueError, match="cannot both"):
        ours(precomputed_knn=(indices, distances)).fit(X, neighbors=(distances, indices))


def test_the_first_of_identical_rows_has_their_edges():
    model, once = ours().fit(np.repeat(X, 2, axis=0)), ours().fit(X)
    assert_array_equal(model.graph_[::2, ::2].toarray(), once.graph_.toarray())
    assert model.graph_.nnz == once.graph_.nnz


def test_a_row_between_two_clumps_joins_one():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    rows[100:, 0] += 30
    model = ours().fit(rows)
    between = np.linspace([14, 0, 0], [16, 0, 0], 50)
    assert cdist(model.transform(between), model.embedding_).min(axis=1).max() < 0.5


@pytest.mark.parametrize("init", ["auto", "spectral"])
@pytest.mark.parametrize("sample", SHAPES)
def test_hard_data_give_a_useful_map(sample, init):
    rows = sample(600, 3)
    model = ours(init=init).fit(rows)
    assert np.isfinite(model.transform(rows * 1.001)).all()
    graph = model.graph_.tocoo()
    along = np.linalg.norm(model.embedding_[graph.row] - model.embedding_[graph.col], axis=1)
    assert np.average(along, weights=graph.data) < 0.1 * np.ptp(model.embedding_)


@pytest.mark.parametrize("init", ["auto", "spectral"])
@pytest.mark.parametrize(
    "settings",
    [
        {"n_components": 20, "n_neighbors": 2},
        {"set_op_mix_ratio": 0, "local_connectivity": np.inf},
        {"negative_sample_rate": 0},
        {"a": 1e300, "b": 100, "learning_rate": 1e6, "repulsion_strength": 1e6},
        {"a": 1e-300, "b": 1e-9, "negative_sample_rate": 10**6},
    ],
)
@pytest.mark.parametrize("rows", [1, 2, 3, 40])
def test_extreme_settings_and_few_rows_stay_finite(rows, settings, init):
    model = ours(init=init, **settings).fit(X[:rows])
    assert np.isfinite(model.transform(X[:50])).all()


def test_rows_without_distances_stay_finite():
    model = ours(metric="precomputed").fit(scipy.sparse.csr_array(([1.0], ([0], [1])), (30, 30)))
    assert (model.graph_.nnz, np.isfinite(model.embedding_).all()) == (2, True)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_neighbors": 1},
        {"n_components": 0},
        {"n_epochs": -1},
        {"learning_rate": 0},
        {"min_dist": 2},
        {"spread": np.nan},
        {"set_op_mix_ratio": 1.5},
        {"local_connectivity": np.nan},
        {"repulsion_strength": -1},
        {"negative_sample_rate": -1},
        {"a": 1},
        {"b": 0, "a": 1},
        {"init": "recursive"},
        {"init": X},
        {"init": X[:, :2] * np.nan},
        {"init": "pca", "metric": "precomputed"},
        {"precomputed_knn": starfold.knn(X, 15)},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ValueError, match=rf"^{next(iter(settings))}\b"):
        ours(**settings).fit(cdist(X, X) if "metric" in settings else X)


def test_a_map_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="n_components"):
        ours(n_components=10**12).fit(X)


def test_the_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models/format1_umap.npz")
    line = np.arange(12.0)[:, None]
    assert_array_equal(model.transform(line), model.embedding_)
    assert_allclose(model.transform(line + 1e-3), model.embedding_, atol=0.01)
    assert vars(model).keys() == vars(ours(**model.get_params()).fit(line)).keys()
