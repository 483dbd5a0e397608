"""The durable record of a job's chunks. Every change first locks the job's row, and is safe to repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from stability_bounds.core.version import VERSION
from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.chunks.queue import successors
from stability_bounds.server.jobs.status import estimate_seconds_left, partial_chunks
from stability_bounds.server.jobs.tables import attempts, is_active, jobs, outputs
from stability_bounds.server.jobs.workspace import Stopped

_IS_OURS = is_active & (jobs.c.version == VERSION)
# Building a statement takes longer than running it, so those that every chunk needs are built once.
_THE_JOB = (jobs.c.id == sa.bindparam("job")) & _IS_OURS
_JOB = jobs.select().where(_THE_JOB)
_UPDATE = jobs.update().where(_THE_JOB).returning(jobs)
_LOCK = _UPDATE.values(state=jobs.c.state)
_THE_OUTPUT = (outputs.c.job_id == sa.bindparam("job")) & (outputs.c.chunk == sa.bindparam("index"))
_OUTPUT, _IS_STORED = sa.select(outputs.c.body).where(_THE_OUTPUT), sa.select(sa.exists().where(_THE_OUTPUT))


@dataclass(frozen=True)
class Start:
    is_stored: bool
    """Whether an earlier run has stored the chunk's output."""
    starts: int = 1
    crashes: int = 0


@dataclass(frozen=True)
class Checkpoints:
    """One job's checkpoints. Each method raises Stopped once the job has ended or passed to another version."""

    backend: Backend
    job_id: str

    def job(self) -> sa.Row[Any]:
        with self.backend.database.transaction() as connection:
            return self._one(connection, _JOB)

    def begin(self, index: int, worker: str) -> Start:
        database = self.backend.database
        with database.transaction() as connection:
            started_at = sa.func.coalesce(jobs.c.started_at, database.now)
            job = self._one(connection, _UPDATE.values(state="running", started_at=started_at))
            stored = self._is_stored(connection, index)
            again = self._attempt(index).values(worker=worker, starts=attempts.c.starts + 1)
            if tally := connection.execute(again.returning(attempts.c.starts, attempts.c.crashes)).first():
                return Start(stored, tally.starts, tally.crashes)
            if not stored:
                first = {"worker": worker, "starts": 1, "crashes": 0, "fraction": 0.0}
                connection.execute(attempts.insert(), {"job_id": self.job_id, "chunk": index} | first)
                for child in successors(index, job.chunks):
                    self.backend.queue.add(connection, job, child)
        if successors(index, job.chunks):
            self.backend.wake_ups.send()
        return Start(stored)

    def enqueue_unfinished(self) -> None:
        """Enqueues again each chunk that has been enqueued before and has not finished."""
        with self.backend.database.transaction() as connection:
            job = self._one(connection, _LOCK)
            stored, running = (
                set(connection.scalars(sa.select(table.c.chunk).filter_by(job_id=self.job_id)))
                for table in (outputs, attempts)
            )
            enqueued = {
                child for parent in {-1} | stored | running for child in successors(parent, job.chunks)
            }
            for index in (enqueued - stored) | running:
                self.backend.queue.add(connection, job, index)

    def report(self, index: int, fraction: float) -> None:
        with self.backend.database.transaction() as connection:
            job = self._one(connection, _LOCK)
            if not self._is_stored(connection, index):
                behind = self._attempt(index).where(attempts.c.fraction < fraction)
                connection.execute(behind.values(fraction=fraction))
                self._note_time_left(connection, job)

    def store(self, index: int, output: bytes) -> None:
        with self.backend.database.transaction() as connection:
            done = self._one(connection, _LOCK).chunks_done
            if self._is_stored(connection, index):
                return
            connection.execute(outputs.insert(), {"job_id": self.job_id, "chunk": index, "body": output})
            job = self._one(connection, _UPDATE, chunks_done=done + 1)
            if job.chunks_done < job.chunks:
                connection.execute(attempts.delete().filter_by(job_id=self.job_id, chunk=index))
                self._note_time_left(connection, job)
            else:  # the last chunk goes on to merge, and its starts go on counting
                connection.execute(self._attempt(index).values(fraction=0.0))

    def merges(self, index: int) -> bool:
        """Says whether this chunk, whose output is stored, was the last to finish."""
        with self.backend.database.transaction() as connection:
            still_open = sa.select(attempts.c.chunk).filter_by(job_id=self.job_id, chunk=index)
            return connection.scalar(still_open) is not None

    def outputs(self, chunks: int) -> Iterator[bytes]:
        for index in range(chunks):
            with self.backend.database.transaction() as connection:
                body = self._one(connection, _OUTPUT, index=index).body
            yield body

    def _note_time_left(self, connection: sa.Connection, job: sa.Row[Any]) -> None:
        standing = sa.select(partial_chunks, self.backend.database.now).where(jobs.c.id == self.job_id)
        estimate = estimate_seconds_left(job, *connection.execute(standing).one())
        if estimate is not None and (job.least_seconds_left is None or estimate < job.least_seconds_left):
            self._one(connection, _UPDATE, least_seconds_left=estimate)

    def _attempt(self, index: int) -> sa.Update:
        return attempts.update().filter_by(job_id=self.job_id, chunk=index)

    def _is_stored(self, connection: sa.Connection, index: int) -> bool:
        return bool(self._one(connection, _IS_STORED, index=index)[0])

    def _one(self, connection: sa.Connection, statement: sa.Executable, **values: Any) -> sa.Row[Any]:
        if (row := connection.execute(statement, {"job": self.job_id} | values).first()) is None:
            raise Stopped
        return row
