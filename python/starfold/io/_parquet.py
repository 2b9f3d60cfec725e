"""Parquet, with astropy's metadata but Arrow's nulls, which every other reader understands."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import IO, Any

import pyarrow as pa
from astropy.table import Table, meta

from starfold.io._arrow import described, flattened, from_column, in_parallel, to_column
from starfold.io._options import Options, Span

_HEADER = b"table_meta_yaml"


def parse(stream: IO[bytes]) -> Table:
    from pyarrow import parquet

    return _as_table(parquet.ParquetFile(stream).read())


def spans(stream: IO[bytes], options: Options) -> list[Span]:
    """Runs of row groups, as a group can only be decoded from its start."""
    from pyarrow import parquet

    file = parquet.ParquetFile(stream)
    most, starts, rows = _rows_at_once(file, options), [0], 0
    for group in range(file.num_row_groups):
        rows += (own := file.metadata.row_group(group).num_rows)
        if rows > max(most, own):
            starts, rows = [*starts, group], own
    return [Span(*ends) for ends in pairwise([*starts, file.num_row_groups])] if rows else []


def tables(stream: IO[bytes], span: Span, options: Options) -> Iterator[Table]:
    from pyarrow import parquet

    file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**16)
    groups, fields = range(span.start, span.stop), _fields(file, options)
    for batch in file.iter_batches(_rows_at_once(file, options), groups, fields):
        yield _as_table(pa.table(batch).replace_schema_metadata(file.schema_arrow.metadata))


def _fields(file: Any, options: Options) -> list[str] | None:
    """The chosen columns, unless any is stored under another name, or in several parts."""
    schema = file.schema_arrow
    is_plain = b"__serialized_columns__" not in (schema.metadata or {}).get(_HEADER, b"")
    is_stored = options.names is None and set(options.columns or ()) <= set(schema.names)
    return options.columns if is_plain and is_stored else None


def _rows_at_once(file: Any, options: Options) -> int:
    """By the first row group, in which a value takes at least 8 bytes once decoded."""
    if not file.metadata.num_rows:
        return 1
    group, fields = file.metadata.row_group(0), _fields(file, options)
    size = sum(
        max(chunk.total_uncompressed_size, 8 * chunk.num_values)
        for chunk in map(group.column, range(group.num_columns))
        if fields is None or {chunk.path_in_schema, chunk.path_in_schema.split(".")[0]} & {*fields}
    )
    return options.rows(size / group.num_rows if group.num_rows else 8 * group.num_columns)


def _as_table(stored: pa.Table) -> Table:
    header = (stored.schema.metadata or {}).get(_HEADER)
    while any(map(pa.types.is_struct, stored.schema.types)):
        stored = stored.flatten()
    table = Table(in_parallel(to_column, stored.columns), names=stored.column_names, copy=False)
    if header is None:
        return table
    return described(table, meta.get_header_from_yaml(header.decode().split("\n")))


def serialise(tables: Iterator[Table], stream: IO[bytes]) -> None:
    from pyarrow import parquet

    parts = map(to_arrow, tables)
    stored = next(parts)
    # Measurements never repeat, so a dictionary of them would be built only to be dropped.
    text = [field.name for field in stored.schema if pa.types.is_string(field.type)]
    with parquet.ParquetWriter(stream, stored.schema, use_dictionary=text) as writer:
        writer.write_table(stored)
        for stored in parts:
            writer.write_table(stored.cast(writer.schema))


def to_arrow(table: Table) -> pa.Table:
    table = flattened(table)
    metadata = {_HEADER.decode(): "\n".join(meta.get_yaml_from_table(table))}
    for name, column in table.columns.items():
        if column.dtype.kind in "SU":  # astropy's reader wants to be told the width of text.
            width = column.dtype.itemsize // column.dtype.alignment
            metadata[f"table::len::{name}"] = str(width)
    return pa.table(in_parallel(from_column, table.itercols()), table.colnames, metadata=metadata)
