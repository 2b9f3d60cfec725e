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


def test_threadpoolctl_and_n_jobs_set_the_threads():
    with threadpool_limits(7, user_api="openmp"):
        assert _core.default_threads() == 7
        assert [Execution(n_jobs).threads for n_jobs in (3, -1, -2, -99)] == [3, 7, 6, 1]
    with pytest.raises(ValueError, match="n_jobs must not be 0"):
        Execution(0)
