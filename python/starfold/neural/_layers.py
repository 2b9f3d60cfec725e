"""The shapes of a model's layers, in the order of its weights."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

from starfold import _core
from starfold.neural._types import Model, Stamps

_HEAD = 128  # Units between the smallest image and the components.


class Shape(NamedTuple):
    """Of a layer, whose weights are followed by its biases."""

    weights: tuple[int, ...]
    biases: int
    inputs: int  # Of one unit.


def _dense(inputs: int, outputs: int) -> Shape:
    return Shape((inputs, outputs), outputs, inputs)


def halved_sides(stamps: Stamps) -> list[tuple[int, int]]:
    """The image's height and width before each convolution, and after the last."""
    _, height, width = stamps["shape"]
    sides = [(height, width)]
    for _ in stamps["channels"]:
        sides.append((math.ceil(sides[-1][0] / 2), math.ceil(sides[-1][1] / 2)))
    return sides


def layer_shapes(model: Model) -> list[Shape]:
    shapes = [_dense(*sides) for sides in _core.layer_shapes(model)]
    if (stamps := model.get("stamps")) is None:
        return shapes
    pairs, count = list(pairwise([stamps["shape"][0], *stamps["channels"]])), model["widths"][-1]
    smallest = stamps["channels"][-1] * math.prod(halved_sides(stamps)[-1])
    return [
        *shapes,
        *(Shape((many, few, 3, 3), many, 9 * few) for few, many in pairs),
        *map(_dense, (smallest, _HEAD, count, _HEAD), (_HEAD, count, _HEAD, smallest)),
        *(Shape((many, few, 4, 4), few, 4 * many) for few, many in reversed(pairs)),
    ]
