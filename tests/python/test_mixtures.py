"""Mixtures of exact rows, against scikit-learn's."""

from pathlib import Path

import numpy as np
import pytest
import sklearn.mixture
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import starfold
from oracles.mixtures import planted
from starfold import BayesianGaussianMixture, ExtremeDeconvolution, GaussianMixture, _core
from starfold._execution import Execution
from starfold._observations import Noise, Observations

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TYPES = ["full", "tied", "diag", "spherical"]
KINDS = [GaussianMixture, BayesianGaussianMixture, ExtremeDeconvolution]
X, LABELS = planted(600, 3, 3, separation=20)
every_type = pytest.mark.parametrize("covariance_type", TYPES)
every_kind = pytest.mark.parametrize("kind", KINDS)


def start(rows, k, covariance_type="full"):
    d = rows.shape[1]
    precisions = {
        "full": np.tile(np.eye(d), (k, 1, 1)),
        "tied": np.eye(d),
        "diag": np.ones((k, d)),
        "spherical": np.ones(k),
    }
    return {
        "n_components": k,
        "covariance_type": covariance_type,
        "weights_init": np.full(k, 1 / k),
        "means_init": 0.2 * rows[:k],
        "precisions_init": precisions[covariance_type],
    }


def assert_same_fit(ours, theirs, tolerance=1e-8):
    for name, value in vars(theirs).items():
        if name.endswith("_") and value is not None:
            if name.startswith("lower_bound"):  # Each of scikit-learn's is an array if "tied".
                value = np.squeeze(value)
            assert np.shape(getattr(ours, name)) == np.shape(value), name
            assert_allclose(getattr(ours, name), value, tolerance, tolerance, err_msg=name)


def assert_same_answers(ours, theirs, rows):
    assert_array_equal(ours.predict(rows), theirs.predict(rows))
    for name in ("predict_proba", "score_samples", "score", "bic", "aic"):
        if hasattr(theirs, name):
            assert_allclose(getattr(ours, name)(rows), getattr(theirs, name)(rows), 1e-8, 1e-9)


