"""Hierarchies from their definitions."""

import numpy as np


def members(merges):
    """The rows in each node."""
    nodes = [[row] for row in range(len(merges) + 1)]
    for left, right in merges[:, :2].astype(int):
        nodes.append(nodes[left] + nodes[right])
    return nodes


def replay(merges, distances, method):
    """For each merge in turn, the distance between its halves and the least between any two groups.

    Both equal its height in any right answer, however that breaks ties.
    """
    squared = method in ("ward", "centroid", "median")
    table = distances ** (2 if squared else 1)
    np.fill_diagonal(table, np.inf)
    sizes, slots, found = np.ones(len(table)), list(range(len(table))), []
    for left, right in merges[:, :2].astype(int):
        a, b = slots[left], slots[right]
        to_a, to_b, between, na, nb = table[a], table[b], table[a, b], sizes[a], sizes[b]
        found.append((between, table.min()))
        mean = (na * to_a + nb * to_b) / (na + nb)
        table[a] = table[:, a] = {
            "single": np.minimum(to_a, to_b),
            "complete": np.maximum(to_a, to_b),
            "average": mean,
            "weighted": (to_a + to_b) / 2,
            "ward": ((na + sizes) * to_a + (nb + sizes) * to_b - sizes * between)
            / (na + nb + sizes),
            "centroid": mean - na * nb * between / (na + nb) ** 2,
            "median": (to_a + to_b) / 2 - between / 4,
        }[method]
        table[b] = table[:, b] = table[a, a] = np.inf
        sizes[a] += nb
        slots.append(a)
    return np.transpose(found) ** (0.5 if squared else 1)


def ward_distance(first, second):
    weight = 2 * len(first) * len(second) / (len(first) + len(second))
    return np.sqrt(weight) * np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))
