"""The best guarantee for a whole set-up, with all the others and the reasons why the rest do not apply."""

from functools import lru_cache
from typing import Any

import numpy as np

from stability_bounds.advice.answer import Assessed, Assessment, Best, Skipped
from stability_bounds.advice.chain import Applied, Chain
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.held_out import held_out
from stability_bounds.advice.inputs.losses import NamedLoss
from stability_bounds.advice.levels import levels_of
from stability_bounds.advice.next_step import headline, next_step
from stability_bounds.advice.remedies import remedies
from stability_bounds.advice.scikit_learn.parameters import MissingInputs
from stability_bounds.advice.setup import Setup
from stability_bounds.advice.variables import variables_of
from stability_bounds.bounds.answer import describe
from stability_bounds.bounds.claims import Guarantee

__all__ = ["Assessed", "Assessment", "Skipped", "assess", "describe_applied"]

_BOUND_THE_WEIGHTS = (
    "let the weights be bounded: by `projection_radius` for an optimiser, or by a ridge penalty on all the weights "
    "(with `gradient_norm`, unless training is exact or plain SGD)"
)
_PLAIN = (float, bool, str)
_CONSTANTS = ("lipschitz", "smoothness", "holder_exponent", "loss_bound", "ridge", "radius")


def assess(setup: Setup, *, advise: bool = True) -> Assessment:
    """An experiment does without `advise`, and so seeks no remedies."""
    with np.errstate(all="ignore"):
        facts = facts_of(setup)
        chain = Chain(facts)
        ranked = sorted(chain.applied, key=lambda applied: (applied.quantity, applied.value))
        bounds = [_entry(applied, chain) for applied in ranked]
        least: dict[str, tuple[Applied, Assessed]] = {}
        for applied, entry in zip(ranked, bounds, strict=True):
            if entry.quantity in Best.__pydantic_fields__ and entry.guarantee is not Guarantee.ESTIMATE:
                least.setdefault(entry.quantity, (applied, entry))
        entries = {quantity: entry for quantity, (_, entry) in least.items()}
        if advise and (vacuous := [applied for applied, entry in least.values() if entry.vacuous]):
            for applied, found in zip(vacuous, remedies(setup, vacuous), strict=True):
                advice = {"remedies": found, "blame": found[0].input if found else None}
                entries[applied.quantity] = entries[applied.quantity].model_copy(update=advice)

    best, known = Best(**entries), facts.values
    shown = headline(best)
    aside = held_out(setup.n, setup.delta, classifies=facts.learner.classifies, two_sided=setup.two_sided)
    steps = {
        quantity: {"next_step": next_step(entry, best, chain, aside)} for quantity, entry in entries.items()
    }
    is_unbounded = "gap" not in best and "loss_bound" not in known and setup.loss is not None
    return Assessment(
        best=Best(
            **{quantity: entry.model_copy(update=steps[quantity]) for quantity, entry in entries.items()}
        ),
        headline=shown and shown.quantity,
        next_step=steps[shown.quantity]["next_step"] if shown else next_step(None, best, chain, aside),
        held_out=aside,
        bounds=bounds,
        skipped=[_skipped(id, reason) for id, reason in chain.skipped.items()],
        constants={name: known[name] for name in _CONSTANTS if name in known},
        variables=variables_of(setup),
        notes=[*facts.notes, _on_an_unbounded_loss(facts)] if is_unbounded else facts.notes,
    )


def _on_an_unbounded_loss(facts: Facts) -> str:
    """Asks only for the fields that this kind of loss has."""
    loss, obstacle = facts.learner.loss, facts.learner.obstacle
    if isinstance(obstacle, MissingInputs):
        remedy = f"State {' and '.join(f'`{name}`' for name in obstacle.names)}"
    elif isinstance(loss, NamedLoss):
        remedy = (
            f"State `label_bound`, and {_BOUND_THE_WEIGHTS}"
            if loss.label_bound is None
            else f"So {_BOUND_THE_WEIGHTS}"
        )
    else:
        remedy = "State the loss by its constants, with `loss_bound`"
    return f"A gap in high probability needs a bounded loss. {remedy}."


def describe_applied(applied: Applied, chain: Chain) -> dict[str, Any]:
    """The fields of a result's answer."""
    joint = (
        (float(chain.facts.values["delta"]), "the sample and the indices")
        if applied.spends_on_indices
        else None
    )
    bound = applied.bound
    return describe(bound, applied.terms, bound.details(), levels_of(bound, chain.facts), joint)


def _entry(applied: Applied, chain: Chain) -> Assessed:
    inputs = {name: value for name, value in applied.inputs.items() if isinstance(value, _PLAIN)}
    return Assessed(
        **describe_applied(applied, chain),
        quantity=applied.quantity,
        via=list(applied.via),
        inputs=inputs,
    )


@lru_cache(maxsize=4096)
def _skipped(id: str, reason: str) -> Skipped:
    """Most are the same from one assessment to the next."""
    return Skipped(id=id, reason=reason)
