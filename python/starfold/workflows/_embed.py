"""Map a catalogue, or a stack of spectra or images, into a few dimensions."""

from __future__ import annotations

from typing import Any

import numpy as np

from starfold._types import Data
from starfold.io import record
from starfold.workflows._fit import find_method
from starfold.workflows._latent import judge_map, make_map, place
from starfold.workflows._methods import EMBEDDINGS
from starfold.workflows._prepare import prepare_for, split_options
from starfold.workflows._prepared import Names, Prepared, noise_for
from starfold.workflows._results import Recipe, Result, Results, map_results, with_results


class Embedding(Result[dict[str, Any]]):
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
    recipe : Recipe
        The model with its preparation, to `save` and to `apply_model` to other tables.
    """


def embed_catalog(
    table: Data, columns: Names = None, *, method: str = "pca", **options: Any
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
        "pca", "autoencoder" and "vae", which take errors and incomplete rows; or "ipca", "kpca",
        "mds", "cmds", "isomap", "tsne", "umap", "lle", or the latter's variants "modified",
        "hessian" and "ltsa". Above 10,000 rows, "kpca" and "isomap" take landmarks.
    **options
        The keywords of `prepare`, and the estimator's parameters. Unless given, ``n_components``
        is 2, and ``n_neighbors`` is 12 for Isomap and LLE.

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
    method, (steps, given) = find_method(EMBEDDINGS, method), split_options(options)
    if unused := {"weights", "embed"} & set(steps):
        raise ValueError(f"{method} takes no {unused.pop()}")
    prepared = prepare_for(EMBEDDINGS, method, table, columns, steps)
    points, noise = prepared.points, noise_for(EMBEDDINGS, method, prepared)
    model, parameters = make_map(method, given, len(points))
    places = model.fit_transform(points, **noise)
    table, names = with_results(prepared, map_results(places, f"by {method}"))
    gaps = np.isnan(points)
    whole = np.where(gaps, model.inverse_transform(places), points) if gaps.any() else points
    summary: dict[str, Any] = {"columns": names, "method": method, "parameters": parameters}
    record(table, job="embed", **summary, preparation=steps)
    summary |= {"features": points.shape[1], "trustworthiness": judge_map(model, whole, places)}
    return Embedding(table, summary, Recipe(prepared.preparation, model, method))


def embed_results(recipe: Recipe, prepared: Prepared) -> Results:
    return map_results(
        place(recipe.method, recipe.model, prepared),
        f"by {recipe.method or type(recipe.model).__name__}",
    )
