"""Assembles the routes and the error handling into an application."""

from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi_swagger import patch_fastapi

from service.api import problems, routes
from service.core.discovery import modules_of
from service.core.limits import Limits
from service.core.version import VERSION


def build_app(limits: Limits) -> FastAPI:
    app = FastAPI(
        title="Stability Bounds",
        summary="How far a trained model's test loss can be from its training loss.",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        generate_unique_id_function=_operation_id,
        separate_input_output_schemas=False,
        responses=problems.RESPONSES,
    )
    app.state.limits = limits
    patch_fastapi(app, redirect_from_root_to_docs=False)  # Swagger UI from local files
    problems.install(app)
    for module in modules_of(routes):
        app.include_router(module.router)
    return app


def _operation_id(route: APIRoute) -> str:
    return route.name
