"""What is true of every estimator. docs/estimators.md states the contract."""

import doctest
import inspect
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.utils
from astropy.table import MaskedColumn, QTable, Table
from astropy.utils.masked import Masked
from contract import CASES
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import starfold
from oracles.clustering import canonical
from oracles.samples import blobs, lattice, piles
from starfold import _execution

pytestmark = pytest.mark.filterwarnings("ignore:the neighbour graph")

# On a grid of 2^-10, so that float32 holds the values, and an offset rounds none of them.
X = np.round(blobs(900, 3) * 1024) / 1024
FITTED, HELD_OUT = X[:700], X[700:]
NAMES = ["ra", "dec", "plx"]


@pytest.fixture(params=CASES, ids=lambda case: case.id)
def case(request, monkeypatch):
    case, fit = request.param, request.param.kind.fit
    case.skip_if_missing()

    def fit_target(model, rows, y=None):
        return fit(model, rows, case.target(rows) if y is None else y)

    if case.target:
        monkeypatch.setattr(case.kind, "fit", fit_target)
    return case


def state(model):
    return {name: value for name, value in vars(model).items() if name.endswith("_")}


def placed(case, model, fitted=FITTED, new=HELD_OUT):
    return case.apply(model.fit(fitted), new)


def fitted_places(case, model, rows):
    if case.tolerance:
        return clone(model).fit_transform(rows)
    return getattr(model, "labels_", case.apply(model, rows))


def test_every_estimator_has_a_case():
    exported = [getattr(starfold, name) for name in starfold.__all__]
    estimators = {k for k in exported if inspect.isclass(k) and issubclass(k, BaseEstimator)}
    assert estimators == {case.kind for case in CASES}


class TestUnits:
    @pytest.mark.parametrize(("scale", "offset"), [(1e-17, 0), (1e42, 0), (1, 2459000.5)])
    def test_a_scale_or_an_offset_changes_nothing(self, case, scale, offset):
        moved = placed(case, case.make(scale), FITTED * scale + offset, HELD_OUT * scale + offset)
        case.assert_same(moved, placed(case, case.make()), scale)

    def test_new_rows_are_converted_to_the_fitted_units(self, case):
        model = case.make().fit(FITTED * u.deg)
        case.assert_same(case.apply(model, HELD_OUT * 60 * u.arcmin), placed(case, case.make()))
        with pytest.raises(ValueError, match="column 0 from kg to deg"):
            case.apply(model, HELD_OUT * u.kg)


def read_only(rows):
    rows = rows.copy()
    rows.flags.writeable = False
    return rows


def unaligned(rows):
    return np.frombuffer(b"\0" + rows.tobytes(), offset=1).reshape(rows.shape)


CONTAINERS = {
    "float32": lambda rows: rows.astype(np.float32),
    "big-endian": lambda rows: rows.astype(">f4"),
    "fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "unaligned": unaligned,
    "list": np.ndarray.tolist,
    "nothing masked": lambda rows: np.ma.array(rows, mask=False),
    "quantity": lambda rows: rows * u.pc,
    "structured": lambda rows: unstructured_to_structured(rows, names=NAMES),
    "table": lambda rows: Table(rows, names=NAMES, masked=True),
    "qtable": lambda rows: QTable(rows, names=NAMES, units=[u.deg, u.deg, u.mas]),
    "vector column": lambda rows: Table({"flux": rows}),
    "frame": lambda rows: pd.DataFrame(rows, columns=NAMES),
    "nullable frame": lambda rows: pd.DataFrame(rows, dtype="Float64"),
}
GAPS = np.zeros(FITTED.shape, dtype=bool)
GAPS[5:8, 1] = True
SENTINELS = np.where(GAPS, -999, FITTED)
WITH_GAPS = {
    "nan": (np.where(GAPS, np.nan, FITTED), "1"),
    "inf": (np.where(GAPS, np.inf, FITTED), "1"),
    "masked": (np.ma.array(SENTINELS, mask=GAPS), "1"),
    "masked integers": (np.ma.array(SENTINELS.astype(int), mask=GAPS), "1"),
    "masked quantity": (Masked(SENTINELS * u.pc, mask=GAPS), "1"),
    "list of masked rows": (list(np.ma.array(SENTINELS, mask=GAPS)), "1"),
    "table": (
        Table(list(map(MaskedColumn, np.ma.array(SENTINELS, mask=GAPS).T)), names=NAMES),
        "'dec'",
    ),
    "frame": (pd.DataFrame(FITTED, columns=NAMES, dtype="Float64").mask(GAPS), "'dec'"),
}


