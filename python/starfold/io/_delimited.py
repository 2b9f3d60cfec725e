"""Delimited text as people save it: find the separator and the header, then let astropy parse."""

from __future__ import annotations

import csv
import re
import warnings
from collections import Counter

import numpy as np
from astropy.io import ascii
from astropy.table import Column, MaskedColumn, Table

from starfold.io._arrays import LEAST_PIXELS, side_by_side
from starfold.io._cells import MISSING_WORDS, numbers

_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 500
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def parse_delimited(text: str, bare: bool = False) -> Table:
    """Parse a table whose lines end in ``\\n``, skipping empty rows and anything above it.

    With `bare`, it may be a matrix of numbers with no header, or with wavelengths for one.
    """
    text = text.replace("\0", "")  # Padding from fixed-width exports shifts the C parser's cells.
    text = re.sub(r"\n[ \t,;]*(?=\n)", "", f"\n{text}\n")[1:]
    lines = text.split("\n", _SAMPLE_LINES)[:-1]
    uncommented = [line for line in lines if not line.startswith("#")]
    if not uncommented:
        raise ValueError("it holds no table")
    separator, width = _find_separator(uncommented)
    if bare and (start := _matrix_start(lines, separator, width)):
        return _parse_matrix(text.split("\n", start[0])[-1], start[1])
    header = _find_header(lines, separator, width)
    text = text.split("\n", header)[-1].lstrip("# ")

    table = _parse(text, separator)
    if text.count('"') % 2 and len(table) < text.count("\n") - 1:
        raise ValueError(f"a quotation mark after row {len(table)} is never closed")

    # With the header taken as a row of data, astropy leaves the cells as text.
    if doubtful := _doubtful_columns(table, text, separator):
        table.update(_parse(text, separator, data_start=0, include_names=doubtful)[1:])
    for column in list(table.itercols()):
        if column.dtype.kind == "U":
            table.replace_column(column.name, _numbers_if_lossless(column), copy=False)
    table.rename_columns(table.colnames, [name.strip() for name in table.colnames])
    return table


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _find_separator(lines: list[str]) -> tuple[str, int]:
    """Return the separator that splits the most lines alike, and the number of cells."""
    splits = Counter((s, len(_cells(line, s))) for line in lines for s in _SEPARATORS)
    common = [split for split, n in splits.items() if split[1] > 1 and 2 * n >= len(lines)]
    on_spaces = " ", len(_cells(lines[-1], " "))
    return max(common, key=lambda split: (splits[split], split[1]), default=on_spaces)


def _find_header(lines: list[str], separator: str, width: int) -> int:
    """Return the index of the line with the most words, down to the first row of numbers."""
    ranks, has_numbers = {}, {}
    for index, line in enumerate(lines):
        cells = _cells(line.lstrip("# "), separator)
        is_comment = line.startswith("#")
        if is_comment and len(cells) != width:
            continue
        figures = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        words = len(cells) - cells.count("") - figures
        ranks[index] = (len(cells) == width, words, not is_comment) if words else ()
        has_numbers[index] = bool(figures)
        if figures and len(cells) == width and 2 * (figures + words) > width and not is_comment:
            break
    header = max(ranks, key=ranks.__getitem__)
    # Below other lines, one with numbers is more likely data whose header does not fit it.
    is_first = all(line.startswith("#") for line in lines[:header])
    if not ranks[header] or (has_numbers[header] and not is_first):
        raise ValueError(f"it has no header; begin it with a line that names its {width} columns")
    return header


