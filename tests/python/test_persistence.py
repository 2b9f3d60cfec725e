from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import starfold
from oracles.distances import pairwise
from oracles.samples import blobs
from starfold import HDBSCAN, NearestNeighbors

#: Written once for each format version, from LINE, and never again.
STORED = Path(__file__).parent / "stored_models"
LINE = np.array([[0], [1], [2], [3], [20], [21], [22], [60.0]])
X = blobs(200, 2)


@pytest.fixture
def saved(tmp_path):
    starfold.save(HDBSCAN().fit(X), tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_models_of_format_1_open_whole():
    neighbors, dbscan, hdbscan = (
        starfold.load(STORED / f"format1_{name}.npz") for name in ("neighbors", "dbscan", "hdbscan")
    )
    assert neighbors.kneighbors([[19.0]], return_distance=False).tolist() == [[4, 5]]
    assert dbscan.labels_.tolist() == hdbscan.labels_.tolist() == [0, 0, 0, 0, 1, 1, 1, -1]
    for model in (dbscan, hdbscan):
        assert model.predict([[1.5], [21.2], [-40]]).tolist() == [0, 1, -1]
    assert hdbscan.recut(4).labels_.tolist() == [-1] * 8
    assert len(hdbscan.condensed_tree_) == 10
    for model in (neighbors, dbscan, hdbscan):
        refit = type(model)(**model.get_params()).fit(LINE)
        assert vars(model).keys() == vars(refit).keys()


def test_unusual_parameters_and_precomputed_distances_survive(tmp_path):
    model = NearestNeighbors(n_neighbors=np.int64(2), p=np.inf, boxsize=(9, 0), metric_params={})
    starfold.save(model, tmp_path / "unfitted")
    assert starfold.load(tmp_path / "unfitted").get_params() == model.get_params()

    model = NearestNeighbors(metric="precomputed").fit(pairwise(X))
    starfold.save(model, tmp_path / "precomputed")
    assert_array_equal(starfold.load(tmp_path / "precomputed").kneighbors(), model.kneighbors())


def test_a_failed_save_keeps_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(TypeError, match="cannot save StandardScaler"):
        starfold.save(make_pipeline(StandardScaler(), HDBSCAN()), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_model_that_would_not_open_is_not_saved(saved):
    model = starfold.load(saved)
    model.core_distances_ = model.core_distances_[1:]
    with pytest.raises(ValueError, match=r"cannot save the model: HDBSCAN\.core_distances_"):
        starfold.save(model, saved)
    assert len(starfold.load(saved).core_distances_) == len(X)


def test_attributes_set_by_hand_are_kept(tmp_path):
    fitted, bare = starfold.KMeans(3).fit(X), starfold.KMeans()
    for model in (fitted, bare):
        model.cluster_centers_, model.note = [[0, 0], [9, 9]], "by eye"
        starfold.save(model, tmp_path / "model")
        loaded = starfold.load(tmp_path / "model")
        assert (loaded.predict([[8, 8]]).tolist(), loaded.note) == ([1], "by eye")


def test_an_inconsistent_model_is_refused_by_the_core():
    model = HDBSCAN().fit(X)
    model.single_linkage_tree_[5, 0] = 1e9
    with pytest.raises(ValueError, match="merge 5 of the hierarchy"):
        model.recut(9)
    model.labels_ += 1000
    with pytest.raises(ValueError, match="not one of the model's clusters"):
        model.predict(X)


@pytest.mark.parametrize("name", ["kmeans", "minibatch", "fuzzy", "som"])
def test_stored_models_of_centres_open(name):
    model = starfold.load(STORED / f"format1_{name}.npz")
    assert model.cluster_centers_.ravel() == pytest.approx([1.5, 21, 60], abs=0.01)
    assert model.predict([[50], [0], [19]]).tolist() == [2, 0, 1]
    if name == "minibatch":
        assert model.partial_fit([[62]]).cluster_centers_[2, 0] == 61
    if name == "fuzzy":
        assert model.predict_proba([[40.5]])[0] == pytest.approx([1 / 9, 4 / 9, 4 / 9], abs=1e-3)
    if name == "som":
        assert model.quantization_error([[1], [22]]) == 0.75
