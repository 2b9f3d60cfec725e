"""KMeans and MiniBatchKMeans, against scikit-learn and brute force."""

import astropy.units as u
import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from oracles.centers import squares
from oracles.samples import SHAPES, blobs, piles
from starfold import KMeans, MiniBatchKMeans

pytestmark = pytest.mark.kernels

# Columns on each side of every kernel's limit, and more centres than one run of labels holds.
SIZES = [(1, 7), (5, 20), (8, 3), (9, 300), (63, 17), (201, 33), (101, 170), (513, 70)]


def assert_nearest(X, model):
    table = squares(X, model.cluster_centers_)
    assert_allclose(table[np.arange(len(X)), model.labels_], table.min(axis=1), rtol=1e-13)
    assert_array_equal(model.predict(X), model.labels_)
    assert model.inertia_ == pytest.approx(table.min(axis=1).sum(), rel=1e-9)


@pytest.mark.parametrize(("columns", "clusters"), SIZES)
@pytest.mark.parametrize("stop", [{"tol": 0}, {"tol": 1e-3}, {"max_iter": 3}])
def test_equals_scikit_learn_from_the_same_start(columns, clusters, stop):
    X, new = blobs(1501, columns), blobs(100, columns, 1)
    ours = KMeans(clusters, init=X[:clusters], **stop).fit(X)
    theirs = sklearn.cluster.KMeans(clusters, init=X[:clusters], n_init=1, **stop).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-11)
    assert (ours.n_iter_, ours.inertia_) == (theirs.n_iter_, pytest.approx(theirs.inertia_))
    assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-9)
    assert ours.score(new, sample_weight=2) == pytest.approx(2 * theirs.score(new))


@pytest.mark.parametrize("columns", [2, 12, 520])
@pytest.mark.parametrize("sample", SHAPES)
@pytest.mark.parametrize("steps", [1, 4, 300])
@pytest.mark.filterwarnings("ignore:.*stopped too soon")
def test_bounds_never_cost_a_row_its_nearest_centre(sample, columns, steps):
    X = sample(700, columns)
    model = KMeans(21, init="random", n_init=1, max_iter=steps, tol=0, random_state=0)
    assert_nearest(X, model.fit(X))


@pytest.mark.parametrize(("columns", "clusters"), [(1, 50), (3, 300), (9, 130)])
@pytest.mark.parametrize("sample", SHAPES)
@pytest.mark.filterwarnings("ignore:.*stopped too soon")
def test_sorted_rows_skip_only_centres_that_cannot_win(sample, columns, clusters):
    X = sample(8300, columns)
    assert_nearest(X, KMeans(clusters, init=X[:clusters], max_iter=12, tol=0).fit(X))


def test_sorted_rows_keep_their_weights_and_refill_empty_clusters():
    X, weights = blobs(9000, 2), np.random.default_rng(0).random(9000)
    start = np.vstack([X[:69], [[1e3, 1e3]]])
    ours, theirs = (
        kind(70, init=start, n_init=1, max_iter=15, tol=0).fit(X, sample_weight=weights)
        for kind in (KMeans, sklearn.cluster.KMeans)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-11)


@pytest.mark.parametrize("columns", [*range(1, 19), 25, 32, 37, 520])
@pytest.mark.parametrize(("offset", "scale"), [(1e5, 1), (0, 1e-42), (0, 1e36)])
def test_float32_rows_of_any_length_and_range(columns, offset, scale):
    X = (offset + scale * blobs(333, columns)).astype(np.float32)
    assert_nearest(X, KMeans(13, init=X[:13], max_iter=5).fit(X))


@pytest.mark.parametrize("gap", [10, 1e3, 1e9])
def test_the_inertia_of_tight_clusters_keeps_its_digits(gap):
    X = np.random.default_rng(0).normal(size=(900, 3)) + gap * np.tile(np.eye(3), (300, 1))
    assert_nearest(X, KMeans(3, init=X[:3]).fit(X))


@pytest.mark.parametrize("columns", [3, 520, 1200])
@pytest.mark.parametrize("sample", SHAPES)
def test_running_sums_end_as_the_means(sample, columns):
    X = sample(700, columns)
    weights = 10.0 ** np.random.default_rng(0).uniform(-12, 12, len(X))
    model = KMeans(9, init=X[::80], tol=0).fit(X, sample_weight=weights)
    for label, center in enumerate(model.cluster_centers_):
        members = model.labels_ == label
        mean = np.average(X[members], axis=0, weights=weights[members])
        size = np.abs(X[members]).max() + np.abs(np.median(X, axis=0)).max()
        assert_allclose(center, mean, atol=1e-9 * size)


