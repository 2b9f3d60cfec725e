"""The main job: find the clusters in a catalogue."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table

from starfold.io.columns import column_values, find_astrometry, select_columns, weight_values
from starfold.io.errors import correlations, error_values, find_errors
from starfold.workflows._features import Features, as_table, relative_weights, rows_of, usable_rows
from starfold.workflows._fit import fit_model, make_estimator, memberships
from starfold.workflows._methods import METHODS, method_name
from starfold.workflows._noise import drop_values_without_errors, point_covariances, point_errors
from starfold.workflows._results import make_room, result_column, summarize


class Clustering(NamedTuple):
    """What `cluster_catalog` returns.

    Attributes
    ----------
    table : astropy.table.Table
        Every input row and column, plus ``cluster`` (-1 for the field) and ``probability``, both
        masked in incomplete rows. It shares the input's data.
    summary : astropy.table.Table
        A row for each cluster, largest first: ``cluster``, ``n_members`` and the mean of each
        column used. Its ``meta`` holds ``columns``, ``method`` and ``parameters``; and
        ``sweep``, the table from `select_model`, if that chose the number of clusters.
    model : estimator
        Fitted to the recentred, scaled values of the complete rows.
    """

    table: Table
    summary: Table
    model: Any


def cluster_catalog(
    table: Any,
    columns: str | Sequence[str] | None = None,
    *,
    method: str = "hdbscan",
    errors: str | Sequence[str] | None = None,
    weights: str | None = None,
    **parameters: Any,
) -> Clustering:
    """Find the clusters in a catalogue.

    Incomplete rows are set aside, positions and proper motions are recentred on the field, and
    each column is scaled by its median and interquartile range before the fit.

    Parameters
    ----------
    table : astropy.table.Table, pandas.DataFrame, structured array or dict of arrays
        The catalogue, which is left unchanged.
    columns : str or sequence of str, optional
        The columns to use, in any letter case. By default position, parallax and proper motion,
        found by their usual names.
    method : str, default="hdbscan"
        "hdbscan", "dbscan", "kmeans", "minibatch", "fuzzy", "gmm", "bgmm", "xd", "agglomerative",
        "divisive" or "som". HDBSCAN starts from leaf selection, ``min_cluster_size=20`` and
        ``min_samples=11``; DBSCAN from ``eps=0.25`` and ``min_samples=11``. Where a method needs
        ``n_clusters`` and it is not given, `select_model` chooses it. "xd" and "som" also use
        incomplete rows.
    errors : str or sequence of str, optional
        For "xd" and "som": an error column for each of `columns`, or "auto" to find them by their
        usual names, which "xd" does by default.
    weights : str, optional
        A column of relative weights.
    **parameters
        Passed to the estimator. Distances are in interquartile ranges.

    Returns
    -------
    Clustering
        The labelled table, the summary table and the fitted model.

    Raises
    ------
    ValueError
        If a column, cell, method or parameter is unusable, naming it.

    Examples
    --------
    >>> from starfold.data import demo_sample
    >>> labelled, summary, model = cluster_catalog(demo_sample(), min_cluster_size=30)
    """
    method = method_name(method)
    model, parameters = make_estimator(METHODS, method, parameters, weighted=weights is not None)
    takes_errors = METHODS[method].takes_errors
    if errors is not None and not takes_errors:
        raise ValueError(f"{method} takes no errors; the methods xd and som do")

    table = as_table(table)
    names = select_columns(table, columns)
    astrometry = find_astrometry(table, names)
    values, sigmas, per_row = column_values(table, names), {}, {}
    if errors is not None or method == "xd":
        sigmas = error_values(
            table, find_errors(table, names, "auto" if errors is None else errors)
        )
        drop_values_without_errors(values, sigmas)
    used = usable_rows(values, astrometry, gaps=takes_errors)
    if weights is not None:
        weight = weight_values(table, weights)
        used &= ~np.isnan(weight)
        per_row["sample_weight"] = relative_weights(weight[used])
    if used.sum() < 2:
        raise ValueError(f"only {used.sum()} of the {len(table):,} rows are complete")
    values, sigmas = rows_of(values, used), rows_of(sigmas, used)
    features = Features(values, astrometry)
    if method == "xd":
        links = rows_of(correlations(table, list(sigmas)), used)
        per_row["X_cov"] = point_covariances(features, values, sigmas, links)
    elif sigmas:
        per_row["X_err"] = point_errors(features, values, sigmas)

    model, sweep = fit_model(model, METHODS[method].swept, parameters, features.points, per_row)
    labels, probability = memberships(model, features.points, per_row)

    renamed = make_room(table, ["cluster", "probability"])
    values = {renamed.get(name, name): column for name, column in values.items()}
    summary = summarize(table, values, astrometry, labels)
    summary.meta.update(columns=list(values), method=method, parameters=parameters)
    if sweep is not None:
        summary.meta["sweep"] = sweep
    table["cluster"] = result_column(labels, used, "Cluster number; -1 for the field")
    table["probability"] = result_column(probability, used, "Strength of membership, 0 to 1")
    return Clustering(table, summary, model)
