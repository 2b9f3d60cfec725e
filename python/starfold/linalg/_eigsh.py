"""Some eigenpairs of a symmetric matrix."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._execution import Execution
from starfold._input import as_compressed, as_numbers
from starfold._parameters import choice, flag, integer, real, seed
from starfold._types import Floats, Indices, Points

#: Dense; in compressed sparse rows; or a size, and what multiplies vectors that come one a row.
Operand: TypeAlias = (
    Points | tuple[Floats, Indices, Indices] | tuple[int, Callable[[Floats], Floats]]
)

_ENDS = ["LA", "SA", "LM", "SM", "BE"]  # In the order of the core's Spectrum.


class NoConvergence(RuntimeError):
    """Raised by `eigsh` when its restarts run out.

    Attributes
    ----------
    eigenvalues, eigenvectors : ndarray
        The best that were reached.
    residuals : ndarray
        The length of ``A v - lambda M v`` for each.
    """

    eigenvalues: Floats
    eigenvectors: Floats
    residuals: Floats


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: ArrayLike | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = 0,
    *,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Any:
    """Find `k` eigenpairs of a real, symmetric matrix, with every copy of a repeated value.

    Parameters
    ----------
    A : array, sparse matrix or operator of shape (n, n)
        An operator has `shape`, and `matmat` or `matvec`, as SciPy's `LinearOperator` does.
    k : int, default=6
        From 1 to n.
    M : array, sparse matrix or operator, optional
        Positive definite, for the problem ``A v = lambda M v``.
    sigma : float, optional
        Shift-invert: `which` then chooses among the values ``1 / (lambda - sigma)``, so that "LM"
        gives the eigenvalues nearest `sigma`. It may itself be one.
    which : {"LM", "SM", "LA", "SA", "BE"}, default="LM"
        The largest or smallest in magnitude, or algebraically, or half from each end.
    v0 : array of shape (n,), optional
        A vector to start from.
    ncv : int, optional
        The vectors kept between restarts.
    maxiter : int, optional
        The most restarts; by default 10 n.
    tol : float, default=0
        The residual allowed, relative to the eigenvalue. 0 is the limit of rounding.
    return_eigenvectors : bool, default=True
    Minv, OPinv : array, sparse matrix or operator, optional
        The inverse of `M`, or with `sigma` that of ``A - sigma M``. By default a stored matrix is
        factorised, and an operator is solved by iteration.
    mode : {"normal"}
    rng : int, Generator, RandomState or None, default=0
        For the random start.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.
    verbose : bool, default=False
        Show a progress bar on long work.

    Returns
    -------
    eigenvalues : ndarray of shape (k,)
        Ascending.
    eigenvectors : ndarray of shape (n, k)
        Only if `return_eigenvectors`.

    Raises
    ------
    NoConvergence
        If `maxiter` restarts are not enough.

    Examples
    --------
    >>> eigsh(np.diag([1.0, 7, 3, 7]), 2)[0].round(9).tolist()
    [7.0, 7.0]
    """
    choice("mode", mode, ["normal"])
    count, shift = integer("k", k, 1), None if sigma is None else real("sigma", sigma)
    end = _ENDS.index(choice("which", which, _ENDS))
    if (Minv if shift is not None else OPinv) is not None:
        raise ValueError("with sigma, pass OPinv and not Minv; without it, Minv and not OPinv")
    inverse = _operand(Minv, "Minv") if shift is None else _operand(OPinv, "OPinv")
    if A is None:
        raise ValueError("A must be a square matrix, but is None")
    matrix, mass = _operand(A, "A"), _operand(M, "M")
    size = np.shape(A)[0]
    if count > size:
        raise ValueError(f"k must be at most the {size} rows of A, but is {count}")
    start = None if v0 is None else as_numbers(v0, "v0").astype(np.float64).ravel()
    if start is not None and (len(start) != size or not np.isfinite(start).all()):
        raise ValueError(f"v0 must hold {size} finite numbers")
    restarts = 0 if maxiter is None else integer("maxiter", maxiter, 1)
    basis = 0 if ncv is None else integer("ncv", ncv, count + 1)
    with Execution(n_jobs, verbose) as execution:
        values, vectors, residuals, converged = _core.eigsh(
            matrix,
            mass,
            inverse,
            shift,
            count,
            end,
            real("tol", tol),
            restarts,
            basis,
            start,
            seed(rng),
            execution,
        )
    vectors = vectors.reshape(count, size).T
    if not converged:
        error = NoConvergence(
            f"eigsh has not converged, with residuals up to {residuals.max():.3g}; "
            "raise maxiter, ncv or tol, or use sigma"
        )
        error.eigenvalues, error.eigenvectors, error.residuals = values, vectors, residuals
        raise error
    return (values, vectors) if flag("return_eigenvectors", return_eigenvectors) else values


def _operand(matrix: Any, name: str) -> Operand | None:
    if matrix is None:
        return None
    if len(shape := np.shape(matrix)) != 2 or shape[0] != shape[1]:
        raise ValueError(f"{name} must be a square matrix, but has shape {shape}")
    if hasattr(type(matrix), "tocsr"):
        values, _, offsets, columns = as_compressed(matrix.tocsr(), name)
        return values.astype(np.float64, copy=False), np.asarray(offsets), np.asarray(columns)
    if not hasattr(matrix, "matvec") and not hasattr(matrix, "matmat"):
        # A symmetric matrix is its own transpose, so Fortran order needs no copy.
        return as_numbers(matrix.T if np.isfortran(np.asarray(matrix)) else matrix, name)

    def multiply(vectors: Floats) -> Floats:
        if hasattr(matrix, "matvec"):  # SciPy's own matmat would hand it columns, not vectors.
            products = np.stack([np.ravel(matrix.matvec(vector)) for vector in vectors])
        else:
            products = np.transpose(matrix.matmat(vectors.T))
        return as_numbers(products, f"the product with {name}").astype(np.float64, copy=False)

    return int(shape[0]), multiply
