"""Judges each requirement by its own one-sided bound.

The gate passes wrongly only if it passes one particular false requirement, so each gets the whole of delta,
unless the rows decide which are false.
"""

import math
from contextlib import suppress
from dataclasses import dataclass

from scipy.special import ndtri

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import listed, quoted, rounded, rounded_down, rounded_up
from stability_bounds.evaluation.findings import JudgedRequirement, Verdict
from stability_bounds.evaluation.intervals import ALL_ROWS, Bounded, Group
from stability_bounds.evaluation.metrics import METRICS
from stability_bounds.evaluation.planner import USUAL_POWER, EvaluationPlanRequest, plan_evaluation
from stability_bounds.evaluation.request import Requirement
from stability_bounds.evaluation.sample import Sample
from stability_bounds.evaluation.statement import capitalised


@dataclass(frozen=True)
class Condition:
    """A requirement on one model's metric in one group."""

    requirement: Requirement
    bounded: Bounded

    def bound(self, delta: float) -> float:
        statistic, delta = self.bounded.statistic, delta * self.bounded.share
        return statistic.upper(delta) if self.requirement.at_least is None else statistic.lower(delta)

    @property
    def most_hopeful(self) -> float:
        interval = self.bounded.interval
        return interval.lower if self.requirement.at_least is None else interval.upper

    @property
    def is_violated(self) -> bool:
        return not self.requirement.allows(self.most_hopeful)

    @property
    def holds_unclipped(self) -> bool:
        """A clip must not hide the very losses that a requirement is there to catch."""
        interval = self.bounded.interval
        unclipped = interval.observed_unclipped
        return not interval.clipped or (unclipped is not None and self.requirement.allows(unclipped))

    def is_shown(self, delta: float) -> bool:
        observed, allows = self.bounded.interval.observed, self.requirement.allows
        return (observed is None or allows(observed)) and self.holds_unclipped and allows(self.bound(delta))


def shares_of_delta(conditions: list[Condition], sample: Sample) -> int | None:
    """Among how many one model's gate splits delta, if the rows decide which of its requirements are false.

    They do by training the folds' models, and by showing some of the classes, which have their own shares.
    """
    if sample.folds is not None:
        return len(conditions)
    is_of_seen_classes = any(one.bounded.share < 1 and one.requirement.group is None for one in conditions)
    return len(sample.options.require) if is_of_seen_classes else None


def required_groups(sample: Sample) -> list[tuple[Requirement, Group]]:
    return [
        (requirement, group)
        for at, requirement in enumerate(sample.options.require)
        for group in _groups_of(requirement, sample, f"/require/{at}")
    ]


def _groups_of(requirement: Requirement, sample: Sample, pointer: str) -> list[Group]:
    if requirement.by is None and requirement.group is None:
        return [ALL_ROWS]
    breakdowns = sample.breakdowns
    if requirement.by is not None:
        column = sample.selection.cells(requirement.by, f"{pointer}/by").column.name
        breakdowns = [one for one in breakdowns if one.grouping.column == column]
    if not breakdowns:
        raise InputError("a requirement of a group needs the group's column in `by`", pointer)
    groupings = [one.grouping for one in breakdowns if requirement.metric in one.metrics]
    if not groupings:
        detail = (
            f"{requirement.metric} means nothing within one class; use error or accuracy, or set `per_class`"
        )
        raise InputError(detail, pointer)
    if requirement.group is None:
        return [(groupings[0].column, name) for name in groupings[0].groups.names]
    positions = [(grouping, grouping.groups.position(requirement.group)) for grouping in groupings]
    chosen: list[Group] = [
        (grouping.column, grouping.groups.names[at]) for grouping, at in positions if at >= 0
    ]
    if len(chosen) != 1:
        known = "; ".join(f"{quoted(one.column)} has {listed(one.groups.names)}" for one in groupings)
        fault = "several columns have, so name its column too" if chosen else "no row has"
        raise InputError(f"{quoted(requirement.group)} is a group that {fault}: {known}", f"{pointer}/group")
    return chosen


