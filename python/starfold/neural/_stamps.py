"""From stacks of images to rows, and the convolutions that suit them."""

from __future__ import annotations

import math

import numpy as np

from starfold._input import column_keys, join_rows
from starfold._parameters import is_auto
from starfold._types import Data
from starfold.neural._base import read_sizes
from starfold.neural._types import Stamps

_SMALLEST_SIDE = 10
_MOST_CHANNELS = 4096  # Two such layers take gigabytes.


def flatten(X: Data, X_err: Data) -> tuple[Data, Data, tuple[int, ...]]:
    """One row an image, with masks and units kept; and an image's shape, unless they came flat."""
    if column_keys(X := join_rows(X)) or np.asanyarray(X).ndim < 3:
        return X, X_err, ()
    X = np.asanyarray(X)
    if np.ndim(X_err := join_rows(X_err)) >= 2:
        X_err = np.asanyarray(X_err)
        if X_err.shape not in (X.shape, X.shape[1:]):
            raise ValueError(
                f"X_err must be one number, one image or of X's shape {X.shape}, "
                f"but has shape {X_err.shape}"
            )
        X_err = X_err.reshape(-1, math.prod(X.shape[1:]))
    return X.reshape(len(X), math.prod(X.shape[1:])), X_err, X.shape[1:]


def plan_stamps(
    given: tuple[int, ...], pixels: int, image_shape: object, channels: object
) -> Stamps:
    """Flat rows with no `image_shape` are squares if they can be, and otherwise one pixel high."""
    side = math.isqrt(pixels)
    shape = list(given or ((side, side) if side**2 == pixels else (1, pixels)))
    if image_shape is not None:
        shape = read_sizes("image_shape", image_shape)
        if math.prod(shape) != pixels or (given and list(given) != shape):
            raise ValueError(f"image_shape is {image_shape}, but X's rows are {given or pixels}")
    if len(shape) not in (2, 3):
        raise ValueError(f"an image must be (height, width) or (bands, height, width), not {shape}")
    bands, height, width = [1, *shape][-3:]
    if 2 * width < min(bands, height):
        raise ValueError(f"images of {shape} seem to have their bands last; np.moveaxis(X, -1, 1)")
    if is_auto("channels", channels):
        depth = max(1, math.ceil(math.log2(max(height, width) / _SMALLEST_SIDE)))
        channels = ([8] * (depth > 3) + [16] + [32] * depth)[:depth]
    if not (counts := read_sizes("channels", channels)):
        raise ValueError("channels must have at least one entry")
    if max(counts) > _MOST_CHANNELS:
        raise ValueError(f"channels must be at most {_MOST_CHANNELS}, but are {channels}")
    return Stamps(shape=[bands, height, width], channels=counts, given=list(given or [pixels]))
