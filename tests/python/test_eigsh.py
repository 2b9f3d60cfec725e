import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from starfold import eigsh
from starfold.linalg import NoConvergence

FORMS = {"dense": np.asarray, "sparse": sparse.csc_matrix, "operator": aslinearoperator}


def with_spectrum(values, seed=0):
    axes = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(values),) * 2))[0]
    matrix = axes * values @ axes.T
    return (matrix + matrix.T) / 2


def path_laplacian(size):
    return sparse.csgraph.laplacian(sparse.diags_array([np.ones(size - 1)] * 2, offsets=[-1, 1]))


def grid_laplacian(side, dims):
    """Its eigenvalues are the sums of a path's, so many are repeated."""
    matrix, values = path_laplacian(side), 2 - 2 * np.cos(np.pi * np.arange(side) / side)
    total, sums = matrix, values
    for _ in range(dims - 1):
        total, sums = sparse.kronsum(total, matrix), np.add.outer(sums, values).ravel()
    return total.tocsr(), np.sort(sums)


def wanted(spectrum, k, which, sigma=None):
    keys = spectrum if sigma is None else 1 / (spectrum - sigma)
    order = np.argsort({"LA": -keys, "LM": -abs(keys), "SM": abs(keys)}.get(which, keys))
    chosen = np.r_[order[: k // 2], order[k // 2 - k :]] if which == "BE" else order[:k]
    return np.sort(spectrum[chosen])


def check(matrix, found, expected, mass=None, bound=1e-12):
    (values, vectors), norm = found, abs(matrix).sum(axis=0).max()
    weighed = vectors if mass is None else mass @ vectors
    assert_allclose(values, expected, rtol=0, atol=bound * norm)
    assert abs(matrix @ vectors - weighed * values).max() <= bound * norm
    assert_allclose(vectors.T @ weighed, np.eye(len(values)), atol=bound)


SPECTRUM = np.random.default_rng(0).normal(size=150)
MATRIX = with_spectrum(SPECTRUM)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("which", ["LA", "SA", "LM", "SM", "BE"])
def test_each_part_of_the_spectrum(form, which):
    found = eigsh(FORMS[form](MATRIX), 5, which=which)
    check(MATRIX, found, wanted(SPECTRUM, 5, which), bound=1e-11)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("which", ["LM", "LA", "SA", "BE"])
def test_shift_invert(form, which):
    found = eigsh(FORMS[form](MATRIX), 3, sigma=0.3, which=which)
    check(MATRIX, found, wanted(SPECTRUM, 3, which, 0.3), bound=1e-10)


def wilkinson(size):
    return sparse.diags_array(
        [np.ones(size - 1), abs(np.arange(size) - size // 2.0), np.ones(size - 1)],
        offsets=[-1, 0, 1],
    ).toarray()


HARD = {
    "random": lambda n: with_spectrum(np.random.default_rng(n).normal(size=n)),
    "zero": lambda n: np.zeros((n, n)),
    "identity": np.eye,
    "ones": lambda n: np.ones((n, n)),
    "graded": lambda n: with_spectrum(np.logspace(0, -20, n)),
    "clustered": lambda n: with_spectrum(1 + np.arange(n) % 3 + 1e-13 * np.arange(n)),
    "wilkinson": wilkinson,
    "path": lambda n: 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1),
    "tiny": lambda n: 1e-200 * with_spectrum(np.arange(n) - 2.0),
    "huge": lambda n: 1e200 * with_spectrum(np.arange(n) - 2.0),
}


@pytest.mark.kernels
@pytest.mark.parametrize("kind", HARD)
def test_whole_and_partial_spectra_of_hard_matrices(kind):
    for size in (1, 2, 3, 8, 9, 37, 130, 531 if kind == "random" else 64):
        matrix = HARD[kind](size)
        spectrum = np.linalg.eigvalsh(matrix)
        for k in {size, min(size, 7)}:
            check(matrix, eigsh(matrix, k, which="LA"), spectrum[-k:])


@pytest.mark.parametrize("copies", [2, 3, 5, 9, 30])
@pytest.mark.parametrize("spread", [0, 1e-13, 1e-11, 1e-8])
def test_every_copy_of_a_repeated_value_is_found(copies, spread):
    spectrum = np.r_[np.linspace(0, 1, 900), 1.01 + spread * np.arange(copies), 1.5]
    matrix = sparse.diags_array(spectrum)
    check(matrix, eigsh(matrix, copies + 3), spectrum[-copies - 3 :])


@pytest.mark.parametrize(
    "settings", [{"which": "SA"}, {"which": "SM"}, {"sigma": 0}, {"sigma": -1e-9}]
)
@pytest.mark.parametrize(("side", "dims"), [(30, 2), (9, 3)])
def test_laplacians_with_a_null_space_and_repeats(settings, side, dims):
    matrix, spectrum = grid_laplacian(side, dims)
    check(matrix, eigsh(matrix, 12, **settings), spectrum[:12], bound=1e-9)
    apart = sparse.block_diag([matrix] * 5)
    check(apart, eigsh(apart, 8, **settings), spectrum.repeat(5)[:8], bound=1e-9)


def test_both_ends_of_a_matrix_of_low_rank():
    matrix = with_spectrum(np.r_[np.zeros(398), 300, 400])
    check(matrix, eigsh(matrix, 5, which="BE"), [0, 0, 0, 300, 400])


def test_a_shift_on_an_eigenvalue_that_is_not_wanted():
    matrix = sparse.diags_array(np.arange(200.0))
    check(matrix, eigsh(matrix, 3, sigma=50 + 1e-13, which="LA"), [51, 52, 53], bound=1e-10)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sigma", [None, 0.1])
@pytest.mark.parametrize("size", [20, 150])
def test_generalised_problems(form, sigma, size):
    matrix, mass = MATRIX[:size, :size], with_spectrum(np.linspace(1, 5, size), 1)
    expected = wanted(scipy.linalg.eigvalsh(matrix, mass), 4, "LM", sigma)
    check(matrix, eigsh(FORMS[form](matrix), 4, FORMS[form](mass), sigma), expected, mass, 1e-10)
    inverse = FORMS[form](np.linalg.inv(mass if sigma is None else matrix - sigma * mass))
    given = {"Minv" if sigma is None else "OPinv": inverse}
    check(matrix, eigsh(matrix, 4, mass, sigma, **given), expected, mass, 1e-10)


def test_a_start_that_is_itself_an_eigenvector_does_not_mislead():
    matrix = sparse.diags_array(np.arange(300.0))
    for start in (np.eye(300)[0], np.zeros(300)):
        check(matrix, eigsh(matrix, 2, v0=start, ncv=8), [298, 299])


def test_single_precision_lists_and_values_alone():
    single = MATRIX.astype(np.float32)
    check(
        single.astype(float),
        eigsh(single, 3, which="LA"),
        np.linalg.eigvalsh(single.astype(float))[-3:],
    )
    assert_allclose(eigsh([[2, 1], [1, 2]], 1, return_eigenvectors=False), [3])


def test_the_same_bits_at_any_thread_count():
    matrix = sparse.random_array(
        (30_000, 30_000), density=1e-4, random_state=np.random.default_rng(0)
    )
    one, many = (eigsh(matrix + matrix.T, 3, tol=1e-6, n_jobs=n) for n in (1, 5))
    assert_array_equal(one[1], many[1])


def test_it_says_when_it_has_not_converged():
    matrix = path_laplacian(5000)
    with pytest.raises(NoConvergence, match="raise maxiter") as caught:
        eigsh(matrix, 2, maxiter=2)
    error = caught.value
    misses = matrix @ error.eigenvectors - error.eigenvectors * error.eigenvalues
    assert_allclose(error.residuals, np.linalg.norm(misses, axis=0))
    assert error.residuals.min() > 1e-6


def test_an_operator_in_single_precision_converges_to_that():
    single = MATRIX.astype(np.float32)
    operator = LinearOperator(single.shape, lambda x: single @ x.astype(np.float32), dtype="f4")
    values, vectors = eigsh(operator, 4)
    assert_allclose(values, wanted(SPECTRUM, 4, "LM"), rtol=1e-5)
    assert abs(MATRIX @ vectors - vectors * values).max() < 1e-5


def test_an_operators_own_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        eigsh(LinearOperator((99, 99), lambda x: 1 // 0, dtype=float))


@pytest.mark.parametrize(
    ("matrix", "settings", "cause"),
    [
        (np.ones((3, 4)), {}, "square"),
        (np.triu(MATRIX), {}, "A is not symmetric"),
        (sparse.csr_array(np.triu(MATRIX)), {}, "A is not symmetric"),
        (MATRIX * np.nan, {}, "not finite"),
        (MATRIX + 0j, {}, "Complex"),
        (MATRIX, {"k": 151}, "k must be at most"),
        (MATRIX, {"which": "LR"}, "which"),
        (MATRIX, {"mode": "cayley"}, "mode"),
        (MATRIX, {"M": -np.eye(150)}, "positive definite"),
        (MATRIX, {"M": np.eye(9)}, "shape of A"),
        (MATRIX, {"v0": [1, 2]}, "v0"),
        (MATRIX, {"tol": -1}, "tol"),
        (MATRIX, {"sigma": np.nan}, "sigma"),
    ],
)
def test_mistakes_are_named(matrix, settings, cause):
    with pytest.raises(ValueError, match=cause):
        eigsh(matrix, **settings)


@pytest.mark.parametrize("which", ["LA", "SA", "LM", "BE"])
@pytest.mark.parametrize("ends", [(-1, 1), (-1, 0.2), (-0.3, 1), (5, 6), (-1e-17, 0)])
def test_crowded_ends_of_large_sparse_spectra(which, ends):
    spectrum = np.sort(np.random.default_rng(0).uniform(*ends, 2000))
    matrix = sparse.diags_array(spectrum)
    check(matrix, eigsh(matrix, 5, which=which), wanted(spectrum, 5, which))
    values, vectors = eigsh(matrix, 5, which=which, tol=1e-5)
    assert all(np.linalg.norm(matrix @ vectors - vectors * values, axis=0) <= 1e-5 * abs(values))


@pytest.mark.parametrize("sigma", [None, 0.3])
def test_repeated_and_unsorted_entries_add_up(sigma):
    size = 200
    rows = np.arange(size)
    columns = np.column_stack([(rows + 1) % size, rows, (rows - 1) % size, rows])
    values = np.column_stack([np.ones(size), np.sin(rows), np.ones(size), rows / 50])
    A = sparse.csr_array((values.ravel(), columns.ravel(), 4 * np.arange(size + 1)))
    found = eigsh(A, 3, sigma=sigma)[0]
    assert np.allclose(found, eigsh(A.toarray(), 3, sigma=sigma)[0])
    assert A.nnz == 4 * size
