"""Fits of lazy rows, against the same fits in memory."""

import os
import pickle
import signal
import sys
import threading

import numpy as np
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import starfold

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS = 3000
CUTS = (0, 700, 1, 0, 1800, 37, 462, 0)
RANDOM = np.random.default_rng(0)
# Sorted by cluster, so that no partition is like another.
X = RANDOM.normal(size=(ROWS, 3)) + np.repeat(RANDOM.normal(0, 3, (4, 3)), ROWS // 4, axis=0)
WEIGHTS = RANDOM.uniform(size=ROWS) * (np.arange(ROWS) > 700)  # Two partitions have none.
SIGMAS = RANDOM.uniform(0.1, 0.6, X.shape)
COVARIANCES = SIGMAS[:, :, None] * (0.7 * np.eye(3) + 0.3) * SIGMAS[:, None]
GAPPY = np.where(RANDOM.uniform(size=X.shape) < 0.05, np.nan, X)
UNITS = X * [1, 1e3, 1e-2]


def cut(rows, cuts=CUTS):
    return da.from_array(rows, (cuts, *rows.shape[1:]), name=False)


def seeded(kind, *arguments, **options):
    return getattr(starfold, kind)(*arguments, random_state=1, **options)


def assert_same_fit(lazy, whole, tolerance):
    names = [name for name in vars(whole) if name.endswith("_")]
    assert sorted(names) == sorted(name for name in vars(lazy) if name.endswith("_"))
    for name in names:
        ours, theirs = getattr(lazy, name), getattr(whole, name)
        if theirs is None or name == "feature_names_in_":
            assert_array_equal(ours, theirs)
        else:
            theirs = np.asarray(theirs, float)
            slack = tolerance * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            assert_allclose(np.asarray(ours, float), theirs, rtol=0, atol=slack, err_msg=name)


def compare(model, rows, tolerance=1e-9, cuts=CUTS, **per_row):
    lazy = clone(model).fit(cut(rows, cuts), **{k: cut(v, cuts) for k, v in per_row.items()})
    assert_same_fit(lazy, clone(model).fit(rows, **per_row), tolerance)
    return lazy


@pytest.fixture
def in_process():
    with dask.config.set(scheduler="sync"):
        yield


FAMILIES = {
    "kmeans": (seeded("KMeans", 4, max_iter=5), X, {"sample_weight": WEIGHTS}),
    "fuzzy": (seeded("FuzzyCMeans", 4, n_init=1, max_iter=4), X, {"sample_weight": WEIGHTS}),
    "gaussian": (seeded("GaussianMixture", 2), UNITS, {"sample_weight": WEIGHTS}),
    "deconvolution": (seeded("ExtremeDeconvolution", 2, max_iter=4), GAPPY, {"X_cov": COVARIANCES}),
    "map": (seeded("SelfOrganizingMap", (3, 4), max_iter=4), GAPPY, {"X_err": SIGMAS}),
    "pca": (seeded("PCA", 2), X, {}),
    "weighted pca": (seeded("PCA", 1, max_iter=4), GAPPY, {"X_err": SIGMAS}),
}
OPTIONS = {
    "random rows": (seeded("KMeans", 5, init="random", n_init=2), X, {"sample_weight": WEIGHTS}),
    "until no row moves": (seeded("KMeans", 3, tol=0), X, {}),
    "empty clusters": (seeded("KMeans", 4, init=X[:4] + np.c_[[0, 0, 99, 200]]), X, {}),
    "few rows with weight": (seeded("KMeans", 4), X, {"sample_weight": 1.0 * (WEIGHTS > 0.999)}),
    "fuzzifier": (seeded("FuzzyCMeans", 3, 1.5, tol=1e-3), X, {}),
    "bayesian": (seeded("BayesianGaussianMixture", n_components=2, max_iter=3), X, {}),
    "background": (seeded("GaussianMixture", 2, background=True, max_iter=5), X, {}),
    "shares": (seeded("GaussianMixture", 2, init_params="random", covariance_type="tied"), X, {}),
    "seeds": (seeded("GaussianMixture", 4, init_params="k-means++", max_iter=5), UNITS, {}),
    "means": (seeded("GaussianMixture", 2, means_init=UNITS[[0, -1]]), UNITS, {}),
    "constant": (seeded("GaussianMixture", 2, covariance_type="diag"), X * [1, 1, 0], {}),
    "small weights": (seeded("GaussianMixture", 2), X, {"sample_weight": WEIGHTS / ROWS}),
    "sigmas": (seeded("ExtremeDeconvolution", 3, max_iter=3), UNITS, {"X_err": SIGMAS}),
    "no errors": (seeded("ExtremeDeconvolution", 3), X, {"X_err": 0 * SIGMAS}),
    "chain": (seeded("SelfOrganizingMap", (7, 1), max_iter=12), X, {"sample_weight": WEIGHTS}),
    "random map": (seeded("SelfOrganizingMap", (3, 3), init="random", max_iter=3), GAPPY, {}),
    "gaps": (seeded("PCA", 1, max_iter=3), GAPPY, {}),
    "share of variance": (seeded("PCA", 0.9), X, {}),
    "incremental": (starfold.IncrementalPCA(2), X, {}),
    "scaler": (starfold.ColumnScaler("errors", clip=2), GAPPY, {"X_err": SIGMAS}),
    "forest": (seeded("IsolationForest", contamination=0.013), GAPPY, {"sample_weight": WEIGHTS}),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_cluster_gives_the_fit_in_memory_and_the_bits_of_one_process(client, name):
    model, rows, per_row = FAMILIES[name]
    on_workers = clone(model).fit(cut(rows), **{k: cut(v) for k, v in per_row.items()})
    assert_same_fit(on_workers, clone(model).fit(rows, **per_row), 1e-9)
    with dask.config.set({"starfold.fit-memory": 0, "scheduler": "sync"}):
        streamed = clone(model).fit(cut(rows), **per_row)
    assert pickle.dumps(streamed) == pickle.dumps(on_workers)


@pytest.mark.parametrize("name", OPTIONS)
def test_options_give_the_fit_in_memory(in_process, name):
    model, rows, per_row = OPTIONS[name]
    compare(model, rows, **per_row)


@pytest.mark.parametrize("name", ["kmeans", "gaussian", "map", "pca"])
@pytest.mark.parametrize("change", ["offset", "tiny"])
def test_float32_in_any_units(in_process, name, change):
    model = FAMILIES[name][0]
    rows = (X + 60000 if change == "offset" else X * 1e-17).astype(np.float32)
    compare(model, rows, 1e-5 if name == "gaussian" else 1e-9)


@pytest.mark.parametrize(
    ("rows", "options", "dtype", "tolerance"),
    [
        (1200, {"n_components": 3}, np.float32, 1e-4),
        (1200, {"n_components": 3, "svd_solver": "arpack"}, np.float64, 1e-8),
        (1200, {"n_components": 3, "svd_solver": "full"}, np.float64, 1e-8),
        (40, {"n_components": 5}, np.float64, 1e-8),
    ],
)
def test_wide_pca(in_process, rows, options, dtype, tolerance):
    random = np.random.default_rng(1)
    spectra = random.normal(size=(rows, 5)) * [9, 7, 5, 3, 2] @ random.normal(size=(5, 1010))
    spectra = (spectra + random.normal(100, 1, spectra.shape)).astype(dtype)
    compare(starfold.PCA(**options), spectra, tolerance, (7, 0, rows - 17, 10))


@pytest.mark.parametrize("kind", ["KMeans", "GaussianMixture"])
def test_the_default_start_finds_a_small_cluster_in_one_partition(in_process, kind):
    random = np.random.default_rng(2)
    rows = random.normal(size=(60_000, 2)) + np.repeat([[0, 0], [9, 0]], 30_000, axis=0)
    rows[41_000:41_012] += [0, 900]
    labels = compare(seeded(kind, 3), rows, cuts=(5000,) * 12).predict(rows)
    assert sorted(np.bincount(labels))[0] == 12


def test_any_number_of_threads_gives_the_same_bits(monkeypatch, in_process):
    fits = []
    for threads in (1, 3, 16):
        monkeypatch.setattr(starfold._core, "default_threads", lambda count=threads: count)
        fits.append(seeded("KMeans", 4, max_iter=3).fit(cut(X, (100,) * 30)).cluster_centers_)
    assert_array_equal(fits[0], fits[1])
    assert_array_equal(fits[0], fits[2])


def test_the_forest_samples_all_partitions_and_flags_the_share_asked_for(in_process):
    rows = np.random.default_rng(3).normal(size=(40_000, 2))
    rows[30_000:] += 20
    forest = seeded("IsolationForest", n_estimators=20, contamination=0.0013)
    scores = forest.fit(cut(rows, (10_000,) * 4)).score_samples(rows)
    assert forest.offset_ == pytest.approx(np.percentile(scores, 0.13), abs=1e-15)
    usual = clone(forest).fit(rows).score_samples(rows)
    for group in np.split(np.arange(len(rows)), [30_000]):
        assert scores[group].mean() == pytest.approx(usual[group].mean(), abs=0.03)


def test_frames_pipelines_and_saving(in_process, tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    lazy = dd.from_pandas(frame, npartitions=3)
    steps = starfold.ColumnScaler(), starfold.PCA(2), seeded("KMeans", 4, max_iter=3)
    pipeline = make_pipeline(*steps).set_output(transform="pandas")
    labels = pipeline.fit_predict(lazy)
    assert dask.is_dask_collection(labels)
    expected = clone(pipeline).fit_predict(frame)
    assert_array_equal(labels, expected)
    starfold.save(pipeline, tmp_path / "model.npz")
    loaded = starfold.load(tmp_path / "model.npz")
    assert_array_equal(loaded.predict(frame), expected)
    assert not hasattr(loaded[-1], "labels_")


@pytest.mark.parametrize("name", ["fuzzy", "map", "forest"])
def test_models_are_saved_without_their_rows(in_process, tmp_path, name):
    model = clone((FAMILIES | OPTIONS)[name][0]).fit(cut(X))
    starfold.save(model, tmp_path / "model.npz")
    assert_array_equal(starfold.load(tmp_path / "model.npz").predict(X), model.predict(X))


def test_files(in_process, tmp_path):
    table = Table(X, names=["a", "b", "c"], units=["mas", "deg", "mag"])
    for i, part in enumerate(np.split(np.arange(ROWS), [900, 1000])):
        table[part].write(tmp_path / f"{i}.fits")
    model = seeded("SelfOrganizingMap", (2, 3), max_iter=3)
    places = model.fit_transform(starfold.io.Catalog(tmp_path, piece_size=20_000))
    assert_same_fit(model, whole := clone(model).fit(table), 1e-9)
    assert_array_equal(places, whole.transform(table))
    assert model._columns == whole._columns


def test_bad_input_is_named(in_process):
    frame = pd.DataFrame(X.copy(), columns=["a", "b", "c"])
    frame.loc[[5, 1500, 2999], "b"] = np.nan
    lazy = dd.from_pandas(frame, npartitions=3)
    for model in (starfold.KMeans(), starfold.GaussianMixture(), starfold.IncrementalPCA()):
        with pytest.raises(ValueError, match=r"NaN.*3 in column 'b'"):
            model.fit(lazy)
    with pytest.raises(ValueError, match="infinite values: 3 in column 'b'"):
        starfold.PCA().fit(lazy.fillna(np.inf))
    with pytest.raises(ValueError, match="0 sample"):
        starfold.KMeans().fit(lazy[lazy.a > 99])
    with pytest.raises(ValueError, match="all zero"):
        starfold.KMeans().fit(cut(X), sample_weight=cut(0 * WEIGHTS))
    with pytest.raises(ValueError, match=r"partition 4: weights must be from 0"):
        starfold.KMeans().fit(cut(X), sample_weight=np.where(np.arange(ROWS) == 900, -1, 1))
    with pytest.raises(ValueError, match=r"partition \d: the covariance of row"):
        starfold.ExtremeDeconvolution().fit(cut(X), X_cov=cut(-COVARIANCES))
    with pytest.raises(ValueError, match="pass errors by name"):
        starfold.PCA().fit(cut(X), cut(SIGMAS))


@pytest.mark.parametrize(
    ("kind", "memory", "readings"),
    [("KMeans", "1MB", 1), ("KMeans", "80kB", 2), ("PCA", 0, 1), ("KMeans", "70kB", None)],
)
def test_rows_are_read_again_only_if_they_do_not_fit(in_process, kind, memory, readings):
    sizes = []
    rows = cut(X).map_blocks(lambda block: sizes.append(len(block)) or block, meta=X[:0])
    with dask.config.set({"starfold.fit-memory": memory}):  # X takes 72 kB.
        seeded(kind, 3).fit(rows)
    assert sizes.count(1800) == readings if readings else sizes.count(1800) > 5


def test_arrays_need_no_distributed(in_process, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed.system", None)
    compare(seeded("KMeans", 2, max_iter=1), X, cuts=(ROWS,))


def during_step(monkeypatch, step, action):
    from starfold.distributed._parts import Parts

    ask, steps = Parts.ask, iter(range(1, 10**6))

    def spy(*arguments):
        if next(steps) == step:
            action()
        return ask(*arguments)

    monkeypatch.setattr(Parts, "ask", spy)


def test_a_lost_worker_changes_nothing(client, monkeypatch):
    model = seeded("KMeans", 4, max_iter=3)
    expected = clone(model).fit(cut(X)).cluster_centers_
    process = next(iter(client.run(os.getpid).values()))
    during_step(monkeypatch, 5, lambda: os.kill(process, signal.SIGKILL))
    assert_array_equal(model.fit(cut(X)).cluster_centers_, expected)
    client.wait_for_workers(2, timeout=120)
    assert process not in client.run(os.getpid).values()


def test_ctrl_c_stops_a_fit(client, monkeypatch):
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals reach only the main thread")
    model = seeded("GaussianMixture", 4, tol=0, max_iter=300)
    during_step(monkeypatch, 3, threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start)
    with pytest.raises(KeyboardInterrupt):
        model.fit(cut(X))
    assert not hasattr(model, "means_")
