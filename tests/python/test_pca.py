from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import starfold
from starfold import PCA, IncrementalPCA, _core
from starfold._execution import Execution
from starfold.decomposition import _incremental

ATTRIBUTES = [
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "mean_",
    "noise_variance_",
]


def decaying(rows, columns, seed=0, rate=0.7, noise=0.01):
    rng, rank = np.random.default_rng(seed), min(columns, 30)
    scores = rng.normal(size=(rows, rank)) * rate ** np.arange(rank)
    return scores @ rng.normal(size=(rank, columns)) + noise * rng.normal(size=(rows, columns)) + 3


def exact(X, count=None, **settings):
    return sklearn.decomposition.PCA(count, svd_solver="full", **settings).fit(X.astype(float))


def assert_same_fit(model, peer, tolerance):
    for name in ATTRIBUTES:
        assert_allclose(
            getattr(model, name), getattr(peer, name), tolerance, tolerance, err_msg=name
        )


def outside(components, truth):
    """How far the true components lie outside the span of those found."""
    return np.linalg.norm(truth - truth @ components.T @ components, 2)


class TestPlain:
    @pytest.mark.kernels
    @pytest.mark.parametrize(
        "shape", [(50, 1), (5001, 7), (4500, 70), (4200, 401), (60, 333), (520, 610)]
    )
    @pytest.mark.parametrize("dtype", ["f8", "f4"])
    def test_every_solver_equals_the_svd(self, shape, dtype):
        X = decaying(*shape).astype(dtype)
        count, tolerance = min(shape[1], 5), 1e-9 if dtype == "f8" else 2e-5
        peer = exact(X, count)
        for solver in ("auto", "full", "arpack", "randomized"):
            model = PCA(count, svd_solver=solver).fit(X)
            assert_same_fit(model, peer, tolerance)
        scores = model.transform(X)
        assert scores.dtype == dtype
        assert_allclose(scores, peer.transform(X), atol=100 * tolerance)
        assert_allclose(
            model.inverse_transform(scores),
            peer.inverse_transform(peer.transform(X)),
            atol=100 * tolerance,
        )

    @pytest.mark.parametrize("rate", [0.7, 0.01, 0])
    def test_tall_wide_doubles_keep_their_precision(self, rate):
        X = decaying(5600, 350, rate=rate, noise=0.01 if rate else 1e-9) * 1e-17
        model, peer = PCA(3).fit(X), PCA(3, svd_solver="full").fit(X)
        assert_allclose(
            model.explained_variance_ratio_, peer.explained_variance_ratio_, 1e-9, 1e-14
        )
        assert_allclose(model.components_, peer.components_, atol=1e-9)

    @pytest.mark.parametrize("shape", [(300, 40), (40, 300), (1, 4), (2, 2)])
    def test_all_the_components_are_orthonormal_and_lose_nothing(self, shape):
        X = decaying(*shape, noise=0)
        model = PCA().fit(X)
        assert_allclose(model.components_ @ model.components_.T, np.eye(min(shape)), atol=1e-8)
        assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-6)

    @pytest.mark.parametrize("count", [0.5, 0.99, 0.99999, "mle"])
    @pytest.mark.parametrize("noise", [0.01, 0.3, 1])
    def test_the_count_is_chosen_as_scikit_learn_does(self, count, noise):
        X = decaying(200, 25, noise=noise)
        assert_same_fit(PCA(count).fit(X), exact(X, count), 1e-7)

    @pytest.mark.parametrize("shape", [(1500, 900), (900, 1500)])
    @pytest.mark.parametrize(("share", "noise"), [(0.5, 0.01), (0.999, 0.01), (0.9, 1)])
    def test_a_share_of_wide_rows_is_exact(self, shape, share, noise):
        X = decaying(*shape, noise=noise)
        assert_same_fit(PCA(share).fit(X), exact(X, share), 1e-7)

    @pytest.mark.parametrize("scale", [1e-120, 1e120])
    def test_a_share_of_wide_rows_has_no_units(self, scale):
        X = decaying(600, 400)
        assert_allclose(PCA(0.9).fit(X * scale).components_, exact(X, 0.9).components_, atol=1e-8)

    @pytest.mark.parametrize("shape", [(600, 400), (400, 600)])
    def test_a_share_of_no_variance_is_one_component(self, shape):
        model = PCA(0.9).fit(np.ones(shape))
        assert model.explained_variance_.tolist() == [0]
        assert_allclose(np.linalg.norm(model.components_), 1)

    @pytest.mark.parametrize("count", [3, 6])
    def test_whitening_and_the_density(self, count):
        X = decaying(400, 6)
        model, peer = PCA(count, whiten=True).fit(X), exact(X, count)
        assert_allclose(np.cov(model.transform(X).T), np.eye(count), atol=1e-9)
        assert_allclose(
            model.inverse_transform(model.transform(X)), peer.inverse_transform(peer.transform(X))
        )
        assert_allclose(model.score_samples(X), peer.score_samples(X))
        assert_allclose(model.get_covariance(), peer.get_covariance())
        assert_allclose(model.get_precision(), peer.get_precision())

    def test_on_noise_the_passes_catch_more_variance_than_scikit_learns(self):
        X = np.random.default_rng(0).standard_normal((900, 700), np.float32)
        ours, theirs = (
            kind(10, svd_solver="randomized", random_state=0).fit(X).transform(X).var(axis=0).sum()
            for kind in (PCA, sklearn.decomposition.PCA)
        )
        assert ours > theirs

    def test_float32_beside_a_large_offset(self):
        X = (np.random.default_rng(0).normal(size=(2000, 3)) * [1, 0.5, 0.1] + 60000).astype("f4")
        assert_allclose(PCA().fit(X).explained_variance_, [1, 0.25, 0.01], rtol=0.1)

    @pytest.mark.parametrize("solver", ["auto", "randomized"])
    @pytest.mark.parametrize(("scale", "outlier"), [(1e-25, 0), (1e25, 0), (1, 1e30), (1, 1e4)])
    def test_wide_float32_at_any_scale(self, solver, scale, outlier):
        X = (decaying(4500, 64) * scale).astype("f4")
        X[77, 5] += outlier
        count = 1 if outlier > 1e9 or (outlier and solver != "auto") else 3
        found = PCA(count, svd_solver=solver).fit(X).explained_variance_
        assert_allclose(found, exact(X, count).explained_variance_, rtol=1e-4)

    @pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
    def test_columns_in_very_different_units_keep_their_small_variances(self, kind):
        X = decaying(500, 6) * [1e-6, 1e6, 1, 1e-3, 1e3, 1e-5]
        model = kind(whiten=True).fit(X)
        assert_allclose(np.cov(model.transform(X).T), np.eye(6), atol=1e-3)
        logs = np.linalg.slogdet(np.corrcoef(X.T))[1] + np.log(X.var(axis=0, ddof=1)).sum()
        assert np.log(model.explained_variance_).sum() == pytest.approx(logs, abs=1e-5)

    @pytest.mark.parametrize("shape", [(300, 5), (50, 200), (600, 900)])
    @pytest.mark.parametrize("scale", [1e5, 1e12, 1e42])
    def test_a_huge_column_hides_nothing(self, shape, scale):
        X = decaying(*shape)
        X -= X.mean(axis=0)
        rest = X[:, 1:] - np.outer(X[:, 0], X[:, 0] @ X[:, 1:] / (X[:, 0] @ X[:, 0]))
        X[:, 0] *= scale
        model = PCA(4, whiten=True).fit(X)
        assert_allclose(model.explained_variance_[1:], exact(rest, 3).explained_variance_, 1e-5)
        assert_allclose(np.cov(model.transform(X).T), np.eye(4), atol=1e-5)

    @pytest.mark.parametrize(
        ("settings", "cause"),
        [
            ({"n_components": 7}, "n_features=6"),
            ({"n_components": -1}, "at least"),
            ({"n_components": 1.0}, "between 0 and 1"),
            ({"svd_solver": "qr"}, "svd_solver"),
            ({"tol": -1}, "tol"),
        ],
    )
    def test_mistakes_are_named(self, settings, cause):
        with pytest.raises(ValueError, match=cause):
            PCA(**settings).fit(decaying(20, 6))


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("columns", [1, 2, 3, 5, 9, 12, 17, 32, 33, 70, 120])
def test_every_width_agrees_with_numpy(columns, dtype):
    X = (np.random.default_rng(columns).normal(size=(1203, columns)) + 100).astype(dtype)
    tolerance = 50 * np.finfo(dtype).eps
    assert_allclose(PCA().fit(X).get_covariance(), np.cov(X.T, dtype="f8"), atol=1e-12)
    for count in {min(count, columns) for count in (1, 2, 3, 5, 19, 120)}:
        model = PCA(count).fit(X)
        scores = model.transform(X)
        assert_allclose(scores, (X - model.mean_) @ model.components_.T, atol=tolerance)
        rows = model.inverse_transform(scores)
        assert_allclose(rows, scores @ model.components_ + model.mean_, tolerance)
        assert (model.transform(X[5:8]) == scores[5:8]).all()
        assert (model.inverse_transform(scores[5:8]) == rows[5:8]).all()
        gapped = X.copy()
        gapped[600, -1] = scores[1202, 0] = np.nan
        assert np.isfinite(found := model.transform(gapped)).all()
        assert (np.delete(found, 600, 0) == np.delete(model.transform(X), 600, 0)).all()
        with pytest.raises(ValueError, match="1 in column 0"):
            model.inverse_transform(scores)


