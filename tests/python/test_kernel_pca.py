"""Kernel PCA against scikit-learn's."""

from pathlib import Path

import numpy as np
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import starfold
from oracles.samples import blobs
from starfold import KernelPCA

Peer = sklearn.decomposition.KernelPCA
KERNELS = ["linear", "poly", "rbf", "sigmoid", "cosine"]


def z_scored(rows):
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


X, NEW = z_scored(blobs(300, 6)), blobs(40, 6, seed=1) / 4


def assert_close(found, expected, share=1e-8):
    assert_allclose(found, expected, rtol=0, atol=share * abs(expected).max())


def assert_same_fit(model, peer, rows, new, share=1e-8):
    """Both make the largest entry of an eigenvector positive."""
    assert_close(model.fit_transform(rows), peer.fit_transform(rows.astype(float)), share)
    assert_close(model.eigenvalues_, peer.eigenvalues_, share)
    assert_close(model.eigenvectors_, peer.eigenvectors_, share)
    assert_close(model.transform(new), peer.transform(new), share)
    assert model.gamma_ == pytest.approx(peer.gamma_)


@pytest.mark.kernels
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("gamma", "offset"), [(None, 0), (0.05, 1)])
def test_equals_scikit_learns(kernel, gamma, offset):
    settings = {"kernel": kernel, "gamma": gamma, "fit_inverse_transform": True, "alpha": 9}
    model, peer = KernelPCA(4, **settings), Peer(4, **settings)
    assert_same_fit(model, peer, X + offset, NEW + offset)
    places = peer.transform(NEW + offset)
    assert_close(model.inverse_transform(places), peer.inverse_transform(places))
    assert_close(model.dual_coef_, peer.dual_coef_)
    assert_close(model.X_transformed_fit_, peer.X_transformed_fit_)


@pytest.mark.parametrize("kernel", ["linear", "cosine", "rbf"])
@pytest.mark.parametrize("shape", [(70, 5), (30, 150), (64, 63)])
@pytest.mark.parametrize("components", [None, 2])
def test_shapes_and_all_components(kernel, shape, components):
    rows = z_scored(np.random.default_rng(0).normal(size=shape))
    model, peer = KernelPCA(components, kernel=kernel), Peer(components, kernel=kernel)
    assert_same_fit(model, peer, rows, rows[:9] + 0.1, 1e-6)


@pytest.mark.parametrize("settings", [{"degree": 2.5, "coef0": 20}, {"degree": 6, "coef0": -1}])
def test_polynomials(settings):
    assert_same_fit(*(kind(3, kernel="poly", **settings) for kind in (KernelPCA, Peer)), X, NEW)


def test_precomputed_and_laplacian_kernels():
    matrix, new = laplacian_kernel(X), laplacian_kernel(NEW, X)
    model, peer = (kind(5, kernel="precomputed") for kind in (KernelPCA, Peer))
    assert_same_fit(model, peer, matrix, new)
    assert_close(
        KernelPCA(5, kernel="laplacian").fit(X * 7).transform(NEW * 7), peer.transform(new)
    )


