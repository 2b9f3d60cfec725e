"""Telling, from a column alone, whether a value such as -999 or 9.99 stands for a missing one."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: The number of cells that hold each value.
Counts: TypeAlias = dict[Any, int]

#: The key in a column's metadata of the sentinels that were declared for it by name.
DECLARED = "missing"
#: And that of any others that `read` masked in it. It has none if there was nothing to tell.
MASKED = "masked"
#: A value piles up if it is far commoner than this many on either side.
NEIGHBORS = 5


def _in_both_precisions(values: list[float]) -> NDArray[np.float64]:
    singles = [np.float32(value) for value in values if abs(value) < 3.5e38]
    # Too many nines round to a power of ten.
    return np.unique([*values, *(single for single in singles if float(str(single)) in values)])


_NINES = [float("9" * whole + "." + "9" * part) for whole in range(1, 11) for part in range(7)]
_HUGE = [1e20, 1e30, 1e31, 1e32, 1e37, 1e38, 1e99, 9.96921e36, 3.4028235e38]
# Values that a measurement hits only by a rare chance,
_TELLING = _in_both_precisions(
    [-nines for nines in _NINES if nines >= 9.99]
    + [nines for nines in _NINES if nines >= 9.99 and nines % 1]
    + [-999.25, -888, -8888, -32768, -32767, -(2**31), 1 - 2**31]
)
_VAST = _in_both_precisions([sign * huge for huge in _HUGE for sign in (1, -1)])
# and with them, those that counts and rounded values often hit.
USUAL = _in_both_precisions(
    [*_TELLING, *_VAST, *_NINES[1:], -9, -9.9, -100, -1000, -10000, 4.99, 2**31 - 1]
)


def judge(values: NDArray[Any]) -> tuple[Counts, Counts]:
    """Return the obvious sentinels among `values`, and the suspects that could be real."""
    values = values.ravel()
    if not values.size:
        return {}, {}
    # A sentinel is either an extreme or common, so most columns are cleared without a sort.
    probe = np.append(values[:: values.size // 2000 + 1], _extremes(values))
    suspect = _piles_at_ends(probe, lambda level: np.count_nonzero(values == level))
    if not _among(probe, USUAL).any():
        return {}, suspect
    return _judge_usual(*np.unique(values[np.isfinite(values)], return_counts=True), suspect)


def judge_levels(distinct: NDArray[Any], counts: NDArray[Any]) -> tuple[Counts, Counts]:
    """The same, from the distinct finite values in order, and how many cells hold each."""
    sample = np.searchsorted(counts.cumsum(), np.linspace(1, counts.sum(), 2000))
    suspect = _piles_at_ends(distinct[sample], lambda level: counts[distinct == level].sum())
    return _judge_usual(distinct, counts, suspect)


def _judge_usual(
    distinct: NDArray[Any], counts: NDArray[Any], suspect: Counts
) -> tuple[Counts, Counts]:
    levels = distinct.astype(np.float64)
    is_usual = _among(levels, USUAL)
    others = levels[~is_usual], counts[~is_usual]
    obvious = {}
    for index in np.flatnonzero(is_usual):
        value, count = levels[index], int(counts[index])
        is_apart = _stands_apart(value, count, *others)
        # Among counts or ids, a lone 999 is as likely as any other far value.
        if is_apart and (count > 1 or value not in (99, 999, 9999) or (others[0] % 1).any()):
            obvious[distinct[index]] = count
        elif is_apart or _piles_up(value, count, *others) or _is_far_out(value, *others):
            suspect[distinct[index]] = count
    return obvious, suspect


def report(masked: dict[str, Counts], kept: dict[str, Counts]) -> None:
    """Warn once of the sentinels that were masked, and once of the suspects that were not."""
    if listing := _listing(masked):
        warnings.warn(
            f"masked as missing, being far from the other values: {listing}. Declare them with "
            "--missing VALUE (missing=VALUE), or keep them with --missing NAME= "
            "(missing={NAME: []})",
            stacklevel=4,
        )
    if listing := _listing(kept):
        warnings.warn(
            f"kept as data, but oddly common or far out: {listing}. If that means missing, "
            "declare it with --missing NAME=VALUE (missing={NAME: VALUE})",
            stacklevel=4,
        )


def _stands_apart(value: float, count: int, levels: NDArray[Any], counts: NDArray[Any]) -> bool:
    """Whether `value` lies too far beyond the other `levels`, given how telling it is."""
    is_telling, total = value in _TELLING, counts.sum()
    if value in _VAST:
        return bool(abs(value) > 1e6 * np.abs(levels).max(initial=0))
    if len(levels) < 2:  # With no spread to go by, only the likes of -999.
        return is_telling and value <= -99 and not (levels < value / 10).any()
    if is_telling and value <= -99 and _piles_up(value, count, levels, counts):
        return True
    gap, span = max(levels[0] - value, value - levels[-1]), levels[-1] - levels[0]
    if gap <= 0:
        return False
    if value < 0 <= levels[0] and total >= 20 and (is_telling or count >= 3):
        return True
    if gap > span / 10 and _piles_up(value, count, levels, counts):
        return True
    if not is_telling:
        return bool(gap > span * (3 + 20 / total))  # A few values understate their kind's spread.
    return bool(gap > (np.ptp(_body(levels, counts)) or span) * (1.5 + 20 / total))


def _piles_at_ends(probe: NDArray[Any], count_of: Callable[[Any], Any]) -> Counts:
    """Any other value, such as 0 or -1, that is common and apart from the rest of the `probe`."""
    levels = np.unique(probe[~_among(probe, USUAL) & np.isfinite(probe)])
    if len(levels) <= 10:
        return {}
    piles: Counts = {}
    wide = levels.astype(np.float64)
    spread = wide[-len(wide) // 4] - wide[len(wide) // 4]
    for end, nearest in ((0, 1), (-1, -2)):
        is_apart = abs(wide[end] - wide[nearest]) > spread
        if wide[end] == 0:
            is_apart &= wide[-1] > 1  # Not so among probabilities.
        elif wide[end] == -1:
            is_apart |= wide[nearest] >= 0 and (wide % 1).any()
        if is_apart:
            count, beside = count_of(levels[end]), count_of(levels[nearest])
            piles |= {levels[end]: int(count)} if count >= 5 * beside else {}
    return piles


def _is_far_out(value: float, levels: NDArray[Any], counts: NDArray[Any]) -> bool:
    """Whether `value` is well beyond all the others, or is the likes of -999 in a long tail."""
    if len(levels) < 10 or value in _VAST:
        return False
    low, high = _body(levels, counts) if value <= -999 else levels[[0, -1]]
    return bool(max(low - value, value - high) > (high - low) * (1 + 20 / counts.sum()))


def _body(levels: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """The range without the tails, which could be long enough to hide any sentinel."""
    ends = np.searchsorted(counts.cumsum(), np.array([0.02, 0.98]) * counts.sum())
    return np.asarray(levels[ends])


def _piles_up(value: float, count: int, levels: NDArray[Any], counts: NDArray[Any]) -> bool:
    place = int(np.searchsorted(levels, value))
    neighbors = counts[max(0, place - NEIGHBORS) : place + NEIGHBORS]
    return len(levels) >= 10 and count >= 5 * neighbors.max()


def _extremes(values: NDArray[Any]) -> list[Any]:
    ends = [np.fmin.reduce(values), np.fmax.reduce(values)]
    finite = values[np.isfinite(values)] if np.isinf(ends).any() else values[:0]
    return _extremes(finite) if finite.size else ends


def _among(values: NDArray[Any], ordered: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(ordered.take(np.searchsorted(ordered, values), mode="clip") == values)


def _listing(found: dict[str, Counts]) -> str:
    """As in: 9.99 in CuFe, errCu (2 cells); -99.99 in Ampl (3 cells)."""
    columns: dict[str, dict[str, int]] = {}
    for name, counts in found.items():
        for value, count in counts.items():
            columns.setdefault(str(value).removesuffix(".0"), {})[name] = count
    return "; ".join(
        f"{value} in {', '.join(list(cells)[:30])}{' and others' * (len(cells) > 30)} "
        f"({sum(cells.values()):,} cell{'s' * (sum(cells.values()) > 1)})"
        for value, cells in columns.items()
    )
