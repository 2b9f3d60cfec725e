"""Maps of prepared points: as a result, or as the space in which another method works."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from starfold._state import Sizes, require
from starfold._types import Data, Points
from starfold.manifold import trustworthiness
from starfold.preprocessing import ColumnScaler
from starfold.workflows._fit import make_estimator
from starfold.workflows._methods import EMBEDDINGS
from starfold.workflows._prepared import (
    Axes,
    Preparation,
    Prepared,
    Scaler,
    SkyAxes,
    noise_for,
    takes_axes,
)

_MANY_ROWS = 10_000
_MOST_LATENT_AXES = 10
_JUDGED_ROWS = 500


@dataclass
class EmbeddedPreparation(Preparation):
    """Another preparation, then a map, whose axes share one scale so that it keeps its shape."""

    first: Preparation
    method: str
    embedding: Any
    scaler: Scaler
    axes: Axes
    sky_axes: SkyAxes

    def apply(self, table: Data) -> Prepared:
        prepared = self.first.apply(table)
        return self._finish(prepared, place(self.method, self.embedding, prepared))

    def _finish(self, prepared: Prepared, places: Points) -> Prepared:
        points = self.scaler.transform(places)
        return replace(
            prepared, preparation=self, points=points, errors=None, places=places, source=prepared
        )

    def _check_state(self, sizes: Sizes) -> None:
        require(hasattr(self.embedding, "transform"), "its embedding is not a map")
        takes_axes(self.embedding, {"dims": len(self.first.axes)})


def prepare_embedded(prepared: Prepared, method: str, parameters: dict[str, Any]) -> Prepared:
    if EMBEDDINGS[method].compresses:
        rows, width = prepared.points.shape
        count = min(max(2, width // 2), _MOST_LATENT_AXES, width, rows)
        parameters = {"n_components": count} | parameters
    model, _ = make_map(method, parameters, len(prepared.points))
    model.fit(prepared.points, **noise_for(EMBEDDINGS, method, prepared))
    # Placed as later rows will be, so that the saved steps give these rows the same bits.
    places = place(method, model, prepared)
    axes = [f"embed_{axis + 1}" for axis in range(places.shape[1])]
    scaler = ColumnScaler(groups=[list(range(len(axes)))]).fit(places)
    steps = EmbeddedPreparation(prepared.preparation, method, model, scaler, axes, [])
    return steps._finish(prepared, places)


def make_map(method: str, given: dict[str, Any], rows: int) -> tuple[Any, dict[str, Any]]:
    """Return the estimator for so many rows, and the parameters that were set on it."""
    model, parameters = make_estimator(EMBEDDINGS, method, given)
    if (landmarks := EMBEDDINGS[method].landmarks) and rows > _MANY_ROWS:
        parameters.setdefault("n_landmarks", landmarks)
    if "radius" in given and "n_neighbors" not in given:
        parameters["n_neighbors"] = None
    return model.set_params(**parameters), parameters


def place(method: str, model: Any, prepared: Prepared) -> Points:
    places: Points = model.transform(prepared.points, **noise_for(EMBEDDINGS, method, prepared))
    return places


def judge_map(model: Any, points: Points, places: Points) -> float:
    """The trustworthiness, from a sample of the rows; NaN if they are too few."""
    if len(points) <= 10:
        return math.nan
    return trustworthiness(
        points,
        places,
        metric=getattr(model, "metric", "euclidean"),
        sample_size=min(_JUDGED_ROWS, len(points)),
        random_state=0,
        n_jobs=model.n_jobs,
    )
