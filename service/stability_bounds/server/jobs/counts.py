"""Counts of jobs and workers over all owners and machines, for operators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from stability_bounds.server.jobs.store import JobStore
from stability_bounds.server.jobs.tables import (
    ACTIVE_STATES,
    LOCK_SUBMISSIONS,
    is_active,
    jobs,
    totals,
    workers,
)


@dataclass(frozen=True)
class JobCounts:
    workers: int
    unfinished: dict[str, int]
    """By state."""
    ended: Sequence[sa.Row[Any]]
    """Rows of `totals`."""


def check_writable(store: JobStore) -> None:
    """Takes SQLite's write lock, and fails on a read-only PostgreSQL, but writes nothing."""
    with store.backend.database.transaction() as connection:
        connection.execute(LOCK_SUBMISSIONS.where(sa.false()))


def count_jobs(store: JobStore) -> JobCounts:
    database = store.backend.database
    with database.transaction() as connection:
        by_state = sa.select(jobs.c.state, sa.func.count()).where(is_active).group_by(jobs.c.state)
        return JobCounts(
            workers=connection.scalar(sa.select(sa.func.count()).where(workers.c.alive_until > database.now))
            or 0,
            unfinished=dict.fromkeys(ACTIVE_STATES, 0) | dict(connection.execute(by_state).all()),
            ended=connection.execute(totals.select()).all(),
        )
