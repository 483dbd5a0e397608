"""Probes for a supervisor or a load balancer, and Prometheus metrics."""

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric, SummaryMetricFamily

from stability_bounds.core.errors import ServiceError
from stability_bounds.core.model import Model
from stability_bounds.server.api.job_store import Jobs
from stability_bounds.server.api.quick import quick
from stability_bounds.server.jobs.store import JobStore

router = APIRouter(tags=["operations"])

_PREFIX = "stability_bounds_"


class Health(Model):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int
    """Live workers. With none, jobs are accepted and wait."""


class _Metrics(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


@router.get("/healthz")
@quick
async def check_health() -> Health:
    """Answers whenever the process is up."""
    return Health()


@router.get("/readyz")
@quick
async def check_readiness(jobs: Jobs) -> Readiness:
    """Answers when jobs can be accepted, and is 503 while the database cannot be reached or is locked."""
    await jobs.ask(JobStore.check_writable, writes=True)
    return Readiness(workers=(await jobs.ask(JobStore.counts))[0])


@router.get("/metrics", response_class=PlainTextResponse)
@quick
async def get_metrics(request: Request, jobs: Jobs) -> PlainTextResponse:
    """Gives Prometheus metrics: this server's requests, and the jobs and workers of the whole service."""
    found = _Metrics()
    with suppress(ServiceError):
        workers, unfinished, ended = await jobs.ask(JobStore.counts)
        depth = GaugeMetricFamily(f"{_PREFIX}queue_depth", "Unfinished jobs.", labels=["state"])
        for state, count in unfinished.items():
            depth.add_metric([state], count)
        times = SummaryMetricFamily(f"{_PREFIX}job_seconds", "Time to a job's end.", labels=["kind", "state"])
        for row in ended:
            times.add_metric([row.kind, row.state], row.jobs, row.seconds)
        found += [depth, times, GaugeMetricFamily(f"{_PREFIX}workers", "Live workers.", workers)]
    found.append(GaugeMetricFamily(f"{_PREFIX}database_up", "1 if the database answers.", int(bool(found))))
    text = generate_latest(request.app.state.traffic.registry) + generate_latest(found)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
