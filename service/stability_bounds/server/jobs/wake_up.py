"""Tells one server's workers of a new chunk, and its API of a job's end, sooner than their next poll would."""

import select
import socket
from contextlib import suppress


class WakeUps:
    """The lines are made before the processes are forked. Each worker waits on its own numbered line."""

    def __init__(self, workers: int = 0) -> None:
        self._lines = [socket.socketpair() for _ in range(workers)]
        for sending, _ in self._lines:
            sending.setblocking(False)
        self._ending, self.ends = socket.socketpair(type=socket.SOCK_DGRAM)

    def announce_end(self, job_id: str) -> None:
        with suppress(OSError):  # nobody is listening
            self._ending.send(job_id.encode(), socket.MSG_DONTWAIT)

    def ended_job(self) -> str:
        with suppress(BlockingIOError):  # another API process has taken it
            return self.ends.recv(64, socket.MSG_DONTWAIT).decode()
        return ""

    def send(self) -> None:
        for sending, _ in self._lines:
            with suppress(BlockingIOError):  # that worker has many waiting already
                sending.send(b"\0")

    def wait(self, line: int, seconds: float) -> bool:
        """Says whether a wake-up came in that time."""
        _, receiving = self._lines[line]
        return bool(select.select([receiving], [], [], seconds)[0] and receiving.recv(2**16))
