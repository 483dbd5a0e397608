"""Requests and results of every kind of job, as types for the API and as the documents that are stored."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import orjson
from pydantic import Field, TypeAdapter
from pydantic_core import PydanticSerializationError

from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Model
from stability_bounds.core.version import VERSION
from stability_bounds.library.kinds import KINDS, RESULT_TYPES
from stability_bounds.library.result_types import kind_of
from stability_bounds.work.job import Job, Outcome

if TYPE_CHECKING:
    JobKind: TypeAlias = str
    JobRequest: TypeAlias = Job[Outcome]
    JobResult: TypeAlias = Outcome
else:
    JobKind = Literal[tuple(KINDS)]
    _BY_KIND = Field(discriminator="kind")
    JobRequest = Annotated[reduce(or_, KINDS.values()), _BY_KIND]
    JobResult = Annotated[reduce(or_, RESULT_TYPES.values()), _BY_KIND]

_REQUESTS: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def warm_up() -> None:
    for job_type in KINDS.values():
        job_type.warm_up()


def request_document(request: Model, exclude_defaults: bool = False) -> bytes:
    try:
        return request.model_dump_json(by_alias=True, exclude_defaults=exclude_defaults).encode()
    except PydanticSerializationError:
        raise InputError("The request holds half of a surrogate pair, which is not valid text.") from None


def parse_request(document: bytes) -> JobRequest:
    return _REQUESTS.validate_python(orjson.loads(document))


def result_document(job: JobRequest, outcome: Outcome) -> bytes:
    origin = {
        "kind": kind_of(type(job)),
        "request": orjson.Fragment(request_document(job)),
        "seed": job.seed,
        "version": VERSION,
    }
    return orjson.dumps(origin | outcome.model_dump(mode="json", by_alias=True))


def parse_outcome(kind: str, result: bytes) -> Outcome:
    return KINDS[kind].outcome_type.model_validate_json(result, extra="ignore")
