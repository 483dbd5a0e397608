"""Builds the stores and the application from their settings."""

from typing import TYPE_CHECKING

from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.wake_up import WakeUps
from stability_bounds.server.settings import GENERATED_KEY_NAME, Settings
from stability_bounds.server.storage.keys import stored_key

if TYPE_CHECKING:
    from fastapi import FastAPI

    from stability_bounds.server.api.runners.pool import Runners


def create_backend(settings: Settings) -> Backend:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    url = settings.database_url
    database = url.get_secret_value() if url else settings.data_dir / "jobs.sqlite"
    return Backend(database, settings.data_dir / "datasets", settings.limits, WakeUps(settings.workers))


def create_app(
    settings: Settings | None = None, runners: "Runners | None" = None, backend: Backend | None = None
) -> "FastAPI":
    from stability_bounds.server.api.access import Access  # a worker has no use for the API's imports
    from stability_bounds.server.api.app import build_app
    from stability_bounds.server.jobs.store import JobStore

    settings = settings or Settings()
    jobs = JobStore(backend or create_backend(settings))
    names_by_key = settings.names_by_key
    if not names_by_key and (settings.require_key or settings.read_only_keys or not settings.is_loopback):
        names_by_key = {stored_key(settings.data_dir): GENERATED_KEY_NAME}
    access = Access(
        names_by_key, settings.names_by_read_only_key, settings.require_key, settings.cors_origins
    )
    return build_app(settings, jobs, access, runners)
