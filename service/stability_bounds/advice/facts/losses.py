"""What the loss establishes: its constants over the ball that training cannot leave."""

from collections.abc import Callable

import numpy as np

from stability_bounds.advice.facts.radius import descent_radius, minimiser_radius, momentum_radius
from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.inputs.losses import AnyLoss, NamedLoss, StatedLoss
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.holder import Constants
from stability_bounds.bounds.numeric import anywhere, choose
from stability_bounds.bounds.sharp.momentum import Inertia
from stability_bounds.core.losses import WARPED_GRADIENT_DOMINANCE, Extent
from stability_bounds.core.model import Real
from stability_bounds.core.schedules import Constant, Schedule

_INFINITE = np.float64(np.inf)


def ridge_of(loss: AnyLoss) -> Real:
    return loss.strong_convexity if isinstance(loss, StatedLoss) else loss.ridge


def state_penalty(facts: Facts, loss: AnyLoss, ridge: Real) -> None:
    penalised = anywhere(ridge > 0)
    partial = penalised and isinstance(loss, NamedLoss) and loss.has_intercept
    if partial:
        facts.notes.append(
            "The intercept is not penalised, which voids every strongly convex result. Fit with "
            "fit_intercept=False and a constant feature that `feature_norm` covers, and say `loss.fit_intercept=false` here."
        )
    convex = loss.family.convex if isinstance(loss, NamedLoss) else loss.convex
    facts.judge(Assume.NO_PENALTY, not penalised, "a ridge penalty is not covered")
    facts.judge(Assume.RIDGE_OR_NONE, not partial, "the intercept is not penalised")
    for assumption in (Assume.CONVEX, Assume.STRONGLY_CONVEX, Assume.COMPOSITE):
        facts.judge(assumption, convex, "the loss is not known to be convex")
    for assumption in (Assume.STRONGLY_CONVEX, Assume.COMPOSITE):
        facts.judge(assumption, penalised, "it needs a ridge penalty")
        facts.judge(assumption, not partial, "the unpenalised intercept voids strong convexity")
    if penalised:
        facts.state(ridge=ridge, **{"penalty_smoothness" if partial else "strong_convexity": ridge})


def state_loss(facts: Facts, loss: AnyLoss, ridge: Real, radius: Real) -> None:
    """`radius` is the projection's, or infinite."""
    known = facts.values
    within = _named(facts, loss) if isinstance(loss, NamedLoss) else _stated(facts, loss)
    start = within(0.0)
    if facts.holds(Assume.STRONGLY_CONVEX) and facts.objective_error is not None:
        weight = known.get("weight_bound", 1.0)
        weighted_start = Extent(weight * start.loss, weight * start.gradient)
        near = minimiser_radius(weighted_start, ridge) + np.sqrt(2 * facts.objective_error / ridge)
        # A measured error only widens the ball past the minimiser's own, and the bounds rise with it.
        ball = within(np.minimum(radius, near))
        facts.state(minimiser_lipschitz=ball.gradient, minimiser_loss_bound=ball.loss)
        radius = near if facts.error_is_fixed else radius
    plain = facts.holds(Assume.CONVEX, Assume.PLAIN_STEPS, Assume.RIDGE_OR_NONE)
    if plain and "smoothness" in known:
        constants = Constants.of(known["holder_exponent"], known["smoothness"], known.get("global_lipschitz"))
        schedule = Schedule.of(known["step_size"], known["steps"])
        radius = np.fmin(radius, descent_radius(start, constants, ridge, schedule))
    if facts.holds(Assume.CONVEX, Assume.MOMENTUM_STEPS, Assume.UNCONSTRAINED) and "smoothness" in known:
        schedule = Schedule.of(known["step_size"], known["steps"])
        if isinstance(schedule, Constant) and known["holder_exponent"] == 1:
            inertia = Inertia.of(known["momentum"], known["nesterov"])
            radius = np.fmin(radius, momentum_radius(start, known["smoothness"] + ridge, inertia, schedule))
    ball = within(radius)
    facts.state(radius=radius, lipschitz=ball.gradient, gradient_bound=ball.gradient)
    facts.state(loss_bound=ball.loss, training_risk=ball.loss)

    facts.judge(
        Assume.LIPSCHITZ,
        known.keys() & {"lipschitz", "minimiser_lipschitz"},
        "the loss has no known Lipschitz constant",
    )
    facts.judge(Assume.HOLDER, "smoothness" in known, "it needs smoothness or lipschitz")
    facts.judge(Assume.SMOOTH, known.get("holder_exponent") == 1, "the loss is not known to be smooth")
    if "strong_convexity" in known:
        facts.state(initial_distance=known.get("global_lipschitz", _INFINITE) / ridge)
        facts.state(objective_smoothness=known.get("smoothness", _INFINITE) + ridge)
        if "lipschitz" in known and "radius" in known:
            facts.state(objective_lipschitz=ball.gradient + ridge * radius)


def _stated(facts: Facts, loss: StatedLoss) -> Callable[[Real], Extent]:
    """States the constants that hold everywhere, and gives those within any radius."""
    for assumption in (Assume.LINEAR_MODEL, Assume.LINEAR_SCORES):
        facts.judge(assumption, loss.linear_model, "the model is not known to be linear")
    facts.state(initial_loss=loss.initial_loss, gradient_dominance=loss.gradient_dominance)
    facts.state(minimum_training_risk=loss.minimum_training_risk)
    if facts.holds(Assume.UNCONSTRAINED):
        facts.state(global_lipschitz=loss.lipschitz)
    if loss.smoothness is not None:
        exponent = np.float64(1.0) if loss.holder_exponent is None else loss.holder_exponent
        facts.state(smoothness=loss.smoothness, holder_exponent=exponent)
    elif loss.lipschitz is not None:
        facts.state(smoothness=2 * loss.lipschitz, holder_exponent=np.float64(0.0))
    stated = (loss.loss_bound, loss.initial_loss, loss.lipschitz)
    largest, start, slope = (_INFINITE if constant is None else constant for constant in stated)
    return lambda radius: Extent(np.fmin(largest, start + choose(radius > 0, slope * radius, 0.0)), slope)


def _named(facts: Facts, loss: NamedLoss) -> Callable[[Real], Extent]:
    norm: Real = loss.feature_norm
    if loss.has_intercept:
        norm = np.hypot(norm, 1.0)

    def within(radius: Real) -> Extent:
        return loss.extent(radius, norm, _INFINITE if loss.label_bound is None else loss.label_bound)

    (exponent, smoothness), start = loss.holder(norm), within(0.0)
    facts.judge(Assume.LINEAR_SCORES, True, "")
    facts.judge(Assume.LINEAR_MODEL, loss.name != "softmax", "softmax has a score for each class")
    facts.state(holder_exponent=np.float64(exponent), smoothness=smoothness, initial_loss=start.loss)
    facts.state(scores=loss.classes)
    facts.state(global_lipschitz=within(_INFINITE).gradient, initial_gradient=start.gradient)
    if not loss.family.convex:
        facts.state(
            gradient_dominance=np.float64(WARPED_GRADIENT_DOMINANCE), minimum_training_risk=start.loss
        )
    return within
