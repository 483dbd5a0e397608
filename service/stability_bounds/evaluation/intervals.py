"""Shares delta among an evaluation's intervals, and computes them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stability_bounds.core.errors import LimitExceeded
from stability_bounds.core.wording import counted
from stability_bounds.evaluation.findings import GroupSummary, Interval, MetricInterval
from stability_bounds.evaluation.metrics import METRICS, MetricName
from stability_bounds.evaluation.quantities import MetricOfModels
from stability_bounds.evaluation.sample import Sample
from stability_bounds.evaluation.statistics import Average, Statistic
from stability_bounds.evaluation.subsets import Subset

MOST_BOUNDS = 100_000

_WIDE = 0.2  # of the metric's range

Group = tuple[str | None, str | None]
"""A column and one of its values, or two Nones for all rows."""
ALL_ROWS: Group = (None, None)


@dataclass(frozen=True)
class Bounded:
    interval: MetricInterval
    statistic: Statistic
    share: float = 1.0
    """Of any delta at which the statistic may be bounded again."""


Intervals = dict[tuple[MetricName, str, Group], Bounded]


def bound_all(sample: Sample) -> Intervals:
    """By metric, model and group. They all hold together."""
    options, subjects = sample.options, {name: [name] for name in sample.outputs}
    if options.baseline is not None:
        subjects["difference"] = ["model", "baseline"]
    _check_size(sample, len(subjects))
    delta = options.delta_of_look / (1 + bool(sample.breakdowns)) / len(subjects) / 2  # for each side
    found: Intervals = {}
    for name in options.reported_metrics:
        for of, models in subjects.items():
            metric, each = metric_of(sample, name, models), delta / len(options.reported_metrics)
            found[name, of, ALL_ROWS] = _bounded(sample, metric, of, ALL_ROWS, sample.whole, each)
    for breakdown in sample.breakdowns:
        grouping, names = breakdown.grouping, breakdown.grouping.groups.names
        each = delta / len(sample.breakdowns) / len(breakdown.metrics)
        rows = {
            of: metric_of(sample, "f1", models).rows_of_classes(sample.whole)
            if breakdown.is_per_class
            else sample.whole.split(grouping)
            for of, models in subjects.items()
        }
        for at, group in enumerate((grouping.column, name) for name in names):
            for name in breakdown.metrics:
                for of, models in subjects.items():
                    metric = metric_of(sample, name, models)
                    if breakdown.is_per_class:
                        metric = metric.of_class(at)
                    by_size = breakdown.is_per_class and not grouping.is_listed
                    delta_of_group = each if by_size else each / len(names)
                    found[name, of, group] = _bounded(
                        sample, metric, of, group, rows[of][at], delta_of_group, by_size
                    )
    return found


def metric_of(sample: Sample, name: MetricName, models: list[str]) -> MetricOfModels:
    return MetricOfModels(name, [sample.outputs[one] for one in models], sample.classes, sample.options.seed)


def statistic_of(sample: Sample, metric: MetricOfModels, rows: Subset, *, pooled: bool = False) -> Statistic:
    """The mean over any folds of the metric which, for all the data, is the mean over any averaged groups."""
    averaged = sample.averaged if rows is sample.whole else None
    folds = [rows] if pooled or sample.folds is None else rows.split(sample.folds)
    parts = [metric.on(fold) if averaged is None else metric.mean_over(averaged, fold) for fold in folds]
    return parts[0] if len(parts) == 1 else Average(parts, sum(part.rows for part in parts))


def _bounded(
    sample: Sample,
    metric: MetricOfModels,
    of: str,
    group: Group,
    rows: Subset,
    delta: float,
    by_size: bool = False,
) -> Bounded:
    """`by_size` gives the statistic the share of delta that it has of the rows.

    Those shares add up to at most 1 over all the classes that there could be, so no list of them is needed.
    """
    statistic, share = statistic_of(sample, metric, rows), 1.0
    if by_size:
        share = max(statistic.rows, 1) / sample.selection.count / (2 if metric.name == "f1" else 1)
    lower, upper = statistic.lower(delta * share), statistic.upper(delta * share)
    pooled = clipped = unclipped = None
    if sample.folds is not None:
        usual = statistic_of(sample, metric, rows, pooled=True)
        pooled = Interval(observed=usual.observed, lower=usual.lower(delta), upper=usual.upper(delta))
    if METRICS[metric.name].is_clipped:
        clipped = int(np.any([one.values[rows.rows] > one.clip for one in metric.models], axis=0).sum())
        unclipped = _unclipped(sample, metric, rows) if clipped else statistic.observed
    interval = MetricInterval(
        metric=metric.name,
        of=of,
        by=group[0],
        group=group[1],
        observed=statistic.observed,
        lower=lower,
        upper=upper,
        rows=statistic.rows,
        note=_on_width(metric, statistic, upper - lower, rows),
        clipped=clipped,
        observed_unclipped=unclipped,
        pooled=pooled,
    )
    return Bounded(interval, statistic, share)


def _unclipped(sample: Sample, metric: MetricOfModels, rows: Subset) -> float | None:
    values = []
    with np.errstate(all="ignore"):
        for model in metric.models:
            alone = replace(metric, models=[replace(model, clip=math.inf)])
            values.append(statistic_of(sample, alone, rows).observed)
    finite = [value for value in values if value is not None and math.isfinite(value)]
    return finite[0] - sum(finite[1:]) if len(finite) == len(values) else None


def _on_width(metric: MetricOfModels, statistic: Statistic, width: float, rows: Subset) -> str | None:
    counts = METRICS[metric.name].counted
    if statistic.observed is None and statistic.rows:
        return f"A fold, group or class that it averages has no {counts}, which widens it."
    if statistic.observed is None:
        return f"There are no {counts}, so this says nothing."
    if width <= _WIDE * metric.scale:
        return None
    if rows.unit_count is None:
        return f"Wide for want of rows: it rests on {counted(statistic.rows, counts)}."
    return f"Wide for want of units: it rests on {counted(statistic.rows, counts)} among {counted(rows.unit_count, 'units')}."


def _check_size(sample: Sample, subjects: int) -> None:
    folds, averaged, classes = (
        1 if grouping is None else len(grouping.groups.names)
        for grouping in (sample.folds, sample.averaged, sample.classes)
    )
    parts: list[tuple[int, Sequence[MetricName]]] = [(averaged, sample.options.reported_metrics)]
    parts += [(len(one.grouping.groups.names), one.metrics) for one in sample.breakdowns]
    each = sum(
        groups * (classes if METRICS[name].over_classes else 1) for groups, names in parts for name in names
    )
    if (count := subjects * folds * each) > MOST_BOUNDS:
        raise LimitExceeded(
            f"the models, metrics, groups, classes and folds multiply to {count:,} intervals, and the limit is "
            f"{MOST_BOUNDS:,}; ask for fewer",
            "/metrics",
        )


def summaries(intervals: list[MetricInterval]) -> Iterator[GroupSummary]:
    across: dict[tuple[str, MetricName, str], list[MetricInterval]] = {}
    for interval in intervals:
        if interval.by is not None:
            across.setdefault((interval.by, interval.metric, interval.of), []).append(interval)
    for (by, name, of), groups in across.items():
        lower, upper = np.array([[group.lower, group.upper] for group in groups]).T
        observed = [group.observed for group in groups if group.observed is not None]
        is_complete = len(observed) == len(groups)
        widest_gaps = np.subtract.outer(upper, lower)
        np.fill_diagonal(widest_gaps, 0)  # a group does not differ from itself
        gap = Interval(
            observed=max(observed) - min(observed) if is_complete else None,
            lower=max(0.0, lower.max() - upper.min()),
            upper=widest_gaps.max(),
        )
        mean = Interval(
            observed=np.mean(observed) if is_complete else None, lower=lower.mean(), upper=upper.mean()
        )
        yield GroupSummary(metric=name, of=of, by=by, largest_gap=gap, mean=mean)
