"""`linkage` against SciPy and, where ties leave a choice, against the definition."""

import doctest
import subprocess
import sys

import astropy.units as u
import numpy as np
import pytest
import scipy.cluster.hierarchy as scipy_hierarchy
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from oracles import samples
from oracles.distances import pairwise
from oracles.hierarchies import replay
from oracles.samples import METRICS, blobs, lattice
from starfold import linkage
from starfold.cluster._linkage import METHODS

CENTERED = ["ward", "centroid", "median"]


def assert_same_tree(found, expected):
    assert_array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(found[:, 2], expected[:, 2], rtol=1e-10)


def assert_always_merges_the_nearest(merges, distances, method, rtol=1e-9):
    assert scipy_hierarchy.is_valid_linkage(merges)
    between, least = replay(merges, distances, method)
    assert_allclose(merges[:, 2], between, rtol=rtol)
    assert_allclose(merges[:, 2], least, rtol=rtol)
    assert method in ("centroid", "median") or np.all(np.diff(merges[:, 2]) >= 0)


def chain(rows, columns):
    """Ever wider gaps, so that only the first two groups are each other's nearest."""
    return np.outer(np.arange(rows) ** 2, np.ones(columns))


def closing_chain(rows, columns):
    """Ever narrower gaps, so that the nearest of the nearest lead through all the rows."""
    return chain(rows, columns)[::-1]


def hub(rows, columns):
    """Every row's nearest is the last."""
    return np.eye(rows, rows - 1)


@pytest.mark.kernels
@pytest.mark.parametrize("method", METHODS)
class TestEachMethod:
    @pytest.mark.parametrize(
        "shape", [(2, 3), (64, 1), (65, 2), (1100, 5), (600, 11), (500, 20), (130, 300)]
    )
    def test_rows_match_scipy(self, method, shape):
        rows = blobs(*shape)
        assert_same_tree(linkage(rows, method), scipy_hierarchy.linkage(rows, method))

    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_either_precision_and_distances_match_scipy(self, method, dtype):
        rows = blobs(257, 4).astype(dtype)
        assert_same_tree(linkage(rows, method), scipy_hierarchy.linkage(rows, method))
        distances = pdist(rows).astype(dtype)
        expected = scipy_hierarchy.linkage(distances, method)
        assert_same_tree(linkage(distances, method), expected)
        assert_same_tree(linkage(squareform(distances), method, "precomputed"), expected)

    @pytest.mark.parametrize("sample", [*samples.SHAPES, chain, closing_chain, hub])
    @pytest.mark.parametrize("columns", [1, 2, 12])
    def test_hard_samples_follow_the_definition(self, method, sample, columns):
        rows = sample(200, columns)
        rtol = 1e-2 if sample is samples.far_clumps else 1e-9  # A centre rounds as a row does.
        assert_always_merges_the_nearest(linkage(rows, method), pairwise(rows), method, rtol)
        assert_always_merges_the_nearest(linkage(pdist(rows), method), pairwise(rows), method)

    @pytest.mark.parametrize(("scale", "offset"), [(2.0**-600, 0), (2.0**480, 0), (1, 2459000.5)])
    @pytest.mark.parametrize("columns", [3, 40])
    def test_units_change_nothing(self, method, scale, offset, columns):
        rows = np.round(blobs(300, columns) * 2**24) / 2**24
        expected = linkage(rows, method) * [1, 1, scale, 1]
        assert_same_tree(linkage(rows * scale + offset, method), expected)
        assert_same_tree(linkage(pdist(rows) * scale, method), expected)

    def test_same_bits_at_any_thread_count(self, method):
        for data in (lattice(2500, 3), pdist(lattice(2100, 3))):
            assert_array_equal(linkage(data, method, n_jobs=1), linkage(data, method, n_jobs=3))

    def test_one_row_has_no_merges(self, method):
        assert linkage([[1.0, 2.0]], method).shape == (0, 4)
        assert linkage(np.empty(0), method).shape == (0, 4)