def test_the_first_of_equally_near_centres_wins():
    model = KMeans(2, init=[[2], [0]]).fit([[2], [0]])
    assert model.predict([[1], [1 - 1e-15]]).tolist() == [0, 1]


@pytest.mark.parametrize("columns", [3, 520])
def test_integer_weights_equal_repeated_rows(columns):
    X, weights = blobs(600, columns), np.random.default_rng(0).integers(4, size=600)
    start = X[weights > 0][:6]
    weighted = KMeans(6, init=start).fit(X, sample_weight=weights)
    repeated = KMeans(6, init=start).fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=1e-12)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


def test_an_empty_cluster_takes_the_farthest_row_as_in_scikit_learn():
    X = blobs(500, 2)
    start = np.vstack([X[:4], [[1e3, 1e3]]])
    theirs = sklearn.cluster.KMeans(5, init=start, n_init=1).fit(X)
    assert_allclose(KMeans(5, init=start).fit(X).cluster_centers_, theirs.cluster_centers_)
    assert len(set(KMeans(9, init=np.zeros((9, 2))).fit_predict(X))) == 9


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_too_few_distinct_rows_end_quickly_with_a_warning(init):
    X = np.tile([[0.1, 0.7], [0.3, 1e-3], [5.1, 2.2]], (999, 1))
    with pytest.warns(ConvergenceWarning, match="only 3 of 6"):
        model = KMeans(6, init=init, tol=0, random_state=0).fit(X)
    assert model.n_iter_ < 10
    assert model.inertia_ < 1e-20


@pytest.mark.parametrize("rows", [2000, 60_000])
def test_seeding_finds_rare_distant_groups_and_skips_weightless_rows(rows):
    X, weights = blobs(rows, 4), np.ones(rows)
    X[:12] += 1e4 * np.eye(4).repeat(3, axis=0)
    X[12], weights[12] = 1e9, 0
    for seed in range(5):
        model = KMeans(5, max_iter=1, random_state=seed).fit(X, sample_weight=weights)
        assert sorted(np.bincount(model.labels_[weights > 0])) == [3, 3, 3, 3, rows - 13]


@pytest.mark.parametrize("kind", ["KMeans", "MiniBatchKMeans"])
@pytest.mark.parametrize("rows", [1500, 20_000])
def test_default_fits_are_as_good_as_scikit_learns(kind, rows):
    X = blobs(rows, 3)
    ours, theirs = (
        np.mean([estimator(15, random_state=seed).fit(X).inertia_ for seed in range(8)])
        for estimator in (globals()[kind], getattr(sklearn.cluster, kind))
    )
    assert ours < 1.03 * theirs


def test_restarts_keep_the_best():
    X = piles(900, 2)
    inertias = [
        KMeans(12, init="random", n_init=n, random_state=1).fit(X).inertia_ for n in (1, 4, 30)
    ]
    assert inertias[0] >= inertias[1] >= inertias[2]
    assert inertias[0] > inertias[2]

    starts = iter([X[:12], KMeans(12, n_init=30, random_state=0).fit(X).cluster_centers_, X[12:24]])
    model = KMeans(12, init=lambda X, k, random_state: next(starts), n_init=3, max_iter=1).fit(X)
    assert model.inertia_ <= KMeans(12, n_init=30, random_state=0).fit(X).inertia_


