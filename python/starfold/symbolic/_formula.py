"""A formula, to read and to evaluate."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Annotated, Any, TypeAlias

import numpy as np

from starfold import _core
from starfold._columns import Columns, read_new_points
from starfold._execution import Execution
from starfold._parameters import integer
from starfold._state import Sizes, require
from starfold._types import Data, Floats, Indices

#: The symbols, by their codes.
OPERATORS = (
    *("constant", "variable", "add", "subtract", "multiply", "divide", "power", "negate"),
    *("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "abs", "asin", "atan"),
)
_LONGEST = 10_000  # Far beyond any search. The time to write one out grows as the square.


def _check_program(program: Program, sizes: Sizes) -> None:
    require(len(program[0]) <= _LONGEST, f"it has more than {_LONGEST} symbols")
    _core.evaluate_formula(program, np.zeros((1, sizes["dims"])), Execution(1))


#: The symbols' codes in postfix order, and with each a constant's value or a variable's column.
Program: TypeAlias = Annotated[tuple[Indices, Floats], _check_program]


class Formula:
    """A formula in the columns of a table, as `SymbolicRegressor` and `ImplicitRegressor` give it.

    ``str(formula)`` is its `text`, and ``formula(X)`` its value in each row of `X`.

    Parameters
    ----------
    program : pair of arrays
        The symbols' codes in postfix order, and their values.
    names : sequence of str, or int
        The columns' names, or the number of columns, which are then x0, x1 and so on.
    units : sequence of str, optional
        The columns' units, to which those of `X` are converted.

    Attributes
    ----------
    names : list of str
    """

    def __init__(
        self, program: Program, names: Sequence[str] | int, units: Sequence[str] | None = None
    ) -> None:
        self._program = program
        self.names = _numbered(names) if isinstance(names, int) else list(names)
        self._columns = Columns(
            count=len(self.names),
            names=None if isinstance(names, int) else self.names,
            units=list(units) if units else None,
        )

    @property
    def size(self) -> int:
        """The number of symbols: columns, constants and operators."""
        return len(self._program[0])

    @property
    def variables(self) -> list[str]:
        """The names of the columns that it uses, in the columns' order."""
        codes, values = self._program
        return [self.names[int(i)] for i in sorted({*values[codes == OPERATORS.index("variable")]})]

    def __call__(self, X: Data) -> Floats:
        """The value in each row of `X`, which has all the fitted columns; NaN where undefined."""
        points = read_new_points(X, self._columns, "the formula")
        with Execution(None) as execution:
            return _core.evaluate_formula(self._program, points, execution)

    def sides(self) -> tuple[Formula, Formula]:
        """The first term, and what it equals where the formula is zero."""
        codes, values = self._program
        add, subtract, negate = map(OPERATORS.index, ("add", "subtract", "negate"))
        depths = np.cumsum(np.select([codes < add, codes < negate], [1, -1]))
        ends = np.flatnonzero(depths == 1)  # Each joins one more operand to all before it.
        first = ends[~np.isin(codes[ends], (add, subtract))][-1] + 1
        joints = ends[ends >= first]
        moved = codes.copy()
        moved[joints] = add + subtract - codes[joints]
        if not len(joints):
            rest = np.array([OPERATORS.index("constant")]), np.zeros(1)
        else:
            moved[joints[0]] = negate
            kept = np.arange(first, len(codes))
            kept = kept[(kept != joints[0]) | (codes[kept] == add)]
            rest = moved[kept], values[kept]
        left, right = copy(self), copy(self)
        left._program, right._program = (codes[:first], values[:first]), rest
        return left, right

    def text(self, digits: int | None = None) -> str:
        """A Python expression in NumPy's functions and the columns' names.

        A name that is not a plain identifier, or that already means something, is written as
        ``col["B-V"]``.

        Parameters
        ----------
        digits : int, optional
            Round numbers to this many significant digits. By default they are exact.
        """
        return _core.formula_text(self._program, self.names, _checked(digits))

    def latex(self, digits: int | None = None) -> str:
        """LaTeX for math mode, without the dollar signs. `digits` is as for `text`."""
        return _core.formula_latex(self._program, self.names, _checked(digits))

    def sympy(self) -> Any:
        """A SymPy expression, in which each column is ``Symbol(name)``."""
        try:
            import sympy
        except ImportError:
            raise ImportError('this needs SymPy: pip install "starfold[symbolic]"') from None

        # The parser sees only stand-ins for the names.
        stand_ins = _numbered(len(self.names))
        meanings = dict(zip(stand_ins, map(sympy.Symbol, self.names), strict=True))
        meanings.update(arcsin=sympy.asin, arctan=sympy.atan, abs=sympy.Abs)
        with sympy.core.parameters.distribute(False):  # c*(t - epoch) must stay whole.
            return sympy.parse_expr(_core.formula_text(self._program, stand_ins, 0), meanings)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Formula {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def _repr_latex_(self) -> str:
        return f"${self.latex(6)}$"


def _numbered(count: int) -> list[str]:
    return [f"x{i}" for i in range(count)]


def _checked(digits: int | None) -> int:
    return 0 if digits is None else min(integer("digits", digits, 1), 17)
