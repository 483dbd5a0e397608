"""A Parquet file's columns, with the fields of a struct as columns of their own."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stability_bounds.tables.reading.schema import flattened


def read(content: bytes, request: dict[str, Any]) -> tuple[pa.Table, dict[str, Any]]:
    file = opened(content)
    rows, width = file.metadata.num_rows, file.metadata.num_columns
    if width > request["columns"] or rows * width > request["cells"]:
        return pa.table({}), {"rows": rows, "columns": width}
    table = read_columns(file, request["names"], use_threads=False)
    return table, {"rows": table.num_rows, "columns": table.num_columns}


def opened(content: bytes | pa.Buffer, **options: Any) -> pq.ParquetFile:
    """In nanoseconds, Spark's INT96 dates would wrap around outside the years 1677 to 2262."""
    return pq.ParquetFile(
        pa.BufferReader(content), pre_buffer=False, coerce_int96_timestamp_unit="us", **options
    )


def read_columns(file: pq.ParquetFile, names: list[str] | None, use_threads: bool) -> pa.Table:
    table = file.read(names, use_threads=use_threads)
    if table.num_rows < file.metadata.num_rows:
        raise pa.ArrowInvalid("rows are missing")
    return checked(table)


def checked(table: pa.Table) -> pa.Table:
    table.validate(full=True)
    return flattened(table)
