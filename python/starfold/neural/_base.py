"""What all the autoencoders share: their settings, the course of a fit, and its record."""

from __future__ import annotations

import math
import re
import warnings
from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from starfold import _core
from starfold._columns import Columns, read_points
from starfold._errors import read_errors, refuse_errors_as_target
from starfold._estimator import Estimator
from starfold._execution import Execution
from starfold._input import by_column, naming_gaps
from starfold._parameters import flag, integer, is_auto, real, seed
from starfold._state import Sizes, require, shape
from starfold._types import Data, Floats, Indices, Points
from starfold.neural._layers import layer_shapes
from starfold.neural._types import Adam, Model, Trained, TrainingOptions, fresh_adam

SCALINGS = {"auto": 0, "columns": 1, "shared": 2}  # To the core's ColumnScaling.


class BaseAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A network that squeezes rows through a few components. A subclass starts and trains it."""

    n_components: int
    max_iter: int
    batch_size: int | str
    learning_rate_init: float
    tol: float
    early_stopping: bool
    validation_fraction: float
    n_iter_no_change: int | str
    device: str
    random_state: Any
    loss_curve_: list[float]
    validation_loss_curve_: list[float]
    _model: Model
    _adam: Adam
    scale_: Annotated[Floats, shape("dims")]

    def fit(self, X: Data, y: object = None, X_err: Data = None) -> Self:
        """Train a new network. `X_err` is one standard deviation for all, a column or a cell."""
        return self._fit(X, y, X_err, streaming=False)

    def partial_fit(self, X: Data, y: object = None, X_err: Data = None) -> Self:
        """Train for one more epoch, on these rows. The first batch fixes the scaling."""
        return self._fit(X, y, X_err, streaming=True)

    def fit_transform(self, X: Data, y: object = None, X_err: Data = None) -> Points:
        """Train a new network, and return the rows' components."""
        components: Points = self.fit(X, y, X_err).transform(X, X_err)
        return components

    def score(self, X: Data, y: object = None, X_err: Data = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X, X_err).mean())

    def score_samples(self, X: Data, X_err: Data = None) -> Floats:
        raise NotImplementedError

    def _scaling(self) -> int:
        """One of `SCALINGS`."""
        raise NotImplementedError

    def _start(
        self,
        points: Points,
        errors: Points | None,
        shape: tuple[int, ...],
        options: TrainingOptions,
        execution: Execution,
    ) -> Model:
        raise NotImplementedError

    def _train(
        self,
        model: Model,
        adam: Adam,
        rows: _core.TrainingSet,
        options: TrainingOptions,
        execution: Execution,
    ) -> Trained:
        raise NotImplementedError

    def _fit(
        self, X: Data, y: object, X_err: Data, streaming: bool, shape: tuple[int, ...] = ()
    ) -> Self:
        """`shape` is that of a row before it was flattened, if it was."""
        options, resumes = self._options(streaming), streaming and hasattr(self, "n_iter_")
        if resumes:
            points, columns = self._read_new(X, check=False), self._columns
        else:
            points, columns = read_points(X, check=False)
        refuse_errors_as_target(y, points)
        errors = None if X_err is None else read_errors(X_err, X, points, columns)
        with naming_gaps(X, gaps=True), self._execution() as execution:
            wild = _core.wild_cells(points, errors, self._scaling(), execution)
            points = _without(wild, points, columns) if len(wild) else points
            model = (
                self._model if resumes else self._start(points, errors, shape, options, execution)
            )
            rows = _core.training_set(points, errors, model, execution)
            model, adam, learnt, held_out = self._train(
                model, self._adam if resumes else fresh_adam(), rows, options, execution
            )
        empty = np.flatnonzero(model["scales"] == 0)
        if len(empty) and not resumes:
            _warn_of_empty(empty.tolist(), columns)
        curve = (self.loss_curve_ if resumes else []) + learnt.tolist()
        self._set_fit(
            columns,
            _model=model,
            _adam=adam if streaming else fresh_adam(),
            loss_curve_=curve,
            validation_loss_curve_=self.validation_loss_curve_ if resumes else held_out.tolist(),
            loss_=curve[-1],
            n_iter_=len(curve),
            n_components_=model["widths"][-1],
            scale_=model["scales"].copy(),
            empty_columns_=empty,
        )
        return self

    def _options(self, streaming: bool) -> TrainingOptions:
        _check_device(self.device)
        fraction = real("validation_fraction", self.validation_fraction)
        return TrainingOptions(
            max_epochs=integer("max_iter", self.max_iter),
            batch=_count_or_auto("batch_size", self.batch_size),
            learning_rate=real("learning_rate_init", self.learning_rate_init),
            tolerance=real("tol", self.tol),
            patience=_count_or_auto("n_iter_no_change", self.n_iter_no_change),
            held_out=fraction if flag("early_stopping", self.early_stopping) else 0.0,
            streaming=streaming,
            seed=seed(self.random_state),
        )

    def _read_noisy(self, X: Data, X_err: Data) -> tuple[Points, Points | None]:
        points = self._read_new(X, check=False)
        return points, None if X_err is None else read_errors(X_err, X, points, self._columns)

    @property
    def _n_features_out(self) -> int:
        return self._model["widths"][-1]

    def _check_state(self, sizes: Sizes) -> None:
        model, adam = self._model, self._adam
        count = sum(math.prod(layer.weights) + layer.biases for layer in layer_shapes(model))
        require(model["widths"][0] == sizes["dims"], "its first layer does not suit the columns")
        require(len(model["weights"]) == count, f"its layers need {count} weights")
        moments = count if adam["steps"] else 0
        require(len(adam["means"]) == len(adam["squares"]) == moments, "Adam's state does not fit")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.allow_nan = True
        return tags


def read_sizes(name: str, sizes: object) -> list[int]:
    """One width, or a sequence of them."""
    return [integer(name, size, 1) for size in np.array(sizes, dtype=object, ndmin=1)]


def _check_device(name: str) -> None:
    """Before the start, which can take a while."""
    if not re.fullmatch(r"cpu|torch|cuda(:[0-9]+)?", str(name)):
        raise ValueError(f"device={name!r} is not supported; use cpu, cuda, cuda:N or torch")
    if name != "cpu":
        from starfold.neural._torch.devices import find_device

        find_device(name)


def _count_or_auto(name: str, value: object) -> int:
    return 0 if is_auto(name, value) else integer(name, value, 1)


def _without(wild: Indices, points: Points, columns: Columns) -> Points:
    """A copy with gaps in those places."""
    cells = np.zeros(points.shape, bool)
    cells.flat[wild] = True
    places = by_column(cells, columns["names"])
    warnings.warn(f"values far beyond all others are left out of the fit: {places}", stacklevel=4)
    return np.where(cells, np.nan, points)


def _warn_of_empty(empty: list[int], columns: Columns) -> None:
    names = [columns["names"][i] if columns["names"] else i for i in empty[:5]]
    warnings.warn(f"{len(empty)} column(s) have no values, so are left out: {names}", stacklevel=4)