def judge(
    condition: Condition, sample: Sample, delta: float, *, is_eligible: bool = False
) -> JudgedRequirement:
    """`is_eligible` says that a choice among candidates has shown the requirement already."""
    requirement, interval, options = condition.requirement, condition.bounded.interval, sample.options
    bound = requirement.limit if is_eligible else condition.bound(delta)
    side, other_side = (_at_most, _at_least) if requirement.at_least is None else (_at_least, _at_most)
    verdict: Verdict = "not_shown"
    needed = margin = None
    if condition.is_violated and not is_eligible:
        verdict, finding = "violated", f"it is {other_side(condition.most_hopeful)}."
    elif requirement.allows(bound) and not condition.holds_unclipped:
        unclipped = interval.observed_unclipped
        finding = (
            f"it is {side(bound)}, but without the `clip` it is "
            f"{'unknown or infinite' if unclipped is None else rounded(unclipped)} on these rows."
        )
    elif requirement.allows(bound) and options.unstated:
        finding = f"it would be shown to be {side(bound)}, had `{options.unstated}` been stated."
    elif requirement.allows(bound):
        verdict = "met"
        finding = "that is shown, allowing for the choice." if is_eligible else f"it is {side(bound)}."
    elif interval.observed is None:
        finding = f"there are too few {METRICS[interval.metric].counted} to measure it on."
    else:
        finding = f"it is {rounded(interval.observed)} on these rows, and shown only to be {side(bound)}."
        if interval.of == "difference" and (harm := bound if requirement.at_least is None else -bound) > 0:
            margin = harm
            finding += f" So it is shown to be within a margin of {rounded_up(margin)} of the baseline."
        if interval.observed == requirement.limit or not requirement.allows(interval.observed):
            finding += " More rows are unlikely to show the limit itself."
        else:
            needed = _rows_needed(condition, bound, sample, delta)
            finding += f" A fresh test would need about {needed:,} rows in all."
    limit = f"{'at most' if requirement.at_least is None else 'at least'} {requirement.limit:g}"
    return JudgedRequirement(
        **interval.model_dump(include={"metric", "of", "by", "group", "observed"}),
        at_least=requirement.at_least,
        at_most=requirement.at_most,
        bound=bound,
        verdict=verdict,
        detail=f"{capitalised(interval.subject())} must be {limit}: {finding}",
        rows_needed=needed,
        margin=margin,
    )


def _at_most(end: float) -> str:
    return f"at most {rounded_up(end)}"


def _at_least(end: float) -> str:
    return f"at least {rounded_down(end)}"


def _rows_needed(condition: Condition, bound: float, sample: Sample, delta: float) -> int:
    """If the metric is what it was observed to be, and the fresh rows are a mixture like these."""
    requirement, interval, rows = condition.requirement, condition.bounded.interval, sample.selection.count
    assert interval.observed is not None
    delta *= condition.bounded.share
    is_plain = sample.whole.units is None and sample.folds is None and sample.averaged is None
    if METRICS[requirement.metric].is_proportion and requirement.of != "difference" and is_plain:
        target = requirement.model_dump(include={"metric", "at_least", "at_most"})
        with suppress(ValueError):  # the target may be too near to count exactly, or delta too small
            plan = plan_evaluation(EvaluationPlanRequest(**target, expected=interval.observed, delta=delta))
            return math.ceil(plan.rows * rows / interval.rows)
    # The margin shrinks as the root of the rows, and must leave room for the fresh test's own luck.
    margin = abs(bound - interval.observed) * float(1 - ndtri(USUAL_POWER) / ndtri(delta))
    room = max(abs(requirement.limit - interval.observed), 1e-6 * margin)
    return math.ceil(float(f"{rows * (margin / room) ** 2:.2g}"))
