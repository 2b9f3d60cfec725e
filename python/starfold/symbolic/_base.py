"""What the explicit and the implicit search share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from starfold._columns import Columns
from starfold._estimator import Estimator
from starfold._parameters import choice, flag, integer, real, seed
from starfold._state import shape, size, within
from starfold._types import Floats
from starfold.symbolic._formula import OPERATORS, Formula, Program

DEFAULT_OPERATORS = ("+", "-", "*", "/", "**", "sqrt", "exp", "log", "sin", "cos")
_SPELLINGS = {
    "add": ("+",),
    "subtract": ("-", "sub"),
    "multiply": ("*", "mul", "square", "cube"),
    "divide": ("/", "div"),
    "power": ("**", "^", "pow"),
    "asin": ("arcsin",),
    "atan": ("arctan",),
}
_CODES = {
    spelling: code
    for code, name in enumerate(OPERATORS)
    if name not in ("constant", "variable", "negate")
    for spelling in (*_SPELLINGS.get(name, ()), name)
}

#: A front as the core returns it: formulas, their losses, the best's place, and the evaluations.
Found: TypeAlias = tuple[list[Program], Floats, int, int]


class SearchOptions(NamedTuple):
    """The core's FormulaSearchOptions. None leaves its default."""

    operators: list[int]
    max_size: int
    max_evaluations: int
    max_seconds: float
    stop_early: bool
    dimensions: Floats | None
    weights: Floats | None
    seed: int
    islands: int | None = None
    robust: bool | None = None


class FrontEntry(NamedTuple):
    """The best formula of its size."""

    size: int
    loss: float
    formula: Formula


class FormulaEstimator(Estimator):
    """An estimator whose fit is a front of formulas, of which one is picked."""

    operators: Sequence[str]
    max_size: int
    max_evaluations: int
    max_time: float | None
    early_stopping: bool
    consistent_units: bool
    random_state: Any
    n_features_in_: Annotated[int, size("dims"), within(1, 1_000_000)]
    losses_: Annotated[Floats, shape("front")]
    programs_: Annotated[list[Program], size("front")]
    best_index_: Annotated[int, within(0, "front-1")]

    @property
    def formula_(self) -> Formula:
        check_is_fitted(self)
        return self._formula(self.programs_[self.best_index_])

    @property
    def front_(self) -> list[FrontEntry]:
        check_is_fitted(self)
        formulas = map(self._formula, self.programs_)
        return [
            FrontEntry(f.size, float(x), f) for f, x in zip(formulas, self.losses_, strict=True)
        ]

    def _formula(self, program: Program) -> Formula:
        columns = self._columns
        return Formula(program, columns["names"] or columns["count"], columns["units"])

    def _search_options(
        self, columns: Columns, target_unit: str | None, weights: Floats | None
    ) -> SearchOptions:
        """`target_unit` is None if there is no target."""
        if isinstance(self.operators, str) or not isinstance(self.operators, Sequence | set):
            raise ValueError(f"operators must be a list of names, but is {self.operators!r}")
        units = list(columns["units"] or [""] * columns["count"])
        units += [] if target_unit is None else [target_unit]
        consistent = flag("consistent_units", self.consistent_units)
        return SearchOptions(
            [_CODES[choice("operators", name, _CODES)] for name in self.operators],
            integer("max_size", self.max_size),
            integer("max_evaluations", self.max_evaluations),
            math.inf if self.max_time is None else real("max_time", self.max_time),
            flag("early_stopping", self.early_stopping),
            _dimensions(units) if consistent else None,
            weights,
            seed(self.random_state),
        )

    def _set_front(self, columns: Columns, found: Found, **state: Any) -> None:
        programs, losses, best, evaluations = found
        self._set_fit(
            columns,
            programs_=programs,
            losses_=losses,
            best_index_=best,
            n_evaluations_=evaluations,
            **state,
        )


def _dimensions(units: list[str]) -> Floats:
    """Each unit's powers of the base units. Angles and logarithms are pure numbers."""
    from astropy import units as u

    if not any(units):
        raise ValueError("consistent_units=True needs astropy units, but no column has any")
    powers = []
    for name in units:
        unit = u.Unit(name)
        parts = u.one if isinstance(unit, u.FunctionUnitBase) else unit.decompose()
        powers.append(dict(zip(map(str, parts.bases), parts.powers, strict=True)))
    bases = sorted(set().union(*powers) - {"rad", "mag", "dex"})
    return np.array([[row.get(base, 0) for base in bases] for row in powers], np.float64)
