"""The DBOS queues, which hand each chunk to one worker."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus

from stability_bounds.core.version import VERSION
from stability_bounds.server.jobs.database import Database
from stability_bounds.work.job import Cost

APPLICATION = "stability-bounds"
WORKFLOW = "run_chunk"

# In each lane a worker runs one chunk of each owner at a time. So a small job never waits for a long chunk,
# and no owner waits for another.
QUEUES = {"small": "small-by-owner", "large": "large-by-owner"}
_OWNERS_AT_ONCE = 8
_SMALL_CORE_SECONDS = 1.0
_BATCH = 1000
_UNFINISHED = ["ENQUEUED", "PENDING"]


def plan_for(cost: Cost) -> dict[str, Any]:
    """Gives the columns of a job that is about to be queued."""
    lane = "small" if cost.core_seconds <= _SMALL_CORE_SECONDS else "large"
    plan = {"chunks": cost.chunks, "core_seconds": float(cost.core_seconds), "lane": lane}
    return plan | {"version": VERSION, "state": "queued", "chunks_done": 0}


def successors(index: int, chunks: int) -> range:
    """Gives the chunks that are enqueued when this one starts, or for index -1 when the job is accepted.

    They form a binary tree, so accepting a job costs the same whatever its size.
    """
    return range(2 * index + 2, min(2 * index + 4, chunks))


class ChunkQueue:
    """Each chunk is a workflow, which only a worker of the version that enqueued it will take."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    def register(self) -> None:
        with self._database.guarded():
            for name in QUEUES.values():
                self._client.register_queue(
                    name, worker_concurrency=_OWNERS_AT_ONCE, partition_worker_concurrency=1
                )

    def add_first(self, connection: sa.Connection, job: sa.Row[Any]) -> None:
        for index in successors(-1, job.chunks):
            self.add(connection, job, index)

    def add(self, connection: sa.Connection, job: sa.Row[Any], index: int) -> None:
        """Queues a chunk in the caller's transaction. Early chunks go first, so an owner's jobs alternate."""
        options: EnqueueOptions = {
            "queue_name": QUEUES[job.lane],
            "queue_partition_key": job.owner,
            "workflow_name": WORKFLOW,
            "workflow_id": f"{job.id}-{index}-{secrets.token_hex(4)}",  # a chunk may be enqueued again
            "app_version": VERSION,
            "priority": index + 1,
        }
        self._client.enqueue_in_transaction(connection, options, job.id, index)

    def drop_waiting(self, job_id: str) -> None:
        """Drops a job's queued chunks, which only saves time: those of an ended job do nothing."""
        with self._database.guarded():
            while waiting := self._list(workflow_id_prefix=f"{job_id}-", status="ENQUEUED", limit=_BATCH):
                self._client.cancel_workflows(_ids(waiting))

    def drop_other_versions(self, job_id: str) -> None:
        with self._database.guarded():
            found = self._list(workflow_id_prefix=f"{job_id}-", status=_UNFINISHED)
            others = _ids([workflow for workflow in found if workflow.app_version != VERSION])
            for start in range(0, len(others), _BATCH):
                self._client.cancel_workflows(others[start : start + _BATCH])

    def claims(self) -> dict[str, str]:
        """Gives the worker of each workflow of this version that has been taken and has not ended."""
        taken = self._list(status="PENDING", app_version=VERSION)
        return {workflow.workflow_id: workflow.executor_id for workflow in taken if workflow.executor_id}

    def put_back(self, workflow_ids: list[str]) -> None:
        with self._database.guarded():
            self._client.resume_workflows(workflow_ids)

    def jobs_with_workflows(self) -> set[str]:
        unfinished = self._list(status=_UNFINISHED, app_version=VERSION)
        return {workflow_id.partition("-")[0] for workflow_id in _ids(unfinished)}

    def forget_ended(self, age: timedelta) -> None:
        before = (datetime.now(UTC) - age).isoformat()
        with self._database.guarded():
            if ended := self._list(
                status=["SUCCESS", "ERROR", "CANCELLED"], completed_before=before, limit=_BATCH
            ):
                self._client.delete_workflows(_ids(ended))

    def _list(self, **filters: Any) -> list[WorkflowStatus]:
        with self._database.guarded():
            return self._client.list_workflows(load_input=False, load_output=False, **filters)


def _ids(workflows: list[WorkflowStatus]) -> list[str]:
    return [workflow.workflow_id for workflow in workflows]
