"""The figure of an embedding."""

from __future__ import annotations

from typing import Any

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from starfold._types import Floats
from starfold.io._cells import numbers
from starfold.io.columns import select_columns
from starfold.plot._style import COLORS, MARKERS, axis_label, bulk_range

_MAX_POINTS = 100_000  # More only cover each other.
_MAX_CLASSES = 12
_GREY = "0.8"


def embedding_panels(table: Table, color: str | None = None) -> Figure:
    """Draw the first axis of a map against its second and third, or alone against the row number.

    Parameters
    ----------
    table : astropy.table.Table
        With ``embed_1`` and so on, as from `starfold.embed_catalog`. Masked rows are left out.
    color : str, optional
        A column to colour by. Text, flags and up to 12 different integers are drawn as classes,
        and other numbers on a scale from their 2nd to their 98th percentile. Blanks are grey.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table = Table(table, copy=False)
    names = [
        *select_columns(table, "embed_1"),
        *(n for n in ("embed_2", "embed_3") if n in table.colnames),
    ]
    axes = {name: numbers(table, name) for name in names}
    rows = np.flatnonzero(~np.isnan(axes[names[0]]))
    rows = np.random.default_rng(0).permutation(rows)[:_MAX_POINTS]  # No class ends up on top.
    if len(axes) == 1:
        axes["row"] = np.arange(1.0, len(table) + 1)
    (first, across), *others = ((name, values[rows]) for name, values in axes.items())
    figure = Figure(figsize=(5.2 * len(others) + 1.4, 5), layout="constrained")
    color = color and color_column(table, color)
    for index, (name, up) in enumerate(others, start=1):
        ax = figure.add_subplot(1, len(others), index, xlabel=first, ylabel=name)
        dots = {"s": np.clip(12_000 / len(rows), 1, 20), "linewidths": 0, "rasterized": True}
        if not color:
            ax.scatter(across, up, color=COLORS[0], **dots)
        elif (classes := _classes(table[color][rows])) is not None:
            _draw_classes(ax, across, up, classes, dots, color if index == 1 else "")
        else:
            label = axis_label(color, table[color].unit) if index == len(others) else ""
            _draw_scale(ax, across, up, numbers(table, color)[rows], dots, label)
        _frame(ax, across, up)
    return figure


def color_column(table: Table, typed: str) -> str:
    """Return the column's own name, or raise ValueError if it cannot give colours."""
    names = select_columns(table, [typed])
    if np.ndim(table[names[0]]) != 1:
        raise ValueError(
            f"column {names[0]!r} does not hold one value a row, so cannot give colours"
        )
    return names[0]


def _classes(column: Any) -> NDArray[np.str_] | None:
    """Each row's class, or "" for a blank; None if the column is a quantity."""
    cells, blank = np.asarray(column), np.ma.getmaskarray(column)
    if cells.dtype.kind in "fiu":
        blank = blank | ~np.isfinite(cells)
        distinct = np.unique(cells[~blank])
        if len(distinct) > _MAX_CLASSES or (distinct % 1).any():
            return None
        return np.where(blank, "", np.strings.mod("%.0f", cells))
    text = (
        np.strings.decode(cells, "utf-8", "replace")
        if cells.dtype.kind == "S"
        else cells.astype(str)
    )
    return np.where(blank, "", np.strings.strip(text))


def _draw_classes(
    ax: Axes, x: Floats, y: Floats, classes: NDArray[np.str_], dots: dict[str, Any], title: str
) -> None:
    names, sizes = np.unique(classes[classes != ""], return_counts=True)
    largest = names[np.argsort(-sizes, kind="stable")[:_MAX_CLASSES]]
    groups = [
        ("other" if len(names) > len(largest) else "blank", ~np.isin(classes, largest), _GREY, "o")
    ]
    for rank, name in enumerate(largest):
        groups.append(
            (name, classes == name, COLORS[rank % len(COLORS)], MARKERS[rank % len(MARKERS)])
        )
    drawn = {
        f"{name} ({rows.sum():,})": ax.scatter(x[rows], y[rows], color=shade, marker=marker, **dots)
        for name, rows, shade, marker in groups
        if rows.any()
    }
    if title:
        legend = ax.figure.legend(
            drawn.values(),
            drawn,
            title=title,
            loc="outside right center",
            frameon=False,
            markerscale=(30 / dots["s"]) ** 0.5,
        )
        for text in [legend.get_title(), *legend.get_texts()]:
            text.set_parse_math(False)


def _draw_scale(
    ax: Axes, x: Floats, y: Floats, values: Floats, dots: dict[str, Any], label: str
) -> None:
    known = ~np.isnan(values)
    low, high = np.percentile(values[known], [2, 98])
    if low == high:
        low, high = np.nanmin(values), np.nanmax(values)
    ax.scatter(x[~known], y[~known], color=_GREY, **dots)
    scale = "log" if low > 0 and high > 3 * low else "linear"
    shown = np.clip(values[known], low, high)
    points = ax.scatter(x[known], y[known], c=shown, norm=scale, vmin=low, vmax=high, **dots)
    if label:
        ax.figure.colorbar(points, ax=ax, extend="both").set_label(label, parse_math=False)


def _frame(ax: Axes, x: Floats, y: Floats) -> None:
    """Leave out a few far points if they would squeeze the rest, and say how many."""
    beyond = np.zeros(len(x), bool)
    for values, set_limits in ((x, ax.set_xlim), (y, ax.set_ylim)):
        edges = [*bulk_range(values), *np.percentile(values, [0.5, 99.5])]
        low, high = min(edges), max(edges)
        if 0 < 3 * (high - low) < np.ptp(values):
            low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
            set_limits(low, high)
            beyond |= (values < low) | (values > high)
    if beyond.any():
        ax.set_title(f"{beyond.sum():,} beyond the axes", loc="right", fontsize="small")
