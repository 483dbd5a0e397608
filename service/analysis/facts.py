"""What a set-up establishes: numbers under the names of the bounds' inputs, and assumptions."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from service.analysis import linear_models
from service.analysis.setup import (
    AdaptiveTraining,
    ErmTraining,
    Iterative,
    NamedLoss,
    Setup,
    StatedLoss,
    StatedTraining,
    Training,
)
from service.bounds.assumptions import Assume
from service.bounds.holder import Constants
from service.bounds.numeric import anywhere
from service.bounds.sharp.gaps import ExpectedGap
from service.core.algorithms import Descent
from service.core.conditions import require_at_most
from service.core.errors import InvalidInput, blaming
from service.core.losses import WARPED_GRADIENT_DOMINANCE
from service.core.model import Real
from service.core.samplers import Sampling

# These hold whenever the inputs that they speak of are known.
_WITH_THEIR_INPUTS = (
    Assume.IID,
    Assume.CONSTANTS,
    Assume.NONNEGATIVE,
    Assume.BOUNDED_LOSS,
    Assume.BOUNDED_GRADIENT,
    Assume.BOUNDED_DOMAIN,
    Assume.LOSS_STABILITY,
    Assume.GRADIENT_STABILITY,
    Assume.GRADIENT_DOMINANCE,
    Assume.COMPARATOR,
    Assume.FROM_ZERO,
)
_INFINITE = np.float64(np.inf)


@dataclass
class Facts:
    values: dict[str, Any] = field(default_factory=dict)
    stability: dict[str, Real] = field(default_factory=dict)
    """Kept apart, since `beta_mean` is of the loss here but of the gradient in some results' inputs."""
    objections: dict[Assume, str | None] = field(default_factory=lambda: dict.fromkeys(_WITH_THEIR_INPUTS))
    """None where an assumption holds, and else why not. One that is absent is not established."""

    def state(self, **values: Any) -> None:
        for name, value in values.items():
            if value is not None and not (isinstance(value, float) and not value < np.inf):
                self.values[name] = value

    def judge(self, assumption: Assume, holds: object, objection: str) -> None:
        if self.objections.get(assumption) is None:
            self.objections[assumption] = None if holds else objection


def facts_of(setup: Setup) -> Facts:
    """The set-up's numbers are float64, and may be arrays."""
    facts = Facts()
    loss, algorithm = setup.loss, setup.algorithm
    facts.state(n=setup.n, delta=setup.delta, two_sided=setup.two_sided)
    facts.judge(Assume.ONE_SIDED, not setup.two_sided, "it bounds one side only")
    ridge = linear_models.ridge_of(loss, setup.n) if isinstance(loss, NamedLoss) else loss.strong_convexity
    projection = getattr(algorithm, "projection_radius", None)
    facts.judge(Assume.UNCONSTRAINED, projection is None, "the steps are projected")
    _penalty(facts, loss, ridge)
    if isinstance(algorithm, StatedTraining):
        _stated_stability(facts, setup.n, algorithm)
    else:
        _training(facts, setup.n, algorithm, ridge)
    if isinstance(loss, NamedLoss):
        _named_loss(facts, setup, loss, ridge, _INFINITE if projection is None else projection)
    else:
        _stated_loss(facts, loss, ridge, projection)
    _consequences(facts, ridge)
    _comparator(facts, setup, projection)
    return facts


def _penalty(facts: Facts, loss: StatedLoss | NamedLoss, ridge: Real) -> None:
    penalised = anywhere(ridge > 0)
    partial = penalised and isinstance(loss, NamedLoss) and loss.unpenalised_intercept
    convex = loss.family.convex if isinstance(loss, NamedLoss) else loss.convex
    facts.judge(Assume.NO_PENALTY, not penalised, "it does not cover a ridge penalty")
    facts.judge(Assume.RIDGE_OR_NONE, not partial, "the intercept is not penalised")
    for assumption in (Assume.CONVEX, Assume.STRONGLY_CONVEX, Assume.COMPOSITE):
        facts.judge(assumption, convex, "the loss is not known to be convex")
    for assumption in (Assume.STRONGLY_CONVEX, Assume.COMPOSITE):
        facts.judge(assumption, penalised, "it needs a ridge penalty")
        facts.judge(assumption, not partial, "the unpenalised intercept voids strong convexity")
    if penalised:
        facts.state(**{"penalty_smoothness" if partial else "strong_convexity": ridge})