@pytest.mark.kernels
@pytest.mark.parametrize(("columns", "gamma"), [(20, None), (40, 1e-7), (1, 1e-3)])
def test_a_large_kernel_is_kept_in_floats_only_where_that_is_accurate(columns, gamma):
    rows = z_scored(blobs(4200, columns))
    model = KernelPCA(3, kernel="rbf", gamma=gamma)
    places = model.fit_transform(rows)
    # Only eigenvectors transform to themselves, and transform works in double.
    assert_close(model.transform(rows[::9]) / places.std(0), places[::9] / places.std(0), 1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize(("kernel", "gap"), [("rbf", 0), ("rbf", 1e5), ("poly", 0), ("cosine", 0)])
def test_wide_float32_rows(kernel, gap):
    """A gap between two halves is more than short sums in float32 can bear."""
    rows = 1e-17 * (blobs(510, 530) + gap * (np.arange(510)[:, None] % 2))
    rows = rows.astype(np.float32)
    single, double = (KernelPCA(3, kernel=kernel, gamma=1e30) for _ in "ab")
    expected = double.fit_transform(rows.astype(float))
    assert_close(single.fit_transform(rows), expected, 1e-5)
    assert_close(single.transform(rows), expected, 1e-5)


@pytest.mark.kernels
@pytest.mark.parametrize("gamma", [1e-9, 1e-5, 2e-4])
@pytest.mark.parametrize("kernel", [rbf_kernel, laplacian_kernel])
def test_wide_float64_rows(kernel, gamma):
    rows = blobs(300, 530)
    name = kernel.__name__.removesuffix("_kernel")
    model, peer = KernelPCA(3, kernel=name, gamma=gamma), Peer(3, kernel="precomputed")
    expected = peer.fit_transform(kernel(rows, gamma=gamma))
    assert_close(model.fit_transform(rows + 1e6), expected, 1e-6)
    assert_close(model.transform(rows + 1e6), expected, 1e-6)


@pytest.mark.parametrize(("kernel", "gamma"), [(rbf_kernel, 0.012), (laplacian_kernel, 0.02)])
def test_a_kernel_that_is_nearly_the_identity_keeps_its_components(kernel, gamma):
    rows = np.random.default_rng(0).normal(size=(300, 530))
    model = KernelPCA(3, kernel=kernel.__name__.removesuffix("_kernel"), gamma=gamma)
    peer = Peer(3, kernel="precomputed", eigen_solver="dense")
    assert_close(model.fit_transform(rows), peer.fit_transform(kernel(rows, gamma=gamma)), 1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_wide_float32_rows_are_placed_alone_and_from_any_distance(kernel):
    rows = (blobs(200, 70) * 1e-17).astype(np.float32)
    model = KernelPCA(3, kernel=kernel).fit(rows)
    assert_array_equal(model.transform(rows)[70:77], model.transform(rows[70:77].copy()))
    far = model.transform(np.outer([1e-10, 1e10, 1e30, -1e30], np.eye(70)[0]).astype(np.float32))
    assert_array_equal(far, far[[0] * 4])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("settings", [{}, {"n_components": 2}, {"n_landmarks": 3}])
@pytest.mark.parametrize("size", [1, 99])
def test_rows_with_no_variance(kernel, settings, size):
    model = KernelPCA(kernel=kernel, **settings)
    assert not model.fit_transform(np.full((size, 3), 0.1)).any()
    assert not model.transform([[1, 2, 3]]).any()


@pytest.mark.parametrize("kernel", KERNELS[:4])
@pytest.mark.parametrize(("scale", "offset"), [(1e-17, 0), (1e42, 0), (1, 2459000.5)])
def test_defaults_follow_the_data_there_and_back(kernel, scale, offset):
    plain, moved = (KernelPCA(3, kernel=kernel, fit_inverse_transform=True, alpha=9) for _ in "ab")
    expected = plain.fit(X).transform(NEW)
    found = moved.fit(X * scale + offset).transform(NEW * scale + offset)
    assert_close(found / (scale if kernel == "linear" else 1), expected, 1e-7)
    back = (moved.inverse_transform(found) - offset) / scale
    assert_close(back, plain.inverse_transform(expected), 1e-7)


def test_far_clumps_lose_no_digits_to_dot_products():
    near = np.round(blobs(200, 40) * 64) / 64
    side = np.arange(200)[:, None] % 2
    fits = (KernelPCA(3, kernel="rbf", gamma=0.01).fit(near + gap * side) for gap in (30, 1e9))
    assert_close(*(fit.eigenvalues_ for fit in fits), 1e-11)


def test_the_cosine_ignores_each_rows_length():
    lengths = 10.0 ** np.random.default_rng(0).uniform(-300, 140, (300, 1))
    model = KernelPCA(3, kernel="cosine")
    assert_close(model.fit_transform(X * lengths), model.fit_transform(X))
    assert_close(model.transform(0 * NEW), Peer(3, kernel="cosine").fit(X).transform(0 * NEW))


def test_components_past_the_rank_are_zero_or_removed():
    places = KernelPCA(9).fit(X).transform(NEW)
    assert (places.shape, places[:, :6].all(), places[:, 6:].any()) == ((40, 9), True, False)
    assert KernelPCA(9, remove_zero_eig=True).fit_transform(X).shape == (300, 6)
    assert KernelPCA(kernel="poly", degree=2).fit_transform(X).shape == (300, 27)
    assert KernelPCA(kernel="sigmoid").fit(X).eigenvalues_.min() > 0


def test_landmarks_give_the_pca_of_nystroems_features():
    model = KernelPCA(4, kernel="rbf", n_landmarks=50, random_state=0)
    places = model.fit_transform(X)
    features = Nystroem(n_components=50).fit(X[model._forward["basis"]])
    peer = sklearn.decomposition.PCA(4).fit(features.transform(X))
    assert_close(abs(model.transform(NEW)), abs(peer.transform(features.transform(NEW))), 1e-6)
    assert_close(model.transform(X), places)
    assert_close(places, KernelPCA(4, kernel="rbf").fit_transform(X), 0.2)


def test_landmarks_serve_rows_whose_matrix_would_not_fit():
    rows = blobs(300_000, 2)
    settings = {"kernel": "rbf", "fit_inverse_transform": True, "alpha": 1e-4, "random_state": 0}
    with pytest.raises(MemoryError, match="set n_landmarks"):
        KernelPCA(200_000, **settings).fit(rows)
    one, many = (KernelPCA(6, n_landmarks=60, n_jobs=n, **settings).fit(rows) for n in (1, 5))
    assert_array_equal(one.eigenvectors_, many.eigenvectors_)
    assert np.median(abs(one.inverse_transform(one.transform(rows[:999])) - rows[:999])) < 0.1


def test_spectra(real_data):
    with np.load(real_data / "spectra/miles.npz") as stars:
        flux = stars["flux"][::3]
    flux = (flux / np.median(flux, axis=1, keepdims=True)).astype(np.float32)
    model = KernelPCA(5, kernel="rbf")
    assert_same_fit(
        model, Peer(5, kernel="rbf", gamma=model.fit(flux).gamma_), flux, flux + 0.1, 1e-5
    )


def test_says_when_it_has_not_converged():
    rows = np.random.default_rng(0).normal(size=(600, 300))
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        KernelPCA(5, kernel="rbf", max_iter=1).fit(rows)


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({"kernel": "chi2"}, X, "kernel='chi2' is not supported"),
        ({"kernel_params": {"gamma": 1}}, X, "callable kernel"),
        ({"gamma": -1}, X, "gamma must be"),
        ({"n_components": 0}, X, "n_components must be at least 1"),
        ({"kernel": "poly", "degree": 0.5}, X, "not real numbers"),
        ({"kernel": "poly", "gamma": 1}, X * 1e90, "overflow"),
        ({"kernel": "poly", "gamma": 1, "n_landmarks": 9}, X * 1e90, "overflow"),
        ({"kernel": "precomputed"}, X, "must be square"),
        ({"kernel": "precomputed"}, np.triu(rbf_kernel(X)), "must be symmetric"),
        ({"kernel": "precomputed", "fit_inverse_transform": True}, np.eye(9), "no inverse"),
        ({"kernel": "sigmoid", "fit_inverse_transform": True, "alpha": 0}, X, "raise alpha"),
    ],
)
def test_refusals(settings, rows, message):
    with pytest.raises(ValueError, match=message):
        KernelPCA(**settings).fit(rows)


