"""JSON Lines: one object for each row. An array of such objects is read too."""

import io
import json
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.tables.description import DatasetReading
from stability_bounds.tables.reading.grid import Grid, check_shape
from stability_bounds.tables.reading.objects import object_cells
from stability_bounds.tables.reading.schema import flattened
from stability_bounds.tables.reading.typed import add_typed
from stability_bounds.tables.reading.unpack import reporting_damage
from stability_bounds.tables.values import EXACT_INTEGERS

_BLOCK_BYTES = 2**22


def read_json_lines(
    content: pa.Buffer, left_out: list[str], limits: Limits, wanted: Collection[str] | None
) -> Grid:
    grid = Grid([], {}, DatasetReading(format="jsonl"), typed=True, wanted=wanted)
    with reporting_damage("jsonl"):
        table = _with_arrow(content)
        if table is None:
            rows = [dict(_fields(row)) for row in _objects(content.to_pybytes())]
            names = dict.fromkeys(name for row in rows for name in row)
            check_shape(len(rows), len(names), limits)
            table = flattened(
                pa.table({name: object_cells([row.get(name) for row in rows]) for name in names})
            )
    check_shape(table.num_rows, table.num_columns, limits)
    for name, cells in zip(table.column_names, table.columns, strict=True):
        add_typed(grid, name, cells, left_out, limits)
    return grid


def _objects(content: bytes) -> Iterator[dict[str, Any]]:
    is_array = content.lstrip().startswith(b"[")
    for number, text in enumerate([content] if is_array else io.BytesIO(content), 1):
        if text.strip() and not text.lstrip().startswith((b"#", b"//", b"```")):
            try:
                parsed = json.loads(text.rstrip().removesuffix(b","))
            except json.JSONDecodeError as error:
                raise InputError(f"line {number + error.lineno - 1} is not valid JSON") from None
            for row in parsed if is_array else [parsed]:
                if not isinstance(row, dict):
                    raise InputError(f"each row must be a JSON object, and one from line {number} on is not")
                yield row


def _with_arrow(content: pa.Buffer) -> pa.Table | None:
    """Far quicker than Python's parser, but it refuses columns of mixed types and rounds huge integers."""
    options = pyarrow.json.ReadOptions(block_size=_BLOCK_BYTES)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(content), options)
        if (fields := [_without_times(field) for field in table.schema]) != list(table.schema):
            stated = pyarrow.json.ParseOptions(explicit_schema=pa.schema(fields))
            table = pyarrow.json.read_json(pa.BufferReader(content), options, stated)
        table = flattened(table)
    except pa.ArrowInvalid:
        return None
    floats = (cells for cells in table.columns if pa.types.is_floating(cells.type))
    return None if any((pc.max(pc.abs(cells)).as_py() or 0) >= EXACT_INTEGERS for cells in floats) else table


def _without_times(field: pa.Field) -> pa.Field:
    """Arrow takes some texts for timestamps, and would write them in its own way and time zone."""
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_without_times, field.type)))
    return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field


def _fields(row: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    """With the fields of inner objects named as Arrow names them."""
    found = []
    for name, value in row.items():
        found += _fields(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]
    return found
