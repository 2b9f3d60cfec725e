"""The autoencoder for image stamps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._execution import Execution
from starfold._input import as_matrix, naming_gaps, refusing_overflow
from starfold._parameters import integer
from starfold._state import Sizes, require
from starfold._types import Data, Floats, Points
from starfold.neural._base import SCALINGS, BaseAutoencoder
from starfold.neural._stamps import flatten, plan_stamps
from starfold.neural._types import Adam, Model, Singles, Trained, TrainingOptions

_LARGEST_COMPONENT = 1e20  # As in the core: the layers work in float32.


class ConvolutionalAutoencoder(BaseAutoencoder):
    """An autoencoder for images: PCA, plus convolutions that learn what PCA leaves.

    It needs PyTorch, which the `gpu` extra installs, both to train and to run. `X` is a stack of
    shape (n, height, width) or (n, bands, height, width), or has one flattened image a row. With
    `X_err`, or with masked or NaN pixels, each pixel counts by its inverse variance.

    Parameters
    ----------
    n_components : int, default=2
    channels : sequence of int or "auto", default="auto"
        Those of the encoder's convolutions, each of which halves the image. "auto" goes on until
        it is at most 10 pixels across, with 8 to 32 channels.
    image_shape : tuple of int or None, default=None
        For flattened images. None takes them as square if they can be, or else as one pixel high.
    max_iter : int, default=50
    learning_rate_init : float, default=0.01
    device : str, default="cpu"
        Or "cuda", or "cuda:1". On a machine with no GPU, a fitted model runs on the CPU.
    batch_size, tol, early_stopping, validation_fraction, n_iter_no_change
    random_state, n_jobs, verbose
        As for `Autoencoder`.

    Attributes
    ----------
    loss_curve_, validation_loss_curve_, loss_, scale_, empty_columns_
    n_iter_, n_components_, n_features_in_, feature_names_in_
        As for `Autoencoder`, with a pixel for a column.

    Examples
    --------
    >>> stamps = np.random.default_rng(0).normal(size=(40, 12, 12))
    >>> model = ConvolutionalAutoencoder(3, max_iter=2).fit(stamps)
    >>> model.transform(stamps).shape, model.denoise(stamps).shape
    ((40, 3), (40, 12, 12))
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        channels: Sequence[int] | str = "auto",
        image_shape: Sequence[int] | None = None,
        max_iter: int = 50,
        batch_size: int | str = "auto",
        learning_rate_init: float = 1e-2,
        tol: float = 1e-3,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | str = "auto",
        device: str = "cpu",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.channels = channels
        self.image_shape = image_shape
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.tol = tol
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.device = device
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def transform(self, X: Data, X_err: Data = None) -> Points:
        """Each image's components."""
        rows, precision = self._read_images(X, X_err)
        return self._encode(rows).astype(precision)

    @refusing_overflow("X")
    def inverse_transform(self, X: Data) -> Points:
        """The images that the components stand for, in the fitted shape and units."""
        check_is_fitted(self)
        components = as_matrix(X).values
        if (count := components.shape[1]) != self._n_features_out:
            raise ValueError(
                f"X has {count} columns, but the model has {self._n_features_out} components"
            )
        if (largest := np.abs(components).max()) > _LARGEST_COMPONENT:
            raise ValueError(
                f"X holds {largest}, but components must be within ±{_LARGEST_COMPONENT}"
            )
        images = self._run("decode", components.astype(np.float32))
        images = images.astype(components.dtype, copy=False)
        images *= self._model["scales"]
        images += self._model["origins"]
        return images.reshape(-1, *self._model["stamps"]["given"])

    def denoise(self, X: Data, X_err: Data = None) -> Points:
        """The images as the network rebuilds them, gaps included."""
        return self.inverse_transform(self.transform(X, X_err))

    def score_samples(self, X: Data, X_err: Data = None) -> Floats:
        """How well each image is rebuilt, as for `Autoencoder`; higher is more normal."""
        rows, _ = self._read_images(X, X_err)
        squares = self._run("decode", self._encode(rows))
        squares -= rows.targets.reshape(squares.shape)
        squares *= squares
        if not len(rows.weights):
            return np.asarray(-squares.mean(axis=1, dtype=np.float64))
        weights = rows.weights.reshape(squares.shape)
        if X_err is not None:  # A weight is the floor over the squared error.
            weights /= self._model["error_floor"] + weights * _core.intrinsic_variance(self._model)
        squares *= weights
        cells = np.count_nonzero(weights, axis=1).clip(1)
        return np.asarray(-squares.sum(axis=1, dtype=np.float64) / cells)

    def _read_images(self, X: Data, X_err: Data) -> tuple[_core.TrainingSet, np.dtype[Any]]:
        check_is_fitted(self)
        X, X_err, shape = flatten(X, X_err)
        self._check_shape(shape)
        points, errors = self._read_noisy(X, X_err)
        with naming_gaps(X, gaps=True), self._execution() as execution:
            return _core.training_set(points, errors, self._model, execution), points.dtype

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        fitted = self._model["stamps"]["shape"]
        if shape and [1, *shape][-3:] != fitted:
            raise ValueError(f"X has images of {shape}, but the fitted ones are {tuple(fitted)}")

    def _encode(self, rows: _core.TrainingSet) -> Singles:
        inputs = rows.inputs if len(rows.inputs) else rows.targets
        return self._run("encode", inputs.reshape(-1, self.n_features_in_))

    def _run(self, half: Literal["encode", "decode"], rows: Singles) -> Singles:
        from starfold.neural._torch.inference import run

        with self._execution() as execution:
            return run(self._model, half, rows, self.device, execution)

    def _fit(
        self, X: Data, y: object, X_err: Data, streaming: bool, shape: tuple[int, ...] = ()
    ) -> Self:
        X, X_err, shape = flatten(X, X_err)
        if streaming and hasattr(self, "n_iter_"):
            self._check_shape(shape)
        return super()._fit(X, y, X_err, streaming, shape)

    def _scaling(self) -> int:
        return SCALINGS["shared"]

    def _start(
        self,
        points: Points,
        errors: Points | None,
        shape: tuple[int, ...],
        options: TrainingOptions,
        execution: Execution,
    ) -> Model:
        from starfold.neural._torch.networks import ConvolutionalNetwork

        stamps = plan_stamps(shape, points.shape[1], self.image_shape, self.channels)
        count = integer("n_components", self.n_components, 1)
        model = _core.start_autoencoder(
            points, errors, count, [], None, self._scaling(), options, execution
        )
        model["stamps"] = stamps
        model["weights"] = ConvolutionalNetwork(model).start(model["weights"], options["seed"])
        return model

    def _train(
        self,
        model: Model,
        adam: Adam,
        rows: _core.TrainingSet,
        options: TrainingOptions,
        execution: Execution,
    ) -> Trained:
        from starfold.neural._torch.training import train

        return train(model, adam, rows, options, self.device, execution)

    def _check_state(self, sizes: Sizes) -> None:
        require("stamps" in self._model, "the shape of its images is missing")
        require(len(self._model["widths"]) == 2, "it cannot have hidden layers")
        super()._check_state(sizes)
