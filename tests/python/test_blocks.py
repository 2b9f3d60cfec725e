"""Lazy inputs as blocks of rows, with what goes with each row."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import starfold
from starfold._input import read_matrix
from starfold.distributed._blocks import as_blocks

X = np.random.default_rng(0).normal(size=(60, 3))
FRAME = pd.DataFrame(X, columns=list("abc"))


@pytest.fixture(scope="module")
def lazies(tmp_path_factory):
    """Rows, and their first column, cut in every way."""
    path = tmp_path_factory.mktemp("blocks") / "a.fits"
    starfold.io.write(Table.from_pandas(FRAME), path)
    array, frame = da.from_array(X, ((0, 25, 0, 35, 0), 2)), dd.from_pandas(FRAME, npartitions=4)
    unknown, catalog = frame.to_dask_array(), starfold.Catalog(path, piece_size=500)
    return [
        (array, array[:, 0]),
        (frame, frame.a),
        (unknown, unknown[:, 0]),
        (catalog, catalog["a"]),
    ]


@pytest.mark.parametrize("kind", range(4))
def test_companions_follow_their_rows(lazies, kind):
    for errors, weights in [*lazies, (FRAME, list(X[:, 0]))]:
        cut = as_blocks(lazies[kind][0], X_err=errors, sample_weight=weights, X_cov=np.eye(3))
        blocks = [block for block in dask.compute(*cut.parts, scheduler="sync") if len(block.X)]
        np.testing.assert_array_equal(np.vstack([read_matrix(b.X).values for b in blocks]), X)
        for rows, per_row in blocks:
            values = read_matrix(rows).values
            np.testing.assert_array_equal(read_matrix(per_row["X_err"]).values, values)
            np.testing.assert_array_equal(per_row["sample_weight"], values[:, 0])
            np.testing.assert_array_equal(per_row["X_cov"], np.eye(3))


def test_a_companion_of_another_length_is_refused(lazies):
    with pytest.raises(ValueError, match="sample_weight has 59 rows, but X has 60"):
        as_blocks(lazies[1][0], sample_weight=X[1:, 0])


@pytest.mark.parametrize("hide", [lambda frame: frame, lambda frame: frame.clear_divisions()])
def test_as_many_partitions_need_not_be_the_same_ones(hide):
    rows, other = (hide(dd.from_pandas(FRAME, chunksize=size)) for size in (30, 50))
    for block in dask.compute(*as_blocks(rows, sample_weight=other.a).parts, scheduler="sync"):
        np.testing.assert_array_equal(block.per_row["sample_weight"], block.X.a)
    assert as_blocks(rows[["b", "c"]], sample_weight=abs(rows.a)).rows is None  # Not counted.


def test_the_rows_of_a_join_keep_their_weights():
    left, right = FRAME.assign(key=range(60)), pd.DataFrame({"key": range(60), "w": X[:, 0]})
    joined = dd.from_pandas(left, npartitions=6).merge(
        dd.from_pandas(right, npartitions=6), "inner"
    )
    cut = as_blocks(joined[["a", "b"]], sample_weight=joined.w)
    for block in dask.compute(*cut.parts, scheduler="threads", num_workers=4):
        np.testing.assert_array_equal(block.per_row["sample_weight"], block.X.a)
