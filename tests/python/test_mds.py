"""SMACOF against scikit-learn's, and the placing of new rows."""

from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import sklearn.manifold
from numpy.testing import assert_allclose, assert_array_equal

import starfold
from oracles.distances import pairwise
from oracles.samples import METRICS, blobs, decimals, lattice, piles
from starfold import MDS

X = blobs(150, 4)
D = pairwise(X)
START = np.random.default_rng(0).normal(size=(600, 5))
BOTH = pytest.mark.parametrize("metric_mds", [True, False])


def assert_follows_the_peer(model, rows, dissimilarities, start):
    settings = {name: getattr(model, name) for name in ("metric_mds", "max_iter", "eps")}
    peer = sklearn.manifold.MDS(init="random", metric="precomputed", **settings)
    peer.fit(dissimilarities, init=start)
    model.fit(rows, init=start)
    assert model.n_iter_ == peer.n_iter_
    assert model.stress_ == pytest.approx(peer.stress_, rel=1e-7)
    assert_allclose(model.embedding_, peer.embedding_, atol=1e-6)


@pytest.mark.kernels
@BOTH
@pytest.mark.parametrize(("rows", "components"), [(3, 1), (64, 3), (129, 5), (600, 2)])
def test_takes_scikit_learns_steps(metric_mds, rows, components):
    points, start = blobs(rows, 7), START[:rows, :components]
    model = MDS(metric_mds=metric_mds, max_iter=2 if rows == 3 else 5)
    assert_follows_the_peer(model, points, pairwise(points), start)


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("stray", [0, 1e30])
def test_many_columns_are_measured_well_enough(metric, stray):
    rows = blobs(130, 300) + (0 if metric == "cosine" else 1e6)
    rows[-1, 0] += stray
    found = MDS(max_iter=5, metric=metric).fit(rows, init=START[:130, :2])
    expected = MDS(max_iter=5, metric="precomputed")
    expected.fit(pairwise(rows, metric=metric), init=START[:130, :2])
    assert found.stress_ == pytest.approx(expected.stress_, rel=1e-5)
    assert_allclose(found.embedding_, expected.embedding_, atol=1e-5 * found.embedding_.max())


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("moved", [1, 60])
def test_many_columns_keep_the_shape_of_a_clump_far_from_other_rows(metric, moved):
    rows = blobs(130, 300)
    rows[-moved:] += 1e8
    start = rows[:, :2]
    found = MDS(max_iter=5, metric=metric).fit_transform(rows, init=start)
    expected = MDS(max_iter=5, metric="precomputed")
    expected = expected.fit_transform(pairwise(rows, metric=metric), init=start)
    for clump in (slice(60), slice(-60, -1)):
        gaps = pairwise(expected[clump])
        assert_allclose(pairwise(found[clump]), gaps, atol=1e-5 * gaps.max())


@BOTH
def test_stops_where_scikit_learn_does(metric_mds):
    model = MDS(metric_mds=metric_mds, eps=1e-4)
    assert_follows_the_peer(model, X, D, START[:150, :2])
    assert 5 < model.n_iter_ < 300


@pytest.mark.parametrize("name", METRICS)
def test_metrics(name):
    settings, sample = METRICS[name]
    rows = sample(70)
    expected = pairwise(rows, **settings)
    model = MDS(max_iter=3, **settings)
    assert_follows_the_peer(model, rows, expected, START[:70, :2])
    assert_allclose(model.dissimilarity_matrix_, expected, atol=1e-12)
    assert_array_equal(model.transform(rows), model.embedding_)


@BOTH
def test_ties_and_zeros(metric_mds):
    ranks = np.floor(D / 2)
    _, distinct = np.unique(ranks, axis=0, return_index=True)
    ranks = ranks[np.ix_(distinct, distinct)]
    assert np.count_nonzero(ranks == 0) > 2 * len(ranks)
    model = MDS(metric="precomputed", metric_mds=metric_mds, max_iter=8)
    assert_follows_the_peer(model, ranks, ranks, START[: len(ranks), :2])
    assert_array_equal(model.transform(ranks), model.embedding_)
    assert_array_equal(model.dissimilarity_matrix_, ranks)


def test_rounding_breaks_no_ties():
    rows, start = decimals(200, 3), START[:200, :2]
    tenths, whole = (
        MDS(metric_mds=False, max_iter=10).fit_transform(points, init=start)
        for points in (rows, np.round(10 * rows))
    )
    assert_allclose(tenths, whole, atol=1e-9)


def test_a_non_metric_map_recovers_a_plane_from_any_rising_function():
    plane = np.random.default_rng(0).random((100, 2))
    model = MDS(metric="precomputed", metric_mds=False, eps=1e-9).fit(pairwise(plane[:80]) ** 3)
    places = np.vstack([model.embedding_, model.transform(pairwise(plane[80:], plane[:80]) ** 3)])
    assert model.stress_ < 2e-3
    assert np.corrcoef(pairwise(places)[80:].ravel(), pairwise(plane)[80:].ravel())[0, 1] > 0.999