def _training(facts: Facts, n: Real, algorithm: Training, ridge: Real) -> None:
    weighted, error = algorithm.sample_weights, algorithm.optimization_error
    for assumption in (Assume.PLAIN_STEPS, Assume.EXACT_MINIMISER, Assume.NEAR_MINIMISER):
        facts.judge(assumption, not weighted, "it does not cover sample weights")
    if algorithm.gradient_norm is not None:
        error = np.fmin(_INFINITE if error is None else error, algorithm.gradient_norm**2 / (2 * ridge))
    errors = (error, algorithm.expected_optimization_error)
    exact = isinstance(algorithm, ErmTraining) and all(
        known is None or not anywhere(known > 0) for known in errors
    )
    facts.judge(Assume.EXACT_MINIMISER, exact, "the output is not the exact minimiser")
    facts.judge(
        Assume.NEAR_MINIMISER, exact or error is not None, "it needs optimization_error or gradient_norm"
    )
    if not weighted:
        facts.state(
            optimization_error=error, expected_optimization_error=algorithm.expected_optimization_error
        )
        if exact:
            zero = np.float64(0.0)
            facts.state(optimization_error=zero, expected_optimization_error=zero, tolerance=zero)

    plain = isinstance(algorithm, Descent)
    name = "adaptive steps" if isinstance(algorithm, AdaptiveTraining) else "a minimiser"
    facts.judge(Assume.PLAIN_STEPS, plain, f"it covers SGD and GD, not {name}")
    if isinstance(algorithm, Iterative):
        facts.judge(Assume.PLAIN_STEPS, not algorithm.momentum, "it does not cover momentum")
        facts.judge(
            Assume.FIXED_STEPS, not algorithm.early_stopping, "it does not cover data-dependent stopping"
        )
    full_batch = False
    if isinstance(algorithm, Descent):
        with blaming("/algorithm"):
            sampler, schedule = algorithm.sampler(n), algorithm.schedule
        full_batch = sampler.sampling is Sampling.FULL_BATCH
        facts.judge(
            Assume.FRESH_BATCHES, not sampler.in_epochs, f"it does not cover {sampler.sampling} sampling"
        )
        facts.judge(Assume.FULL_BATCH, full_batch, "it covers full-batch steps only")
        facts.state(steps=schedule.steps, step_size=algorithm.step_size, iterate=algorithm.iterate)
        facts.state(sampling=sampler.sampling, batch_size=getattr(algorithm, "batch_size", None))
    fixed = full_batch or isinstance(algorithm, ErmTraining)
    facts.judge(
        Assume.CONDITIONAL_ERROR, fixed, "an optimisation error averaged over the indices does not serve"
    )


def _stated_stability(facts: Facts, n: Real, algorithm: StatedTraining) -> None:
    if algorithm.beta is not None or algorithm.beta_mean is not None or algorithm.beta_rms is not None:
        given = {name: getattr(algorithm, name) for name in ("beta", "beta_mean", "beta_rms")}
        stated = ExpectedGap.model_construct(n=n, **given)
        with blaming("/algorithm"):
            stated.check()
        largest = stated.listed.max() if isinstance(algorithm.beta, list) else algorithm.beta
        facts.stability |= {"beta_mean": stated.mean, "beta_rms": stated.known_rms, "beta_max": largest}
    facts.stability |= {
        f"gradient_beta_{summary}": algorithm.gradient_beta for summary in ("mean", "rms", "max")
    }
    facts.stability |= dict.fromkeys(("on_average_rms", "on_average_mean"), algorithm.model_stability)
    facts.stability = {name: value for name, value in facts.stability.items() if value is not None}
    if not facts.stability:
        raise InvalidInput(
            "give beta, beta_mean, beta_rms, gradient_beta or model_stability", "/algorithm/beta"
        )


