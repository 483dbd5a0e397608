"""Which results the best bound on one quantity can depend on."""

from functools import cache

from stability_bounds.advice.chain import quantity
from stability_bounds.bounds.claims import Guarantee
from stability_bounds.catalogue.entries import BOUNDS


@cache
def results_for(wanted: str) -> frozenset[str]:
    """The results that bound a quantity, and those that supply what they read."""
    ids = {id for id, bound in BOUNDS.items() if quantity(bound.claim, bound.guarantee) == wanted}
    ids = {id for id in ids if BOUNDS[id].guarantee is not Guarantee.RATE_ONLY}
    needed = {fact for id in ids for fact in (*BOUNDS[id].reads.values(), *BOUNDS[id].prefers.values())}
    return frozenset(ids | {id for id, bound in BOUNDS.items() if needed & bound.supplies.keys()})
