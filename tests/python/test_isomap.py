from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn import manifold
from sklearn.datasets import make_swiss_roll
from sklearn.exceptions import ConvergenceWarning

import starfold
from starfold import ClassicalMDS, Isomap

STORED = Path(__file__).parent / "stored_models"
ROLL = make_swiss_roll(501, random_state=0)[0]
X, NEW = ROLL[:451], ROLL[451:]
SKY = np.random.default_rng(0).uniform(-1, 1, (300, 2))


def assert_close(found, expected, tolerance=1e-9):
    assert_allclose(found, expected, rtol=0, atol=tolerance * abs(expected).max())


def islands(sizes):
    rng = np.random.default_rng(0)
    return np.vstack([rng.random((size, 2)) + rng.uniform(0, 1e4, 2) for size in sizes])


class TestIsomap:
    @pytest.mark.parametrize(
        "settings",
        [
            pytest.param({}, marks=pytest.mark.kernels),
            {"n_components": 5, "path_method": "FW", "eigen_solver": "dense"},
            {"n_neighbors": None, "radius": 5.0},
            {"p": 1},
            {"metric": "cosine", "n_neighbors": 20},
        ],
        ids=str,
    )
    def test_equals_scikit_learns(self, settings):
        settings = {"n_neighbors": 8} | settings
        ours, theirs = Isomap(**settings).fit(X), manifold.Isomap(**settings).fit(X)
        assert_close(ours.dist_matrix_, theirs.dist_matrix_)
        assert_close(ours.embedding_, theirs.embedding_)
        assert_close(ours.eigenvalues_, theirs.kernel_pca_.eigenvalues_)
        assert_close(ours.transform(NEW), theirs.transform(NEW))
        assert ours.reconstruction_error() == pytest.approx(theirs.reconstruction_error())

    @pytest.mark.parametrize("reach", [{"n_neighbors": 8}, {"n_neighbors": None, "radius": 5.0}])
    @pytest.mark.parametrize("sparse", [False, True])
    def test_precomputed_distances_equal_points(self, reach, sparse):
        rows = np.vstack([X, X[:40], X[:1].repeat(12, axis=0)])
        index = starfold.NearestNeighbors(n_neighbors=60).fit(rows)

        def distances(queries):
            return (
                index.kneighbors_graph(queries, mode="distance") if sparse else cdist(queries, rows)
            )

        given = Isomap(metric="precomputed", **reach).fit(distances(rows))
        expected = Isomap(**reach).fit(rows)
        assert_close(given.embedding_, expected.embedding_)
        new = np.vstack([NEW, rows + 0.01, [[99, 0, 0]]])
        assert_close(given.transform(distances(new)), expected.transform(new))

    @pytest.mark.parametrize("path_method", ["D", "FW"])
    def test_piles_neither_use_up_neighbours_nor_cut_the_graph(self, path_method):
        picks = np.random.default_rng(0).permutation(np.r_[:451, np.repeat([3, 77], 30)])
        model = Isomap(n_neighbors=8, path_method=path_method).fit(X[picks])
        geodesics = Isomap(n_neighbors=8).fit(X).dist_matrix_[np.ix_(picks, picks)]
        assert_close(model.dist_matrix_, geodesics)
        peer = manifold.ClassicalMDS(metric="precomputed")
        assert_close(model.embedding_, peer.fit_transform(geodesics))
        assert len(np.unique(model.embedding_, axis=0)) == 451

    def test_offers_scikit_learns_inner_estimators(self):
        ours, theirs = (kind(n_neighbors=8).fit(X) for kind in (Isomap, manifold.Isomap))
        assert_array_equal(ours.nbrs_.kneighbors(NEW)[1], theirs.nbrs_.kneighbors(NEW)[1])
        assert_close(ours.kernel_pca_.eigenvectors_, theirs.kernel_pca_.eigenvectors_)

    def test_a_periodic_box_wraps_the_paths(self):
        model = Isomap(n_neighbors=2, boxsize=10).fit(np.arange(11.0)[:, None])
        assert model.dist_matrix_[0].tolist() == [0, 1, 2, 3, 4, 5, 4, 3, 2, 1, 0]

    def test_a_row_beyond_the_radius_enters_at_the_nearest(self):
        model = Isomap(n_neighbors=None, radius=1, n_components=1).fit([[0], [0.5], [1], [2]])
        assert_close(model.transform([[7]]), np.array([[7 - 0.875]]))

    def test_says_when_it_has_not_converged(self):
        rows = np.random.default_rng(0).normal(size=(400, 60))
        with pytest.warns(ConvergenceWarning, match="max_iter"):
            Isomap(max_iter=1).fit(rows)

    def test_orders_stars_by_temperature(self, real_data):
        stars = np.load(real_data / "spectra" / "miles.npz")
        flux = stars["flux"] / np.median(stars["flux"], axis=1, keepdims=True)
        known = stars["teff"] > 0

        def order(kind):
            first = kind(n_neighbors=10).fit_transform(flux)[:, 0]
            return abs(spearmanr(first[known], stars["teff"][known]).statistic)

        assert order(Isomap) > max(0.9, order(manifold.Isomap) - 1e-3)

    @pytest.mark.parametrize(
        ("settings", "words"),
        [
            ({"radius": 1.0}, "exactly one of n_neighbors and radius"),
            ({"n_neighbors": None, "radius": -1.0}, "radius must be at least 0"),
            ({"n_neighbors": 451}, "n_samples=451"),
            ({"n_components": 0}, "n_components must be at least 1"),
            ({"n_landmarks": 2}, "n_landmarks must be above n_components"),
            ({"n_landmarks": 9, "path_method": "FW"}, "does not apply with n_landmarks"),
            ({"disconnected": "ignore"}, "not supported"),
            ({"tol": -1}, "tol must be at least 0"),
        ],
    )
    def test_mistakes_are_named(self, settings, words):
        with pytest.raises(ValueError, match=words):
            Isomap(**settings).fit(X)

    def test_too_many_rows_are_sent_to_landmarks(self):
        with pytest.raises(MemoryError, match="set n_landmarks"):
            Isomap().fit(np.zeros((3_000_000, 1)))