def _matrix_start(lines: list[str], separator: str, width: int) -> tuple[int, str] | None:
    """The index and the separator of the first full line, if it names no pixel by a word."""
    for index, line in enumerate(lines):
        if line.count(";") >= LEAST_PIXELS - 1:  # Any commas are then decimal ones.
            separator, width = ";", line.count(";") + 1
        cells = _cells(line.lstrip("# "), separator)
        if len(cells) != width or width < LEAST_PIXELS:
            continue
        words = [c for c in cells if not _NUMBER.fullmatch(c) and c.lower() not in ("", "nan")]
        if 2 * len(words) > width:
            return None
        if words and 2 * cells.count("") > width:  # A title, padded by a spreadsheet.
            continue
        if not re.match(r"#(?![A-Z])", line):  # A spreadsheet's #N/A is no comment.
            return index, separator
    return None


def _parse_matrix(text: str, separator: str) -> Table:
    """The first line is a header, of wavelengths or pixel numbers, if it alone ascends."""

    def ascends(line: str) -> bool:
        cells = _cells(
            line.rstrip(separator).replace(",", "." if separator == ";" else ","), separator
        )[1 - LEAST_PIXELS :]
        return all(map(_NUMBER.fullmatch, cells)) and bool(
            (np.diff(np.array(cells, float)) > 0).all()
        )

    first, *others = text.split("\n", 4)[:-1]
    if ascends(first) and not any(map(ascends, others)):
        warnings.warn("the first line ascends, so is taken as a header", stacklevel=5)
        return _parse(text, separator)
    names = (str(i) for i in range(1, len(_cells(first, separator)) + 1))
    table = _parse(f"{separator.join(names)}\n{text}", separator)
    pixels = [numbers(table, name) for name in table.colnames]
    if np.isnan(pixels[-1]).all():  # Each line ends in a separator.
        pixels.pop()
    return side_by_side({"data": np.column_stack(pixels)})


def _parse(text: str, separator: str, **options: object) -> Table:
    # Not format="csv", which pads a short row although its cells may have shifted.
    style = "tab" if separator == "\t" else "basic"
    try:
        with warnings.catch_warnings():
            # An integer beyond 64 bits stays text, which loses nothing.
            warnings.filterwarnings("ignore", "OverflowError converting to IntType")
            return ascii.read(
                text, format=style, delimiter=separator, comment=None, guess=False, **options
            )
    except ascii.InconsistentTableError as error:
        if row := re.search(r"data line (\d+)", str(error)):
            raise ValueError(
                f"row {int(row[1]) + 1} does not have as many cells as the header"
            ) from error
        raise


def _doubtful_columns(table: Table, text: str, separator: str) -> list[str]:
    """Return the columns in which parsing may have altered a name, or rounded a long id."""
    names = [column.name for column in table.itercols() if column.dtype.kind == "i"]
    # 007 becomes 7; and 12_3 becomes 123 in the Python parser, which takes non-ASCII text.
    patterns = [rf'0(?<=[\n "{separator}]0)\d'] + ([] if text.isascii() else [r"_(?<=\d_)\d"])
    if names and not any(re.search(pattern, text) for pattern in patterns):
        names = []
    for column in table.itercols():
        if column.dtype.kind == "f" and 2**53 <= np.fmax.reduce(np.asarray(column)) < 2**64:
            names.append(column.name)
    return names


def _numbers_if_lossless(column: Column) -> Column:
    """Turn text into numbers, masking words such as ``null``, unless that would lose digits."""
    cells = np.strings.strip(np.ma.filled(column.data, ""))
    missing = np.isin(cells, [*MISSING_WORDS, "nan", "NaN"])
    if missing.all():
        return column
    cells[missing] = "0"
    try:
        values = cells.astype(np.float64)
        whole, _, fraction = np.char.partition(cells, ".").T
        digits = np.strings.lstrip(whole, "+-")
        if (np.strings.isdigit(digits) & np.isin(fraction, ["", "0"])).all():
            if (np.strings.startswith(whole, "0") & (whole != "0")).any():
                return column
            values = whole.astype(np.int64)
        elif (np.strings.find(cells, "_") >= 0).any():
            return column
    except (ValueError, OverflowError):
        return column
    return MaskedColumn(values, name=column.name, mask=missing)
