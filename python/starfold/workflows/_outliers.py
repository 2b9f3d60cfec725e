"""Find the strangest rows of a catalogue, or the strangest spectra or images, and say why."""

from __future__ import annotations

from typing import Any

import numpy as np
from astropy.table import Table

from starfold._parameters import integer
from starfold._types import Data, Floats, Indices
from starfold.io import record
from starfold.io._arrays import LEAST_PIXELS
from starfold.io.columns import select_columns
from starfold.neighbors import knn
from starfold.outlier import OutlierDetector
from starfold.outlier._density import offset_squares
from starfold.outlier._scorer import as_shares
from starfold.workflows._choose import identifier_column, measured_columns
from starfold.workflows._fit import find_method, make_estimator
from starfold.workflows._methods import OUTLIERS
from starfold.workflows._prepare import prepare_for, split_options
from starfold.workflows._prepared import Names, Prepared, as_table, noise_for
from starfold.workflows._reasons import reasons
from starfold.workflows._results import Recipe, Result, Results, with_results

_OF_THE_DETECTOR = ("contamination", "threshold", "trim", "random_state", "n_jobs", "verbose")


class Outliers(Result[Table]):
    """What `find_outliers` returns.

    Attributes
    ----------
    table : astropy.table.Table
        Every input row and column, plus ``outlier_score`` (higher is stranger) and ``is_outlier``,
        both masked in the rows that could not be used. It shares the input's data.
    summary : astropy.table.Table
        The strangest rows, in order: ``row``, counted from 1; the identifier, if there is one; the
        two results; and ``reasons``, in words. ``point`` holds the prepared values and ``shares``
        their parts in the score, along ``meta["axes"]``. ``meta`` also holds ``columns``,
        ``method``, ``parameters``, ``threshold`` and ``identifier``.
    model : OutlierDetector
    recipe : Recipe
        The model with its preparation, to `save` and to `apply_model` to other tables.
    """


def find_outliers(
    table: Data,
    columns: Names = None,
    *,
    method: str | None = None,
    top: int = 20,
    identifier: str | None = None,
    **options: Any,
) -> Outliers:
    """Score every row, flag the strangest, and name the columns or pixels that make them so.

    Parameters
    ----------
    table : astropy.table.Table, pandas.DataFrame, dict of arrays or array
        Left unchanged. A plain array holds one object along its first axis.
    columns : str or sequence of str, optional
        In any letter case. By default the column of spectra or images; or else position, parallax
        and proper motion; or, if one of those is absent, every column of measurements.
    method : str, optional
        A method of `OutlierDetector`. By default "forest", but "pca" for 30 or more pixels.
    top : int, default=20
        The rows to list in the summary.
    identifier : str, optional
        The column that names a row there. By default it is found by its name.
    **options
        The keywords of `prepare`; ``embed``, as in `cluster_catalog`; the detector's
        ``contamination``, ``threshold`` and ``trim``; and the parameters of the method's estimator.

    Returns
    -------
    Outliers
        The table with the scores, the strangest rows and the fitted detector.

    Examples
    --------
    >>> from starfold.data import demo_sample
    >>> scored, strangest, detector = find_outliers(demo_sample(), contamination=0.002)
    >>> int(scored["is_outlier"].sum())
    10
    """
    table, (steps, given), top = as_table(table), split_options(options), integer("top", top, 1)
    names = measured_columns(table, columns)
    identifier = select_columns(table, [identifier])[0] if identifier else identifier_column(table)
    # A narrow matrix is likelier to hold features in many units, which the forest does not mind.
    of_pixels = np.size(table[names[0]][0]) >= LEAST_PIXELS and "embed" not in steps
    method = find_method(OUTLIERS, method or ("pca" if of_pixels else "forest"))
    if "weights" in steps:
        raise ValueError(f"{method} takes no weights")
    own: dict[str, Any] = {"random_state": 0}
    own |= {key: given.pop(key) for key in _OF_THE_DETECTOR if key in given}
    detector = OutlierDetector(
        method, method_params=make_estimator(OUTLIERS, method, given)[1], **own
    )
    prepared = prepare_for(OUTLIERS, method, table, names, steps)
    scores = detector.fit(prepared.points, **noise_for(OUTLIERS, method, prepared)).outlier_scores_

    scored, names = with_results(prepared, _results(scores, detector))
    about = {"columns": names, "method": method, "parameters": detector.method_params_ | own}
    record(scored, job="outliers", **about, preparation=steps)
    strangest = _highest(scores, top)
    source, shares = prepared.source or prepared, _shares(detector, prepared, strangest)
    rows = np.flatnonzero(prepared.used)[strangest]
    summary = Table({"row": rows + 1})
    for column in [*([table[identifier]] if identifier else []), *scored.columns[-2:].values()]:
        summary.add_column(column[rows], rename_duplicate=True)
    summary["reasons"] = reasons(source, strangest, shares)
    summary["point"], summary["shares"] = source.points[strangest], shares
    summary.meta.update(about, axes=source.preparation.axes, threshold=detector.threshold_)
    summary.meta["identifier"] = identifier and summary.colnames[1]
    return Outliers(scored, summary, Recipe(prepared.preparation, detector, method))


def outlier_results(recipe: Recipe, prepared: Prepared) -> Results:
    if not hasattr(recipe.model, "score_samples"):
        raise ValueError("a LocalOutlierFactor scores new rows only if fitted with novelty=True")
    noise = noise_for(OUTLIERS, recipe.method, prepared)
    return _results(-recipe.model.score_samples(prepared.points, **noise), recipe.model)


def _results(scores: Floats, model: Any) -> Results:
    return {
        "outlier_score": (scores, "Higher is stranger"),
        "is_outlier": (scores > -model.offset_, f"Whether the score is above {-model.offset_:.6g}"),
    }


def _highest(scores: Floats, count: int) -> Indices:
    """The rows with the highest scores, in order, without sorting the others."""
    last = min(count, len(scores)) - 1
    rows = np.flatnonzero(~(-scores > np.partition(-scores, last)[last]))
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _shares(detector: OutlierDetector, prepared: Prepared, rows: Indices) -> Floats:
    if prepared.source is None:
        noise = noise_for(OUTLIERS, detector.method, prepared)
        noise = {key: cells[rows] for key, cells in noise.items()}
        return detector.attributions(prepared.points[rows], **noise)
    # A map's axes mean nothing to a reader, so compare each row with the usual ones nearest there.
    usual = np.flatnonzero(detector.outlier_scores_ <= np.median(detector.outlier_scores_))
    nearest = knn(prepared.points[usual], min(20, len(usual)), prepared.points[rows])[1]
    points = prepared.source.points
    return as_shares(offset_squares(points[rows], points, usual[nearest]))
