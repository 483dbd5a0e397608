"""Probes for a supervisor or a load balancer."""

from typing import Literal

from fastapi import APIRouter

from service.core.model import Model

router = APIRouter(tags=["operations"])


class Health(Model):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def check_health() -> Health:
    """Answers whenever the process is up."""
    return Health()
