"""How many labelled rows a test needs, for a metric to be shown to meet its target."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import betaincc, ndtri

from stability_bounds.bounds.numeric import bisect
from stability_bounds.core.errors import InputError, LimitExceeded, PreconditionFailed
from stability_bounds.core.model import LARGEST, Amount, Fraction, Number, Real, Scale
from stability_bounds.core.wording import confidence, counted
from stability_bounds.evaluation.metrics import METRICS, jaccard_of_f1
from stability_bounds.evaluation.model_output import Range, check_range
from stability_bounds.evaluation.request import Delta, Target
from stability_bounds.results import Result

MOST_ROWS = 10**10
USUAL_POWER = 0.8

_SCANNED_COUNTS = 256
_PLANNED_BY_ANOTHER = {
    "balanced_accuracy": "the recall of the rarest class",
    "macro_f1": "the F1 of the rarest class",
    "root_mean_squared_error": "squared_error, with each number squared",
}


class EvaluationPlanRequest(Target):
    """A requirement, and a guess of the metric's true value. With units, the answer counts units."""

    model_config = {
        "json_schema_extra": {
            "examples": [{"metric": "error", "expected": 0.1, "at_most": 0.12, "power": 0.8}]
        }
    }

    expected: Annotated[Number, Field(ge=-LARGEST, le=LARGEST)]
    """What you take the metric to be."""
    power: Annotated[Number, Field(ge=0.5, le=0.9999)] = USUAL_POWER
    """The probability that the test shows the requirement, if the metric is as expected."""
    delta: Delta = 0.05
    range: Range | None = None
    """One model's least and largest value on a row. It is [0, 1] for all but costs, errors in size, and means."""
    deviation: Amount | None = None
    """For a mean, AUC or a difference: a guess of its standard deviation over rows. The default is the
    largest that is possible."""
    disagreement: Fraction | None = None
    """For a difference, in place of `deviation`: the share of rows on which just one of the models is right."""
    share: Annotated[Scale, Field(le=1)] | None = None
    """The share of all rows that the metric counts, such as the positives for recall. It gives `total_rows`."""

    @model_validator(mode="after")
    def _fields_belong_together(self) -> Self:
        if instead := _PLANNED_BY_ANOTHER.get(self.metric):
            raise ValueError(f"{self.metric} has no plan of its own; plan for {instead}")
        if self.disagreement is not None and (self.of != "difference" or self.deviation is not None):
            raise ValueError("`disagreement` belongs to a difference, in place of `deviation`")
        if self.is_exact and (self.deviation is not None or self.range is not None):
            raise ValueError(
                f"{self.metric} is a proportion, whose `range` and `deviation` follow from `expected`"
            )
        if self.range is not None:
            check_range(self.range)
        elif self.metric in ("cost", "mean") or METRICS[self.metric].is_clipped:
            raise ValueError(
                f"{self.metric} needs `range`: the least and the largest value that a row can have"
            )
        return self

    @property
    def is_exact(self) -> bool:
        return METRICS[self.metric].is_proportion and self.of != "difference"


class EvaluationPlan(Result):
    """How many rows a test needs."""

    rows: int
    """Of the kind that `counts` names."""
    counts: str
    """The rows of the metric's denominator, such as positives for recall."""
    total_rows: int | None = None
    """With `share`: about how many rows hold that many."""
    guarantee: Literal["deterministic", "estimate"]
    """The count is exact for one model's proportion, and otherwise rests on a normal approximation."""
    statement: str


