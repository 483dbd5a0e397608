"""What callers do with their jobs: submit, read, list, cancel and delete."""

import secrets
from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa
import structlog
from pydantic import ValidationError

from stability_bounds.core.csv_output import to_csv
from stability_bounds.core.errors import Conflict, InputError, LimitExceeded, NotFound, QueueFull, StorageFull
from stability_bounds.library.result_types import kind_of
from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.chunks.queue import plan_for
from stability_bounds.server.jobs.kinds import JobRequest, parse_outcome, parse_request, request_document
from stability_bounds.server.jobs.status import JobPage, JobStatus, partial_chunks, status_of
from stability_bounds.server.jobs.tables import (
    ACTIVE_STATES,
    LOCK_SUBMISSIONS,
    dataset_uses,
    documents,
    is_active,
    jobs,
    totals,
    workers,
)
from stability_bounds.server.jobs.workspace import JobWorkspace
from stability_bounds.work.job import Cost, Outcome

ResultFormat = Literal["json", "csv"]

_OWNER = sa.bindparam("owner", type_=sa.Text)
_STANDING = sa.select(
    # `|| ''` keeps SQLite on the index by state: an owner's finished jobs are many.
    sa.select(sa.func.count()).where(is_active, jobs.c.owner + "" == _OWNER).scalar_subquery(),
    *(
        sa.select(sa.func.max(one.c.number)).filter_by(owner=_OWNER).scalar_subquery()
        for one in (jobs, dataset_uses)
    ),
)

log = structlog.get_logger()


