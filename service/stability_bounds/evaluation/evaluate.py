"""From a request's rows to the answer."""

from collections.abc import Iterator, Mapping
from typing import Any

from stability_bounds.core.version import VERSION
from stability_bounds.evaluation import checks, statement
from stability_bounds.evaluation.answer import Evaluation
from stability_bounds.evaluation.choice import Choice, choose
from stability_bounds.evaluation.findings import Comparison, EvaluatedFile, MetricInterval
from stability_bounds.evaluation.gate import Condition, judge, required_groups, shares_of_delta
from stability_bounds.evaluation.intervals import bound_all, summaries
from stability_bounds.evaluation.request import EvaluationOptions, RecordedOptions
from stability_bounds.evaluation.sample import Sample
from stability_bounds.evaluation.selection import Selection, select_rows
from stability_bounds.tables.table import Table


def evaluate(selection: Selection, file_names: Mapping[str | None, str | None]) -> Evaluation:
    """`file_names` has the keys of the selection's tables."""
    options = selection.options
    checks.check_rows(selection)
    sample = Sample(selection)
    required = required_groups(sample)
    found = bound_all(sample)
    intervals = [bounded.interval for bounded in found.values()]
    files = [
        EvaluatedFile(name=file_names.get(dataset), sha256=one.sha256)
        for dataset, one in selection.tables.items()
    ]
    comparison = list(_comparison(options, intervals))
    if options.is_choice:
        choice = choose(sample, found, required)
        verdict = statement.on_choice(options, choice.candidates, choice.chosen, choice.reason)
    else:
        conditions = [Condition(one, found[one.metric, one.of, group]) for one, group in required]
        delta = options.delta_of_look / (shares_of_delta(conditions, sample) or 1)
        choice = Choice([], None, None, [judge(one, sample, delta) for one in conditions])
        verdict = statement.on_comparison(options, comparison, files) if comparison else ""
    stated = statement.stated_intervals(intervals, choice.chosen, choice.requirements)
    return Evaluation(
        name=options.name,
        guarantee="estimate" if options.unstated else "high_probability",
        statement=f"{verdict} {statement.on_intervals(sample, stated, len(intervals))}".lstrip(),
        delta=options.delta,
        passed=bool(required) and all(requirement.verdict == "met" for requirement in choice.requirements),
        metrics=intervals,
        groups=list(summaries(intervals)),
        requirements=choice.requirements,
        comparison=comparison,
        candidates=choice.candidates,
        chosen=choice.chosen,
        reason=choice.reason,
        rows=selection.count,
        units=sample.whole.unit_count,
        assumptions=list(statement.assumptions(sample)),
        notes=list(dict.fromkeys(checks.notes(sample, intervals, stated[0].of))),
        data_sha256=selection.tables[None].sha256,
        files=files,
        request=RecordedOptions.model_construct(
            **{name: getattr(options, name) for name in RecordedOptions.model_fields}
        ),
        version=VERSION,
    )


def metric_intervals(options: EvaluationOptions, table: Table) -> list[MetricInterval]:
    """The intervals alone, for a caller that has checked its rows."""
    return [bounded.interval for bounded in bound_all(Sample(select_rows(options, table))).values()]


def _comparison(options: EvaluationOptions, intervals: list[MetricInterval]) -> Iterator[Comparison]:
    for one in intervals:
        if one.of == "difference" and one.group is None:
            verdict: Any = "higher" if one.lower > 0 else "lower" if one.upper < 0 else "undecided"
            if verdict != "undecided" and (better := options.better(one.metric)):
                verdict = "better" if verdict == better else "worse"
            yield Comparison(metric=one.metric, verdict=verdict)
