"""CSV, TSV and their kin."""

import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from service.core.errors import InvalidInput
from service.core.limits import Limits
from service.datasets.description import DatasetReading
from service.datasets.grid import Grid, check_shape
from service.datasets.layout import SAMPLE_ROWS, find_layout, tidy
from service.datasets.options import DELIMITERS, Delimiter, ReadOptions


def read_delimited(content: pa.Buffer, options: ReadOptions, limits: Limits, folder: Path) -> Grid:
    sample = content[: 2**18].to_pybytes().decode("utf-8-sig", "ignore")

    def rows(name: str) -> list[list[str]]:
        reader = csv.reader(
            io.StringIO(sample, newline=""), delimiter=DELIMITERS[name], skipinitialspace=True
        )
        return [[cell.strip() for cell in row] for row in islice(reader, SAMPLE_ROWS)]

    def fit(name: str) -> tuple[bool, int]:
        width, count = Counter(map(len, rows(name))).most_common(1)[0]
        return width > 1, count

    candidates: list[Delimiter] = ["tab", "semicolon", "pipe", "comma"]
    best = max(candidates, key=fit)
    delimiter = options.delimiter or best
    layout = find_layout(rows(delimiter), options)
    names = [str(index) for index in range(layout.width)]
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=layout.first_row),
            pyarrow.csv.ParseOptions(delimiter=DELIMITERS[delimiter], ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        raise InvalidInput(f"not every row has {layout.width} cells of UTF-8 text") from None
    check_shape(body.num_rows, body.num_columns, limits)
    return tidy(body, layout, DatasetReading(format="csv", delimiter=delimiter), options)
