"""Small changes to bytes, JSON trees and arrays."""

import copy

import numpy as np

INTEGERS = (0, 1, -1, 2, 3, 64, 1000, 2**31 - 1, 2**31, 2**32 + 1, 2**62, 2**63 - 1, -(2**63))
REALS = (0.0, 0.5, -1.0, 5e-324, 1e-300, 1e-30, 1e30, 1e150, 1.7e308, np.inf, -np.inf, np.nan)
WORDS = ("", "x", "precomputed", "cosine", "haversine", "tied", "diag", "brute", "deg", "dec", "\0")
OTHERS = (None, True, 1, 2**70, 0.5, "x", [], [[]], {}, {"dict": {}}, {"tuple": []})
DTYPES = ("f2", "f4", "f8", ">f8", "i1", "i4", "i8", "u8", "?", "c16", "U3")


def mutate_bytes(rng, content, tokens=()):
    start = rng.randrange(len(content) + 1)
    end = min(start + rng.choice((0, 1, 1, 2, 8, 100)), len(content))
    piece = rng.choice(
        [
            b"",
            rng.randbytes(end - start),
            b"\xff" * (end - start),
            content[start:end] * rng.choice((2, 300)),
            *(rng.choice(tokens) * rng.choice((1, 1, 1, 1, 3000)) for _ in tokens[:6]),
        ]
    )
    return content[:start] + piece + (content[end:] if rng.random() < 0.9 else b"")


def places(tree):
    """Each (container, key) of a JSON tree; of a long list, only the ends."""
    keys = tree if isinstance(tree, dict) else sorted({*range(len(tree))[:8], len(tree) - 1} - {-1})
    for key in keys:
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def mutate_tree(rng, tree, spots=None):
    """Changes it in place, and says how."""
    parent, key = rng.choice(spots or list(places(tree)))
    old, chance = parent[key], rng.random()
    if chance < 0.1:
        del parent[key]
        return f"{key}: {old!r:.40} deleted"
    if chance < 0.2:
        other, place = rng.choice(list(places(tree)))
        new = other[place]
    elif chance < 0.3 or old is None or isinstance(old, dict):
        new = rng.choice(OTHERS)
    elif isinstance(old, bool):
        new = not old
    elif isinstance(old, int):
        new = rng.choice((old + 1, old - 1, 2 * old, *INTEGERS))
    elif isinstance(old, list):
        new = rng.choice((old[1:], old[::-1], old + old[-1:], []))
    else:
        new = rng.choice(REALS if isinstance(old, float) else WORDS)
    parent[key] = copy.deepcopy(new)
    return f"{key}: {old!r:.40} to {new!r:.40}"


def mutate_array(rng, old):
    """The changed copy, and how it differs."""
    values, axis = np.array(old, ndmin=1), rng.randrange(max(old.ndim, 1))
    length = values.shape[axis]
    if rng.random() < 0.6 and values.size:
        near = (length, length - 1, values.max() + 1, values.flat[rng.randrange(values.size)])
        cell = rng.choice(near + (REALS if values.dtype.kind == "f" else INTEGERS))
        where = rng.choice((0, -1, rng.randrange(values.size), slice(None)))
        values.flat[where] = np.array(cell).astype(values.dtype)
        return values, f"cell {where} to {cell}"
    changes = (
        lambda: values.take(range(rng.choice((0, length // 2, length - 1))), axis),
        lambda: np.concatenate([values, values], axis),
        lambda: np.flip(values, axis),
        lambda: values.T,
        lambda: values.reshape(rng.choice([(-1,), (1, -1), (-1, 1)]) if values.size else 0),
        lambda: values.astype(rng.choice(DTYPES)),
        lambda: np.empty((0, *[10**9] * rng.randrange(3))[:: rng.choice((1, -1))], values.dtype),
    )
    new = rng.choice(changes)()
    return new, f"{old.dtype}{old.shape} to {new.dtype}{new.shape}"
