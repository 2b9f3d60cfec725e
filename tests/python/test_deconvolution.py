"""Extreme deconvolution, against an oracle and against known mixtures."""

import astropy.units as u
import numpy as np
import pytest
from astropy.table import QTable, Table
from numpy.testing import assert_allclose, assert_array_equal

from oracles import mixtures as oracle
from starfold import ExtremeDeconvolution, GaussianMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = oracle.planted(300, 3, 2, separation=6)[0]
SIGMAS = np.random.default_rng(0).uniform(0.1, 1, X.shape)
COVARIANCES = oracle.random_covariances(*X.shape)


def fitted(rows=X, **errors):
    return ExtremeDeconvolution(2, max_iter=5, random_state=0).fit(rows, **errors)


def parameters(model):
    return model.weights_, model.means_, model.covariances_


@pytest.mark.kernels
@pytest.mark.parametrize("d", [1, 2, 5, 6, 7, 19])
@pytest.mark.parametrize("correlated", [False, True])
def test_against_the_oracle(d, correlated):
    rows, noise = oracle.planted(70, d, 2)[0], oracle.random_covariances(70, d)
    rows[np.random.default_rng(1).random(rows.shape) < 0.2] = rows[3] = np.nan
    noise = noise if correlated else noise * np.eye(d)
    errors = {"X_cov": noise} if correlated else {"X_err": np.einsum("ijj->ij", noise) ** 0.5}
    model = ExtremeDeconvolution(2, reg_covar=0, max_iter=1, warm_start=True, random_state=0)
    model.set_params(init_params="random").fit(rows, **errors)
    expected = oracle.step(rows, noise, *parameters(model))
    for ours, theirs in zip(parameters(model.fit(rows, **errors)), expected, strict=True):
        assert_allclose(ours, theirs, 1e-10, 1e-12)

    densities, probabilities, *_ = oracle.posteriors(rows, noise, *expected)
    assert_allclose(model.score_samples(rows, **errors), densities, 1e-10, 1e-12)
    assert_allclose(model.predict_proba(rows, **errors), probabilities, 1e-9)
    assert_array_equal(model.predict(rows, **errors), probabilities.argmax(axis=1))
    free = 1 + 2 * d + d * (d + 1)
    assert model.bic(rows, **errors) == pytest.approx(free * np.log(70) - 2 * densities.sum())
    posterior = oracle.deconvolved(rows, noise, *expected)
    for ours, theirs in zip(model.deconvolve(rows, **errors), posterior, strict=True):
        assert_allclose(ours, theirs, 1e-9, 1e-11)


@pytest.mark.kernels
@pytest.mark.parametrize("covariance_type", ["diag", "spherical"])
def test_diagonal_errors_equal_the_same_as_matrices(covariance_type):
    rows, matrices = np.where(SIGMAS > 0.9, np.nan, X), SIGMAS[:, None] ** 2 * np.eye(3)
    quick, general = (
        ExtremeDeconvolution(3, covariance_type=covariance_type, random_state=0).fit(rows, **errors)
        for errors in ({"X_err": SIGMAS}, {"X_cov": matrices})
    )
    assert_allclose(quick.lower_bounds_, general.lower_bounds_, 1e-12)
    assert_allclose(quick.covariances_, general.covariances_, 1e-10)


@pytest.mark.kernels
@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("errors", [{}, {"X_err": 0}, {"X_cov": np.zeros((3, 3))}])
def test_with_zero_errors_it_is_the_gaussian_mixture(covariance_type, errors):
    settings = {"n_components": 3, "covariance_type": covariance_type, "random_state": 0}
    ours, plain = (
        ExtremeDeconvolution(**settings).fit(X, **errors),
        GaussianMixture(**settings).fit(X),
    )
    assert_allclose(ours.lower_bounds_, plain.lower_bounds_, 1e-11)
    assert_allclose(ours.covariances_, plain.covariances_, 1e-9)
    barely = ExtremeDeconvolution(**settings, tol=1e-3).fit(X, X_err=1e-12)  # The noisy kernel.
    assert_allclose(barely.lower_bounds_, plain.lower_bounds_, 1e-11)
    assert_allclose(ours.score_samples(X, **errors), plain.score_samples(X), 1e-11)
    means, covariances = ours.deconvolve(X, **errors)
    assert_allclose(means, X, 1e-12, 1e-12)
    assert_allclose(covariances, 0, atol=1e-25)


