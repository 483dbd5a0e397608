"""What a set-up establishes: numbers under the names of the bounds' inputs, and assumptions."""

import numpy as np

from stability_bounds.advice.facts.error_rate import state_error_rate
from stability_bounds.advice.facts.losses import ridge_of, state_loss, state_penalty
from stability_bounds.advice.facts.network import network_learner
from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.facts.training import GRADIENT_STEPS, state_algorithm
from stability_bounds.advice.inputs.algorithms import AnyTraining, Iterative
from stability_bounds.advice.inputs.losses import AnyLoss
from stability_bounds.advice.learner import learner_of
from stability_bounds.advice.setup import Setup
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.numeric import with_floats
from stability_bounds.catalogue.surface import Point
from stability_bounds.core.conditions import require_at_most
from stability_bounds.core.errors import blaming
from stability_bounds.core.model import Real

_ABOUT_THE_LOSS = set(Assume) - {Assume.IID, Assume.ONE_SIDED, Assume.LINEAR_CLASSIFIER, Assume.FEW_BITS}
_CONVEX = (Assume.CONVEX, Assume.STRONGLY_CONVEX, Assume.COMPOSITE)
_STABLE_TRAINING = (*GRADIENT_STEPS, Assume.STRONGLY_CONVEX, Assume.COMPOSITE, Assume.EXACT_MINIMISER)


def facts_of(setup: Setup, point: Point | None = None) -> Facts:
    """`point` replaces inputs by their dotted paths, usually with arrays. Runs under `np.errstate(all="ignore")`."""
    setup = with_floats(setup, point)
    is_network = setup.model.name == "network"
    learner = network_learner(setup) if is_network else learner_of(setup, point or {})
    facts = Facts(learner)
    if is_network:
        facts.rule_out("a network's loss is not convex", *_CONVEX)
        facts.rule_out("it is not for networks", Assume.LINEAR_MODEL, Assume.LINEAR_SCORES, Assume.FROM_ZERO)
    facts.rule_out("it takes the `epsilon` of a privacy accountant", Assume.PRIVATE)
    facts.state(n=setup.n, delta=setup.delta, two_sided=setup.two_sided)
    facts.judge(Assume.ONE_SIDED, not setup.two_sided, "it bounds one side only")
    facts.rule_out("it needs rows that training did not use", Assume.HELD_OUT)
    state_error_rate(facts, setup)
    if learner.loss is not None and learner.algorithm is not None:
        _state_training(facts, setup, learner.loss, learner.algorithm)
    elif learner.obstacle is not None:
        facts.rule_out(learner.obstacle.detail, *_ABOUT_THE_LOSS)
    facts.notes += learner.notes
    return facts


def _state_training(facts: Facts, setup: Setup, loss: AnyLoss, algorithm: AnyTraining) -> None:
    ridge, projection = ridge_of(loss), getattr(algorithm, "projection_radius", None)
    if facts.learner.unstable:
        facts.rule_out(facts.learner.unstable, *_STABLE_TRAINING)
    facts.judge(Assume.UNCONSTRAINED, projection is None, "the steps are projected")
    state_penalty(facts, loss, ridge)
    state_algorithm(facts, setup.n, algorithm, ridge, is_measured=not facts.learner.pays_tolerance)
    state_loss(facts, loss, ridge, np.float64(np.inf) if projection is None else projection)
    _state_comparator(facts, setup, projection)

    has_two_routes = any(map(facts.holds, GRADIENT_STEPS)) or projection is not None
    is_near_minimiser = facts.holds(Assume.STRONGLY_CONVEX) and facts.objective_error is not None
    if isinstance(algorithm, Iterative) and is_near_minimiser and has_two_routes:
        facts.state(delta=setup.delta / 2)
        facts.notes.append(
            "Each bound takes half of delta: a measured optimisation error lets the sample choose between "
            "the minimiser's bounds and the others."
        )


def _state_comparator(facts: Facts, setup: Setup, projection: Real | None) -> None:
    distance, risk, suboptimality = projection, None, None
    if (comparator := setup.comparator) is not None:
        distance, risk, suboptimality = comparator.distance, comparator.risk, comparator.suboptimality
        if projection is not None:
            with blaming("/comparator"):
                require_at_most("distance", distance, "projection_radius", projection)
    if distance is None:
        return
    if risk is None:  # the best model in a ball is no worse than its centre
        risk = facts.values.get("initial_loss", facts.values.get("loss_bound"))
    facts.state(comparator_distance=distance, comparator_risk=risk)
    facts.state(suboptimality=risk if suboptimality is None else suboptimality)
