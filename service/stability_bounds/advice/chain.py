"""Chains stability into generalization, through every result whose declaration the facts satisfy."""

from collections.abc import Collection, Mapping
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.screening import Candidate, screen, why_missing
from stability_bounds.bounds.answer import OVERFLOW
from stability_bounds.bounds.claims import Claim, Guarantee
from stability_bounds.bounds.declaration import Bound, Terms
from stability_bounds.bounds.numeric import choose, is_grid
from stability_bounds.core.conditions import collecting_failures
from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import QUICK_STEPS
from stability_bounds.core.model import Real


class Supplied(NamedTuple):
    value: Real
    via: tuple[str, ...] = ()
    """The results that gave it."""


class Applied(NamedTuple):
    bound: Bound
    inputs: dict[str, Any]
    terms: Terms
    value: Real
    """On a grid, it is NaN where a condition fails."""
    via: tuple[str, ...]
    quantity: str
    spends_on_indices: bool
    """Whether it uses a fact that holds with probability 1 - delta/2, and so itself takes delta/2."""


@cache
def quantity(claim: Claim, guarantee: Guarantee) -> str:
    return f"expected_{claim}" if guarantee is Guarantee.EXPECTATION else str(claim)


class Chain:
    """Runs under `np.errstate(all="ignore")`. `only` limits it to some results' ids."""

    def __init__(
        self, facts: Facts, only: Collection[str] | None = None, most_steps: float = QUICK_STEPS
    ) -> None:
        self.facts, self._most_steps, self._screening = facts, most_steps, screen(facts)
        self.applied: list[Applied] = []
        self.failures: dict[str, InputError] = {}
        """Of the results whose assumptions hold, but not their conditions on the numbers."""
        self._certain = {name: Supplied(value) for name, value in facts.stability.items()}
        self._likely: dict[str, Supplied] = {}
        for candidate in self._screening.candidates:
            if only is None or candidate.blank.id in only:
                try:
                    self._apply(candidate)
                except InputError as failure:
                    self.failures[candidate.blank.id] = failure

    @property
    def skipped(self) -> dict[str, str]:
        return self._screening.skipped | {id: failure.detail for id, failure in self.failures.items()}

    def least(self, wanted: str) -> Real:
        """The best value of a quantity, or NaN."""
        return reduce(np.fmin, (found.value for found in self.applied if found.quantity == wanted), np.nan)

    def _apply(self, candidate: Candidate) -> None:
        applied = self._evaluate_best(candidate)
        self.applied.append(applied)
        if applied.bound.supplies:
            self._record_supplies(applied)

    def _evaluate_best(self, candidate: Candidate) -> Applied:
        """A preferred fact may be unknown, or cost more delta than it saves."""
        reads, prefers = candidate.blank.reads, candidate.blank.prefers
        if not prefers:
            return self._evaluate(candidate, reads)
        try:
            richer = self._evaluate(candidate, {**reads, **prefers})
        except InputError:
            return self._evaluate(candidate, reads)
        return _better(self._evaluate(candidate, reads), richer) if richer.spends_on_indices else richer

    def _evaluate(self, candidate: Candidate, reads: Mapping[str, str]) -> Applied:
        blank = candidate.blank
        inputs, via, spends = self._inputs(candidate, reads)
        if "delta" in inputs and (spends or blank.supplies):
            inputs["delta"] = inputs["delta"] / 2
        if blank.claim is Claim.ERROR:  # the sample decides which is least
            inputs["delta"] = inputs["delta"] / self._screening.error_bounds
        bound = blank.model_copy(update=inputs)
        if "steps" in inputs and not is_grid(work := bound.work()) and work > self._most_steps:
            raise InputError(f"it goes through {work:.0f} steps one by one, which only its own endpoint does")
        with collecting_failures() as failures:
            bound.check()
            terms = bound.terms()
        value: Real = sum(terms.values())
        for failure in failures:
            value = np.where(failure.where, np.nan, value)
        if not is_grid(value) and not value < np.inf:
            raise InputError(OVERFLOW)
        guarantee = blank.guarantee if "observed" in inputs else bound.kind()
        return Applied(bound, inputs, terms, value, via, quantity(bound.claim, guarantee), spends)

    def _inputs(
        self, candidate: Candidate, reads: Mapping[str, str]
    ) -> tuple[dict[str, Any], tuple[str, ...], bool]:
        """The inputs, the results that supplied any, and whether one of those may fail with the indices."""
        known = self.facts.values
        inputs, spends = {name: known[name] for name in candidate.stated}, False
        via: list[str] = []
        for name, fact in reads.items():
            supplied = self._certain.get(fact)
            if supplied is None and fact in self._likely:
                if candidate.blank.guarantee is not Guarantee.HIGH_PROBABILITY:
                    raise InputError(
                        "it needs a stability that is certain, and this one depends on the indices"
                    )
                supplied, spends = self._likely[fact], True
            if supplied is not None:
                inputs[name] = supplied.value
                via += supplied.via
                if self.facts.observed:
                    inputs["observed"] = True
            elif fact in known:
                inputs[name] = known[fact]
            else:
                raise InputError(why_missing(fact))
        if "beta_rms" in reads:  # two results may have given them, and a mean is at most the rms
            inputs["beta_mean"] = np.minimum(inputs["beta_mean"], inputs["beta_rms"])
        return inputs, tuple(dict.fromkeys(via)), spends

    def _record_supplies(self, applied: Applied) -> None:
        """Keeps the least value that any result has given for each fact."""
        bound = applied.bound
        store = self._likely if bound.kind() is Guarantee.HIGH_PROBABILITY else self._certain
        for fact, number in _supplied_numbers(applied).items():
            for name, value in self._consequences(fact, number).items():
                if name not in store:
                    store[name] = Supplied(value, (bound.id,))
                elif is_grid(value) or is_grid(store[name].value):
                    store[name] = Supplied(np.fmin(value, store[name].value))
                elif value < store[name].value:
                    store[name] = Supplied(value, (bound.id,))

    def _consequences(self, fact: str, value: Real) -> dict[str, Real]:
        if fact == "beta_rms":
            return {"beta_rms": value, "beta_mean": value}
        if not fact.startswith("distance_"):
            return {fact: value}
        # A model distance bounds the change in the loss, and by Jensen's inequality in its gradient.
        known, summary = self.facts.values, fact.removeprefix("distance_")
        changes = {f"beta_{summary}": known["lipschitz"] * value}
        if known.get("holder_exponent"):
            changes[f"gradient_beta_{summary}"] = known["smoothness"] * value ** known["holder_exponent"]
        return changes


def _supplied_numbers(applied: Applied) -> dict[str, Real]:
    """Each fact that a result supplies. On a grid, a detail is void wherever the result's value is."""
    supplies, numbers = applied.bound.supplies, {"value": applied.value}
    if set(supplies.values()) != {"value"}:
        with collecting_failures():
            details = applied.bound.details()
        is_valid = applied.value < np.inf
        numbers |= {
            name: choose(is_valid, details[name], np.nan) for name in details.keys() & supplies.values()
        }
    return {fact: numbers[source] for fact, source in supplies.items() if source in numbers}


def _better(first: Applied, second: Applied) -> Applied:
    wins = second.value < first.value
    if is_grid(wins):
        return first._replace(value=np.where(wins, second.value, first.value))
    return second if wins else first
