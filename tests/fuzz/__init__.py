"""Seeded fuzzers of the project's own parsers. docs/contributing.md says how to run them.

A target takes a `random.Random` and an empty folder, and yields a description before each step. A
step fails by raising, by outlasting SECONDS or by growing the process more than MEGABYTES.
"""

import importlib
import random
import signal
import sys
import tempfile
import warnings
from pathlib import Path

TARGETS = {
    "models": "models.damaged_file",
    "core": "models.unchecked_state",
    "tables": "texts.table",
    "sidecars": "texts.sidecar",
    "formulas": "texts.formula",
    "settings": "texts.setting",
}
SECONDS, MEGABYTES = 10, 500


class Stalled(BaseException):
    """Not an Exception, which the parsers would report as a damaged file."""


def _stall(*_):
    raise Stalled


def _peak_megabytes():
    import resource  # Windows lacks it, and other tests use this package there.

    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def run(target, case, verbose=False):
    """Runs one case, which its target and number determine."""
    module, function = TARGETS[target].split(".")
    steps = getattr(importlib.import_module(f"fuzz.{module}"), function)
    done, peak = [], _peak_megabytes()
    previous = signal.signal(signal.SIGVTALRM, _stall)  # Processor time, whatever the load.
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for step in steps(random.Random(f"{target} {case}"), Path(folder)):
                done.append(step)
                if verbose:
                    print(target, case, step, flush=True)
        assert _peak_megabytes() < peak + MEGABYTES, "it took too much memory"
    except (Exception, Stalled) as error:
        raise AssertionError(
            f"{target} {case}: {done[:1] + done[1:][-1:]}: {error!r:.300}"
        ) from error
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
