"""Chooses among candidates on the rows that test them, with guarantees that survive the choice."""

from dataclasses import dataclass
from functools import partial

from stability_bounds.evaluation.findings import Candidate, JudgedRequirement
from stability_bounds.evaluation.gate import Condition, judge, shares_of_delta
from stability_bounds.evaluation.intervals import ALL_ROWS, Group, Intervals, metric_of, statistic_of
from stability_bounds.evaluation.request import Requirement
from stability_bounds.evaluation.sample import Sample
from stability_bounds.evaluation.statistics import is_shown_positive

Conditions = dict[str, list[Condition]]


@dataclass(frozen=True)
class Choice:
    candidates: list[Candidate]
    chosen: Candidate | None
    reason: str | None
    """Why none is chosen."""
    requirements: list[JudgedRequirement]
    """Of the chosen candidate or, if none is eligible, of the nearest."""


def choose(sample: Sample, intervals: Intervals, required: list[tuple[Requirement, Group]]) -> Choice:
    options = sample.options
    conditions = {
        name: [Condition(one, intervals[one.metric, name, group]) for one, group in required]
        for name in options.evaluated
    }
    # Each procedure gives those that pass, those that it saw fail, and the delta at which they did.
    procedure = _in_order if _has_fixed_order(sample) else _by_holm
    if shares := max(shares_of_delta(own, sample) or 0 for own in conditions.values()):
        procedure = partial(_at_once, shares=shares)
    eligible, failing, last_delta = procedure(sample, conditions)
    if options.unstated and required:
        eligible = []

    metric, better = options.metric_of_choice, options.better(options.metric_of_choice)
    merits = {
        name: observed if better == "higher" else -observed
        for name in conditions
        if better and (observed := intervals[metric, name, ALL_ROWS].interval.observed) is not None
    }
    ruled_out = _ruled_out(sample, max(merits, key=merits.__getitem__)) if merits else set()
    candidates = {
        name: Candidate(
            name=name,
            threshold=model.threshold,
            eligible=name in eligible,
            could_be_best=name not in ruled_out if better else None,
        )
        for name, model in options.evaluated.items()
    }
    best = max((name for name in merits if name in eligible), key=merits.__getitem__, default=None)
    featured = (
        best
        or next(iter(eligible), None)
        or min(failing or conditions, key=lambda name: _shortfall(conditions[name], last_delta))
    )
    requirements = [
        judge(one, sample, last_delta, is_eligible=bool(eligible)) for one in conditions[featured]
    ]
    if best is not None:
        return Choice(list(candidates.values()), candidates[best], None, requirements)
    if eligible:
        reason = (
            f"no eligible one has a value of {metric}"
            if better
            else "`better` does not say which values are better"
        )
    elif options.unstated:
        reason = f"`{options.unstated}` was not stated, so no requirement can be met"
    else:
        reason = f"none of the {len(candidates)} is shown to meet every requirement"
    return Choice(list(candidates.values()), None, reason, requirements)


def _has_fixed_order(sample: Sample) -> bool:
    """Whether a lower threshold can only help. That is so of recall, but not of a class that a high score denies."""
    options = sample.options
    return options.candidates is None and all(
        one.metric == "recall" and one.at_least is not None and not options.is_of_a_class(one)
        for one in options.require
    )


def _in_order(sample: Sample, conditions: Conditions) -> tuple[list[str], list[str], float]:
    """The thresholds from the lowest up, each at the whole of delta, until the first fails."""
    delta, eligible = sample.options.delta_of_look, list[str]()
    for name in sorted(conditions, key=lambda name: sample.outputs[name].threshold):
        if not all(condition.is_shown(delta) for condition in conditions[name]):
            return eligible, [name], delta
        eligible.append(name)
    return eligible, [], delta


def _by_holm(sample: Sample, conditions: Conditions) -> tuple[list[str], list[str], float]:
    """The candidates that are left share delta, and are judged again whenever some have passed."""
    left = list(conditions)
    while True:
        delta = sample.options.delta_of_look / max(len(left), 1)
        failing = [name for name in left if not all(one.is_shown(delta) for one in conditions[name])]
        if len(failing) == len(left):
            return [name for name in conditions if name not in left], left, delta
        left = failing


def _at_once(sample: Sample, conditions: Conditions, shares: int) -> tuple[list[str], list[str], float]:
    """Every bound holds together, since the other procedures need the false candidates to be fixed."""
    delta = sample.options.delta_of_look / (shares * len(conditions))
    failing = [name for name, own in conditions.items() if not all(one.is_shown(delta) for one in own)]
    return [name for name in conditions if name not in failing], failing, delta


def _ruled_out(sample: Sample, leader: str) -> set[str]:
    """Those that the best on these rows is shown to beat. Only k - 1 such tests can rule out the true best."""
    options, found = sample.options, set()
    metric, delta = options.metric_of_choice, options.delta_of_look / (len(sample.outputs) - 1)
    if sample.folds is not None:  # the rows train the models, and so may make any of them the best
        delta /= len(sample.outputs)
    for name in sample.outputs.keys() - {leader}:
        models = [leader, name] if options.better(metric) == "higher" else [name, leader]
        if is_shown_positive(statistic_of(sample, metric_of(sample, metric, models), sample.whole), delta):
            found.add(name)
    return found


def _shortfall(conditions: list[Condition], delta: float) -> tuple[bool, float]:
    """One that violates a requirement is the nearest only if all do."""
    misses = [
        abs(bound - one.requirement.limit)
        for one in conditions
        if not one.requirement.allows(bound := one.bound(delta))
    ]
    return any(one.is_violated for one in conditions), max(misses, default=0.0)
