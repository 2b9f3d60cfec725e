from pathlib import Path

import numpy as np
import pytest
import sklearn.manifold
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.stats import spearmanr
from sklearn.datasets import make_s_curve
from sklearn.neighbors import kneighbors_graph

import starfold
from oracles.samples import far_clumps, heavy_tails, lattice, piles, sentinels, two_scales

METHODS = ["standard", "modified", "ltsa", "hessian"]
SHEET, ANGLE = make_s_curve(500, noise=0.01, random_state=0)
CUBE = np.random.default_rng(0).random((300, 5))
WIDE = np.sin(CUBE[:, :3] @ np.random.default_rng(1).normal(size=(3, 70)))
WIDER = np.sin(CUBE[:, :3] @ np.random.default_rng(1).normal(size=(3, 301)))


def ours(**settings):
    return starfold.LocallyLinearEmbedding(**{"n_neighbors": 12, "random_state": 0} | settings)


def peer(**settings):
    return sklearn.manifold.LocallyLinearEmbedding(eigen_solver="dense", **settings)


def rank_correlation(embedding, values):
    return abs(spearmanr(embedding[:, 0], values, nan_policy="omit").statistic)


def peak_share(embedding):
    """Near 1 if an axis is spent on one row."""
    return np.square(embedding).max()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("X", "settings"),
    [
        pytest.param(SHEET, {"n_neighbors": 12}, marks=pytest.mark.kernels, id="sheet"),
        pytest.param(CUBE, {"n_neighbors": 21, "n_components": 3, "reg": 0.02}, id="cube"),
        pytest.param(WIDE, {"n_neighbors": 17}, id="wide"),
        pytest.param(WIDER, {"n_neighbors": 17}, marks=pytest.mark.kernels, id="wider"),
    ],
)
def test_equals_scikit_learn(X, settings, method):
    model = ours(method=method, tol=1e-10, **settings).fit(X)
    expected = peer(method=method, **settings).fit(X)
    signs = np.sign(np.sum(model.embedding_ * expected.embedding_, axis=0))
    assert_allclose(model.embedding_ * signs, expected.embedding_, atol=1e-6)
    assert model.reconstruction_error_ == pytest.approx(expected.reconstruction_error_, rel=1e-5)
    new = X[:40] + 0.03
    assert_allclose(model.transform(new) * signs, expected.transform(new), atol=1e-6)
    assert_array_equal(model.nbrs_.kneighbors(new)[1], expected.nbrs_.kneighbors(new)[1])


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_plane_is_mapped_affinely(method):
    plane = CUBE[:, :2]
    embedding = ours(method=method).fit_transform(plane @ CUBE[:2])
    centered = plane - plane.mean(axis=0)
    assert_allclose(embedding @ (embedding.T @ centered), centered, atol=0.01)


def test_costs_below_the_rounding_of_the_alignment_matrix_are_resolved():
    """A plane's cost comes from the ridge alone, so falls as its square."""
    low, high = (ours(reg=reg).fit(CUBE[:, :2]).reconstruction_error_ for reg in (1e-8, 1e-7))
    assert high / low == pytest.approx(100, rel=0.01)


def test_maps_that_all_cost_next_to_nothing_are_found():
    X = heavy_tails(1200, 4)
    model = ours(reg=1e-8).fit(X)
    assert abs(model.reconstruction_error_) < 1e-14
    assert_allclose(model.embedding_.T @ model.embedding_, np.eye(2), atol=1e-9)


def test_many_intrinsic_dimensions_give_the_eigenvectors_of_the_definition():
    """The factor would be nearly dense, so the solver does without it."""
    X = np.random.default_rng(0).normal(size=(7000, 9))
    X /= np.linalg.norm(X, axis=1, keepdims=True)  # A sphere has no edge, and so no loose rows.
    model = ours(method="ltsa", n_neighbors=15).fit(X)
    patches = model.nbrs_.kneighbors(return_distance=False)
    planes = np.linalg.svd(X[patches] - X[patches].mean(1, keepdims=True), False)[0][..., :2]
    local = model.embedding_[patches] - model.embedding_[patches].mean(1, keepdims=True)
    product = np.zeros_like(model.embedding_)
    np.add.at(product, patches, local - planes @ (planes.transpose(0, 2, 1) @ local))
    values = np.sum(product * model.embedding_, axis=0)
    assert_allclose(product, model.embedding_ * values, atol=1e-6)
    assert model.reconstruction_error_ == pytest.approx(values.sum())


