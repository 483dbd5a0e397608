"""What a whole set-up adds to a result's own trivial and untrained levels."""

import numpy as np

from stability_bounds.advice.facts.record import Facts
from stability_bounds.bounds.claims import Claim
from stability_bounds.bounds.declaration import ON_THE_ERROR_RATE, ON_THE_LOSS, Bound
from stability_bounds.bounds.levels import Levels


def levels_of(bound: Bound, facts: Facts) -> Levels:
    (trivial, untrained), known = Levels.of(bound), facts.values
    if bound.claim in ON_THE_ERROR_RATE and "classes" in known:
        untrained = 1 - 1 / known["classes"]
    elif bound.claim in ON_THE_LOSS:
        largest = known.get("loss_bound", np.inf)
        untrained = known.get("initial_loss") or np.inf
        # A centred gap is a difference of two gaps, and so is the penalised minimiser's excess risk.
        is_difference = bound.claim is Claim.CENTRED_GAP or (
            bound.claim is Claim.EXCESS_RISK and "ridge" in known
        )
        if is_difference:
            untrained = np.fmin(untrained, largest)
        else:
            trivial = np.fmin(trivial, largest)
    return Levels(trivial, untrained)
