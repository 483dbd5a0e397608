"""The catalogue's numbers for a simulation's set-up. No formula lives here."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from service.bounds.answer import evaluate
from service.bounds.numeric import with_floats
from service.bounds.sharp.minimisers import MinimiserModelStability
from service.bounds.sharp.model_stability import (
    ConvexModelStability,
    ModelStability,
    NonsmoothModelStability,
    StronglyConvexModelStability,
)
from service.core.algorithms import Algorithm, Descent, Erm
from service.core.errors import InvalidInput
from service.core.losses import Loss
from service.simulate.data import DataSummary
from service.training.rule import Floats


@dataclass(frozen=True)
class Setting:
    n: int
    loss: Loss
    data: DataSummary

    def lipschitz(self, algorithm: Algorithm) -> float:
        """A bound on the loss's gradient at every model that the algorithm can reach."""
        radius = getattr(algorithm, "projection_radius", None) or np.inf
        return float(self.loss.extent(radius, self.data.feature_norm, self.data.label_bound).gradient)


@dataclass(frozen=True)
class ExampleBounds:
    id: str | None = None
    each: Floats | None = None
    """Of shape (3, n): on each example's model distance, its change in loss, and its change in gradient."""
    reason: str | None = None


def stopped(algorithm: Algorithm, steps: int | None) -> Algorithm:
    """The same run, ended after this many steps."""
    if isinstance(algorithm, Erm):
        return algorithm
    sizes = algorithm.step_size[:steps] if isinstance(algorithm.step_size, list) else algorithm.step_size
    return algorithm.model_copy(update={"steps": steps, "step_size": sizes})


def example_bounds(setting: Setting, algorithm: Algorithm, seed: int) -> ExampleBounds:
    """For the indices that numpy.random.default_rng(seed) draws."""
    loss = setting.loss
    if not loss.family.convex:
        return ExampleBounds(reason=f"these bounds need a convex loss, and {loss.name} is not")
    with np.errstate(all="ignore"):
        lipschitz = setting.lipschitz(algorithm)
        if not lipschitz < np.inf:
            return ExampleBounds(reason="the loss's gradient has no bound here; give a projection_radius")
        try:
            name, distances = _distances(setting, algorithm, seed, lipschitz)
        except InvalidInput as refusal:
            return ExampleBounds(reason=refusal.detail)
        exponent, constant = loss.holder(setting.data.feature_norm)
        gradients = np.minimum(constant * distances**exponent, 2 * lipschitz) * (distances > 0)
        each = np.array([distances, lipschitz * distances, gradients])
    return (
        ExampleBounds(name, each) if each.max() < 1e100 else ExampleBounds(reason="the bounds exceed 1e100")
    )


def _distances(setting: Setting, algorithm: Algorithm, seed: int, lipschitz: float) -> tuple[str, Floats]:
    n, loss = setting.n, setting.loss
    inputs: dict[str, Any] = {"n": n, "lipschitz": lipschitz, "strong_convexity": loss.ridge or None}
    if not isinstance(algorithm, Descent):
        return MinimiserModelStability.id, np.full(n, evaluate(MinimiserModelStability(**inputs)).value)
    exponent, constant = loss.holder(setting.data.feature_norm)
    sampler = algorithm.sampler(n)
    inputs |= {"steps": algorithm.steps, "step_size": algorithm.step_size, "iterate": algorithm.iterate}
    inputs |= {"sampling": sampler.sampling, "batch_size": sampler.batch_size, "seed": seed}
    inputs |= {"smoothness": constant, "per_example": True}
    results: list[type[ModelStability]] = [NonsmoothModelStability]
    if exponent == 1:
        results = [StronglyConvexModelStability] * (loss.ridge > 0) + [ConvexModelStability]
    else:
        inputs["holder_exponent"] = exponent
    for result in results[:-1]:
        with suppress(InvalidInput):
            return _each(result, inputs)
    return _each(results[-1], inputs)


def _each(result: type[ModelStability], inputs: dict[str, Any]) -> tuple[str, Floats]:
    bound = with_floats(result(**inputs))
    bound.check()
    return result.id, bound.distances()
