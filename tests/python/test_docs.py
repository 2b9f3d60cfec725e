"""The examples in the manual run, and those in the functions' docstrings hold."""

import doctest
import re
import sys
from pathlib import Path

import pytest

import starfold
from starfold.data import demo_sample

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo_sample().write("field.fits")
    exec(code, {})


@pytest.mark.parametrize("function", [starfold.knn, starfold.minimum_spanning_tree])
def test_docstrings(function):
    failed, attempted = doctest.testmod(sys.modules[function.__module__])
    assert (failed, attempted > 0) == (0, True)
