"""Every estimator gives a right answer or a clear error, whatever its rows and parameters."""

import inspect
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from contract import CASES
from edges.answers import (
    assert_answers,
    assert_fitted,
    assert_numbers,
    assert_works,
    can_invert,
    methods,
)
from edges.inputs import ROWS, SCALES, hostile_arguments, hostile_rows
from edges.trials import ROW_CAUSES, WIDE, Trial, assert_no_faults, naming, pytestmark, some  # noqa: F401

import starfold
from oracles.samples import blobs

#: Settings that take an estimator down another path than its case in the contract does.
PATHS = {
    "NearestNeighbors": [{"metric": "cosine"}, {"boxsize": 30}],
    "DBSCAN": [{"eps": "auto"}],
    "HDBSCAN": [{"store_centers": "both", "metric": "manhattan"}],
    "AgglomerativeClustering": [{"linkage": k} for k in ("average", "centroid", "single")],
    "GaussianMixture": [{"covariance_type": "spherical", "background": True}],
    "ExtremeDeconvolution": [{"covariance_type": "diag"}],
    "ColumnScaler": [{"method": "zscore"}],
    "IsolationForest": [{"oblique": True}],
    "OutlierDetector": [
        {"method": method, "method_params": None}
        for method in ("lof", "gmm", "dbscan", "hdbscan", "som", "pca", "autoencoder")
    ],
    "PCA": [{"svd_solver": "randomized", "whiten": True}],
    "MDS": [{"metric_mds": False}],
    "KernelPCA": [
        {"kernel": "poly", "fit_inverse_transform": True},
        {"n_landmarks": 20, "random_state": 0},
        {"kernel": "linear"},
    ],
    "Isomap": [{"n_landmarks": 20}],
    "ClassicalMDS": [{"metric": "chebyshev"}],
    "LocallyLinearEmbedding": [{"method": "modified"}, {"method": "ltsa"}],
    "TSNE": [{"method": "exact"}],
    "UMAP": [{"init": "spectral", "a": 1.5, "b": 0.9}],
}
UNIT_POWERS = {"svd_solver=randomized": 0, "metric_mds=False": 0, "kernel=linear": 1}
VARIANTS = [
    replace(
        case,
        settings=case.settings | path,
        lengths=tuple(set(case.lengths) - set(path)) + ("boxsize",) * ("boxsize" in path),
        unit_power=UNIT_POWERS.get(variant, case.unit_power),
        variant=variant,
    )
    for case in CASES
    for path in PATHS.get(case.id, ())
    for variant in ["{}={}".format(*next(iter(path.items())))]
]
#: Good values of the arguments that come with rows, and of the parameters that are arrays.
PER_ROW = {
    "sample_weight": 1 + ROWS[:, 0] ** 2,
    "y": ROWS[:, 0] - ROWS[:, 1],
    "y_err": np.full(len(ROWS), 0.1),
    "X_err": 0.1 + 0.01 * abs(ROWS),
    "X_cov": np.tile(0.01 * np.eye(3) + 0.001, (len(ROWS), 1, 1)),
    "init": ROWS[:, :2],
    "values": ROWS[:, 0],
}
ARRAYS = {
    "boxsize": np.full(3, 30),
    "weights_init": np.full(4, 0.25),
    "means_init": ROWS[:4],
    "precisions_init": np.tile(np.eye(3), (4, 1, 1)),
    "mean_prior": np.ones(3),
    "covariance_prior": np.eye(3),
}
APPLIED = ("score_samples", "transform", "predict", "kneighbors")


@pytest.fixture(params=CASES + VARIANTS, ids=lambda case: case.id)
def case(request):
    request.param.skip_if_missing()
    return request.param


def fit(case, rows=ROWS, settings=(), scale=1, **arguments):
    if case.target:
        arguments.setdefault(
            "y", np.resize(PER_ROW["y"], len(rows) if hasattr(rows, "__len__") else 1)
        )
    return case.make(scale, **{"n_jobs": 1} | dict(settings)).fit(rows, **arguments)


