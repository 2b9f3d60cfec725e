"""The examples in the manual run, and those in the functions' docstrings hold."""

import doctest
import re
import sys
from pathlib import Path

import pytest

import starfold
from starfold.data import demo_sample
from tools import write_api

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?![a-z]+:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


def test_every_section_of_limits_is_in_their_index():
    sections = {(page, "limits") for page in ROOT.glob("docs/*.md") if "limits" in anchors(page)}
    index = ROOT / "docs/limits.md"
    assert sections - set(links(index)) <= {(index, "limits")}


def test_the_api_reference_is_current():
    written = write_api.PAGE.read_text(encoding="utf-8")
    assert written == write_api.page(), "run python tools/write_api.py"