class TestInputs:
    @pytest.mark.parametrize("container", CONTAINERS)
    def test_containers(self, case, container):
        wrap = CONTAINERS[container]
        model = case.make().fit(wrap(FITTED))
        case.assert_same(case.apply(model, wrap(HELD_OUT)), placed(case, case.make()))

    def test_integers_and_memory_maps(self, case, tmp_path):
        rows = (FITTED * 1024).astype(np.int32)
        np.save(tmp_path / "rows.npy", rows)
        mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
        case.assert_same(
            placed(case, case.make(1024), mapped, HELD_OUT * 1024), placed(case, case.make()), 1024
        )

    def test_the_input_is_neither_changed_nor_relied_on(self, case):
        rows = FITTED.copy()
        model = case.make().fit(rows)
        assert_array_equal(rows, FITTED)
        rows[:] = 0
        assert_array_equal(
            case.apply(pickle.loads(pickle.dumps(model)), HELD_OUT), placed(case, case.make())
        )

    @pytest.mark.parametrize("container", WITH_GAPS)
    def test_gaps_are_handled_or_refused_by_column_and_count(self, case, container):
        rows, column = WITH_GAPS[container]
        if case.takes_gaps and container != "inf":
            with_nan = np.where(GAPS, np.nan, np.trunc(FITTED) if "int" in container else FITTED)
            expected = placed(case, case.make(), with_nan, with_nan)
            assert_array_equal(placed(case, case.make(), rows, rows), expected)
            return
        with pytest.raises(ValueError, match=f"3 in column {column}"):
            case.make().fit(rows)
        with pytest.raises(ValueError, match=f"3 in column {column}"):
            placed(case, case.make(), new=rows)

    def test_other_data_are_refused_by_name(self, case):
        with pytest.raises(ValueError, match="column 'name' must hold numbers"):
            case.make().fit(Table({"x": [1.0, 2.0], "name": ["Vega", "Deneb"]}))
        with pytest.raises(TypeError, match="sparse feature matrices"):
            case.make().fit(scipy.sparse.csr_array(FITTED))

    def test_feature_names(self, case):
        table = Table(FITTED, names=NAMES)
        model = case.make().fit(table)
        assert model.feature_names_in_.tolist() == NAMES
        with pytest.raises(ValueError, match="feature names should match"):
            case.apply(model, table[NAMES[::-1]])
        assert not hasattr(model.fit(FITTED), "feature_names_in_")


@pytest.mark.kernels
class TestRepeatability:
    @pytest.mark.parametrize("sample", [blobs, lattice])
    def test_same_bits_at_any_thread_count(self, case, sample):
        rows = sample(case.most_rows, 4)
        one, many = (case.make(n_jobs=n_jobs).fit(rows) for n_jobs in (1, 5))
        assert_equal(state(one), state(many))
        assert_array_equal(case.apply(one, rows + 0.5), case.apply(many, rows + 0.5))

    @pytest.mark.parametrize("sample", [blobs, lattice])
    def test_a_row_does_not_depend_on_the_others(self, case, sample):
        rows = sample(900, 3)
        model = case.make(2).fit(rows[:700])
        one_by_one = np.concatenate([case.apply(model, [row]) for row in rows[700:]])
        assert_array_equal(one_by_one, case.apply(model, rows[700:]))

    @pytest.mark.parametrize("sample", [blobs, lattice, piles])
    @pytest.mark.parametrize("case", [c for c in CASES if c.order_free], ids=lambda c: c.id)
    def test_the_partition_does_not_depend_on_the_row_order(self, case, sample):
        rows, order = sample(5000, 3), np.random.default_rng(0).permutation(5000)
        labels = case.make(2).fit_predict(rows)
        assert labels.max() > 0
        assert_array_equal(
            canonical(case.make(2).fit_predict(rows[order])), canonical(labels[order])
        )


class TestNewData:
    def test_fitted_and_slightly_moved_rows_stay_where_they_were(self, case):
        model = case.make().fit(X)
        where = case.apply(model, X)
        case.assert_same(where, fitted_places(case, model, X))
        moved = case.apply(model, X + np.random.default_rng(0).normal(scale=1e-4, size=X.shape))
        reach = 0.01 * np.ptp(where) if case.tolerance else 0
        assert np.mean(abs(moved - where) <= reach) > 0.99

    def test_identical_rows_share_a_place(self, case):
        twice = np.vstack([FITTED, FITTED])
        where = fitted_places(case, case.make().fit(twice), twice)
        assert_array_equal(where[:700], where[700:])

    def test_an_unfitted_model_says_so(self, case):
        with pytest.raises(NotFittedError):
            case.apply(case.make(), X)


