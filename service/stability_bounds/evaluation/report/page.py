"""The HTML report. It holds all that it needs, and every text in it is escaped."""

import json
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Protocol

from stability_bounds.core.wording import confidence, rounded, spelt
from stability_bounds.evaluation.findings import JudgedRequirement, MetricInterval
from stability_bounds.evaluation.report.panels import panels_of
from stability_bounds.evaluation.request import RecordedOptions

if TYPE_CHECKING:
    from jinja2 import Template

CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Reported(Protocol):
    """An evaluation's answer. The template reads its other fields by name."""

    @property
    def request(self) -> RecordedOptions: ...

    @property
    def requirements(self) -> list[JudgedRequirement]: ...

    def intervals_by_metric(self) -> list[list[MetricInterval]]: ...


def html_report(
    evaluation: Reported, made_at: datetime, id: str | None = None, earlier: int | None = None
) -> str:
    """`earlier` counts the evaluations before it on the same rows, where there is a record of them."""
    request = evaluation.request.model_dump(mode="json", exclude_defaults=True) | {
        "delta": evaluation.request.delta
    }
    return _template().render(
        evaluation=evaluation,
        panels=panels_of(evaluation.intervals_by_metric(), evaluation.requirements),
        request=json.dumps(request, indent=2, ensure_ascii=False),
        made_at=made_at,
        id=id,
        earlier=earlier,
        policy=CONTENT_SECURITY_POLICY,
    )


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # most evaluations need no report

    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"near": rounded, "confidence": confidence, "spelt": _spelt}
    return environment.get_template("page.html")


def _spelt(message: str) -> str:
    return spelt(message, lambda name, value: f"“{name}”" if value is None else f"“{name}={value}”")