class TestIncremental:
    @pytest.mark.parametrize("batches", [1, 7, 300])
    @pytest.mark.parametrize("offset", [0, 2459000.5])
    def test_any_batching_equals_pca(self, batches, offset):
        X, model = decaying(300, 12) + offset, IncrementalPCA(4)
        for batch in np.array_split(X, batches):
            assert model.partial_fit(batch).n_components_ == min(4, model.n_samples_seen_)
        assert_same_fit(model, PCA(4).fit(X), 1e-7 if offset else 1e-12)
        assert_allclose(model.var_, X.var(axis=0), rtol=1e-7)

    def test_a_large_array_is_read_in_pieces(self, monkeypatch):
        monkeypatch.setattr(_incremental, "_BATCH_CELLS", 500)
        X = decaying(300, 12)
        assert_same_fit(IncrementalPCA(4).fit(X.astype(">f8")), exact(X, 4), 1e-10)

    def test_a_bad_batch_leaves_the_model(self):
        model = IncrementalPCA(2).fit(decaying(30, 3))
        with pytest.raises(ValueError, match="1 in column 2"):
            model.partial_fit([[0, 0, np.nan]])
        assert model.n_samples_seen_ == 30

    def test_a_scatter_matrix_too_large_is_refused(self):
        with pytest.raises(MemoryError, match="use PCA"):
            _core.add_to_scatter(np.zeros((3, 900_000), "f4"), _incremental._NOTHING, Execution(1))

    @pytest.mark.parametrize("offset", [0, 2459000.5])
    def test_few_wide_rows_are_kept_until_their_scatter_pays(self, offset, tmp_path):
        X, model = decaying(40, 50) + offset, IncrementalPCA(4)
        for end in range(10, 41, 10):
            starfold.save(model.partial_fit(X[end - 10 : end]), tmp_path / "model.npz")
            model = starfold.load(tmp_path / "model.npz")
            assert (model._scatter is None) == (end <= 25)
            assert_same_fit(model, PCA(4).fit(X[:end]), 1e-7 if offset else 1e-11)
            assert_allclose(model.var_, X[:end].var(axis=0), rtol=1e-7)
        with pytest.raises(ValueError, match="1 in column 2"):
            IncrementalPCA().fit([[0, 0, np.nan]])


