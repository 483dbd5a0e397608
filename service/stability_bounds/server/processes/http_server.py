"""Runs the application in uvicorn, in step with the rest of its process."""

import socket
import threading
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from fastapi import FastAPI

from stability_bounds.server.settings import Settings


class _Server(uvicorn.Server):
    """Stops when `stopping` is set, and leaves the signals to whoever sets it."""

    stopping: threading.Event

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self.stopping.is_set()


def serve_http(app: FastAPI, settings: Settings, listener: socket.socket, stopping: threading.Event) -> None:
    app.state.jobs.stopping = stopping
    server = _Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=bool(settings.trusted_proxies),
            forwarded_allow_ips=settings.trusted_proxies,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # longer than common clients and proxies keep an idle connection
            timeout_graceful_shutdown=settings.shutdown_seconds,
        )
    )
    server.stopping = stopping
    server.run([listener])
