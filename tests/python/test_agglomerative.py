"""`AgglomerativeClustering` against scikit-learn and SciPy."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster
from sklearn.neighbors import kneighbors_graph

import starfold
from oracles.clustering import canonical
from oracles.distances import pairwise
from oracles.samples import blobs
from starfold import AgglomerativeClustering, linkage
from starfold.cluster._linkage import METHODS

X, NEW = np.split(blobs(400, 3), [300])
SHARED = ["ward", "single", "complete", "average"]


def assert_matches_scikit_learn(data, **options):
    ours = AgglomerativeClustering(**options).fit(data)
    theirs = sklearn.cluster.AgglomerativeClustering(**options).fit(data)
    assert_array_equal(ours.labels_, canonical(theirs.labels_))
    assert_array_equal(ours.children_, np.sort(theirs.children_, axis=1))
    for name in ("n_clusters_", "n_leaves_", "n_connected_components_", "distances_"):
        assert hasattr(ours, name) == hasattr(theirs, name)
        assert_allclose(getattr(ours, name, 0), getattr(theirs, name, 0))


@pytest.mark.parametrize("method", SHARED)
class TestAgainstScikitLearn:
    def test_by_count_and_by_threshold(self, method):
        assert_matches_scikit_learn(X, linkage=method, n_clusters=7)
        assert_matches_scikit_learn(X, linkage=method, n_clusters=None, distance_threshold=2.5)

    @pytest.mark.kernels
    def test_connectivity(self, method):
        graph = partial(kneighbors_graph, n_neighbors=70)
        for given in (graph, graph(X).toarray()):
            assert_matches_scikit_learn(
                X, linkage=method, n_clusters=5, connectivity=given, compute_distances=True
            )

    @pytest.mark.filterwarnings("ignore:the number of connected components of the .* > 1")
    @pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
    def test_components_are_joined_with_a_warning(self, method):
        graph = kneighbors_graph(X, 2)
        with pytest.warns(UserWarning, match="joined at their nearest rows"):
            assert_matches_scikit_learn(
                X, linkage=method, connectivity=graph, compute_distances=True
            )


@pytest.mark.parametrize("connectivity", [None, kneighbors_graph(X, 70)])
def test_other_metrics_and_precomputed_distances(connectivity):
    options = {"linkage": "average", "connectivity": connectivity, "compute_distances": True}
    assert_matches_scikit_learn(X, metric="manhattan", **options)
    assert_matches_scikit_learn(pairwise(X), metric="precomputed", **options)


@pytest.mark.parametrize("method", METHODS)
def test_a_complete_graph_constrains_nothing(method):
    model = AgglomerativeClustering(linkage=method, connectivity=np.ones((100, 100)))
    assert_allclose(model.fit(NEW).linkage_matrix_, linkage(NEW, method))


@pytest.mark.parametrize("method", METHODS)
def test_cuts(method):
    model = AgglomerativeClustering(4, linkage=method).fit(X)
    merges = model.linkage_matrix_
    assert_array_equal(model.cut(4), model.labels_)
    assert [model.cut(count).max() + 1 for count in (1, 17, 300)] == [1, 17, 300]
    # Each height of the tree, so the cuts pass between the two merges of every inversion.
    assert np.any(np.diff(merges[:, 2]) < 0) == (method in ("centroid", "median"))
    for height in merges[200:, 2]:
        expected = fcluster(merges, np.nextafter(height, 0), "distance")
        assert_array_equal(model.cut(height=height), canonical(expected))


def test_new_rows_follow_the_nearest_fitted_row():
    distances = pairwise(NEW, X, "manhattan")
    model = AgglomerativeClustering(9, linkage="complete", metric="manhattan").fit(X)
    expected = model.labels_[distances.argmin(axis=1)]
    assert_array_equal(model.predict(NEW), expected)
    model.set_params(metric="precomputed").fit(pairwise(X, metric="manhattan"))
    assert_array_equal(model.predict(distances), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 301}, "n_samples=300"),
        ({"distance_threshold": 1.0}, "exactly one"),
        ({"n_clusters": None, "distance_threshold": np.nan}, "distance_threshold"),
        ({"memory": 1}, "memory must be a path"),
        ({"metric": "yule"}, "metric=.* is not supported"),
        ({"connectivity": np.eye(3)}, r"shape \(300, 300\)"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        AgglomerativeClustering(**options).fit(X)


def test_what_needs_other_input_is_refused():
    model = AgglomerativeClustering(metric="precomputed")
    with pytest.raises(TypeError, match="sparse distances"):
        model.fit(scipy.sparse.csr_array(pairwise(X)))
    with pytest.raises(ValueError, match="exactly one of n_clusters and height"):
        model.fit(pairwise(X)).cut()
    model.linkage_matrix_[5, 0] = 1e9
    with pytest.raises(ValueError, match="merge 5 of the hierarchy is not valid"):
        model.cut(3)
    with pytest.raises(ValueError, match="need the rows"):
        model.set_params(connectivity=np.ones((300, 300))).fit(pairwise(X))


def test_a_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models/format1_agglomerative.npz")
    assert model.predict([[1.5], [19.0], [50.0]]).tolist() == [0, 1, 2]
    assert model.cut(2).tolist() == [0, 0, 0, 0, 0, 0, 0, 1]
