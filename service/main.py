"""Builds the application from its settings."""

from fastapi import FastAPI

from service.api.app import build_app
from service.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    return build_app(settings.limits)
