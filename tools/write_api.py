"""Write docs/api.md from the signatures and docstrings of the public names.

Usage: python tools/write_api.py
"""

from __future__ import annotations

import inspect
import pkgutil
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import starfold

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
PREFACE = """\
# API reference

Every public name, with its signature and summary. `help(name)` describes its parameters and attributes, and [Estimators](estimators.md) what all of them share. A name that is marked with * is also importable from `starfold` itself. Estimators also have scikit-learn's `get_params` and `set_params`, clusterers and detectors its `fit_predict`, and transformers its `fit_transform`, `set_output` and `get_feature_names_out`.

<!-- Written by tools/write_api.py from the source. Edit the docstrings, and run it again. -->
"""  # noqa: E501


def public_modules() -> list[ModuleType]:
    names = [found.name for found in pkgutil.iter_modules(starfold.__path__)]
    modules = [import_module(f"starfold.{name}") for name in sorted(names) if name[0] != "_"]
    return [module for module in modules if hasattr(module, "__all__")]


def summary(item: Any) -> str:
    first_paragraph = (inspect.getdoc(item) or "").split("\n\n")[0]
    return " ".join(first_paragraph.split())


def signature(item: Any) -> str:
    """Without the annotations or `self`, and without the defaults that have no plain spelling."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(item).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(r"<.*?>", "...", str(inspect.Signature(parameters)))


def members(kind: type) -> Iterator[str]:
    """A line for each documented method and property that starfold gives the class."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("starfold")]
    found = {name: member for base in ours for name, member in vars(base).items()}
    for name, member in sorted(found.items()):
        # Some descriptors hide a method, and scikit-learn generates its set_*_request ones.
        is_method = callable(member) or hasattr(member, "__wrapped__")
        if name[0] == "_" or name.endswith("_request"):
            continue
        if is_method and summary(method := getattr(kind, name)):
            yield f"- `{name}{signature(method)}` {summary(method)}"
        elif isinstance(member, property) and member.__doc__:
            yield f"- `{name}` {summary(member)}"


def entry(name: str, item: Any, mark: str = "") -> Iterator[str]:
    yield f"### `{name}`{mark}"
    if not callable(item):
        yield f"A `{'Path' if isinstance(item, Path) else type(item).__name__}`."
        return
    if not (inspect.isclass(item) and issubclass(item, Exception)):
        yield f"`{name}{signature(item)}`"
    yield summary(item)
    if inspect.isclass(item):
        yield "\n".join(members(item))


def page() -> str:
    modules = public_modules()
    elsewhere = {id(getattr(module, name)) for module in modules for name in module.__all__}
    blocks = [PREFACE.rstrip()]
    blocks.append(", ".join(f"[`{m.__name__}`](#{m.__name__.replace('.', '')})" for m in modules))
    for module in [starfold, *modules]:
        blocks += [f"## `{module.__name__}`", summary(module)]
        for name in sorted(module.__all__, key=str.casefold):
            item = getattr(module, name)
            if module is not starfold:
                is_short = name in starfold.__all__ and getattr(starfold, name) is item
                blocks += entry(name, item, " *" if is_short else "")
            elif id(item) not in elsewhere:
                blocks += entry(name, item)
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
