"""Fitted models over the partitions of Dask arrays, Dask data frames and files."""

import os
import warnings

import astropy.units as u
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn
from astropy.table import Table
from contract import CASES
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import starfold
from oracles.samples import blobs
from starfold import _core, _dispatch
from starfold._execution import Execution
from starfold.distributed import _gathering

pytestmark = pytest.mark.filterwarnings("ignore:the neighbour graph")

X = blobs(300, 3)
FITTED, NEW = X[:220], X[220:]
FRAME = pd.DataFrame(X, columns=list("abc"), index=np.arange(300) * 2)
CUTS = (0, 1, 49, 0, 30)


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


def uncomputed():
    def refuse(*_, **__):
        raise AssertionError("it was computed")

    return dask.config.set(scheduler=refuse)


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_method_is_lazy_and_right(case):
    case.skip_if_missing()
    target = case.target and case.target(FITTED)
    model = case.make().fit(FITTED, target)
    for name in sorted(filter(lambda name: hasattr(model, name), _dispatch._BY_ROW)):
        method = getattr(model, name)
        rows = model.transform(NEW) if name == "inverse_transform" else NEW
        try:
            expected = as_tuple(method(rows))
        except NotFittedError:  # An inverse that was not asked for.
            continue
        with uncomputed():
            lazy = as_tuple(method(da.from_array(rows, (CUTS, 2))))
        for promised, found, right in zip(lazy, dask.compute(*lazy), expected, strict=True):
            assert (promised.shape, promised.dtype) == (right.shape, right.dtype)
            np.testing.assert_equal(list(found), list(right))
    for name in () if case.target else _dispatch.TOTALS:
        if total := getattr(model, name, None):
            assert total(da.from_array(NEW, (CUTS, 2))) == pytest.approx(total(NEW))


def test_errors_and_weights_follow_their_rows():
    errors, weights = abs(X) / 9 + 0.1, np.arange(300) // 100
    model = starfold.ExtremeDeconvolution(2, random_state=0).fit(X)
    rows = da.from_array(X, 70)
    found = model.deconvolve(rows, X_err=da.from_array(errors, 110))
    np.testing.assert_equal(dask.compute(*found), model.deconvolve(X, X_err=errors))
    expected = model.score(X, None, weights, X_err=0.3)
    assert model.score(rows, None, weights, X_err=0.3) == pytest.approx(expected)
    expected = model.bic(X, weights, X_err=0.3)
    assert model.bic(rows, weights, X_err=0.3) == pytest.approx(expected, rel=1e-12)


def test_frames_pipelines_and_set_output():
    steps = starfold.ColumnScaler(), starfold.PCA(2), starfold.KMeans(3, random_state=0)
    model, frame = make_pipeline(*steps).fit(FRAME), dd.from_pandas(FRAME, npartitions=3)
    frame, kept = frame[frame.index.to_series() >= 250], FRAME.loc[250:]
    with uncomputed():
        labelled = frame.assign(label=model.predict(X=frame))
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(frame[["b", "a", "c"]])
    assert_array_equal(labelled.compute()["label"], model.predict(kept))
    with sklearn.config_context(transform_output="pandas"):
        expected = model[:2].transform(kept), model[0].transform(X)
        with uncomputed():
            found = model[:2].transform(frame), model[0].transform(da.from_array(X, 99))
    for lazy, right in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(lazy.compute(), right)


def test_a_catalog_is_converted_to_the_fitted_units(tmp_path):
    model = starfold.PCA(2).fit(Table(X, names=list("abc"), units=["km"] * 3))
    starfold.io.write(Table(X * 1000, names=list("abc"), units=["m"] * 3), tmp_path / "a.fits")
    found = model.transform(starfold.Catalog(tmp_path, piece_size=3000))
    assert found.numblocks == (3, 1)
    assert_allclose(found, model.transform(X), atol=1e-12)


def test_a_later_fit_does_not_change_a_lazy_result():
    model = starfold.KMeans(3, random_state=0).fit(X)
    expected, lazy = model.predict(X), model.predict(da.from_array(X, 99))
    model.fit(-X)
    assert_array_equal(lazy, expected)


