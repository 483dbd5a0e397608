"""A bound from the catalogue or a user's own claim, held against the repeats."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from stability_bounds.advice.assess import Assessed
from stability_bounds.bounds.baselines.held_out import clopper_pearson
from stability_bounds.bounds.claims import ABSOLUTE_GAP, Guarantee
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.model import LARGEST, Floats, Model, Name, Number
from stability_bounds.simulation.coverage.outcome import BoundCheck, MomentCheck, ObservedQuantity

_CHANCE = 1e-6
_ENOUGH_FOR_A_MEAN = 100  # with fewer repeats, the t test is too far from its level
_ROUNDING = 1e-9

Quantity = Literal[
    "gap",
    "absolute_gap",
    "error_gap",
    "gradient_gap",
    "excess_risk",
    "unpenalised_excess_risk",
    "centred_gap",
    "centred_gradient_gap",
    "norm",
]


class OwnClaim(Model):
    """A bound of your own, for this set-up."""

    name: Name
    """The `id` of its row."""
    quantity: Quantity
    guarantee: Literal["high_probability", "expectation", "deterministic"]
    """`high_probability` is at the job's delta."""
    value: Annotated[Number, Field(ge=-LARGEST, le=LARGEST)]


@dataclass(frozen=True)
class Claimed:
    """The fields of a row that are known before any repeat."""

    id: str
    quantity: str
    guarantee: Guarantee
    bound: float
    two_sided: bool
    trivial: float | None
    untrained: float | None

    @staticmethod
    def by_catalogue(entry: Assessed, two_sided: bool) -> "Claimed":
        quantity = entry.quantity.removeprefix("expected_")
        if entry.quantity == "gap" and two_sided:
            quantity = "absolute_gap"
        both_sides = quantity == "absolute_gap" or BOUNDS[entry.id].bounds == ABSOLUTE_GAP
        bound = entry.value or 0.0
        return Claimed(entry.id, quantity, entry.guarantee, bound, both_sides, entry.trivial, entry.untrained)

    @staticmethod
    def by_user(claim: OwnClaim, catalogue: list["Claimed"]) -> "Claimed":
        """It takes its levels from the catalogue's bounds on the same quantity."""
        subject = claim.quantity.removeprefix("absolute_")
        alike = (other for other in catalogue if other.quantity.removeprefix("absolute_") == subject)
        levels = next(((other.trivial, other.untrained) for other in alike), (None, None))
        guarantee, two_sided = Guarantee(claim.guarantee), claim.quantity == "absolute_gap"
        return Claimed(claim.name, claim.quantity, guarantee, claim.value, two_sided, *levels)

    def violations(self, observed: Floats) -> int:
        return int(np.count_nonzero(observed > self.bound + _ROUNDING))

    def check(self, observed: ObservedQuantity, violations: int, repeats: int, delta: float) -> BoundCheck:
        rates: dict[str, Any] = dict.fromkeys(("violations", "violation_rate_low", "violation_rate_high"))
        if self.guarantee is Guarantee.EXPECTATION:
            value, error = observed.mean, observed.mean_standard_error
            refuted = _exceeds(value, error, self.bound + _ROUNDING, repeats)
        else:
            allowed = delta if self.guarantee is Guarantee.HIGH_PROBABILITY else 0.0
            quantile = next(quantile for quantile in observed.quantiles if quantile.level == 1 - allowed)
            value, error = quantile.value, quantile.value_standard_error
            with np.errstate(all="ignore"):
                counts = np.array([repeats - violations, repeats - violations, violations], dtype=np.float64)
                surely_kept, kept, high = clopper_pearson(counts, repeats, np.array([_CHANCE, 0.025, 0.025]))
            refuted = bool(1 - surely_kept > allowed)
            rates = {"violations": violations, "violation_rate_low": 1 - kept, "violation_rate_high": high}
        return BoundCheck(
            **asdict(self),
            vacuous=any(
                level is not None and self.bound >= level for level in (self.trivial, self.untrained)
            ),
            checked=self.trivial is None or self.bound < self.trivial,
            observed=value,
            observed_standard_error=error,
            tightness=value / self.bound if self.bound > 1e-100 else None,
            refuted=refuted,
            **rates,
        )


def check_moment(order: int, bound: float, power: float, error: float, repeats: int) -> MomentCheck:
    """`power` is the mean of (gap / bound)^order."""
    observed = bound * power ** (1 / order)
    return MomentCheck(
        order=order,
        observed=observed,
        observed_standard_error=power and observed * error / (order * power),
        bound=bound,
        refuted=_exceeds(power, error, 1.0, repeats),
    )


def _exceeds(mean: float, error: float, bound: float, repeats: int) -> bool:
    lowest = mean - stdtrit(repeats - 1, 1 - _CHANCE) * error
    return bool(repeats >= _ENOUGH_FOR_A_MEAN and lowest > bound)