@pytest.mark.kernels
@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize("metric", METRICS)
def test_metrics(method, metric):
    options, sample = METRICS[metric]
    rows = sample(150)
    merges = linkage(rows, method, **options)
    assert_always_merges_the_nearest(merges, pairwise(rows, **options), method)


@pytest.mark.kernels
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e3), (1e-30, 0), (1e30, 0)])
def test_wards_float32_screen_hides_no_group(scale, offset):
    rows = blobs(1300, 16)
    rows[::3] = rows[::3] * scale + offset
    assert_same_tree(linkage(rows, "ward"), scipy_hierarchy.linkage(rows, "ward"))


@pytest.mark.parametrize("method", ["complete", "average", "ward"])
def test_data_too_large_for_the_chain_match_scipy(method):
    for data in (blobs(700, 200), pdist(blobs(2100, 3))):
        assert_same_tree(linkage(data, method), scipy_hierarchy.linkage(data, method))


@pytest.mark.kernels
@pytest.mark.parametrize("method", ["complete", "average"])
@pytest.mark.parametrize("sample", [lattice, samples.piles, chain])
def test_ties_in_stored_distances(method, sample):
    """A box, here too large to wrap anything, rules the chain out."""
    rows = sample(200, 2)
    rows = rows - rows.min()
    merges = linkage(rows, method, boxsize=1e9)
    assert_always_merges_the_nearest(merges, pairwise(rows), method)


def test_updates_shared_between_tasks_match_scipy():
    distances = pdist(blobs(2500, 3))
    assert_same_tree(linkage(distances, "median"), scipy_hierarchy.linkage(distances, "median"))


@pytest.mark.parametrize("sample", [samples.piles, lattice, chain])
def test_wards_heights_add_up_to_the_variance_of_many_rows(sample):
    rows = sample(60_000, 2)
    heights = linkage(rows, "ward")[:, 2]
    assert_allclose(np.sum(heights**2) / 2, len(rows) * rows.var(axis=0).sum())
    assert np.count_nonzero(heights) == len(np.unique(rows.view(complex))) - 1


def test_one_dimension_means_distances_unless_it_is_a_table():
    rows = blobs(10, 2)
    expected = linkage(rows)
    for data in (Table(rows), Table(rows).as_array(), rows.tolist(), pdist(rows).tolist()):
        assert_same_tree(linkage(data), expected)
    assert_same_tree(linkage(pdist(rows).astype(">f8") * u.pc), expected)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.ones(4), {}, "has 4 values"),
        ([1.0, -1.0, 1.0], {}, "between rows 0 and 2 is -1"),
        (np.ma.array([1.0, 1.0, 1.0], mask=[0, 0, 1]), {}, "between rows 1 and 2 is nan"),
        ([1.0, np.inf, 1.0], {"method": "average"}, "between rows 0 and 2 is inf"),
        (np.ones((3, 2)), {"metric": "precomputed"}, "must be square"),
        (np.ones((3, 2)), {"method": "wart"}, "method='wart'"),
        (np.ones((3, 2)), {"optimal_ordering": True}, "optimal_leaf_ordering"),
        *[(np.eye(3), {"method": m, "metric": "cosine"}, "Euclidean") for m in CENTERED],
        (np.eye(3), {"method": "ward", "boxsize": 2}, "no boxsize"),
    ],
)
def test_mistakes_are_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        linkage(data, **options)


def test_a_table_too_large_names_the_remedy():
    with pytest.raises(MemoryError, match=r"3000000 rows would take .* Ward and single"):
        linkage(np.zeros((3_000_000, 1), np.float32), "average")


def test_it_imports_numpy_only_and_its_example_holds():
    code = "import sys, starfold; starfold.linkage([1.0]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "astropy"} & set(modules)
    failed, attempted = doctest.testmod(sys.modules[linkage.__module__])
    assert (failed, attempted > 0) == (0, True)


def test_a_square_matrix_of_distances_taken_as_rows_draws_a_warning():
    with pytest.warns(UserWarning, match="precomputed"):
        linkage([[0, 1, 2], [1, 0, 3], [2, 3, 0]])
