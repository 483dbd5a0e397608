"""The catalogue's numbers for a simulation's set-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stability_bounds.advice.assess import Assessed, Assessment, assess
from stability_bounds.advice.distances import example_distances
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.facts.training import GRADIENT_STEPS
from stability_bounds.advice.setup import Setup
from stability_bounds.bounds.answer import evaluate
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.paper.gaps import PointwiseGradientGap
from stability_bounds.bounds.paper.moments import VectorMoment
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.algorithms import Descent, Erm, Optimiser
from stability_bounds.core.architectures import LINEAR, Architecture
from stability_bounds.core.errors import InputError
from stability_bounds.core.losses import WARPED_GRADIENT_DOMINANCE, Loss
from stability_bounds.core.model import LARGEST, Floats
from stability_bounds.simulation.setting.data import DataSummary
from stability_bounds.simulation.setting.population import Reference

_NEGLIGIBLE = 1e-100


@dataclass(frozen=True)
class ExampleBounds:
    id: str | None = None
    each: Floats | None = None
    """Of shape (3, n): on each example's model distance, its change in loss, and its change in gradient."""
    reason: str | None = None
    diameter: float | None = None
    """Of a ball that training cannot leave."""


@dataclass(frozen=True)
class Theory:
    n: int
    loss: Loss
    data: DataSummary
    algorithm: Optimiser | Erm
    reference: Reference | None = None
    model: Architecture = LINEAR

    def assess(self, delta: float = 0.05, *, two_sided: bool = False) -> Assessment:
        return assess(self._setup(delta=delta, two_sided=two_sided), advise=False)

    def gradient_gap_moments(self, orders: Sequence[int]) -> list[float]:
        """Theorem 1's bounds on these p-norms of the gradient gap, or none if it does not apply.

        As in the proof of Theorem 3, n times the gap is within 2 sum(beta_i) of a sum to which Theorem 1
        applies with 2M and 2 beta_i.
        """
        entries = (entry for entry in self.assess(_NEGLIGIBLE).bounds if entry.id == PointwiseGradientGap.id)
        if (entry := next(entries, None)) is None:
            return []
        largest, mean, rms = (
            float(entry.inputs[name]) for name in ("gradient_bound", "beta_mean", "beta_rms")
        )
        if 2 * max(largest, rms) > LARGEST:
            return []
        bounds = []
        for order in orders:
            moment = VectorMoment(n=self.n, order=order, conditional_bound=2 * largest, beta_rms=2 * rms)
            # The stability fails for a negligible share of index sequences, where the gap is at most 2M.
            rare = 2 * largest * _NEGLIGIBLE ** (1 / order)
            bounds.append(2 * mean + (evaluate(moment).value or 0.0) / self.n + rare)
        return bounds

    def example_bounds(self, seed: int) -> ExampleBounds:
        """For the indices that numpy.random.default_rng(seed) draws."""
        try:
            with np.errstate(all="ignore"):
                facts = facts_of(self._setup())
            lipschitz, radius = (facts.values.get(name, np.inf) for name in ("lipschitz", "radius"))
            if lipschitz > LARGEST and any(facts.holds(Assume.CONVEX, steps) for steps in GRADIENT_STEPS):
                return ExampleBounds(reason="the gradient has no bound at this step size")
            found = example_distances(facts, seed)
        except InputError as refusal:
            return ExampleBounds(reason=refusal.detail)
        distances = found.each
        exponent, constant = self.loss.holder(self.data.feature_norm)
        gradients = np.minimum(constant * distances**exponent, 2 * lipschitz) * (distances > 0)
        each = np.array([distances, lipschitz * distances, gradients])
        return ExampleBounds(found.id, each, diameter=2 * float(radius) if radius <= LARGEST else None)

    def why_unstable(self) -> str | None:
        """Why no result bounds how far a replaced example moves the model."""
        return self.example_bounds(seed=0).reason

    def _setup(self, **settings: Any) -> Setup:
        loss, data, reference = self.loss, self.data, self.reference
        named = vars(loss) | {"feature_norm": data.feature_norm, "label_bound": data.label_bound}
        described: dict[str, Any] = {"loss": named if loss.family.convex else self._nonconvex_loss()}
        if self.model.name == "network":
            described = {"loss": {"strong_convexity": loss.ridge}, "model": vars(self.model)}
        if loss.family.classifies:
            described |= {"classes": 2, "features": data.features}
        if reference is not None:
            described["comparator"] = {"distance": reference.norm, "risk": reference.risk}
        return Setup.model_validate({"n": self.n, "algorithm": vars(self.algorithm)} | described | settings)

    def _nonconvex_loss(self) -> dict[str, Any]:
        """By its constants, since it is gradient-dominated only on some data."""
        loss, norm, label_bound = self.loss, self.data.feature_norm, self.data.label_bound
        stated = {"smoothness": loss.holder(norm)[1], "strong_convexity": loss.ridge}
        stated["initial_loss"] = loss.extent(0.0, norm, label_bound).loss
        if radius := getattr(self.algorithm, "projection_radius", None):
            ball = loss.extent(radius, norm, label_bound)
            stated |= {"lipschitz": ball.gradient, "loss_bound": ball.loss}
        if is_gradient_dominated(loss, self.data) and self.reference is not None:
            # A fixed model's true risk bounds the mean of the least training risk.
            stated |= {
                "gradient_dominance": WARPED_GRADIENT_DOMINANCE,
                "minimum_training_risk": self.reference.risk,
            }
        return stated


def is_gradient_dominated(loss: Loss, data: DataSummary) -> bool:
    """The link is odd, so a synthetic feature of -1 acts as 1 with the label's sign changed."""
    return not loss.family.convex and not loss.ridge and data.features == data.feature_norm == 1


def stopped(algorithm: Descent, steps: int) -> Any:
    """The same run, ended after this many steps."""
    sizes = algorithm.step_size[:steps] if isinstance(algorithm.step_size, list) else algorithm.step_size
    return algorithm.model_copy(update={"steps": steps, "step_size": sizes})


def value_of(entry: Assessed | None) -> float | None:
    return None if entry is None else entry.value


def least_distance(assessment: Assessment) -> float | None:
    """The least bound on the mean distance that the output moves when a random example is redrawn."""
    found = (
        (entry.details | {"value": entry.value or 0.0})[source]
        for entry in assessment.bounds
        for fact, source in BOUNDS[entry.id].supplies.items()
        if fact in ("distance_mean", "on_average_mean")
    )
    return min(found, default=None)
