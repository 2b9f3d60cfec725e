"""Telling text formats apart, and what is particular to each archive's."""

from __future__ import annotations

import codecs
import re
from itertools import takewhile
from operator import itemgetter

import numpy as np
from astropy.table import Column, MaskedColumn, Table

from starfold.io import _delimited, _ecsv, _simbad
from starfold.io._cells import numbers
from starfold.io._lines import is_rule
from starfold.io._options import Options
from starfold.io._rows import Content, RowParser

# What gives away the formats that astropy has a reader for.
_SIGNATURES = {
    "ascii.ipac": rb"\A\s*(\\.*\n\s*)+\|"
    rb"|\A\s*\|.*\n((\|[ -]*[cdfilr][a-z]*[ -]*)+\|\s*\n| [^|\n]*\w[^|\n]*\n)",
    "ascii.mrt": rb"(?m)^Byte-by-byte Description of",
    "ascii.sextractor": rb"\A# +1 +[A-Z_]{3,}\b.*\n# +\d+ +[A-Z]",
}
_HEAD_BYTES = 200_000


def parse_text(content: Content, *, bare: bool, named: bool) -> Table:
    """Parse UTF-8 text."""
    if content[:3] == codecs.BOM_UTF8:
        content = content[3:]
    if content.find(b"\0") >= 0:  # Padding from fixed-width exports.
        content = content[:].replace(b"\0", b"")
    if re.search(rb"\r[^\n]", content[:_HEAD_BYTES]):
        content = content[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    match _style(content[:_HEAD_BYTES]):
        case "ecsv":
            return _ecsv.parse(content)
        case "simbad":
            return _simbad.parse(content)
        case "headed":
            return _parse_first_table(content)
        case "delimited":
            return _delimited.parse_delimited(content, bare=bare, named=named)
        case style:
            return _with_degrees(_parse_standard(content[:].decode().splitlines(), style))


def row_parser(head: bytes, options: Options) -> RowParser | None:
    """For the text that begins with `head`, if its rows can be parsed a few at a time."""
    text = head.removeprefix(codecs.BOM_UTF8)
    style = _style(text[:_HEAD_BYTES])
    if style not in ("ecsv", "delimited") or re.search(rb"\0|\r[^\n]", text[:_HEAD_BYTES]):
        return None
    parser = _ecsv.row_parser(text) if style == "ecsv" else _delimited.row_parser(text, options)
    return parser._replace(start=parser.start + len(head) - len(text))


def _style(head: bytes) -> str:
    if head.startswith(b"# %ECSV"):
        return "ecsv"
    if re.match(rb'\s*(<(!doctype|html|\?xml)|\[?\s*\{\s*")', head, re.IGNORECASE):
        raise ValueError("it is a web page, XML or JSON; download the table as CSV or VOTable")
    signatures = {"simbad": _simbad.HEADER, "headed": rb"(?m)^#(Column\s|Table1\s*$)"} | _SIGNATURES
    return next((style for style, sign in signatures.items() if re.search(sign, head)), "delimited")


def _parse_standard(lines: list[str], style: str) -> Table:
    while not lines[-1].strip():
        lines.pop()
    if is_rule(lines[-1]):  # astropy would start an MRT's rows below it.
        lines.pop()
    if style == "ascii.ipac":
        _check_bars(lines)
    if style == "ascii.sextractor":
        _check_column_numbers(lines)
    blanks = [(word, "0") for word in ("", "null", "...")]
    return Table.read(lines, format=style, guess=False, fill_values=blanks)


def _check_bars(lines: list[str]) -> None:
    """astropy drops a character that lies under one of IPAC's bars, even a sign or a digit."""
    header = next(line for line in lines if line.startswith("|"))
    under_bars = itemgetter(*(bar.start() for bar in re.finditer(r"\|", header)))
    rows = (line for line in lines[lines.index(header) :] if line.strip() and line[0] not in "|\\")
    for count, row in enumerate(rows, start=1):
        if "".join(under_bars(row.ljust(len(header)))).strip():
            raise ValueError(f"row {count} has a value that runs under a bar of the header")


def _check_column_numbers(lines: list[str]) -> None:
    """astropy makes a column for each number that SExtractor's header skips, however many."""
    for line in takewhile(lambda line: line.startswith("#"), lines):
        if re.match(r"#\s*\d{7,}\s+[-\w]", line):
            raise ValueError(f"its header has a column number of a million or more: {line[:60]!r}")


def _parse_first_table(content: Content) -> Table:
    """VizieR and SkyServer head each table by comments, in which VizieR describes the columns."""
    first = re.match(rb"(?:#.*\n|\s)*", content)
    assert first
    following = re.compile(rb"\n#(RESOURCE|Table|Column)").search(content, first.end())
    content = content[: following.start()] if following else content
    if content.find(b'"') >= 0 and re.compile(rb".*[\t|]").match(content, first.end()):
        # Between tabs or bars a lone quotation mark, such as a ditto, would join rows.
        content = re.sub(rb'"(?<![^\t|\n]")([^"\t|\r\n]*)(?![^\t|\r\n])', rb'"""\1"', content)
    table = _delimited.parse_delimited(content)
    described = re.findall(r"(?m)^#Column\t(.+?)\t\(.*?\)\t([^\t\r\n]*)", first[0].decode())
    for name, description in described:
        if name in table.columns:
            table[name].description = description.strip()
    return _with_degrees(table)


def _with_degrees(table: Table) -> Table:
    """Join the seven columns over which the CDS standard spreads a position."""
    if {"RAh", "RAm", "DE-", "DEd", "DEm"} <= set(table.colnames) and "RAdeg" not in table.columns:
        signs = np.where(np.strings.strip(np.asarray(table["DE-"], str)) == "-", -1, 1)
        table["RAdeg"] = _degrees(table, ["RAh", "RAm", "RAs"], 15)
        table["DEdeg"] = _degrees(table, ["DEd", "DEm", "DEs"], signs)
    return table


def _degrees(table: Table, names: list[str], factor: int | np.ndarray) -> Column:
    parts = [numbers(table, name) / 60**i for i, name in enumerate(names) if name in table.columns]
    # A rough position leaves its seconds blank.
    angles = factor * (parts[0] + np.nansum(parts[1:], axis=0))
    return MaskedColumn(angles, mask=np.isnan(angles), unit="deg")
