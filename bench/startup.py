"""Times whole new processes: `python -m bench.startup`."""

import statistics
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

FIRST_SEARCH = (
    "import numpy, starfold; starfold.knn(numpy.sin(numpy.arange(30_000)).reshape(-1, 3), 5)"
)
COMMANDS = {
    "import numpy, for comparison": [sys.executable, "-c", "import numpy"],
    "import starfold, and a first knn": [sys.executable, "-c", FIRST_SEARCH],
    "starfold --help": [str(Path(sysconfig.get_path("scripts"), "starfold")), "--help"],
}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    for title, command in COMMANDS.items():
        seconds(command)  # Python may have yet to cache its bytecode.
        times = [seconds(command) for _ in range(15)]
        print(f"{title:<34}median {statistics.median(times):.3f} s, slowest {max(times):.3f} s")
