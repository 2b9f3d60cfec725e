"""The page's figures. Each is one small panel, so that a browser can arrange them for any width."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes

from starfold import plot
from starfold._types import Indices, Points
from starfold.plot._groups import Group, cluster_groups
from starfold.plot._points import Axis
from starfold.plot._style import COLORS, LIGHT_GREY
from starfold.plot._views import PHOTOMETRY, View, catalog_views
from starfold.workflows._compare._canvas import Stage, png
from starfold.workflows._compare._findings import Findings
from starfold.workflows._compare._runs import BY_DENSITY, CLUSTERS, MAP, OUTLIERS, Run
from starfold.workflows._fit import make_clusterer
from starfold.workflows._prepared import Mask

_ACROSS = 4


class Panel(NamedTuple):
    png: Callable[[], bytes]
    caption: str = ""


class Panels:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.prepared = findings, findings.prepared
        self.clusterings, self.maps = findings.done(CLUSTERS), findings.done(MAP)
        #: The clustering that colours the maps.
        self.reference = next(iter(self.clusterings.values()), None)
        together = np.zeros(len(findings.clipped), np.int64)
        self._labels = self.reference.values if self.reference else together
        self._groups = cluster_groups(self._labels)
        # Every method is drawn within the same limits, which also hold the small, dense clusters.
        dense = [run.values for run in self.clusterings.values() if run.method in BY_DENSITY]
        groups = self._groups + [
            g for labels in dense for g in cluster_groups(labels) if not g.is_backdrop
        ]
        self._views = self._telling_views()
        self._stages = [Stage(view.framed(groups)) for view in self._views]

    def clusters(self, groups: list[Group]) -> list[Panel]:
        return [Panel(partial(stage.png, groups)) for stage in self._stages]

    def structure(self) -> Iterator[Panel]:
        if (sweep := self.findings.sweep) is not None:
            caption = "BIC: lower is better. Hollow fits have a component of too few rows."
            yield Panel(partial(png, plot.model_selection, sweep), caption)
        if (run := self.clusterings.get("gmm")) and self.prepared.points.shape[1] > 1:
            caption = "The mixture at 1 and 2 deviations, on the axes that part it best."
            yield Panel(partial(png, self._ellipses, run), caption)
        if run := self.clusterings.get("agglomerative"):
            draw = partial(png, plot.dendrogram, run.model, run.values[run.rows])
            yield Panel(draw, "The hierarchy, coloured below its cut.")
        if run := self.clusterings.get("hdbscan"):
            draw = partial(png, plot.condensed_tree, run.model, run.values[run.rows])
            draw = partial(draw, max_branches=14, box=(0.2, 0.23, 0.77, 0.69))
            yield Panel(draw, "HDBSCAN's tree. A long branch is a distinct group.")
        if run := self.clusterings.get("som"):
            caption = "A self-organizing map of 10 by 10 cells. Bright ridges part the groups."
            yield Panel(partial(png, self._som, run, box=(0.02, 0.15, 0.73, 0.77)), caption)

    def map(self, run: Run) -> Callable[[], bytes]:
        return partial(png, _map_view(run).draw, groups=self._groups)

    def outliers(self) -> list[Callable[[], bytes]]:
        """On the principal axes, as those hold every row, within limits for every detector."""
        flags = [run.values for run in self.findings.done(OUTLIERS).values()]
        view = _map_view(self.maps["pca"]) if "pca" in self.maps else self._views[0]
        stage = Stage(view.framed(_flagged(np.any(flags, axis=0))))
        return [partial(stage.png, _flagged(own)) for own in flags]

    def _som(self, run: Run, ax: Axes) -> None:
        settings = {"topology": "hexagonal", "n_jobs": run.model.n_jobs}
        model, _ = make_clusterer("som", settings)
        plot.som_map(model.fit(self.prepared.points[run.rows]), ax=ax)

    def _telling_views(self) -> list[View]:
        prepared = self.prepared
        if prepared.places is None:
            values = np.column_stack([prepared.values[name] for name in prepared.columns])
            names = [prepared.columns[i] for i in _by_contrast(values, self._labels)]
            views = catalog_views(prepared.table[prepared.used], names)
        else:
            names = prepared.preparation.axes
            views = catalog_views(Table(prepared.places, names=names), names)
        if "tsne" in self.maps and not any(view.title == PHOTOMETRY for view in views):
            views.insert(_ACROSS - 1, _map_view(self.maps["tsne"]))
        return views[:_ACROSS]

    def _ellipses(self, run: Run, ax: Axes) -> None:
        points, names = self.prepared.points, self.prepared.preparation.axes
        pair = _by_contrast(points, run.values)[:2].tolist()
        view = View("", [Axis(points[:, i].astype(float), f"{names[i]}, scaled") for i in pair])
        view.draw(ax, cluster_groups(run.values))
        plot.mixture_ellipses(run.model, columns=pair, color="black", ax=ax)


def _map_view(run: Run) -> View:
    axes = [
        Axis(cells.astype(float), f"{run.method}_{i + 1}") for i, cells in enumerate(run.values.T)
    ]
    return View("", axes[:2])


def _flagged(flags: Mask) -> list[Group]:
    usual = Group(np.flatnonzero(~flags), "", LIGHT_GREY, is_backdrop=True)
    return [usual, Group(np.flatnonzero(flags), "", COLORS[1])] if flags.any() else [usual]


def _by_contrast(values: Points, labels: Indices) -> Indices:
    """The columns, by the share of their variance that lies between the clusters, most first."""
    values, labels = values[labels >= 0], labels[labels >= 0]
    offsets = values - values.mean(axis=0)
    offsets /= np.where(spans := np.ptp(offsets, axis=0), spans, 1)
    sizes = np.maximum(np.bincount(labels), 1)
    between = [np.sum(np.bincount(labels, column) ** 2 / sizes) for column in offsets.T]
    shares = between / np.maximum(np.square(offsets).sum(axis=0), 1e-9)
    return np.argsort(-shares.round(6), kind="stable")
