"""Run a saved model, with its preparation, on another table."""

from __future__ import annotations

import os
import re
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from astropy.table import Table
from sklearn.base import is_outlier_detector, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from starfold._estimator import Estimator
from starfold._input import is_lazy, read_matrix
from starfold._persistence import load
from starfold._types import Data
from starfold.io import record
from starfold.io.columns import select_columns
from starfold.symbolic import ImplicitRegressor
from starfold.workflows._arrays import main_array
from starfold.workflows._cluster import cluster_results
from starfold.workflows._embed import embed_results
from starfold.workflows._outliers import outlier_results
from starfold.workflows._prepared import (
    Names,
    Preparation,
    Prepared,
    as_table,
    full_enough,
    require_rows,
)
from starfold.workflows._results import Recipe, Results, with_results


def apply_model(model: Any, table: Data, columns: Names = None) -> Table:
    """Give the rows of a table the results of a fitted model, which does not change.

    Parameters
    ----------
    model : Recipe, estimator, Pipeline or path
        A job's ``recipe``; a fitted estimator or pipeline; or a file that holds one of them.
    table : astropy.table.Table, pandas.DataFrame, dict of arrays or array
        Left unchanged. The fitted columns are found in any order and letter case, and converted to
        the fitted units.
    columns : str or sequence of str, optional
        For an estimator or pipeline: the columns to take for the fitted ones, in their order.
        Without names of its own, it takes by default the column of spectra or images.

    Returns
    -------
    astropy.table.Table
        Every row and column, plus ``cluster`` and ``probability``; ``embed_1`` and so on;
        ``outlier_score`` and ``is_outlier``; ``prediction``; or ``residual_1`` and so on. They are
        masked in the rows that could not be used. A Dask data frame or a `Catalog` gives a Dask
        data frame, uncomputed.

    Examples
    --------
    >>> from starfold import KMeans
    >>> model = KMeans(2, init=[[0], [9]]).fit(Table({"g": [0, 1, 9]}))
    >>> apply_model(model, {"G": [8, np.nan, 2]})["cluster"].tolist()
    [1, None, 0]
    """
    recipe = load(model) if isinstance(model, str | os.PathLike) else model
    if isinstance(recipe, Recipe) and columns is not None:
        raise ValueError("the model of a job finds its columns by name, so none can be chosen")
    recipe = recipe if isinstance(recipe, Recipe) else _as_recipe(recipe, columns)
    if is_lazy(table) and not hasattr(table, "chunks"):
        from starfold.distributed._apply import apply_lazily

        return apply_lazily(partial(apply_model, deepcopy(recipe)), table)
    prepared = recipe.preparation.apply(table)
    result, names = with_results(prepared, _results(recipe, prepared))
    about = {"method": recipe.method or type(recipe.model).__name__, "columns": names}
    record(result, job="apply", **about, parameters=recipe.model.get_params(), preparation={})
    return result


def _results(recipe: Recipe, prepared: Prepared) -> Results:
    model = recipe.model
    if is_outlier_detector(model):
        return outlier_results(recipe, prepared)
    if is_regressor(model):
        return {"prediction": (model.predict(prepared.points), "The model's value")}
    if isinstance(model, ImplicitRegressor):
        if not model.relations_:
            raise ValueError("the model found no relation, so it has no result for a row")
        residuals = enumerate(model.residuals(prepared.points).T, start=1)
        return {f"residual_{k}": (r, f"Scatters from relation {k}") for k, r in residuals}
    if get_tags(model).estimator_type in ("clusterer", "density_estimator"):
        return cluster_results(recipe, prepared)
    if hasattr(model, "transform"):
        return embed_results(recipe, prepared)
    raise ValueError(f"a {type(model).__name__} gives no label, position or score to a row")


def _as_recipe(model: Any, columns: Names) -> Recipe:
    if not hasattr(model, "fit"):
        raise TypeError(f"a {type(model).__name__} is not a model that can be applied")
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    steps = [step for step in steps if step not in (None, "passthrough")]
    if not isinstance(steps[0], Estimator):
        raise TypeError(
            f"a {type(steps[0]).__name__} does not record its columns' units, so cannot be applied "
            "to a table; begin with one of starfold's estimators, such as ColumnScaler"
        )
    check_is_fitted(steps[-1])
    return Recipe(_AsFitted(steps, columns), steps[-1], "")


@dataclass
class _AsFitted(Preparation):
    """The columns that the first of some estimators saw, passed through all but the last."""

    steps: list[Any]
    columns: Names
    axes: list[str] = field(default_factory=list)
    sky_axes: list[int] = field(default_factory=list)

    def apply(self, table: Data) -> Prepared:
        table, fitted = as_table(table), self.steps[0]._fitted_columns()
        cells = [re.sub(r"\[\d+\]$", "", name) for name in fitted["names"] or ()]
        if not (wanted := self.columns or list(dict.fromkeys(cells)) or main_array(table)):
            raise ValueError("the model was fitted without column names; give them with --columns")
        names = select_columns(table, wanted)
        matrix = read_matrix(table[names])
        if (width := matrix.values.shape[1]) != fitted["count"]:
            raise ValueError(f"a row has {width:,} values, but the model takes {fitted['count']:,}")
        known = np.isfinite(points := matrix.in_units(fitted["units"]))
        takes_gaps = all(get_tags(step).input_tags.allow_nan for step in self.steps)
        require_rows(used := full_enough(known, takes_gaps), 1)
        points = np.where(known, points, np.nan)[used]
        for step in self.steps[:-1]:
            points = np.asarray(step.transform(points))
        return Prepared(self, table, names, used, points)
