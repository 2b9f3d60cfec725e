from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import starfold
from bench.datasets import blobs, field, spectra
from bench.quality import neighbors_kept
from oracles.tsne import affinities, cost_and_forces
from starfold import TSNE, _core
from starfold._execution import Execution
from starfold._metrics import make_search
from starfold.manifold._neighbor_map import MapSearch

X = field(300, 5)


def fit(rows, **settings):
    return TSNE(random_state=0, **settings).fit(rows)


def core_cost(rows, positions, method, perplexity=30.0, angle=0.5):
    search = MapSearch(make_search("euclidean", None, "auto"), "exact", 0)
    with Execution(None, False) as execution:
        P, cost, gradient = _core.tsne_cost(
            rows, positions, perplexity, search, method, angle, execution
        )
    shape = (len(rows), len(rows))
    return scipy.sparse.csr_array(P, shape).toarray(), cost, gradient.reshape(positions.shape)


@pytest.mark.kernels
class TestAgainstTheOracle:
    @pytest.mark.parametrize(
        ("method", "perplexity", "k"), [("auto", 30, 90), ("auto", 2.5, 7), ("exact", 30, 299)]
    )
    def test_affinities(self, method, perplexity, k):
        P = core_cost(X, X[:, :2].copy(), method, perplexity)[0]
        assert_allclose(P, affinities(cdist(X, X), perplexity, k), rtol=0.005, atol=1e-10)
        assert_array_equal(P, P.T)

    @pytest.mark.parametrize(
        ("method", "size", "dims", "scale", "accuracy"),
        [
            *[("exact", 200, dims, 5, 1e-5) for dims in (1, 2, 3, 5)],
            *[("barnes_hut", 700, dims, 10, 0.02) for dims in (1, 2, 3)],
            *[("auto", 1600, 2, scale, 0.04) for scale in (1e-4, 0.3, 3, 300)],
            ("auto", 1600, 1, 10, 0.04),
        ],
    )
    def test_cost_and_gradient(self, method, size, dims, scale, accuracy):
        rows = field(size, 5)
        positions = (scale * rows[:, :dims]).astype(np.float32).astype(float)
        P, cost, gradient = core_cost(rows, positions, method)
        expected, attraction, repulsion = cost_and_forces(P, positions)
        error = np.linalg.norm(gradient - attraction - repulsion)
        assert error < accuracy * np.linalg.norm(repulsion)
        assert cost == pytest.approx(expected, abs=accuracy / 4)

    def test_barnes_hut_at_an_angle_of_zero_is_exact(self):
        rows = field(1600, 5)
        P, _, gradient = core_cost(rows, rows[:, :2].copy(), "barnes_hut", angle=0)
        _, attraction, repulsion = cost_and_forces(P, rows[:, :2])
        assert_allclose(gradient, attraction + repulsion, atol=1e-5 * abs(repulsion).max())

    @pytest.mark.parametrize("dims", [1, 2, 3])
    def test_the_reported_cost_is_that_of_the_map(self, dims):
        model = fit(X, n_components=dims, exaggeration=2)
        expected = cost_and_forces(affinities(cdist(X, X), 30, 90), model.embedding_)[0]
        assert model.kl_divergence_ == pytest.approx(expected, abs=0.003)


def standardised(rows):
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def assert_as_good(rows, cost, kept, new_kept):
    """The figures are openTSNE 1.0.4's, with exact neighbours, on the same split."""
    held = np.arange(len(rows)) % 5 == 0
    fitted, new = rows[~held], rows[held]
    model = fit(fitted)
    assert model.kl_divergence_ < 1.02 * cost
    assert neighbors_kept(fitted, model.embedding_) > 0.98 * kept
    assert neighbors_kept(fitted, model.embedding_, new, model.transform(new)) > 0.98 * new_kept


