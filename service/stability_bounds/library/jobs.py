"""The work that the service runs as jobs, run in the caller's process instead."""

from collections.abc import Mapping
from typing import Any

from stability_bounds.core.errors import InputError
from stability_bounds.core.version import VERSION
from stability_bounds.library.keywords import request_of
from stability_bounds.library.result_types import kind_of, result_type
from stability_bounds.library.tables import table_of
from stability_bounds.tables.source import TableLike
from stability_bounds.work.job import Job
from stability_bounds.work.local import run_locally

TABLE_ID = "table"  # stands in the request where an upload's id would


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
