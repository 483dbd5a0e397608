"""From a file's bytes to typed columns."""

from pathlib import Path

import pyarrow as pa

from service.core.limits import Limits
from service.core.table import Column
from service.datasets.cells import read_column
from service.datasets.delimited import read_delimited
from service.datasets.description import DatasetNote, DatasetReading
from service.datasets.options import ReadOptions


def read_file(
    content: pa.Buffer, options: ReadOptions, limits: Limits, folder: Path
) -> tuple[list[Column], DatasetReading, list[DatasetNote]]:
    grid = read_delimited(content, options, limits, folder)
    missing = pa.array(["", *options.missing])
    columns = [
        read_column(name or f"column_{index}", cells, None, missing)
        for index, (name, cells) in enumerate(zip(grid.names, grid.columns, strict=True))
    ]
    return columns, grid.reading, grid.notes
