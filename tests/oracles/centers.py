"""Nearest centres, Lloyd's steps and batch maps, in the obvious way."""

import numpy as np


def squares(points, centers, errors=1.0):
    """Chi-squared of each row against each centre, over the cells that are there."""
    sigmas = np.broadcast_to(errors, points.shape)
    return np.nansum(((points[:, None] - centers) / sigmas[:, None]) ** 2, axis=2)


def grid_distances(shape, hexagonal=False, toroidal=False):
    row, column = np.indices(shape).reshape(2, -1)
    height = np.sqrt(0.75) if hexagonal else 1
    places = np.column_stack([column + 0.5 * hexagonal * (row % 2), row * height])
    steps = np.abs(places[:, None] - places)
    if toroidal:
        steps = np.minimum(steps, [shape[1], shape[0] * height] - steps)
    return np.hypot(*steps.T)


def som_epoch(points, prototypes, distances, sigma, errors=1.0, weights=1.0):
    winners = squares(points, prototypes, errors).argmin(axis=1)
    pull = np.exp(-0.5 * (distances[:, winners] / sigma) ** 2) * weights
    trust = ~np.isnan(points) / np.square(errors)
    return pull @ (trust * np.nan_to_num(points)) / (pull @ trust)