def _stated_loss(facts: Facts, loss: StatedLoss, ridge: Real, projection: Real | None) -> None:
    facts.judge(Assume.LINEAR_MODEL, loss.linear_model, "the model is not known to be linear")
    facts.state(
        lipschitz=loss.lipschitz,
        loss_bound=loss.loss_bound,
        initial_loss=loss.initial_loss,
        radius=projection,
    )
    facts.state(minimiser_lipschitz=loss.lipschitz, minimiser_loss_bound=loss.loss_bound)
    facts.state(gradient_dominance=loss.gradient_dominance, minimum_training_risk=loss.minimum_training_risk)
    if projection is None:
        facts.state(global_lipschitz=loss.lipschitz)
    if loss.smoothness is not None:
        exponent = np.float64(1.0) if loss.holder_exponent is None else loss.holder_exponent
        facts.state(smoothness=loss.smoothness, holder_exponent=exponent)
    elif loss.lipschitz is not None:
        facts.state(smoothness=2 * loss.lipschitz, holder_exponent=np.float64(0.0))


def _named_loss(facts: Facts, setup: Setup, loss: NamedLoss, ridge: Real, radius: Real) -> None:
    facts.judge(Assume.LINEAR_MODEL, True, "")
    exponent, smoothness = loss.holder(loss.feature_norm)
    start, everywhere = linear_models.extent(loss, 0.0), linear_models.extent(loss, _INFINITE).gradient
    facts.state(holder_exponent=np.float64(exponent), smoothness=smoothness, initial_loss=start.loss)
    facts.state(global_lipschitz=everywhere, initial_gradient=start.gradient)
    if not loss.family.convex:
        facts.state(
            gradient_dominance=np.float64(WARPED_GRADIENT_DOMINANCE), minimum_training_risk=start.loss
        )

    def holds(*assumptions: Assume) -> bool:
        return all(facts.objections.get(assumption, "") is None for assumption in assumptions)

    if holds(Assume.STRONGLY_CONVEX, Assume.NEAR_MINIMISER):
        # An observed error only widens the ball past the minimiser's own, and the bounds rise with it.
        near = linear_models.minimiser_radius(start, ridge) + np.sqrt(
            2 * facts.values["optimization_error"] / ridge
        )
        ball = linear_models.extent(loss, np.minimum(radius, near))
        facts.state(minimiser_lipschitz=ball.gradient, minimiser_loss_bound=ball.loss)
        if holds(Assume.EXACT_MINIMISER):
            radius = near
    if isinstance(setup.algorithm, Descent) and holds(
        Assume.CONVEX, Assume.PLAIN_STEPS, Assume.RIDGE_OR_NONE
    ):
        constants = Constants.of(np.float64(exponent), smoothness, everywhere)
        radius = np.fmin(
            radius, linear_models.descent_radius(start, constants, ridge, setup.algorithm.schedule)
        )
    ball = linear_models.extent(loss, radius)
    facts.state(radius=radius, lipschitz=ball.gradient, loss_bound=ball.loss)


def _consequences(facts: Facts, ridge: Real) -> None:
    known = facts.values
    facts.judge(
        Assume.LIPSCHITZ,
        "lipschitz" in known or "minimiser_lipschitz" in known,
        "no Lipschitz constant is known",
    )
    facts.judge(Assume.HOLDER, "smoothness" in known, "neither smoothness nor lipschitz is known")
    facts.judge(Assume.SMOOTH, known.get("holder_exponent") == 1, "the loss is not known to be smooth")
    facts.state(gradient_bound=known.get("lipschitz"), training_risk=known.get("loss_bound"))
    if "strong_convexity" in known:
        if "global_lipschitz" in known:
            facts.state(initial_distance=known["global_lipschitz"] / ridge)
        if "lipschitz" in known and "radius" in known:
            facts.state(objective_lipschitz=known["lipschitz"] + ridge * known["radius"])
        if "smoothness" in known:
            facts.state(objective_smoothness=known["smoothness"] + ridge)


def _comparator(facts: Facts, setup: Setup, projection: Real | None) -> None:
    comparator = setup.comparator
    if comparator is not None and projection is not None:
        with blaming("/comparator"):
            require_at_most("distance", comparator.distance, "projection_radius", projection)
    distance = projection if comparator is None else comparator.distance
    if distance is None:
        return
    risk = None if comparator is None else comparator.risk
    if risk is None:  # the best model in a ball is no worse than its centre
        risk = facts.values.get("initial_loss", facts.values.get("loss_bound"))
    suboptimality = (
        risk if comparator is None or comparator.suboptimality is None else comparator.suboptimality
    )
    facts.state(comparator_distance=distance, comparator_risk=risk, suboptimality=suboptimality)
