"""Finds jobs that nothing would advance, and gets them going again. Each step is safe to run twice."""

import re
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
import structlog
from dbos import DBOS
from pydantic import ValidationError

from stability_bounds.core.errors import Conflict, ServiceError
from stability_bounds.core.version import VERSION
from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.chunks.checkpoints import Checkpoints
from stability_bounds.server.jobs.chunks.queue import plan_for
from stability_bounds.server.jobs.chunks.run import OUTAGES, job_error
from stability_bounds.server.jobs.kinds import parse_request
from stability_bounds.server.jobs.tables import attempts, is_active, jobs, outputs, workers
from stability_bounds.server.jobs.workspace import JobWorkspace, Stopped

_FIRST_VERSION = "0.1.0"  # its workers did not record their version
_ROLLBACK_SECONDS = 600

log = structlog.get_logger()


class Recovery:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._database = backend.database
        self._is_alive = workers.c.alive_until > self._database.now
        self._not_started: set[str] = set()
        self._unserved_since: dict[str, float] = {}

    def free_claims(self, worker_id: str, running: Collection[str]) -> None:
        """Puts back the workflows of silent workers, and those that this one took and never started."""
        claims = self._backend.queue.claims()  # read first: a worker beats before it takes work
        with self._database.transaction() as connection:
            alive = connection.scalars(sa.select(workers.c.id).where(self._is_alive)).all()
        if dead := sorted(set(claims.values()).difference(alive, [worker_id])):
            log.warning("recovering chunks", workers=dead)
            with self._database.guarded():
                DBOS.recover_workflows(dead)
        idle = {
            workflow for workflow, worker in claims.items() if worker == worker_id and workflow not in running
        }
        if stuck := sorted(idle & self._not_started):  # seen twice, so it is not just about to start
            log.warning("recovering chunks", workflows=stuck)
            self._backend.queue.put_back(stuck)
        self._not_started = idle.difference(stuck)

    def enqueue_lost_chunks(self) -> None:
        """An unfinished job always has a workflow, unless one failed in DBOS's own code or was not restored."""
        with self._database.transaction() as connection:
            active = connection.scalars(
                sa.select(jobs.c.id).where(is_active, jobs.c.version == VERSION)
            ).all()
        for job_id in set(active) - self._backend.queue.jobs_with_workflows() if active else ():
            with suppress(Stopped):
                Checkpoints(self._backend, job_id).enqueue_unfinished()
                log.warning("recovering chunks", job=job_id)

    def take_over_other_versions(self) -> None:
        """Starts again each job whose version has no worker left.

        A later version's workers may be about to start, so their jobs are taken only after a long wait.
        """
        served = sa.select(sa.func.coalesce(workers.c.version, _FIRST_VERSION)).where(self._is_alive)
        unserved = jobs.select().where(is_active, jobs.c.version != VERSION, jobs.c.version.not_in(served))
        with self._database.transaction() as connection:
            found = connection.execute(unserved.order_by(jobs.c.created_at)).all()
        now = time.monotonic()
        self._unserved_since = {job.version: self._unserved_since.get(job.version, now) for job in found}
        for job in found:
            is_older = _numbers(job.version) < _numbers(VERSION)
            if is_older or now - self._unserved_since[job.version] >= _ROLLBACK_SECONDS:
                try:
                    self._restart(job)
                except OUTAGES:
                    raise
                except Exception as error:
                    if not isinstance(error, ServiceError):
                        log.exception("restart failed", job=job.id)
                    self._backend.end(job.id, "failed", error=job_error(error))

    def _restart(self, job: sa.Row[Any]) -> None:
        """Chunks of two versions must not be mixed, so all that the job has computed is dropped."""
        if (document := self._backend.document(job.id, "request")) is None:
            return
        try:
            request = parse_request(document)
        except ValidationError:
            raise Conflict(
                f"The job was accepted by version {job.version}, and version {VERSION} cannot read its request. "
                "Submit it again."
            ) from None
        cost = request.cost(JobWorkspace(self._backend, job.owner, job.number))
        unchanged = jobs.update().where(jobs.c.id == job.id, jobs.c.version == job.version, is_active)
        with self._database.transaction() as connection:
            restart = unchanged.values(**plan_for(cost), started_at=None, least_seconds_left=None).returning(
                jobs
            )
            if (restarted := connection.execute(restart).first()) is None:
                return
            for table in (outputs, attempts):
                connection.execute(table.delete().filter_by(job_id=job.id))
            self._backend.queue.add_first(connection, restarted)
        self._backend.wake_ups.send()
        log.info("job restarted", job=job.id, earlier_version=job.version)
        self._backend.queue.drop_other_versions(job.id)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
