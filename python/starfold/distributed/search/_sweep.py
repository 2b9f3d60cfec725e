"""The long part of a search, of which every finished step is kept in a folder."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from starfold.distributed.search._fields import Field, plan_tiles
from starfold.distributed.search._finder import Finder
from starfold.distributed.search._merge import unsettled
from starfold.distributed.search._output import save_json
from starfold.distributed.search._source import Source
from starfold.distributed.search._stars import INDEX, sort_stars
from starfold.distributed.search._tasks import Tasks
from starfold.distributed.search._views import Look, View
from starfold.io._pieces import Piece

Step = Callable[[Any, Path], Look]


@dataclass(frozen=True)
class Sweep:
    source: Source
    pieces: list[Piece]
    finder: Finder
    folder: Path
    tasks: Tasks

    @property
    def _stars(self) -> Path:
        return self.folder / "stars"

    @property
    def _plan(self) -> Path:
        return self.folder / "plan.json"

    def run(self) -> tuple[list[View], dict[str, int]]:
        """Return the views to choose from, and counts of what was searched."""
        if not self._plan.exists():
            self._sort()
        plan = json.loads(self._plan.read_bytes())
        tiles = [Field(*tile) for tile in plan["tiles"]]
        views, searched = self._each(
            "Tiles", self.finder.scan, {f"tile-{t.name}": t for t in tiles}
        )
        cut = {f"cluster-{number}": view for number, view in enumerate(unsettled(views))}
        recentered, _ = self._each("Edges", self.finder.recenter, cut)
        shutil.rmtree(self._stars, ignore_errors=True)
        views = [view for view in views if view.is_settled] + recentered
        return views, {"stars": plan["stars"], "tiles": searched, "recentered": len(cut)}

    def _sort(self) -> None:
        shutil.rmtree(self._stars, ignore_errors=True)
        self._stars.mkdir()
        census = sort_stars(self.source, self.pieces, self._stars, self.tasks)
        if (stars := int(census[0].sum())) < self.finder.fewest:
            rows = sum(piece.rows for piece in self.pieces)
            raise ValueError(f"only {stars} of the {rows:,} rows are complete")
        tiles = plan_tiles(census, self.finder.tile_size, self.finder.fewest)
        save_json({"stars": stars, "tiles": tiles}, self._plan)

    def _each(self, stage: str, step: Step, items: dict[str, Any]) -> Look:
        paths = {self.folder / f"{name}.npz": item for name, item in items.items()}
        if left := [(path, item) for path, item in paths.items() if not is_zipfile(path)]:
            if not (self._stars / INDEX).exists():
                self._sort()
            keep = partial(_keep, step, self._stars)
            list(self.tasks.map(stage, keep, left, done=len(paths) - len(left)))
        return Look.joined(map(Look.load, paths))


def _keep(step: Step, stars: Path, task: tuple[Path, Any]) -> None:
    path, item = task
    step(item, stars).save(path)
