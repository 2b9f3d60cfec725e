"""How the estimators that take errors, weights and starting values read them."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.table import QTable, Table
from numpy.testing import assert_allclose, assert_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import starfold
from starfold import ExtremeDeconvolution, GaussianMixture, KMeans, SelfOrganizingMap

CENTERS = np.array([[0, 0, 0], [10, 0, 5], [0, 10, -5], [10, 10, 10.0]])
GROUPS = np.arange(1200) % 4
X = CENTERS[GROUPS] + np.random.default_rng(0).normal(size=(1200, 3))
SIGMAS = np.array([0.1, 0.5, 0.9])
NAMES = ["a", "b", "c"]


@pytest.fixture(params=["xd", "som"])
def fit(request):
    """Fits, and gives a function of rows and errors that depends on both."""

    def fit(rows, *arguments, **errors):
        if request.param == "som":
            return (
                SelfOrganizingMap((3, 2), max_iter=4)
                .fit(rows, *arguments, **errors)
                .quantization_error
            )
        model = ExtremeDeconvolution(tol=0.1).fit(rows, *arguments, **errors)
        return model.score

    return fit


@pytest.mark.parametrize(
    "errors",
    [
        Table(np.tile(SIGMAS[::-1], (1200, 1)), names=["c_err", "e_b", "a_error"]),
        pd.DataFrame([SIGMAS[::-1]], columns=NAMES[::-1]),
        pd.Series({"c": 0.9, "a": 0.1, "b": 0.5}),
        Table([SIGMAS[:1], SIGMAS[1:2], SIGMAS[2:]], names=["x", "y", "z"]),
        [0.1 * u.mas, 500 * u.m / u.s, 0.9 * u.mag],
    ],
)
def test_errors_follow_their_names_and_units(fit, errors):
    table = QTable(X, names=NAMES, units=[u.mas, u.km / u.s, u.ABmag])
    assert fit(table, X_err=errors)(table, X_err=errors) == pytest.approx(
        fit(X, X_err=SIGMAS)(X, X_err=SIGMAS)
    )


def test_bare_errors_are_in_the_units_of_their_own_rows(fit):
    measure = fit(X * u.mas, X_err=SIGMAS)
    assert measure(X / 1000 * u.arcsec, X_err=SIGMAS / 1000) == pytest.approx(
        measure(X, X_err=SIGMAS)
    )


def test_one_column_takes_a_plain_list_of_errors(fit):
    column, errors = X[:, :1], np.linspace(0.1, 1, 1200)
    measure = fit(column, X_err=errors)
    assert measure(column, X_err=errors) == measure(column, X_err=errors[:, None])


def test_errors_in_the_place_of_y_are_refused(fit):
    with pytest.raises(ValueError, match="pass errors by name"):
        fit(X, np.ones_like(X))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["a few", "spread", "sentinels"])
def test_rows_with_wide_errors_take_no_component(seed, kind):
    rng = np.random.default_rng(seed)
    errors = np.full(X.shape, 0.3)
    errors[:40] = 1000 if kind == "sentinels" else 100
    if kind == "spread":
        errors = np.geomspace(30, 0.1, 1200)[:, None] * np.ones(3)
    rows = rng.normal(X, errors)
    if kind == "sentinels":
        rows[:40, 0] = -999
    model = ExtremeDeconvolution(4, random_state=seed).fit(rows, X_err=errors)
    assert_allclose(model.weights_, 0.25, atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        KMeans(4),
        starfold.MiniBatchKMeans(4),
        starfold.FuzzyCMeans(4),
        SelfOrganizingMap((4, 1)),
        GaussianMixture(4),
        starfold.BayesianGaussianMixture(n_components=4),
        ExtremeDeconvolution(4),
    ],
)
def test_weightless_rows_have_no_say_however_far_they_are(model):
    rows, weights = np.vstack([X, np.full((3000, 3), 1e20)]), np.arange(4200) < 1200
    model.set_params(random_state=0).fit(rows, sample_weight=weights)
    assert adjusted_rand_score(GROUPS, model.predict(X)) == 1


def test_starting_values_take_units_and_frames():
    means = (
        GaussianMixture(4, means_init=CENTERS / 1000 * u.arcsec, max_iter=0).fit(X * u.mas).means_
    )
    assert_allclose(means, CENTERS)
    frame = pd.DataFrame(X, columns=NAMES)
    means = GaussianMixture(4, means_init=frame.groupby(GROUPS).mean()).fit(frame).means_
    assert_allclose(means, CENTERS, atol=0.2)
    model = starfold.BayesianGaussianMixture(covariance_prior=frame.cov()).fit(frame)
    assert_allclose(model.covariance_prior_, frame.cov())
    with pytest.raises(ValueError, match="mean_prior must be plain numbers"):
        starfold.BayesianGaussianMixture(mean_prior=[0, 0, 0] * u.deg).fit(X * u.mas)


@pytest.mark.parametrize(
    "model",
    [
        KMeans(9, random_state=np.random.RandomState(0)),
        KMeans(9, random_state=np.random.default_rng(0)),
        KMeans(4, init=CENTERS / 1000 * u.arcsec, max_iter=1),
        starfold.AgglomerativeClustering(9, connectivity=kneighbors_graph(X, 320)),
    ],
)
def test_generators_quantities_and_graphs_are_saved_as_parameters(model, tmp_path):
    starfold.save(model.fit(X * u.mas), tmp_path / "model")
    loaded = starfold.load(tmp_path / "model")
    assert_equal(loaded.fit(X * u.mas).labels_, model.fit(X * u.mas).labels_)
