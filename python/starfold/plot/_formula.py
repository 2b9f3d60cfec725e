"""A formula against the data, and the front that it was picked from."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from starfold._types import Floats
from starfold.io._cells import numbers
from starfold.plot._groups import Group
from starfold.plot._points import Axis, scatter
from starfold.plot._style import AS_TEXT, COLORS, GREY, axis_label, drawable, one_line
from starfold.symbolic._formula import Formula

_MOST_RELATIONS = 3
_LIMITS = -1e150, 1e150  # Of what a formula takes; an axis reaches a little beyond its rows.
_GRID = 400


def formula_panels(table: Table, summary: Table, model: Any) -> Figure:
    """Draw the front, and the chosen formula or the first three relations through the data.

    A formula that involves two columns is a curve among the rows. With more, the panel shows one
    side of the equation against the other.

    Parameters
    ----------
    table, summary, model
        What `find_formulas` returns.

    Returns
    -------
    matplotlib.figure.Figure
    """
    names, target = list(model.feature_names_in_), summary.meta["target"]
    drawn = names + [target] * bool(target)
    cells = np.column_stack([numbers(table, name) for name in drawn])
    cells = cells[np.isfinite(cells).all(axis=1)]
    columns = [
        Axis(values, axis_label(name, table[name].unit))
        for name, values in zip(drawn, cells.T, strict=True)
    ]
    formulas = [model.formula_] if target else model.relations_[:_MOST_RELATIONS]
    count = 1 + max(len(formulas), 1)
    figure = Figure(figsize=(4.8 * count, 4.6), layout="constrained")
    *panels, last = figure.subplots(1, count)
    if target:
        _explicit(panels[0], formulas[0], cells[:, :-1], columns)
        _title(panels[0], f"{one_line(target)} = {formulas[0].text(4)}")
    elif not formulas:
        _rows(panels[0], columns[0], columns[1])
        _title(panels[0], "No relation")
    else:
        for ax, formula in zip(panels, formulas, strict=True):
            _implicit(ax, formula, cells, columns)
            _title(ax, f"{formula.text(4)} = 0")
    _front(last, summary)
    return figure


def _explicit(ax: Axes, formula: Formula, X: Floats, columns: list[Axis]) -> None:
    if len(formula.variables) != 1:
        return _sides(ax, Axis(formula(X), "the formula"), columns[-1])
    j = formula.names.index(formula.variables[0])
    x, y = _rows(ax, columns[j], columns[-1])
    across = np.linspace(*ax.get_xlim(), _GRID)
    curve = formula(np.repeat(x.value_at(across)[:, None], X.shape[1], axis=1).clip(*_LIMITS))
    ax.plot(across, y.place_of(curve), color=COLORS[1], linewidth=1.2)


def _implicit(ax: Axes, formula: Formula, X: Floats, columns: list[Axis]) -> None:
    if len(formula.variables) != 2:
        left, right = (Axis(side(X), side.text(3)) for side in formula.sides())
        return _sides(ax, right, left)
    j, k = map(formula.names.index, formula.variables)
    x, y = _rows(ax, columns[j], columns[k])
    across, up = np.meshgrid(np.linspace(*ax.get_xlim(), _GRID), np.linspace(*ax.get_ylim(), _GRID))
    grid = np.zeros((across.size, X.shape[1]))
    grid[:, j], grid[:, k] = x.value_at(across).ravel(), y.value_at(up).ravel()
    values = drawable(formula(grid.clip(*_LIMITS))).reshape(across.shape)
    ax.contour(across, up, values, levels=[0], colors=COLORS[1], linewidths=1.2)


def _sides(ax: Axes, x: Axis, y: Axis) -> None:
    """Two quantities that should be equal."""
    shared = _Scale(np.append(x.values, y.values))
    _rows(ax, x, y, shared)
    ends = ax.get_xlim()
    ax.plot(ends, ends, color=COLORS[1], linewidth=1.2)


class _Scale:
    """Logarithmic for positive values that span decades, and otherwise linear."""

    def __init__(self, values: Floats) -> None:
        low, middle, high = np.nanpercentile(drawable(values), [1, 50, 99])
        self.is_log = low > 0 and high > 30 * low and high > 4 * middle

    def place_of(self, values: Floats) -> Floats:
        return drawable(np.ma.log10(values) if self.is_log else values)

    def value_at(self, places: Floats) -> Floats:
        return 10.0 ** places.clip(max=150) if self.is_log else places


def _rows(ax: Axes, x: Axis, y: Axis, shared: _Scale | None = None) -> list[_Scale]:
    scales = [shared or _Scale(axis.values) for axis in (x, y)]
    across, up = (
        Axis(scale.place_of(axis.values), "log10 of " * int(scale.is_log) + axis.label)
        for axis, scale in zip((x, y), scales, strict=True)
    )
    scatter(ax, across, up, [Group(np.arange(len(x.values)), "", COLORS[0])])
    return scales


def _title(ax: Axes, text: str) -> None:
    ax.set_title(textwrap.fill(text, 52, max_lines=4, placeholder=" …"), size="medium", **AS_TEXT)


def _front(ax: Axes, summary: Table) -> None:
    measure = "strength" if "strength" in summary.colnames else "loss"
    sizes, values, best = summary["size"], summary[measure], summary["best"]
    ax.plot(sizes, values, "o-", color=GREY, drawstyle="steps-post", markersize=4)
    ax.plot(sizes[best], values[best], "o", color=COLORS[1], markersize=9)
    ax.set(xlabel="symbols", ylabel=measure, yscale="log" if np.any(values > 0) else "linear")
    ax.locator_params(axis="x", integer=True)
    _title(ax, "The best formula of each size")
