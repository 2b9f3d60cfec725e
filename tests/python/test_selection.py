"""Choosing the number of clusters."""

import doctest

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import starfold
from starfold import ExtremeDeconvolution, FuzzyCMeans, GaussianMixture, KMeans, select_model

KINDS = [
    "KMeans",
    "MiniBatchKMeans",
    "FuzzyCMeans",
    "GaussianMixture",
    "AgglomerativeClustering",
    "DivisiveClustering",
]


def planted(count, columns=3):
    """Round groups of unequal size, the nearest two 10 widths apart."""
    rng = np.random.default_rng(count)
    centers = rng.random((count, columns))
    groups = rng.choice(count, 700, p=rng.dirichlet([10] * count))
    return (centers * 10 / pdist(centers).min())[groups] + rng.normal(size=(700, columns)), groups


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", range(3, 9))
def test_recovers_planted_groups(kind, count):
    X, groups = planted(count)
    estimator = getattr(starfold, kind)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    table, model = select_model(estimator, X * 1e-17)
    assert table[table["best"]].columns[0].tolist() == [count]
    assert adjusted_rand_score(groups, model.predict(X * 1e-17)) > 0.98
    assert not hasattr(estimator, "n_features_in_")


def test_bic_chooses_the_covariance_type_and_can_answer_one():
    X, groups = planted(4)
    X[groups == 0, 1] += 2 * (X[groups == 0, 0] - X[groups == 0, 0].mean())
    table, model = select_model(GaussianMixture(), X, range(2, 7))
    assert (model.n_components, model.covariance_type, len(table)) == (4, "full", 20)
    assert table["bic"].min() == model.bic(X)
    assert (
        select_model(GaussianMixture(random_state=0), X[groups == 1], [1, 2, 3]).model.n_components
        == 1
    )


def test_errors_and_gaps_reach_the_fits():
    rng = np.random.default_rng(0)
    X, _ = planted(3)
    errors = rng.choice([0.1, 5], X.shape)
    X += errors * rng.normal(size=X.shape)
    X[::9, 1] = np.nan
    estimator = ExtremeDeconvolution(random_state=0)
    assert (
        select_model(
            estimator, X, range(1, 6), covariance_types="diag", X_err=errors
        ).model.n_components
        == 3
    )


@pytest.mark.parametrize("estimator", [KMeans, FuzzyCMeans])
def test_weights_reach_the_scores(estimator):
    X, groups = planted(5)
    weighted = select_model(
        estimator(random_state=0), X, range(2, 6), sample_weight=2.0 * (groups < 3)
    ).table
    repeated = select_model(
        estimator(random_state=0), X[groups < 3].repeat(2, axis=0), range(2, 6)
    ).table
    assert weighted["best"].tolist() == [False, True, False, False]
    assert_allclose(list(weighted[1]), list(repeated[1]), rtol=0.2)
    assert_allclose(weighted[1][1], repeated[1][1], rtol=1e-4)


def test_a_few_distinct_points_are_that_many_clusters():
    X = np.tile([[0.1, 0.3], [0.7, 0.2], [5.3, 1.1], [9, 9.9]], (30, 1))
    assert select_model(KMeans(random_state=0), X).model.n_clusters == 4


@pytest.mark.parametrize("rows", [20, 30, 50])
def test_collapsed_components_do_not_win_on_few_rows(rows):
    samples = np.random.default_rng(rows).normal(size=(5, rows, 3))
    assert (
        max(select_model(GaussianMixture(random_state=0), X).model.n_components for X in samples)
        <= 2
    )


@pytest.mark.parametrize("count", [3, 5, 8])
def test_small_groups_are_still_counted(count):
    X = np.random.default_rng(count).normal(size=(12 * count, 3))
    X += 12 * np.array(list(np.ndindex(2, 2, 2)))[np.arange(len(X)) % count]
    assert select_model(GaussianMixture(random_state=0), X).model.n_components == count


def test_the_estimators_own_settings_are_kept_or_replaced():
    X, _ = planted(3)
    assert (
        select_model(GaussianMixture(covariance_type="diag"), X, [2, 3]).model.covariance_type
        == "diag"
    )
    by_height = starfold.AgglomerativeClustering(None, distance_threshold=3)
    assert select_model(by_height, X).model.n_clusters_ == 3


def test_mistakes_are_named():
    X, _ = planted(3)
    with pytest.raises(ValueError, match="not under this metric or boxsize"):
        select_model(starfold.AgglomerativeClustering(boxsize=100, linkage="average"), X)
    with pytest.raises(TypeError, match="cannot choose a count for DBSCAN"):
        select_model(starfold.DBSCAN(), X)
    with pytest.raises(ValueError, match="at least 3 different numbers"):
        select_model(KMeans(), X, [2, 3])
    with pytest.raises(ValueError, match="cannot try 9 clusters on 5 rows"):
        select_model(KMeans(), X[:5], range(1, 10))


def test_the_docstrings_example_holds():
    assert doctest.testmod(starfold.selection) == (0, 2)
