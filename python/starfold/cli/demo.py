"""Find the Hyades, the Pleiades and Alpha Persei among real Hipparcos stars."""

from __future__ import annotations

import argparse
import itertools
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from starfold.cli import cluster

if TYPE_CHECKING:
    from astropy.table import Table

# Rough position (degrees) and proper motion (mas/yr), used only to name what the fit finds.
_KNOWN = {
    "Hyades": ((67, 16), (105, -28)),
    "Pleiades": ((57, 24), (20, -45)),
    "Alpha Persei": ((52, 49), (23, -26)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cluster.add_cluster_options(parser)
    parser.epilog = "OUT and FIGURE default to starfold-demo.csv and .png, numbered if these exist."


def run(arguments: argparse.Namespace) -> None:
    from starfold.data import DEMO_PATH

    arguments.file, arguments.missing = DEMO_PATH, None
    stem = "starfold-demo" if arguments.overwrite else _free_stem()
    arguments.output = arguments.output or Path(f"{stem}.csv")
    arguments.plot = arguments.plot or Path(f"{stem}.png")
    result = cluster.fit(arguments)
    cluster.deliver(result, arguments, _recognize(result.table, result.summary))
    print("The stars are from Hipparcos (ESA; van Leeuwen 2007).")


def _free_stem() -> str:
    stems = ("starfold-demo" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    return next(s for s in stems if not any(os.path.lexists(s + e) for e in (".csv", ".png")))


def _recognize(table: Table, summary: Table) -> dict[int, str]:
    """Give each known name to the largest cluster with that position and motion."""
    import numpy as np

    labels: dict[str, int] = {}
    for label in summary["cluster"]:
        members = table[table["cluster"] == label]
        ra, dec, *motion = (np.mean(members[name].data) for name in ("ra", "dec", "pmra", "pmdec"))
        for name, (known_position, known_motion) in _KNOWN.items():
            is_near = math.dist((ra, dec), known_position) < 4
            if is_near and math.dist(motion, known_motion) < 0.15 * math.hypot(*known_motion):
                labels.setdefault(name, int(label))
    return {label: name for name, label in labels.items()}
