"""One run of one chunk, and of the merge if the chunk is the last to finish."""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import structlog

from stability_bounds.core.errors import ServiceError, StorageFull, Unavailable
from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.chunks.checkpoints import Checkpoints
from stability_bounds.server.jobs.kinds import JobRequest, parse_request, result_document
from stability_bounds.server.jobs.status import JobError
from stability_bounds.server.jobs.workspace import JobWorkspace, Stopped

MOST_CRASHES = 8
# Restarts of the whole service are rarely a chunk's fault, but a container can be killed whole for its memory.
MOST_STARTS = 50
OUTAGES = (Unavailable, StorageFull)
_RETRY_SECONDS = 0.5

T = TypeVar("T")

log = structlog.get_logger()


def retrying(action: Callable[[], T]) -> T:
    """Waits out a database outage or a full disk, so that finished work is not thrown away."""
    while True:
        try:
            return action()
        except OUTAGES:
            time.sleep(_RETRY_SECONDS)


class ChunkRun:
    def __init__(self, backend: Backend, job_id: str, index: int, worker: str) -> None:
        self.share: tuple[str, str] | None = None  # its lane and its owner, once they are known
        self._index = index
        self._worker = worker
        self._checkpoints = Checkpoints(backend, job_id)
        self._workspace: JobWorkspace | None = None
        self._reported = 0.0
        self._stopped_at = math.inf
        self._backend = backend
        self._job_id = job_id

    def run(self) -> None:
        """Runs the chunk and never raises: a failure ends the job, with its reason."""
        with suppress(Stopped):
            if error := self._failure():
                retrying(self._checkpoints.job)  # another version may have taken it over
                retrying(lambda: self._backend.end(self._job_id, "failed", error=error))

    def watch(self) -> None:
        """Records the progress from another thread, and tells the chunk if its job has ended."""
        if (workspace := self._workspace) is None or workspace.stopped:
            return
        fraction = min(float(workspace.fraction), 1.0)
        try:
            self._checkpoints.job()
            if fraction > self._reported:
                self._checkpoints.report(self._index, fraction)
                self._reported = fraction
        except Stopped:
            workspace.stopped = True
            self._stopped_at = time.monotonic()

    @property
    def seconds_since_stop(self) -> float:
        return time.monotonic() - self._stopped_at

    def _failure(self) -> JobError | None:
        try:
            return self._work()
        except Exception as error:
            if not isinstance(error, ServiceError | MemoryError):
                log.exception("chunk failed", job=self._job_id, chunk=self._index)
            return job_error(error)

    def _load(self) -> tuple[JobRequest, int, JobWorkspace]:
        row = self._checkpoints.job()
        self.share = (row.lane, row.owner)
        if (document := self._backend.document(self._job_id, "request")) is None:
            raise Stopped
        return parse_request(document), row.chunks, JobWorkspace(self._backend, row.owner, row.number)

    def _work(self) -> JobError | None:
        job, chunks, workspace = retrying(self._load)
        start = retrying(lambda: self._checkpoints.begin(self._index, self._worker))
        self._workspace = workspace
        if start.crashes >= MOST_CRASHES or start.starts > MOST_STARTS:
            detail = (
                f"One part of this job lost its worker {start.starts - 1} times. It may need more memory."
            )
            return JobError(reason="worker-died", detail=detail)
        if not start.is_stored:
            output = encode_chunk(retrying(lambda: job.run_chunk(self._index, workspace)))
            retrying(lambda: self._checkpoints.store(self._index, output))
        if retrying(lambda: self._checkpoints.merges(self._index)):
            outputs = self._checkpoints.outputs
            result = result_document(
                job, retrying(lambda: job.merge(map(json.loads, outputs(chunks)), workspace))
            )
            retrying(self._checkpoints.job)  # another version may have taken it over
            retrying(lambda: self._backend.end(self._job_id, "succeeded", result=result))
        return None


def encode_chunk(output: Any) -> bytes:
    """Refuses NaN and infinity, which orjson would turn into null."""
    return json.dumps(output, allow_nan=False, separators=(",", ":")).encode()


def job_error(error: Exception) -> JobError:
    if isinstance(error, ServiceError):
        return JobError(reason=error.slug, detail=error.detail, pointer=error.pointer)
    if isinstance(error, MemoryError):
        return JobError(reason="out-of-memory", detail="The job needs more memory than its worker has.")
    return JobError(reason="internal", detail="An unexpected error occurred, and was logged.")
