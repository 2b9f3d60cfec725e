"""The main job: find the clusters in a catalogue."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table

from starfold import cluster
from starfold.io.columns import column_values, find_astrometry, select_columns, suggest
from starfold.workflows._features import complete_rows, features
from starfold.workflows._results import make_room, result_column, summarize

# Each method's estimator, and where its defaults for catalogues differ from the estimator's own.
# Leaf selection, because excess of mass returns the field itself as one cluster.
_METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "hdbscan": (
        "HDBSCAN",
        {"min_cluster_size": 20, "min_samples": 11, "cluster_selection_method": "leaf"},
    ),
    "dbscan": ("DBSCAN", {"eps": 0.25, "min_samples": 11}),
}


class Clustering(NamedTuple):
    """What `cluster_catalog` returns.

    Attributes
    ----------
    table : astropy.table.Table
        Every input row and column, plus ``cluster`` (-1 for the field) and ``probability``, both
        masked in incomplete rows. It shares the input's data.
    summary : astropy.table.Table
        A row for each cluster, largest first: ``cluster``, ``n_members`` and the mean of each
        column used. Its ``meta`` holds ``columns``, ``method`` and ``parameters``.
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
    method : {"hdbscan", "dbscan"}, default="hdbscan"
        HDBSCAN starts from leaf selection, ``min_cluster_size=20`` and ``min_samples=11``;
        DBSCAN from ``eps=0.25`` and ``min_samples=11``.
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
    method = method.lower()
    parameters = _with_defaults(method, parameters)
    model = _estimator(method, parameters)

    table = _as_table(table)
    if not len(table):
        raise ValueError("the table has no rows")
    names = select_columns(table, columns)
    values = column_values(table, names)
    used = complete_rows(values)
    if used.sum() < 2:
        raise ValueError(f"only {used.sum()} of the {len(table):,} rows are complete")
    values = {name: column[used] for name, column in values.items()}
    astrometry = find_astrometry(table, names)

    labels = model.fit(features(values, astrometry)).labels_.astype(np.int64)
    probability = getattr(model, "probabilities_", labels >= 0).astype(np.float64)

    renamed = make_room(table, ["cluster", "probability"])
    values = {renamed.get(name, name): column for name, column in values.items()}
    summary = summarize(table, values, astrometry, labels)
    summary.meta.update(columns=list(values), method=method, parameters=parameters)
    table["cluster"] = result_column(labels, used, "Cluster number; -1 for the field")
    table["probability"] = result_column(probability, used, "Strength of membership, 0 to 1")
    return Clustering(table, summary, model)


def _as_table(data: Any) -> Table:
    if hasattr(type(data), "isnull"):
        return Table.from_pandas(data)
    is_frame = hasattr(type(data), "columns") and not hasattr(data, "colnames")
    return Table({n: np.asarray(data[n]) for n in data.columns} if is_frame else data, copy=False)


def _with_defaults(method: str, parameters: dict[str, Any]) -> dict[str, Any]:
    if method not in _METHODS:
        raise ValueError(f"there is no method {method!r}; {suggest(method, _METHODS)}")
    return _METHODS[method][1] | parameters


def _estimator(method: str, parameters: dict[str, Any]) -> Any:
    model = getattr(cluster, _METHODS[method][0])()
    known = model.get_params()
    for name in parameters:
        if name not in known:
            raise ValueError(f"{method} has no parameter {name!r}; {suggest(name, known)}")
    if (metric := parameters.get("metric")) in ("haversine", "precomputed"):
        raise ValueError(f"metric {metric!r} does not apply to a catalogue's scaled columns")
    return model.set_params(**parameters)
