"""What a caller is told about a job, apart from its result."""

from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa

from stability_bounds.core.model import Model
from stability_bounds.server.jobs.tables import ACTIVE_STATES, attempts, jobs

JobState = Literal["queued", "running", "succeeded", "failed", "canceled"]

_NEARLY_DONE = 0.99  # the merge is still to come
_LEAST_PROGRESS, _LEAST_SECONDS = 0.01, 1.0  # before which the pace says little
_TOLERATED_FACTOR, _TOLERATED_SECONDS = 1.5, 2.0

# The work of a job's running chunks, counted in chunks.
partial_chunks = (
    sa.select(sa.func.coalesce(sa.func.sum(attempts.c.fraction), 0.0))
    .where(attempts.c.job_id == jobs.c.id)
    .scalar_subquery()
)


class JobError(Model):
    """Why a job failed."""

    reason: str
    """A stable name, such as `diverged`: the last part of the matching problem `type`."""
    detail: str
    pointer: str | None = None
    """The input to blame, as a JSON pointer into the request."""


class JobStatus(Model):
    """Where a job stands."""

    id: str
    kind: str
    name: str | None
    """The request's `name`, if it had one."""
    state: JobState
    progress: float
    """From 0 to 1. It is 1 only when the job has succeeded, and falls only if an upgrade restarts it."""
    seconds_left: float | None
    """An estimate from the pace so far. Null unless the job is running, and while it falls behind that pace."""
    estimated_core_seconds: float
    """The cost that was estimated when the job was accepted."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: JobError | None

    @property
    def is_finished(self) -> bool:
        return self.state not in ACTIVE_STATES


class JobPage(Model):
    """Jobs, newest first."""

    jobs: list[JobStatus]
    next_cursor: str | None
    """Pass it as `cursor` for the next page. Null on the last page."""


def status_of(row: sa.Row[Any]) -> JobStatus:
    """`row` has the columns of `jobs`, the time `now`, and the `partial` work of unfinished chunks."""
    progress = _progress(row, row.partial)
    return JobStatus(
        id=row.id,
        kind=row.kind,
        name=row.name,
        state=row.state,
        progress=1.0 if row.state == "succeeded" else round(progress, 6),
        seconds_left=_seconds_left(row, progress) if row.state == "running" else None,
        estimated_core_seconds=row.core_seconds,
        created_at=_time(row.created_at),
        started_at=row.started_at and _time(row.started_at),
        finished_at=row.finished_at and _time(row.finished_at),
        error=row.error and JobError.model_validate_json(row.error),
    )


def estimate_seconds_left(job: sa.Row[Any], partial: float, now: float) -> float | None:
    """Estimates from the pace so far, once there is one."""
    progress, elapsed = _progress(job, partial), float(now - job.started_at)
    if elapsed < _LEAST_SECONDS or not (job.chunks_done or progress >= _LEAST_PROGRESS):
        return None
    return elapsed * (1 - progress) / progress


def _progress(job: sa.Row[Any], partial: float) -> float:
    return float(min((job.chunks_done + partial) / job.chunks, _NEARLY_DONE))


def _seconds_left(row: sa.Row[Any], progress: float) -> float | None:
    """A countdown that climbs is of no use, so a job that has slowed down gives none until it catches up."""
    least: float | None = row.least_seconds_left
    if least is None:
        is_overdue = row.now - row.started_at > _TOLERATED_FACTOR * row.core_seconds + _TOLERATED_SECONDS
        return None if is_overdue else float(round(row.core_seconds * (1 - progress), 1))
    estimate = estimate_seconds_left(row, row.partial, row.now) or 0.0
    return None if estimate > _TOLERATED_FACTOR * least + _TOLERATED_SECONDS else round(least, 1)


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)
