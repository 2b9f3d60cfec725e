"""Reading a long text table a stretch of rows at a time, under the header at its top."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import BinaryIO

from astropy.table import Table

from starfold.io._archives import row_parser
from starfold.io._options import Options, Span

_HEAD_BYTES, _TAIL_BYTES = 2**21, 2**12
# Stops only at a quotation mark that opens a cell, and is not closed.
_CLOSED = re.compile(rb'(?:[^"]++|(?<=[^,;|\t \n])"|"(?:[^"]++|"")*+")*+')


def spans(stream: BinaryIO, options: Options) -> Iterator[Span]:
    head = stream.read(_HEAD_BYTES)
    if not (parser := row_parser(head, options)):
        return
    start, line = parser.start, head.count(b"\n", 0, parser.start) + 1
    stream.seek(start)
    for rows in _stretches(stream, 2**63, options):
        yield Span(start, start + len(rows), line if start > parser.start else 0)
        start, line = start + len(rows), line + rows.count(b"\n")


def tables(stream: BinaryIO, span: Span, options: Options) -> Iterator[Table]:
    parser = row_parser(stream.read(_HEAD_BYTES), options)
    assert parser
    stream.seek(span.start)
    for rows in _stretches(stream, span.stop, options):
        yield parser.parse(rows.replace(b"\0", b""), not stream.peek(1))  # type: ignore[attr-defined]


def _stretches(stream: BinaryIO, stop: int, options: Options) -> Iterator[bytes]:
    """Whole rows. The last stretch holds all the notes that may lie under the table."""
    size, rest = max(options.size // 2, _TAIL_BYTES), b""  # Parsing takes twice the text.
    while True:
        wanted = max(size, len(rest)) + _TAIL_BYTES
        fresh = stream.read(min(wanted, stop - stream.tell()))
        rest += fresh
        if len(fresh) < wanted or stream.tell() == stop:
            yield rest
            return
        if end := _end_of_row(rest, len(rest) - _TAIL_BYTES):
            yield rest[:end]
            rest = rest[end:]


def _end_of_row(text: bytes, limit: int) -> int:
    """The last before `limit`, or 0. A quoted cell may hold line breaks."""
    while (end := text.rfind(b"\n", 0, limit) + 1) and text.find(b'"', 0, end) >= 0:
        closed = _CLOSED.match(text, 0, end)
        assert closed
        if (limit := closed.end()) == end:
            break
    return end
