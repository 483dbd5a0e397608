"""Submitting jobs, following them, and fetching their results."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, Path, Query, Response
from fastapi.sse import EventSourceResponse

from stability_bounds.core.model import Name
from stability_bounds.library.kinds import KINDS
from stability_bounds.server.api.access import Owner
from stability_bounds.server.api.formats import ALSO_CSV, ChosenFormat
from stability_bounds.server.api.job_store import LONGEST_WAIT_SECONDS, Jobs
from stability_bounds.server.api.quick import quick
from stability_bounds.server.jobs.kinds import JobKind, JobRequest, JobResult
from stability_bounds.server.jobs.status import JobPage, JobState, JobStatus
from stability_bounds.server.jobs.store import JobStore
from stability_bounds.work.job import Outcome

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

JobId = Annotated[str, Path(alias="id", examples=["3f9c2a7be1d04856a0c47d12"])]
Limit = Annotated[int, Query(ge=1, le=1000, examples=[20])]
Cursor = Annotated[
    str | None, Query(pattern="^[0-9]{1,18}$", description="The `next_cursor` of the page before.")
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,255}$",
        description="The same key with the same request gives what it first made, until that is deleted.",
        examples=["figure-1-first-try"],
    ),
]
# The gate does the waiting, so a route only declares it.
Wait = Annotated[
    float,
    Query(
        ge=0,
        le=LONGEST_WAIT_SECONDS,
        description="Holds the answer until the job ends, for at most this many seconds.",
    ),
]


async def _status(job_id: JobId, owner: Owner, jobs: Jobs) -> JobStatus:
    return await jobs.ask(JobStore.status, owner, job_id)


def _finished_outcome(job_id: JobId, owner: Owner, jobs: Jobs) -> Outcome:
    return jobs.store.outcome(owner, job_id)


CurrentStatus = Annotated[JobStatus, Depends(_status)]
# For a route with `{id}` in its path: what the caller's job found. 404, or 409 until it has succeeded.
FinishedOutcome = Annotated[Outcome, Depends(_finished_outcome)]


@router.post("", status_code=202)
def submit_job(
    job: Annotated[
        JobRequest, Body(openapi_examples={kind: {"value": KINDS[kind].example} for kind in KINDS})
    ],
    owner: Owner,
    jobs: Jobs,
    response: Response,
    idempotency_key: IdempotencyKey = None,
    wait: Wait = 0,
) -> JobStatus:
    """Checks a job and queues it. Once accepted, it survives any restart."""
    status = jobs.store.submit(owner, job, idempotency_key)
    response.headers["Location"] = f"{router.prefix}/{status.id}"
    return status


@router.get("")
def list_jobs(
    owner: Owner,
    jobs: Jobs,
    limit: Limit = 50,
    cursor: Cursor = None,
    state: Annotated[JobState | None, Query(examples=["running"])] = None,
    kind: Annotated[
        list[JobKind] | None, Query(description="Repeat it for any of several.", examples=[["certify"]])
    ] = None,
    dataset: Annotated[str | None, Query(description="Only jobs that read the file of this upload.")] = None,
    name: Annotated[Name | None, Query(description="The whole name, as submitted.")] = None,
) -> JobPage:
    """Lists your jobs, newest first."""
    return jobs.store.page(owner, limit, cursor, kind, dataset, state=state, name=name)


@router.get("/{id}")
@quick
async def get_job(status: CurrentStatus, wait: Wait = 0) -> JobStatus:
    """Gives a job's state, its progress and the time left."""
    return status


@router.get("/{id}/events", response_class=EventSourceResponse)
@quick
async def follow_job(status: CurrentStatus, owner: Owner, jobs: Jobs) -> AsyncIterator[JobStatus]:
    """Streams the job's status as server-sent events: now, at each change, and last when it ends.

    A generated client cannot read a stream, so have it ask for the status or the result with `wait`.
    """
    yield status
    async for later in jobs.changes(owner, status):
        yield later


@router.get("/{id}/request", response_model=JobRequest)
def get_job_request(job_id: JobId, owner: Owner, jobs: Jobs) -> Response:
    """Gives the request as it was accepted, with its defaults filled in, whatever the job's state."""
    return Response(jobs.store.request(owner, job_id), media_type="application/json")


@router.get("/{id}/result", response_model=JobResult, responses=ALSO_CSV)
def get_job_result(job_id: JobId, owner: Owner, jobs: Jobs, form: ChosenFormat, wait: Wait = 0) -> Response:
    """Gives what the job found, or its main table as CSV. It is 409 until the job has succeeded."""
    body = jobs.store.result(owner, job_id, form)
    if form == "json":
        return Response(body, headers={"Vary": "Accept"}, media_type="application/json")
    headers = {"Vary": "Accept", "Content-Disposition": f'attachment; filename="{job_id}.csv"'}
    return Response(body, headers=headers, media_type="text/csv")


@router.post("/{id}/cancel")
@quick
async def cancel_job(job_id: JobId, owner: Owner, jobs: Jobs) -> JobStatus:
    """Stops a job. It is 409 if the job has already succeeded or failed."""
    return await jobs.ask(JobStore.cancel, owner, job_id, writes=True)


@router.delete("/{id}", status_code=204)
def delete_job(job_id: JobId, owner: Owner, jobs: Jobs) -> None:
    """Deletes a job and its result, and stops it first if need be."""
    jobs.store.delete(owner, job_id)
