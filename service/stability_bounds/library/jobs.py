"""The work that the service runs as jobs, run in the caller's process instead."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import Field, create_model

from stability_bounds.core.errors import InputError
from stability_bounds.core.version import VERSION
from stability_bounds.library.keywords import request_of
from stability_bounds.library.tables import table_of
from stability_bounds.tables.source import TableLike
from stability_bounds.work.job import Job, Outcome
from stability_bounds.work.local import run_locally

TABLE_ID = "table"  # stands in the request where an upload's id would

_RESULT_TYPES: dict[type[Job[Any]], type[Outcome]] = {}


def kind_of(job_type: type[Job[Any]]) -> str:
    return str(get_args(job_type.model_fields["kind"].annotation)[0])


def result_type(job_type: type[Job[Any]]) -> type[Outcome]:
    """What a job found, with its request and version. Pickle needs one class, even if two threads build it."""
    return _RESULT_TYPES.get(job_type) or _RESULT_TYPES.setdefault(job_type, _new_result_type(job_type))


def _new_result_type(job_type: type[Job[Any]]) -> type[Outcome]:
    tag: Any = job_type.model_fields["kind"].annotation
    return create_model(
        f"{kind_of(job_type).title().replace('-', '')}JobResult",
        __base__=job_type.outcome_type,
        __doc__=job_type.outcome_type.__doc__,
        __module__=f"{__package__}.kinds",
        kind=(tag, ...),
        request=(job_type, Field(description="The request, with its defaults filled in.")),
        seed=(int, ...),
        version=(str, Field(description="The version of the service that ran the job.")),
    )


def run_job(
    job_type: type[Job[Any]],
    request: dict[str, Any],
    table: TableLike | None,
    reading: Mapping[str, Any] | None,
) -> Any:
    if table is not None:
        request = request | {"data": {**request.get("data", {}), "dataset": TABLE_ID}}
    job = request_of(job_type, request | {"kind": (kind := kind_of(job_type))})
    if table is None and job.datasets:
        raise InputError(
            "there are no uploads here: pass the table itself as the first argument", "/data/dataset"
        )
    tables = {} if table is None else {TABLE_ID: table_of(table, reading)}
    origin: dict[str, Any] = {"kind": kind, "request": job, "seed": job.seed, "version": VERSION}
    return result_type(job_type).model_construct(**dict(run_locally(job, tables)), **origin)
