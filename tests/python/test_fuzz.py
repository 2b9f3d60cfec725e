"""The first cases of each fuzzer. `python -m fuzz` runs more."""

import os

import pytest

import fuzz

CASES = {"models": 400, "core": 200, "tables": 80, "sidecars": 40, "formulas": 300, "settings": 20}


@pytest.mark.skipif(os.name != "posix", reason="the limits on time and memory need POSIX")
@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_no_case_fails(target):
    for case in range(CASES[target]):
        fuzz.run(target, case)
