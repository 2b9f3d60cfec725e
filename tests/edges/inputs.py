"""Hostile rows, arrays and parameters."""

import inspect

import numpy as np

from oracles.samples import blobs

#: More than a panel of 64. On a grid of 2^-10, so that scaling by a power of two rounds nothing.
ROWS = np.round(blobs(70, 3) * 1024) / 1024

#: Powers of two, out to the limits of each precision.
SCALES = [
    *((np.float64, power) for power in (-1060, -960, -600, -530, -480, -390, 150, 490)),
    *((np.float32, power) for power in (-116, -70, 70, 123)),
]


def with_cell(array, value, place=4):
    changed = np.array(array, np.result_type(array, np.float32))
    changed.flat[place % changed.size] = value
    return changed


def hostile_rows(rows=ROWS):
    single, signs = rows.astype(np.float32), np.sign(rows)
    return {
        "no rows": rows[:0],
        "no columns": rows[:, :0],
        "one row": rows[:1],
        "two rows": rows[:2],
        "three rows": rows[:3],
        "one cell": rows[:1, :1],
        "one column": rows[:, :1],
        "more columns than rows": rows[:24].T,
        "constant": np.full_like(rows, 7),
        "a constant column": rows * (np.arange(rows.shape[1]) != 1),
        "equal columns": rows[:, [0] * rows.shape[1]],
        "two distinct rows": rows[np.arange(len(rows)) % 2],
        "one row differs": with_cell(np.ones_like(rows), 2),
        "one bit differs": with_cell(np.ones_like(rows), np.nextafter(1, 2)),
        "all at 1e300": rows * 1e300,
        "all at the limit": signs * 1e150,
        "all at the largest double": signs * np.finfo(float).max,
        "all at the largest float": signs.astype(np.float32) * np.finfo(np.float32).max,
        "all at the least double": signs * 5e-324,
        "all at the least float": signs.astype(np.float32) * np.float32(1e-45),
        "a cell at 1e300": with_cell(rows, 1e300),
        "a cell at 1e149": with_cell(rows, 1e149),
        "a cell at 1e40": with_cell(rows, 1e40),
        "a cell at 3e38": with_cell(single, 3e38),
        "a cell at 1 among 1e-300": with_cell(rows * 1e-300, 1),
        "columns of mixed scales": rows * np.geomspace(1e-140, 1e140, rows.shape[1]),
        "rows of mixed scales": rows * np.geomspace(1e-300, 1e140, len(rows))[:, None],
        "floats of mixed scales": np.float32(rows * np.geomspace(1e-40, 1e37, len(rows))[:, None]),
        "an infinite cell": with_cell(rows, -np.inf),
        "a gap": with_cell(rows, np.nan),
        "an empty row": np.vstack([rows, rows[:1] * np.nan]),
        "an empty column": rows * np.where(np.arange(rows.shape[1]) == 1, np.nan, 1),
        "one cell a row": np.where(rows == rows.max(axis=1, keepdims=True), rows, np.nan),
        "only gaps": rows * np.nan,
        "one dimension": rows[:, 0],
        "three dimensions": rows[:, None, None, None],
        "ragged": [[1.0, 2.0, 3.0], [4.0]],
        "a huge integer": [[10**400, 2, 3], [4, 5, 6]],
        "a number": 3.0,
        "text": "text",
        "an object": object(),
    }


def hostile_arrays(good):
    """Spoilt copies of weights, errors, targets, starts and the like."""
    good = np.asarray(good, float)
    only = with_cell(good * 0, good.flat[0], 0)
    factors = (0, -1, 1e-320, 1e-200, 1e-100, 1e-30, 1e30, 1e100, 1e149, 1e300, np.nan)
    cells = (0, -1, 5e-324, 1e-100, 1e100, 1e308, np.inf, np.nan)
    return {
        **{f"times {factor}": good * factor for factor in factors},
        **{f"with a cell of {cell}": with_cell(good, cell) for cell in cells},
        "infinite": np.full_like(good, np.inf),
        "of one cell": only,
        "too short": good[1:],
        "empty": good[:0],
        "of more dimensions": good[None, None],
    }


EXTREMES = [
    *(0, 1, -1, len(ROWS) - 1, len(ROWS), len(ROWS) + 1, 2**31, 2**63, -(2**63) - 1, 10**400),
    *(0.5, 5e-324, 1e-30, 1e30, 1e308, np.inf, -np.inf, np.nan),
    *(None, True, "text", 1j, Ellipsis, [], [[]], ["text"], {"a": 1}, np.array([2, 3])),
    *((0, 0), (2**31, 2**31), (2**63, 2**63), (np.nan, 1), [[1], [1, 2]]),
]


def hostile_arguments(function, arrays, skipped=()):
    """Names and values for each of its parameters. `arrays` has good values, for those it names."""
    for name, parameter in inspect.signature(function).parameters.items():
        if name in skipped or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        is_switch = parameter.annotation in ("bool", "str | None", "Names") or name == "verbose"
        for value in EXTREMES:
            if not (
                is_switch and isinstance(value, np.ndarray)
            ):  # NumPy refuses to tell its truth.
                yield f"{name}={value!r:.24}", name, value
        if name in arrays:
            for label, value in hostile_arrays(arrays[name]).items():
                yield f"{name} {label}", name, value
