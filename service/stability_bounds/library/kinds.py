"""The kinds of job, found in their packages, and the type of each one's result."""

from typing import Any

from stability_bounds import certification, simulation
from stability_bounds.core.discovery import declared_in
from stability_bounds.library.result_types import kind_of, result_type
from stability_bounds.work.job import Job

KINDS: dict[str, type[Job[Any]]] = {
    kind_of(job_type): job_type
    for package in (simulation, certification)
    for job_type in declared_in(package, Job)
    if "kind" in job_type.model_fields
}
RESULT_TYPES = {kind: result_type(job_type) for kind, job_type in KINDS.items()}
globals().update({result.__name__: result for result in RESULT_TYPES.values()})  # where pickle looks
