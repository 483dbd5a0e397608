"""Forks the service's processes, restarts those that die, and stops them.

The supervisor has loaded all the code by then, so a child starts in milliseconds and shares that memory. It
starts no thread, because a fork copies the locks of other threads in whatever state they are.
"""

import math
import os
import secrets
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import structlog

from stability_bounds.server.processes.startup import stop_on_signals

_CHECK_SECONDS = 0.05
_LEAST_SECONDS_BETWEEN_STARTS = 1.0
_ORPHAN_SECONDS = 2.0

log = structlog.get_logger()


@dataclass(frozen=True)
class Start:
    """What a child is told."""

    stopping: threading.Event
    id: str
    crashed_predecessor: str | None


@dataclass
class Child:
    """A process that is kept running."""

    role: str
    run: Callable[[Start], None]
    grace_seconds: float
    """How long it may take to stop."""
    restarts: bool = True
    pid: int | None = None
    id: str | None = None
    crashed: bool = False
    started_at: float = -_LEAST_SECONDS_BETWEEN_STARTS


class Supervisor:
    def __init__(self, stopping: threading.Event, listener: socket.socket | None = None) -> None:
        """Only children in the role `api` keep the `listener`."""
        self._stopping = stopping
        self._listener = listener
        self._orders, self._ordering = socket.socketpair()
        self._ordering.setblocking(False)
        self._lifeline, self._lifeline_end = socket.socketpair()
        self._runners: set[int] = set()

    def order_runner(self, channel: socket.socket) -> None:
        """Asks for a runner on behalf of an API process, which has threads and so cannot safely fork."""
        socket.send_fds(self._ordering, [b"\0"], [channel.fileno()])

    def run(self, children: Sequence[Child], runner: Callable[[socket.socket], None] | None = None) -> None:
        """Keeps the children running, and returns once `stopping` is set and every process has ended."""
        while not self._stopping.is_set():
            for child in children:
                if child.pid is None and time.monotonic() > child.started_at + _LEAST_SECONDS_BETWEEN_STARTS:
                    self._start(child)
            self._attend(children, runner)
        if self._listener:
            self._listener.close()
        asked_at = time.monotonic()
        for child in children:
            _signal(child.pid, signal.SIGTERM)
        while any(child.pid for child in children):
            self._attend(children, runner)
            for child in children:
                if time.monotonic() > asked_at + child.grace_seconds:
                    _signal(child.pid, signal.SIGKILL)
        for pid in self._runners:
            _signal(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    def _attend(self, children: Sequence[Child], runner: Callable[[socket.socket], None] | None) -> None:
        if select.select([self._orders], [], [], _CHECK_SECONDS)[0] and runner:
            for descriptor in socket.recv_fds(self._orders, 1, 1)[1]:
                with closing(socket.socket(fileno=descriptor)) as channel:
                    channel.set_inheritable(False)
                    if pid := self._fork("runner", lambda: runner(channel)):
                        self._runners.add(pid)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._note_end(children, ended[0], os.waitstatus_to_exitcode(ended[1]))

    def _note_end(self, children: Sequence[Child], pid: int, status: int) -> None:
        self._runners.discard(pid)
        for child in children:
            if child.pid == pid:
                child.pid, child.crashed = None, status != 0
                if not child.restarts:
                    child.started_at = math.inf
                elif not self._stopping.is_set():
                    log.warning("restarting a process", role=child.role, pid=pid, status=status)

    def _start(self, child: Child) -> None:
        child_id, predecessor = secrets.token_hex(8), child.id if child.crashed else None

        def run() -> None:
            stopping = stop_on_signals()
            if self._stopping.is_set():  # a signal came before the new handlers were in place
                return
            threading.Thread(target=self._follow_parent, args=(stopping,), daemon=True).start()
            child.run(Start(stopping, child_id, predecessor))

        child.started_at = time.monotonic()
        if pid := self._fork(child.role, run):
            child.pid, child.id = pid, child_id
            log.info("process started", role=child.role, pid=pid)

    def _follow_parent(self, stopping: threading.Event) -> None:
        """The lifeline closes if the supervisor is killed, so no child outlives it."""
        self._lifeline_end.recv(1)
        stopping.set()
        time.sleep(_ORPHAN_SECONDS)
        os._exit(1)

    def _fork(self, role: str, run: Callable[[], None]) -> int | None:
        try:
            if pid := os.fork():
                return pid
        except OSError:
            log.exception("cannot start a process", role=role)
            return None
        status = 1
        try:
            self._lifeline.close()
            self._orders.close()
            if self._listener and role != "api":
                self._listener.close()
            run()
            status = 0
        except Exception:
            log.exception("process failed", role=role)
        finally:
            os._exit(status)  # neither return into the supervisor's code, nor wait for a chunk's thread


def _signal(pid: int | None, number: int) -> None:
    if pid:
        os.kill(pid, number)