def fitted_rows(case):
    def run(rows):
        assert_works(fit(case, rows), rows)

    return [Trial(name, partial(run, rows), ROW_CAUSES) for name, rows in hostile_rows().items()]


def new_rows(case):
    model = fit(case)
    given = dict.fromkeys(methods(model), ROWS)
    if can_invert(model):
        given["inverse_transform"] = np.asarray(model.transform(ROWS), float)
    if case.target:
        del given["score"]  # It is scikit-learn's.
    return [
        Trial(f"{method}({name})", partial(assert_answers, model, method, rows), ROW_CAUSES)
        for method, good in given.items()
        for name, rows in hostile_rows(good).items()
    ]


def scales(case):
    """Which must change no answer."""

    def run(kind, power):
        rows, scale = np.ldexp(ROWS, power).astype(kind), 2.0**power
        model = fit(case, rows, scale=scale)
        assert_works(model, rows)
        case.assert_same(case.apply(model, rows), expected, scale)

    expected = case.apply(fit(case), ROWS)
    return [Trial(f"{k.__name__} at 2^{p}", partial(run, k, p), ROW_CAUSES) for k, p in SCALES]


def parameters(case):
    def run(name, value):
        assert_works(fit(case, settings={name: value}), ROWS)

    model = fit(case)
    start = getattr(model, "cluster_centers_", getattr(model, "embedding_", ROWS))
    return [
        Trial(label, partial(run, name, value), naming(name))
        for label, name, value in hostile_arguments(case.kind, ARRAYS | {"init": start})
    ]


def arguments_of_fit(case):
    def run(name, value):
        model = fit(case, **{name: value})
        assert_fitted(model, ROWS)
        assert_numbers(case.apply(model, ROWS), "the answer")

    skipped = {"self", "X"} | (set() if case.target else {"y"})
    return [
        Trial(label, partial(run, name, value), naming(name))
        for label, name, value in hostile_arguments(case.kind.fit, PER_ROW, skipped)
    ]


def other_arguments(case):
    def run(method, name, value):
        wanted = inspect.signature(method).parameters
        good = {"X": ROWS, "values": ROWS[:, 0], "cut_distance": 1}
        answer = method(**{key: good[key] for key in good if key in wanted} | {name: value})
        if not isinstance(model, starfold.SelfOrganizingMap):  # NaN is its word for no node.
            assert_numbers(answer, "the answer")

    model = fit(case)
    own = [
        getattr(model, name)
        for name, function in inspect.getmembers(case.kind, inspect.isfunction)
        if not name.startswith(("_", "fit", "set_")) and hasattr(model, name)
        if function.__module__.startswith("starfold")
    ]
    return [
        Trial(f"{method.__name__}({label})", partial(run, method, name, value), naming(name))
        for method in own
        for label, name, value in hostile_arguments(method, PER_ROW, {"X", "y"})
    ]


def test_hostile_input_gets_a_right_answer_or_a_clear_error(case):
    shares = {
        fitted_rows: 6,
        new_rows: 6,
        scales: 6,
        parameters: 32,
        arguments_of_fit: 8,
        other_arguments: 16,
    }
    assert_no_faults(
        [trial for make, one_in in shares.items() for trial in some(make(case), one_in)]
    )


@pytest.mark.skipif(not WIDE, reason="STARFOLD_TEST_SLOW is not set")
@pytest.mark.parametrize("shape", [(2200, 3), (200, 40)], ids=["long", "broad"])
def test_the_same_where_other_kernels_take_over(case, shape):
    def run(rows):
        model = fit(case, rows, {"max_relations": 1} if case.name == "ImplicitRegressor" else {})
        assert_fitted(model, rows)
        assert_answers(model, next(name for name in APPLIED if hasattr(model, name)), rows[:70])

    given = hostile_rows(blobs(min(shape[0], case.most_rows // 2), shape[1]))
    trials = [
        Trial(name, partial(run, rows), ROW_CAUSES)
        for name, rows in given.items()
        if isinstance(rows, np.ndarray) and rows.ndim == 2 and len(rows) > 40
    ]
    assert_no_faults(trials)
