import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, is_valid_linkage, linkage
from scipy.spatial.distance import squareform
from sklearn.base import clone

from oracles import clustering
from oracles.clustering import canonical, descendants
from oracles.distances import mutual_reachability, pairwise
from oracles.samples import METRICS, SHAPES, blobs, lattice, piles, sky
from starfold import DBSCAN, HDBSCAN, NearestNeighbors

pytestmark = pytest.mark.kernels

SELECTIONS = [
    {},
    {"cluster_selection_method": "leaf"},
    {"cluster_selection_epsilon": 0.3},
    {"cluster_selection_epsilon": 0.3, "cluster_selection_method": "leaf"},
    {"max_cluster_size": 40},
    {"allow_single_cluster": True},
    {"allow_single_cluster": True, "cluster_selection_epsilon": 2.5},
]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize(("columns", "size", "min_samples"), [(2, 5, 5), (3, 8, 1), (5, 10, 25)])
def test_labels_equal_the_oracle(shape, method, columns, size, min_samples):
    X = shape(300, columns, seed=size)
    reach = mutual_reachability(pairwise(X), min_samples)
    labels = HDBSCAN(size, min_samples, cluster_selection_method=method).fit_predict(X)
    assert_array_equal(canonical(labels), canonical(clustering.hdbscan(reach, size, method)[2]))
    assert (np.diff(np.bincount(labels[labels >= 0])) <= 0).all()


@pytest.mark.parametrize("name", METRICS)
def test_metrics(name):
    options, sample = METRICS[name]
    X = sample(300)
    expected = clustering.hdbscan(mutual_reachability(pairwise(X, **options), 6), 6)[2]
    assert_array_equal(canonical(HDBSCAN(6, **options).fit_predict(X)), canonical(expected))


@pytest.mark.parametrize("alpha", [0.6, 1.0, 1.5])
@pytest.mark.parametrize("min_samples", [4, 30])
def test_single_linkage_tree_equals_scipys(alpha, min_samples):
    X = blobs(400, 3)
    model = HDBSCAN(min_samples=min_samples, alpha=alpha).fit(X)
    reach = mutual_reachability(pairwise(X), min_samples, alpha)
    assert is_valid_linkage(model.single_linkage_tree_)
    expected = linkage(squareform(reach, checks=False), "single")
    assert_array_equal(cophenet(model.single_linkage_tree_), cophenet(expected))
    assert_array_equal(model.core_distances_, reach.diagonal())


def test_scores_and_the_condensed_tree_equal_the_oracle():
    X = blobs(300, 2)
    model = HDBSCAN(7).fit(X)
    root, selected, _, exits = clustering.hdbscan(mutual_reachability(pairwise(X), 7), 7)
    for cluster in selected:
        expected = np.minimum(1, cluster.death / exits[cluster.rows])
        assert_allclose(model.probabilities_[cluster.rows], expected)
        persistence = model.cluster_persistence_[model.labels_[cluster.rows[0]]]
        assert persistence == pytest.approx(cluster.mass * exits.min() / len(cluster.rows))
    assert not model.probabilities_[model.labels_ < 0].any()

    densest = np.empty(len(X))
    for cluster in (root, *descendants(root)):
        densest[cluster.rows] = exits[cluster.rows].min()
    assert_allclose(model.outlier_scores_, 1 - densest / exits)

    tree = model.condensed_tree_
    rows, clusters = tree[tree["child"] < len(X)], tree[tree["child"] >= len(X)]
    assert_allclose(rows["lambda_val"], 1 / exits[rows["child"]])
    expected = sorted((1 / c.birth, len(c.rows)) for c in descendants(root))
    assert sorted(clusters[["lambda_val", "child_size"]].tolist()) == expected
    sizes = np.bincount(tree["parent"], tree["child_size"])
    assert_array_equal(sizes[clusters["child"]], clusters["child_size"])


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("seed", range(3))
def test_equals_scikit_learn_where_no_edges_tie(selection, seed):
    """Without core distances, random points have no equal edges."""
    X = blobs(600, 2, seed) if seed else np.random.default_rng(0).normal(size=(300, 2))
    options = {"min_cluster_size": 10, "min_samples": 1, "store_centers": "both", **selection}
    ours = HDBSCAN(**options).fit(X)
    try:
        theirs = sklearn.cluster.HDBSCAN(copy=True, **options).fit(X)
    except TypeError:
        pytest.skip("scikit-learn fails when cluster_selection_epsilon merges clusters")
    assert_array_equal(canonical(ours.labels_), canonical(theirs.labels_))
    assert_allclose(ours.probabilities_, theirs.probabilities_)
    for centers in ("centroids_", "medoids_"):
        assert_allclose(*(np.sort(getattr(m, centers), axis=0) for m in (ours, theirs)))


def test_differs_from_scikit_learn_only_through_ties():
    X = blobs(2000, 4)
    ours, theirs = HDBSCAN(15).fit(X), sklearn.cluster.HDBSCAN(15, copy=True).fit(X)
    assert_allclose(ours.single_linkage_tree_[:, 2], theirs._single_linkage_tree_["value"])
    for cut in (0.4, 1.0, 2.0):
        assert_array_equal(*(canonical(m.dbscan_clustering(cut, 8)) for m in (ours, theirs)))
    heights, counts = np.unique(ours.single_linkage_tree_[:, 2], return_counts=True)
    differing = canonical(ours.labels_) != canonical(theirs.labels_)
    assert np.isin(ours.core_distances_[differing], heights[counts > 1]).all()


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_epsilon_undoes_the_splits_below_it(method):
    rng = np.random.default_rng(0)
    centers = np.repeat([0, 1, 3, 20, 21, 60], 30)
    X = (centers + rng.uniform(0, 0.1, len(centers)))[:, None]
    groups = {0.5: range(6), 1.5: [0, 0, 1, 2, 2, 3], 5: [0, 0, 0, 1, 1, 2], 99: [0] * 5 + [1]}
    for epsilon, expected in groups.items():
        model = HDBSCAN(20, 5, epsilon, cluster_selection_method=method)
        assert_array_equal(canonical(model.fit_predict(X)), np.repeat(expected, 30))


