"""Peak memory and time of `starfold apply` as its input grows.

Run as ``python -m bench.streaming parquet 2e6 2e7``: a format, and numbers of rows.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.table import Table

import starfold
from starfold.io._write import write_parts

_PART_ROWS = 500_000
# Linux's getrusage would report the parent's peak if that were higher.
_MEASURED = """
import atexit, pathlib, runpy, time

@atexit.register
def report():
    peak = pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(f"{int(peak) / 1e3:,.0f} MB at the peak, {time.process_time():.1f} CPU seconds")

runpy.run_module("starfold", run_name="__main__", alter_sys=True)
"""


def stars(seed: int) -> Table:
    table = Table(np.random.default_rng(seed).normal(size=(_PART_ROWS, 5)), names=list("abcde"))
    table["id"] = seed * _PART_ROWS + np.arange(_PART_ROWS)
    return table


def main(ending: str, *sizes: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, source, output = (Path(folder, name) for name in ("m", f"a.{ending}", f"b.{ending}"))
        starfold.save(
            starfold.KMeans(20, random_state=0).fit(stars(0)[list("abcde")][:9999]), model
        )
        for parts in (int(float(size)) // _PART_ROWS for size in sizes):
            write_parts(map(stars, range(parts)), source, overwrite=True)
            command = [sys.executable, "-c", _MEASURED, "apply", model, source, "-o", output]
            said = subprocess.run(
                [*map(str, command), "--overwrite"], stdout=subprocess.PIPE, check=True
            )
            size, figures = source.stat().st_size / 1e6, said.stdout.decode().splitlines()[-1]
            print(f"{parts * _PART_ROWS:,} rows, {size:,.0f} MB of {ending}: {figures}")


if __name__ == "__main__":
    main(*sys.argv[1:])
