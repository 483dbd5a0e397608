"""Receives a request's body within the limits, before any work on it starts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from stability_bounds.core.errors import TooLarge
from stability_bounds.server.api.gate.quota import Quota
from stability_bounds.server.api.spool import IN_MEMORY_BYTES, Spool

STALL_SECONDS = 60
_LEAST_BYTES_PER_SECOND = 10_000
_FULL_BODIES_AT_ONCE = 8
_BYTES_PER_THREAD_HOP = 2**20


class Bodies:
    """Bounds each body, its pace, and the size of all those that one caller has in progress."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._disk = Quota(_FULL_BODIES_AT_ONCE * most_bytes, "Too many large requests are in progress.")

    def check_size(self, size: int) -> None:
        if size > self.most_bytes:
            raise TooLarge(f"The body is past the limit of {self.most_bytes:,} bytes.")

    @asynccontextmanager
    async def received(self, caller: str, receive: Receive, first: Message | None) -> AsyncIterator[Spool]:
        """`first` is the body's first message, if that has already been taken."""
        spool, pending, size, held = Spool(), bytearray(), 0, ExitStack()
        try:
            async for piece in _paced(receive, first):
                self.check_size(size := size + len(piece))
                if size > IN_MEMORY_BYTES:
                    held.close()
                    held.enter_context(self._disk.held(caller, size))
                pending += piece
                if len(pending) >= _BYTES_PER_THREAD_HOP:
                    await to_thread.run_sync(spool.write, bytes(pending))
                    pending.clear()
            spool.write(bytes(pending))
            del pending
            yield spool
        finally:
            held.close()
            if spool.file:  # the system takes a while to free a large file
                asyncio.get_running_loop().run_in_executor(None, spool.close)


async def _paced(receive: Receive, message: Message | None) -> AsyncIterator[bytes]:
    """Each piece earns time for the next, so that a trickle ends as a stall does."""
    now = asyncio.get_running_loop().time
    seconds_left = float(STALL_SECONDS)
    while True:
        if message is None:
            asked_at = now()
            try:
                async with asyncio.timeout(seconds_left):
                    message = await receive()
            except TimeoutError:
                pace = f"{_LEAST_BYTES_PER_SECOND:,} bytes a second"
                raise HTTPException(408, f"The body stalled, or came at less than {pace}.") from None
            seconds_left -= now() - asked_at
        if message["type"] != "http.request":
            raise ClientDisconnect
        yield (piece := message.get("body", b""))
        if not message.get("more_body"):
            return
        seconds_left = min(seconds_left + len(piece) / _LEAST_BYTES_PER_SECOND, STALL_SECONDS)
        message = None
