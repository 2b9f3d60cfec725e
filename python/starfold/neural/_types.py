"""The core's records, as the plain values that cross to it and are saved.

starfold/autoencoder.hpp and starfold/autoencoder_training.hpp describe the fields.
"""

from __future__ import annotations

import math
from typing import Annotated, NotRequired, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from starfold._state import Sizes, finite, require, shape, size, within
from starfold._types import Floats

Singles: TypeAlias = NDArray[np.float32]


def _is_image(sides: list[int], sizes: Sizes) -> None:
    require(len(sides) <= 3 and math.prod(sides) == sizes["dims"], "it is not the shape of a row")


class Stamps(TypedDict):
    """What a convolutional network adds to a model's description."""

    shape: Annotated[list[int], size("3"), _is_image]  # Bands, height and width.
    channels: Annotated[list[Annotated[int, within(1, 2**62)]], size("k")]
    given: Annotated[list[int], _is_image]  # The shape in which one image came, and is given back.


class Model(TypedDict):
    widths: list[int]
    variational: bool
    beta: float
    leftover: float
    weights: Singles
    error_floor: float
    noise: float
    misfit: float
    stamps: NotRequired[Stamps]
    origins: Annotated[Floats, shape("dims"), finite]
    scales: Annotated[Floats, shape("dims"), finite]
    mean: Annotated[Floats, shape("dims"), finite]
    variances: Annotated[Floats, shape("references"), finite]
    axes: Annotated[Floats, shape("references*dims"), finite]


class Adam(TypedDict):
    steps: int
    means: Singles
    squares: Singles


class TrainingOptions(TypedDict):
    max_epochs: int
    batch: int
    learning_rate: float
    tolerance: float
    patience: int
    held_out: float
    streaming: bool
    seed: int


#: What training leaves, with the losses of the rows that were learnt and of those held out.
Trained: TypeAlias = tuple[Model, Adam, Floats, Floats]


def fresh_adam() -> Adam:
    return Adam(steps=0, means=np.empty(0, np.float32), squares=np.empty(0, np.float32))
