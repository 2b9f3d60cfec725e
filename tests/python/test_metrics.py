"""The weighted, whitened and tabulated metrics and Minkowski's, against SciPy's distances."""

import astropy.units as u
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.metrics.pairwise import nan_euclidean_distances

import starfold
from oracles.distances import nearest
from oracles.samples import SHAPES
from starfold import DBSCAN, HDBSCAN, NearestNeighbors, knn

RNG = np.random.default_rng(0)
MIXING = RNG.normal(size=(4, 4))
X, NEW = np.split((RNG.normal(size=(170, 4)) + RNG.choice([0, 6], (170, 1))) @ MIXING, [150])
METRICS = [
    ("minkowski", {"p": 1.5}),
    ("minkowski", {"p": 3, "w": [1, 0, 2, 0.5]}),
    ("minkowski", {"p": 2, "w": [1, 3, 2, 0.5]}),
    ("sqeuclidean", {}),
    ("correlation", {}),
    ("seuclidean", {"V": [1, 3, 2, 0.5]}),
    ("mahalanobis", {"VI": MIXING @ MIXING.T}),
    ("canberra", {}),
    ("braycurtis", {}),
]


def dented(a, b, depth):
    return np.abs(a - b).sum() ** depth


@pytest.mark.kernels
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("columns", "p"), [(1, 3), (2, 1.01), (3, 2.5), (5, 4), (40, 1.5), (3, 5)])
def test_minkowski_neighbours_are_exact(shape, columns, p):
    points = shape(500, columns, seed=columns)
    distances = cdist(points, points, "minkowski", p=p)
    model = NearestNeighbors(n_neighbors=9, p=p).fit(points)
    assert_allclose(model.kneighbors()[0], nearest(distances, 9, True)[0], rtol=1e-12)
    radius = np.quantile(distances, 0.05) * (1 + 1e-9)
    assert_array_equal(model.radius_neighbors_graph(points, radius).toarray(), distances <= radius)


def test_identical_rows_are_not_at_minus_zero():
    assert not np.signbit(knn(np.ones((3, 9)), 1, metric="chebyshev")[0]).any()


@pytest.mark.kernels
def test_no_power_overflows_and_a_box_wraps():
    def distances(points, p, **more):
        return knn(points, 5, metric="minkowski", metric_params={"p": p}, **more)[0]

    for scale in (1e-140, 1e140):
        assert_allclose(distances(X * scale, 7), distances(X, 7) * scale)
    assert_allclose(distances(X, 1e300), knn(X, 5, metric="chebyshev")[0])
    gaps = np.abs(X[:, None] - X) % 3
    wrapped = (np.minimum(gaps, 3 - gaps) ** 3).sum(axis=2) ** (1 / 3)
    assert_allclose(distances(X, 3, boxsize=3), nearest(wrapped, 5, True)[0])


@pytest.mark.kernels
@pytest.mark.parametrize(("metric", "parameters"), [*METRICS, (dented, {"depth": 0.5})])
def test_estimators_agree_with_precomputed_distances(metric, parameters, tmp_path):
    own, new = (cdist(rows, X, metric, **parameters) for rows in (X, NEW))
    own = (own + own.T) / 2 * (1 - np.eye(len(X)))
    eps = np.quantile(own, 0.04) * 1.0001
    for model, answer in [
        (NearestNeighbors(), lambda m, rows: m.kneighbors(rows)[0]),
        (DBSCAN(eps), lambda m, rows: np.r_[m.labels_, m.predict(rows)]),
        (
            HDBSCAN(),
            lambda m, rows: np.r_[m.recut(9).single_linkage_tree_[:, 2], m.core_distances_],
        ),
        (starfold.LocalOutlierFactor(novelty=True), lambda m, rows: m.score_samples(rows)),
        (starfold.ClassicalMDS(), lambda m, rows: np.abs(m.transform(rows))),
        (starfold.Isomap(n_neighbors=90), lambda m, rows: np.abs(m.transform(rows))),
    ]:
        expected = answer(clone(model).set_params(metric="precomputed").fit(own), new)
        model.set_params(metric=metric, metric_params=parameters).fit(X)
        assert_allclose(answer(model, NEW), expected, rtol=1e-6, atol=1e-9, err_msg=repr(model))
        if not callable(metric):
            starfold.save(model, tmp_path / "model.npz")
            assert_array_equal(
                answer(starfold.load(tmp_path / "model.npz"), NEW), answer(model, NEW)
            )


