"""The main job: find the clusters in a catalogue."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from astropy.table import Table

from starfold._parameters import integer
from starfold._types import Data
from starfold.cluster._resampling import memberships, resample_membership
from starfold.io import record
from starfold.io.columns import UNITS, find_astrometry
from starfold.workflows._fit import find_method, fit_clusterer, make_clusterer
from starfold.workflows._methods import METHODS
from starfold.workflows._prepare import prepare_for, split_options
from starfold.workflows._prepared import Names, Prepared, as_table, noise_for
from starfold.workflows._results import Recipe, Result, Results, with_results
from starfold.workflows._stars import star_settings
from starfold.workflows._summary import summarize


class Clustering(Result[Table]):
    """What `cluster_catalog` returns.

    Attributes
    ----------
    table : astropy.table.Table
        Every input row and column, plus ``cluster`` (-1 for the field) and ``probability``, both
        masked in incomplete rows. It shares the input's data.
    summary : astropy.table.Table
        A row for each cluster, largest first: ``cluster``, ``n_members``, HDBSCAN's
        ``significance`` and the mean of each column used. Its ``meta`` holds ``columns``,
        ``method`` and ``parameters``; and ``sweep``, the table from `select_model`, if that chose
        the number of clusters.
    model : estimator
        Fitted to the recentred, scaled values of the complete rows.
    recipe : Recipe
        The model with its preparation, to `save` and to `apply_model` to other tables.
    """


def cluster_catalog(
    table: Data,
    columns: Names = None,
    *,
    method: str = "hdbscan",
    resample: int = 0,
    **options: Any,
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
        "divisive" or "som". HDBSCAN starts from the significance selection,
        ``min_cluster_size=20`` and ``min_samples=11``; DBSCAN from ``eps="auto"`` and
        ``min_samples=11``. Where a method needs ``n_clusters`` and it is not given, `select_model`
        chooses it. "xd" and "som" also use incomplete rows.
    resample : int, default=0
        The runs of `resample_membership`, within the errors and correlations that the table has.
        It adds ``resampled_cluster`` and ``resampled_probability``, and the summary's ``recovery``.
    **options
        The keywords of `prepare`, of which ``errors`` is for "xd", which finds them by default,
        and "som"; ``embed``, a method of `embed_catalog` in whose map to work, with parameters
        such as ``embed__n_components``; and the estimator's parameters. Distances are in
        interquartile ranges.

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
    method, (steps, given) = find_method(METHODS, method), split_options(options)
    model, parameters = make_clusterer(method, given)
    if "weights" in steps and "sample_weight" not in inspect.signature(model.fit).parameters:
        raise ValueError(f"{method} takes no weights")
    table = as_table(table)
    if columns is None and "embed" not in steps and len(find_astrometry(table)) == len(UNITS):
        columns = list(find_astrometry(table).values())  # Even if the table holds spectra too.
    if method == "xd":
        steps.setdefault("errors", "auto")
    runs = integer("resample", resample, 0)
    if runs and (METHODS[method].takes_errors or "weights" in steps):
        raise ValueError("resample takes no weights, nor a method that uses the errors itself")
    errors = steps.pop("errors", None) if runs and steps.get("scale") != "errors" else None
    prepared = prepare_for(METHODS, method, table, columns, steps)
    covariances = prepared.covariances(errors) if runs else None
    model.set_params(**star_settings(prepared, parameters))

    noise = _noise(method, prepared)
    per_row = noise if prepared.weights is None else noise | {"sample_weight": prepared.weights}
    model, sweep = fit_clusterer(model, method, parameters, prepared.points, per_row)
    recipe = Recipe(prepared.preparation, model, method)
    results = cluster_results(recipe, prepared, fitted=True)
    per_cluster = {}
    if (significance := getattr(model, "cluster_significance_", None)) is not None:
        per_cluster["significance"] = significance
    if runs:
        again = resample_membership(
            model,
            prepared.points,
            X_cov=covariances,
            n_runs=runs,
            random_state=0,
            verbose=parameters.get("verbose", False),
        )
        per_cluster["recovery"] = again.recovery
        results["resampled_cluster"] = again.labels, "Likeliest cluster within the errors, or -1"
        results["resampled_probability"] = again.probabilities, "Probability of belonging to it"
        steps["resample"] = runs

    table, names = with_results(prepared, results)
    values = dict(zip(names, prepared.values.values(), strict=False))  # Pixels have none.
    summary = summarize(table, values, results["cluster"][0], per_cluster)
    summary.meta.update(columns=names, method=method, parameters=parameters)
    record(table, job="cluster", **summary.meta, preparation=steps)
    if sweep is not None:
        summary.meta["sweep"] = sweep
    return Clustering(table, summary, recipe)


def cluster_results(recipe: Recipe, prepared: Prepared, fitted: bool = False) -> Results:
    """Each row's label, and its probability or strength of membership; 0 in the field."""
    noise = _noise(recipe.method, prepared)
    labels, strengths = memberships(recipe.model, prepared.points, fitted, **noise)
    return {
        "cluster": (labels.astype(np.int64), "Cluster number; -1 for the field"),
        "probability": (np.where(labels >= 0, strengths, 0.0), "Strength of membership, 0 to 1"),
    }


def _noise(method: str, prepared: Prepared) -> dict[str, Any]:
    if method == "xd":
        return {"X_cov": prepared.covariances()}
    return noise_for(METHODS, method, prepared)
