"""How well a map keeps each row's neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from starfold._types import Indices, Points

_SAMPLE = 2000  # The most rows whose neighbours are looked up.


def neighbors_kept(
    rows: Points,
    positions: Points,
    new_rows: Points | None = None,
    new_positions: Points | None = None,
    k: int = 10,
) -> float:
    """The share of a row's k nearest rows that are also its k nearest on the map.

    With new rows, it is the share of theirs among the fitted rows.
    """
    before, after = _nearest(rows, new_rows, k), _nearest(positions, new_positions, k)
    return float(np.mean((before[:, :, None] == after[:, None, :]).any(axis=2)))


def _nearest(points: Points, queries: Points | None, k: int) -> Indices:
    own = int(queries is None)
    queries = points if queries is None else queries
    sample = queries[:: -(-len(queries) // _SAMPLE)]
    found = NearestNeighbors().fit(points).kneighbors(sample, k + own, return_distance=False)
    return np.asarray(found[:, own:])


def kept(answer: Any) -> str:
    return f"{neighbors_kept(*answer):.1%} of 10 neighbours kept"