def plan_evaluation(request: EvaluationPlanRequest) -> EvaluationPlan:
    metric = METRICS[request.metric]
    low, high = request.range or (0.0, 1.0)
    if request.of == "difference":
        low, high = low - high, high - low
    if not low <= request.expected <= high:
        raise InputError(f"`expected` must lie in the metric's range, [{low:g}, {high:g}]", "/expected")
    side = "at_most" if request.at_least is None else "at_least"
    if not low < request.limit < high:
        raise InputError(f"`{side}` must lie inside the metric's range, ({low:g}, {high:g})", f"/{side}")
    goal = f"{side.replace('_', ' ')} {request.limit:g}"
    if request.expected == request.limit or not request.allows(request.expected):
        detail = (
            f"no number of rows can show {goal} if the metric is {request.expected:g}: it needs some room"
        )
        raise PreconditionFailed(detail, "/expected")

    # From here on the metric lies in [0, 1], and lower is better.
    expected, target = ((value - low) / (high - low) for value in (request.expected, request.limit))
    if request.is_exact and request.metric == "f1":
        expected, target = jaccard_of_f1(expected), jaccard_of_f1(target)
    if request.at_least is not None:
        expected, target = 1 - expected, 1 - target
    if request.is_exact:
        rows = exact_rows(expected, target, request.delta, request.power)
    else:
        rows = _estimated_rows(request, expected, target, high - low)

    subject = f"the {'difference in ' * (request.of == 'difference')}{metric.words}"
    statement = (
        f"If {subject} is {request.expected:g}, a test on {'' if request.is_exact else 'about '}"
        f"{counted(rows, metric.counted)} or more shows that it is {goal} at {confidence(request.delta)} confidence, with "
        f"probability {'at least' if request.is_exact else 'about'} {request.power:g}."
    )
    return EvaluationPlan(
        rows=rows,
        counts=metric.counted,
        total_rows=None if request.share is None else math.ceil(rows / request.share),
        guarantee="deterministic" if request.is_exact else "estimate",
        statement=statement,
    )


def exact_rows(expected: float, target: float, delta: float, power: float) -> int:
    """The least n from which on Clopper and Pearson's bound is at most `target` with probability `power`.

    The power falls as n grows, until one more error is allowed. So only the n just before each such step can
    be the last that fails.
    """
    _normal_rows(expected, target, math.sqrt(expected * (1 - expected)), delta, power)  # refuses too many

    def at_most(errors: Real, rows: Real, rate: float) -> Real:
        return np.where(errors < rows, betaincc(errors + 1, np.maximum(rows - errors, 1e-300), rate), 1.0)

    def least_rows(errors: Real, *, whole: bool = True) -> Real:
        """At which this many errors are allowed."""
        enough = (2 * errors + 8 * math.log(1 / delta) + 1) / target  # by Chernoff's bound
        return bisect(
            lambda rows: at_most(errors, rows, target) <= delta, errors, np.ceil(enough), whole=whole
        )

    def surely_enough(errors: Real) -> Real:
        """With fractional rows the power is smooth in the errors, and a little lower than with whole ones."""
        return at_most(errors, least_rows(errors + 1, whole=False), expected) >= power

    doublings = 2.0 ** np.arange(36)
    top = doublings[next(at for at, errors in enumerate(doublings) if surely_enough(errors))]
    if top > _SCANNED_COUNTS:
        top = bisect(surely_enough, top / 2, top, whole=True)
    while top >= 0:
        errors = np.arange(max(top - _SCANNED_COUNTS, 0), top + 1)
        steps = least_rows(errors + 1)
        if (failing := at_most(errors, steps - 1, expected) < power).any():
            return int(steps[failing][-1])
        top = errors[0] - 1
    return int(least_rows(np.float64(0)))


def _estimated_rows(request: EvaluationPlanRequest, expected: float, target: float, width: float) -> int:
    deviation = math.sqrt(expected * (1 - expected))
    if request.deviation is not None:
        deviation = min(request.deviation / width, deviation)
    elif request.disagreement is not None:
        if request.disagreement < abs(request.expected):
            raise InputError("two models disagree at least as often as their metrics differ", "/disagreement")
        deviation = math.sqrt(request.disagreement - request.expected**2) / width
    delta = request.delta
    if request.of == "difference" and not METRICS[request.metric].shares_denominator:
        # Two separate bounds are subtracted, so the models' agreement gains nothing.
        delta, deviation = delta / 2, math.sqrt(expected * (1 - expected))
    return _normal_rows(expected, target, deviation, delta, request.power)


def _normal_rows(expected: float, target: float, deviation: float, delta: float, power: float) -> int:
    """The bound's margin has a normal part, and a part in 1/n that remains even if all rows are alike."""
    room = target - expected
    normal = float(ndtri(power) - ndtri(delta)) * deviation
    if_alike = math.log(1 / delta) * (1 - expected)
    rows = (
        (normal**2 + math.sqrt(normal**4 + 4 * (room * if_alike) ** 2)) / (2 * room**2)
        if room > 1e-12
        else math.inf
    )
    if not rows <= MOST_ROWS:
        detail = f"the target is so near the expected value that it needs more than {MOST_ROWS:,} rows"
        raise LimitExceeded(detail, "/expected")
    return math.ceil(rows)