def fit_and_place(case):
    rows = blobs(case.most_rows // 2, 3)
    return placed(case, case.make(n_jobs=2), rows, rows + 0.1)


def do_long_work(case, **settings):
    """A minute or so of it: no tree helps in this many independent columns."""
    rows = np.random.default_rng(0).standard_normal(case.slow_shape, np.float32)
    placed(case, case.make(5, n_jobs=2, **case.slow | settings), rows, rows)


class TestProcess:
    @pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
    def test_works_again_in_a_forked_child(self, case):
        expected = fit_and_place(case)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_array_equal(pool.apply_async(fit_and_place, [case]).get(timeout=60), expected)

    def test_several_threads_share_a_model(self, case):
        expected, model = placed(case, case.make()), case.make().fit(FITTED)
        with ThreadPoolExecutor(4) as pool:
            shared = pool.map(lambda _: case.apply(model, HELD_OUT), range(8))
            apart = pool.map(lambda _: placed(case, case.make()), range(8))
            for answer in [*shared, *apart]:
                assert_array_equal(answer, expected)

    def test_ctrl_c_stops_long_work(self, case, monkeypatch):
        """Another thread sends the signal, which it can only do while the GIL is released."""
        fractions, started = [], threading.Event()

        def report(self, stage, fraction):
            if stage != "Indexing":
                fractions.append(fraction)
                started.set()

        def interrupt():
            if started.wait(timeout=60):
                os.kill(os.getpid(), signal.SIGINT)

        monkeypatch.setattr(_execution.Execution, "report", report)
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            do_long_work(case)
        assert len(fractions) < 60  # Of the thousand or so that the whole work would report.
        assert len(placed(case, case.make())) == len(HELD_OUT)

    @pytest.mark.parametrize("verbose", [False, True])
    def test_long_work_shows_a_bar_if_verbose(self, case, verbose, monkeypatch, capsys):
        def draw_once(self, stage, fraction, draw=_execution.Execution.report):
            draw(self, stage, fraction)
            raise InterruptedError

        monkeypatch.setattr(_execution, "_QUIET_SECONDS", 0)
        monkeypatch.setattr(_execution.Execution, "report", draw_once)
        with pytest.raises(InterruptedError):
            do_long_work(case, verbose=verbose)
        assert ("%|" in capsys.readouterr().err) == verbose

    def test_a_failed_fit_leaves_the_previous_one(self, case):
        model = case.make().fit(Table(FITTED, names=NAMES))
        before, expected = pickle.dumps(state(model)), case.apply(model, HELD_OUT)
        for bad in (np.full((50, 2), np.nan), np.full((50, 2), 1e300)):
            with pytest.raises(ValueError, match="column 0"):
                model.fit(bad)
        assert pickle.dumps(state(model)) == before
        assert_array_equal(case.apply(model, HELD_OUT), expected)

    @pytest.mark.parametrize("rows", [np.zeros((50, 2)), np.eye(50), np.full((50, 2), 5e-324)])
    @pytest.mark.filterwarnings("ignore:.*too few distinct")
    def test_degenerate_data_give_an_answer(self, case, rows):
        rows = rows[:, : case.most_columns]
        where = placed(case, case.make(), rows, rows)
        assert (len(where), np.isfinite(where).all()) == (50, True)


class TestLasting:
    def test_saved_and_pickled_models_are_whole(self, case, tmp_path):
        model = case.make().fit(QTable(FITTED, names=NAMES, units=[u.deg, u.deg, u.mas]))
        expected = case.apply(model, HELD_OUT)
        starfold.save(model, tmp_path / "model")
        for copy in (starfold.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
            assert type(copy) is case.kind
            assert_equal(copy.__getstate__(), model.__getstate__())
            assert_array_equal(case.apply(copy, HELD_OUT), expected)

    def test_a_pipeline_saves(self, case, tmp_path):
        starfold.save(make_pipeline("passthrough", case.make()).fit(FITTED), tmp_path / "model")
        loaded = starfold.load(tmp_path / "model")
        assert_array_equal(case.apply(loaded[-1], HELD_OUT), placed(case, case.make()))


class TestFittingIn:
    @parametrize_with_checks(
        [case.kind(**case.checked) for case in CASES if find_spec(case.needs)],
        expected_failed_checks=lambda model: next(
            case.expected_failures
            for case in CASES
            if repr(model) == repr(case.kind(**case.checked))
        ),
    )
    @pytest.mark.filterwarnings("ignore:.*too few distinct")
    def test_scikit_learns_checks(self, estimator, check):
        check(estimator)

    def test_takes_scikit_learns_parameters_and_defaults(self, case):
        peer = dict(sklearn.utils.all_estimators()).get(case.name)
        ours = case.kind().get_params()
        assert ours["n_jobs"] is None
        if peer:
            theirs = {
                k: v for k, v in peer().get_params().items() if v not in ("warn", "deprecated")
            }
            if "reg_covar" in theirs:  # A regulariser follows the scale of the data.
                theirs["reg_covar"] = "auto"
            if case.name == "TSNE":  # "barnes_hut" always means Barnes-Hut.
                theirs["method"] = "auto"
            assert theirs.items() <= ours.items()

    def test_a_clone_is_unfitted(self, case):
        copy = clone(case.make().fit(FITTED))
        assert copy.get_params() == case.make().get_params()
        assert not state(copy)

    def test_the_docstring_names_each_parameter_and_its_example_holds(self, case):
        assert [name for name in case.kind().get_params() if name not in case.kind.__doc__] == []
        failed, attempted = doctest.testmod(sys.modules[case.kind.__module__])
        assert (failed, attempted > 0) == (0, True)