def observed(rows=700, columns=40, seed=0):
    """Three true components, under errors that differ a hundredfold."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(columns, 3)))[0].T
    clean = rng.normal(size=(rows, 3)) * [3, 2, 1] @ axes + 5
    errors = 10 ** rng.uniform(-1.3, 0.7, clean.shape)
    return clean + errors * rng.normal(size=clean.shape), errors, clean, axes


class TestWeighted:
    @pytest.mark.kernels
    @pytest.mark.parametrize("shape", [(300, 12), (131, 70)])
    @pytest.mark.parametrize("count", [4, 0.9])
    def test_equal_errors_give_plain_pca(self, shape, count):
        X = decaying(*shape)
        model, plain = PCA(count, tol=1e-13).fit(X, X_err=0.3), PCA(count).fit(X)
        assert_same_fit(model, plain, 1e-5)
        assert_allclose(model.transform(X, 0.3), plain.transform(X), atol=1e-4)

    def test_it_finds_components_that_noise_hides_from_plain_pca(self):
        X, errors, _, axes = observed()
        model = PCA(3).fit(X, X_err=errors)
        assert (
            outside(model.components_, axes) < 0.06 < 0.3 < outside(PCA(3).fit(X).components_, axes)
        )
        assert_allclose(model.explained_variance_, [9, 4, 1], rtol=0.15)
        assert model.error_scale_ == pytest.approx(1, abs=0.03)

    @pytest.mark.kernels
    def test_scores_solve_the_weighted_least_squares(self):
        X, errors, *_ = observed(70)
        model = PCA(3).fit(X, X_err=errors)
        X[::2, 5:30] = np.nan
        prior = np.diag(model.error_scale_ / model.explained_variance_)
        for row, sigmas, scores in zip(X, errors, model.transform(X, errors), strict=True):
            weighted = model.components_ * ~np.isnan(row) / sigmas**2
            normal = weighted @ model.components_.T + prior * np.isnan(row).any()
            assert_allclose(normal @ scores, weighted @ np.nan_to_num(row - model.mean_), atol=1e-9)

    def test_gaps_are_never_read_and_a_dead_column_is_reported(self):
        X, errors, *_ = observed()
        gaps = np.random.default_rng(1).random(X.shape) < 0.2
        gaps[:, 7] = gaps[3] = True
        fits = []
        for values, sigmas in [
            (np.where(gaps, np.nan, X), np.where(gaps, np.nan, errors)),
            (np.ma.array(np.where(gaps, 1e30, X), mask=gaps), np.where(gaps, 0, errors)),
            (np.where(gaps, -999, X), np.where(gaps, np.inf, errors)),
        ]:
            with pytest.warns(UserWarning, match=r"1 column\(s\) have no values.*\[7\]"):
                fits.append(PCA(3).fit(values, X_err=sigmas))
            assert_same_fit(fits[-1], fits[0], 1e-4)
            assert_array_equal(fits[-1].transform(values, sigmas)[3], 0)
        assert fits[0].empty_columns_.tolist() == [7]
        assert_array_equal(fits[0].components_[:, 7], 0)
        filled = fits[0].fill(np.where(gaps, np.nan, X), errors)
        assert_array_equal(np.isnan(filled).any(axis=0), np.arange(40) == 7)
        assert_array_equal(filled[~gaps], X[~gaps])

    @pytest.mark.parametrize(("scale", "factor"), [(1e-17, 1), (1e42, 1), (1, 1e-6), (1, 1e6)])
    def test_the_units_of_values_and_errors_do_not_matter(self, scale, factor):
        X, errors, *_ = observed(200)
        X[::3, ::4] = np.nan
        scores = PCA(3).fit_transform(X * scale, X_err=errors * scale * factor)
        assert_allclose(scores / scale, PCA(3).fit_transform(X, X_err=errors), atol=1e-4)

    @pytest.mark.parametrize("scale", [1e-17, 1e-4, 1e8, 1e42])
    def test_a_column_may_have_its_own_unit(self, scale):
        X, errors, *_ = observed(columns=8)
        X[np.random.default_rng(1).random(X.shape) < 0.05] = np.nan
        units = np.where(np.arange(8) == 2, scale, 1)
        model, plain = PCA(3).fit(X * units, X_err=errors * units), PCA(3).fit(X, X_err=errors)
        assert model.error_scale_ == pytest.approx(plain.error_scale_, rel=1e-6)
        assert_allclose(
            model.fill(X * units, errors * units) / units, plain.fill(X, errors), atol=0.02
        )

    @pytest.mark.parametrize("scale", [1e-17, 1e8, 1e42])
    @pytest.mark.parametrize("count", [3, None])
    def test_a_gap_does_not_cost_the_small_variances(self, scale, count):
        X = decaying(1000, 5, noise=0.1) * [scale, 1, 1, 1, 1]
        expected = PCA(count).fit(X)
        X[0, 1] = np.nan
        assert_allclose(PCA(count).fit(X).explained_variance_, expected.explained_variance_, 0.02)

    def test_errors_with_units(self):
        X, errors, *_ = observed(200)
        assert_same_fit(
            PCA(2).fit(X * u.Jy, X_err=1000 * errors * u.mJy), PCA(2).fit(X, X_err=errors), 1e-6
        )

    def test_rows_and_columns_with_few_cells_stay_tame(self):
        X = decaying(300, 60, noise=0.1)
        holed = X.copy()
        holed[:30, 3:], holed[:297, -5:] = np.nan, np.nan
        model = PCA(8).fit(holed)
        assert abs(model.fill(holed) - X.mean(axis=0)).max() < 1.5 * abs(X - X.mean(axis=0)).max()
        assert model.explained_variance_[0] == pytest.approx(
            exact(X).explained_variance_[0], rel=0.25
        )

    def test_with_all_components_gaps_get_their_conditional_mean(self):
        X = decaying(3000, 4, noise=0.3)
        holed = X.copy()
        holed[::5, 0] = np.nan
        design = np.c_[X[:, 1:], np.ones(len(X))]
        expected = design @ np.linalg.lstsq(design, X[:, 0])[0]
        assert_allclose(
            PCA().fit(holed).fill(holed)[::5, 0], expected[::5], atol=0.05 * X[:, 0].std()
        )

    def test_the_same_bits_at_any_thread_count(self):
        X, errors, *_ = observed(5000)
        one, many = (PCA(3, n_jobs=n).fit_transform(X, X_err=errors) for n in (1, 5))
        assert_array_equal(one, many)

    def test_mistakes_are_named(self):
        X, errors, *_ = observed(200, 150)
        with pytest.raises(ValueError, match="above zero"):
            PCA(2).fit(X, X_err=errors * np.arange(150))
        with pytest.raises(ValueError, match="n_components to at most 128"):
            PCA().fit(X, X_err=errors)
        with pytest.raises(ValueError, match="X has no values"):
            PCA(2).fit(X * np.nan)
        with pytest.raises(ValueError, match="pass errors by name"):
            PCA(2).fit(X, errors)
        with pytest.warns(ConvergenceWarning, match="raise max_iter"):
            PCA(2, max_iter=2).fit(X, X_err=errors)


class TestMiles:
    @pytest.fixture(scope="class")
    @staticmethod
    def flux(real_data):
        flux = np.load(real_data / "spectra/miles.npz")["flux"]
        return flux / np.median(flux, axis=1, keepdims=True)

    def test_the_variance_ratios(self, flux):
        assert_allclose(
            PCA(3).fit(flux).explained_variance_ratio_, [0.7152, 0.2366, 0.0238], atol=1e-4
        )

    def test_hidden_runs_are_filled_far_better_than_by_the_mean(self, flux):
        runs = np.random.default_rng(0).random((len(flux), 43)) < 0.2
        hidden = runs.repeat(100, axis=1)
        holed = np.where(hidden, np.nan, flux)
        by_mean = np.where(hidden, np.nanmean(holed, axis=0), flux)
        plain = PCA(8).fit(by_mean)
        rivals = by_mean, plain.inverse_transform(plain.transform(by_mean))
        error = np.std((PCA(8).fit(holed).fill(holed) - flux)[hidden])
        assert error < 0.5 * min(np.std((rival - flux)[hidden]) for rival in rivals)


@pytest.mark.parametrize("name", ["pca", "incremental_pca"])
def test_stored_models_open(name):
    """Fitted to (0, 0), (3, 4) and (6, 8)."""
    model = starfold.load(Path(__file__).parent / f"stored_models/format1_{name}.npz")
    assert_allclose(model.transform([[9, 12]]), [[10]])
    assert_allclose(model.inverse_transform([[-5]]), [[0, 0]], atol=1e-12)
    if name == "pca":
        assert_allclose(model.fill([[np.nan, 12]]), [[9, 12]])
    else:
        assert_allclose(model.partial_fit([[9, 12]]).explained_variance_, [125 / 3])


@pytest.mark.parametrize("shape", [(50, 4), (4, 9)])
def test_no_components_leave_only_noise(shape):
    X = np.random.default_rng(0).normal(size=shape)
    model, peer = starfold.PCA(0).fit(X), sklearn.decomposition.PCA(0).fit(X)
    assert model.transform(X).shape == (len(X), 0)
    assert np.allclose(model.score_samples(X), peer.score_samples(X))
    assert np.allclose(model.get_precision(), peer.get_precision())
