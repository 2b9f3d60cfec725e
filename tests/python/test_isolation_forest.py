from pathlib import Path

import numpy as np
import pytest
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import starfold
from oracles.outliers import axis_attributions, isolation_scores
from starfold import IsolationForest

PLANTED = np.arange(3000) < 15


def cloud(rows=3000, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))


def with_gaps(X, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def ridge(unrelated):
    """Two columns on a line, with planted rows beside its middle, and some unrelated columns."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 1)) + 0.05 * rng.normal(size=(3000, 2))
    X[PLANTED] *= 0.5
    X[PLANTED, 0] += rng.choice([-0.6, 0.6], 15)
    return np.hstack([X, rng.normal(size=(3000, unrelated))])


def forest(**settings):
    return IsolationForest(**{"random_state": 0} | settings)


def scores(X, **settings):
    return forest(**settings).fit(X).score_samples(X)


@pytest.mark.kernels
@pytest.mark.parametrize("oblique", [False, 3])
@pytest.mark.parametrize(("columns", "max_samples"), [(1, 2), (5, 256), (70, 100), (3, 8000)])
def test_scores_follow_the_trees_in_batches_of_any_size(columns, max_samples, oblique):
    X = with_gaps(np.random.default_rng(0).random((max(max_samples, 300), columns)), 0.05)
    model = forest(n_estimators=11, max_samples=max_samples, oblique=oblique).fit(X)
    found = model.score_samples(X[:300])
    assert_allclose(found[:40], isolation_scores(model, X[:40]), rtol=1e-7)
    for size in (1, 7, 50):
        assert_array_equal(model.score_samples(X[200 : 200 + size]), found[200 : 200 + size])


class TestLikeScikitLearn:
    def test_pulsars(self, real_data):
        table = np.loadtxt(real_data / "catalogs/htru2_pulsars.csv", delimiter=",", skiprows=1)
        X, labels = table[:, :8], table[:, 8]
        areas = [roc_auc_score(labels, -scores(X, random_state=seed)) for seed in range(10)]
        assert abs(np.mean(areas) - 0.925) < np.std(areas) < 0.006

    @pytest.mark.parametrize(
        "settings", [{}, {"bootstrap": True}, {"max_features": 0.4}, {"max_samples": 0.1}]
    )
    def test_scores_agree_within_their_scatter(self, settings):
        X = cloud(300)
        peer = sklearn.ensemble.IsolationForest(n_estimators=200, random_state=0, **settings).fit(X)
        differences = scores(X, n_estimators=2000, **settings) - peer.score_samples(X)
        assert abs(differences.mean()) < 0.006
        assert differences.std() < 0.012

    def test_contamination_sets_the_share_that_is_flagged(self):
        X = cloud()
        model = forest(contamination=0.02)
        assert np.sum(model.fit_predict(X) == -1) == 60
        assert_array_equal(model.decision_function(X), model.score_samples(X) - model.offset_)
        assert forest().fit(X).offset_ == -0.5

    @pytest.mark.parametrize("X", [np.ones((100, 3)), np.ones((1, 3))])
    def test_rows_that_are_all_alike_flag_nothing(self, X):
        assert forest().fit(X).score_samples([[1, 1, 1], [5, 0, 2]]).tolist() == [-0.5, -0.5]

    def test_two_rows_are_cut_apart_at_once(self):
        assert scores(cloud(2)).tolist() == [-0.5, -0.5]

    def test_max_samples(self):
        X = cloud(100)
        assert [forest(max_samples=m).fit(X).max_samples_ for m in ("auto", 0.4, 7)] == [100, 40, 7]
        with pytest.warns(UserWarning, match="max_samples will be set to n_samples"):
            assert forest(max_samples=500).fit(X).max_samples_ == 100

    def test_a_warm_start_adds_the_trees_of_a_larger_forest(self):
        X = cloud()
        model = forest(n_estimators=13, warm_start=True).fit(X).set_params(n_estimators=30).fit(X)
        whole = forest(n_estimators=30).fit(X)
        assert_array_equal(model.score_samples(X), whole.score_samples(X))
        assert_array_equal(model.estimators_samples_, whole.estimators_samples_)
        with pytest.warns(UserWarning, match="does not fit new trees"):
            assert len(model.fit(X).estimators_features_) == 30
        with pytest.raises(ValueError, match="n_estimators must be at least 30"):
            model.set_params(n_estimators=5).fit(X)
        with pytest.raises(ValueError, match="earlier trees combine 1 col"):
            model.set_params(n_estimators=40, oblique=True).fit(X)


class TestDraws:
    def test_a_tree_reads_only_its_rows_and_columns(self):
        X = cloud()
        model = forest(n_estimators=1, max_features=2).fit(X)
        (rows,), (columns,) = model.estimators_samples_, model.estimators_features_
        assert (len(set(rows)), len(set(columns))) == (256, 2)
        others = cloud(seed=1)
        others[np.ix_(rows, columns)] = X[np.ix_(rows, columns)]
        assert_array_equal(
            scores(others, n_estimators=1, max_features=2)[rows], model.score_samples(X)[rows]
        )

    @pytest.mark.parametrize("bootstrap", [False, True])
    @pytest.mark.parametrize("rows", [6, 600])
    def test_rows_are_drawn_as_numpy_draws_them(self, rows, bootstrap):
        weights = np.zeros(rows)
        weights[:6] = [0, 1, 1, 2, 6, 30]
        model = forest(n_estimators=3000, max_samples=3, bootstrap=bootstrap)
        drawn = model.fit(cloud(rows), sample_weight=weights).estimators_samples_
        rng = np.random.default_rng(0)
        expected = [rng.choice(6, 3, bootstrap, weights[:6] / 40) for _ in drawn]
        assert_allclose(*(np.bincount(np.ravel(d)) / 3000 for d in (drawn, expected)), atol=0.05)
        assert np.min(drawn) == 1

    def test_weightless_rows_have_no_say(self):
        X = cloud(300)
        X[:200] += 20
        model = forest().fit(X, sample_weight=np.arange(300) >= 200)
        assert model.max_samples_ == 100
        assert (model.predict(X[:200]) == -1).all()


@pytest.mark.parametrize("oblique", [False, True])
class TestColumns:
    def test_each_column_may_have_its_own_scale_and_offset(self, oblique):
        X = np.round(cloud() * 1024) / 1024
        moved = X * [1e-9, 1, 1e42, 1e-60, 3] + [0, 2459000.5, 0, 0, -1e9]
        assert_allclose(scores(moved, oblique=oblique), scores(X, oblique=oblique), atol=1e-3)

    def test_a_common_fill_value_does_not_blur_julian_dates(self, oblique):
        X = 2459000.5 + 1e-3 * cloud(columns=1)
        X[1000:] = 0
        X[0] += 0.02
        assert scores(X, oblique=oblique).argmin() == 0

    def test_constant_empty_and_repeated_columns_do_no_harm(self, oblique):
        X = cloud(columns=2)
        X[0] = [7, -7]
        X = np.hstack([np.ones((3000, 20)), np.full((3000, 20), np.nan), X, X])
        model = forest(oblique=oblique).fit(X)
        assert model.score_samples(X).argmin() == 0
        assert abs(model.attributions(X)[:, :40]).max() == 0


@pytest.mark.parametrize("unrelated", [0, 4])
def test_oblique_splits_find_rows_off_a_ridge_that_axis_splits_miss(unrelated):
    X = ridge(unrelated)
    found = [PLANTED[np.argsort(scores(X, oblique=o))[:30]].sum() for o in (False, True)]
    assert found[0] <= 1
    assert found[1] == 15


class TestGaps:
    @pytest.mark.parametrize("oblique", [False, True])
    @pytest.mark.parametrize("share", [0.03, 0.6])
    @pytest.mark.parametrize("in_the_fit", [False, True])
    def test_a_gap_is_not_strange(self, share, in_the_fit, oblique):
        X = cloud(6000)
        gappy = np.arange(6000) < share * 6000
        Y = np.where(gappy[:, None] & (np.arange(5) < 2), np.nan, X)
        found = (
            forest(n_estimators=300, oblique=oblique).fit(Y if in_the_fit else X).score_samples(Y)
        )
        assert found[gappy].mean() == pytest.approx(found[~gappy].mean(), abs=0.015)
        assert gappy[np.argsort(found)[:120]].mean() <= share + 0.02

    def test_an_outlier_is_found_by_the_cells_that_it_has(self):
        X = with_gaps(cloud(), 0.1)
        X[0] = [9, np.nan, -9, np.nan, 9]
        assert 0 in np.argsort(scores(X))[:10]

    def test_an_empty_row_is_typical(self):
        model = forest(n_estimators=1000).fit(cloud())
        empty = np.full((1, 5), np.nan)
        assert model.score_samples(empty)[0] == pytest.approx(model.typical_score_, abs=0.01)
        assert not model.attributions(empty).any()


class TestAttributions:
    def test_they_follow_their_definition(self):
        X = cloud(300)
        model = forest(n_estimators=11).fit(X)
        assert_allclose(model.attributions(X[:50]), axis_attributions(model, X[:50]), atol=1e-6)

    @pytest.mark.parametrize("oblique", [False, True])
    def test_they_add_up_to_the_score_and_leave_gaps_out(self, oblique):
        X = with_gaps(cloud(), 0.05)
        model = forest(oblique=oblique).fit(X)
        parts = model.attributions(X)
        whole = np.log2(model.score_samples(X) / model.typical_score_)
        assert_allclose(parts.sum(axis=1), whole, atol=1e-12)
        assert not parts[np.isnan(X)].any()
        assert_array_equal(model.attributions(X[77:78]), parts[77:78])

    @pytest.mark.parametrize("oblique", [False, True])
    def test_they_name_a_planted_column(self, oblique):
        X, columns = np.random.default_rng(0).normal(size=(3000, 15)), np.arange(15)
        X[columns, columns] = 8 * (-1) ** columns
        assert_array_equal(forest(oblique=oblique).fit(X).attributions(X[:15]).argmax(1), columns)

    def test_they_name_the_columns_of_a_broken_correlation(self):
        X = ridge(4)
        assert forest(oblique=True).fit(X).attributions(X[PLANTED]).argmax(axis=1).max() < 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n_estimators": 0}, "n_estimators must be at least 1"),
        ({"n_estimators": 10**9}, "at most 1000000 trees"),
        ({"max_samples": "all"}, "max_samples='all'"),
        ({"max_samples": 1.5}, "max_samples must be an integer or a share"),
        ({"max_features": 6}, "max_features must be at most 5"),
        ({"contamination": 0.6}, "contamination must be above 0 and at most 0.5"),
        ({"oblique": 33}, "from 1 to 32 columns"),
        ({"oblique": "yes"}, "oblique must be"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        forest(**settings).fit(cloud(50))


@pytest.mark.parametrize("oblique", [False, True])
def test_a_damaged_forest_is_refused_or_stays_in_bounds(oblique):
    X, rng = cloud(200), np.random.default_rng(0)
    model = forest(n_estimators=3, oblique=oblique).fit(X)
    sound, refusals = model._trees, 0
    for trial in range(320):
        trees = [array.copy() for array in sound]
        part = trees[trial % 8]
        if trial < 8:
            trees[trial] = part[:-1]
        else:
            part[rng.integers(len(part))] = rng.choice([-1, 0, 3, 2**31 - 1])
        model._trees, model._cache = tuple(trees), {}
        try:
            assert len(model.score_samples(X)) == len(model.attributions(X)) == 200
            assert trial >= 8
        except ValueError:
            refusals += 1
    assert refusals > 30


def test_wide_rows_give_the_same_trees_from_a_shared_copy():
    X = np.random.default_rng(0).normal(size=(300, 100))
    singly = IsolationForest(warm_start=True, random_state=0)
    for trees in range(1, 31):  # One tree reads too few cells to be worth the copy.
        singly.set_params(n_estimators=trees).fit(X)
    whole = IsolationForest(n_estimators=30, random_state=0).fit(X)
    assert np.array_equal(whole.score_samples(X), singly.score_samples(X))


@pytest.mark.kernels
@pytest.mark.parametrize("rows", [2, 3, 4, 6, 9, 32, 33])
def test_a_few_rows_are_measured_from_each_columns_median(rows):
    X = cloud(rows, 1100)
    origins, scales = IsolationForest(n_estimators=1).fit(X)._trees[:2]
    assert_array_equal(origins, np.sort(X, axis=0)[rows // 2])
    assert_array_equal(scales, 1 / np.sort(abs(X - origins), axis=0)[rows // 2])


@pytest.mark.kernels
def test_wide_rows_score_as_their_trees_say():
    X = cloud(150, 1100)
    model = IsolationForest(n_estimators=5, random_state=0).fit(X)
    assert_allclose(model.score_samples(X), isolation_scores(model, X), 1e-6)


@pytest.mark.parametrize("share", [0.001, 0.07, 0.1, 0.5])
@pytest.mark.parametrize("rows", [1, 2, 101, 3000])
def test_the_offset_is_numpys_percentile(rows, share):
    X = cloud(rows)
    model = IsolationForest(n_estimators=5, contamination=share).fit(X)
    assert model.offset_ == np.percentile(model.score_samples(X), 100 * share)


def test_a_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models/format1_isolation_forest.npz")
    assert model.predict([[2], [70], [np.nan]]).tolist() == [1, -1, 1]
    assert model.estimators_samples_[0].tolist() == list(range(8))