def test_a_recipe_labels_a_frame():
    recipe = starfold.cluster_catalog(FRAME, "a,b,c", method="kmeans", n_clusters=3).recipe
    new = FRAME.assign(cluster="old")
    new.iloc[:100, 0], new.iloc[299, 1] = np.nan, -999
    with warnings.catch_warnings(action="ignore"):
        expected = starfold.apply_model(recipe, new)
        with uncomputed():
            lazy = starfold.apply_model(recipe, dd.from_pandas(new, chunksize=99))
        found = lazy.compute()
    assert list(found.columns) == expected.colnames
    assert found.dtypes.equals(lazy.dtypes)
    assert_array_equal(found.index, new.index)
    assert_array_equal(found["cluster"].fillna(-9), expected["cluster"].filled(-9))
    assert found["cluster"].isna().sum() == 101


def test_a_model_labels_a_catalog_or_an_array(tmp_path):
    model, table = starfold.KMeans(3, random_state=0).fit(FRAME), Table.from_pandas(FRAME)
    table["a"][:120], table["name"], table["flux"] = np.nan, FRAME.index.astype(str).tolist(), X
    table["id"] = np.ma.masked_greater(2**60 + np.arange(300), 2**60 + 290)
    starfold.io.write(table, tmp_path / "a.fits")
    lazy = starfold.apply_model(model, starfold.Catalog(tmp_path, piece_size=6000))
    assert lazy.npartitions > 2
    found = lazy.compute()
    assert found.dtypes.equals(lazy.dtypes)
    assert_array_equal(found.index, range(300))
    for name, column in starfold.apply_model(model, table).columns.items():
        assert [None if cell is pd.NA else cell for cell in found[name]] == [
            None if cell != cell else cell for cell in column.tolist()
        ]
    found = starfold.apply_model(model.fit(X), da.from_array(X, 99))
    assert_array_equal(found["cluster"], model.labels_)
    with pytest.raises(ValueError, match="more than one column named 'b'"):
        starfold.apply_model(model, FRAME[["a", "b", "b"]])


def test_arrays_keep_their_fields_and_units():
    records = Table.from_pandas(FRAME).as_array()
    model = starfold.PCA(2).fit(lazy := da.from_array(records, 99))
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert_array_equal(model.transform(lazy), expected := model.transform(FRAME))
    model.fit(da.from_array(X * u.km, 99, asarray=False))
    assert_allclose(model.transform(X * 1000 * u.m), expected, atol=1e-12)


def test_a_job_gathers_lazy_rows():
    found = starfold.prepare(dd.from_pandas(FRAME, npartitions=3), "a,b").points
    assert_array_equal(found, starfold.prepare(FRAME, "a,b").points)


def witness():
    """A model that tells, for each row, its process, its threads, and which copy of it this is."""

    class Witness(starfold.KMeans):
        def predict(self, X):
            copy = self._cache.setdefault("copy", int.from_bytes(os.urandom(4)))
            return np.tile([os.getpid(), self._execution().threads, copy], (len(X), 1))

    return Witness(1, n_jobs=8).fit(X)


def test_a_worker_gets_the_model_once_and_keeps_to_its_thread(client):
    seen = client.compute(witness().predict(da.from_array(X, 10))).result()
    processes, threads, copies = map(set, seen.T)
    assert os.getpid() not in processes
    assert (threads, len(copies)) == ({1}, len(processes))


def test_threads_share_the_cores():
    lazy = witness().predict(da.from_array(X, 1 + 300 // (2 * _core.default_threads())))
    assert set(lazy.compute(scheduler="threads")[:, 1]) == {1}
    assert Execution(8).threads == 8


@pytest.mark.parametrize("kind", [starfold.HDBSCAN, starfold.ClassicalMDS])
def test_other_fits_gather_the_rows_if_they_fit(kind, monkeypatch):
    model = kind().fit(dd.from_pandas(FRAME, npartitions=3))
    state = {name: value for name, value in vars(kind().fit(FRAME)).items() if name.endswith("_")}
    np.testing.assert_equal({name: getattr(model, name) for name in state}, state)
    monkeypatch.setattr(_gathering, "machine_memory", lambda: 2**34)
    with uncomputed(), pytest.raises(MemoryError, match=r"24,000\.0 GB\. Fit a sample"):
        kind().fit(da.zeros((10**12, 3), chunks=(10**11, 3)))
