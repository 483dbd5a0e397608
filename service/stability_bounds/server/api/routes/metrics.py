"""Prometheus metrics."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric, SummaryMetricFamily

from stability_bounds.core.errors import ServiceError
from stability_bounds.server.api.job_store import Jobs
from stability_bounds.server.api.quick import quick
from stability_bounds.server.jobs.counts import JobCounts, count_jobs

router = APIRouter(tags=["operations"])

_PREFIX = "stability_bounds_"


@router.get("/metrics", response_class=PlainTextResponse)
@quick
async def get_metrics(request: Request, jobs: Jobs) -> PlainTextResponse:
    """Gives Prometheus metrics: this server's requests, and the jobs and workers of the whole service."""
    try:
        counts = await jobs.ask(count_jobs)
    except ServiceError:
        counts = None
    text = generate_latest(request.app.state.traffic.registry) + generate_latest(_Collector(counts))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _Collector:
    counts: JobCounts | None

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(f"{_PREFIX}database_up", "1 if the database answers.", int(bool(self.counts)))
        if self.counts:
            yield from _job_metrics(self.counts)


def _job_metrics(counts: JobCounts) -> Iterator[Metric]:
    depth = GaugeMetricFamily(f"{_PREFIX}queue_depth", "Unfinished jobs.", labels=["state"])
    for state, count in counts.unfinished.items():
        depth.add_metric([state], count)
    times = SummaryMetricFamily(
        f"{_PREFIX}job_seconds", "Time from a job's submission to its end.", labels=["kind", "state"]
    )
    for row in counts.ended:
        times.add_metric([row.kind, row.state], row.jobs, row.seconds)
    yield from (depth, times, GaugeMetricFamily(f"{_PREFIX}workers", "Live workers.", counts.workers))
