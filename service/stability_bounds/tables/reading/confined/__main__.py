"""Reads a file from standard input, and writes its table to standard output as an Arrow stream."""

import importlib
import json
import sys
from typing import Any

import pyarrow as pa

from stability_bounds.tables.reading.confined import OUT_OF_MEMORY, UNREADABLE, WithoutPandas, set_cap


def main(reader: str, request: dict[str, Any]) -> None:
    set_cap("RLIMIT_DATA", request["memory"])
    set_cap("RLIMIT_CPU", request["seconds"])
    set_cap("RLIMIT_CORE", 0)
    sys.meta_path.insert(0, WithoutPandas())
    read = importlib.import_module(f"{__package__}.{reader}").read
    try:
        table, found = read(sys.stdin.buffer.read(request["file_bytes"]), request)
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    except BaseException:  # a panic in Rust is no Exception
        sys.exit(UNREADABLE)
    found["bytes"] = table.nbytes
    with pa.ipc.new_stream(
        sys.stdout.buffer, table.schema.with_metadata({"found": json.dumps(found)})
    ) as out:
        out.write_table(table)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
