"""The best guarantee for a whole set-up, with all the others and the reasons why the rest do not apply."""

from typing import Any

import numpy as np

from service.analysis.chain import Applied, Chain
from service.analysis.facts import facts_of
from service.analysis.remedies import Remedy, remedies
from service.analysis.setup import NamedLoss, Setup
from service.bounds.answer import Answer, describe
from service.bounds.numeric import with_floats
from service.core.model import Model

_PLAIN = (float, bool, str)
_CONSTANTS = ("lipschitz", "smoothness", "holder_exponent", "loss_bound", "strong_convexity", "radius")


class Assessed(Answer):
    quantity: str
    """What is bounded. It starts with `expected_` for a bound in expectation."""
    via: list[str]
    """The results that gave this one its stability."""
    inputs: dict[str, float | bool | str]
    """What this result was given, but for lists and schedules. Half of delta may have gone to the indices."""
    blame: str | None = None
    """For a best bound that is vacuous, the input that needs the smallest change."""
    remedies: list[Remedy] | None = None
    """For a best bound that is vacuous, each single change that would mend it."""


class Best(Model):
    """The least bound on each quantity. It does not depend on the data, so it holds at the full delta."""

    gap: Assessed | None = None
    gradient_gap: Assessed | None = None
    excess_risk: Assessed | None = None
    """Of the penalised loss, if there is a ridge penalty; else against the comparator."""
    expected_gap: Assessed | None = None
    expected_gradient_gap: Assessed | None = None
    expected_excess_risk: Assessed | None = None
    expected_unpenalised_excess_risk: Assessed | None = None
    """Of a ridge minimiser against the comparator, in the loss alone."""


class Skipped(Model):
    id: str
    reason: str


class Assessment(Model):
    best: Best
    bounds: list[Assessed]
    """Every result that applies, by quantity and then from the least."""
    skipped: list[Skipped]
    constants: dict[str, float]
    """The constants that were stated or derived. `radius` bounds the norm of the weights."""
    notes: list[str]


class Assessor:
    """Works in two stages, since the second searches for remedies and is slow if any are needed."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        with np.errstate(all="ignore"):
            self.chain = Chain(facts_of(with_floats(setup)))
            ranked = sorted(self.chain.applied, key=lambda applied: (applied.quantity, applied.value))
            self.entries = [(applied, self._entry(applied)) for applied in ranked]
        self.best = {
            entry["quantity"]: (applied, entry)
            for applied, entry in reversed(self.entries)
            if entry["quantity"] in Best.__pydantic_fields__
        }

    @property
    def needs_remedies(self) -> bool:
        return any(entry["vacuous"] for _, entry in self.best.values())

    def document(self, *, mend: bool = True) -> dict[str, Any]:
        """An `Assessment` as plain data, which is several times quicker to serialise."""
        best = {}
        for quantity, (applied, entry) in self.best.items():
            best[quantity] = entry
            if mend and entry["vacuous"]:
                with np.errstate(all="ignore"):
                    found = remedies(self.setup, applied)
                best[quantity] = entry | {"remedies": [remedy.model_dump() for remedy in found]}
                if found:
                    best[quantity]["blame"] = found[0].input
        known = self.chain.facts.values
        return {
            "best": best,
            "bounds": [entry for _, entry in self.entries],
            "skipped": [{"id": id, "reason": reason} for id, reason in self.chain.skipped.items()],
            "constants": {name: known[name] for name in _CONSTANTS if name in known},
            "notes": self._notes(),
        }

    def _entry(self, applied: Applied) -> dict[str, Any]:
        joint = (float(self.setup.delta), "the sample and the indices") if applied.spends_on_indices else None
        entry = describe(applied.bound, applied.terms, applied.bound.details(), joint)
        inputs = {name: value for name, value in applied.inputs.items() if isinstance(value, _PLAIN)}
        return entry | {"quantity": applied.quantity, "via": applied.via, "inputs": inputs}

    def _notes(self) -> list[str]:
        loss, notes = self.setup.loss, []
        if isinstance(loss, NamedLoss) and loss.estimator is not None and not loss.unpenalised_intercept:
            notes.append(
                f"These bounds take {loss.estimator} to have no unpenalised intercept. Fit it with "
                "fit_intercept=False and a constant feature that feature_norm covers, or set unpenalised_intercept."
            )
        if "loss_bound" not in self.chain.facts.values and "gap" not in self.best:
            notes.append(
                "A gap in high probability needs a bounded loss: state loss_bound, or for a named loss give "
                "projection_radius and, for regression, label_bound."
            )
        return notes


def assess(setup: Setup, *, mend: bool = True) -> Assessment:
    return Assessment.model_validate(Assessor(setup).document(mend=mend))