class JobStore:
    """The jobs of all owners. Every method blocks, and sees only one owner's."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._database = backend.database
        self._limits = backend.limits
        self._statuses = sa.select(jobs, partial_chunks.label("partial"), self._database.now.label("now"))
        self._status = self._statuses.where(
            jobs.c.id == sa.bindparam("id"), jobs.c.owner == sa.bindparam("owner")
        )

    def submit(self, owner: str, job: JobRequest, idempotency_key: str | None = None) -> JobStatus:
        request = request_document(job)
        with self._database.transaction() as connection:
            if earlier := self._replay(connection, owner, idempotency_key, request):
                return earlier
        job_id = secrets.token_hex(12)
        identity = {"id": job_id, "owner": owner, "idempotency_key": idempotency_key}
        cost = self._checked_cost(owner, job)  # the slow part, in which a submission may be stopped
        try:
            for dataset_id in job.datasets:
                self.backend.datasets.pin(owner, dataset_id, job_id)
            stored_bytes = self.backend.datasets.stored_bytes() + len(request)
            with self._database.transaction() as connection:
                stored_bytes += connection.execute(LOCK_SUBMISSIONS).scalar_one()
                if (status := self._replay(connection, owner, idempotency_key, request)) is None:
                    number = self._next_number(connection, owner)
                    self.backend.check_room(stored_bytes)
                    self._insert(connection, identity | {"number": number}, job, request, cost)
                    status = status_of(self._row(connection, owner, job_id))
        # After a database error the job may exist all the same, so its pins are left to the sweep.
        except (InputError, NotFound, Conflict, QueueFull, StorageFull):
            self.backend.datasets.release(job_id)
            raise
        if status.id == job_id:
            self.backend.wake_ups.send()
            log.info("job accepted", job=job_id, kind=status.kind, chunks=cost.chunks)
        else:
            self.backend.datasets.release(job_id)
        return status

    def status(self, owner: str, job_id: str) -> JobStatus:
        with self._database.transaction() as connection:
            status = status_of(self._row(connection, owner, job_id))
        if status.is_finished:
            # Whoever has seen the end may delete the dataset, even if the worker has not yet unpinned it.
            self.backend.datasets.release(job_id)
        return status

    def page(
        self,
        owner: str,
        limit: int,
        cursor: str | None,
        kinds: Sequence[str] | None,
        dataset: str | None,
        **equal: Any,
    ) -> JobPage:
        """A filter that is None lets any job pass. Those in `equal` name columns."""
        query = self._statuses.where(jobs.c.owner == owner).order_by(jobs.c.number.desc()).limit(limit + 1)
        query = query.where(*(jobs.c[name] == value for name, value in equal.items() if value is not None))
        if cursor is not None:
            query = query.where(jobs.c.number < int(cursor))
        if kinds is not None:
            query = query.where(jobs.c.kind.in_(kinds))
        if dataset is not None:
            uses = sa.select(dataset_uses.c.job_id).filter_by(
                owner=owner, file_sha256=self._file(owner, dataset)
            )
            query = query.where(jobs.c.id.in_(uses))
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        return JobPage(
            jobs=[status_of(row) for row in rows[:limit]],
            next_cursor=str(rows[limit - 1].number) if len(rows) > limit else None,
        )

    def counts(self) -> tuple[int, dict[str, int], Sequence[Any]]:
        """Counts, over all owners, the live workers, the unfinished jobs by state, and the ended ones."""
        by_state = sa.select(jobs.c.state, sa.func.count()).where(is_active).group_by(jobs.c.state)
        with self._database.transaction() as connection:
            return (
                connection.scalar(
                    sa.select(sa.func.count()).where(workers.c.alive_until > self._database.now)
                )
                or 0,
                dict.fromkeys(ACTIVE_STATES, 0) | dict(connection.execute(by_state).all()),
                connection.execute(totals.select()).all(),
            )

    def check_writable(self) -> None:
        """Takes SQLite's write lock, and fails on a read-only PostgreSQL, but writes nothing."""
        with self._database.transaction() as connection:
            connection.execute(LOCK_SUBMISSIONS.where(sa.false()))

    def _file(self, owner: str, dataset_id: str) -> str:
        return self.backend.datasets.entry(owner, dataset_id).sha256

    def request(self, owner: str, job_id: str) -> bytes:
        return self._document(self.status(owner, job_id).id, "request")

    def result(self, owner: str, job_id: str, form: ResultFormat) -> bytes:
        status = self.status(owner, job_id)
        if form == "json":
            return self._result(status)
        stored = self.backend.document(job_id, "csv")  # which versions up to 0.2.0 kept
        return stored or to_csv(self.outcome(owner, job_id).records()).encode()

    def outcome(self, owner: str, job_id: str) -> Outcome:
        status = self.status(owner, job_id)
        try:
            return parse_outcome(status.kind, self._result(status))
        except (KeyError, ValidationError):
            raise Conflict(
                "Another version of the service made this result. It can be downloaded, but to use it here, "
                "submit its request again."
            ) from None

    def cancel(self, owner: str, job_id: str) -> JobStatus:
        if not self.status(owner, job_id).is_finished:
            self.backend.end(job_id, "canceled")
        status = self.status(owner, job_id)
        if status.state != "canceled":
            raise Conflict(f"The job has already {status.state}.")
        return status

    def delete(self, owner: str, job_id: str) -> None:
        self._database.freeing_room(lambda: self._delete(owner, job_id))

    def _delete(self, owner: str, job_id: str) -> None:
        if not self.status(owner, job_id).is_finished:
            self.backend.end(job_id, "canceled")
        with self._database.transaction() as connection:
            connection.execute(jobs.delete().where(jobs.c.id == job_id))

    def _result(self, status: JobStatus) -> bytes:
        if status.error:
            raise Conflict(f"The job failed, and has no result. {status.error.detail}")
        if status.state != "succeeded":
            raise Conflict(f"The job is {status.state}, and has no result.")
        return self._document(status.id, "json")

    def _document(self, job_id: str, name: str) -> bytes:
        if (body := self.backend.document(job_id, name)) is None:
            raise NotFound("The job was deleted.")
        return body

    def _row(self, connection: sa.Connection, owner: str, job_id: str) -> sa.Row[Any]:
        # PostgreSQL refuses to compare text that holds a NUL.
        if (
            not job_id.isalnum()
            or (row := connection.execute(self._status, {"id": job_id, "owner": owner}).first()) is None
        ):
            raise NotFound("There is no job with this id.")
        return row

    def _replay(
        self, connection: sa.Connection, owner: str, key: str | None, request: bytes
    ) -> JobStatus | None:
        if key is None:
            return None
        query = self._statuses.add_columns(documents.c.body).join_from(jobs, documents)
        row = connection.execute(
            query.where(jobs.c.owner == owner, jobs.c.idempotency_key == key, documents.c.name == "request")
        ).first()
        if row and not _is_same_request(row.body, request):
            raise InputError(f"This key was used for a different request, job {row.id}.", "/Idempotency-Key")
        return status_of(row) if row else None

    def _checked_cost(self, owner: str, job: JobRequest) -> Cost:
        cost = job.cost(JobWorkspace(self.backend, owner))
        if not cost.core_seconds <= self._limits.job_core_seconds:
            raise LimitExceeded(
                f"The job would take about {cost.core_seconds:.3g} core-seconds, "
                f"and the limit is {self._limits.job_core_seconds:g}."
            )
        return cost

    def _next_number(self, connection: sa.Connection, owner: str) -> int:
        """Each owner's jobs are numbered apart, since a cursor shows the number."""
        active, *last = connection.execute(_STANDING, {"owner": owner}).one()
        if active >= (most := self._limits.queued_jobs):
            raise QueueFull(f"{active} of your jobs are unfinished, and the limit is {most}.")
        return 1 + max(int(number or 0) for number in last)

    def _insert(
        self, connection: sa.Connection, identity: dict[str, Any], job: JobRequest, request: bytes, cost: Cost
    ) -> None:
        job_id, kind = identity["id"], kind_of(type(job))
        facts = {"kind": kind, "name": job.name, "stored_bytes": len(request)}
        insert = jobs.insert().values(created_at=self._database.now).returning(jobs)
        row = connection.execute(insert, identity | facts | plan_for(cost)).one()
        connection.execute(documents.insert(), {"job_id": job_id, "name": "request", "body": request})
        use = {"owner": identity["owner"], "number": identity["number"], "job_id": job_id, "kind": kind}
        for file in {self._file(identity["owner"], name) for name in job.datasets}:
            connection.execute(dataset_uses.insert(), use | {"file_sha256": file})
        self.backend.queue.add_first(connection, row)


def _is_same_request(stored: bytes, request: bytes) -> bool:
    """An earlier version may have stored it without fields that have since been added."""
    try:
        return stored == request or request_document(parse_request(stored)) == request
    except ValidationError:
        return False