@pytest.mark.kernels
@pytest.mark.parametrize("covariance_type", ["full", "tied"])
def test_a_column_that_is_the_sum_of_two_others(covariance_type):
    rows = 100 * np.c_[X, X[:, 0] + X[:, 1]]
    settings = {"covariance_type": covariance_type, "reg_covar": 1e-6, "random_state": 0}
    ours, plain = (
        kind(2, **settings).fit(rows) for kind in (ExtremeDeconvolution, GaussianMixture)
    )
    # The narrowest variance is 3e-11 of the widest, so it has only about four digits.
    assert_allclose(ours.lower_bounds_, plain.lower_bounds_, atol=1e-3)


@pytest.mark.kernels
def test_a_thin_component_against_the_oracle():
    rows, thin = np.where(SIGMAS > 0.9, np.nan, X)[:50], np.ones((1, 3, 3)) + 1e-7 * np.eye(3)
    start = {"weights_init": [1], "means_init": X[:1], "precisions_init": np.linalg.inv(thin)}
    model = ExtremeDeconvolution(max_iter=1, reg_covar=0, **start).fit(rows, X_cov=COVARIANCES[:50])
    expected = oracle.step(rows, COVARIANCES, [1], X[:1], thin)
    for ours, theirs in zip(parameters(model), expected, strict=True):
        assert_allclose(ours, theirs, 1e-7)


def test_a_known_mixture_is_recovered_under_wider_noise():
    rng = np.random.default_rng(0)
    means = np.array([[-2.0, 0], [2, 1]])
    covariances = np.array([[[0.5, 0.3], [0.3, 0.4]], [[0.3, -0.1], [-0.1, 0.6]]])
    truth = np.concatenate(list(map(rng.multivariate_normal, means, covariances, [12_000, 28_000])))
    sigmas = rng.uniform(0.8, 2, truth.shape)
    rows = rng.normal(truth, sigmas)
    model = ExtremeDeconvolution(2, reg_covar=0, random_state=0)
    model.fit(rows, X_err=sigmas)
    assert np.diff(model.lower_bounds_).min() > 0
    order = np.argsort(model.means_[:, 0])
    assert_allclose(model.weights_[order], [0.3, 0.7], atol=0.01)
    assert_allclose(model.means_[order], means, atol=0.05)
    assert_allclose(model.covariances_[order], covariances, atol=0.08)
    # The posteriors are calibrated.
    positions, spreads = model.deconvolve(rows, X_err=sigmas)
    pulls = (positions - truth) / np.sqrt(np.einsum("ijj->ij", spreads))
    assert_allclose(pulls.std(axis=0), 1, 0.06)


@pytest.mark.kernels
@pytest.mark.parametrize("junk", [np.nan, -1.0, 1e300])
def test_every_way_to_mark_a_gap_is_the_same_and_its_errors_are_not_read(junk):
    gaps = np.random.default_rng(0).random(X.shape) < 0.2
    holed, filled = np.where(gaps, np.nan, X), np.where(gaps, -999, X)
    expected = fitted(holed, X_err=SIGMAS).covariances_
    for model in (
        fitted(np.ma.array(filled, mask=gaps), X_err=np.where(gaps, junk, SIGMAS)),
        fitted(filled, X_err=np.where(gaps, np.inf, SIGMAS)),
    ):
        assert_array_equal(model.covariances_, expected)

    spoiled = np.where(gaps[:, :, None] | gaps[:, None, :], junk, COVARIANCES)
    unknown = np.where(gaps[:, :, None] & np.eye(3, dtype=bool), np.inf, spoiled)
    expected = fitted(holed, X_cov=COVARIANCES).covariances_
    assert_array_equal(fitted(holed, X_cov=spoiled).covariances_, expected)
    assert_array_equal(fitted(filled, X_cov=unknown).covariances_, expected)


@pytest.mark.kernels
@pytest.mark.parametrize("scale", [1e-17, 1e42])
def test_no_scale_overflows_a_determinant(scale):
    rows = oracle.planted(200, 12, 2)[0]
    plain = fitted(rows, X_err=0.5).score_samples(rows, X_err=0.5)
    scaled = fitted(rows * scale, X_err=scale / 2).score_samples(rows * scale, X_err=scale / 2)
    assert_allclose(scaled + 12 * np.log(scale), plain, 1e-9)


