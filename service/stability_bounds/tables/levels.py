"""The parts of a category column that would be wasteful as a list and a full array."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stability_bounds.tables.table import Column


@dataclass(frozen=True)
class Levels(Sequence[str]):
    """Texts that stay in Arrow until someone reads them, since an identifier has as many as the rows."""

    array: pa.Array

    @cached_property
    def _texts(self) -> list[str]:
        return list(self.array.to_pylist())

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self._texts[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)


def level_array(column: Column) -> pa.Array:
    levels = column.levels
    return levels.array if isinstance(levels, Levels) else pa.array(levels, pa.large_string())


def joined(texts: pa.Array) -> pa.Buffer:
    """As one run of bytes, for a hash."""
    as_list = pa.LargeListArray.from_arrays([0, len(texts)], texts.cast(pa.large_string()))
    return pc.binary_join(as_list, pa.scalar("\0", pa.large_string()))[0].as_buffer()


def no_numbers(rows: int) -> NDArray[np.float64]:
    return np.broadcast_to(np.nan, rows)