@pytest.mark.kernels
@every_type
class TestAgainstScikitLearn:
    @pytest.mark.parametrize(
        ("d", "k"), [(1, 2), (2, 70), (5, 1), (8, 5), (9, 3), (30, 6), (150, 2)]
    )
    def test_gaussian_mixture(self, covariance_type, d, k):
        rows, _ = planted(900, d, 3)
        settings = start(rows, k, covariance_type) | {"reg_covar": 1e-3, "max_iter": 4}
        ours = GaussianMixture(**settings).fit(rows[:801])
        theirs = sklearn.mixture.GaussianMixture(**settings).fit(rows[:801])
        assert_same_fit(ours, theirs)
        assert_same_answers(ours, theirs, rows[801:])

    @pytest.mark.parametrize("prior_type", ["dirichlet_process", "dirichlet_distribution"])
    @pytest.mark.parametrize(("d", "informed"), [(2, False), (3, True), (12, False)])
    def test_bayesian_mixture(self, covariance_type, prior_type, d, informed):
        rows, _ = planted(500, d, 3)
        settings = {"n_components": 4, "covariance_type": covariance_type, "reg_covar": 1e-4}
        settings |= {"weight_concentration_prior_type": prior_type, "warm_start": True}
        if informed:
            settings |= {
                "weight_concentration_prior": 3.0,
                "mean_precision_prior": 0.2,
                "mean_prior": np.ones(d),
                "degrees_of_freedom_prior": d + 2.5,
                "covariance_prior": {"diag": np.ones(d), "spherical": 2.0}.get(
                    covariance_type, np.eye(d) + 0.3
                ),
            }
        # The start cannot be given, so scikit-learn goes on from ours.
        ours = BayesianGaussianMixture(**settings, max_iter=1, random_state=0).fit(rows)
        theirs = sklearn.mixture.BayesianGaussianMixture(**settings, max_iter=5)
        vars(theirs).update({name: v for name, v in vars(ours).items() if name.endswith("_")})
        assert_same_fit(ours.set_params(max_iter=5).fit(rows), theirs.fit(rows))
        assert_same_answers(ours, theirs, rows + 0.3)

    @pytest.mark.parametrize("d", [4, 45])
    def test_float32(self, covariance_type, d):
        rows = (1e-17 * (planted(1500, d, 3)[0] + 1000)).astype(np.float32)
        single, double = (
            GaussianMixture(
                3, covariance_type=covariance_type, init_params="random", random_state=0
            )
            .set_params(max_iter=5, tol=0)
            .fit(values)
            for values in (rows, rows.astype(float))
        )
        assert_allclose(single.means_, double.means_, 1e-7)
        assert_allclose(single.score_samples(rows), double.score_samples(rows.astype(float)), 1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize(("covariance_type", "k"), [("tied", 3), ("full", 2), ("full", 4)])
@pytest.mark.parametrize("d", [95, 96, 97, 192, 395])
def test_wide_covariances_are_inverted_alike_on_any_threads(covariance_type, k, d):
    rows = planted(700, d, 3)[0]
    model = GaussianMixture(k, covariance_type=covariance_type, max_iter=2, reg_covar=0.01)
    factors = model.set_params(random_state=0, n_jobs=1).fit(rows).precisions_cholesky_
    assert_array_equal(model.set_params(n_jobs=3).fit(rows).precisions_cholesky_, factors)
    assert_allclose(factors, np.linalg.inv(np.linalg.cholesky(model.covariances_).mT), 0, 1e-8)
    for matrices in (model.covariances_, model.precisions_):
        assert_array_equal(matrices, matrices.mT)
    assert_allclose(model.precisions_, np.linalg.inv(model.covariances_), 0, 1e-7)


@pytest.mark.kernels
class TestSteps:
    @every_type
    @pytest.mark.parametrize("background", [False, True])
    def test_unregularised_likelihoods_never_fall(self, covariance_type, background):
        model = GaussianMixture(4, covariance_type=covariance_type, background=background)
        model.set_params(reg_covar=0, tol=0, max_iter=60, random_state=0)
        gains = np.diff(model.fit(planted(2000, 3, 3)[0]).lower_bounds_)
        assert gains.min() > -1e-13
        assert gains.sum() > 1e-3

    @every_type
    @pytest.mark.parametrize("noisy", [False, True])
    @pytest.mark.parametrize("d", [3, 11])
    def test_merged_halves_equal_the_whole(self, covariance_type, noisy, d):
        rows, execution = planted(900, d, 3)[0], Execution(None)
        errors, weights = np.abs(rows[::-1]) / 4, np.linspace(0, 2, 900)
        model = (ExtremeDeconvolution if noisy else GaussianMixture)(
            **start(rows, 3, covariance_type), reg_covar=0.01, max_iter=1, warm_start=True
        )
        arguments = {"sample_weight": weights} | ({"X_err": errors} if noisy else {})
        model.fit(rows, **arguments)
        mixture = model._mixture() | model._mixture(factors=False)
        halves = [
            Observations(rows[half], weights[half], Noise(noisy), errors[half])
            for half in (slice(333), slice(333, None))
        ]
        sums = sum(_core.mixture_sums(mixture, half, execution) for half in halves)
        merged = _core.mixture_update(mixture, sums, np.full(d, 0.01), execution)
        model.fit(rows, **arguments)
        assert sums[1] / sums[0] == pytest.approx(model.lower_bound_, 1e-13)
        for name in ("weights", "means", "covariances"):
            assert_allclose(merged[name], getattr(model, name + "_").ravel(), 1e-11, 1e-13)

    @every_kind
    @pytest.mark.parametrize("size", [40, 600])
    def test_integer_weights_equal_repeated_rows(self, kind, size):
        rows, weights = X[:size], np.random.default_rng(0).integers(4, size=size)
        repeated = np.repeat(rows, weights, axis=0)
        weighted, plain = (
            kind(n_components=3, max_iter=1, warm_start=True, random_state=0).fit(X) for _ in "ab"
        )
        weighted.set_params(max_iter=4).fit(rows, sample_weight=weights)
        assert_same_fit(weighted, plain.set_params(max_iter=4).fit(repeated), 1e-10)
        for name in ("score", "bic", "aic"):
            if hasattr(kind, name):
                expected = getattr(plain, name)(repeated)
                assert getattr(weighted, name)(rows, sample_weight=weights) == pytest.approx(
                    expected
                )


@pytest.mark.kernels
@every_kind
class TestUnits:
    @pytest.mark.parametrize("covariance_type", TYPES[:3])
    def test_each_column_may_have_its_own_scale_and_offset(self, kind, covariance_type):
        scale, offset = np.array([1e-17, 1e42, 1]), np.array([0, 0, 2459000.5])
        plain, moved = (
            kind(n_components=3, covariance_type=covariance_type, n_init=3, random_state=0).fit(
                rows
            )
            for rows in (X, X * scale + offset)
        )
        assert adjusted_rand_score(moved.predict(X * scale + offset), plain.predict(X)) == 1
        densities = moved.score_samples(X * scale + offset) + np.log(scale).sum()
        assert_allclose(densities, plain.score_samples(X), atol=0.02)

    @every_type
    def test_a_constant_column_changes_no_label(self, kind, covariance_type):
        rows = np.c_[X * 1e-17, np.full(len(X), 2459000.5)]
        model = kind(n_components=3, covariance_type=covariance_type, n_init=3, random_state=0)
        assert adjusted_rand_score(model.fit_predict(rows), LABELS) == 1

    def test_far_outliers_leave_the_groups_alone(self, kind):
        rows = np.r_[X, [[1e12, 1e12, 1e12], [3e12, 2e12, 1e12]]]
        model = kind(n_components=2, random_state=0).fit(rows)
        assert np.isfinite(model.score_samples([[1e99, 0, -1e99]]))
        assert model.predict_proba([[1e99, 0, -1e99]]).sum() == pytest.approx(1)


@pytest.mark.kernels
@every_type
@pytest.mark.parametrize("d", [2, 40])
@pytest.mark.parametrize("init_params", ["kmeans", "given"])
def test_tight_components_far_apart(covariance_type, d, init_params):
    centres = np.outer([0, 1e6, -3e6], np.ones(d))
    rows = np.repeat(centres, 500, axis=0) + np.random.default_rng(0).normal(0, 1e-3, (1500, d))
    given = start(rows, 3, covariance_type) | {"means_init": centres + 1e5, "max_iter": 1}
    settings = given if init_params == "given" else {"covariance_type": covariance_type}
    model = GaussianMixture(**{"n_components": 3, "random_state": 0} | settings).fit(rows)
    variances = model.covariances_
    if covariance_type in ("full", "tied"):
        variances = np.diagonal(variances, axis1=-2, axis2=-1)
    assert_allclose(variances, 1e-6, 0.3)
    assert variances.mean() == pytest.approx(1e-6, 0.05)


class TestStarts:
    @every_kind
    @pytest.mark.parametrize("init_params", ["kmeans", "k-means++", "random_from_data", "random"])
    def test_every_start_finds_the_groups(self, kind, init_params):
        model = kind(n_components=3, init_params=init_params, n_init=12, tol=1e-7, random_state=0)
        assert adjusted_rand_score(model.fit_predict(X), LABELS) == 1

    def test_more_starts_keep_the_best(self):
        model = GaussianMixture(8, init_params="random_from_data", random_state=1)
        bounds = [model.set_params(n_init=n).fit(X).lower_bound_ for n in (1, 3, 10)]
        assert bounds[0] <= bounds[1] <= bounds[2] > bounds[0]

    def test_no_steps_give_the_start(self):
        model = GaussianMixture(3, means_init=X[:3], max_iter=0).fit(X)
        assert_array_equal(model.means_, X[:3])
        assert (model.n_iter_, model.converged_, model.lower_bound_) == (0, False, -np.inf)

    @every_kind
    def test_warm_starts_add_up(self, kind):
        whole = kind(n_components=5, tol=0, max_iter=6, random_state=0).fit(X)
        parts = kind(n_components=5, tol=0, max_iter=3, random_state=0, warm_start=True)
        assert_array_equal(parts.fit(X).fit(X).covariances_, whole.covariances_)
        with pytest.raises(ValueError, match="cannot change n_components"):
            parts.set_params(n_components=2).fit(X)

    @every_kind
    def test_an_unfinished_fit_warns(self, kind):
        with pytest.warns(ConvergenceWarning, match="did not converge in 1 steps"):
            assert not kind(n_components=2, max_iter=1).fit(X).converged_


class TestBackground:
    CENTRES = np.array([[2.0, 2], [3.5, 2.5], [8, 7]])

    @pytest.fixture
    def field(self):
        rng = np.random.default_rng(0)
        groups = np.repeat(self.CENTRES, [400, 200, 200], axis=0) + rng.normal(0, 0.15, (800, 2))
        return np.r_[groups, rng.uniform(0, 10, (3200, 2))]

    @pytest.mark.parametrize("seed", range(4))
    def test_groups_are_found_in_a_crowded_field(self, field, seed):
        model = GaussianMixture(3, background=True, random_state=seed).fit(field)
        assert_allclose(model.means_[np.argsort(model.means_[:, 0])], self.CENTRES, atol=0.05)
        assert model.background_weight_ == pytest.approx(0.8, abs=0.02)
        labels = model.predict(field)
        assert np.mean(labels[:800] >= 0) > 0.9
        assert np.mean(labels[800:] == -1) > 0.97

    def test_density_probabilities_and_criteria(self, field):
        model = GaussianMixture(3, background=True, random_state=0).fit(field)
        assert_array_equal(model.background_box_, [field.min(axis=0), field.max(axis=0)])
        level = model.background_weight_ / np.ptp(field, axis=0).prod()
        assert model.score_samples([[50, -50]]) == pytest.approx(np.log(level))
        assert_array_equal(model.predict_proba([[50, -50]]), [[0, 0, 0, 1]])
        assert model.predict_proba(field).mean(axis=0)[:3] == pytest.approx(model.weights_, 0.05)
        likelihood = model.score_samples(field).sum()
        assert model.bic(field) == pytest.approx(18 * np.log(4000) - 2 * likelihood)
        assert model.bic(field) < GaussianMixture(4, random_state=0).fit(field).bic(field)
        points, labels = model.sample(4000)
        assert np.mean(labels == -1) == pytest.approx(0.8, abs=0.03)
        assert_allclose(points[labels == -1].std(axis=0), 10 / np.sqrt(12), 0.05)

    def test_a_constant_column_changes_nothing(self, field):
        plain, wider = (
            GaussianMixture(3, background=True, random_state=0).fit(rows).background_weight_
            for rows in (field, np.c_[field, np.full(4000, 7.0)])
        )
        assert wider == pytest.approx(plain, 1e-3)


@every_type
def test_samples_follow_the_model(covariance_type):
    model = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(X)
    points, labels = model.sample(60_000)
    assert_array_equal(points, model.set_params(n_jobs=1).sample(60_000)[0])
    assert_allclose(np.bincount(labels) / 60_000, model.weights_, atol=0.01)
    again = GaussianMixture(3, covariance_type=covariance_type, means_init=model.means_).fit(points)
    assert_allclose(again.means_, model.means_, atol=0.04)
    assert_allclose(again.covariances_, model.covariances_, atol=0.06)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GaussianMixture(601), "n_components = 601 and n_samples = 600"),
        (GaussianMixture(covariance_type="round"), "covariance_type='round'"),
        (GaussianMixture(reg_covar=-1), "reg_covar must be finite and at least 0"),
        (GaussianMixture(reg_covar="none"), "reg_covar='none'"),
        (GaussianMixture(tol=np.nan), "tol must be at least 0"),
        (GaussianMixture(n_init=0), "n_init must be at least 1"),
        (GaussianMixture(2, weights_init=[0.5, 0.6]), "add up to 1"),
        (GaussianMixture(2, means_init=X[:3]), r"means_init must have shape \(2, 3\)"),
        (GaussianMixture(means_init=[[0, np.nan, 0]]), "means_init does not hold centres"),
        (GaussianMixture(precisions_init=[np.tri(3)]), "symmetric and positive definite"),
        (GaussianMixture(2, covariance_type="spherical", precisions_init=[1, 0]), "number 1"),
        (GaussianMixture(300, reg_covar=0), "collapsed"),
        (BayesianGaussianMixture(degrees_of_freedom_prior=2), "above 2"),
        (BayesianGaussianMixture(mean_precision_prior=0), "mean_precision_prior must be positive"),
        (BayesianGaussianMixture(covariance_prior=-np.eye(3)), "covariance_prior must be symm"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)


@pytest.mark.kernels
@every_type
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_the_core_refuses_a_new_value_that_is_not_finite(covariance_type, bad):
    model, rows = GaussianMixture(covariance_type=covariance_type).fit(X), X.copy()
    rows[77, 2] = bad
    with pytest.raises(ValueError, match="row 77, column 2"):
        model._apply(_core.mixture_labels, Observations(rows))


def test_an_inconsistent_model_is_refused_by_the_core():
    model = GaussianMixture(3).fit(X)
    model.means_ = model.means_[:2]
    with pytest.raises(ValueError, match="the means must have 9 values"):
        model.predict(X)


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("gaussian_mixture", -4.9031702),
        ("bayesian_mixture", -5.1802543),
        ("deconvolution", -4.9645371),
    ],
)
def test_stored_models_open_and_predict(name, score):
    model = starfold.load(Path(__file__).parent / "stored_models" / f"format1_{name}.npz")
    assert adjusted_rand_score(model.predict(X), LABELS) > 0.95
    assert model.score(X) == pytest.approx(score)
