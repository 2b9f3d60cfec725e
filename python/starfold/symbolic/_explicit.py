"""Formulas for one column in terms of the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from starfold import _core
from starfold._columns import read_points
from starfold._errors import error_unit
from starfold._input import Matrix, as_column, as_numbers, as_weights, join_rows, unit_of
from starfold._parameters import choice, integer
from starfold._types import Data, Floats
from starfold.symbolic._base import DEFAULT_OPERATORS, FormulaEstimator

_SCATTERS = ("auto", "absolute", "relative")


class SymbolicRegressor(RegressorMixin, FormulaEstimator):
    """Find a formula y = f(X) by genetic programming.

    Parameters
    ----------
    operators : sequence of str, default: ``+ - * / ** sqrt exp log sin cos``
        What formulas may use, from those and ``tan tanh abs asin atan``. Any term may have a
        coefficient of either sign. ``*`` allows whole powers, ``/`` negative ones, ``sqrt``
        halves, and ``**`` any constant power.
    max_size : int, default 40
        The most symbols in a formula: columns, constants and operators. At most 200.
    max_evaluations : int, default 500,000
        The most candidates to try. Raising it finds harder laws.
    max_time : float, optional
        The most seconds to search, before the last refit. A fit that reaches it is not repeatable.
    early_stopping : bool, default True
        Stop once a formula leaves only noise, and nothing shorter has turned up for a while.
    loss : {"robust", "squared"}, default "robust"
        Student's t with 4 degrees of freedom, which up to a fifth of bad rows cannot pull far; or
        least squares.
    scatter : {"auto", "absolute", "relative"}, default "auto"
        Whether the errors in y are of one size, or in proportion to y. "auto" follows `y_err`, or
        else takes the likeliest blend of the two.
    consistent_units : bool, default False
        Allow only dimensionally consistent formulas, by the astropy units of X and y. Constants
        are then pure numbers; but if X's units cannot form y's, one overall factor has the rest.
    n_islands : int, default 8
        Populations that evolve apart. No more cores than this can share the search.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        Threads; None uses all allowed cores. It does not change the result.
    verbose : bool, default False
        Show a progress bar on long fits.

    Attributes
    ----------
    formula_ : Formula
        The pick from the front, which `predict` evaluates.
    front_ : list of (size, loss, formula)
        The formulas that no smaller one beats, by ascending size. A loss is the error in a typical
        row, in the units of y.
    best_index_ : int
        The pick's place in the front. Set it to predict with another formula.
    n_evaluations_ : int
        The candidates that were tried.
    target_unit_ : str
        The unit of y, and so of the predictions; empty if it had none.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 2))
    >>> y = 3 * X[:, 0] * np.exp(-X[:, 1])
    >>> print(SymbolicRegressor(random_state=0).fit(X, y).formula_)
    3*x0*exp(-x1)
    """

    def __init__(
        self,
        operators: Sequence[str] = DEFAULT_OPERATORS,
        *,
        max_size: int = 40,
        max_evaluations: int = 500_000,
        max_time: float | None = None,
        early_stopping: bool = True,
        loss: str = "robust",
        scatter: str = "auto",
        consistent_units: bool = False,
        n_islands: int = 8,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.operators = operators
        self.max_size = max_size
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.early_stopping = early_stopping
        self.loss = loss
        self.scatter = scatter
        self.consistent_units = consistent_units
        self.n_islands = n_islands
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: Data, sample_weight: Data = None, y_err: Data = None) -> Self:
        """Search for formulas.

        Parameters
        ----------
        X : array, quantity, table or data frame
            One row an object. Formulas use its columns' names.
        y : array or quantity
        sample_weight : array, optional
            How many rows each row counts as.
        y_err : float, array or quantity, optional
            The standard deviations of y. Only their ratios matter: the overall scatter is fitted.
        """
        points, columns = read_points(X)
        targets, unit = _read_targets(y, len(points))
        weights = as_weights(sample_weight, len(points))
        options = self._search_options(columns, unit, weights)._replace(
            islands=integer("n_islands", self.n_islands),
            robust=choice("loss", self.loss, ("robust", "squared")) == "robust",
        )
        errors = None if y_err is None else _read_errors(y_err, len(points), unit, weights)
        scatter = _SCATTERS.index(choice("scatter", self.scatter, _SCATTERS))
        with self._execution() as execution:
            found = _core.symbolic_regression(points, targets, errors, scatter, options, execution)
        self._set_front(columns, found, target_unit_=unit)
        return self

    def predict(self, X: Data) -> Floats:
        """The value of `formula_` in each row, in the unit of the fitted y; NaN where undefined."""
        points = self._read_new(X)
        with self._execution() as execution:
            return _core.evaluate_formula(self.programs_[self.best_index_], points, execution)


def _read_targets(y: Data, rows: int) -> tuple[Floats, str]:
    if y is None:
        raise ValueError("SymbolicRegressor requires y to be passed, but the target y is None")
    y = join_rows(y)
    if (values := as_numbers(y, "y")).shape not in ((rows,), (rows, 1)):
        raise ValueError(f"y must have shape ({rows},), but has {values.shape}")
    targets = as_column(column_or_1d(values, warn=True), "y", rows)
    if bad := np.count_nonzero(~np.isfinite(targets)):
        raise ValueError(
            f"y has {bad} missing (masked or NaN) or infinite values. Drop those rows first"
        )
    return targets, unit_of(y)


def _read_errors(y_err: Data, rows: int, unit: str, weights: Floats | None) -> Floats:
    y_err = join_rows(y_err)
    given = Matrix(
        as_column(y_err, "y_err", rows)[:, None], ["y_err"], [error_unit(unit_of(y_err))]
    )
    errors = np.asarray(given.in_units([error_unit(unit)])[:, 0], np.float64)
    used = errors if weights is None else errors[weights > 0]
    if bad := np.count_nonzero(~((used > 0) & (used < np.inf))):
        raise ValueError(
            f"y_err has {bad} values that are missing (masked or NaN), infinite or not positive"
        )
    return errors
