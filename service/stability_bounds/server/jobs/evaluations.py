"""Evaluations in the jobs' database, under the jobs' limits on bytes and age."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from pydantic import ValidationError

from stability_bounds.core.errors import InputError, NotFound, ServiceError
from stability_bounds.core.model import Model
from stability_bounds.evaluation.answer import Evaluation
from stability_bounds.evaluation.findings import Candidate, Comparison, EvaluatedFile, MetricInterval, Verdict
from stability_bounds.evaluation.reuse import Try
from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.tables import LOCK_SUBMISSIONS, evaluation_tries, evaluations

_OWNER = sa.bindparam("owner", type_=sa.Text)
_NEXT_NUMBER = sa.select(sa.func.coalesce(sa.func.max(evaluations.c.number), 0) + 1)
_INSERT = evaluations.insert().values(
    number=_NEXT_NUMBER.filter_by(owner=sa.bindparam("of", type_=sa.Text)).scalar_subquery()
)
_QUESTION = evaluation_tries.c.question
_ASKED = (
    sa.select(_QUESTION)
    .distinct()
    .filter_by(owner=_OWNER)
    .where(evaluation_tries.c.fingerprint.in_(sa.bindparam("keys")))
)
_OTHERS = sa.select(sa.func.count()).select_from(
    _ASKED.where(_QUESTION.not_in(sa.bindparam("own"))).subquery()
)


@cache
def _insert_tries(insert: Any) -> Any:
    """Building a statement takes longer than running it."""
    return insert(evaluation_tries).on_conflict_do_nothing()


class _Record(Model):
    id: str
    name: str | None
    created_at: datetime
    guarantee: Literal["high_probability", "estimate"]
    passed: bool
    rows: int
    dataset: str | None
    """The upload that it read, which may since have been deleted."""
    earlier_evaluations: int
    """How many other questions you had asked of the same rows before it, deleted ones included."""


class EvaluationEntry(_Record):
    """An evaluation in a list."""

    files: list[EvaluatedFile]
    headline: str
    """The comparison's verdict, the choice, or else the first interval."""
    metrics: list[MetricInterval]
    """The few intervals that its statement gives."""
    verdict: Verdict | None
    """The gate's, if it has requirements."""
    comparison: list[Comparison]
    chosen: Candidate | None


class StoredEvaluation(Evaluation, _Record):
    """Intervals on a model's metrics that all hold together, and the verdict of any requirements."""

    def entry(self) -> EvaluationEntry:
        derived = {"headline": self.headline(), "metrics": self.headline_metrics(), "verdict": self.outcome()}
        return EvaluationEntry(
            **{name: getattr(self, name) for name in EvaluationEntry.model_fields} | derived
        )


class EvaluationPage(Model):
    evaluations: list[EvaluationEntry]
    next_cursor: str | None


class Retry(NamedTuple):
    """How a request that comes again is recognised."""

    idempotency_key: str
    request_sha256: str


class EvaluationStore:
    """One owner's evaluations. Every method blocks."""

    def __init__(self, backend: Backend, owner: str) -> None:
        self._backend, self._database, self._owner = backend, backend.database, owner

    def add(
        self, evaluation: Evaluation, dataset: str | None, this: Try, retry: Retry | None
    ) -> tuple[str, bytes]:
        """Stores the answer with any cautions about earlier tries, and gives its id and its document."""
        stored_bytes, owner = self._backend.datasets.stored_bytes(), {"owner": self._owner}
        with self._database.transaction() as connection:
            stored_bytes += connection.execute(LOCK_SUBMISSIONS).scalar_one()
            if retry and (first := self._replay(connection, retry)):
                return first
            others = (
                connection.scalar(_OTHERS, owner | {"keys": this.fingerprints, "own": this.questions}) or 0
            )
            sizes = connection.scalars(_ASKED, owner | {"keys": this.names}).all() if this.names else []
            stored = StoredEvaluation(
                **(dict(evaluation) | {"notes": [*this.cautions(others, sizes), *evaluation.notes]}),
                id=secrets.token_hex(12),
                created_at=datetime.now(UTC),
                dataset=dataset,
                earlier_evaluations=others,
            )
            body, entry = stored.model_dump_json().encode(), stored.entry().model_dump_json().encode()
            self._backend.check_room(stored_bytes + len(body) + len(entry))
            row = {
                "id": stored.id,
                "name": stored.name,
                "created_at": stored.created_at.timestamp(),
                "stored_bytes": len(body) + len(entry),
                "entry": entry,
                "body": body,
            }
            connection.execute(
                _INSERT, owner | row | {"of": self._owner} | (retry._asdict() if retry else {})
            )
            connection.execute(
                _insert_tries(self._database.insert), [owner | record for record in this.records()]
            )
        return stored.id, body

    def replay(self, retry: Retry) -> tuple[str, bytes] | None:
        with self._database.transaction() as connection:
            return self._replay(connection, retry)

    def _replay(self, connection: sa.Connection, retry: Retry) -> tuple[str, bytes] | None:
        query = evaluations.select().filter_by(owner=self._owner, idempotency_key=retry.idempotency_key)
        if (row := connection.execute(query).first()) and row.request_sha256 != retry.request_sha256:
            raise InputError(
                f"This key was used for a different request, evaluation {row.id}.", "/Idempotency-Key"
            )
        return (row.id, row.body) if row else None

    def page(self, limit: int, cursor: str | None, name: str | None) -> EvaluationPage:
        query = sa.select(evaluations.c.id, evaluations.c.number, evaluations.c.entry).filter_by(
            owner=self._owner
        )
        if cursor is not None:
            query = query.where(evaluations.c.number < int(cursor))
        if name is not None:
            query = query.where(evaluations.c.name == name)
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(evaluations.c.number.desc()).limit(limit + 1)).all()
        return EvaluationPage(
            evaluations=[self._entry(row) for row in rows[:limit]],
            next_cursor=str(rows[limit - 1].number) if len(rows) > limit else None,
        )

    def _entry(self, row: Any) -> EvaluationEntry:
        with suppress(ValidationError):  # version 0.2.0 kept less in the list, and no file's name
            return EvaluationEntry.model_validate_json(row.entry)
        stored, name = StoredEvaluation.model_validate_json(self.document(row.id)), None
        with suppress(ServiceError):
            name = self._backend.datasets.entry(self._owner, stored.dataset or "").name
        return stored.entry().model_copy(
            update={"files": [EvaluatedFile(name=name, sha256=stored.data_sha256)]}
        )

    def document(self, evaluation_id: str) -> bytes:
        """Gives the answer, as it was first given."""
        return bytes(self._one(sa.select(evaluations.c.body), evaluation_id))

    def delete(self, evaluation_id: str) -> None:
        """Keeps the record that its rows were used, since deleting it does not undo having looked."""
        deletion = evaluations.delete().returning(evaluations.c.id)
        self._database.freeing_room(lambda: self._one(deletion, evaluation_id))

    def _one(self, statement: Any, evaluation_id: str) -> Any:
        if evaluation_id.isalnum():  # PostgreSQL refuses to compare text that holds a NUL
            with self._database.transaction() as connection:
                if found := connection.scalar(statement.filter_by(id=evaluation_id, owner=self._owner)):
                    return found
        raise NotFound("There is no evaluation with this id.")