@pytest.mark.parametrize("shape", [blobs, lattice, piles])
@pytest.mark.parametrize("selection", SELECTIONS)
def test_fitted_rows_are_predicted_as_fitted(shape, selection):
    X = shape(700, 2)
    model = HDBSCAN(8, **selection).fit(X)
    assert_array_equal(model.predict(X, True), (model.labels_, model.probabilities_))


def test_predict_places_new_rows_and_rejects_far_ones():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=900)
    X = rng.normal(size=(900, 3)) + 15 * group[:, None]
    model = HDBSCAN(20).fit(X[:600])
    assert_array_equal(canonical(model.predict(X[600:])), canonical(group[600:]))
    labels, probabilities = model.predict([[0, 0, 0], [3, 0, 0], [0, 0, -99]], True)
    assert labels[0] == labels[1] != labels[2] == -1
    assert probabilities[0] > probabilities[1] > probabilities[2] == 0


@pytest.mark.parametrize("selection", SELECTIONS)
def test_recut_equals_a_refit(selection):
    X = blobs(900, 3)
    model = HDBSCAN(6, store_centers="centroid").fit(X)
    before = model.labels_.copy()
    recut = model.recut(25, **selection)
    refit = HDBSCAN(25, 6, store_centers="centroid", **selection).fit(X)
    assert recut.get_params() == refit.get_params()
    for name in [name for name in dir(refit) if name.endswith("_") and name[0] != "_"]:
        assert_array_equal(getattr(recut, name), getattr(refit, name), err_msg=name)
    assert_array_equal(recut.predict(X + 0.05), refit.predict(X + 0.05))
    assert_array_equal(model.labels_, before)
    with pytest.raises(ValueError, match="cannot change min_samples"):
        model.recut(min_samples=3)
    with pytest.raises(ValueError, match="changed since the fit"):
        model.set_params(metric="manhattan").recut(9)


def test_identical_rows_give_finite_scores():
    X = np.vstack([blobs(200, 2), np.full((10, 2), 30.0)])
    for rows in (X, piles(500, 2), np.ones((20, 2))):
        model = HDBSCAN(allow_single_cluster=True).fit(rows)
        for scores in (model.probabilities_, model.outlier_scores_, model.cluster_persistence_):
            assert ((scores >= 0) & (scores <= 1)).all()
    assert (HDBSCAN().fit(X).probabilities_[200:] == 1).all()


def test_precomputed_equals_the_points():
    X, new = blobs(400, 3), blobs(400, 3)[::5] + 0.2
    direct = HDBSCAN(8).fit(X)
    model = HDBSCAN(8, metric="precomputed").fit(pairwise(X))
    assert_array_equal(model.labels_, direct.labels_)
    assert_array_equal(model.predict(pairwise(new, X), True), direct.predict(new, True))

    graph = NearestNeighbors(n_neighbors=150).fit(X).kneighbors_graph(mode="distance")
    assert_array_equal(clone(model).fit_predict(graph), direct.labels_)


def test_a_cut_equals_dbscans_core_points():
    X = blobs(900, 2)
    flat = DBSCAN(0.25, min_samples=6).fit(X)
    cut = HDBSCAN(min_samples=6).fit(X).dbscan_clustering(0.25, 1)
    cores = flat.core_sample_indices_
    assert_array_equal(canonical(cut[cores]), canonical(flat.labels_[cores]))


def test_clumps_across_longitude_zero_and_on_the_pole():
    model = HDBSCAN(50, metric="haversine", store_centers="centroid").fit(sky(600))
    for start, center in enumerate([[0, 0], [np.pi / 2, 0]]):
        (label,) = set(model.labels_[start::3])
        assert label >= 0
        assert pairwise([center], model.centroids_[[label]], "haversine") < 0.005


def test_a_clump_across_the_face_of_a_box():
    rng = np.random.default_rng(0)
    X = (rng.normal(scale=0.1, size=(200, 2)) + np.repeat([[0, 5], [5, 5]], 100, axis=0)) % 10
    model = HDBSCAN(20, boxsize=10, store_centers="centroid").fit(X)
    assert_array_equal(canonical(model.labels_), np.repeat([0, 1], 100))
    assert pairwise([[0, 5]], model.centroids_, boxsize=10).min() < 0.05


def test_thousands_of_samples_in_a_core():
    X = blobs(6000, 15)
    cores = HDBSCAN(2500).fit(X).core_distances_
    assert_allclose(cores[::50], np.sort(pairwise(X[::50], X))[:, 2499], rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_cluster_size": 1}, "min_cluster_size must be at least 2"),
        ({"min_samples": 0}, "min_samples must be at least 1"),
        ({"min_samples": 10}, r"min_samples \(10\) must be at most"),
        ({"max_cluster_size": 0}, "max_cluster_size must be at least 1"),
        ({"cluster_selection_epsilon": -1}, "cluster_selection_epsilon must be at least 0"),
        ({"cluster_selection_method": "best"}, "use one of eom, leaf"),
        ({"alpha": 0}, "alpha must be"),
        ({"allow_single_cluster": "no"}, "must be True or False"),
        ({"metric": "precomputed", "store_centers": "both"}, "store_centers needs points"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        HDBSCAN(**options).fit(np.eye(9))
