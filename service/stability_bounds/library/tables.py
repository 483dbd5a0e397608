"""A table argument, with the options that an upload takes."""

from collections.abc import Collection, Mapping
from typing import Any

from stability_bounds.library.keywords import request_of
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.source import TableLike, load_table
from stability_bounds.tables.table import Table


def table_of(
    source: TableLike, reading: Mapping[str, Any] | None, wanted: Collection[str | int] | None = None
) -> Table:
    return load_table(source, request_of(ReadOptions, reading or {}), wanted=wanted)
