"""`DivisiveClustering`: planted groups, and the definition of its tree."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage

import starfold
from oracles import samples
from oracles.clustering import canonical
from oracles.hierarchies import members, ward_distance
from starfold import DivisiveClustering

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("shape", [(600, 2), (40_000, 5), (3000, 101)])
@pytest.mark.parametrize("seed", range(2))
def test_recovers_nested_groups(shape, seed):
    """Two families of two pairs each, of unequal sizes."""
    rng = np.random.default_rng(seed)
    group = rng.choice(8, shape[0], p=np.arange(3, 11) / 52)
    rows = rng.normal(size=shape)
    for shift, gap in [(2, 800), (1, 120), (0, 16)]:
        directions = rng.normal(size=(4, shape[1]))
        directions *= gap / np.linalg.norm(directions, axis=1, keepdims=True)
        rows += (group >> shift & 1)[:, None] * directions[group >> shift + 1]
    model = DivisiveClustering(8, random_state=seed).fit(rows)
    assert_array_equal(model.labels_, canonical(group))
    for count in (2, 4, 8):
        assert_array_equal(model.cut(count), canonical(group // (8 // count)))


@pytest.mark.parametrize("columns", [1, 3, 19])
def test_heights_are_wards_distances_capped_by_the_parent(columns):
    rows = samples.blobs(300, columns)
    merges = DivisiveClustering(random_state=0).fit(rows).linkage_matrix_
    nodes, caps = members(merges), {598: np.inf}
    for i, (left, right, height, _) in reversed(list(enumerate(merges))):
        distance = ward_distance(rows[nodes[int(left)]], rows[nodes[int(right)]])
        assert_allclose(height, min(distance, caps[300 + i]))
        caps[left] = caps[right] = height


@pytest.mark.parametrize("sample", samples.SHAPES)
def test_a_fit_is_a_cut_of_the_whole_tree(sample):
    rows = sample(700, 3)
    whole = DivisiveClustering(1, random_state=1).fit(rows)
    assert is_valid_linkage(whole.linkage_matrix_)
    assert is_monotonic(whole.linkage_matrix_)
    distinct = len(np.unique(rows, axis=0))
    assert np.count_nonzero(whole.linkage_matrix_[:, 2]) == distinct - 1
    for count in (1, 2, 50, distinct, 700):
        model = DivisiveClustering(count, random_state=1).fit(rows)
        assert_array_equal(model.labels_, whole.cut(count))
        if count <= distinct:
            assert_array_equal(model.predict(rows), model.labels_)


@pytest.mark.parametrize("shape", [(30_000, 3), (1500, 300)])
@pytest.mark.parametrize("sample", samples.SHAPES)
def test_large_groups_that_are_split_together_leave_each_row_on_its_side(sample, shape):
    rows = sample(*shape)
    model = DivisiveClustering(20, n_init=6, random_state=0).fit(rows)
    assert_array_equal(model.predict(rows), model.labels_)
    assert_array_equal(model.cut(20), model.labels_)


def test_the_whole_tree_follows_the_seed_and_not_the_threads_or_units():
    rows = samples.lattice(40_000, 3)

    def tree(data=rows, seed=0, n_jobs=None):
        return DivisiveClustering(random_state=seed, n_jobs=n_jobs).fit(data).linkage_matrix_

    expected = tree(n_jobs=1)
    assert_array_equal(tree(n_jobs=3), expected)
    assert_array_equal(tree(rows + 2459000.5), expected)
    assert_array_equal(tree(rows * 2.0**-700), expected * [1, 1, 2.0**-700, 1])
    assert not np.array_equal(tree(seed=1), expected)


def test_a_tree_as_deep_as_its_rows():
    rows = 3.0 ** np.arange(-250, 250)[:, None]
    merges = DivisiveClustering(random_state=0).fit(rows).linkage_matrix_
    assert np.all(np.diff(merges[:, 2]) > 0)


def test_mistakes_are_named():
    rows = samples.blobs(20, 2)
    with pytest.raises(ValueError, match="n_samples=20"):
        DivisiveClustering(21).fit(rows)
    with pytest.raises(ValueError, match="n_init"):
        DivisiveClustering(n_init=0).fit(rows)
    model = DivisiveClustering(3).fit(rows)
    model._children[2] = 1
    with pytest.raises(ValueError, match="split 1 is not valid"):
        model.predict(rows)


def test_a_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models/format1_divisive.npz")
    assert model.predict([[1.5], [19.0], [50.0]]).tolist() == [0, 1, 2]
    assert model.cut(2).tolist() == [0, 0, 0, 0, 0, 0, 0, 1]
