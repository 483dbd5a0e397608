"""The engine's side of `work.job.Workspace`."""

from collections.abc import Sequence

import sqlalchemy as sa

from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.tables import dataset_uses
from stability_bounds.tables.table import Table


class Stopped(BaseException):
    """The job has ended. Not an Exception, so that no handler in a kind can swallow it."""


class JobWorkspace:
    """`number` is the job's place in the order of submission, and None until it is accepted."""

    def __init__(self, backend: Backend, owner: str, number: int | None = None) -> None:
        self._backend = backend
        self._owner = owner
        self._number = number
        self.fraction = 0.0
        self.stopped = False

    def table(self, dataset_id: str) -> Table:
        return self._backend.datasets.table(self._owner, dataset_id)

    def earlier_jobs(self, kind: str, dataset_id: str) -> Sequence[str]:
        file = self._backend.datasets.entry(self._owner, dataset_id).sha256
        uses = sa.select(dataset_uses.c.job_id).filter_by(owner=self._owner, file_sha256=file, kind=kind)
        if self._number is not None:
            uses = uses.where(dataset_uses.c.number < self._number)
        with self._backend.database.transaction() as connection:
            return connection.scalars(uses.order_by(dataset_uses.c.number)).all()

    def advance(self, fraction: float) -> None:
        if self.stopped:
            raise Stopped
        self.fraction = fraction
