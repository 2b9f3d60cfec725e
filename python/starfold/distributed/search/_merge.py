"""From every field's views to one list of clusters, with the false-discovery rate controlled."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import count

import numpy as np

from starfold._types import Floats, Indices
from starfold.distributed.search._fields import Field
from starfold.distributed.search._views import View


def unsettled(views: list[View]) -> list[View]:
    """The best view of each cluster that needs a field of its own."""
    cut = [
        view
        for view, shares in zip(views, _shared_members(views), strict=True)
        if not view.is_settled
        if not any(
            views[j].is_settled and 2 * stars > len(view.rows) for j, stars in shares.items()
        )
    ]
    return without_repeats(cut)


def without_repeats(views: list[View]) -> list[View]:
    """The most significant view of each cluster, strongest first.

    A view repeats a kept one if most of the smaller lies in both. One that is dropped joins no two
    others, so neighbours do not chain.
    """
    ranked = {(-view.significance, view.field, view.center): view for view in views}
    views = [ranked[key] for key in sorted(ranked)]  # Pieces of a cluster may lead to one field.
    sizes, kept = [len(view.rows) for view in views], set[int]()
    for i, shares in enumerate(_shared_members(views)):
        same = [j for j, stars in shares.items() if 2 * stars > min(sizes[i], sizes[j])]
        # Where another field tells most of its stars apart as several clusters, it is a blend.
        parts = defaultdict[Field, list[int]](list)
        for j in same:
            if views[j].is_settled and 2 * shares[j] > sizes[j]:
                parts[views[j].field].append(shares[j])
        is_blend = any(len(stars) > 1 and 2 * sum(stars) > sizes[i] for stars in parts.values())
        if not is_blend and kept.isdisjoint(same):
            kept.add(i)
    return [views[i] for i in sorted(kept)]


def share_out(views: list[View], smallest: int) -> list[View]:
    """Give each star to its likeliest cluster, and drop any that this leaves too small."""
    rows, _ = _claims(views)
    chances = np.concatenate([[], *(view.probabilities for view in views)])
    order = np.lexsort([-chances, rows])
    is_won = np.zeros(len(rows), bool)
    is_won[order[np.unique(rows[order], return_index=True)[1]]] = True
    wins = np.split(is_won, np.cumsum([len(view.rows) for view in views], dtype=int))
    return [
        view._replace(rows=view.rows[won], probabilities=view.probabilities[won])
        for view, won in zip(views, wins, strict=False)
        if won.sum() >= smallest
    ]


def q_values(significances: list[float], fields: int) -> Floats:
    """Benjamini and Hochberg's, for significances in falling order.

    A Gaussian's tail beyond a significance is the number of false clusters as strong that one field
    is expected to give. Those of all `fields`, over the number reported, is the false share.
    """
    expected = [fields * math.erfc(sigma / math.sqrt(2)) / 2 for sigma in significances]
    shares = np.array(expected) / np.arange(1, len(expected) + 1)
    return np.asarray(np.minimum.accumulate(shares[::-1])[::-1].clip(max=1))


def _claims(views: list[View]) -> tuple[Indices, Indices]:
    rows = np.concatenate([np.empty(0, np.int64), *(view.rows for view in views)])
    return rows, np.repeat(np.arange(len(views)), [len(view.rows) for view in views])


def _shared_members(views: list[View]) -> list[dict[int, int]]:
    """For each view, how many stars it shares with each other that has some."""
    rows, owners = _claims(views)
    order = rows.argsort()
    rows, owners = rows[order], owners[order]
    shares: list[dict[int, int]] = [defaultdict(int) for _ in views]
    for step in count(1):  # A star's claims lie side by side, and are few.
        if not (same := np.flatnonzero(rows[step:] == rows[:-step])).size:
            break
        pairs = np.unique(owners[same] * len(views) + owners[same + step], return_counts=True)
        for pair, stars in zip(*(column.tolist() for column in pairs), strict=True):
            first, second = divmod(pair, len(views))
            shares[first][second] += stars
            shares[second][first] += stars
    return shares
