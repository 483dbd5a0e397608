"""How the API's own process reaches the job store without blocking the event loop."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar
from weakref import WeakValueDictionary

import anyio
from fastapi import Depends, Request

from stability_bounds.core.errors import NotFound, Unavailable
from stability_bounds.server.jobs.database import ANSWER_SECONDS
from stability_bounds.server.jobs.status import JobStatus
from stability_bounds.server.jobs.store import JobStore

LONGEST_WAIT_SECONDS = 3600

_THREADS = 8
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.03, 0.25
_PAUSE_GROWTH = (
    1.1  # so an end on another machine is seen at most a tenth of the wait late, plus the first pause
)

T = TypeVar("T")


class AsyncJobStore:
    """Calls the store in threads of its own, and readers apart from writers, who may wait for a lock."""

    def __init__(self, store: JobStore) -> None:
        self.store = store
        self.stopping = threading.Event()  # ends all waiting, which would hold up a shutdown
        self._threads = {writes: anyio.CapacityLimiter(_THREADS) for writes in (False, True)}
        self._ends: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def ask(self, method: Callable[..., T], *arguments: Any, writes: bool = False) -> T:
        with anyio.move_on_after(ANSWER_SECONDS):
            return await anyio.to_thread.run_sync(
                method, self.store, *arguments, limiter=self._threads[writes], abandon_on_cancel=True
            )
        raise Unavailable("The job database does not answer. Accepted jobs are kept.")

    def hear_of_end(self) -> None:
        if ended := self._ends.pop(self.store.backend.wake_ups.ended_job(), None):
            ended.set()

    async def changes(self, owner: str, status: JobStatus) -> AsyncIterator[JobStatus]:
        """Gives each later status, until the job ends or is deleted."""
        pause = 0.0
        while not status.is_finished and not self.stopping.is_set():
            ended = self._ends.setdefault(status.id, asyncio.Event())
            try:
                latest = await self.ask(JobStore.status, owner, status.id)
            except Unavailable:
                latest = status
            except NotFound:
                return
            if (latest.state, latest.progress) != (status.state, status.progress):
                yield (status := latest)
            pause = min(max(_FIRST_PAUSE_SECONDS, _PAUSE_GROWTH * pause), _LONGEST_PAUSE_SECONDS)
            with anyio.move_on_after(0 if status.is_finished else pause):
                await ended.wait()

    async def wait(self, owner: str, status: JobStatus, seconds: float) -> JobStatus:
        """Gives the status when the job ends or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                async for later in self.changes(owner, status):
                    status = later
        return status


async def _jobs(request: Request) -> AsyncJobStore:
    jobs: AsyncJobStore = request.app.state.jobs
    return jobs


Jobs = Annotated[AsyncJobStore, Depends(_jobs)]
