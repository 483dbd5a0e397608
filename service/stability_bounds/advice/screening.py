"""Which results a set-up's assumptions allow, and why the others cannot apply. No number matters here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from stability_bounds.advice.facts.record import Facts
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.claims import Claim, Guarantee
from stability_bounds.bounds.declaration import Bound
from stability_bounds.bounds.sharp.privacy import NoisySgdErrorGap
from stability_bounds.catalogue.entries import BOUNDS

_RESULTS: list[type[Bound]] = [*BOUNDS.values(), NoisySgdErrorGap]

# By the start of the missing fact's name.
_MISSING = {
    "beta_": "the set-up has no known stability",
    "gradient_beta_": "the set-up has no known stability in gradients",
    "on_average_": "the set-up has no known on-average model stability",
    "global_lipschitz": "it needs a Lipschitz constant on the whole space",
    "comparator_distance": "it needs a `comparator`",
    "radius": "it needs a bound on the norm of the weights",
    "strong_convexity": "it needs a ridge penalty on all the weights",
    "errors": "it needs `training_error`",
    "features": "it needs `features`",
    **dict.fromkeys(("loss_bound", "minimiser_loss_bound", "training_risk"), "the loss has no known bound"),
}


@dataclass(frozen=True)
class Candidate:
    """A result that may apply."""

    blank: Bound
    """With its defaults, to be copied with the inputs."""
    stated: tuple[str, ...]
    """The inputs that facts of the same names fill."""


@dataclass(frozen=True)
class Screening:
    candidates: list[Candidate]
    """Results that supply facts come first, and none of them reads another's."""
    skipped: dict[str, str]
    error_bounds: int
    """How many candidates bound the error rate from the training errors, and so must share delta."""


def screen(facts: Facts) -> Screening:
    return _screened(tuple(facts.objections.items()), tuple(facts.values))


@cache
def why_missing(fact: str) -> str:
    reasons = (reason for start, reason in _MISSING.items() if fact.startswith(start))
    return next(reasons, f"the set-up does not give `{fact}`")


@lru_cache(maxsize=256)
def _screened(objections: tuple[tuple[Assume, str | None], ...], known: tuple[str, ...]) -> Screening:
    candidates, by_assumption = [], dict(objections)
    skipped: dict[str, str] = {}
    for bound in sorted(_RESULTS, key=lambda bound: not bound.supplies):
        by_name = [name for name in bound.model_fields if name not in {*bound.reads, *bound.prefers}]
        missing = [name for name in by_name if bound.model_fields[name].is_required() and name not in known]
        if reason := _objection(bound, by_assumption) or next(map(why_missing, missing), None):
            skipped.setdefault(bound.id, reason)
        else:
            candidates.append(
                Candidate(bound.model_construct(), tuple(name for name in by_name if name in known))
            )
    for candidate in candidates:  # a result may cover the error rate and not the loss, or the reverse
        skipped.pop(candidate.blank.id, None)
    return Screening(candidates, skipped, sum(found.blank.claim is Claim.ERROR for found in candidates))


def _objection(bound: type[Bound], objections: Mapping[Assume, str | None]) -> str | None:
    if bound.claim is Claim.INEQUALITY:
        return "it is a general inequality, not a result about training"
    if bound.guarantee is Guarantee.RATE_ONLY:
        return "it is a rate with no constants, not a bound"
    for assumption in bound.assumes:
        if assumption not in objections:
            return f"the set-up does not establish this: {assumption.value}"
        if objections[assumption] is not None:
            return objections[assumption]
    return None
