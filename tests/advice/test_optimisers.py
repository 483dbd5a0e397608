"""Assess gives momentum, noisy SGD and networks their own results, and nothing of plain SGD's."""

import numpy as np
import pytest
from pytest import approx

import stability_bounds as sb
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.catalogue.entries import BOUNDS

LOGISTIC = {"name": "logistic", "feature_norm": 1}
STATED = {"convex": True, "lipschitz": 1, "smoothness": 1, "loss_bound": 1, "linear_model": True}
MOMENTUM = {"name": "sgd", "steps": 10_000, "step_size": 0.001, "momentum": 0.9}
NOISY = {"name": "noisy_sgd", "epochs": 30, "batch_size": 100, "step_size": 0.1, "noise_multiplier": 4}
NETWORK = {"name": "network", "hidden": [32]}


def assess(**setup):
    return sb.assess(n=10_000, comparator={"distance": 1}, **setup)


def ids(found):
    return {entry.id for entry in found.bounds}


def test_momentum_has_its_own_stability_and_radius():
    found = assess(loss=LOGISTIC, algorithm=MOMENTUM)
    assert found.constants["radius"] == approx(16.22947715)
    assert found.best.expected_gap.value == approx(19 * 2 * 0.001, rel=1e-6)
    assert found.best.gap.via == ["model-stability-momentum"]
    assert "pointwise-gap" in ids(found)
    with_ridge = assess(loss=LOGISTIC | {"ridge": 1}, algorithm=MOMENTUM)
    assert with_ridge.constants["radius"] == approx(16.22947715)  # and not SGD's G_0/lambda = 0.5


@pytest.mark.parametrize("loss", [LOGISTIC, LOGISTIC | {"ridge": 0.1}, STATED])
@pytest.mark.parametrize(
    "algorithm",
    [
        MOMENTUM,
        MOMENTUM | {"name": "gd", "nesterov": True},
        NOISY,
        {"name": "adam"},
        {"name": "svrg", "step_size": 0.1},
    ],
)
def test_no_result_for_plain_steps_carries_over(loss, algorithm):
    found = assess(loss=loss, algorithm=algorithm)
    assert not any(Assume.PLAIN_STEPS in BOUNDS[id].assumes for id in ids(found))
    assert ("radius" in found.constants) == ("momentum" in algorithm)
    assert ids(found) | {skipped.id for skipped in found.skipped} == BOUNDS.keys()


@pytest.mark.parametrize(
    ("loss", "changes", "words"),
    [
        (LOGISTIC, {"step_size": 0.043}, "exceeds 0.0421"),
        (LOGISTIC, {"step_size": {"scale": 0.001, "power": 0.5}}, "constant"),
        (LOGISTIC, {"projection_radius": 1}, "projected"),
        (LOGISTIC, {"sample_weights": True}, "weights"),
        (LOGISTIC, {"early_stopping": True}, "stopping"),
        (LOGISTIC | {"name": "hinge"}, {}, "smooth"),
    ],
)
def test_momentum_outside_its_conditions_is_skipped_by_name(loss, changes, words):
    found = assess(loss=loss, algorithm=MOMENTUM | changes)
    assert words in next(
        skipped.reason for skipped in found.skipped if skipped.id == "model-stability-momentum"
    )
    assert "expected-gap" not in ids(found)


@pytest.mark.parametrize("loss", [{"name": "logistic"}, LOGISTIC | {"ridge": 0.1}])
@pytest.mark.parametrize(
    "algorithm", [{"name": "erm"}, MOMENTUM, MOMENTUM | {"momentum": 0}, MOMENTUM | {"projection_radius": 2}]
)
def test_a_network_gets_nothing_of_a_linear_models(loss, algorithm):
    found = assess(model=NETWORK, loss=loss, algorithm=algorithm, features=20, training_error=0.1)
    assert found.bounds == []
    assert not found.constants.keys() & {"lipschitz", "smoothness", "loss_bound"}
    assert "network" in found.next_step


def test_a_network_with_stated_constants_gets_only_what_needs_no_convexity():
    found = assess(model=NETWORK, loss=STATED, algorithm=MOMENTUM | {"momentum": 0})
    assert ids(found) == {"uniform-stability-nonconvex"}


def test_noisy_sgd_bounds_a_networks_error_gap_and_any_bounded_loss():
    found = assess(model=NETWORK, loss={"name": "logistic"}, algorithm=NOISY)
    assert [(entry.id, entry.quantity) for entry in found.bounds] == [("noisy-sgd-gap", "expected_error_gap")]
    assert found.best.expected_error_gap.value == approx(0.1370156969)
    projected = assess(loss=LOGISTIC, algorithm=NOISY | {"projection_radius": 1})
    on_the_loss = {entry.quantity: entry.value for entry in projected.bounds if entry.id == "noisy-sgd-gap"}
    assert on_the_loss == approx(
        {"expected_error_gap": 0.1370156969, "expected_gap": 0.1370156969 * np.log1p(np.e)}
    )


def test_too_little_noise_has_remedies_that_work():
    setup = {"model": NETWORK, "loss": {"loss_bound": 5}, "classes": 2}
    algorithm = NOISY | {"noise_multiplier": 0.1}
    for quantity in ("expected_error_gap", "expected_gap"):
        remedies = assess(**setup, algorithm=algorithm).best[quantity].remedies
        [remedy] = [remedy for remedy in remedies if remedy.input == "algorithm.noise_multiplier"]
        after = assess(**setup, algorithm=algorithm | {"noise_multiplier": remedy.suggested}).best[quantity]
        assert (after.value, after.vacuous) == (approx(remedy.value), False)


@pytest.mark.parametrize("changes", [{"early_stopping": True}, {"sample_weights": True}])
def test_noisy_sgd_with_anything_else_that_sees_the_sample_has_no_bound(changes):
    assert assess(model=NETWORK, loss={"name": "logistic"}, algorithm=NOISY | changes).bounds == []