def test_the_inverse_must_be_fitted():
    with pytest.raises(NotFittedError, match="fit_inverse_transform"):
        KernelPCA().fit(X).inverse_transform(X)


def test_the_stored_model_opens():
    model = starfold.load(Path(__file__).parent / "stored_models/format1_kernel_pca.npz")
    line = np.array([[0], [1], [2], [3], [20], [21], [22], [60.0]])
    places = model.transform(line)
    assert_close(places, Peer(3, kernel="rbf", gamma=1 / line.var()).fit_transform(line))
    assert_allclose(model.inverse_transform(places), line, atol=0.01)


@pytest.mark.kernels
def test_a_kernel_of_low_rank_keeps_every_component_above_rounding():
    X = np.random.default_rng(0).uniform(size=(300, 2))
    centering = np.eye(300) - 1 / 300
    kernel = centering @ np.exp(-np.square(X[:, None] - X).sum(axis=2)) @ centering
    values = np.linalg.eigvalsh(kernel)[::-1]
    model = starfold.KernelPCA(kernel="rbf", gamma=1).fit(X)
    found, vectors = model.eigenvalues_, model.eigenvectors_
    assert len(found) == np.count_nonzero(values > 1e-12 * values[0]) < 100
    assert np.allclose(found, values[: len(found)], rtol=0, atol=1e-12)
    assert np.allclose(kernel @ vectors, vectors * found, rtol=0, atol=1e-12)
