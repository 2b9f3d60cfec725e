"""What the two dense autoencoders share. The core runs them, wherever they were trained."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._execution import Execution
from starfold._input import as_matrix, naming_gaps
from starfold._parameters import choice, integer, is_auto
from starfold._types import Data, Floats, Points
from starfold.neural._base import SCALINGS, BaseAutoencoder, read_sizes
from starfold.neural._types import Adam, Model, Singles, Trained, TrainingOptions

_Result = TypeVar("_Result")


class DenseAutoencoder(BaseAutoencoder):
    """Fully connected layers of rectified units, in an encoder and its mirror image."""

    hidden_layer_sizes: Sequence[int] | int | str
    scaling: str

    def transform(self, X: Data, X_err: Data = None) -> Points:
        """Each row's components."""
        return self._apply(_core.encode, X, X_err).reshape(-1, self._n_features_out)

    def inverse_transform(self, X: Data) -> Points:
        """The rows that the components stand for, in the fitted units."""
        check_is_fitted(self)
        components = as_matrix(X).values
        with self._execution() as execution:
            return _core.decode(components, self._model, execution).reshape(len(components), -1)

    def denoise(self, X: Data, X_err: Data = None) -> Points:
        """The rows as the network rebuilds them, gaps included, in the fitted units."""
        return self._apply(_core.denoise, X, X_err).reshape(-1, self.n_features_in_)

    def fill(self, X: Data, X_err: Data = None) -> Points:
        """A copy of the rows, with rebuilt values in their gaps, but for `empty_columns_`."""
        points, errors = self._read_noisy(X, X_err)
        gaps = np.isnan(points) if errors is None else np.isnan(points) | np.isinf(errors)
        return np.where(gaps & (self.scale_ > 0), self.denoise(X, X_err), points)

    def score_samples(self, X: Data, X_err: Data = None) -> Floats:
        """How well each row is rebuilt; higher is more normal.

        It is minus the mean squared residual of the row's cells, in units of `scale_`. With
        `X_err` it is minus the reduced chi-squared, with the model's own scatter added to the
        errors. A variational model also counts how unlikely the row's components are.
        """
        return self._apply(_core.reconstruction_scores, X, X_err)

    @property
    def coefs_(self) -> list[Singles]:
        """Each layer's weights, an input a row: the encoder's, and then the decoder's."""
        return [layer[:-1] for layer in self._layers()]

    @property
    def intercepts_(self) -> list[Singles]:
        """Each layer's biases."""
        return [layer[-1] for layer in self._layers()]

    def _layers(self) -> list[Singles]:
        shapes = [(inputs + 1, outputs) for inputs, outputs in _core.layer_shapes(self._model)]
        parts = np.split(self._model["weights"], np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def _apply(
        self,
        use: Callable[[Points, Points | None, Model, Execution], _Result],
        X: Data,
        X_err: Data,
    ) -> _Result:
        points, errors = self._read_noisy(X, X_err)
        with naming_gaps(X, gaps=True), self._execution() as execution:
            return use(points, errors, self._model, execution)

    def _beta(self) -> float | None:
        """None, unless the model is variational."""
        return None

    def _scaling(self) -> int:
        return SCALINGS[choice("scaling", self.scaling, SCALINGS)]

    def _start(
        self,
        points: Points,
        errors: Points | None,
        shape: tuple[int, ...],
        options: TrainingOptions,
        execution: Execution,
    ) -> Model:
        count, sizes = integer("n_components", self.n_components, 1), self.hidden_layer_sizes
        if is_auto("hidden_layer_sizes", sizes):
            sizes = max(128, 4 * count), max(64, 3 * count)
        hidden = read_sizes("hidden_layer_sizes", sizes)
        return _core.start_autoencoder(
            points, errors, count, hidden, self._beta(), self._scaling(), options, execution
        )

    def _train(
        self,
        model: Model,
        adam: Adam,
        rows: _core.TrainingSet,
        options: TrainingOptions,
        execution: Execution,
    ) -> Trained:
        if self.device == "cpu":
            trained = _core.train_autoencoder(model, adam, rows, options, execution)
        else:
            from starfold.neural._torch.training import train

            trained = train(model, adam, rows, options, self.device, execution)
        if model["variational"] and not options["streaming"]:
            return _core.standardize_components(trained[0], rows, execution), *trained[1:]
        return trained
