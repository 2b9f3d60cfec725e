"""ECSV, with its header by astropy and its rows by Arrow."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.table import Column, Table, meta

from starfold.io._arrow import Cells, described, flattened, in_parallel, to_column
from starfold.io._rows import Content, RowParser, split_rows
from starfold.io._write_rows import write_rows

_PLAIN = re.compile(r"string|bool|u?int\d+|float(32|64)")


def parse(content: Content) -> Table:
    start, header = _header(content)
    return _parse_rows(content, start, header)


def row_parser(head: bytes) -> RowParser:
    start, header = _header(head)
    return RowParser(
        start + 1, lambda rows, _: _parse_rows(head[: start + 1] + rows, start, header)
    )


def _header(content: Content) -> tuple[int, dict[str, Any]]:
    """Where the line of names ends, and what the comments above it say."""
    head = re.match(rb"((?:#.*\n|[ \t\r]*\n)*).*", content)
    assert head
    lines = [line.removeprefix("#").removeprefix(" ") for line in head[1].decode().splitlines()]
    return head.end(), meta.get_header_from_yaml(line for line in lines[1:] if line[:1] != "#")


def _parse_rows(content: Content, start: int, header: dict[str, Any]) -> Table:
    kinds = {entry["name"]: entry.get("subtype", entry["datatype"]) for entry in header["datatype"]}
    if not all(map(_PLAIN.fullmatch, kinds.values())):
        return Table.read(content[:].decode() + "\n", format="ascii.ecsv")
    floats = {index for index, kind in enumerate(kinds.values()) if kind == "float64"}
    rows = split_rows(
        content, start, len(content), header.get("delimiter", " "), len(kinds), floats
    )
    columns = in_parallel(
        lambda pair: _typed(*pair), zip(rows.columns, kinds.values(), strict=True)
    )
    return described(Table(columns, names=list(kinds), copy=False), deepcopy(header))


def serialise(tables: Iterator[Table], stream: IO[bytes]) -> None:
    for index, table in enumerate(map(flattened, tables)):
        if not index:
            lines = ["%ECSV 1.0", "---", "delimiter: ','", *meta.get_yaml_from_table(table)]
            stream.write("".join(f"# {line}\n" for line in lines).encode())
        write_rows(table, stream, ",", headed=not index)


def _typed(text: Cells, kind: str) -> Column:
    if kind != "string" and text.type == pa.string():  # Gaia's bulk files write null for a blank.
        text = pc.if_else(pc.equal(text, "null"), None, pc.ascii_trim(text, " +"))
        text = text.cast(pa.from_numpy_dtype(np.dtype(kind)))
    return to_column(text)
