"""The type of each kind of job's result. It is built on demand, so that one kind loads no other."""

from typing import Any, get_args

from pydantic import Field, create_model

from stability_bounds.work.job import Job, Outcome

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
