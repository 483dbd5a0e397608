"""Parquet. A list of numbers in each row, such as an embedding, becomes one column for each position."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from service.core.errors import InvalidInput
from service.core.limits import Limits
from service.datasets.cells import is_numeric
from service.datasets.description import DatasetNote, DatasetReading
from service.datasets.grid import Grid, check_decompressed, check_shape
from service.datasets.unpack import reporting_damage

_BATCH_ROWS = 2**20
_UNNAMED_INDEX = "__index_level_"


def read_parquet(content: pa.Buffer, left_out: list[str], limits: Limits) -> Grid:
    with reporting_damage("Parquet", pa.ArrowException):
        file = pq.ParquetFile(pa.BufferReader(content))
        table = _read_within_limits(content, file.metadata, limits)
        table.validate(full=True)
        while any(pa.types.is_struct(kind) for kind in table.schema.types):
            table = table.flatten()
        declared = {field.name for field in file.schema_arrow if pa.types.is_dictionary(field.type)}
        grid = Grid([], [], DatasetReading(format="parquet"), categories=declared)
        # pandas writes its index last, where the label is expected.
        index = _pandas_index(file.schema_arrow)
        named = zip(table.column_names, table.columns, strict=True)
        for name, cells in sorted(named, key=lambda pair: pair[0] not in index):
            if name.startswith(_UNNAMED_INDEX):
                detail = "The data frame's unnamed index was left out."
                grid.notes.append(DatasetNote(kind="identifier", column=name, detail=detail))
            elif not pa.types.is_nested(cells.type):
                grid.add(name, cells)
            elif name in left_out:
                grid.dropped.add(name)
            else:
                _add_lists(grid, name, cells, limits)
    return grid


def _read_within_limits(content: pa.Buffer, metadata: Any, limits: Limits) -> pa.Table:
    """A few bytes of Parquet can stand for one long text repeated in every row, so sizes are summed first,
    repeated texts stay in their dictionary, and what cannot be known in advance is read in batches."""
    check_shape(metadata.num_rows, metadata.num_columns, limits)
    values = size = 0
    batch_rows = _BATCH_ROWS
    coded, uncoded = set(), set()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for index in range(metadata.num_columns):
            chunk = group.column(index)
            values += chunk.num_values
            size += max(
                chunk.total_uncompressed_size, metadata.schema.column(index).length * chunk.num_values
            )
            if any(encoding.endswith("BYTE_ARRAY") for encoding in chunk.encodings):
                uncoded.add(index)  # Arrow cannot read the delta encodings into a dictionary
                batch_rows = min(
                    batch_rows, limits.decompressed_bytes // max(1, chunk.total_uncompressed_size)
                )
            elif chunk.physical_type == "BYTE_ARRAY":
                coded.add(index)
    check_shape(values, 1, limits)
    check_decompressed(size, limits)
    file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=sorted(coded - uncoded), pre_buffer=False)
    batches, rows, size = [], 0, 0
    for batch in file.iter_batches(max(1, batch_rows)):
        rows, size = rows + batch.num_rows, size + batch.nbytes
        check_shape(rows, batch.num_columns, limits)
        check_decompressed(size, limits)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _pandas_index(schema: pa.Schema) -> list[Any]:
    described = json.loads((schema.metadata or {}).get(b"pandas", b"{}"))
    index = described.get("index_columns") if isinstance(described, dict) else None
    return index if isinstance(index, list) else []


def _add_lists(grid: Grid, name: str, cells: pa.ChunkedArray, limits: Limits) -> None:
    if not len(cells):
        return
    numeric = hasattr(cells.type, "value_type") and is_numeric(cells.type.value_type)
    lengths = pc.list_value_length(cells).unique().to_pylist() if numeric else []
    if len(lengths) != 1 or not lengths[0]:
        raise InvalidInput(
            f"column {name!r} holds lists that are not all of numbers and of one length; to leave it out, "
            f"say drop={name}"
        )
    check_shape(len(cells), len(grid.columns) + lengths[0], limits)
    numbers = pc.list_flatten(cells).cast(pa.float64(), safe=False).to_numpy()
    grid.add_matrix(name, numbers.reshape(len(cells), lengths[0]))
