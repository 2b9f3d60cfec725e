"""Runs trials in a child process, so that a crash, a hang or a huge allocation is only a fault."""

import dis
import gc
import math
import multiprocessing
import os
import re
import signal
import time
import traceback
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

import starfold

resource = pytest.importorskip("resource")

WIDE = bool(os.environ.get("STARFOLD_TEST_SLOW"))
SPARE_BYTES = 2 << 30
#: In seconds of CPU time: for a trial, for work that was asked to be endless, and to heed a signal.
PATIENCE, GLIMPSE, GRACE = 20, 0.02, 10
#: The counts that a user may set so high that only Ctrl-C ends the work.
BUDGETS = "n_init|max_?iter|n_epochs|n_runs|max_evaluations|negative_sample_rate|resample"
#: What a refusal of rows mentions.
ROW_CAUSES = r"\b(X|[Rr]ows?|columns?|(n_)?(sample|feature)s?|values|points|image|variance)\b"
#: The words for a parameter in the core's messages, which serve C++ callers too.
WORDS = {
    "X_err": "errors|no values|has both a value|missing in every row",
    "X_cov": "covariance|missing in every row",
    "y_err": "errors|no formula",
    "y": "targets",
    **dict.fromkeys(["table", "weights", "target", "identifier", "resample"], "column"),
    "k": "n_neighbors",
    "rng": "random_state",
    "csgraph": "graph",
    "queries": "X",
    "labels": "values",
    "metric_kwds": "metric_params",
    "counts": "cannot try",
    "boxsize": "must be finite and within",
    "estimator": "choose a count",
    "min_cluster_size": "min_samples",
    "n_estimators": "trees",
    "oblique": "split",
    "precomputed_knn": "neighbors",
    "precisions_init": "initial",
}
#: Where a setting is valid in itself, but no fit can come of it.
OUTCOMES = "collapsed|overflow|not positive definite|cannot (save|be saved)"
#: The words of errors that leak from NumPy, pybind11 or the standard libraries.
FOREIGN = (
    r"bad_alloc|bad_array|::|incompatible (function|constructor)|Unable to (cast|allocate)"
    r"|broadcast|reshape array|zero-size|truth value|could not convert|not iterable|dimension exc"
)
#: Those of NumPy and scikit-learn that say all there is to say.
CLEAR = "inhomogeneous shape|Invalid parameter|an? (estimator )?instance"
PROVEN = {
    *("float64 at 2^-1060", "float64 at 2^-600", "degrees_of_freedom_prior=1e+308", "sigma=1e+30"),
    *("channels=2147483648", "A times 1e-320", "wavelength with a cell of 1e+100"),
}

pytestmark = [
    pytest.mark.skipif(
        not Path("/proc/self/statm").exists(), reason="it caps memory as Linux does"
    ),
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def naming(parameter):
    """What a refusal of the parameter must mention: a word of its name, or the core's for it."""
    stems = [word.rstrip("s") for word in parameter.split("_") if len(word) > 2]
    stems = [stem for stem in stems if stem not in ("max", "min")]
    return "|".join([rf"\b{parameter}\b", *stems, WORDS.get(parameter, "$^"), OUTCOMES])


class Trial(NamedTuple):
    name: str
    #: Raises AssertionError if the answer is wrong.
    run: Callable
    #: What a refusal must mention, as a regular expression. By default, none is expected.
    cause: str = "$^"


class TooLong(BaseException):
    pass


def some(trials, one_in):
    """A fixed share of them, and those that have found faults; all, if the run is wide."""
    return [
        trial
        for trial in trials
        if WIDE or zlib.crc32(trial.name.encode()) % one_in == 0 or trial.name in PROVEN
    ]


def assert_no_faults(trials, one_in=1):
    trials = some(trials, one_in)
    verdicts, context = [], multiprocessing.get_context("fork")
    while len(verdicts) < len(trials):
        reader, writer = context.Pipe(duplex=False)
        child = context.Process(target=_work, args=(trials[len(verdicts) :], writer))
        with reader:
            with writer:
                child.start()
            try:
                while True:
                    verdicts.append(reader.recv())
            except EOFError:
                child.join()
        if child.exitcode:
            verdicts.append(f"the process ended with status {child.exitcode}")
    faults = [f"{t.name}: {fault}" for t, fault in zip(trials, verdicts, strict=True) if fault]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def _work(trials, writer):
    def give_up(*_):
        raise TooLong

    gc.freeze()  # A collection would copy every page of the parent.
    signal.signal(signal.SIGPROF, give_up)
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    _limit(resource.RLIMIT_AS, held + SPARE_BYTES)
    _limit(resource.RLIMIT_CORE, 0)
    warnings.simplefilter("error")  # NumPy's warnings mean that an answer has overflowed.
    warnings.simplefilter("ignore", UserWarning)
    warnings.filterwarnings("ignore", "given centres are one start")
    for trial in trials:
        writer.send(_fault(trial))


def _limit(kind, value):
    resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


def _fault(trial):
    is_endless = re.search(rf"\b({BUDGETS})=\d{{10}}", trial.name)
    seconds = GLIMPSE if is_endless else PATIENCE
    _limit(resource.RLIMIT_CPU, math.ceil(time.process_time() + seconds + GRACE))
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            trial.run()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except TooLong:
        return None if is_endless else "it did not end"
    except Exception as error:
        if re.search(CLEAR, str(error)) or (_is_ours(error) and re.search(trial.cause, str(error))):
            return None
        place = traceback.extract_tb(error.__traceback__)[-1]
        words = " ".join(str(error).split())[:170]
        return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {words}"
    return None


def _is_ours(error):
    """Whether starfold meant to raise it, in Python or, as a ValueError, in the core."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    code, module = last.tb_frame.f_code, last.tb_frame.f_globals["__name__"]
    if re.search(FOREIGN, str(error)) or not module.startswith("starfold"):
        return False
    is_raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raised or type(error) in (ValueError, MemoryError, starfold.graph.NegativeCycleError)