class TestNullSpaces:
    def test_closed_groups_do_not_take_the_axes(self):
        clumps = SHEET[:3, None] + 0.001 * np.random.default_rng(0).normal(size=(3, 14, 3))
        X = np.vstack([SHEET, *clumps])
        graph = kneighbors_graph(X, 12)
        assert connected_components(graph)[0] == 1
        assert peer(n_neighbors=12).fit(X).reconstruction_error_ < 1e-13
        model = ours().fit(X)
        assert model.reconstruction_error_ > 1e-10
        assert sklearn.manifold.trustworthiness(X, model.embedding_) > 0.98

    @pytest.mark.parametrize("method", ["ltsa", "hessian"])
    def test_a_row_that_is_nobodys_neighbour_does_not_take_an_axis(self, method):
        X = np.vstack([SHEET, [0, 3, 0], [1, -1, 1]])
        assert peak_share(peer(n_neighbors=12, method=method).fit_transform(X)) > 0.3
        embedding = ours(method=method).fit_transform(X)
        assert peak_share(embedding) < 0.05
        assert rank_correlation(embedding[:500], ANGLE) > 0.99

    @pytest.mark.parametrize("method", METHODS)
    def test_components_are_bridged_or_refused(self, method):
        X = np.vstack([CUBE[:200], CUBE[200:] + 100])
        with pytest.raises(ValueError, match="2 components, of 200, 100 rows"):
            ours(method=method, disconnected="raise").fit(X)
        with pytest.warns(UserWarning, match="2 components, of 200, 100 rows"):
            model = ours(method=method, n_neighbors=6).fit(X)
        assert model.component_sizes_.tolist() == [200, 100]
        first = model.embedding_[:, 0] > 0
        assert_array_equal(first, np.arange(300) >= 200)

    def test_copies_change_nothing(self):
        repeated = np.r_[:500, [7] * 40, :100]
        assert_array_equal(
            ours().fit_transform(SHEET[repeated]), ours().fit_transform(SHEET)[repeated]
        )


@pytest.mark.parametrize("method", METHODS[:3])
@pytest.mark.parametrize("sample", [lattice, piles, heavy_tails, far_clumps, sentinels, two_scales])
@pytest.mark.filterwarnings("ignore:the neighbour graph")
def test_awkward_rows_give_orthonormal_axes(sample, method):
    X = sample(400, 3)
    model = ours(method=method, n_neighbors=5, reg=0).fit(X)
    distinct = model.embedding_[np.unique(X, axis=0, return_index=True)[1]]
    assert_allclose(distinct.T @ distinct, np.eye(2), atol=1e-9)
    assert_allclose(distinct.sum(axis=0), 0, atol=1e-9)
    assert np.isfinite(model.transform(X * 1.01)).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_axes_that_few_distinct_rows_cannot_fill_are_zero(count, method):
    embedding = ours(method=method).fit_transform(np.tile(CUBE[:count], (15, 1)))
    assert_allclose(np.linalg.norm(embedding[:count], axis=0), np.arange(2) < count - 1)


@pytest.mark.parametrize("method", METHODS[:3])
def test_threads_change_no_bit(method):
    X = make_s_curve(3000, random_state=0)[0]
    assert_array_equal(*(ours(method=method, n_jobs=n).fit_transform(X) for n in (1, 3)))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"n_components": 4}, "n_components must be from 1 to"),
        ({"n_neighbors": 500}, "below the number of rows"),
        ({"method": "hessian", "n_neighbors": 5}, "n_neighbors must be at least 6"),
        ({"method": "ltsa", "n_neighbors": 3}, "n_neighbors must be at least 4"),
        ({"method": "tangent"}, "method='tangent'"),
        ({"eigen_solver": "lobpcg"}, "eigen_solver='lobpcg'"),
        ({"reg": -1}, "reg must be"),
        ({"tol": np.nan}, "tol must be"),
        ({"max_iter": 0}, "max_iter must be"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        ours(**settings).fit(SHEET)


def test_an_unconverged_fit_is_refused():
    X = np.random.default_rng(0).normal(size=(300, 40))
    settings = {"method": "ltsa", "n_neighbors": 100, "tol": 0, "max_iter": 1}
    with pytest.raises(ValueError, match="did not reach tol=0 in max_iter=1"):
        ours(**settings).fit(X)
    assert ours(**settings, eigen_solver="dense").fit(X).reconstruction_error_ > 0


def test_the_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models" / "format1_lle.npz")
    line = np.arange(8.0)[:, None]
    assert_allclose(model.embedding_, (3.5 - line) / np.sqrt(42), atol=1e-3)
    assert_allclose(model.transform([[3.5]]), 0, atol=1e-6)
    assert vars(model).keys() == vars(ours(**model.get_params()).fit(line)).keys()


def test_stars_are_ordered_by_temperature(real_data):
    miles = np.load(real_data / "spectra/miles.npz")
    flux = miles["flux"] / np.median(miles["flux"], axis=1, keepdims=True)
    expected = rank_correlation(peer(n_neighbors=10).fit_transform(flux), miles["teff"])
    for method in METHODS:
        embedding = ours(method=method, n_neighbors=10).fit_transform(flux)
        assert rank_correlation(embedding, miles["teff"]) > max(expected - 1e-4, 0.97)
