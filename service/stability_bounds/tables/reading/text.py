"""A text file's bytes as UTF-8, and its lines."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import MIB, Limits
from stability_bounds.tables.reading.grid import within_decompressed_limit
from stability_bounds.tables.reading.scratch import spooled

LINE_BYTES = 16 * MIB
_BLOCK_BYTES = _SAMPLE_BYTES = MIB // 4
# A few names in a table cannot tell the Latin code pages apart, so only the commonest is among these.
_RECOGNISED = [
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "cp1251",
    "shift_jis",
    "cp932",
    "gb18030",
]


def as_utf8(content: pa.Buffer, encoding: str | None, limits: Limits, folder: Path) -> tuple[pa.Buffer, str]:
    """Valid and without a byte-order mark, and the encoding that it had."""
    if encoding is None:
        encoding = "utf-8" if _is_utf8(content) and not _is_binary(content) else _recognised(content)
    elif encoding == "utf-8" and not _is_utf8(content):
        raise _undecodable("utf-8 text")
    if encoding != "utf-8":
        recoded = (text.encode() for text in codecs.iterdecode(_blocks(content), encoding))
        try:
            content = spooled(within_decompressed_limit(recoded, limits), folder)
        except UnicodeError:
            raise _undecodable(f"{encoding} text") from None
    if _is_binary(content):
        raise _undecodable("text")
    return content[3:] if head(content, 3) == codecs.BOM_UTF8 else content, encoding


def _recognised(content: pa.Buffer) -> str:
    best = charset_normalizer.from_bytes(content.to_pybytes(), cp_isolation=_RECOGNISED).best()
    if best is None:
        raise _undecodable("text in a known encoding")
    return codecs.lookup(min(best.could_be_from_charset, key=_RECOGNISED.index)).name


def _undecodable(expected: str) -> InputError:
    detail = (
        f"the file is neither {expected} nor Parquet, xlsx or .npz; save it as UTF-8, or name its encoding"
    )
    return InputError(f"{detail}, such as `encoding=cp1252`", "/encoding")


def _is_utf8(content: pa.Buffer) -> bool:
    try:
        _as_one_text(content).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _is_binary(content: pa.Buffer) -> bool:
    return 4 * (start := head(content, 4096)).count(0) > len(start)


def _as_one_text(content: pa.Buffer) -> pa.Array:
    return pa.LargeStringArray.from_buffers(1, pa.py_buffer(np.array([0, content.size], np.int64)), content)


def head(content: pa.Buffer, size: int) -> bytes:
    return bytes(memoryview(content)[:size])


def _blocks(content: pa.Buffer) -> Iterator[bytes]:
    view = memoryview(content)
    for start in range(0, len(view), _BLOCK_BYTES):
        yield bytes(view[start : start + _BLOCK_BYTES])


def lines(content: pa.Buffer) -> Iterator[str]:
    """With their ends, which may be of any kind."""
    stream = io.TextIOWrapper(pa.BufferReader(content), "utf-8", newline="")
    while line := stream.readline(LINE_BYTES):
        if len(line) == LINE_BYTES:
            raise LimitExceeded(f"a line of the file is past the limit of {LINE_BYTES:,} bytes")
        yield line


def first_lines(content: pa.Buffer, count: int, at_least: int) -> list[str]:
    """Fewer than `count` where they are long."""
    found, size = [], 0
    for line in lines(content):
        size += len(line)
        if size >= LINE_BYTES:
            break
        found.append(line)
        if len(found) >= (count if size < _SAMPLE_BYTES else at_least):
            break
    return found


def count_lines(content: pa.Buffer) -> int:
    data = np.frombuffer(content, np.uint8)
    count = int(len(data) > 0 and data[-1] != ord("\n"))
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES + 1]
        count += int(np.count_nonzero(block[:_BLOCK_BYTES] == ord("\n")))
        if (returns := block[:-1] == ord("\r")).any():
            count += int(np.count_nonzero(returns & (block[1:] != ord("\n"))))
    return count


def holds_pattern(content: pa.Buffer, pattern: str) -> bool:
    return bool(pc.match_substring_regex(_as_one_text(content), pattern)[0].as_py())


def has_padded_quote(content: pa.Buffer, delimiter: str) -> bool:
    """Whether a cell may begin with spaces and then a quote."""
    data = np.frombuffer(content, np.uint8)
    before_cell = np.frombuffer(f"{delimiter} \r\n".encode(), np.uint8)
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES + 2]
        quotes = block[2:] == ord('"')
        if (
            quotes.any()
            and (padded := quotes & (block[1:-1] == ord(" "))).any()
            and np.isin(block[:-2][padded], before_cell).any()
        ):
            return True
    return head(content, 2) == b' "'
