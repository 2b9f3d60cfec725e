"""FuzzyCMeans, against scikit-fuzzy."""

import numpy as np
import pytest
import skfuzzy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from oracles.samples import SHAPES, blobs
from starfold import FuzzyCMeans, KMeans, read

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore:.*run together")]


@pytest.mark.parametrize(("columns", "clusters"), [(1, 2), (5, 7), (8, 17), (37, 5)])
@pytest.mark.parametrize("m", [1.2, 2, 3.5])
def test_equals_scikit_fuzzy_from_the_same_start(columns, clusters, m):
    X, new = blobs(1003, columns), blobs(50, columns, 1)
    start = X[:clusters] + 0.1
    first = skfuzzy.cmeans_predict(X.T, start, m, 0, 1)[0]
    centers, shares, _, distances, _, _, coefficient = skfuzzy.cmeans(
        X.T, clusters, m, 0, 6, init=first
    )
    model = FuzzyCMeans(clusters, m, init=start, max_iter=6, tol=0).fit(X)
    assert_allclose(model.cluster_centers_, centers, atol=1e-9)
    assert_allclose(model.memberships_, shares.T, atol=1e-9)
    assert_array_equal(model.labels_, shares.argmax(axis=0))
    assert model.partition_coefficient_ == pytest.approx(coefficient)
    assert model.objective_ == pytest.approx(np.sum(shares**m * distances**2))
    expected = skfuzzy.cmeans_predict(new.T, centers, m, 0, 1)[0]
    assert_allclose(model.predict_proba(new), expected.T, atol=1e-9)


@pytest.mark.parametrize("sample", SHAPES)
@pytest.mark.parametrize("m", [1.001, 2, 100])
def test_memberships_add_up_and_the_objective_never_rises(sample, m):
    X = sample(500, 3)
    fits = [FuzzyCMeans(5, m, max_iter=n, tol=0, random_state=0).fit(X) for n in (1, 2, 9)]
    assert_allclose(fits[-1].memberships_.sum(axis=1), 1)
    rounding = len(X) * (1e-15 * np.abs(X).max()) ** 2  # Of the centres themselves.
    objectives = np.array([fit.objective_ for fit in fits])
    assert (np.diff(objectives) <= 1e-9 * objectives[1:] + rounding).all()


def test_a_row_on_a_centre_belongs_to_it_alone_or_to_its_twins():
    with pytest.warns(ConvergenceWarning, match="run together into 2"):
        model = FuzzyCMeans(3, init=[[0], [0], [4]]).fit([[0], [0], [4]])
    assert_allclose(model.memberships_, [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]], atol=1e-100)


def test_a_fuzzifier_near_one_gives_k_means():
    X = blobs(800, 3)
    fuzzy = FuzzyCMeans(4, 1 + 1e-6, init=X[:4], tol=0, max_iter=5).fit(X)
    assert_allclose(
        fuzzy.cluster_centers_, KMeans(4, init=X[:4], max_iter=5, tol=0).fit(X).cluster_centers_
    )
    assert fuzzy.partition_coefficient_ == pytest.approx(1)


def test_integer_weights_equal_repeated_rows():
    X, weights = blobs(600, 3), np.random.default_rng(0).integers(4, size=600)
    weighted = FuzzyCMeans(4, init=X[:4]).fit(X, sample_weight=weights)
    repeated = FuzzyCMeans(4, init=X[:4]).fit(X.repeat(weights, axis=0))
    for name in ("cluster_centers_", "objective_", "partition_coefficient_", "n_iter_"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name))


@pytest.mark.parametrize("m", [1, 0.5, 101, np.nan])
def test_a_bad_fuzzifier_is_named(m):
    with pytest.raises(ValueError, match="m must be above 1 and at most 100"):
        FuzzyCMeans(2, m).fit(blobs(50, 2))


def test_centres_that_run_together_in_many_columns_are_counted():
    X = np.random.default_rng(0).normal(size=(1000, 30))
    assert [FuzzyCMeans(4, m, random_state=0).fit(X).n_distinct_ for m in (1.05, 2)] == [4, 1]


def test_no_seed_strands_a_centre_on_a_real_fields_outliers(real_data):
    stars = (
        read(real_data / "gaia/ngc2477_field.csv")["parallax", "pmra", "pmdec"].to_pandas().dropna()
    )
    objectives = [FuzzyCMeans(3, random_state=seed).fit(stars).objective_ for seed in range(8)]
    assert max(objectives) < 1.001 * min(objectives)
