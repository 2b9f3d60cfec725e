"""Races for reading and writing catalogues."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.datasets import field
from bench.harness import Contender, Race
from starfold._types import Points

# Contenders' processes are killed, so they share the folder of the one that can clear it up.
if "STARFOLD_BENCH_FOLDER" not in os.environ:
    _TEMPORARY = tempfile.TemporaryDirectory()
    os.environ["STARFOLD_BENCH_FOLDER"] = _TEMPORARY.name
FOLDER = Path(os.environ["STARFOLD_BENCH_FOLDER"])


def _columns(X: Points) -> dict[str, Any]:
    ids = 5 * 10**18 + np.arange(len(X))
    return {"source_id": ids} | {f"x{index}": values for index, values in enumerate(X.T)}


def csv_of(X: Points) -> Path:
    """The file is made in the first run, which is therefore not the fastest."""
    path = Path(FOLDER, f"{len(X)}.csv")
    if not path.exists():
        starfold_write(X, "csv").rename(path)
    return path


def starfold_read(X: Points) -> Any:
    from starfold.io import read

    return read(csv_of(X))


def pyarrow_read(X: Points) -> Any:
    from pyarrow import csv

    return csv.read_csv(csv_of(X))


def astropy_read(X: Points) -> Any:
    from astropy.table import Table

    return Table.read(csv_of(X))


def starfold_write(X: Points, ending: str) -> Path:
    from astropy.table import Table

    from starfold.io import write

    path = Path(FOLDER, f"out.{ending}")
    write(Table(_columns(X), copy=False), path, overwrite=True)
    return path


def pyarrow_write(X: Points, ending: str) -> Path:
    import pyarrow as pa
    from pyarrow import csv, parquet

    path = Path(FOLDER, f"out.{ending}")
    (csv.write_csv if ending == "csv" else parquet.write_table)(pa.table(_columns(X)), path)
    return path


def astropy_write(X: Points, ending: str) -> Path:
    from astropy.table import Table

    path = Path(FOLDER, f"out.{ending}")
    Table(_columns(X), copy=False).write(path, overwrite=True)
    return path


def _sum(table: Any) -> str:
    return f"{len(table):,} rows, sum of squares {np.square(np.asarray(table['x0'])).sum():,.0f}"


def _size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"


def _writing(ending: str, peer: Callable[..., Path]) -> Race:
    contenders: dict[str, Contender] = {
        write.__name__.removesuffix("_write"): partial(write, ending=ending)
        for write in (starfold_write, peer)
    }
    return Race(f"Write .{ending}", field, (1_000_000, 7), {}, contenders, _size)


RACES = [
    Race(
        "Read .csv",
        field,
        (1_000_000, 7),
        {},
        {"starfold": starfold_read, "pyarrow": pyarrow_read, "astropy": astropy_read},
        _sum,
    ),
    _writing("csv", pyarrow_write),
    _writing("parquet", pyarrow_write),
    _writing("ecsv", astropy_write),
    _writing("fits", astropy_write),
]
