"""Evaluates a declared result at one point."""

import math
from typing import Any

import numpy as np

from stability_bounds.bounds.claims import Guarantee
from stability_bounds.bounds.declaration import Bound, Terms
from stability_bounds.bounds.levels import Levels
from stability_bounds.bounds.numeric import with_floats
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Cell
from stability_bounds.core.wording import confidence, rounded, rounded_up
from stability_bounds.results import Result

OVERFLOW = "the bound exceeds the largest floating-point number at these inputs, and so says nothing"


class Answer(Result):
    """One result of the catalogue at given inputs."""

    id: str
    value: float | None = None
    """The number. Absent only from results that have no constants at all."""
    guarantee: Guarantee
    statement: str
    """What is bounded, on which side, with what probability, over what."""
    terms: dict[str, float]
    """The parts that add up to the value."""
    details: dict[str, float]
    """Other numbers that the result gives."""
    vacuous: bool
    """Whether the value is no better than the lesser of `trivial` and `untrained`."""
    trivial: float | None = None
    """What holds without any theorem, where anything does."""
    untrained: float | None = None
    """The untrained model's level: its loss, or a random guess's error rate. It is no bound on a trained model."""
    rate: float | None = None
    """The source's expression with its hidden constants set to 1. It is not a bound."""
    beta: list[float] | None = None
    """Each example's stability, when `per_example` asked for it."""

    @property
    def vacuous_from(self) -> float | None:
        return min((level for level in (self.trivial, self.untrained) if level is not None), default=None)

    def vacuous_level(self) -> str:
        """The lesser level, as part of a sentence."""
        if self.vacuous_from == self.trivial:
            return f"the {rounded(self.trivial or 0)} that holds without any theorem"
        return f"the untrained model's {rounded(self.untrained or 0)}"

    def sentence(self) -> str:
        if not self.vacuous:
            return self.statement
        return f"{self.statement} This is vacuous: it is no better than {self.vacuous_level()}."

    def cited(self) -> list[str]:
        return [self.id]

    def records(self) -> list[dict[str, Cell]]:
        numbers = {
            "value": self.value,
            **self.terms,
            **self.details,
            "rate": self.rate,
            "trivial": self.trivial,
            "untrained": self.untrained,
        }
        return [{"name": name, "number": number} for name, number in numbers.items() if number is not None]


def evaluate(bound: Bound) -> Answer:
    with np.errstate(all="ignore"):
        numeric = with_floats(bound)
        numeric.check()
        return Answer(**describe(numeric, numeric.terms(), numeric.details(), Levels.of(numeric)))


def describe(
    bound: Bound, terms: Terms, details: Terms, levels: Levels, chance: tuple[float, str] | None = None
) -> dict[str, Any]:
    """The fields of the answer for a bound that was checked at one point.

    `chance` replaces the bound's own delta and what that is over, when an input may itself fail.
    """
    guarantee, rate, each = bound.kind(), bound.rate(), bound.each()
    value = None if guarantee is Guarantee.RATE_ONLY else float(sum(terms.values()))
    if value is not None and not math.isfinite(value):
        raise PreconditionFailed(OVERFLOW, "")
    fields = {
        "id": bound.id,
        "value": value,
        "guarantee": guarantee,
        "statement": _statement(bound, guarantee, value, chance),
        "terms": terms,
        "details": {name: number for name, number in details.items() if math.isfinite(number)},
        "vacuous": value is not None and bool(value >= min(levels)),
    }
    fields |= {
        name: level for name, level in zip(levels._fields, levels, strict=True) if math.isfinite(level)
    }
    if rate is not None and math.isfinite(rate):
        fields["rate"] = rate
    if each is not None:
        fields["beta"] = each.tolist()
    return fields


def _statement(
    bound: Bound, guarantee: Guarantee, value: float | None, chance: tuple[float, str] | None
) -> str:
    subject = bound.subject()
    if value is None:
        return (
            f"Only the order of {subject} is known: the rate sets unknown constants to 1, and is not a bound."
        )
    limit = rounded_up(value)
    if guarantee is Guarantee.HIGH_PROBABILITY:
        delta, over = chance or (float(bound.__dict__["delta"]), bound.randomness())
        return f"With probability at least {confidence(delta)} over {over}, {subject} is at most {limit}."
    if guarantee is Guarantee.EXPECTATION:
        return f"In expectation over {bound.randomness()}, {subject} is at most {limit}."
    if guarantee is Guarantee.ESTIMATE:
        return f"As an estimate from observed inputs, and not a guarantee, {subject} is at most {limit}."
    return f"With certainty, {subject} is at most {limit}."
