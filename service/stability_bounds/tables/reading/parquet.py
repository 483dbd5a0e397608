"""Parquet. Starting a confined reader takes longer than reading most files, so only doubtful ones get one."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import pyarrow as pa

from stability_bounds.core.limits import Limits
from stability_bounds.tables.description import DatasetReading
from stability_bounds.tables.reading.confined.launch import read_confined
from stability_bounds.tables.reading.grid import Grid, check_shape
from stability_bounds.tables.reading.typed import add_typed
from stability_bounds.tables.reading.unpack import reporting_damage
from stability_bounds.tables.table import SAMPLE_SIZE

_WIDEST_VALUE_BYTES = 32
_SHARE_OF_LIMIT = 0.5


def read_parquet(
    content: pa.Buffer, left_out: list[str], limits: Limits, wanted: Collection[str] | None
) -> Grid:
    import pyarrow.parquet as pq

    from stability_bounds.tables.reading.confined.parquet import checked, opened, read_columns

    grid = Grid([], {}, DatasetReading(format="parquet"), typed=True, wanted=wanted)
    with reporting_damage("parquet", pa.ArrowException, KeyError, TypeError, AttributeError):
        footer = pq.read_metadata(pa.BufferReader(content))
        check_shape(footer.num_rows, footer.num_columns, limits)
        _check_column_chunks(content, footer)
        leaves, fields = list(footer.schema), footer.schema.to_arrow_schema()
        names = None if wanted is None else [name for name in fields.names if grid.wants(name)]
        used = [at for at, leaf in enumerate(leaves) if names is None or leaf.path.startswith(tuple(names))]
        unused = set(fields.names).difference(leaves[at].path for at in used)
        plain = [at for at, leaf in enumerate(leaves) if leaf.path in unused]
        # As dictionaries, texts take room once each, however many rows repeat them.
        texts = [at for at, leaf in enumerate(leaves) if _is_text(leaf)]
        file = opened(content, metadata=footer, read_dictionary=texts)
        table = read_columns(file, names, use_threads=True) if _is_modest(footer, used, limits) else None
        sampled = [leaves[at].path for at in plain if _is_modest(footer, [at], limits)]
        first_rows = islice(file.iter_batches(SAMPLE_SIZE, columns=sampled), 1) if sampled else ()
        samples = [checked(pa.table(batch)) for batch in first_rows]
    if table is None:
        table, _ = read_confined("parquet", content, limits, names=names)
    for part in (table, *samples):
        for name, cells in zip(part.column_names, part.columns, strict=True):
            add_typed(grid, name, cells, left_out, limits)
    return grid


def _is_modest(footer: Any, positions: list[int], limits: Limits) -> bool:
    """Whether the file's footer shows that these columns' cells fit well within the limit on memory."""
    size = 0
    for group in map(footer.row_group, range(footer.num_row_groups)):
        stated = 0
        for at in positions:
            leaf, chunk = footer.schema.column(at), group.column(at)
            # In the encoding DELTA_BYTE_ARRAY, each text may repeat the one before it at no cost.
            is_plain = leaf.physical_type != "BYTE_ARRAY" or (
                _is_text(leaf) and "DELTA_BYTE_ARRAY" not in chunk.encodings
            )
            # The footer states each size twice, so one damaged figure cannot make a file look small.
            if (
                not is_plain
                or leaf.length > _WIDEST_VALUE_BYTES
                or not 0 <= group.num_rows <= chunk.num_values
            ):
                return False
            size, stated = (
                size + chunk.num_values * max(8, leaf.length),
                stated + chunk.total_uncompressed_size,
            )
        size += max(0, group.total_byte_size, stated)
    return size <= _SHARE_OF_LIMIT * limits.decompressed_bytes


def _check_column_chunks(content: pa.Buffer, footer: Any) -> None:
    """Arrow aborts the process when asked about a damaged chunk, but raises when it prepares to read one."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content), metadata=footer, pre_buffer=True)
    next(file.reader.iter_batches(batch_size=0, row_groups=range(footer.num_row_groups)), None)


def _is_text(leaf: Any) -> bool:
    return bool(leaf.logical_type.type == "STRING" and not leaf.max_repetition_level)
