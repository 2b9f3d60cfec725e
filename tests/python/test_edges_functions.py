"""The same for the plain functions, and for distances that are given in place of rows."""

import inspect
from functools import partial

import numpy as np
import pytest
import scipy.sparse
from astropy.table import Table
from contract import CASES
from edges.answers import assert_fitted, assert_numbers
from edges.inputs import ROWS, SCALES, hostile_arguments, hostile_arrays, hostile_rows
from edges.trials import ROW_CAUSES, Trial, assert_no_faults, naming, pytestmark  # noqa: F401
from numpy.testing import assert_allclose, assert_array_equal

import starfold
from starfold import sky, spectra

DISTANCES = np.linalg.norm(ROWS[:, None] - ROWS, axis=2)
WAVELENGTHS = np.linspace(4000, 5000, len(ROWS))
FLUX = 20 + ROWS.T
TABLE = Table(ROWS, names=["x", "y", "z"])


def lengths(pairs):
    """Of each pair of vectors, with no square to overflow."""
    return np.hypot.reduce(np.subtract(*pairs, dtype=float), axis=-1, initial=0)


def check_knn(answer, X, queries=None, metric="euclidean", boxsize=None, **_):
    distances, indices = answer
    assert_numbers(distances, "distances")
    assert (np.diff(distances) >= 0).all()
    X = np.asarray(X)
    true = lengths([(X if queries is None else np.asarray(queries))[:, None], X[indices]])
    if boxsize is None:
        assert_allclose(distances, true, rtol=1e-9, atol=1e-89 * float(abs(X).max()) + 1e-323)


def check_tree(answer, X, **_):
    assert_numbers(answer.weights, "weights")
    assert len(answer.edges) == len(X) - 1
    assert len(X) == 1 or len(np.unique(answer.edges)) == len(X)


def check_linkage(merges, **_):
    assert_numbers(merges, "merges")
    assert_array_equal(np.sort(merges[:, :2], axis=None), np.arange(2 * len(merges)))


def check_paths(answer, **_):
    assert_numbers(answer, "the lengths", unbounded=True)


def check_eigenpairs(answer, A, M=None, tol=0, **_):
    assert_numbers(answer, "the eigenpairs")
    if isinstance(answer, tuple) and M is None and not tol:
        size = abs(A).max() or 1
        values, vectors = answer
        assert_allclose(A / size @ vectors, values / size * vectors, atol=1e-2)


def check_share(share, **_):
    assert 0 <= share <= 1


def check_selection(answer, X, **_):
    assert answer.table["best"].sum() == 1
    assert_fitted(answer.model, X)


def check_membership(answer, **_):
    assert ((answer.probabilities >= 0) & (answer.probabilities <= 1 + 1e-9)).all()


def check_no_infinity(answer, **_):
    """A pixel that cannot be had is NaN."""
    for part in answer if isinstance(answer, tuple) else [answer]:
        assert part is None or not np.isinf(part).any()


def check_prepared(answer, **_):
    assert_numbers(answer.points, "points")


def check_table(answer, **_):
    for column in answer.table.itercols():
        assert_numbers(np.ma.compressed(np.ma.array(column)), column.name)


def selecting(model):
    return (
        starfold.select_model,
        check_selection,
        {"estimator": model, "X": ROWS, "counts": (1, 2, 3)},
    )


