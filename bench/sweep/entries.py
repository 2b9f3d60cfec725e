"""What a method of the sweep is, and how libraries enter it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any, Literal

import numpy as np

from bench.harness import Contender
from bench.sweep.inputs import HUGE, Input
from starfold._types import Points

#: Takes the rows and the settings, prepares what is not timed, and returns what is.
Entry = Callable[..., Callable[[], Any]]


def mean_size(answer: Any) -> str:
    return f"mean size {np.abs(np.asarray(answer, np.float64)).mean():.4g}"


def variance(positions: Any) -> str:
    return f"variance {np.var(np.asarray(positions), axis=0, dtype=np.float64).sum():.4g}"


@dataclass(frozen=True)
class Method:
    name: str
    #: By the name of the distribution; starfold's comes first.
    entries: dict[str, Entry]
    quality: Callable[[Any], str] = mean_size
    #: The columns that a library enters, if not all. Without starfold, nobody does.
    columns: dict[str, range] = field(default_factory=dict)
    #: The most rows in up to five columns. In more, they fall as this power of the columns.
    rows: int = 0
    falloff: float = 0
    settings: dict[str, Any] = field(default_factory=dict)
    #: Unusual parameters meet the core inputs only, and only light work meets ten million rows.
    kind: Literal["usual", "unusual", "light"] = "usual"

    def usual(self, rows: int, falloff: float, **settings: Any) -> Method:
        return replace(self, rows=rows, falloff=falloff, settings=settings)

    def unusual(self, rows: int, falloff: float, **settings: Any) -> Method:
        return replace(self.usual(rows, falloff, **settings), kind="unusual")

    def light(self, rows: int, falloff: float, **settings: Any) -> Method:
        return replace(self.usual(rows, falloff, **settings), kind="light")

    def within(self, columns: range) -> Method:
        return replace(self, columns={"starfold": columns})

    def given(self, derive: Callable[[Points], Points]) -> Method:
        """With an input that is derived from the rows, outside the timing."""

        def enter(entry: Entry, X: Points, **settings: Any) -> Any:
            return entry(derive(X), **settings)

        return replace(self, entries=each(enter, self.entries))

    @property
    def title(self) -> str:
        settings = ", ".join(
            f"{name}={getattr(value, '__name__', value)}" for name, value in self.settings.items()
        )
        return self.name + (f" ({settings})" if settings else "")

    def rows_of(self, data: Input) -> int:
        """Zero if it does not meet that input."""
        if "starfold" not in self.libraries(data) or (self.kind == "unusual" and not data.is_core):
            return 0
        if data.rows == HUGE:
            return HUGE * (self.kind == "light")
        most = self.rows * min(1, (5 / data.columns) ** self.falloff)
        return min(data.rows, max(300, int(float(f"{most:.1g}"))))

    def libraries(self, data: Input) -> list[str]:
        return [name for name in self.entries if data.columns in self.columns.get(name, ANY)]


ANY, FEW, MANY = range(10**9), range(13), range(8, 10**9)


def whole(contenders: dict[str, Contender]) -> dict[str, Entry]:
    """A race's contenders, with nothing prepared."""
    return each(partial, contenders)


def each(enter: Callable[..., Any], contenders: dict[str, Any]) -> dict[str, Entry]:
    return {name: partial(enter, contender) for name, contender in contenders.items()}


def placing(
    name: str,
    fits: dict[str, Any],
    quality: Callable[[Any], str] = mean_size,
    fitted: int = 2000,
) -> Method:
    """Each of `fits` takes so many rows, and returns what places all of them."""

    def enter(fit: Any, X: Points) -> Any:
        return partial(fit(X[: min(fitted, len(X) // 2)]), X)

    return Method(name, each(enter, fits), quality)


def mirrored(
    path: str,
    step: str,
    quality: Callable[[Any], str] = mean_size,
    fitted: int = 2000,
    **of_peer: Any,
) -> Method:
    """One class of ours and of scikit-learn. `step` is the attribute to read after a timed fit, or
    the method to time. Unless that fits too, the model is fitted first, to so many rows."""
    module, name = path.split(".")

    def enter(package: str, extra: dict[str, Any], X: Points, **settings: Any) -> Any:
        model = getattr(import_module(package), name)(**settings, **extra)
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
        if step.endswith("_"):
            return lambda: getattr(model.fit(X), step)
        if not step.startswith("fit"):
            model.fit(X[: min(fitted, len(X) // 2)])
        return partial(getattr(model, step), model.transform(X) if "inverse" in step else X)

    entries: dict[str, Entry] = {
        "starfold": partial(enter, "starfold", {}),
        "scikit-learn": partial(enter, f"sklearn.{module}", of_peer),
    }
    is_fit = step.endswith("_") or step.startswith("fit")
    return Method(name if is_fit else f"{name}.{step}", entries, quality)
