"""Whose request gets the next free runner."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from stability_bounds.core.errors import Unavailable

_HELD_PER_FREE = 4


@dataclass(frozen=True)
class _Request:
    caller: str
    kind: Hashable
    started: asyncio.Event


class FairQueue:
    """A flood of slow requests leaves runners free for other callers, and for the caller's other kinds of work."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._running: list[_Request] = []
        self._waiting: list[_Request] = []

    @asynccontextmanager
    async def admitted(self, caller: str, kind: Hashable, timeout_seconds: float) -> AsyncIterator[None]:
        self._waiting.append(request := _Request(caller, kind, asyncio.Event()))
        try:
            self._start_next()
            try:
                async with asyncio.timeout(timeout_seconds):
                    await request.started.wait()
            except TimeoutError:
                raise Unavailable(
                    f"The request waited {timeout_seconds:g} seconds, and was not started."
                ) from None
            yield
        finally:
            (self._running if request.started.is_set() else self._waiting).remove(request)
            self._start_next()

    def _start_next(self) -> None:
        while self._waiting and (free := self._total - len(self._running)):
            held = Counter(other.caller for other in self._running)
            alike = Counter((other.caller, other.kind) for other in self._running)
            ready = [
                one
                for one in self._waiting
                if self._may_start(held[one.caller], alike[one.caller, one.kind], free)
            ]
            if not ready:
                return
            first = min(ready, key=lambda one: held[one.caller])
            self._waiting.remove(first)
            self._running.append(first)
            first.started.set()

    def _may_start(self, held: int, held_of_kind: int, free: int) -> bool:
        if held_of_kind:  # more of the same come only from the first half, and up to a quarter
            return free > self._total / 2 and held_of_kind < self._total // 4
        return held < _HELD_PER_FREE * free and (free > 1 or not held)
