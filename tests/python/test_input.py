import numpy as np
import pytest
import scipy.sparse
from astropy.table import Table
from numpy.testing import assert_array_equal

from starfold._input import as_distances, as_matrix


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_usable_array_is_not_copied(dtype):
    rows = np.ones((4, 3), dtype)
    assert np.shares_memory(as_matrix(rows).values, rows)
    assert np.shares_memory(as_distances(rows).values, rows)


@pytest.mark.parametrize(
    ("given", "kept"),
    [(">f4", "=f4"), ("f2", "=f4"), (">f8", "=f8"), ("i8", "=f8"), ("u1", "=f8"), ("?", "=f8")],
)
def test_precision_is_kept(given, kept):
    rows = np.ones((4, 2), given)
    assert as_matrix(rows).values.dtype == kept
    assert as_matrix(Table(rows)).values.dtype == kept


def test_a_table_gives_names_and_units():
    table = Table({"z": [0.1, 0.2], "flux": [[1, 2], [3, 4]]}, units={"flux": "Jy"})
    values, names, units = as_matrix(table)
    assert_array_equal(values, [[0.1, 1, 2], [0.2, 3, 4]])
    assert (names, units) == (["z", "flux[0]", "flux[1]"], ["", "Jy", "Jy"])


def test_a_mask_on_a_structured_array_is_kept():
    rows = np.ma.array([(1.0, -999.0)], mask=[(0, 1)], dtype=[("a", float), ("b", float)])
    with pytest.raises(ValueError, match="1 in column 'b'"):
        as_matrix(rows)


def test_an_unsorted_graph_is_left_as_it_was():
    graph = scipy.sparse.csr_array(([2.0, 0.0], [1, 0], [0, 2, 2]), shape=(2, 2))
    assert as_distances(graph).values.tolist() == [0, 2]
    assert graph.indices.tolist() == [1, 0]
