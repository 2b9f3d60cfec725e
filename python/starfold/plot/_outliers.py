"""The figure of a search for outliers."""

from __future__ import annotations

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from starfold._types import Floats
from starfold.io._cells import numbers
from starfold.io.columns import column_values
from starfold.plot._style import COLORS, axis_label, bulk_range
from starfold.workflows._axes import by_axis, comes_from

_USUAL, _STRANGE = "0.75", COLORS[1]
_MAX_POINTS = 30_000
_NUMBERED = 10
_MAX_COLUMNS = 12
_SPECTRA, _STAMPS = 6, 12


def outlier_panels(table: Table, summary: Table) -> Figure:
    """Draw the scores, and the strangest objects with what makes them so.

    A catalogue gets the shares of its columns, and scatter plots of the most blamed ones. Spectra
    and images are drawn themselves.

    Parameters
    ----------
    table, summary : astropy.table.Table
        As from `starfold.find_outliers`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    figure = Figure(figsize=(12, 8), layout="constrained")
    cell = table[summary.meta["columns"][0]][0]
    if np.ndim(cell) == 0:
        (left, right), lower = figure.subplots(2, 2)
        _draw_shares(right, summary)
        _draw_pairs(list(lower), table, summary)
    else:
        grid = figure.add_gridspec(1, 2, width_ratios=[1, 3])
        side, main = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        left = side.subplots()
        (_draw_stamps if np.ndim(cell) > 1 else _draw_spectra)(main, table, summary)
    _draw_scores(left, numbers(table, "outlier_score"), summary.meta["threshold"])
    return figure


def _titles(summary: Table) -> list[str]:
    name = summary.meta["identifier"]
    return [
        f"{rank}. {f'{name} {row[name]}' if name else f'row {row[0]}'}"[:40]
        for rank, row in enumerate(summary, start=1)
    ]


def _draw_scores(ax: Axes, scores: Floats, threshold: float) -> None:
    scores = scores[np.isfinite(scores)]
    is_wide = scores.min() > 0 and scores.max() > 20 * np.median(scores)
    edges = np.histogram_bin_edges(np.log(scores) if is_wide else scores, 60)
    edges = np.exp(edges) if is_wide else edges
    scores, flagged = np.clip(scores, edges[0], edges[-1]), scores > threshold
    ax.stairs(np.histogram(scores, edges)[0], edges, fill=True, color=_USUAL)
    label = f"{flagged.sum():,} outliers"
    ax.stairs(
        np.histogram(scores[flagged], edges)[0], edges, fill=True, color=_STRANGE, label=label
    )
    ax.set(
        xscale="log" if is_wide else "linear", yscale="log", xlabel="outlier score", ylabel="rows"
    )
    ax.set_ylim(bottom=0.7)
    ax.legend(frameon=False)


def _blame(summary: Table) -> dict[str, Floats]:
    """Each axis's shares in the listed rows, a vector's added up, the most blamed first."""
    blame = by_axis(summary.meta["axes"], np.asarray(summary["shares"]))
    return dict(sorted(blame.items(), key=lambda item: -item[1].sum())[:_MAX_COLUMNS])


def _draw_shares(ax: Axes, summary: Table) -> None:
    blame, titles = _blame(summary), _titles(summary)[:_NUMBERED]
    shares = np.column_stack(list(blame.values()))[:_NUMBERED]
    image = ax.imshow(shares, cmap="Oranges", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(range(len(blame)), blame, rotation=30, ha="right", parse_math=False)
    ax.set_yticks(range(len(titles)), titles, parse_math=False, fontsize="small")
    ax.figure.colorbar(image, ax=ax, label="share of the strangeness")


def _draw_pairs(panels: list[Axes], table: Table, summary: Table) -> None:
    columns = summary.meta["columns"]
    blamed = [name for axis in _blame(summary) for name in columns if comes_from(axis, name)]
    names = list(dict.fromkeys(blamed + columns))[:4]
    values = column_values(table, names)
    values = {axis_label(name, table[name].unit): values[name] for name in names}
    values |= {"outlier score": numbers(table, "outlier_score")}
    flags, labels = np.ma.filled(table["is_outlier"], False), list(values)
    pairs = [labels[:2], labels[2:4] if len(names) > 2 else [labels[0], labels[-1]]]
    order = np.random.default_rng(0).permutation(len(table))
    order = order[~np.isnan(values["outlier score"][order])]
    usual, strange = (order[flags[order] == flag][:_MAX_POINTS] for flag in (False, True))
    for ax, (x, y) in zip(panels, pairs, strict=True):
        for rows, color, size in ((usual, _USUAL, 2), (strange, _STRANGE, 4)):
            ax.plot(
                values[x][rows], values[y][rows], "o", color=color, ms=size, mew=0, rasterized=True
            )
        for rank, row in enumerate(summary["row"][:_NUMBERED] - 1, start=1):
            ax.annotate(
                str(rank), (values[x][row], values[y][row]), (3, 3), textcoords="offset points"
            )
        for axis, label, set_scale in ((ax.xaxis, x, ax.set_xscale), (ax.yaxis, y, ax.set_yscale)):
            axis.set_label_text(label, parse_math=False)
            low, high = bulk_range(values[label])
            if np.nanmax(values[label]) - np.nanmin(values[label]) > 30 * (high - low) > 0:
                set_scale("symlog", linthresh=max(-low, high))  # Or the bulk would be one dot.


def _draw_spectra(figure: SubFigure, table: Table, summary: Table) -> None:
    """Each spectrum as it was prepared, with its most blamed pixels marked."""
    listed, axes = summary[:_SPECTRA], summary.meta["axes"]
    is_placed = all("@" in label for label in axes)
    x = np.array(
        [float(label.rpartition("@")[2]) for label in axes] if is_placed else range(len(axes))
    )
    panels = figure.subplots(len(listed), sharex=True, squeeze=False)[:, 0]
    for ax, row, title in zip(panels, listed, _titles(listed), strict=True):
        blamed = row["shares"] > max(row["shares"].max() / 4, 0)
        ax.plot(x, row["point"], color="0.25", linewidth=0.6)
        ax.plot(x[blamed], row["point"][blamed], "o", color=_STRANGE, markersize=3)
        ax.set_title(f"{title}: {row['reasons']}", loc="left", fontsize="small", parse_math=False)
    panels[-1].set_xlabel("wavelength" if is_placed else "pixel")


def _draw_stamps(figure: SubFigure, table: Table, summary: Table) -> None:
    listed, stamps = summary[:_STAMPS], table[summary.meta["columns"][0]]
    for rank, (row, title) in enumerate(zip(listed["row"], _titles(listed), strict=True), start=1):
        image: Floats = np.ma.asarray(stamps[row - 1], float)
        while image.ndim > 2:  # The bands are the shortest axis.
            image = image.mean(axis=int(np.argmin(image.shape)))
        ax = figure.add_subplot(3, 4, rank, xticks=[], yticks=[])
        ax.imshow(image, origin="lower", cmap="gray_r")
        ax.set_title(title, fontsize="small", parse_math=False)
