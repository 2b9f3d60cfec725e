"""How much the clusters owe to measurement errors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from starfold._columns import Columns, read_new_points
from starfold._execution import Execution
from starfold._observations import Noise, Observations, with_errors
from starfold._parameters import integer, seed
from starfold._types import Data, Floats, Indices, Points


class Membership(NamedTuple):
    """What `resample_membership` returns.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
        The fitted cluster that each row most likely belongs to; -1 if it never joined one.
    probabilities : ndarray of shape (n_samples,)
        The probability that it does.
    recovery : ndarray of shape (n_clusters,)
        The share of the runs in which each cluster was found again.
    """

    labels: Indices
    probabilities: Floats
    recovery: Floats


def resample_membership(
    model: Any,
    X: Data,
    *,
    X_err: Data = None,
    X_cov: Data = None,
    n_runs: int = 50,
    random_state: Any = None,
    verbose: bool = False,
) -> Membership:
    """Cluster many copies of the rows, each moved within its errors, and count who stays.

    A run's cluster stands for the fitted one whose members it shares most. A row's probability is
    its mean over the runs: of the model's own probability where it has one, or else of 1 for
    belonging and 0 for not.

    Parameters
    ----------
    model : clusterer
        Fitted to `X`. It is left unchanged.
    X : array-like of shape (n_samples, n_features)
    X_err : array-like, optional
        Standard deviations: one number, one for each column, or one for each cell.
    X_cov : array-like of shape (n_samples, n_features, n_features), optional
        Covariances, in place of `X_err`, such as those of `catalog_covariances`.
    n_runs : int, default=50
    random_state : int, Generator or RandomState, optional
    verbose : bool, default=False

    Returns
    -------
    Membership

    Examples
    --------
    >>> from starfold import DBSCAN
    >>> X = [[0], [0.1], [0.2], [9]]
    >>> model = DBSCAN(min_samples=3).fit(X)
    >>> resample_membership(model, X, X_err=0.001).probabilities.tolist()
    [1.0, 1.0, 1.0, 0.0]
    """
    check_is_fitted(model)
    runs, random = integer("n_runs", n_runs, 1), np.random.default_rng(seed(random_state))
    points = read_new_points(X, model._columns, type(model).__name__)
    factors = _error_factors(with_errors(Observations(points), X, X_err, X_cov, model._columns))
    fitted = memberships(model, points, fitted=True)[0]
    if len(fitted) != len(points):
        raise ValueError(f"X has {len(points)} rows, but the model was fitted to {len(fitted)}")
    count = max(fitted.max() + 1, 1)
    trial = clone(model)
    if hasattr(trial, "verbose"):
        trial.verbose = False
    pairs, votes, found = np.empty(0, np.int64), np.empty(0), np.zeros(count)
    with Execution(None, verbose) as execution:
        for run in range(runs):
            execution.report("Resampling", run / runs)
            draws = random.standard_normal(points.shape)
            moved = points + (
                factors * draws if factors.ndim == 2 else np.einsum("nij,nj->ni", factors, draws)
            )
            trial.fit(_as_fitted(moved, model._columns))
            labels, strengths = memberships(trial, moved, fitted=True)
            # HDBSCAN's strength is a probability only for star clusters.
            if hasattr(trial, "position_columns") and trial.position_columns is None:
                strengths = np.ones(len(labels))
            labels = _matched(labels, fitted, count)
            rows = np.flatnonzero(labels >= 0)
            found[labels[rows]] += 1
            pairs, places = np.unique(
                np.append(pairs, rows * count + labels[rows]), return_inverse=True
            )
            votes = np.asarray(np.bincount(places, np.append(votes, strengths[rows])), np.float64)
    rising = np.argsort(votes, kind="stable")  # Of a row's clusters, the last written stays.
    rows, clusters = np.divmod(pairs[rising], count)
    result = Membership(
        np.full(len(points), -1), np.zeros(len(points)), found[: fitted.max() + 1] / runs
    )
    result.labels[rows], result.probabilities[rows] = clusters, votes[rising] / runs
    return result


def memberships(model: Any, points: Points, fitted: bool, **noise: Data) -> tuple[Indices, Floats]:
    """Each row's label, and its probability or strength, or 1. They may be the `fitted` rows."""
    if fitted and hasattr(model, "labels_"):
        labels, strengths = model.labels_, getattr(model, "probabilities_", None)
    elif hasattr(model, "probabilities_"):
        labels, strengths = model.predict(points, return_probability=True)
    else:
        labels, strengths = model.predict(points, **noise), None
    if hasattr(model, "predict_proba"):
        strengths = model.predict_proba(points, **noise).max(axis=1)
    return labels, np.ones(len(labels)) if strengths is None else strengths


def _as_fitted(points: Floats, columns: Columns) -> Data:
    """With the fitted names and units, which parameters such as `position_columns` may refer to."""
    if not columns["names"] and not columns["units"]:
        return points
    from astropy.table import Table

    return Table(points, names=columns["names"], units=columns["units"], copy=False)


def _error_factors(rows: Observations) -> Floats:
    """Each row's standard deviations, or a matrix whose square is its covariance."""
    if rows.errors is None:
        raise ValueError("resampling needs errors: pass X_err or X_cov")
    errors, dims = rows.errors.astype(np.float64), rows.points.shape[1]
    if not (np.abs(errors) <= 1e150).all():
        raise ValueError("resampling needs finite errors, within 1e150, for every row")
    if rows.noise == Noise.SIGMAS:
        return errors
    # As correlations, so that columns in unlike units lose no digits.
    covariances = errors.reshape(-1, dims, dims)
    sigmas = np.sqrt(np.abs(np.diagonal(covariances, axis1=1, axis2=2)))
    units = np.where(sigmas > 0, sigmas, 1)
    values, vectors = np.linalg.eigh(covariances / units[:, :, None] / units[:, None, :])
    if bad := np.count_nonzero(values[:, 0] < -0.05):  # Catalogues round their correlations.
        raise ValueError(f"X_cov is not positive semi-definite in {bad} rows")
    return np.asarray(sigmas[:, :, None] * vectors * np.sqrt(values.clip(0))[:, None, :])


def _matched(labels: Indices, fitted: Indices, count: int) -> Indices:
    """Rename a run's clusters. Pieces of a fitted cluster all take its name; a cluster that is
    mostly other rows, such as the field with the cluster inside it, takes none."""
    both = (labels >= 0) & (fitted >= 0)
    pairs, shared = np.unique(
        labels[both].astype(np.int64) * count + fitted[both], return_counts=True
    )
    rising = np.argsort(shared, kind="stable")
    own, other = np.divmod(pairs[rising], count)
    is_match = 3 * shared[rising] >= np.bincount(labels + 1)[own + 1]
    names = np.full(labels.max() + 2, -1)
    names[own[is_match]] = other[is_match]
    return np.asarray(names[labels])
