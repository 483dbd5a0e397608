"""The API's side: it hands a request to a runner, and ends the runner if the request must stop."""

import asyncio
import os
import signal
import socket
import time
from collections.abc import Callable, Hashable
from contextlib import closing, suppress
from typing import Self

import anyio
import psutil
import structlog
from starlette.types import Scope

from stability_bounds.core.errors import LimitExceeded, ServiceError, TooLarge, Unavailable
from stability_bounds.core.limits import MIB
from stability_bounds.server.api.runners.channel import open_channel, receive_message, send_message
from stability_bounds.server.api.runners.queue import FairQueue
from stability_bounds.server.api.runners.runner import PASSED_ON, Reply
from stability_bounds.server.api.spool import Spool
from stability_bounds.server.settings import Settings

_WATCH_SECONDS = 0.025
_START_SECONDS = 10
_IDLE_SECONDS = 1
_KEPT_BYTES = 32 * MIB  # a runner that has grown by more is not used again, which gives the memory back

log = structlog.get_logger()


class _Runner:
    def __init__(self, channel: socket.socket, pid: int) -> None:
        self.channel = channel
        self.idle_since = 0.0
        self.refusal: ServiceError | None = None  # what its death would mean, while it reads a doubtful file
        self._process = psutil.Process(pid)
        self._first_bytes = self._bytes()

    @classmethod
    async def start(cls, fork: Callable[[socket.socket], None]) -> Self:
        ours, theirs = open_channel()
        try:
            with closing(theirs):
                fork(theirs)
                async with asyncio.timeout(_START_SECONDS):
                    await anyio.wait_readable(ours)
            return cls(ours, int.from_bytes(ours.recv(8)))
        except BaseException:
            ours.close()
            raise

    @property
    def is_alive(self) -> bool:
        """An idle runner says nothing, so there is something to read only at its end."""
        try:
            self.channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def growth_bytes(self) -> int:
        return self._bytes() - self._first_bytes

    def kill(self) -> None:
        if self._process.is_running():  # which also checks that no other process has been given its id
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self.channel.close()

    def _bytes(self) -> int:
        """Mapped files are left out where the system tells them apart."""
        with suppress(psutil.NoSuchProcess):
            memory = self._process.memory_info()
            return int(memory.rss - getattr(memory, "shared", 0))
        return 0


class Runners:
    """Runners start when they are needed. `fork` has one started on the given end of a channel."""

    def __init__(self, settings: Settings, fork: Callable[[socket.socket], None]) -> None:
        self._limits = settings.limits
        self._total_bytes = settings.runner_memory_bytes // settings.api_processes
        self._fork = fork
        self._queue = FairQueue(settings.limits.runners)
        self._idle: list[_Runner] = []
        self._growth: dict[_Runner | None, int] = {}  # of those at work
        self._retiring: asyncio.TimerHandle | None = None

    async def answer(self, scope: Scope, body: Spool, caller: str, kind: Hashable, is_private: bool) -> Reply:
        """Gives a runner's reply. Canceling this kills the runner."""
        limits, runner = self._limits, None
        seconds = limits.data_request_seconds if is_private else limits.request_seconds
        most_bytes = limits.data_request_memory_bytes if is_private else limits.request_memory_bytes
        most_bytes = min(most_bytes, self._total_bytes)
        async with self._queue.admitted(caller, kind, seconds):
            try:
                runner = self._idle_runner() or await _Runner.start(self._fork)
                passed_on = {name: scope[name] for name in PASSED_ON if name in scope}
                send_message(runner.channel, (passed_on, seconds, most_bytes), body)
                reply = await self._watch(runner, seconds, most_bytes)
            except BaseException as error:
                if runner:
                    runner.kill()
                if isinstance(error, EOFError | OSError | psutil.Error):
                    log.warning("a runner was lost", request_id=scope["request_id"])
                    lost = Unavailable("The process for this request stopped. It may need more memory.")
                    raise (runner and runner.refusal) or lost from None
                raise
            finally:
                self._growth.pop(runner, None)
            self._keep(runner)
            return reply

    async def _watch(self, runner: _Runner, seconds: float, most_bytes: int) -> Reply:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with anyio.move_on_after(_WATCH_SECONDS):
                await anyio.wait_readable(runner.channel)
                head, body = receive_message(runner.channel)
                if isinstance(head, tuple):
                    return Reply(head[0], head[1], body)
                runner.refusal = head
            self._growth[runner] = growth = runner.growth_bytes()
            if growth > most_bytes:
                past = _stopped_at(f"{most_bytes / MIB:,.0f} MiB of memory")
                raise runner.refusal if isinstance(runner.refusal, TooLarge) else past
            if sum(self._growth.values()) > self._total_bytes and growth == max(self._growth.values()):
                raise Unavailable("The server ran short of memory, so its largest request was stopped.")
        raise _stopped_at(f"{seconds:g} seconds")

    def _idle_runner(self) -> _Runner | None:
        """Gives the one used last, so that spare ones retire."""
        while self._idle:
            if (runner := self._idle.pop()).is_alive:
                return runner
            runner.kill()
        return None

    def _keep(self, runner: _Runner) -> None:
        if runner.growth_bytes() > _KEPT_BYTES:
            return runner.kill()
        runner.idle_since = time.monotonic()
        self._idle.append(runner)
        if self._retiring is None:
            self._retire_idle()
        return None

    def _retire_idle(self) -> None:
        """One runner stays, so that an occasional request need not wait for a start."""
        while len(self._idle) > 1 and self._idle[0].idle_since < time.monotonic() - _IDLE_SECONDS:
            self._idle.pop(0).kill()
        again = len(self._idle) > 1
        self._retiring = asyncio.get_running_loop().call_later(1, self._retire_idle) if again else None


def _stopped_at(limit: str) -> LimitExceeded:
    return LimitExceeded(
        f"The request was stopped at the limit of {limit}. "
        "Ask for less at once, or use the Python library, which has no such limit."
    )
