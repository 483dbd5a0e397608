"""The `serve` and `worker` commands."""

import os
import shutil
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

import structlog
from pydantic import ValidationError
from pydantic_settings import SettingsError

from stability_bounds.core.errors import StorageFull, Unavailable
from stability_bounds.core.version import VERSION
from stability_bounds.server.processes import logs
from stability_bounds.server.processes.startup import allow_many_connections, loading, stop_on_signals
from stability_bounds.server.processes.supervisor import Supervisor
from stability_bounds.server.settings import Settings

if TYPE_CHECKING:
    from stability_bounds.server.jobs.backend import Backend

_BACKLOG = 2048

log = structlog.get_logger("stability_bounds")


def serve(options: dict[str, Any]) -> None:
    """Runs the API and its workers until a signal stops them. `options` override the environment."""
    settings, stopping = _start(options)
    listener = _listen(settings.host, settings.port)
    settings.port = listener.getsockname()[1]
    shutil.rmtree(settings.metrics_dir, ignore_errors=True)
    with loading():
        backend = _prepared_backend(settings)
        if settings.api_processes > 1:
            settings.metrics_dir.mkdir(parents=True)
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(settings.metrics_dir)  # read as its library loads
        from stability_bounds.server.processes import roles

        supervisor = Supervisor(stopping, listener)
        apis, runner = roles.api(settings, listener, supervisor, backend)
        workers = roles.workers(settings, backend)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    log.info("listening", url=f"http://{host}:{settings.port}", workers=settings.workers, version=VERSION)
    supervisor.run([*apis, *workers], runner)
    shutil.rmtree(settings.metrics_dir, ignore_errors=True)


def work(options: dict[str, Any]) -> None:
    """Runs workers, and no API, until a signal stops them."""
    settings, stopping = _start(options)
    if not settings.workers:
        _fail("workers: the worker command needs at least 1")
    with loading():
        backend = _prepared_backend(settings)
        from stability_bounds.server.processes import roles

        workers = roles.workers(settings, backend)
    Supervisor(stopping).run(workers)


def _start(options: dict[str, Any]) -> tuple[Settings, threading.Event]:
    try:
        settings = Settings(**options)
    except ValidationError as error:
        first = error.errors()[0]
        _fail(
            f"{'.'.join(map(str, first['loc'])) or 'settings'}: {first['msg'].removeprefix('Value error, ')}"
        )
    except SettingsError as error:
        _fail(str(error))
    logs.configure(settings.log_level)
    os.umask(0o077)
    allow_many_connections()
    sys.setswitchinterval(0.001)  # a busy thread holds up the others of its process for no longer
    return settings, stop_on_signals()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        _fail(f"cannot listen on {host} port {port}: {str(error.strerror).partition(' (while')[0]}")


def _prepared_backend(settings: Settings) -> "Backend":
    """Migrates once, so that no forked process needs the migration's lock."""
    from stability_bounds.server.jobs.database import UnusableStore
    from stability_bounds.server.processes.wiring import create_backend

    try:
        backend = create_backend(settings)
        tempfile.tempdir = str(settings.data_dir.resolve())  # large bodies wait there
        tempfile.TemporaryFile(dir=tempfile.tempdir).close()
        backend.datasets.total_file.unlink(missing_ok=True)  # a backup may have been restored
        with suppress(Unavailable, StorageFull):  # the bounds need no database, and it may yet come up
            backend.database.migrate()
        backend.database.engine.dispose()
        return backend
    except OSError as error:
        _fail(f"cannot write to the data folder {settings.data_dir}: {error.strerror}")
    except UnusableStore as error:
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    sys.exit(f"stability-bounds: {message}")
