"""Run a saved model, with its preparation, on another file."""

from __future__ import annotations

import argparse
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from starfold.cli._files import (
    InputParts,
    add_input,
    add_table_output,
    path,
    without_arrays,
    written,
)

if TYPE_CHECKING:
    from astropy.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=path, metavar="MODEL", help="from --save or starfold.save")
    add_input(parser, "a catalogue of any size: a file, a folder, a quoted pattern or HATS")
    parser.add_argument(
        "--columns", metavar="A,B,C", help="for a plain estimator: the columns to take for its own"
    )
    add_table_output(parser)


def run(arguments: argparse.Namespace) -> None:
    import starfold
    from starfold.io._survey import unjudged
    from starfold.io._write import write_parts
    from starfold.workflows._streaming import apply_to_parts

    model, summary = starfold.load(arguments.model), _Summary()

    def results() -> Iterator[Table]:
        apply = partial(starfold.apply_model, model, columns=arguments.columns)
        for result in apply_to_parts(apply, parts):
            starfold.io.record(result, model=arguments.model.name)
            summary.add(result)
            yield without_arrays(unjudged(result))

    parts = InputParts(arguments, images=_takes_images(model))
    if arguments.output:
        write_parts(results(), arguments.output, overwrite=arguments.overwrite)
    else:
        deque(results(), maxlen=0)
    print(*summary.lines(), "", written(arguments, "result"), sep="\n")


def _takes_images(model: Any) -> bool:
    """Whether to read FILE as the command that saved the model read its own."""
    from starfold.workflows import ColumnPreparation, Recipe

    if not isinstance(model, Recipe):
        return not hasattr(model, "feature_names_in_") or "[" in model.feature_names_in_[0]
    return not isinstance(model.preparation, ColumnPreparation)


@dataclass
class _Summary:
    about: dict[str, Any] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    clusters: set[int] = field(default_factory=set)

    def add(self, table: Table) -> None:
        import numpy as np

        from starfold.io import provenance

        self.about, last = provenance(table), table.columns[-1]
        self.counts.update(rows=len(table), incomplete=last.mask.sum())
        if last.name == "is_outlier":
            self.counts["outliers"] += last.filled().sum()
        elif last.name == "probability":
            labels = table["cluster"].compressed()
            self.counts["members"] += len(members := labels[labels >= 0])
            self.clusters.update(np.unique(members).tolist())

    def lines(self) -> Iterator[str]:
        counts = self.counts
        yield f"Columns:  {', '.join(self.about['columns'])}"
        yield f"Method:   {self.about['method']}"
        yield f"Rows:     {counts['rows']:,} ({counts['incomplete']:,} incomplete)"
        if "outliers" in counts:
            yield f"Outliers: {counts['outliers']:,}"
        if "members" in counts:
            yield f"Clusters: {len(self.clusters):,}, with {counts['members']:,} members"
