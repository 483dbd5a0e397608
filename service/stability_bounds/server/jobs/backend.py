"""The stores that the API and the workers share, and the one way in which a job ends."""

from pathlib import Path

import sqlalchemy as sa
import structlog

from stability_bounds.core.errors import StorageFull
from stability_bounds.core.limits import Limits
from stability_bounds.server.jobs.chunks.queue import ChunkQueue
from stability_bounds.server.jobs.database import Database
from stability_bounds.server.jobs.status import JobError, JobState
from stability_bounds.server.jobs.tables import documents, is_active, jobs, outputs, submissions, totals
from stability_bounds.server.jobs.wake_up import WakeUps
from stability_bounds.server.storage.datasets import DatasetStore

log = structlog.get_logger()


class Backend:
    def __init__(self, database: Path | str, datasets_dir: Path, limits: Limits, wake_ups: WakeUps) -> None:
        self.limits = limits
        self.wake_ups = wake_ups
        self.database = Database(database)
        self.queue = ChunkQueue(self.database)
        self.datasets = DatasetStore(datasets_dir, limits, self._database_bytes)

    def _database_bytes(self) -> int:
        with self.database.transaction() as connection:
            return int(connection.execute(sa.select(submissions.c.stored_bytes)).scalar_one())

    def check_room(self, stored_bytes: int) -> None:
        if stored_bytes > self.limits.stored_bytes:
            raise StorageFull(
                f"The store is at its limit of {self.limits.stored_bytes} bytes. Delete evaluations, jobs or datasets."
            )

    def end(
        self, job_id: str, state: JobState, *, error: JobError | None = None, result: bytes = b""
    ) -> None:
        """Ends the job, unless it has already ended."""
        ending = jobs.update().where(jobs.c.id == job_id, is_active).returning(jobs)
        with self.database.transaction() as connection:
            job = connection.execute(
                ending.values(
                    state=state,
                    finished_at=self.database.now,
                    error=error and error.model_dump_json(),
                    stored_bytes=jobs.c.stored_bytes + len(result),
                )
            ).first()
            if job is None:
                return
            connection.execute(outputs.delete().where(outputs.c.job_id == job_id))
            if result:
                connection.execute(documents.insert(), {"job_id": job_id, "name": "json", "body": result})
            seconds = job.finished_at - job.created_at
            first = {"kind": job.kind, "state": state, "jobs": 1, "seconds": seconds}
            connection.execute(
                self.database.upsert(
                    totals, first, jobs=totals.c.jobs + 1, seconds=totals.c.seconds + seconds
                )
            )
        self.datasets.release(job_id)
        self.wake_ups.announce_end(job_id)
        log.info("job ended", job=job_id, kind=job.kind, state=state, seconds=round(seconds, 3))
        if state != "succeeded":
            self.queue.drop_waiting(job_id)

    def document(self, job_id: str, name: str) -> bytes | None:
        with self.database.transaction() as connection:
            body: bytes | None = connection.scalar(
                sa.select(documents.c.body).filter_by(job_id=job_id, name=name)
            )
        return body