#: Each function, the check of its answer, and good arguments.
CALLS = {
    "knn": (starfold.knn, check_knn, {"X": ROWS, "k": 1}),
    "queries": (starfold.knn, check_knn, {"X": ROWS, "k": 3, "queries": ROWS + 1}),
    "approximate": (starfold.knn, check_knn, {"X": ROWS, "k": 1, "algorithm": "approximate"}),
    "tree": (starfold.minimum_spanning_tree, check_tree, {"X": ROWS}),
    "ward": (starfold.linkage, check_linkage, {"y": ROWS, "method": "ward"}),
    "condensed": (
        starfold.linkage,
        check_linkage,
        {"y": DISTANCES[np.triu_indices(len(ROWS), 1)], "method": "ward"},
    ),
    "paths": (starfold.shortest_path, check_paths, {"csgraph": DISTANCES}),
    "johnson": (starfold.shortest_path, check_paths, {"csgraph": DISTANCES, "method": "J"}),
    "eigsh": (starfold.eigsh, check_eigenpairs, {"A": DISTANCES, "k": 2, "v0": ROWS[:, 0]}),
    "shifted": (
        starfold.eigsh,
        check_eigenpairs,
        {"A": DISTANCES, "k": 2, "sigma": 1, "M": np.eye(len(ROWS))},
    ),
    "trust": (starfold.trustworthiness, check_share, {"X": ROWS, "X_embedded": ROWS[:, :2]}),
    "elbow": selecting(starfold.KMeans(random_state=0)),
    "cuts": selecting(starfold.AgglomerativeClustering()),
    "fuzzy": selecting(starfold.FuzzyCMeans(random_state=0)),
    "bic": selecting(starfold.GaussianMixture(covariance_type="diag", random_state=0)),
    "membership": (
        starfold.resample_membership,
        check_membership,
        {"model": starfold.HDBSCAN().fit(ROWS), "X": ROWS, "X_err": abs(ROWS) / 99, "n_runs": 2},
    ),
    "correlated": (
        starfold.resample_membership,
        check_membership,
        {"model": starfold.HDBSCAN().fit(ROWS), "X": ROWS, "X_cov": np.eye(3) / 99, "n_runs": 2},
    ),
    "normalize": (spectra.normalize, check_no_infinity, {"flux": FLUX, "errors": FLUX / 9}),
    "rms": (spectra.normalize, check_no_infinity, {"flux": FLUX, "method": "rms"}),
    "continuum": (spectra.normalize, check_no_infinity, {"flux": FLUX, "method": "continuum"}),
    "resample": (
        spectra.resample,
        check_no_infinity,
        {"wavelength": WAVELENGTHS, "flux": FLUX, "grid": WAVELENGTHS[::3], "errors": FLUX / 9},
    ),
    "prepare": (starfold.prepare, check_prepared, {"table": TABLE, "columns": "x,y,z"}),
    "clusters": (starfold.cluster_catalog, check_table, {"table": TABLE, "columns": "x,y,z"}),
    "map": (starfold.embed_catalog, check_table, {"table": TABLE, "columns": "x,y,z"}),
    "outliers": (starfold.find_outliers, check_table, {"table": TABLE, "columns": "x,y,z"}),
    "formulas": (starfold.find_formulas, check_table, {"table": TABLE, "max_evaluations": 20}),
    "grid": (spectra.common_grid, check_no_infinity, {"wavelength": WAVELENGTHS}),
}


@pytest.mark.parametrize("call", CALLS)
def test_hostile_arguments_work_or_are_refused_by_name(call):
    function, check, good = CALLS[call]

    def run(name, value):
        check(function(**good | {name: value}), **good | {name: value})

    arrays = {name: value for name, value in good.items() if isinstance(value, np.ndarray)}
    given = list(hostile_arguments(function, arrays))
    for name in (name for name, value in arrays.items() if value is ROWS):
        given += [(f"{name}: {label}", name, rows) for label, rows in hostile_rows().items()]
        given += [(f"{name} at 2^{p}", name, np.ldexp(ROWS, p).astype(k)) for k, p in SCALES]
    assert_no_faults(
        [
            Trial(
                label, partial(run, name, value), naming(name) + f"|{ROW_CAUSES}" * (name in arrays)
            )
            for label, name, value in given
        ],
        4,
    )


@pytest.mark.parametrize("name", sky.__all__)
def test_the_sky_takes_any_numbers(name):
    function = getattr(sky, name)
    angles, single = abs(ROWS[:, 0]) + 1, {"center": (10, 20), "middle": [0], "vectors": ROWS}
    good = {key: single.get(key, angles) for key in inspect.signature(function).parameters}
    trials = [
        Trial(f"{key} {label}", partial(function, **good | {key: value}), "")
        for key in good
        for label, value in hostile_arrays(good[key]).items()
        if label.startswith(("times", "with"))
    ]
    assert_no_faults(trials, 2)


@pytest.mark.parametrize(
    "case",
    [c for c in CASES if "metric" in c.kind().get_params() and not c.variant],
    ids=lambda case: case.id,
)
def test_hostile_distances_work_or_are_refused(case):
    def run(fitted, new):
        settings = {"linkage": "average"} if hasattr(case.kind(), "linkage") else {}
        model = case.make(metric="precomputed", **settings).fit(fitted)
        assert_numbers(getattr(model, "embedding_", ()), "embedding_")
        assert_numbers(answer := case.apply(model, new), "the answer")
        assert len(answer) == new.shape[0]

    given = {
        label: np.maximum(cells, cells.T) if cells.shape == DISTANCES.shape else cells
        for label, cells in hostile_arrays(DISTANCES).items()
    }
    given |= {"of one object": DISTANCES[:1, :1], "of two": DISTANCES[:2, :2]}
    given |= {"lopsided": np.triu(DISTANCES), "all equal": 1 - np.eye(len(ROWS))}
    given |= {
        f"sparse, {label}": scipy.sparse.csr_array(cells)
        for label, cells in given.items()
        if cells.ndim == 2
    }
    cause = f"{ROW_CAUSES}|distance|dissimilarit"
    trials = [Trial(f"fit {k}", partial(run, cells, cells), cause) for k, cells in given.items()]
    trials += [Trial(f"new {k}", partial(run, DISTANCES, v), cause) for k, v in given.items()]
    assert_no_faults(trials, 6)
