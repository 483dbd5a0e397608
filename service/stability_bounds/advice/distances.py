"""How far a run's output moves when each example is replaced, by the best result that covers the run."""

from typing import NamedTuple

import numpy as np

from stability_bounds.advice.chain import Chain
from stability_bounds.advice.facts.record import Facts
from stability_bounds.bounds.sharp.model_stability import ConvexModelStability, ModelStability
from stability_bounds.bounds.sharp.momentum import MomentumStability
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.model import Floats

_RESULTS = frozenset(id for id, bound in BOUNDS.items() if "distance_mean" in bound.supplies)


class Distances(NamedTuple):
    id: str
    each: Floats
    failed: InputError | None
    """The first condition that another result failed, such as a limit on the step size."""


def example_distances(facts: Facts, seed: int) -> Distances:
    """For the indices that numpy.random.default_rng(seed) draws. The choice of result does not look at them."""
    with np.errstate(all="ignore"):
        chain = Chain(facts, _RESULTS, most_steps=np.inf)
        failed = next(iter(chain.failures.values()), None)
        if not chain.applied:
            nearest = MomentumStability if facts.values.get("momentum") else ConvexModelStability
            raise failed or PreconditionFailed(chain.skipped[nearest.id], "")
        best = min(chain.applied, key=lambda applied: applied.value)
        if not isinstance(best.bound, ModelStability):
            return Distances(best.bound.id, np.full(int(facts.values["n"]), best.value), failed)
        seeded = best.bound.model_construct(**best.inputs, seed=seed, per_example=True)
        return Distances(seeded.id, seeded.distances(), failed)
