"""Relations among columns, with no target."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_points
from starfold._errors import read_errors, refuse_errors_as_target
from starfold._parameters import integer, real
from starfold._state import shape, size, within
from starfold._types import Data, Floats
from starfold.symbolic._base import DEFAULT_OPERATORS, FormulaEstimator
from starfold.symbolic._formula import Formula, Program


class ImplicitRegressor(FormulaEstimator):
    """Find the relations f(X) = 0 that the rows obey, or that there are none.

    No column is the target, and all may be noisy. Up to about a fifth of the rows may be bad.

    Parameters
    ----------
    operators : sequence of str, default: ``+ - * / ** sqrt exp log sin cos``
        What formulas may use, as for `SymbolicRegressor`.
    max_relations : int, optional
        The most relations to seek. There are always fewer than columns.
    min_strength : float, default 2.5
        A relation counts only if the rows lie this many times closer to it than rows with shuffled
        columns do. For a straight line, 2.5 is a correlation of 0.84.
    max_size : int, default 64
        The most symbols in a formula: columns, constants and operators. At most 200.
    max_evaluations : int, default 100,000
        About the most candidates to try for each relation. Raising it finds harder laws.
    max_time : float, optional
        The most seconds to search, before the last refit. A fit that reaches it is not repeatable.
    early_stopping : bool, default True
        End a search once a twelfth of `max_evaluations` has brought nothing better.
    consistent_units : bool, default False
        Allow only dimensionally consistent formulas, by the astropy units of X. Constants are then
        pure numbers.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        Threads; None uses all allowed cores. It does not change the result.
    verbose : bool, default False
        Show a progress bar on long fits.

    Attributes
    ----------
    relations_ : list of Formula
        Each is zero on the rows, and none follows from the others. Empty if there is no relation.
    formula_ : Formula or None
        The first of them, which `predict` evaluates.
    scatters_ : ndarray of shape (n_relations,)
        The rows' typical distance from each relation, as a share of the columns' spreads.
    strengths_ : ndarray of shape (n_relations,)
        How many times further off shuffled rows lie.
    front_ : list of (size, loss, formula)
        The best candidates for the first relation, by ascending size, whether or not they are
        significant. A loss is a scatter.
    front_strengths_ : ndarray
        Their strengths.
    best_index_ : int or None
        The place of `formula_` in the front.
    n_evaluations_ : int
        The candidates that were tried.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> angle = np.linspace(0, 6, 100)
    >>> X = np.column_stack([3 * np.cos(angle), 3 * np.sin(angle)])
    >>> print(ImplicitRegressor(random_state=0).fit(X).formula_)
    x0**2 + x1**2 - 9
    """

    best_index_: Annotated[int, within(0, "front-1")] | None  # type: ignore[assignment]
    scatters_: Annotated[Floats, shape("relations")]
    strengths_: Annotated[Floats, shape("relations")]
    front_strengths_: Annotated[Floats, shape("front")]
    relation_programs_: Annotated[list[Program], size("relations")]
    scales_: Annotated[list[tuple[float, bool]], size("dims")]

    def __init__(
        self,
        operators: Sequence[str] = DEFAULT_OPERATORS,
        *,
        max_relations: int | None = None,
        min_strength: float = 2.5,
        max_size: int = 64,
        max_evaluations: int = 100_000,
        max_time: float | None = None,
        early_stopping: bool = True,
        consistent_units: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.operators = operators
        self.max_relations = max_relations
        self.min_strength = min_strength
        self.max_size = max_size
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.early_stopping = early_stopping
        self.consistent_units = consistent_units
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None, *, X_err: Data = None) -> Self:
        """Search for relations.

        Parameters
        ----------
        X : array, quantity, table or data frame
            One row an object, in at most 100 columns. Formulas use the columns' names.
        y : ignored
        X_err : float, array, quantity or table, optional
            Standard deviations, for each column or each cell. Only their ratios matter. Without
            them, a column's errors are taken to follow its spread.
        """
        points, columns = read_points(X)
        refuse_errors_as_target(y, points)
        errors = None if X_err is None else read_errors(X_err, X, points, columns).astype(float)
        options = self._search_options(columns, None, None)
        most = columns["count"] if self.max_relations is None else self.max_relations
        limits = integer("max_relations", most), real("min_strength", self.min_strength)
        with self._execution() as execution:
            relations, front, best, scales, evaluations = _core.find_relations(
                points, errors, options, *limits, execution
            )
        self._set_fit(
            columns,
            relation_programs_=relations[0],
            scatters_=relations[1],
            strengths_=relations[2],
            programs_=front[0],
            losses_=front[1],
            front_strengths_=front[2],
            best_index_=best if relations[0] else None,
            scales_=scales,
            n_evaluations_=evaluations,
        )
        return self

    @property
    def relations_(self) -> list[Formula]:
        check_is_fitted(self)
        return list(map(self._formula, self.relation_programs_))

    @property
    def formula_(self) -> Formula | None:  # type: ignore[override]
        return next(iter(self.relations_), None)

    def predict(self, X: Data) -> Floats:
        """The value of `formula_` in each row: near zero if the row obeys it, NaN where undefined.

        If there is no relation, no row can break it, and all values are zero.
        """
        points = self._read_new(X)
        if not self.relation_programs_:
            return np.zeros(len(points))
        with self._execution() as execution:
            return _core.evaluate_formula(self.relation_programs_[0], points, execution)

    def residuals(self, X: Data) -> Floats:
        """Each row's signed distance from each relation, in units of that relation's scatter.

        Returns
        -------
        ndarray of shape (n_samples, n_relations)
            f / |grad f|, in the columns' spreads; NaN where a formula is undefined.
        """
        points = self._read_new(X)
        result = np.empty((len(points), len(self.scatters_)))
        with self._execution() as execution:
            for k, relation in enumerate(zip(self.relation_programs_, self.scatters_, strict=True)):
                result[:, k] = _core.relation_residuals(*relation, self.scales_, points, execution)
        return result
