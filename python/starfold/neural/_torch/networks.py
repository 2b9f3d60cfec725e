"""Networks as functions of one flat vector of weights, so that Adam takes few kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from starfold import _core
from starfold.neural._layers import halved_sides, layer_shapes
from starfold.neural._types import Model, Singles

Layers: TypeAlias = Sequence[tuple[Tensor, Tensor]]


def _through(layers: Layers, x: Tensor) -> Tensor:
    for i, (weights, biases) in enumerate(layers):
        x = torch.addmm(biases, x.relu() if i else x, weights)
    return x


class DenseNetwork:
    """The core's network, in the core's layout."""

    def __init__(self, model: Model) -> None:
        self.shapes = layer_shapes(model)

    def paces(self) -> Singles:
        """What multiplies each weight's learning rate."""
        paces = np.array([_core.layer_pace(shape.inputs) for shape in self.shapes], np.float32)
        return np.repeat(paces, [math.prod(shape.weights) + shape.biases for shape in self.shapes])

    def layers(self, weights: Tensor) -> Layers:
        sizes = [size for shape in self.shapes for size in (math.prod(shape.weights), shape.biases)]
        parts = weights.split_with_sizes(sizes)
        return [
            (parts[2 * i].view(shape.weights), parts[2 * i + 1])
            for i, shape in enumerate(self.shapes)
        ]

    def encode(self, layers: Layers, rows: Tensor) -> Tensor:
        return _through(layers[: len(layers) // 2], rows)

    def decode(self, layers: Layers, components: Tensor) -> Tensor:
        return _through(layers[len(layers) // 2 :], components)


class ConvolutionalNetwork(DenseNetwork):
    """A model with no hidden layers, which starts as PCA, and convolutions that add to both halves.

    Each convolution of the encoder halves the image, and each of the decoder doubles it.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.bands, self.sides = model["stamps"]["shape"][0], halved_sides(model["stamps"])

    def start(self, linear: Singles, seed: int) -> Singles:
        """All the weights. The last layer of each half starts at zero, so adds nothing to PCA."""
        rng, added, parts = np.random.default_rng(seed), self.shapes[2:], [linear]
        for i, shape in enumerate(added, start=1):
            spread = math.sqrt(2 / shape.inputs) if i % (len(added) // 2) else 0
            parts += [spread * rng.standard_normal(math.prod(shape.weights), np.float32)]
            parts += [np.zeros(shape.biases, np.float32)]
        return np.concatenate(parts)

    def encode(self, layers: Layers, rows: Tensor) -> Tensor:
        depth = len(self.sides) - 1
        images = rows.view(-1, self.bands, *self.sides[0])
        for weights, biases in layers[2 : 2 + depth]:
            images = functional.conv2d(images, weights, biases, stride=2, padding=1).relu()
        head = layers[2 + depth : 4 + depth]
        return _through(layers[:1], rows) + _through(head, images.flatten(1))

    def decode(self, layers: Layers, components: Tensor) -> Tensor:
        depth = len(self.sides) - 1
        images = _through(layers[4 + depth : 6 + depth], components)
        images = images.view(len(images), -1, *self.sides[-1])
        for layer, (height, width) in zip(layers[-depth:], self.sides[-2::-1], strict=True):
            images = functional.conv_transpose2d(images.relu(), *layer, stride=2, padding=1)
            images = images[..., :height, :width]
        return _through(layers[1:2], components) + images.flatten(1)


def network_of(model: Model) -> DenseNetwork:
    return (ConvolutionalNetwork if "stamps" in model else DenseNetwork)(model)
