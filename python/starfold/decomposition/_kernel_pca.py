"""Kernel principal components."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_points
from starfold._estimator import Estimator
from starfold._input import naming_gaps, refuse_tiny
from starfold._parameters import choice, flag, integer, mapping, real, seed
from starfold._positions import read_positions
from starfold._state import Sizes, optional, shape
from starfold._tabulation import call_on_pairs
from starfold._types import Data, Floats, Points
from starfold.decomposition._kernel_map import (
    KERNELS,
    Kernel,
    KernelMap,
    apply_map,
    check_map,
    make_map,
)


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Principal components in the feature space of a kernel.

    Parameters
    ----------
    n_components : int or None, default=None
        None is all that have a positive eigenvalue.
    kernel : str or callable, default="linear"
        "linear", "poly", "rbf", "laplacian", "sigmoid", "cosine", "precomputed", or a symmetric
        function of two rows.
    gamma : float or None, default=None
        A number is in the units of the data, as in scikit-learn. None is 1 / n_features for rows
        that are first centred, and divided by one number so that their columns' mean variance is
        1. The inverse transform then works on such rows too.
    degree : float, default=3
        Of the polynomial kernel.
    coef0 : float, default=1
        The constant in the polynomial and sigmoid kernels.
    kernel_params : dict, optional
        The keywords of a callable kernel.
    alpha : float, default=1.0
        The ridge penalty of the inverse transform.
    fit_inverse_transform : bool, default=False
        Also learn `inverse_transform`, in time cubic in the rows or landmarks.
    eigen_solver : {"auto", "dense", "arpack", "randomized"}, default="auto"
        Has no effect: the fastest exact solver is always used.
    tol : float, default=0
        The relative residual at which an iterated eigenvector is accepted; 0 is near rounding.
    max_iter : int or None, default=None
        The most restarts of that iteration; None is 300.
    iterated_power : int or "auto", default="auto"
        Has no effect.
    remove_zero_eig : bool, default=False
        Leave out the components whose eigenvalue is not positive, rather than give zeros.
    random_state : int, Generator, RandomState or None, default=None
        Draws the landmarks; nothing else is random.
    copy_X : bool, default=True
        Has no effect: the model keeps a copy.
    n_landmarks : int or None, default=None
        Approximate the kernel through this many random rows (Nyström's method), in time and
        memory linear in the rows.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.
    verbose : bool, default=False
        Show a progress bar on long work.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Of the centred kernel matrix, largest first.
    eigenvectors_ : ndarray of shape (n_samples, n_components)
    gamma_ : float
        In the units of the data.
    X_fit_ : ndarray of shape (n_samples, n_features)
        It has no columns if the kernel is precomputed.
    X_transformed_fit_ : ndarray of shape (n_samples, n_components)
        Only with `fit_inverse_transform`.
    dual_coef_ : ndarray of shape (n_samples or n_landmarks, n_features)
        Only with `fit_inverse_transform`.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = KernelPCA(1, kernel="rbf", gamma=9).fit([[0], [0], [0], [5]])
    >>> model.eigenvalues_.round(3).tolist(), model.transform([[0], [5]]).round(3).tolist()
    ([1.5], [[-0.354], [1.061]])
    """

    eigenvalues_: Annotated[Floats, shape("axes")]
    eigenvectors_: Annotated[Floats, shape("rows", "axes")]
    gamma_: float
    X_fit_: Annotated[Points, shape("rows", None)]
    X_transformed_fit_: Annotated[Floats, shape("rows", "axes"), optional]
    dual_coef_: Annotated[Floats, shape(None, "dims"), optional]
    _forward: KernelMap
    _inverse: KernelMap | None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: Mapping[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Any = None,
        copy_X: bool = True,
        n_landmarks: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Find the components of the rows of `X`, or of their square kernel matrix."""
        choice("eigen_solver", self.eigen_solver, ["auto", "dense", "arpack", "randomized"])
        flag("copy_X", self.copy_X)
        kernel = self._kernel()
        invert = flag("fit_inverse_transform", self.fit_inverse_transform)
        function = self.kernel if callable(self.kernel) else None
        points, columns = read_points(X, check=function is not None)
        rows = call_on_pairs(function, self.kernel_params, points) if function else points
        with naming_gaps(X), self._execution() as execution:
            refuse_tiny(rows, 1e-150)
            values, vectors, converged, forward, inverse = _core.kernel_pca(
                rows,
                _count_or_zero("n_components", self.n_components),
                kernel,
                flag("remove_zero_eig", self.remove_zero_eig),
                _count_or_zero("n_landmarks", self.n_landmarks),
                0 if self.n_landmarks is None else seed(self.random_state),
                real("tol", self.tol),
                _count_or_zero("max_iter", self.max_iter),
                real("alpha", self.alpha) if invert else None,
                execution,
            )
        if not converged:
            message = "the eigenvectors have not converged; raise max_iter or tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        vectors = vectors.reshape(len(rows), len(values))
        there = make_map(kernel, forward)
        back = make_map(kernel, inverse) if invert else None
        extra: dict[str, Floats] = {}
        if back:
            extra = {"dual_coef_": back["weights"], "X_transformed_fit_": vectors * np.sqrt(values)}
        name, gamma, unit = kernel[0], kernel[1], there["unit"]
        if gamma is None:
            gamma = 1 / columns["count"] / unit / (1 if name == "laplacian" else unit)
        self._set_fit(
            columns,
            eigenvalues_=values,
            eigenvectors_=vectors,
            gamma_=gamma,
            X_fit_=(rows[:, :0] if self.kernel == "precomputed" else points).copy(),
            _forward=there,
            _inverse=back,
            **extra,
        )
        return self

    def fit_transform(self, X: Data, y: object = None) -> Floats:
        """Fit the model, and return the positions of the rows of `X`."""
        self.fit(X)
        return self.eigenvectors_ * np.sqrt(self.eigenvalues_)

    def transform(self, X: Data) -> Floats:
        """Project rows, or their kernel values with the fitted rows, onto the components."""
        queries = self._read_new(X, check=callable(self.kernel))
        fitted = self.X_fit_
        if callable(self.kernel):
            queries = call_on_pairs(self.kernel, self.kernel_params, fitted, queries)
            fitted = fitted[:, :0]
        with naming_gaps(X), self._execution() as execution:
            return apply_map(self._forward, fitted, queries, execution)

    def inverse_transform(self, X: Data) -> Floats:
        """Estimate the rows that have these positions."""
        check_is_fitted(self)
        if self._inverse is None:
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        with self._execution() as execution:
            positions = read_positions("X", X)
            return apply_map(self._inverse, self.X_transformed_fit_, positions, execution)

    def _kernel(self) -> Kernel:
        if mapping("kernel_params", self.kernel_params) and not callable(self.kernel):
            raise ValueError("kernel_params are only for a callable kernel")
        name = "precomputed" if callable(self.kernel) else self.kernel
        name = "poly" if str(name) == "polynomial" else choice("kernel", name, KERNELS)
        gamma = None if self.gamma is None else real("gamma", self.gamma)
        return name, gamma, real("degree", self.degree), real("coef0", self.coef0)

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def _check_state(self, sizes: Sizes) -> None:
        check_map(self._forward, self.X_fit_, sizes["dims"], sizes["axes"])
        if self._inverse is not None:
            check_map(self._inverse, self.X_transformed_fit_, sizes["axes"], sizes["dims"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _count_or_zero(name: str, value: object) -> int:
    return 0 if value is None else integer(name, value, 1)
