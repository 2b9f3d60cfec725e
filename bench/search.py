"""Measures `starfold search` on a simulated sky, for docs/search.md.

Run ``python -m bench.search``. It needs Linux, and about 3 GB in the temporary folder.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import starfold
from bench.harness import peak_bytes
from bench.simulated_sky import FIRST_ID, cluster_at, galaxy, sites, write_stars
from bench.star_fields import as_catalog
from starfold import sky
from starfold._types import Floats, Indices
from starfold.distributed._client import connect
from starfold.distributed.search._merge import q_values
from starfold.workflows._methods import FDR

GAIA = 729_000_000
_FILE_ROWS, _STARS_A_CLUSTER, _OWN_FIELD_STARS = 1_000_000, 60_000, 5000


class Injected(NamedTuple):
    kind: str
    numbers: Indices
    #: The stars of a cone around it, its own first.
    field: Floats


def write_sky(folder: Path, size: int) -> list[Injected]:
    """Files in no order on the sky, with clusters of 20 to 500 stars; a few are near and wide."""
    rng, count = np.random.default_rng(size), max(size // _STARS_A_CLUSTER, 30)
    places = [(kind, at, 1.0) for kind, centers in sites(count, rng).items() for at in centers]
    places += [("near", at, rng.uniform(3, 8)) for at in galaxy(count // 15, rng)[:, :2]]
    clusters = [cluster_at(at, int(20 * 25 ** rng.random()), rng, f) for _, at, f in places]
    starts = np.cumsum([0, *map(len, clusters)])
    least = np.degrees(2 * np.sqrt(_OWN_FIELD_STARS / size))
    radii = [
        max(least, 6 * np.median(sky.separation(stars[:, 0], stars[:, 1], at)))
        for stars, (_, at, _) in zip(clusters, places, strict=True)
    ]
    cones = [[stars] for stars in clusters]
    folder.mkdir()
    for start in range(0, size, _FILE_ROWS):
        stars = np.vstack(clusters) if not start else np.empty((0, 5))
        stars = np.vstack([stars, galaxy(min(_FILE_ROWS, size - start) - len(stars), rng)])
        write_stars(stars, start + np.arange(len(stars)), folder / f"{start}.parquet")
        order = stars[:, 1].argsort()
        decs, vectors = stars[order, 1], sky.position_vectors(*stars[order, :2].T)
        for i, ((_, at, _), radius) in enumerate(zip(places, radii, strict=True)):
            band = slice(*decs.searchsorted([at[1] - radius, at[1] + radius]))
            is_near = vectors[band] @ sky.position_vectors(*at) > np.cos(np.radians(radius))
            rows = order[band][is_near]
            cones[i].append(
                stars[rows[(start + rows < starts[i]) | (start + rows >= starts[i + 1])]]
            )
    return [
        Injected(kind, np.arange(starts[i], starts[i + 1]), np.vstack(cones[i]))
        for i, (kind, _, _) in enumerate(places)
    ]


def matches(labels: Indices, is_own: Any) -> Indices:
    """The clusters of which most members are its stars, or that hold most of them."""
    sizes = np.bincount(labels + 1)
    shared = np.bincount(labels[is_own] + 1, minlength=len(sizes))
    return np.flatnonzero(((2 * shared > sizes) | (2 * shared > is_own.sum()))[1:])


def own_significance(cluster: Injected) -> float:
    """What `starfold cluster` gives it in its own field, or 0."""
    model = starfold.cluster_catalog(as_catalog(cluster.field)).model
    found = matches(model.labels_, np.arange(len(cluster.field)) < len(cluster.numbers))
    return float(model.cluster_significance_[found].max(initial=0))


def report_recovery(injected: list[Injected], result: Any) -> None:
    labels, numbers = np.asarray(result.members["cluster"]), result.members["source_id"] - FIRST_ID
    own = np.array([own_significance(cluster) for cluster in injected])
    made = starfold.io.provenance(result.clusters)
    q = q_values(sorted(own, reverse=True), made["tiles"] + made["recentered"])
    outcomes, real = Counter[tuple[str, str]](), set[int]()
    for cluster, sigma, rank in zip(injected, own, (-own).argsort().argsort(), strict=True):
        found = matches(labels, np.isin(numbers, cluster.numbers))
        real.update(found)
        if len(found) > 1:
            outcome = "repeated"
        elif not sigma:
            outcome = "only by the search" if len(found) else "by neither"
        else:
            outcome = "once" if len(found) else "marginal" if q[rank] > FDR else "missed"
        outcomes[cluster.kind, outcome] += 1
        if outcome in ("missed", "repeated"):
            print(f"{outcome}: {len(cluster.numbers)} stars, {cluster.kind}, {sigma:.1f} sigma")
    names = ["once", "marginal", "missed", "repeated", "only by the search", "by neither"]
    print("| Site |", *(f"{name} |" for name in names))
    for kind in dict.fromkeys(cluster.kind for cluster in injected):
        print(f"| {kind} |", *(f"{outcomes[kind, name]} |" for name in names))
    print(f"False clusters: {len(result.clusters) - len(real)} of {len(result.clusters)}")


def timed_search(folder: Path, size: int, workers: int) -> tuple[Any, float]:
    """The time includes starting the cluster, and writing the tables."""
    start = time.perf_counter()
    with connect(workers=workers) as client:
        result = starfold.search_catalog(folder, f"{folder}-{workers}", verbose=True)
        seconds, peak = time.perf_counter() - start, max(client.run(peak_bytes).values())
    made = starfold.io.provenance(result.clusters)
    print(
        f"{size:,} stars, {workers} workers: {seconds:.1f} s, {size / seconds / workers:,.0f} "
        f"stars a second a core, {peak / 1e6:.0f} MB a worker, "
        f"{made['tiles']} tiles and {made['recentered']} recentred fields"
    )
    return result, seconds


def false_searches(folder: Path, size: int, runs: int) -> int:
    """How many skies without clusters yield any."""
    with connect():
        count = 0
        for run in range(runs):
            path, stars = folder / f"empty{run}.parquet", galaxy(size, np.random.default_rng(run))
            write_stars(stars, np.arange(size), path)
            count += len(starfold.search_catalog(path).clusters) > 0
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stars", type=int, default=20_000_000, help="in the large sky")
    parser.add_argument("--empty", type=int, default=40, help="skies, of a hundredth as many stars")
    arguments = parser.parse_args()
    size = arguments.stars
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        write_sky(small, size // 10)
        injected = write_sky(large, size)
        timed_search(small, size // 10, 2)
        result, two = timed_search(large, size, 2)
        report_recovery(injected, result)
        again, one = timed_search(large, size, 1)
        is_same = all(np.array_equal(*pair) for pair in zip(result, again, strict=True))
        print(f"Two workers are {one / two:.2f} times one; the same tables: {is_same}")
        print(f"An estimate for Gaia's {GAIA:,} stars: {GAIA / size * two / 1800:.1f} core-hours")
        count = false_searches(Path(name), size // 100, arguments.empty)
        print(f"{count} of {arguments.empty} skies of {size // 100:,} field stars gave a cluster")


if __name__ == "__main__":
    main()
