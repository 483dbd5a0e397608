"""The names of a sparse table's columns. One large index can call for millions, so they are made on demand."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class NumberedNames(Sequence[str]):
    runs: list[tuple[str, int | None, int]]
    """A stem, a first number and a count, as in ("X", 0, 100) for X_0 to X_99. A plain name has no number."""

    def append(self, name: str) -> None:
        self.runs.append((name, None, 1))

    def __len__(self) -> int:
        return sum(count for _, _, count in self.runs)

    def __iter__(self) -> Iterator[str]:
        for stem, first, count in self.runs:
            yield from [stem] if first is None else (f"{stem}_{at}" for at in range(first, first + count))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(position := range(len(self))[index], range):
            return [self[at] for at in position]
        for stem, first, count in self.runs:
            if position < count:
                return stem if first is None else f"{stem}_{first + position}"
            position -= count
        raise IndexError(index)

    def positions(self, name: str) -> list[int]:
        found, start = [], 0
        for stem, first, count in self.runs:
            with suppress(ValueError):
                offset = 0 if first is None else int(name.removeprefix(f"{stem}_")) - first
                if 0 <= offset < count and name == (stem if first is None else f"{stem}_{first + offset}"):
                    found.append(start + offset)
            start += count
        return found

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self.positions(name))

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        return min(self.positions(value))