class TestQuality:
    def test_synthetic_data(self):
        assert_as_good(field(2500, 5), 1.3717, 0.5153, 0.4352)
        assert_as_good(blobs(2500, 10), 0.9782, 0.4279, 0.3322)
        assert_as_good(spectra(5000, 50), 1.3301, 0.4615, 0.3480)

    def test_miles_spectra(self, real_data):
        flux = np.load(real_data / "spectra/miles.npz")["flux"]
        assert_as_good(flux / np.median(flux, axis=1, keepdims=True), 0.3407, 0.7362, 0.6853)

    def test_linear_variables(self, real_data):
        rows = np.loadtxt(real_data / "catalogs/linear_attributes.dat.gz")[:, 2:10]
        assert_as_good(standardised(rows[(rows > -9).all(axis=1)]), 1.3269, 0.5280, 0.4317)

    @pytest.mark.filterwarnings("ignore:It is strongly recommended")
    def test_the_published_groups_of_harps_stars(self, real_data):
        stars = fits.getdata(real_data / "catalogs/harps_delgadomena2017.fits", 1)
        stars = stars[np.isfinite(stars["X_tsne_teffcut40"])]
        elements = ["Cu", "Zn", "Sr", "Y", "ZrII", "Ba", "Ce", "Al", "Mg", "Si", "Ca", "TiI"]
        rows = np.column_stack([stars["feh"], *(stars[f"{name}Fe"] for name in elements)])
        rows, groups = standardised(rows.astype(float)), np.asarray(stars["tsne_class_teffcut40"])
        maps = [TSNE(random_state=seed).fit_transform(rows) for seed in range(5)]
        nearest = np.array([cdist(each, each).argsort(axis=1)[:, 1:11] for each in maps])
        assert len(groups) == 530
        # The share of a star's ten nearest that are of its group. Six seeds of openTSNE 1.0.4 give
        # from 0.789 to 0.804, with a mean of 0.799.
        assert np.mean(groups[nearest] == groups[:, None]) > 0.98 * 0.799

    def test_more_dimensions_keep_more_neighbours(self):
        maps = [fit(X, n_components=dims, method="exact") for dims in (1, 2, 3, 5)]
        shares = [neighbors_kept(X, model.embedding_) for model in maps]
        assert shares == sorted(shares)

    def test_noise_does_not_collapse_under_long_exaggeration(self):
        rows = np.random.default_rng(0).normal(size=(400, 50))
        rows[:200] += 10
        positions = fit(rows, early_exaggeration=50, early_exaggeration_iter=500).embedding_
        assert len(np.unique(positions, axis=0)) == 400
        assert neighbors_kept(rows, positions) > 0.2