def test_starts():
    peer = sklearn.manifold.MDS(init="classical_mds", max_iter=10).fit(X)
    assert MDS(max_iter=10).fit(X).stress_ == pytest.approx(peer.stress_)
    one, again, best = (
        MDS(init="random", n_init=n_init, max_iter=20, random_state=1).fit(X).stress_
        for n_init in (1, 1, 8)
    )
    assert one == again > best


def test_normalized_stress():
    model = MDS(normalized_stress=True).fit(X)
    distances = pairwise(model.embedding_)
    assert model.stress_ == pytest.approx(np.linalg.norm(distances - D) / np.linalg.norm(distances))


@BOTH
@pytest.mark.parametrize("sample", [lattice, piles])
def test_identical_rows_share_a_place_from_any_start(metric_mds, sample):
    rows = sample(200, 2)
    places = MDS(metric_mds=metric_mds, init="random", max_iter=9).fit_transform(rows)
    assert len(np.unique(places, axis=0)) == len(np.unique(rows, axis=0)) < 200


@BOTH
@pytest.mark.parametrize("scale", [1e-170, 1e140])
def test_extreme_scales(metric_mds, scale):
    plain, scaled = (MDS(metric_mds=metric_mds, max_iter=9).fit(X[:99] * s) for s in (1, scale))
    found = scaled.transform(X * scale) / (scale if metric_mds else 1)
    assert_allclose(found, plain.transform(X), atol=1e-5)


@BOTH
@pytest.mark.parametrize("rows", [[[1.0]], [[1.0], [3.0]], np.ones((9, 2))])
def test_the_fewest_rows(metric_mds, rows):
    model = MDS(3, metric_mds=metric_mds).fit(rows)
    assert (model.embedding_.shape, model.stress_) == ((len(rows), 3), pytest.approx(0))
    assert np.isfinite(model.transform(np.add(rows, 0.5))).all()


@pytest.mark.kernels
def test_a_new_row_has_its_least_stress():
    model = MDS().fit(X[:140])
    for place, wanted in zip(model.transform(X[140:]), D[140:, :140], strict=True):

        def misses(y, wanted=wanted):
            return pairwise([y], model.embedding_)[0] - wanted

        assert_allclose(place, scipy.optimize.least_squares(misses, place, ftol=1e-14).x, atol=2e-3)


def test_a_moved_row_stays_beside_its_place_on_an_unsettled_map():
    model = MDS(init="random", max_iter=1, random_state=0).fit(X)
    moves = np.linalg.norm(model.transform(X + 1e-4) - model.embedding_, axis=1)
    assert 0 < moves.min() <= moves.max() < 4.01e-4


def test_orders_stars_by_temperature(real_data):
    with np.load(real_data / "spectra/miles.npz") as stars:
        flux, teff = stars["flux"][:, ::10], stars["teff"]
    places = MDS().fit_transform(flux / np.median(flux, axis=1, keepdims=True))
    known = teff > 0
    ranks = [values[known].argsort().argsort() for values in (places[:, 0], teff)]
    assert abs(np.corrcoef(ranks)[0, 1]) > 0.9


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({"n_components": 0}, X, "n_components must be from 1"),
        ({"eps": np.nan}, X, "eps must be at least 0"),
        ({"max_iter": 0}, X, "max_iter must be at least 1"),
        ({"n_init": 0}, X, "n_init must be at least 1"),
        ({"init": "pca"}, X, "init='pca' is not supported"),
        ({"metric": "precomputed"}, X, "must be square"),
        ({"metric": "precomputed", "init": "random"}, np.triu(D), "must be symmetric"),
        ({"metric": "precomputed"}, -D, "Negative values"),
        ({"metric": "precomputed"}, np.where(D > 9, np.inf, D), "must be finite"),
        ({"metric": "precomputed"}, scipy.sparse.csr_array(D), "sparse"),
    ],
)
def test_refusals(settings, rows, message):
    with pytest.raises(ValueError, match=message):
        MDS(**settings).fit(rows)


def test_a_bad_start_and_too_many_rows_are_refused():
    with pytest.raises(ValueError, match="init must have 150 rows"):
        MDS().fit(X, init=START)
    with pytest.raises(ValueError, match="init has missing"):
        MDS().fit(X, init=np.full((150, 2), np.nan))
    with pytest.raises(MemoryError, match="fit a sample"):
        MDS().fit(np.zeros((2_000_000, 1)))


def test_the_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models/format1_mds.npz")
    assert model.transform([[0], [10], [60]]).ravel() + 16.125 == pytest.approx([0, 10, 60])
