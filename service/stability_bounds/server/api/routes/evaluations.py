"""Bounds on any model's metrics, their reports, and the rows that a test needs."""

import hashlib
from typing import Annotated, Any, Self

from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field, model_validator

from stability_bounds.core.errors import blaming
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import Model, Name
from stability_bounds.evaluation.evaluate import evaluate
from stability_bounds.evaluation.planner import EvaluationPlan, EvaluationPlanRequest, plan_evaluation
from stability_bounds.evaluation.report.page import CONTENT_SECURITY_POLICY, html_report
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.evaluation.reuse import Try
from stability_bounds.evaluation.selection import select_rows
from stability_bounds.server.api.access import Owner
from stability_bounds.server.api.routes.datasets import Store
from stability_bounds.server.api.routes.jobs import Cursor, IdempotencyKey, Limit
from stability_bounds.server.jobs.evaluations import EvaluationPage, EvaluationStore, Retry, StoredEvaluation
from stability_bounds.server.jobs.kinds import request_document
from stability_bounds.tables.encoding.source import LabelValue
from stability_bounds.tables.source import load_table

router = APIRouter(prefix="/v1/evaluations", tags=["evaluations"])

_EXAMPLE: dict[str, Any] = {
    "name": "churn v7",
    "data": {"columns": {"churned": [1, 0, 0, 1, 0, 1], "p": [0.9, 0.2, 0.6, 0.7, 0.1, 0.4]}},
    "label": "churned",
    "model": {"score": "p"},
    "held_out": True,
    "require": [{"metric": "recall", "at_least": 0.8}],
}


class EvaluationData(Model):
    """The rows. Give one of `dataset` and `columns`."""

    dataset: str | None = None
    """The id of an upload."""
    columns: (
        dict[str, Annotated[list[LabelValue | None], Field(max_length=LIST_LENGTH, fail_fast=True)]] | None
    ) = None
    """Equally long lists, by name. Null is a missing cell. They are not stored."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.dataset is None) == (self.columns is None):
            raise ValueError("give exactly one of `dataset` and `columns`")
        return self


class EvaluationRequest(EvaluationOptions):
    """A model's outputs on held-out rows, and what to bound."""

    data: EvaluationData


async def _evaluations(request: Request, owner: Owner) -> EvaluationStore:
    return EvaluationStore(request.app.state.jobs.store.backend, owner)


Evaluations = Annotated[EvaluationStore, Depends(_evaluations)]
EvaluationId = Annotated[str, Path(alias="id", examples=["8d1e4b7a90c2f35e6a17b4c0"])]


@router.post("", status_code=201, response_model=StoredEvaluation)
async def create_evaluation(  # which blocks only its runner, and so needs no thread
    body: Annotated[EvaluationRequest, Body(examples=[_EXAMPLE])],
    owner: Owner,
    datasets: Store,
    evaluations: Evaluations,
    request: Request,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Bounds a model's metrics, compares it with a baseline, judges any requirements, and stores the answer."""
    retry = None
    if idempotency_key:
        retry = Retry(
            idempotency_key, hashlib.sha256(request_document(body, exclude_defaults=True)).hexdigest()
        )
    if not retry or not (stored := evaluations.replay(retry)):
        named = [one for one in (body.data.dataset, *body.datasets) if one is not None]
        uploads = {one: datasets.entry(owner, one) for one in named}
        tables = {one: datasets.table(owner, one) for one in uploads}
        names: dict[str | None, str | None] = {
            one: entry.name or entry.file_name for one, entry in uploads.items()
        }
        names[None] = names.get(body.data.dataset)
        with blaming("/data/columns"):
            table = load_table(
                tables.get(body.data.dataset or "", body.data.columns), limits=request.app.state.limits
            )
        evaluation = evaluate(selection := select_rows(body, table, tables), names)
        this = Try.of(selection, [body.name, names[None]])
        stored = evaluations.add(evaluation, body.data.dataset, this, retry)
    return Response(stored[1], 201, {"Location": f"{router.prefix}/{stored[0]}"}, "application/json")


@router.post("/plan", name="plan_evaluation", response_model_exclude_none=True)
def plan(body: EvaluationPlanRequest) -> EvaluationPlan:
    """Says how many labelled rows a test needs, for a metric to be shown to meet its target."""
    return plan_evaluation(body)


@router.get("")
def list_evaluations(
    evaluations: Evaluations,
    limit: Limit = 50,
    cursor: Cursor = None,
    name: Annotated[Name | None, Query(description="Only the evaluations with this name.")] = None,
) -> EvaluationPage:
    """Lists your evaluations, newest first."""
    return evaluations.page(limit, cursor, name)


@router.get("/{id}", response_model=StoredEvaluation)
def get_evaluation(evaluation_id: EvaluationId, evaluations: Evaluations) -> Response:
    """Gives an evaluation's answer again, even if its dataset has been deleted."""
    return Response(evaluations.document(evaluation_id), media_type="application/json")


@router.get("/{id}/report", response_class=HTMLResponse)
def get_evaluation_report(evaluation_id: EvaluationId, evaluations: Evaluations) -> HTMLResponse:
    """Gives one self-contained, printable page for someone who was not there."""
    stored = StoredEvaluation.model_validate_json(evaluations.document(evaluation_id))
    page = html_report(stored, stored.created_at, stored.id, stored.earlier_evaluations)
    return HTMLResponse(page, headers={"Content-Security-Policy": CONTENT_SECURITY_POLICY})


@router.delete("/{id}", status_code=204)
def delete_evaluation(evaluation_id: EvaluationId, evaluations: Evaluations) -> None:
    """Deletes an evaluation. Later ones on the same rows still count it."""
    evaluations.delete(evaluation_id)
