"""Assembles the routes, the gate and the error handling into an application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from stability_bounds.core.discovery import modules_of
from stability_bounds.core.version import VERSION
from stability_bounds.server.api import openapi, problems, routes
from stability_bounds.server.api.access import Access
from stability_bounds.server.api.formats import csv_routes
from stability_bounds.server.api.gate.middleware import Gate
from stability_bounds.server.api.gate.rules import Rules
from stability_bounds.server.api.job_store import AsyncJobStore
from stability_bounds.server.api.runners.pool import Runners
from stability_bounds.server.api.traffic import Traffic
from stability_bounds.server.jobs.store import JobStore
from stability_bounds.server.settings import Settings


def build_app(settings: Settings, jobs: JobStore, access: Access, runners: Runners | None) -> FastAPI:
    app = FastAPI(
        title="Stability Bounds",
        summary="How far a trained model's test loss can be from its training loss.",
        description=openapi.DESCRIPTION,
        version=VERSION,
        openapi_url=None,  # routes/reference.py serves these
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        responses=problems.RESPONSES,
        lifespan=_lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # costs time even when unused
    )
    app.state.limits = settings.limits
    app.state.rules = Rules(app)
    app.state.traffic = Traffic()
    app.state.jobs = AsyncJobStore(jobs)
    problems.install(app)
    for module in modules_of(routes):
        app.include_router(csv_routes(module.router))  # first, or `{id}` would take the suffix
        app.include_router(module.router)
    openapi.install(app, settings.require_key)
    app.add_middleware(Gate, settings=settings, state=app.state, access=access, runners=runners)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Location", "Retry-After", "X-Request-ID", "Content-Disposition", "ETag"],
        )
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    asyncio.get_running_loop().add_reader(
        app.state.jobs.store.backend.wake_ups.ends, app.state.jobs.hear_of_end
    )
    with app.state.traffic.lines.writing():
        yield
