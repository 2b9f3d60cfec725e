"""Giving a column of text the type that loses nothing of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from starfold.io._arrow import Cells
from starfold.io._cells import MISSING_WORDS

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_SIGN, _EXPONENT = "[-+\N{MINUS SIGN}]?", "([eEdD][-+]?[0-9]+)?"
# A number with its thousands grouped, or not, for each decimal mark.
_NUMBER = {
    ".": rf"^{_SIGN}(([1-9][0-9]{{0,2}}(,[0-9]{{3}})+|[0-9]*)(\.[0-9]*{_EXPONENT})?)$",
    ",": rf"^{_SIGN}(([1-9][0-9]{{0,2}}([.{_SPACES}][0-9]{{3}})+|[0-9]*)(,[0-9]*{_EXPONENT})?)$",
}
_GROUPING = {".": ",", ",": f"[.{_SPACES}]"}
_PLAIN = re.compile(r"(-?[0-9]*(\.[0-9]*)?([eE][-+]?[0-9]+)?|nan)(?<![-.])", re.I)
_FRACTION = re.compile(r"\.[0-9]*[1-9]")


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Return the decimal mark that a sample of a file shows, or "" if it could be either."""
    marked = [cell for cell in cells if re.search(r"\d[.,]\d", cell)]
    points, commas = ({c for c in marked if re.match(_NUMBER[mark], c)} for mark in ".,")
    if not commas - points:  # 1,234 and 1.234 fit both; a semicolon is there to free the comma.
        if points - commas or any("." in cell for cell in points):
            return "."
        return "," if separator == ";" and commas else ""
    if points - commas:
        return "."
    # Beside 12.345, the cell 1,2 may be a list of references; but 1.234,5 settles it.
    with_points = [cell for cell in commas if "." in cell]
    return "," if not with_points or any("," in cell for cell in with_points) else "."


def are_floats(cells: Sequence[str]) -> bool:
    """Whether a column with this sample, if it is all plain numbers, is floats to `typed`."""
    return any(map(_FRACTION.search, cells)) and all(map(_PLAIN.fullmatch, cells))


def typed(text: Cells, mark: str = "") -> Cells:
    """Return integers, floats or flags if all cells that are not missing are such, else text."""
    if mark != "," and (values := _numbers(text)) is not None:
        return values
    text = trimmed(text)
    if _values(text[:1000], mark) is None:  # Spares real text the work.
        return text
    values = _values(text, mark)
    return text if values is None or values.null_count == len(text) > text.null_count else values


def trimmed(text: Cells) -> Cells:
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.equal(text, ""), None, text)


def _values(text: Cells, mark: str) -> Cells | None:
    lower = pc.ascii_lower(text)
    text = pc.if_else(pc.is_in(lower, pa.array(MISSING_WORDS)), None, lower)
    if pc.all(pc.is_in(text.drop_null(), pa.array(["true", "false"]))).as_py():
        return pc.equal(text, "true")
    if mark != "," and (values := _numbers(text)) is not None:
        return values
    if mark:
        plain = pc.replace_substring_regex(text, _GROUPING[mark], "")
        plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "d", "e")
        text = pc.if_else(pc.match_substring_regex(text, _NUMBER[mark]), plain, text)
    return _numbers(pc.replace_substring(text, "\N{MINUS SIGN}", "-"))


def _numbers(text: Cells) -> Cells | None:
    if text.null_count == len(text):
        return text.cast(pa.float64())
    if (integers := _cast(text, pa.int64())) is not None:
        is_code = pc.and_(pc.starts_with(text, "0"), pc.not_equal(text, "0"))  # As is 007.
        if pc.any(is_code).as_py():
            return None
        # In a declination's degrees, -00 holds the sign.
        has_minus_zero = pc.any(pc.starts_with(text.filter(pc.equal(integers, 0)), "-")).as_py()
        return text.cast(pa.float64()) if has_minus_zero else integers
    floats = _cast(text, pa.float64())
    if floats is None or not pc.max(pc.abs(floats)).as_py() >= 2**53:
        return floats
    # Long ids with a gap come from pandas as 123.0 and NaN, and a float would round them.
    text = pc.if_else(pc.is_nan(floats), None, text)
    if not pc.all(pc.match_substring_regex(text, r"^[-+]?[0-9]+(\.0)?$")).as_py():
        return floats
    return _cast(pc.replace_substring_regex(text, r"^\+|\.0$", ""), pa.int64())


def _cast(text: Cells, kind: pa.DataType) -> Cells | None:
    try:
        text[:50].cast(kind)  # A cast that fails is slow to say so.
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None
