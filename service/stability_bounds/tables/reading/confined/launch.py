"""Runs a confined reader, and turns the ways in which it can end into errors."""

import importlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

import pyarrow as pa

from stability_bounds.core.errors import ServiceError, TooLarge, Unavailable
from stability_bounds.core.limits import MIB, Limits
from stability_bounds.tables.reading.confined import OUT_OF_MEMORY, UNREADABLE, memory_capped
from stability_bounds.tables.reading.grid import check_decompressed, check_shape, damaged

Reader = Literal["parquet", "xlsx", "jsonl", "arff"]

_PROGRAM_BYTES = 512 * MIB
_WATCH_SECONDS = 0.02
_LEAN = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_PAST_A_CAP = {OUT_OF_MEMORY, *(-kind for kind in signal.Signals if kind.name in ("SIGKILL", "SIGXCPU"))}


_tell_watcher: Callable[[ServiceError | None], None] | None = None


def read_in_this_process(tell_watcher: Callable[[ServiceError | None], None]) -> None:
    """Declares that another process watches this one, and will give the refusal last told to it if this one dies."""
    global _tell_watcher
    _tell_watcher = tell_watcher


@contextmanager
def within_caps(reader: Reader, content: pa.Buffer, limits: Limits) -> Iterator[None]:
    """Holds a reader to its memory in a watched process, and does nothing in any other."""
    if _tell_watcher is None:
        yield
        return
    _tell_watcher(
        damaged(reader) if reader == "parquet" else _too_large(content, limits)
    )  # Rust aborts for memory
    log = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)  # a panic may quote a cell
        with memory_capped(_memory(content, limits)):
            yield
    except MemoryError:
        raise _too_large(content, limits) from None
    finally:
        os.dup2(log, 2)
        os.close(log)
        _tell_watcher(None)


def read_confined(
    reader: Reader, content: pa.Buffer, limits: Limits, **request: Any
) -> tuple[pa.Table, dict[str, Any]]:
    request |= {"columns": limits.columns, "cells": limits.cells}
    read = _read_here if _tell_watcher else _read_in_child
    return read(reader, content, limits, request)


def _memory(content: pa.Buffer, limits: Limits) -> int:
    return int(_PROGRAM_BYTES + content.size + limits.decompressed_bytes)


def _seconds(content: pa.Buffer) -> int:
    return int(60 + 2 * content.size // MIB)


def _too_large(content: pa.Buffer, limits: Limits) -> TooLarge:
    return TooLarge(
        f"reading the file takes more than {limits.decompressed_bytes:,} bytes of memory or "
        f"{_seconds(content)} seconds; in a sheet, a stray cell far from the table can cause this"
    )


def _read_here(
    reader: Reader, content: pa.Buffer, limits: Limits, request: dict[str, Any]
) -> tuple[pa.Table, dict[str, Any]]:
    read = importlib.import_module(f"{__package__}.{reader}").read
    with within_caps(reader, content, limits):
        try:
            table, found = read(content.to_pybytes(), request)
        except MemoryError:
            raise
        except BaseException:  # a panic in Rust is no Exception
            raise damaged(reader) from None
    check_shape(found["rows"], found["columns"], limits)
    check_decompressed(table.nbytes, limits)
    return table, found


def _read_in_child(
    reader: Reader, content: pa.Buffer, limits: Limits, request: dict[str, Any]
) -> tuple[pa.Table, dict[str, Any]]:
    request |= {"file_bytes": content.size, "memory": _memory(content, limits), "seconds": _seconds(content)}
    table = None
    with (
        subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "stability_bounds.tables.reading.confined",
                reader,
                json.dumps(request),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=MIB // 4,
            stderr=subprocess.DEVNULL,  # it may quote a cell
            env=os.environ | _LEAN | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        ) as process,
        _watched(process, request["memory"], request["seconds"]) as was_stopped,
    ):
        assert process.stdin
        with suppress(OSError, pa.ArrowException):  # the exit status says why
            with process.stdin:
                process.stdin.write(content)
            stream = pa.ipc.open_stream(process.stdout)
            found = json.loads(stream.schema.metadata[b"found"])
            check_shape(found["rows"], found["columns"], limits)
            check_decompressed(found["bytes"], limits)
            table = stream.read_all()
    rust_ran_out = reader == "xlsx" and process.returncode == -signal.SIGABRT
    if was_stopped.is_set() or rust_ran_out or process.returncode in _PAST_A_CAP:
        raise _too_large(content, limits)
    if process.returncode in (UNREADABLE, -signal.SIGABRT, -signal.SIGSEGV):
        raise damaged(reader)
    if table is None:
        raise Unavailable(f"the {reader} reader stopped with status {process.returncode}")
    return table, found


@contextmanager
def _watched(process: "subprocess.Popen[bytes]", memory: int, seconds: float) -> Iterator[threading.Event]:
    """Stops a process that is past its caps, which not every system lets it set for itself."""
    import psutil  # only here, so that reading a CSV file starts sooner

    was_stopped, done = threading.Event(), threading.Event()

    def watch() -> None:
        with suppress(psutil.Error):
            child = psutil.Process(process.pid)
            while not done.wait(_WATCH_SECONDS):
                if child.memory_info().rss > memory or sum(child.cpu_times()[:2]) > seconds:
                    was_stopped.set()
                    child.kill()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield was_stopped
    finally:
        done.set()
        watcher.join()
