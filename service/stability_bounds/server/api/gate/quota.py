"""Each caller's share of something scarce. A caller is a key's owner or, without a key, a network address."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from stability_bounds.core.errors import Unavailable


class Quota:
    """Refuses more to a caller who holds as much as is free, so one caller gets about half of the total."""

    def __init__(self, total: int, refusal: str) -> None:
        self._free = total
        self._refusal = refusal
        self._held: Counter[Hashable] = Counter()

    @contextmanager
    def held(self, caller: Hashable, amount: int = 1) -> Iterator[None]:
        if amount and self._held[caller] >= self._free:
            raise Unavailable(self._refusal)
        self._free -= amount
        self._held[caller] += amount
        try:
            yield
        finally:
            self._free += amount
            self._held[caller] -= amount
            if not self._held[caller]:
                del self._held[caller]
