"""SIMD levels and threads."""

import os
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_limits

from starfold import _core, _simd
from starfold._execution import Execution


def level_with(setting):
    script = "from starfold import _core; print(_core.simd_level)"
    environment = os.environ | {"STARFOLD_SIMD": setting}
    return subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("level", _simd.usable_levels())
def test_the_environment_chooses_the_level(level):
    assert level_with(level).stdout.strip() == level


def test_the_default_is_the_highest_level():
    assert level_with("").stdout.strip() == _simd.usable_levels()[-1]


def test_an_unknown_level_is_refused():
    assert "ImportError: STARFOLD_SIMD is 'avx9'" in level_with("avx9").stderr


def test_a_lesser_cpu_is_told_the_remedy(monkeypatch):
    monkeypatch.setattr(_simd._cpu, "supports", lambda level: False)
    with pytest.raises(ImportError, match="STARFOLD_SIMD=all"):
        _simd.chosen_level()


def run_python(script, **settings):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=os.environ | settings, text=True).split()


@pytest.mark.parametrize(("setting", "threads"), [("5", "5"), ("3,2", "3")])
def test_the_environment_sets_the_threads(setting, threads):
    script = "from starfold import _core; print(_core.default_threads())"
    assert run_python(script, OMP_NUM_THREADS=setting) == [threads]


def test_a_search_loads_no_openmp_and_no_large_package():
    script = """
import sys, numpy, starfold, threadpoolctl
starfold.knn(numpy.eye(3), 1)
print(*[p["internal_api"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "openmp"])
print(*{"sklearn", "scipy", "astropy", "matplotlib"} & sys.modules.keys())
"""
    assert run_python(script) == ["starfold"]


def test_threads_work_before_and_after_those_of_other_libraries():
    pytest.importorskip("torch")
    ours = (
        "import numpy, starfold; X = numpy.arange(1e5)[:, None]; print(starfold.knn(X, 1)[0].sum())"
    )
    theirs = """
import numpy, sklearn.cluster, torch
sklearn.cluster.KMeans(2, n_init=1).fit(numpy.arange(1e4)[:, None])
print(torch.ones(10**6).sum().item())
"""
    assert run_python("\n".join([ours, theirs, ours])) == ["100000.0", "1000000.0", "100000.0"]
    assert run_python("\n".join([theirs, ours, theirs])) == ["1000000.0", "100000.0", "1000000.0"]


def test_threadpoolctl_and_n_jobs_set_the_threads():
    with threadpool_limits(7, user_api="openmp"):
        assert _core.default_threads() == 7
        assert [Execution(n_jobs).threads for n_jobs in (3, -1, -2, -99)] == [3, 7, 6, 1]
    with pytest.raises(ValueError, match="n_jobs must not be 0"):
        Execution(0)
