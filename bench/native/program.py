"""Running a C++ program against the static core that ``./dev build`` leaves."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

from starfold._core import simd_level

ROOT = Path(__file__).parents[2]
CORE = ROOT / f"build/python/python/bindings/libstarfold_{simd_level}.a"


def output_of(source: str, *arguments: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        flags = ["-std=c++17", "-O2", "-march=native", "-pthread", f"-o{program}"]
        flags += [f"-I{ROOT}/cpp/include", f"-I{ROOT}/cpp/src"]
        subprocess.run(["c++", *flags, Path(__file__).with_name(source), CORE], check=True)
        return subprocess.check_output([program, *arguments], text=True)
