"""scikit-learn's own tests, run on the classes that mirror its own."""

import inspect
import os
import re
import traceback

import pytest
import sklearn
import sklearn_suite as suite
from sklearn.utils import all_estimators
from sklearn_failures import FAILURES, REFUSED, VERSION

import starfold

MODULES = {
    "cluster": "k_means dbscan hdbscan hierarchical",
    "mixture": "gaussian_mixture bayesian_mixture mixture",
    "decomposition": "pca incremental_pca kernel_pca",
    "manifold": "mds classical_mds isomap locally_linear t_sne",
    "neighbors": "neighbors lof neighbors_pipeline",
    "ensemble": "iforest",
    "model_selection": "search",
    ".": "pipeline",
}
PATHS = {
    name: f"{package}/tests/test_{name}.py"
    for package, names in MODULES.items()
    for name in names.split()
}
#: Slow in their own code, so run only with STARFOLD_TEST_SLOW=1.
SLOW = {
    "test_pca_sparse",
    "test_iforest_with_n_jobs_does_not_segfault",
    "test_radius_neighbors_brute_backend",
}
TESTS = [
    f"{module}:{test.removeprefix('test_')}"
    for module, path in PATHS.items()
    for test in suite.tests_of_ours(path)
    if "array_api" not in test
]
THEIRS = {name: kind for name, kind in all_estimators() if name in starfold.__all__}

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.xfail(
        sklearn.__version__ != VERSION,
        reason=f"the known failures are those of scikit-learn {VERSION}",
        strict=False,
    ),
]


def describe(error, case):
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if frame.filename.startswith(str(suite.ROOT))]
    cause = f" after {error.__context__}" if error.__context__ else ""
    return f"{type(error).__name__}: {error}{cause}; at: {lines[:2]}; for: {case!r:.300}"


def failures_of(name, request):
    """Run every case of a test, and describe those that fail for no reason in REFUSED."""
    module, test = name.split(":")
    if f"test_{test}" in SLOW and not os.environ.get("STARFOLD_TEST_SLOW"):
        pytest.skip("STARFOLD_TEST_SLOW is not set")
    function = suite.load(PATHS[module])[f"test_{test}"]
    outcomes = [
        (case, *suite.run(function, case, request.getfixturevalue))
        for case in suite.cases(function)
    ]
    if not any(reached or error for _, reached, error in outcomes):
        pytest.skip("no case reaches starfold")
    found = [describe(error, case) for case, _, error in outcomes if error]
    return [text for text in found if not any(re.search(refusal, text) for refusal in REFUSED)]


@pytest.mark.parametrize("name", TESTS)
def test_fails_only_as_listed(name, request):
    found = failures_of(name, request)
    listed = {reason: pattern for reason, pattern, tests in FAILURES if name in tests.split()}
    for text in found:
        assert any(re.search(pattern, text) for pattern in listed.values()), text
    for reason, pattern in listed.items():
        assert any(re.search(pattern, text) for text in found), f"no longer fails as: {reason}"


def test_every_listed_test_is_run():
    assert {name for *_, tests in FAILURES for name in tests.split()} - set(TESTS) == set()


def test_the_swap_is_real_and_leaves_scikit_learn_alone(monkeypatch, request):
    assert failures_of("k_means:transform", request) == []
    monkeypatch.setattr(starfold.KMeans, "transform", lambda _, X: X @ X.T)
    assert failures_of("k_means:transform", request)
    assert sklearn.cluster.KMeans is THEIRS["KMeans"] is not starfold.KMeans


def test_every_shared_name_is_swapped():
    assert {*THEIRS, "trustworthiness"} == suite.MIRRORED


@pytest.mark.parametrize("name", THEIRS)
def test_parameters_and_methods_are_all_there(name):
    ours, theirs = getattr(starfold, name), THEIRS[name]
    assert {member for member in dir(theirs) if member[0] != "_"} - set(dir(ours)) == set()
    own, wanted = (inspect.signature(kind).parameters for kind in (ours, theirs))
    changed = {key for key in wanted if own[key].default != wanted[key].default}
    assert changed <= {"reg_covar", "copy", "init", "method"}
    in_order = [key for key, value in wanted.items() if value.kind is not value.KEYWORD_ONLY]
    assert list(own)[: len(in_order)] == in_order