class TestDisconnected:
    def test_two_components_are_bridged_as_in_scikit_learn(self):
        rows = islands([30, 50])
        with pytest.warns(UserWarning, match="2 components, of 50, 30 rows"):
            ours = Isomap().fit(rows)
        with pytest.warns(Warning, match="connected components|sparsity"):
            theirs = manifold.Isomap().fit(rows)
        assert_close(ours.dist_matrix_, theirs.dist_matrix_)
        assert ours.component_sizes_.tolist() == [50, 30]

    @pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
    def test_the_bridges_are_a_minimum_spanning_tree(self, metric):
        rows = islands([4] * 60)
        straight = cdist(rows, rows)
        edges = np.where(straight < 2, straight, csgraph.minimum_spanning_tree(straight).toarray())
        with pytest.warns(UserWarning, match=r"60 components, of 4, 4, .*\.\.\. rows"):
            model = Isomap(n_neighbors=3, metric=metric).fit(
                rows if metric == "euclidean" else straight
            )
        assert_close(model.dist_matrix_, csgraph.dijkstra(edges, directed=False))

    def test_they_are_refused_if_so_chosen(self):
        with pytest.raises(ValueError, match="3 components, of 50, 30, 10 rows"):
            Isomap(disconnected="raise").fit(islands([30, 10, 50]))

    def test_sparse_distances_may_hold_no_bridge(self):
        graph = starfold.NearestNeighbors().fit(islands([30, 50])).kneighbors_graph(mode="distance")
        with pytest.raises(ValueError, match=r"50, 30 rows.*none that could bridge"):
            Isomap(metric="precomputed").fit(graph)


