"""What an evaluation finds."""

from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Literal

from stability_bounds.core.chart import Axis, Chart, Series
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Cell
from stability_bounds.core.wording import confidence, rounded, rounded_down, rounded_up
from stability_bounds.evaluation import statement
from stability_bounds.evaluation.findings import (
    Candidate,
    Comparison,
    EvaluatedFile,
    EvaluationNote,
    GroupSummary,
    JudgedRequirement,
    MetricInterval,
    Verdict,
)
from stability_bounds.evaluation.report.page import html_report
from stability_bounds.evaluation.request import RecordedOptions
from stability_bounds.results import PlottedResult

_MOST_SHOWN_CANDIDATES = 12


class Evaluation(PlottedResult):
    """Intervals on a model's metrics that hold together, with any comparison, choice and gate."""

    name: str | None
    guarantee: Literal["high_probability", "estimate"]
    """An estimate, unless the request states `held_out` and, with folds, `random_folds`."""
    statement: str
    delta: float
    passed: bool
    """True only if there are requirements, and all are met: by the model, or by some candidate."""
    metrics: list[MetricInterval]
    groups: list[GroupSummary]
    requirements: list[JudgedRequirement]
    """Among candidates, those of the chosen one or, if none is eligible, of the nearest."""
    comparison: list[Comparison] = []
    candidates: list[Candidate] = []
    chosen: Candidate | None = None
    """The best of the eligible candidates on these rows."""
    reason: str | None = None
    """Why no candidate was chosen."""
    rows: int
    units: int | None
    assumptions: list[str]
    notes: list[EvaluationNote]
    data_sha256: str
    """Of the uploaded file or, for columns, of their values."""
    files: list[EvaluatedFile] = []
    """The request's table, and then those of its models."""
    request: RecordedOptions
    version: str

    def outcome(self) -> Verdict | None:
        """The gate's verdict, if there is a gate."""
        verdicts = {requirement.verdict for requirement in self.requirements}
        if not verdicts:
            return None
        return "met" if self.passed else "violated" if "violated" in verdicts else "not_shown"

    def verdict(self) -> str:
        """The gate's outcome, in one sentence."""
        count = len(self.requirements)
        if not count:
            return "No requirement was set, so there is no gate."
        if self.passed:
            return f"The gate passes: {'its requirement is' if count == 1 else f'all {count} requirements are'} met."
        if self.request.unstated:
            return f"The gate does not pass, since `{self.request.unstated}` was not stated."
        verdicts = [requirement.verdict for requirement in self.requirements]
        failures = [
            f"{failed} {'is' if failed == 1 else 'are'} {verdict.replace('_', ' ')}"
            for verdict in ("violated", "not_shown")
            if (failed := verdicts.count(verdict))
        ]
        return f"The gate does not pass: of {count} requirement{'s' * (count > 1)}, {' and '.join(failures)}."

    def headline(self) -> str:
        """The comparison's verdict, the choice, or else the first interval."""
        if self.comparison:
            return statement.on_comparison(self.request, self.comparison, self.files)
        if self.candidates:
            return statement.on_choice(self.request, self.candidates, self.chosen, self.reason)
        return statement.capitalised(statement.claim(self.headline_metrics()[0])) + "."

    def headline_metrics(self) -> list[MetricInterval]:
        """The few intervals that the statement gives."""
        return statement.stated_intervals(self.metrics, self.chosen, self.requirements)

    def shown_intervals(self) -> list[MetricInterval]:
        """All of them, but of many candidates only those of the one that the statement is about."""
        if len(self.candidates) <= _MOST_SHOWN_CANDIDATES:
            return self.metrics
        featured = self.headline_metrics()[0].of
        return [interval for interval in self.metrics if interval.of == featured]

    def sentence(self) -> str:
        unmet = [requirement.detail for requirement in self.requirements if requirement.verdict != "met"]
        return (
            "\n".join([f"{self.statement} {self.verdict()}", *unmet]) if self.requirements else self.statement
        )

    def records(self) -> list[dict[str, Cell]]:
        records = [interval.model_dump(exclude={"note", "pooled"}) for interval in self.metrics]
        for record, interval in zip(records, self.metrics, strict=True):
            if interval.clipped is None:
                del record["clipped"], record["observed_unclipped"]
            record.update({f"pooled_{name}": value for name, value in interval.pooled or ()})
        return records

    def shown_records(self) -> list[dict[str, Cell]]:
        """With each end rounded outwards."""
        has_several = len(self.request.evaluated) > 1
        return [
            {
                "metric": one.metric,
                "of": one.of if has_several else None,
                "rows": one.group_name(),
                "observed": "none" if one.observed is None else rounded(one.observed),
                "lower": rounded_down(one.lower),
                "upper": rounded_up(one.upper),
                "pooled estimate": None if one.pooled is None else one.pooled.span(),
                "note": one.note and "wide",
            }
            for intervals in self.intervals_by_metric()
            for one in intervals
        ]

    def cited(self) -> list[str]:
        return ["test-set", "test-set-mean"]

    def save_report(self, path: str | PathLike[str]) -> None:
        """Writes one self-contained, printable HTML page."""
        if Path(path).suffix.lower() == ".pdf":
            raise InputError("the report is a web page: name it .html, and print it to PDF from a browser")
        Path(path).write_text(html_report(self, datetime.now(UTC)), encoding="utf-8")

    def intervals_by_metric(self) -> list[list[MetricInterval]]:
        """The shown intervals that share an axis: each metric's, and then its difference's."""
        axes: dict[str, list[MetricInterval]] = {}
        for interval in self.shown_intervals():
            axes.setdefault(interval.title(), []).append(interval)
        return list(axes.values())

    def charts(self) -> list[Chart]:
        return [self._chart(intervals) for intervals in self.intervals_by_metric()]

    def _chart(self, intervals: list[MetricInterval]) -> Chart:
        names = [
            one.group_name() + f", {one.of}" * (one.of not in ("model", "difference")) for one in intervals
        ]
        positions = [float(position) for position in range(len(intervals))]
        ends = Series(
            label="interval",
            x=positions,
            y=[(one.lower + one.upper) / 2 for one in intervals],
            error=[(one.upper - one.lower) / 2 for one in intervals],
            style="intervals",
        )
        observed = Series(
            label="observed", x=positions, y=[one.observed for one in intervals], style="points"
        )
        kind = "Estimates" if self.guarantee == "estimate" else "Intervals"
        return Chart(
            title=f"{kind} at {confidence(self.delta)}",
            x=Axis(label="", categories=names),
            y=Axis(label=intervals[0].title()),
            series=[ends, observed],
        )
