"""The two ways in which a route stays in the API's own process, where slow work would delay every caller."""

import signal
from abc import abstractmethod
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from fastapi.routing import APIRoute

_ATTEMPT_SECONDS = 0.01

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def quick(endpoint: Endpoint) -> Endpoint:
    """Marks an `async` route that takes no body and computes next to nothing. An event stream needs it."""
    vars(endpoint)["is_quick"] = True
    return endpoint


class OftenQuickRoute(APIRoute):
    """A public route that answers most small bodies in less time than it takes to hand one to a runner."""

    @abstractmethod
    def attempt(self, body: bytes) -> bytes | None:
        """Gives the answer's JSON, or None for a runner to answer. It may be interrupted, so it changes nothing."""


class _OutOfTime(BaseException):
    """Ends an attempt. It is no Exception, so that no handler on its way can swallow it."""


class AttemptTimer:
    """Interrupts an attempt whose cost was misjudged. It works in a process's main thread only."""

    def __init__(self) -> None:
        self._running = False
        signal.signal(signal.SIGVTALRM, self._interrupt)

    def run(self, route: OftenQuickRoute, body: bytes) -> bytes | None:
        try:
            try:
                self._running = True
                signal.setitimer(signal.ITIMER_VIRTUAL, _ATTEMPT_SECONDS, _ATTEMPT_SECONDS)
                return route.attempt(body)
            finally:
                self._running = False
        except _OutOfTime:
            return None
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _interrupt(self, _number: int, frame: FrameType | None) -> None:
        while frame and frame.f_code is not AttemptTimer.run.__code__:
            if "importlib" in frame.f_code.co_filename:  # half an import would break later requests
                return
            frame = frame.f_back
        if self._running:
            self._running = False
            raise _OutOfTime