class TestLandmarks:
    @pytest.mark.parametrize("scale", [1e-17, 1e42])
    def test_with_every_row_it_is_the_full_map(self, scale):
        full, model = (Isomap(n_neighbors=8, n_landmarks=n).fit(X * scale) for n in (None, 999))
        assert_close(model.dist_matrix_, full.dist_matrix_, 1e-6)
        assert_close(model.embedding_, full.embedding_, 1e-6)
        assert_close(model.eigenvalues_, full.eigenvalues_, 1e-6)
        assert_close(model.transform(NEW * scale), full.transform(NEW * scale), 1e-6)
        assert model.reconstruction_error() == pytest.approx(full.reconstruction_error(), rel=1e-4)

    def test_a_remote_row_moves_no_other(self):
        with pytest.warns(UserWarning, match="451, 1 rows"):
            model = Isomap(n_neighbors=None, radius=5, n_landmarks=20).fit(np.r_[X, [[1e30, 0, 0]]])
        assert 451 not in model.landmarks_
        assert 20 < model.embedding_[:451, 0].std() < 30

    def test_identical_rows_keep_every_coordinate(self):
        assert_array_equal(Isomap(n_landmarks=9).fit_transform(np.ones((30, 2))), np.zeros((30, 2)))

    def test_a_few_unroll_many_rows(self, tmp_path):
        rows, angle = make_swiss_roll(31_000, random_state=0)
        length = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
        model = Isomap(n_neighbors=10, n_landmarks=70, n_jobs=5).fit(rows[:30_000])
        assert model.dist_matrix_.shape == (30_000, 70)
        starfold.save(model, tmp_path / "model")
        placed = starfold.load(tmp_path / "model").transform(rows)
        assert_array_equal(placed[:30_000], model.embedding_)
        assert_array_equal(placed[:30_000], model.set_params(n_jobs=1).fit_transform(rows[:30_000]))
        assert abs(np.corrcoef(placed[30_000:, 0], length[30_000:])[0, 1]) > 0.999
        assert abs(np.corrcoef(placed[30_000:, 1], rows[30_000:, 1])[0, 1]) > 0.98


class TestClassicalMDS:
    @pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "haversine"])
    def test_equals_scikit_learns(self, metric):
        rows = SKY if metric == "haversine" else X
        ours, theirs = (k(metric=metric).fit(rows) for k in (ClassicalMDS, manifold.ClassicalMDS))
        assert_close(ours.embedding_, theirs.embedding_)
        assert_close(ours.eigenvalues_, theirs.eigenvalues_)
        assert_close(ours.dissimilarity_matrix_, theirs.dissimilarity_matrix_)
        assert_array_equal(ours.transform(rows), ours.embedding_)

    @pytest.mark.kernels
    @pytest.mark.parametrize(("dtype", "scale"), [("f4", 1), ("f8", 1e-170), ("f8", 1e140)])
    def test_distances_of_points_give_the_points_back(self, dtype, scale):
        model = ClassicalMDS(3, metric="precomputed").fit((cdist(X, X) * scale).astype(dtype))
        placed = model.transform((cdist(NEW, X) * scale).astype(dtype)) / scale
        assert_close(cdist(placed, model.embedding_ / scale), cdist(NEW, X), 1e-6)
        assert_close(placed, ClassicalMDS(3).fit(X).transform(NEW), 1e-6)

    @pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
    def test_coordinates_beyond_the_rank_are_zero(self, metric):
        rows = X if metric == "euclidean" else cdist(X, X)
        positions = ClassicalMDS(5, metric=metric).fit_transform(rows)
        assert positions.any(axis=0).tolist() == [True, True, True, False, False]

    @pytest.mark.parametrize(
        ("table", "words"),
        [
            ([[0, 1], [2, 0]], "symmetric"),
            ([[0, np.inf], [np.inf, 0]], "finite"),
            ([[0, 1]], "square"),
        ],
    )
    def test_bad_distances_are_named(self, table, words):
        with pytest.raises(ValueError, match=words):
            ClassicalMDS(metric="precomputed").fit(table)

    def test_only_euclidean_distances_need_no_table(self):
        rows = np.arange(1e6)[:, None]
        assert_close(abs(ClassicalMDS(1).fit_transform(rows)), abs(rows - rows.mean()))
        with pytest.raises(MemoryError, match="Euclidean"):
            ClassicalMDS(metric="manhattan").fit(rows)


@pytest.mark.parametrize("name", ["isomap", "landmark_isomap", "classical_mds"])
def test_stored_models_open(name):
    """Each was fitted to the line 0, 1, 2, 3, 20, 21, 22, 60, whose mean is 16.125."""
    model = starfold.load(STORED / f"format1_{name}.npz")
    assert model.transform([[3], [70]]).ravel() == pytest.approx([-13.125, 53.875])
