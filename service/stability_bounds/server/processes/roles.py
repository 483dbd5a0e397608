"""What each kind of child runs. All that they share is loaded here, once, before they are forked."""

import importlib
import socket
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.processes.supervisor import Child, Start, Supervisor
from stability_bounds.server.processes.wiring import create_app
from stability_bounds.server.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

_WORKER_GRACE_SECONDS = 2.0
_API_MARGIN_SECONDS = 1.5


def workers(settings: Settings, backend: Backend) -> list[Child]:
    from stability_bounds.core.numba_internals import loaded_from_cache
    from stability_bounds.server.jobs.kinds import warm_up
    from stability_bounds.server.jobs.worker import Worker

    def run(line: int, start: Start) -> None:
        Worker(start.id, backend, settings, start.stopping).run(line, start.crashed_predecessor)

    children = [
        Child("worker", partial(run, line), _WORKER_GRACE_SECONDS) for line in range(settings.workers)
    ]
    if children and not loaded_from_cache(
        warm_up
    ):  # compiling leaves 140 MiB behind, so a passing process does it
        children.append(Child("compiler", lambda _: warm_up(), 0, restarts=False))
    return children


def api(
    settings: Settings, listener: socket.socket, supervisor: Supervisor, backend: Backend
) -> tuple[list[Child], Callable[[socket.socket], None]]:
    """Gives the API processes, and what their runners run."""
    from stability_bounds.server.api.runners.pool import Runners
    from stability_bounds.server.api.runners.runner import run_requests
    from stability_bounds.server.processes.http_server import serve_http

    app = create_app(settings, Runners(settings, supervisor.order_runner), backend)
    _warm_up(app)

    def run(start: Start) -> None:
        serve_http(app, settings, listener, start.stopping)

    child = partial(Child, "api", run, settings.shutdown_seconds + _API_MARGIN_SECONDS)
    return [child() for _ in range(settings.api_processes)], partial(run_requests, app)


def _warm_up(app: "FastAPI") -> None:
    """Does once what each runner would otherwise do at its first request of a kind."""
    from stability_bounds.bounds.runs import recursions
    from stability_bounds.catalogue.entries import BOUNDS
    from stability_bounds.library.catalogue import sweep
    from stability_bounds.plots.figure import draw
    from stability_bounds.server.api.routes.bounds import catalogue_document

    app.middleware_stack = app.build_middleware_stack()
    app.state.rules.find("GET", "/")  # prepares every route
    catalogue_document(tuple(BOUNDS))
    recursions.warm_up()
    for module in ("pyarrow.parquet", "scipy.sparse"):
        importlib.import_module(module)
    draw(sweep("test-set", grid={"n": [10, 1000]}, errors=0, delta=0.05).charts(), "svg")