class TestInputs:
    @pytest.mark.parametrize("method", ["auto", "barnes_hut", "exact"])
    @pytest.mark.parametrize("init", ["pca", "random"])
    def test_four_blocks_of_identical_points(self, method, init):
        blocks = np.repeat(np.arange(4), 50)
        distances = (blocks[:, None] != blocks).astype(float)
        model = fit(distances, metric="precomputed", method=method, init=init)
        assert_array_equal(cdist(model.embedding_, model.embedding_) > 0, distances > 0)
        assert_array_equal(model.transform(distances), model.embedding_)

    @pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "cosine"])
    def test_points_and_their_distances_give_one_map(self, metric):
        rows, new = X[:200], X[200:]
        direct = fit(rows, metric=metric, init="random")
        model = fit(cdist(rows, rows, metric), metric="precomputed", init="random")
        assert_array_equal(model.embedding_, direct.embedding_)
        assert_allclose(model.transform(cdist(new, rows, metric)), direct.transform(new), atol=1e-4)

    def test_sparse_distances(self):
        graph = starfold.NearestNeighbors(n_neighbors=90).fit(X).kneighbors_graph(mode="distance")
        model = fit(graph, metric="precomputed", init="random")
        assert_array_equal(model.embedding_, fit(X, init="random").embedding_)
        with pytest.raises(ValueError, match="init='pca' cannot use sparse"):
            fit(graph, metric="precomputed")
        with pytest.raises(ValueError, match="needs all the distances"):
            fit(graph, metric="precomputed", init="random", method="exact")

    def test_one_search_serves_several_perplexities(self):
        neighbors = starfold.knn(X, 100)
        for perplexity in (5, 30):
            model = TSNE(perplexity=perplexity, random_state=0).fit(X, neighbors=neighbors)
            assert_array_equal(model.embedding_, fit(X, perplexity=perplexity).embedding_)

    @pytest.mark.parametrize("method", ["auto", "barnes_hut"])
    @pytest.mark.parametrize("spread", [0, 1e6])
    def test_any_start_gives_a_finite_map(self, method, spread):
        init = spread * np.random.default_rng(0).uniform(-1, 1, (1600, 2))
        model = fit(field(1600, 3), init=init, method=method, max_iter=120, learning_rate=1e9)
        assert np.isfinite([*model.embedding_.ravel(), model.kl_divergence_]).all()

    @pytest.mark.parametrize(
        ("settings", "message"),
        [
            ({"perplexity": 300}, "perplexity must be less than n_samples"),
            ({"perplexity": 0}, "perplexity must be positive"),
            ({"n_components": 4}, "needs method='exact'"),
            ({"n_components": 0}, "n_components must be at least 1"),
            ({"angle": 2}, "angle must be from 0 to 1"),
            ({"early_exaggeration": 0.5}, "early_exaggeration must be from 1"),
            ({"learning_rate": np.nan}, "learning_rate must be from"),
            ({"max_iter": 0}, "max_iter must be at least 1"),
            ({"method": "fft"}, "method='fft' is not supported"),
            ({"init": np.zeros((300, 3))}, r"init must have the shape \(300, 2\)"),
            ({"init": np.full((300, 2), np.inf)}, "init must be finite"),
        ],
    )
    def test_bad_settings_are_refused_by_name(self, settings, message):
        with pytest.raises(ValueError, match=message):
            fit(X, **settings)

    def test_the_exact_method_checks_memory_first(self):
        with pytest.raises(MemoryError, match="method='auto'"):
            fit(np.zeros((2_000_000, 1), np.float32), method="exact")


class TestSchedule:
    def test_each_rule_stops_the_descent(self):
        assert fit(X, tol=0, max_iter=777).n_iter_ == 777
        assert fit(X, tol=0.5).n_iter_ < fit(X, tol=1e-4).n_iter_
        assert fit(X, tol=0, min_grad_norm=1).n_iter_ < 200
        assert fit(X, tol=0, learning_rate=1e-9, n_iter_without_progress=60).n_iter_ < 1000

    def test_a_slow_descent_is_not_taken_for_a_finished_one(self):
        assert fit(X, learning_rate=0.5).n_iter_ == 1000

    def test_late_exaggeration_draws_the_map_together(self):
        assert fit(X, exaggeration=4).embedding_.std() < 0.5 * fit(X).embedding_.std()

    def test_a_map_can_be_continued(self):
        first = fit(X, max_iter=120)
        second = fit(X, init=first.embedding_, early_exaggeration_iter=0, learning_rate=40)
        assert second.learning_rate_ == 40
        assert second.kl_divergence_ < first.kl_divergence_
        assert np.corrcoef(first.embedding_.ravel(), second.embedding_.ravel())[0, 1] > 0.9

    @pytest.mark.kernels
    @pytest.mark.parametrize("dims", [1, 3])
    def test_same_bits_at_any_thread_count(self, dims):
        maps = [fit(field(5000, 4), n_components=dims, max_iter=40, n_jobs=n) for n in (1, 3)]
        assert_array_equal(maps[0].embedding_, maps[1].embedding_)


def test_a_stored_model_opens():
    """It was fitted to the rows 0, 1, 2, 3, 20, 21, 22 and 60, of one column."""
    model = starfold.load(Path(__file__).parent / "stored_models/format1_tsne.npz")
    assert_array_equal(model.transform([[21]]), model.embedding_[[5]])
    assert cdist(model.transform([[1.4]]), model.embedding_).argmin() < 4