@pytest.mark.parametrize(("metric", "parameters"), METRICS[::2])
@pytest.mark.parametrize("kind", [starfold.TSNE, starfold.UMAP, starfold.MDS])
def test_maps_keep_the_metrics_neighbours(kind, metric, parameters):
    keyword = "metric_kwds" if kind is starfold.UMAP else "metric_params"
    model = kind(metric=metric, random_state=0, **{keyword: parameters}).fit(X)
    distances = cdist(X, X, metric, **parameters)
    assert starfold.trustworthiness(distances, model.embedding_, metric="precomputed") > 0.8
    assert_allclose(model.transform(X[:9]), model.embedding_[:9], atol=1e-9)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "correlation", "canberra"])
def test_linkage_is_scipys(metric):
    expected = hierarchy.linkage(pdist(X, metric), "average")
    assert_allclose(starfold.linkage(X, "average", metric), expected, atol=1e-14)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_whitening_follows_the_fitted_rows_in_any_units(metric):
    units, offsets = [1e-17, 1, 1e42, 1], [0, 2.4e6, 0, 0]
    found = knn(X * units + offsets, 3, NEW[:1] * units + offsets, metric=metric)
    spread = np.cov(X.T) if metric == "mahalanobis" else X.var(axis=0, ddof=1)
    assert_allclose(found, knn(X, 3, NEW[:1], metric=metric, metric_params={"V": spread}), 1e-6)


@pytest.mark.parametrize("metric", ["hamming", "jaccard", "canberra"])
def test_flags(metric):
    flags = X > 1
    assert_allclose(knn(flags, 149, metric=metric)[0], np.sort(cdist(flags, flags, metric))[:, 1:])


def test_gaps_are_left_out_of_nan_euclidean():
    gappy = np.ma.array(X, mask=np.arange(X.size).reshape(X.shape) % 7 == 0)
    expected = nearest(nan_euclidean_distances(gappy.filled(np.nan)), 5, True)[0]
    assert_allclose(knn(gappy, 5, metric="nan_euclidean")[0], expected, atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_each_query_may_have_its_radius(metric):
    distances, radii = cdist(X, X), np.linspace(0, 5, len(X))
    rows = distances if metric == "precomputed" else X
    model = NearestNeighbors(metric=metric).fit(rows * u.pc)
    expected = distances <= radii[:, None]
    assert_array_equal(model.radius_neighbors_graph(rows, radii * 1e-3 * u.kpc).toarray(), expected)
    np.fill_diagonal(expected, False)
    assert_array_equal(model.radius_neighbors_graph(radius=radii).toarray(), expected)
    for wrong, message in [(radii[:5], "150 values"), (-radii, "at least 0"), ([], "shape")]:
        with pytest.raises(ValueError, match=message):
            model.radius_neighbors(radius=wrong)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X, {"p": 0.5}, "at least 1"),
        (X, {"metric": "yule"}, "metric='yule' is not supported"),
        (X, {"metric_params": {"w": [1, 2]}}, r"w must be .* shape \(4,\)"),
        (X, {"metric_params": {"w": [1, -2, 1, 1]}}, "must not be negative"),
        (X, {"metric_params": {"V": [1] * 4}}, r"metric_params \['V'\]"),
        (X, {"metric": "seuclidean", "boxsize": 1}, "boxsize"),
        (X, {"metric": "canberra", "boxsize": 1}, "boxsize"),
        (X, {"metric": "mahalanobis", "metric_params": {"VI": -np.eye(4)}}, "positive definite"),
        (X[:, [0, 1, 1]], {"metric": "mahalanobis"}, "positive definite"),
        (X * [1, 0, 1, 1] + 0.1, {"metric": "seuclidean"}, "not positive in column 1"),
        (X[:, [0, 0]], {"metric": "correlation"}, "row 0 is constant"),
        (X * u.pc, {"metric": "seuclidean", "radius": 1 * u.pc}, "have no unit"),
        (X, {"metric": lambda a, b: np.nan}, "missing"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(ValueError, match=message):
        NearestNeighbors(**options).fit(rows).radius_neighbors()


def test_a_table_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="a tree can search"):
        DBSCAN(metric="canberra").fit(np.ones((2_000_000, 1)))
