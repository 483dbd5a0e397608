"""One sheet of an xlsx workbook.

A workbook of a few kilobytes can ask for terabytes: its reader fills the rectangle around the farthest
cell, copies a shared text to each cell that uses it, and aborts when memory runs out. So it runs in a
process of its own, with a cap on its memory and time.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa

from service.core.errors import InvalidInput, TooLarge
from service.core.limits import MIB, Limits
from service.datasets.description import DatasetNote, DatasetReading
from service.datasets.grid import Grid, check_shape, damaged
from service.datasets.layout import SAMPLE_ROWS, find_layout
from service.datasets.options import ReadOptions
from service.datasets.tidy import tidy
from service.datasets.unpack import opened_zip

_PROGRAM = Path(__file__).with_name("workbook_process.py")
_PROGRAM_BYTES = 512 * MIB
_LEAN = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def read_workbook(content: pa.Buffer, options: ReadOptions, limits: Limits) -> Grid:
    cells = _read_in_process(content, options, limits)
    found = json.loads(cells.schema.metadata[b"found"])
    sheet, others = found["sheet"], ", ".join(map(repr, found["others"][:20]))
    if sheet is None:
        raise InvalidInput(f"the workbook has no such sheet; its sheets are {others}", "/sheet")
    check_shape(found["rows"], found["columns"], limits)
    sample = cells.slice(0, (options.skip_rows or 0) + SAMPLE_ROWS)
    rows = [
        [text.strip() for text in row] for row in zip(*(c.to_pylist() for c in sample.columns), strict=True)
    ]
    layout = find_layout(rows, options)
    grid = tidy(cells.slice(layout.first_row), layout, DatasetReading(format="xlsx", sheet=sheet), options)
    if others and options.sheet is None:
        detail = f"The largest sheet, {sheet!r}, was read. The option sheet can name another: {others}."
        grid.notes.append(DatasetNote(kind="other_sheets", detail=detail))
    return grid


def _read_in_process(content: pa.Buffer, options: ReadOptions, limits: Limits) -> pa.Table:
    with opened_zip(content, limits) as archive:
        stated_bytes = sum(member.file_size for member in archive.infolist())
    request = {
        "sheet": options.sheet,
        "decimal_comma": options.decimal == "comma",
        "columns": limits.columns,
        "cells": limits.cells,
        "memory": _PROGRAM_BYTES + limits.decompressed_bytes,
        "seconds": 30 + stated_bytes // MIB,
    }
    process = subprocess.run(
        [sys.executable, "-P", _PROGRAM, json.dumps(request)],
        input=memoryview(content).cast("B"),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # it may quote a cell
        env=os.environ | _LEAN,
        check=False,
    )
    if -process.returncode in (signal.SIGABRT, signal.SIGKILL, signal.SIGXCPU):
        raise TooLarge(
            f"the workbook is past the limit of {limits.decompressed_bytes:,} bytes once decompressed; "
            "a stray cell far from the table can cause this"
        )
    if process.returncode:
        raise damaged("xlsx")
    return pa.ipc.open_stream(process.stdout).read_all()
