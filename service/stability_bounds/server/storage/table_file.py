"""A table on disk: an Arrow file, mapped into memory so that opening it copies nothing.

Its one row holds each array as a list, which lets a column's levels differ in length from its cells. Each array
is found by its name, such as `codes 3`, and is compared with its checksum when it is first used. Format 1 lacks
the `marked` and `sparse` arrays and the `reading` metadata, and formats 1 and 2 have no checksums, notes or blank rows.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import Conflict
from stability_bounds.tables.description import DatasetNote
from stability_bounds.tables.levels import Levels, level_array, no_numbers
from stability_bounds.tables.names import NumberedNames
from stability_bounds.tables.table import Column, SparseColumns, Table, dense_columns

_CSR_PARTS = ("data", "indices", "indptr")
_CELLS = ("numbers", "codes", "levels", "marked")


class DamagedDataset(Conflict):
    slug = "damaged-dataset"
    title = "The stored dataset is damaged"

    def __init__(self) -> None:
        super().__init__(
            "The dataset's stored files are damaged. Upload its file again and use the id that you get, or delete it."
        )


def write_table(table: Table, path: Path) -> None:
    dense = dense_columns(table.columns)
    arrays = _sparse_arrays(table.columns) if isinstance(table.columns, SparseColumns) else {}
    columns = []
    for index, column in enumerate(dense.values()):
        columns.append({name: value for name, value in vars(column).items() if name not in _CELLS})
        if column.numbers.strides != (0,):  # see `no_numbers`
            arrays[f"numbers {index}"] = pa.array(column.numbers)
        if column.codes is not None:
            arrays[f"codes {index}"] = pa.array(column.codes)
            arrays[f"levels {index}"] = level_array(column)
        arrays |= {f"marked {index} {marker}": pa.array(rows) for marker, rows in column.marked.items()}
    arrays["blank rows"] = pa.array(table.blank_rows, pa.int64())
    lists = {name: pa.LargeListArray.from_arrays([0, len(array)], array) for name, array in arrays.items()}
    notes = [note.model_dump(mode="json") for note in table.notes]
    reading = {"missing": table.missing, "stated_indices": table.stated_indices, "notes": notes}
    metadata = {"table": json.dumps([table.sha256, table.rows, columns]), "reading": json.dumps(reading)}
    batch = pa.record_batch(lists, metadata=metadata)
    with path.open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)


class TableFile(Sequence[Column]):
    """The dense columns of a stored table. Each is read only when it is asked for."""

    def __init__(self, path: Path, checksums: Mapping[str, int] | None = None) -> None:
        with pa.memory_map(str(path)) as file:  # from a buffer, Arrow reads without handing over to a thread
            batch = pa.ipc.open_file(file.read_buffer()).get_batch(0)
        batch.validate()
        self._schema, self._expected = batch.schema, checksums
        self._lists = dict(zip(batch.schema.names, batch.columns, strict=True))
        if checksums and checksums["schema"] != self._schema_checksum():
            raise DamagedDataset
        self._sha256, self._rows, described = json.loads(batch.schema.metadata[b"table"])
        self._fields = [  # formats 1 and 2 list them
            dict(zip(("name", "type", "declared"), one, strict=True)) if isinstance(one, list) else one
            for one in described
        ]
        self.names = [fields["name"] for fields in self._fields]
        self._markers: dict[int, list[str]] = {}
        for _, index, marker in (name.split(" ", 2) for name in self._lists if name.startswith("marked ")):
            self._markers.setdefault(int(index), []).append(marker)
        self._column = cache(self._read_column)

    def checksums(self) -> dict[str, int]:
        arrays = {name: _checksum(array.values) for name, array in self._lists.items()}
        return arrays | {"schema": self._schema_checksum()}

    def table(self) -> Table:
        reading = json.loads(self._schema.metadata.get(b"reading", b'{"keeps_spellings": false}'))
        if "blank rows" in self._lists:
            reading["blank_rows"] = self._array("blank rows").to_numpy()
            reading["notes"] = [DatasetNote(**note) for note in reading["notes"]]
        columns = self._with_sparse() if "sparse data" in self._lists else self
        return Table(self._sha256, self._rows, columns, **reading)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return list(map(self._column, chosen)) if isinstance(chosen, range) else self._column(chosen)

    def _schema_checksum(self) -> int:
        return zlib.crc32(b"".join(self._schema.metadata.values()) + json.dumps(self._schema.names).encode())

    def _array(self, name: str) -> pa.Array:
        array = self._lists[name].values
        if self._expected and self._expected.get(name) != _checksum(array):
            raise DamagedDataset
        return array

    def _read_column(self, index: int) -> Column:
        cells: dict[str, Any] = {"numbers": no_numbers(self._rows)}
        for part in ("numbers", "codes", "levels"):
            if (name := f"{part} {index}") in self._lists:
                cells[part] = Levels(self._array(name)) if part == "levels" else self._array(name).to_numpy()
        marked = {
            one: self._array(f"marked {index} {one}").to_numpy() for one in self._markers.get(index, ())
        }
        return Column(**self._fields[index], **cells, marked=marked)

    def _with_sparse(self) -> SparseColumns:
        from scipy import sparse

        names = json.loads(zlib.decompress(self._array("sparse names").to_numpy()))
        names = NumberedNames(**names) if isinstance(names, dict) else names
        data, indices, indptr = (self._array(f"sparse {part}").to_numpy() for part in _CSR_PARTS)
        matrix = sparse.csr_array((data, indices, indptr), shape=(len(indptr) - 1, len(names) - len(self)))
        matrix.has_canonical_format = True
        positions = self._array("dense positions").to_pylist()
        return SparseColumns(names, matrix, dict(zip(positions, self, strict=True)))


def _checksum(array: pa.Array) -> int:
    checksum = zlib.crc32(f"{array.type} {len(array)} {array.null_count}".encode())
    for buffer in filter(None, array.buffers()):
        checksum = zlib.crc32(buffer, checksum)
    return checksum


def _sparse_arrays(columns: SparseColumns) -> dict[str, pa.Array]:
    names = zlib.compress(json.dumps(columns.names, default=vars).encode(), 1)  # they can outweigh the values
    return {
        **{f"sparse {part}": pa.array(getattr(columns.matrix, part)) for part in _CSR_PARTS},
        "sparse names": pa.array(np.frombuffer(names, np.uint8)),
        "dense positions": pa.array(sorted(columns.dense), pa.int64()),
    }
