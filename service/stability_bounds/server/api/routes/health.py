"""Probes for a supervisor or a load balancer."""

from typing import Literal

from fastapi import APIRouter

from stability_bounds.core.model import Model
from stability_bounds.server.api.job_store import Jobs
from stability_bounds.server.api.quick import quick
from stability_bounds.server.jobs.counts import check_writable, count_jobs

router = APIRouter(tags=["operations"])


class Health(Model):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int
    """Live workers. With none, jobs are accepted and wait."""


@router.get("/healthz")
@quick
async def check_health() -> Health:
    """Answers whenever the process is up."""
    return Health()


@router.get("/readyz")
@quick
async def check_readiness(jobs: Jobs) -> Readiness:
    """Answers when jobs can be accepted, and is 503 while the database cannot be reached or is locked."""
    await jobs.ask(check_writable, writes=True)
    counts = await jobs.ask(count_jobs)
    return Readiness(workers=counts.workers)
