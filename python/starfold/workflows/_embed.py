"""Map a catalogue, or a stack of spectra or images, into a few dimensions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from starfold._types import Points
from starfold.io.columns import column_values, find_astrometry, select_columns
from starfold.io.errors import error_values, find_errors
from starfold.manifold import trustworthiness
from starfold.workflows._features import Features, as_table, rows_of, usable_rows
from starfold.workflows._fit import make_estimator
from starfold.workflows._methods import EMBEDDINGS, method_name
from starfold.workflows._noise import drop_values_without_errors, point_errors
from starfold.workflows._pixels import main_array, pixel_points, stack_cells
from starfold.workflows._results import make_room, result_column

_MANY_ROWS = 10_000
_JUDGED_ROWS = 500


class Embedding(NamedTuple):
    """What `embed_catalog` returns.

    Attributes
    ----------
    table : astropy.table.Table
        Every input row and column, plus ``embed_1``, ``embed_2`` and so on, which are masked in
        the rows that could not be used. It shares the input's data.
    summary : dict
        The ``columns``, ``method`` and ``parameters``, the number of ``features``, and the map's
        ``trustworthiness``, judged from 500 rows.
    model : estimator
        Fitted to the usable rows: their pixels, or their recentred, scaled values.
    """

    table: Table
    summary: dict[str, Any]
    model: Any


def embed_catalog(
    table: Any,
    columns: str | Sequence[str] | None = None,
    *,
    method: str = "pca",
    errors: str | Sequence[str] | None = None,
    **parameters: Any,
) -> Embedding:
    """Give each row of a catalogue, or each spectrum or image of a stack, a place on a map.

    Columns of single numbers are prepared as by `cluster_catalog`. Pixels are taken as they are.

    Parameters
    ----------
    table : astropy.table.Table, pandas.DataFrame, dict of arrays or array
        Left unchanged. A plain array holds one object along its first axis.
    columns : str or sequence of str, optional
        The columns to use, in any letter case. By default the column of spectra or images,
        or else position, parallax and proper motion.
    method : str, default="pca"
        "pca", "ipca", "kpca", "mds", "cmds", "isomap", "tsne", "umap", "lle", or the latter's
        variants "modified", "hessian" and "ltsa". Above 10,000 rows, "kpca" and "isomap" take
        landmarks. Only "pca" uses incomplete rows.
    errors : str or sequence of str, optional
        For "pca": an error column for each of `columns`, or "auto" to find them by name.
    **parameters
        Passed to the estimator. Unless given, ``n_components`` is 2, and ``n_neighbors`` is 12
        for Isomap and LLE.

    Returns
    -------
    Embedding
        The table with the positions, a summary and the fitted model.

    Raises
    ------
    ValueError
        If a column, cell, method or parameter is unusable, naming it.

    Examples
    --------
    >>> from starfold.data import demo_sample
    >>> mapped, summary, model = embed_catalog(demo_sample(), method="isomap")
    """
    method = method_name(method)
    model, settings = make_estimator(EMBEDDINGS, method, parameters)
    takes_errors, landmarks = EMBEDDINGS[method].takes_errors, EMBEDDINGS[method].landmarks
    if errors is not None and not takes_errors:
        raise ValueError(f"{method} takes no errors; the method pca does")
    table = as_table({"data": table} if isinstance(table, np.ndarray) and table.ndim > 1 else table)
    stack_cells(table)
    names = select_columns(table, main_array(table) if columns is None else columns)
    wide = [np.ndim(table[name]) > 1 for name in names]
    if any(wide) != all(wide):
        raise ValueError(
            f"column {names[wide.index(True)]!r} holds arrays, so cannot be mixed with numbers"
        )
    prepare = pixel_points if all(wide) else _scaled_points
    points, sigmas, used = prepare(table, names, errors, takes_errors)

    changes: dict[str, Any] = {}
    if landmarks and len(points) > _MANY_ROWS and "n_landmarks" not in parameters:
        changes["n_landmarks"] = landmarks
    if "radius" in parameters and "n_neighbors" not in parameters:
        changes["n_neighbors"] = None
    model.set_params(**changes)
    places = model.fit_transform(points, **{} if sigmas is None else {"X_err": sigmas})
    has_gaps = np.isnan(points).any()
    trust = _judge(model.fill(points, sigmas) if has_gaps else points, places, model)

    taken = [name.casefold() for name in table.colnames if re.fullmatch(r"embed_\d+", name, re.I)]
    renamed = make_room(table, taken)
    for axis, values in enumerate(places.T, start=1):
        table[f"embed_{axis}"] = result_column(values, used, f"Axis {axis} of the {method} map")
    summary = {
        "columns": [renamed.get(name, name) for name in names],
        "method": method,
        "parameters": settings | changes,
        "features": points.shape[1],
        "trustworthiness": trust,
    }
    return Embedding(table, summary, model)


def _scaled_points(
    table: Table, names: list[str], errors: str | Sequence[str] | None, takes_gaps: bool
) -> tuple[Points, Points | None, NDArray[np.bool_]]:
    astrometry, values, sigmas = find_astrometry(table, names), column_values(table, names), {}
    if errors is not None:
        sigmas = error_values(table, find_errors(table, names, errors))
        drop_values_without_errors(values, sigmas)
    used = usable_rows(values, astrometry, takes_gaps)
    if used.sum() < 2:
        raise ValueError(f"only {used.sum()} of the {len(table):,} rows are complete")
    values = rows_of(values, used)
    features = Features(values, astrometry)
    return (
        features.points,
        point_errors(features, values, rows_of(sigmas, used)) if sigmas else None,
        used,
    )


def _judge(points: Points, places: Points, model: Any) -> float:
    if len(points) <= 10:
        return np.nan
    return trustworthiness(
        points,
        places,
        metric=getattr(model, "metric", "euclidean"),
        sample_size=min(_JUDGED_ROWS, len(points)),
        random_state=0,
        n_jobs=model.n_jobs,
    )
