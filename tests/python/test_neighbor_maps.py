"""What t-SNE and UMAP must both do with awkward input."""

import numpy as np
import pytest
import scipy.sparse
import sklearn.manifold
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr

from oracles.samples import blobs
from starfold import TSNE, UMAP, trustworthiness

X = blobs(400, 6)


@pytest.fixture(params=[TSNE, UMAP])
def make(request):
    return lambda **settings: request.param(random_state=0, **settings)


def order_kept(rows, places):
    return spearmanr(pdist(rows[::5]), pdist(places[::5]))[0]


def strip():
    return np.random.default_rng(4).normal(size=(2000, 3)) * [10, 2, 1]


def test_a_fill_value_does_not_spoil_the_start(make):
    rows = strip()
    assert order_kept(rows, make().fit_transform(np.r_[rows, [[5, 1e30, 0]]])[:-1]) > 0.85


def test_a_structure_across_the_edge_of_a_box_stays_whole(make):
    rows = strip()
    assert order_kept(rows, make(boxsize=100).fit_transform(rows % 100)) > 0.85


def test_a_fill_value_among_the_neighbours_hides_no_others():
    rows = X[:80] * 1e-17
    places = TSNE(random_state=0).fit_transform(np.r_[rows, np.full((1, 6), 1e30)])
    assert trustworthiness(rows, places[:-1]) > 0.9


def test_zero_distances_between_different_rows_merge_nothing(make):
    distances = np.floor(cdist(X, X))
    distances[7] = distances[:, 7] = 0
    places = make(metric="precomputed").fit_transform(distances)
    assert len(np.unique(places, axis=0)) == len(np.unique(distances, axis=0))
    assert trustworthiness(X, places) > 0.8


@pytest.mark.parametrize("half", [np.triu, np.tril])
def test_half_a_matrix_or_an_empty_one_is_refused(make, half):
    model = make(metric="precomputed", init="random")
    with pytest.raises(ValueError, match="fill both halves"):
        model.fit(half(cdist(X, X)))
    with pytest.raises(ValueError, match="link no two rows"):
        model.fit(scipy.sparse.csr_array((400, 400)))


def test_few_rows_reach_scikit_learns_cost():
    samples = [np.random.default_rng(n).normal(size=(n, 5)) for n in (45, 50, 60, 80, 150)]
    ours, theirs = (
        np.mean([kind(random_state=0).fit(rows).kl_divergence_ for rows in samples])
        for kind in (TSNE, sklearn.manifold.TSNE)
    )
    assert ours < 1.05 * theirs


def test_a_very_wide_start_is_gathered():
    assert TSNE(init=X[:, :2] * 1e3).fit(X).kl_divergence_ < 1.2 * TSNE().fit(X).kl_divergence_
