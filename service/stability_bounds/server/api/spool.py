"""The body of a request or an answer: in memory while it is small, and then in a nameless temporary file."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from stability_bounds.tables.reading.scratch import mapped, reporting_full_disk

IN_MEMORY_BYTES = 2**16
BODY = "stability_bounds.body"  # where a request's scope has its whole body


@dataclass
class Spool:
    data: bytes = b""
    """The whole body, unless there is a `file`."""
    file: IO[bytes] | None = None

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size if self.file else len(self.data)

    def write(self, piece: bytes) -> None:
        if self.file is None and len(self.data) + len(piece) <= IN_MEMORY_BYTES:
            self.data += piece
            return
        with reporting_full_disk():
            if self.file is None:
                self.file = tempfile.TemporaryFile(dir=tempfile.tempdir, buffering=0)  # noqa: SIM115
                piece, self.data = self.data + piece, b""
            left = memoryview(piece)
            while left:
                left = left[self.file.write(left) :]

    def pieces(self, piece_bytes: int) -> Iterator[bytes]:
        if self.file is None:
            yield self.data
            return
        self.file.seek(0)
        while piece := self.file.read(piece_bytes):
            yield piece

    def content(self) -> pa.Buffer:
        """Gives the whole body, without a copy."""
        return mapped(self.file) if self.file else pa.py_buffer(self.data)

    def close(self) -> None:
        if self.file:
            self.file.close()