def test_a_start_is_converted_to_the_units_of_the_rows():
    model = KMeans(2, init=[[540], [0]] * u.arcmin, max_iter=1).fit([[0], [1], [9], [10]] * u.deg)
    assert model.cluster_centers_.tolist() == [[9.5], [0.5]]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (KMeans(0), "n_clusters must be at least 1"),
        (KMeans(51), "n_samples=50 should be >= n_clusters=51"),
        (KMeans(2, init=[[0, 0]]), r"init must have shape \(2, 2\)"),
        (KMeans(1, init=[[0, np.nan]]), "init does not hold centres.*missing"),
        (KMeans(init="kmeans"), "use one of k-means"),
        (KMeans(n_init=0), "n_init must be at least 1"),
        (KMeans(max_iter=0), "max_iter must be at least 1"),
        (KMeans(tol=np.nan), "tol must be at least 0"),
        (KMeans(random_state=-1), "random_state must be at least 0"),
        (MiniBatchKMeans(batch_size=0), "batch_size must be at least 1"),
        (MiniBatchKMeans(reassignment_ratio=-1), "reassignment_ratio must be at least 0"),
    ],
)
def test_bad_parameters_are_named(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(blobs(50, 2))


def test_negative_weights_and_overflowing_rows_are_refused():
    with pytest.raises(ValueError, match="that of row 1 is -1"):
        KMeans(1).fit([[0], [1]], sample_weight=[2, -1])
    with pytest.raises(ValueError, match=r"row 1, column 0 is 1e\+300"):
        KMeans(2).fit([[0], [1]]).predict([[0], [1e300]])
    with pytest.raises(ValueError, match=r"row 1, column 0 is 1e\+300"):
        KMeans(2).fit([[0], [1]]).transform([[0], [1e300]])


@pytest.mark.parametrize(("columns", "clusters"), [(63, 32), (64, 31), (64, 32), (3001, 67)])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (6e4, 1), (0, 1e-17), (0, 1e17)])
@pytest.mark.filterwarnings("ignore:.*stopped too soon")
def test_float32_distances_keep_their_digits(columns, clusters, offset, scale):
    X = blobs(200, columns)
    X[::3] += 1e4  # A far group, whose rows are near each other for their size.
    X = (X * scale + offset).astype(np.float32)
    model = KMeans(clusters, init=X[:clusters], max_iter=1).fit(X)
    new = np.vstack([X, model.cluster_centers_, np.full(columns, 1e35)]).astype(np.float32)
    found = model.transform(new)
    assert_allclose(found, np.sqrt(squares(new.astype(float), model.cluster_centers_)), rtol=2e-6)
    assert_array_equal(model.transform(new[77:79]), found[77:79])
    new[5, -1] = np.inf
    with pytest.raises(ValueError, match="infinit"):
        model.transform(new)


def test_float32_distances_keep_their_digits_when_one_column_rules():
    X = blobs(3000, 64).astype(np.float32)
    X[:, 0] = np.random.default_rng(0).uniform(-1e5, 1e5, len(X))
    model = KMeans(32, random_state=0).fit(X)
    expected = np.sqrt(squares(X.astype(float), model.cluster_centers_))
    assert_allclose(model.transform(X), expected, rtol=2e-6)


def test_wide_rows_are_placed_exactly_among_many_centres():
    X = blobs(400, 600)
    model = KMeans(90, init=X[:90], max_iter=2).fit(X)
    centers = model.cluster_centers_
    near_ties = (centers[:-1] + centers[1:]) / 2 + 1e-7 * X[:89]
    new = np.vstack([near_ties, 1e30 * X[:3]])
    table = squares(new, centers)
    assert_allclose(table[np.arange(len(new)), model.predict(new)], table.min(axis=1), rtol=1e-13)


class TestMiniBatch:
    @pytest.mark.parametrize("columns", [3, 520])
    def test_partial_fit_equals_scikit_learn(self, columns):
        X, weights = blobs(2000, columns), np.random.default_rng(0).random(2000)
        settings = {"n_clusters": 6, "init": X[:6], "n_init": 1, "reassignment_ratio": 0}
        ours, theirs = MiniBatchKMeans(**settings), sklearn.cluster.MiniBatchKMeans(**settings)
        for batch in np.split(np.arange(2000), [700, 701, 1500]):
            for model in (ours, theirs):
                model.partial_fit(X[batch], sample_weight=weights[batch])
            assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-11)
            assert_array_equal(ours.labels_, theirs.labels_)
        assert (ours.n_steps_, ours.inertia_) == (4, pytest.approx(theirs.inertia_))

    def test_a_starved_centre_moves_to_the_rows(self):
        X = blobs(3000, 2)
        start = np.vstack([X[:3], [[1e3, 1e3]]])
        assert np.abs(MiniBatchKMeans(4, init=start).fit(X).cluster_centers_).max() < 30
        assert (
            MiniBatchKMeans(4, init=start, reassignment_ratio=0).fit(X).cluster_centers_.max()
            == 1e3
        )

    def test_rows_are_drawn_by_weight(self):
        X = np.repeat([[0.0], [1.0], [99.0]], 5000, axis=0)
        weights = np.repeat([1, 3, 0], 5000)
        model = MiniBatchKMeans(1, compute_labels=False, random_state=0).fit(
            X, sample_weight=weights
        )
        assert model.cluster_centers_[0, 0] == pytest.approx(0.75, abs=0.02)
        assert model.inertia_ == pytest.approx(20_000 * 0.25 * 0.75, rel=0.1)
        assert not hasattr(model, "labels_")

    def test_each_rule_stops_the_batches(self):
        def steps(**rule):
            return (
                MiniBatchKMeans(4, batch_size=100, random_state=0, **rule)
                .fit(blobs(1000, 2))
                .n_steps_
            )

        assert steps(max_no_improvement=None, max_iter=30) == 300
        assert steps(max_no_improvement=None, tol=1e-2) < 100
        assert steps(max_no_improvement=2) < steps(max_no_improvement=50) < 1000