class TestUnits:
    def test_errors_are_converted_to_the_units_of_the_rows(self):
        expected = fitted(X_err=SIGMAS).covariances_
        assert_allclose(fitted(X * u.deg, X_err=SIGMAS * 60 * u.arcmin).covariances_, expected)
        rows = QTable(X, units=[u.deg, u.mas, u.km / u.s])
        errors = QTable(SIGMAS * [60, 1, 1000], units=[u.arcmin, u.mas, u.m / u.s])
        assert_allclose(fitted(rows, X_err=errors).covariances_, expected)
        model = fitted(X * u.km / u.s, X_cov=COVARIANCES * 1e6 * (u.m / u.s) ** 2)
        assert_allclose(model.covariances_, fitted(X_cov=COVARIANCES).covariances_)
        with pytest.raises(ValueError, match=r"X_cov\[0, 0\].* from deg "):
            fitted(X * u.deg, X_cov=COVARIANCES * u.deg)

    @pytest.mark.parametrize(
        ("name", "errors", "power"), [("X_err", SIGMAS, 1), ("X_cov", COVARIANCES, 2)]
    )
    def test_bare_errors_of_new_rows_are_in_the_units_of_those_rows(self, name, errors, power):
        model = fitted(X * u.deg, **{name: errors})
        converted = model.score_samples(X * 60 * u.arcmin, **{name: errors * 60**power})
        assert_allclose(converted, model.score_samples(X, **{name: errors}))


class TestRefusals:
    @pytest.mark.parametrize(
        ("matrix", "fault"),
        [
            (np.diag([1, -1, 1]), "has a negative or missing variance"),
            (np.where(np.eye(3), 1, np.nan), "has a missing or infinite value"),
            (np.tri(3), "is not symmetric"),
            (np.where(np.eye(3), 1, -0.6), "is not positive semi-definite"),
            (1 - np.eye(3), "is not positive semi-definite"),
        ],
    )
    def test_a_bad_covariance_is_named_by_its_row(self, matrix, fault):
        covariances = COVARIANCES.copy()
        covariances[[211, 290]] = matrix
        for call in (fitted, fitted().predict):
            with pytest.raises(ValueError, match=f"covariance of row 211 {fault}"):
                call(X, X_cov=covariances)

    def test_a_singular_covariance_is_allowed(self):
        line = np.float32([0.1, 0.7, 0.3])
        assert np.isfinite(fitted(X_cov=np.outer(line, line)).lower_bound_)

    def test_other_mistakes(self):
        with pytest.raises(ValueError, match="not both"):
            fitted(X_err=SIGMAS, X_cov=COVARIANCES)
        with pytest.raises(ValueError, match=r"X_cov must have shape \(300, 3, 3\)"):
            fitted(X_cov=SIGMAS)
        with pytest.raises(ValueError, match="X_err has negative"):
            fitted(X_err=-SIGMAS)
        with pytest.raises(ValueError, match="column 1 is missing in every row"):
            fitted(X_err=[1, np.inf, 1])


def test_ngc_2323_from_its_full_covariances(real_data):
    stars = Table.read(real_data / "gaia/ngc2323_field.fits")
    names = ["ra", "dec", "parallax", "pmra", "pmdec"]
    sigmas = np.transpose([stars[f"{name}_error"] for name in names]) / [3.6e6, 3.6e6, 1, 1, 1]
    covariances = sigmas[:, :, None] * sigmas[:, None, :]
    for i, j in zip(*np.triu_indices(5, 1), strict=True):
        covariances[:, [i, j], [j, i]] *= stars[f"{names[i]}_{names[j]}_corr"].value[:, None]
    model = ExtremeDeconvolution(10, tol=1e-4, max_iter=300, random_state=0)
    labels = model.fit_predict(stars[names], X_cov=covariances)
    cluster = np.linalg.det(model.covariances_[:, 2:, 2:]).argmin()
    assert_allclose(model.means_[cluster, 2:], [1.0, -0.76, -0.6], atol=0.08)
    assert 600 < np.sum(labels == cluster) < 1100
    # Its depth is far less than the parallax errors.
    assert model.covariances_[cluster, 2, 2] < 0.3 * np.var(stars["parallax"][labels == cluster])
