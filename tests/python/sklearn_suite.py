"""Runs the tests in scikit-learn's installed wheel, with starfold's classes in place of its own.

Each test module is loaded afresh, with an `import` that hands out the replacements. scikit-learn
itself is not patched, so it stays a peer for the other tests in the process.
"""

import ast
import builtins
import functools
import inspect
import itertools
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from unittest import SkipTest

import numpy as np
import pytest
import sklearn

import starfold

ROOT = Path(sklearn.__file__).parent
MIRRORED = {
    *("KMeans", "MiniBatchKMeans", "DBSCAN", "HDBSCAN", "AgglomerativeClustering"),
    *("GaussianMixture", "BayesianGaussianMixture", "PCA", "IncrementalPCA", "KernelPCA"),
    *("MDS", "ClassicalMDS", "Isomap", "LocallyLinearEmbedding", "TSNE", "trustworthiness"),
    *("NearestNeighbors", "IsolationForest", "LocalOutlierFactor"),
}
#: The values of the fixtures that scikit-learn's conftest.py would give.
FIXTURES = {"global_random_seed": [42], "global_dtype": [np.float64, np.float32]}


class Swapped:
    """A module of scikit-learn as its tests see it, with ours inside and nothing to download."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        if name in MIRRORED:
            return getattr(starfold, name)
        if name.startswith("fetch_"):
            return lambda *_, **__: pytest.skip("needs a download")
        found = getattr(self._module, name)
        return Swapped(found) if isinstance(found, ModuleType) and _is_theirs(found) else found


class AnyMark:
    def __getattr__(self, name):
        known = name in ("parametrize", "skip", "skipif", "xfail", "filterwarnings")
        return getattr(pytest.mark, name if known else "usefixtures")  # Which nothing here reads.


class AnyWording:
    """pytest, but errors and warnings are told by their class alone: the words are our own."""

    mark = AnyMark()

    def __getattr__(self, name):
        found = getattr(pytest, name)
        if name in ("raises", "warns"):
            return lambda *arguments, match=None, **more: found(*arguments, **more)
        return found


def _is_theirs(module):
    return module.__name__.partition(".")[0] == "sklearn"


def _import(*arguments):
    module = builtins.__import__(*arguments)
    return AnyWording() if module is pytest else Swapped(module) if _is_theirs(module) else module


@functools.cache
def _parse(path):
    return ast.parse((ROOT / path).read_text(encoding="utf-8"))


@functools.cache
def load(path):
    """The globals of a test module."""
    names = {"__name__": path, "__builtins__": vars(builtins) | {"__import__": _import}}
    exec(compile(_parse(path), ROOT / path, "exec"), names)
    return names


def tests_of_ours(path):
    """The tests that name a mirrored class, themselves or through the module's other names."""
    if not (ROOT / path).exists():
        return
    leads = set(MIRRORED)
    for statement in _parse(path).body:
        used = {getattr(n, "id", None) or getattr(n, "attr", None) for n in ast.walk(statement)}
        if not used & leads:
            continue
        if isinstance(statement, ast.Assign):
            leads.update(map(ast.unparse, statement.targets))
        elif isinstance(statement, ast.FunctionDef):
            leads.add(statement.name)
            if statement.name.startswith("test_"):
                yield statement.name


def cases(test):
    """The arguments of each call that pytest would make, but those that name another estimator."""
    axes = [_axis(*mark.args) for mark in _marks(test) if mark.name == "parametrize"]
    wanted = inspect.signature(test).parameters
    axes += [_axis(name, values) for name, values in FIXTURES.items() if name in wanted]
    for parts in itertools.product(*axes):
        case = {name: value for part in parts for name, value in part.items()}
        estimators = [value for value in case.values() if hasattr(value, "get_params")]
        if not estimators or any(map(_holds_ours, estimators)):
            yield case


def _holds_ours(estimator):
    return any(f"{name}(" in repr(estimator) for name in MIRRORED) or "starfold" in repr(estimator)


def _marks(test):
    return getattr(test, "pytestmark", [])


def _axis(names, rows):
    if isinstance(names, str):
        names = names.replace(",", " ").split()
        rows = [row if len(names) > 1 or _is_param(row) else [row] for row in rows]
    rows = [row for row in rows if not (_is_param(row) and _is_excused(row.marks))]
    return [dict(zip(names, row.values if _is_param(row) else row, strict=True)) for row in rows]


def _is_param(row):
    return isinstance(row, type(pytest.param()))


def _is_excused(marks):
    """Whether scikit-learn itself does not expect a pass here."""
    return any(m.name in ("skip", "skipif", "xfail") and all(m.args[:1]) for m in marks)


@contextmanager
def _watching_for_ours():
    """Yield a list that is filled once any of starfold's code runs."""
    seen, folder = [], str(Path(starfold.__file__).parent)

    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(folder):
            seen.append(frame.f_code.co_name)
            sys.setprofile(None)

    sys.setprofile(watch)
    try:
        yield seen
    finally:
        sys.setprofile(None)


def run(test, case, fixture):
    """Return whether the case reached starfold, and what it raised."""
    if _is_excused(_marks(test)) or hasattr(test, "patchings"):  # Those mock its internals.
        return False, None
    wanted = inspect.signature(test).parameters.values()
    more = {p.name: fixture(p.name) for p in wanted if p.name not in case and p.default is p.empty}
    filters = [mark.args[0] for mark in _marks(test) if mark.name == "filterwarnings"]
    action = "error" if any(text.startswith("error") for text in filters) else "ignore"
    with warnings.catch_warnings(action=action), _watching_for_ours() as seen:
        try:
            test(**case, **more)
        except (SkipTest, pytest.skip.Exception, pytest.xfail.Exception):
            return False, None
        except (Exception, pytest.fail.Exception) as error:
            return bool(seen), error
    return bool(seen), None
