"""Find the formula for one column of a table, or the relations among its columns."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table

from starfold._input import unit_of
from starfold._types import Data, Floats
from starfold.io import record
from starfold.io._cells import numbers
from starfold.io.columns import select_columns
from starfold.io.errors import find_errors
from starfold.workflows._apply import apply_model
from starfold.workflows._choose import measured_columns
from starfold.workflows._fit import make_estimator
from starfold.workflows._methods import FORMULAS
from starfold.workflows._prepared import Mask, Names, as_table, require_rows

_FEWEST_ROWS = 5


class Formulas(NamedTuple):
    """What `find_formulas` returns.

    Attributes
    ----------
    table : astropy.table.Table
        Every input row and column, plus ``prediction``, or without a target ``residual_1`` and so
        on: the distance from each relation, in scatters. They are masked in incomplete rows.
    summary : astropy.table.Table
        The front: ``size``, ``loss``, without a target ``strength``, ``best`` and ``formula``.
        ``meta`` holds ``columns``, ``target``, ``method``, ``parameters`` and ``fitted_rows``.
    model : SymbolicRegressor or ImplicitRegressor
        To `save`, and to `apply_model` to other tables.
    """

    table: Table
    summary: Table
    model: Any


def find_formulas(
    table: Data,
    columns: Names = None,
    *,
    target: str | None = None,
    errors: Names = None,
    **parameters: Any,
) -> Formulas:
    """Find a formula for `target` in the other columns, or without one, their relations.

    Nothing is rescaled: formulas are in the table's own names and units.

    Parameters
    ----------
    table : astropy.table.Table, pandas.DataFrame or dict of arrays
        Left unchanged. Only the rows that have all the columns are fitted.
    columns : str or sequence of str, optional
        In any letter case. By default position, parallax and proper motion; or, if there is no
        parallax or motion, every column of measurements.
    target : str, optional
    errors : str or sequence of str, optional
        The error column of the target, or else of each column; or "auto" to find them by name.
    **parameters
        Of `SymbolicRegressor`, or else of `ImplicitRegressor`. ``operators`` may be separated by
        commas, and ``random_state`` is 0.

    Returns
    -------
    Formulas
        The table with the results, the front and the fitted estimator.

    Examples
    --------
    >>> axis = np.geomspace(0.4, 30, 20)
    >>> found = find_formulas({"a": axis, "period": axis**1.5}, target="period")
    >>> print(found.model.formula_)
    a**(3/2)
    """
    table = as_table(table)
    targets = [] if target is None else select_columns(table, [target])
    chosen = measured_columns(table, columns)
    names = [name for name in chosen if name not in targets]
    if len(names + targets) < 2:
        raise ValueError("a formula needs at least two columns; name them with --columns")
    if isinstance(operators := parameters.get("operators"), str):
        parameters["operators"] = [name.strip() for name in operators.split(",")]
    method = "explicit" if targets else "implicit"
    model, parameters = make_estimator(FORMULAS, method, parameters)

    noisy = targets or names
    found = find_errors(table, noisy, errors) if errors else {}
    cells = {name: numbers(table, name) for name in [*names, *targets, *found.values()]}
    used = _complete_rows(cells)
    for name in found.values():  # A target's error of zero would give its row all the weight.
        if (bad := used & (cells[name] <= 0 if targets else cells[name] < 0)).any():
            raise ValueError(
                f"column {name!r} holds {cells[name][bad][0]} in row {bad.argmax() + 1}, but an "
                "error must be positive; leave a missing one blank"
            )

    def column(name: str) -> Any:
        return Table.Column(cells[name][used], unit=unit_of(table[name]) or None)

    X = Table([column(name) for name in names], names=names)
    sigmas = [column(found[name]) if name in found else np.zeros(len(X)) for name in noisy]
    if targets:
        model.fit(X, column(targets[0]), y_err=sigmas[0] if found else None)
    else:
        model.fit(X, X_err=Table(sigmas, names=names) if found else None)

    result = apply_model(model, table) if model.formula_ else table
    about = {"columns": names, "target": target and targets[0], "method": method}
    record(result, job="formula", **about, parameters=parameters, preparation={"errors": errors})
    summary = _front(model)
    summary.meta.update(about, parameters=parameters, fitted_rows=len(X))
    return Formulas(result, summary, model)


def _complete_rows(cells: dict[str, Floats]) -> Mask:
    known = np.isfinite(list(cells.values()))
    used = np.asarray(known.all(axis=0))
    try:
        require_rows(used, _FEWEST_ROWS)
    except ValueError as error:
        emptiest = list(cells)[known.sum(axis=1).argmin()]
        hint = "" if known.all() else f"; {emptiest!r} has the most gaps"
        raise ValueError(f"{error}, and a formula needs {_FEWEST_ROWS}{hint}") from None
    return used


def _front(model: Any) -> Table:
    front = model.front_
    summary = Table({"size": np.array([entry.size for entry in front], int), "loss": model.losses_})
    if hasattr(model, "front_strengths_"):
        summary["strength"] = model.front_strengths_
    summary["best"] = np.arange(len(front)) == model.best_index_
    summary["formula"] = np.array([str(entry.formula) for entry in front], str)
    return summary
