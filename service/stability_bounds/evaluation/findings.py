"""The parts of an evaluation's answer."""

from typing import Literal

from stability_bounds.core.model import Model
from stability_bounds.core.wording import quoted, rounded_down, rounded_up
from stability_bounds.evaluation.metrics import METRICS, MetricName

Verdict = Literal["met", "not_shown", "violated"]
NoteKind = Literal[
    "reading",
    "wide_intervals",
    "missing_outputs",
    "unmatched_predictions",
    "unpredicted_labels",
    "similar_labels",
    "similar_groups",
    "counted_as_zero",
    "one_against_rest",
    "reversed_scores",
    "one_sided_threshold",
    "clipped",
    "possible_units",
    "possible_leak",
    "unlisted_groups",
    "earlier_evaluations",
]

_OWNERS = {"model": "the", "baseline": "the baseline's", "difference": "the difference in"}


class Interval(Model):
    observed: float | None
    """On these rows. It is null if the metric's denominator has none."""
    lower: float
    upper: float

    def span(self) -> str:
        return f"{rounded_down(self.lower)} to {rounded_up(self.upper)}"


class Quantity(Model):
    metric: MetricName
    of: str
    """`model`, `baseline`, a candidate's name, or `difference`, which is the model's metric minus the baseline's."""

    def title(self) -> str:
        words = METRICS[self.metric].words
        return f"Difference in {words}" if self.of == "difference" else words[0].upper() + words[1:]


class Scope(Quantity):
    by: str | None
    """The column that `group` is a value of."""
    group: str | None
    """Null for all rows."""

    def group_name(self) -> str:
        return "all rows" if self.group is None else f"{self.by} = {self.group}"

    def subject(self) -> str:
        """Such as "the baseline's recall where 'region' is 'north'"."""
        owner = "" if self.of in _OWNERS else f" of {quoted(self.of)}"
        where = "" if self.group is None else f" where {quoted(self.by)} is {quoted(self.group)}"
        return f"{_OWNERS.get(self.of, 'the')} {METRICS[self.metric].words}{owner}{where}"


class MetricInterval(Interval, Scope):
    """Where a metric lies on new rows. All the intervals of one evaluation hold together."""

    rows: int
    """The rows that the metric counts, such as the positives for recall."""
    note: str | None
    """Present if the interval is wide for want of rows."""
    clipped: int | None = None
    """For a clipped loss: the rows on which it was clipped."""
    observed_unclipped: float | None = None
    """For a clipped loss: `observed` without the clip. It is null if it is infinite, or an output is missing."""
    pooled: Interval | None = None
    """With folds: the usual interval, which takes the rows as held out from one model. It is an estimate."""


class GroupSummary(Quantity):
    """What the intervals of one column's groups imply, at no further cost."""

    by: str
    largest_gap: Interval
    """The best group's metric minus the worst's."""
    mean: Interval
    """Over the groups, each counting equally. `average_over` and balanced accuracy give narrower intervals."""


class JudgedRequirement(Scope):
    at_least: float | None
    at_most: float | None
    observed: float | None
    bound: float
    """The one-sided bound at the gate's own delta, so it is tighter than the end of the interval. For a candidate
    that is eligible, it is the limit itself, which is all that survives the choice."""
    verdict: Verdict
    detail: str
    rows_needed: int | None
    """For `not_shown`: about how many rows a fresh test would need to show it, four times in five."""
    margin: float | None = None
    """For a difference that is `not_shown`: how far from 0 the limit would have to be for these rows to show it."""

    @property
    def limit(self) -> float:
        return self.at_least if self.at_least is not None else self.at_most or 0.0


class Comparison(Model):
    """How the model stands to the baseline, as the interval of the difference over all rows shows."""

    metric: MetricName
    verdict: Literal["better", "worse", "higher", "lower", "undecided"]
    """A `value` that does not say which is `better` gets `higher` or `lower`."""


class Candidate(Model):
    name: str
    threshold: float | None
    eligible: bool
    """Whether it is shown to meet every requirement. With probability 1 - delta, all the eligible ones do."""
    could_be_best: bool | None
    """False if another is shown to be better on the metric of the choice, whatever the requirements. It is null
    if the request does not say which values are better."""


class EvaluationNote(Model):
    kind: NoteKind
    detail: str

    @property
    def threatens_guarantee(self) -> bool:
        return self.kind in ("possible_units", "possible_leak", "earlier_evaluations")


class EvaluatedFile(Model):
    name: str | None
    """Null for a table that came with no name."""
    sha256: str
