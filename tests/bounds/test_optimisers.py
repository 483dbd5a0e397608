"""The results for momentum, noisy SGD and private algorithms, against worked values and against what happens."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import stability_bounds as sb
from stability_bounds.advice.facts.radius import momentum_radius
from stability_bounds.bounds.sharp.momentum import Inertia
from stability_bounds.core.losses import Extent
from stability_bounds.core.schedules import Constant

RUN = {"n": 100, "steps": 300, "lipschitz": 1.5, "smoothness": 1}


@pytest.mark.parametrize(
    ("momentum", "nesterov", "limit", "factor", "radius"),
    [
        (0, False, 2.0, 1.0, 3.723297411),
        (0.5, False, 0.3333333333, 3.0, 6.448940288),
        (0.9, False, 0.01052631579, 19.0, 16.22947715),
        (0.9, True, 0.01162790698, 18.1, 15.84043179),
    ],
)
@pytest.mark.parametrize(
    "more", [{"seed": 1}, {"sampling": "reshuffled", "iterate": "averaged", "batch_size": 4}]
)
def test_momentum_is_sgd_with_a_longer_step_up_to_its_limit(momentum, nesterov, limit, factor, radius, more):
    run = RUN | more | {"momentum": momentum, "nesterov": nesterov}
    found = sb.bound("model-stability-momentum", **run, step_size=limit * (1 - 1e-8))
    plain = sb.bound("model-stability-convex", **RUN, **more, step_size=limit * (1 - 1e-8))
    assert {name: found.details[name] / factor for name in plain.details} == approx(plain.details)
    with pytest.raises(sb.InputError, match="the limit for `momentum`"):
        sb.bound("model-stability-momentum", **run, step_size=limit * (1 + 1e-8))
    start, inertia = Extent(np.log(2), np.inf), Inertia.of(momentum, nesterov)
    assert momentum_radius(start, 1.0, inertia, Constant(10_000, 0.001)) == approx(radius)


def test_a_ridge_lowers_the_limit_and_brings_no_contraction():
    run = RUN | {"momentum": 0.5, "step_size": 0.3}
    plain = sb.bound("model-stability-momentum", **run).value
    assert sb.bound("model-stability-momentum", **run, strong_convexity=0.1).value == plain
    for changes in ({"strong_convexity": 0.2}, {"step_size": {"scale": 0.01, "power": 1}}, {"momentum": 1}):
        with pytest.raises(sb.InputError, match="step_size"):
            sb.bound("model-stability-momentum", **run | changes)


@pytest.mark.parametrize("nesterov", [False, True])
@pytest.mark.parametrize("momentum", [0.1, 0.5, 0.9, 0.99])
def test_no_choice_of_curvatures_amplifies_a_push_past_the_factor(momentum, nesterov):
    """Each step's batch may have any curvature up to the limit, and these are chosen to make the runs swing."""
    inertia, rng = Inertia.of(momentum, nesterov), np.random.default_rng(0)

    def largest_distance(limit):
        apart, velocity, largest = np.zeros(2000), np.zeros(2000), 0.0
        pull_back, push_on = rng.random((2, 2000)) ** 0.2
        for step in range(3000):
            chance = np.where(apart * velocity > 0, pull_back, 1 - push_on)
            gradient = limit * (rng.random(2000) < chance) * apart + (step == 0)
            velocity = momentum * velocity + gradient
            apart = np.clip(apart - (gradient + momentum * velocity if nesterov else velocity), -1e9, 1e9)
            largest = max(largest, np.abs(apart).max())
        return largest

    assert inertia.factor / 2 < largest_distance(inertia.limit) <= inertia.factor
    assert largest_distance(8 * inertia.limit) > inertia.factor


@pytest.mark.parametrize(
    ("batch_size", "noise_multiplier", "steps", "expected", "dp_accounting"),
    [
        (100, 4, 3000, 0.1370156969, 0.1089),
        (100, 2, 1000, 0.1587254309, 0.1261),
        (10, 0.6, 1000, 0.08936724092, 0.066),
        (1000, 0.5, 1, 0.4067634357, 0.0954),
    ],
)
def test_noisy_sgd_has_its_worked_values(batch_size, noise_multiplier, steps, expected, dp_accounting):
    inputs = {"batch_size": batch_size, "noise_multiplier": noise_multiplier, "steps": steps}
    assert (
        dp_accounting
        < sb.bound("noisy-sgd-gap", n=10_000, loss_bound=3, **inputs).value / 3
        == approx(expected)
    )


@pytest.mark.parametrize("sigma", [1e-3, 0.3, 1, 5, 1e4])
@pytest.mark.parametrize("batch_size", [1, 30, 99, 100])
def test_noisy_sgd_covers_the_exact_distance_between_opposite_gradients(batch_size, sigma):
    """Given that the example is drawn k times, telling the laws apart is telling two Gaussians apart."""
    for steps in (1, 50) if batch_size == 100 else (1,):
        exact = batch_size / 100 * (2 * norm.cdf(steps**0.5 / sigma) - 1)
        inputs = {"batch_size": batch_size, "noise_multiplier": sigma, "steps": steps}
        assert exact * (1 - 1e-9) <= sb.bound("noisy-sgd-gap", n=100, loss_bound=1, **inputs).value <= 1


@pytest.mark.parametrize(
    ("epsilon", "privacy_delta", "relation", "expected"),
    [
        (0.1, 0, "replace", 0.04995837496),
        (1, 1e-5, "replace", 0.4621225361),
        (0.5, 1e-5 / (1 + np.exp(0.5)), "add_or_remove", 0.4621225361),
        (1e4, 0, "add_or_remove", 1),
        (0, 0.6, "add_or_remove", 1),
    ],
)
def test_a_private_algorithm_has_its_worked_values(epsilon, privacy_delta, relation, expected):
    found = sb.bound(
        "private-gap", epsilon=epsilon, privacy_delta=privacy_delta, relation=relation, loss_bound=2
    )
    assert (found.value, found.vacuous) == (approx(2 * expected), expected == 1)


def test_the_relation_between_neighbours_has_no_default():
    with pytest.raises(sb.InputError, match="relation"):
        sb.bound("private-gap", epsilon=1, privacy_delta=0, loss_bound=1)
