"""The slides' Eq 5 and Eq 9 with measured risks in place of expected ones. They are estimates of bounds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stability_bounds.bounds.answer import evaluate
from stability_bounds.bounds.slides.dominance import DominanceExcessRisk
from stability_bounds.bounds.slides.on_average import ClosedFormStability
from stability_bounds.core.algorithms import Optimiser, is_plain
from stability_bounds.core.errors import InputError
from stability_bounds.core.losses import WARPED_GRADIENT_DOMINANCE
from stability_bounds.core.model import Floats
from stability_bounds.simulation.setting.theory import Theory, is_gradient_dominated, stopped

_CURVE_POINTS = 64
_FOR_NETWORKS = "a network's loss is not convex, and has no known smoothness"


@dataclass(frozen=True)
class Eq5:
    """SGD's on-average model stability, from the training risks along the run."""

    theory: Theory
    algorithm: Optimiser
    stops: list[int]

    @cached_property
    def reason(self) -> str | None:
        """Why it does not apply."""
        loss = self.theory.loss
        if self.theory.model.name == "network":
            return _FOR_NETWORKS
        if not is_plain(self.algorithm):
            return "Eq 5 is for plain SGD and GD"
        if not loss.family.convex or (loss.ridge and loss.holder(1.0)[0] < 1):
            return "Eq 5 needs a convex loss, which must be smooth if there is a ridge"
        try:
            self._at(self.stops[-1], 1.0)
        except InputError as refusal:
            return refusal.detail
        return None

    @property
    def curve_steps(self) -> list[int]:
        """Where the iterates' training risk is measured, from step 0. It is taken to hold until the next."""
        return sorted({0, *self.stops, *map(round, np.geomspace(1, self.stops[-1], _CURVE_POINTS))})

    def distances(self, risks: Floats) -> list[float | None]:
        """At each stop. The closed form is concave in the risks, so their weighted means serve for the curve."""
        steps = self.curve_steps[1:]
        schedules = [stopped(self.algorithm, step).schedule for step in steps]
        totals = np.array([[schedule.total(power) for schedule in schedules] for power in (1, 2)])
        means = (np.cumsum(np.diff(totals, prepend=0.0) * risks[:-1], axis=1) / totals).max(axis=0)
        return [self._at(stop, means[steps.index(stop)]) for stop in self.stops]

    def _at(self, step: int, risk: float) -> float | None:
        """For the last iterate. The value rises with the steps, so it covers an average of iterates too."""
        n, loss, run = self.theory.n, self.theory.loss, stopped(self.algorithm, step)
        (exponent, smoothness), sampler = loss.holder(self.theory.data.feature_norm), run.sampler(n)
        bound = ClosedFormStability.model_construct(
            n=n,
            steps=step,
            step_size=run.step_size,
            sampling=sampler.sampling,
            batch_size=sampler.batch_size,
            smoothness=smoothness + loss.ridge,
            holder_exponent=exponent,
            training_risk=float(risk),
        )
        return evaluate(bound).value


@dataclass(frozen=True)
class Eq9:
    """Any optimiser's excess risk and gap on a gradient-dominated problem, from its optimisation error."""

    theory: Theory

    @cached_property
    def reason(self) -> str | None:
        """Why it does not apply."""
        loss, data = self.theory.loss, self.theory.data
        if self.theory.model.name == "network":
            return _FOR_NETWORKS
        is_strongly_convex = loss.family.convex and loss.ridge and loss.holder(1.0)[0] == 1
        if not (is_strongly_convex or is_gradient_dominated(loss, data)):
            return "Eq 9 needs gradient dominance, which `loss.ridge` gives to a smooth, convex loss"
        try:
            self.at(0.0, 0.0)
        except InputError as refusal:
            return refusal.detail
        return None

    def at(self, training_risk: float, least_training_risk: float) -> dict[str, float | None]:
        loss = self.theory.loss
        bound = DominanceExcessRisk.model_construct(
            n=self.theory.n,
            smoothness=loss.holder(self.theory.data.feature_norm)[1] + loss.ridge,
            gradient_dominance=loss.ridge or WARPED_GRADIENT_DOMINANCE,
            minimum_training_risk=float(least_training_risk),
            expected_optimization_error=max(0.0, float(training_risk - least_training_risk)),
        )
        answer = evaluate(bound)
        return {"eq9_excess_risk": answer.value, "eq9_gap": answer.terms["generalization"]}
