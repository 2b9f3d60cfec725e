"""One measured point of the sweep, and the file that holds them all."""

from __future__ import annotations

import csv
import math
from pathlib import Path
from typing import NamedTuple

from bench.harness import Result, quicker

DOCS = Path(__file__).parents[2] / "docs"
DATA = DOCS / "sweep.csv"


class Point(NamedTuple):
    method: str
    data: str
    condition: str
    seconds: float  #: NaN if it failed, and `quality` then says why.
    quality: str
    peer: str  #: The fastest.
    peer_seconds: float
    peer_quality: str

    @classmethod
    def of(cls, method: str, data: str, condition: str, results: list[Result]) -> Point:
        ours, peer = results[0], quicker(*results[1:])
        mine, theirs = (float(f"{result.seconds or math.nan:.3g}") for result in (ours, peer))
        return cls(method, data, condition, mine, ours.note, peer.contender, theirs, peer.note)

    @property
    def key(self) -> tuple[str, str, str]:
        return self.method, self.data, self.condition

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def is_miss(self) -> bool:
        """The aim is twice the peer's speed where that takes over 10 ms, and never less than it."""
        return self.ratio < (2 if self.peer_seconds > 0.01 else 1)

    def __str__(self) -> str:
        return (
            f"{self.ratio:7.1f}x{'!' if self.is_miss else ' '} {', '.join(self.key)}: "
            f"{1e3 * self.seconds:.4g} ms ({self.quality}); "
            f"{self.peer} {1e3 * self.peer_seconds:.4g} ms ({self.peer_quality})"
        )


def read_points() -> dict[tuple[str, str, str], Point]:
    rows = list(csv.reader(DATA.read_text().splitlines()))[1:] if DATA.exists() else []
    points = (Point(a, b, c, float(d), e, f, float(g), h) for a, b, c, d, e, f, g, h in rows)
    return {point.key: point for point in points}


def write_points(points: dict[tuple[str, str, str], Point]) -> None:
    with DATA.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Point._fields, *points.values()])
