import math
from contextlib import suppress

import pytest
from pydantic import ValidationError
from pytest import approx

import stability_bounds as sb
from stability_bounds.catalogue.entries import BOUNDS, numeric_inputs
from stability_bounds.catalogue.solve import SolveRequest, solve
from stability_bounds.core.errors import InputError
from tests.support.bounds import value

GAP = {"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.02}
RISK = {"n": 10000, "steps": 10000, "lipschitz": 1, "smoothness": 0.25, "comparator_distance": 1}
SOLVED = ("n", "steps", "step_size", "strong_convexity", "delta")


def solved(client, bound_id, inputs, name, target, **more):
    request = {"inputs": inputs, "solve_for": name, "target": target, **more}
    return client.post(f"/v1/bounds/{bound_id}/solve", json=request).json()


def test_least_n_and_least_delta_by_hand(client):
    found = solved(client, "second-moment-gap", GAP, "n", 0.066)
    assert found["solution"] == math.ceil(1 / (0.092**2 / 19 - 0.02**2))
    assert (found["limited_by"], found["answer"]["value"]) == ("target", found["value"])
    assert solved(client, "second-moment-gap", GAP, "delta", 0.12)["solution"] == approx(1 / 81, rel=1e-9)


def test_a_bound_that_grows_gives_the_most_that_is_allowed(client):
    run = {"n": 1000, "steps": 10, "step_size": 0.01, "lipschitz": 1, "smoothness": 1}
    assert solved(client, "model-stability-convex", run, "steps", 0.10001)["solution"] == 5000
    found = solved(client, "model-stability-convex", run, "step_size", 1)
    assert (found["solution"], found["limited_by"]) == (approx(2), "condition")


@pytest.mark.parametrize("margin", [1e-9, 0.5])
def test_a_u_shaped_bound_gives_both_ends(client, margin):
    a, b = 1 / 20000, 1.5  # the bound is a/step + b step
    target = 2 * math.sqrt(a * b) * (1 + margin)
    roots = [(target + sign * math.sqrt(target**2 - 4 * a * b)) / (2 * b) for sign in (-1, 1)]
    found = solved(client, "sgd-lipschitz-risk", RISK, "step_size", target)
    assert [found["solution"], found["highest"]] == approx(roots, rel=1e-8)
    assert (
        solved(client, "sgd-lipschitz-risk", RISK, "step_size", target, prefer="highest")["solution"]
        == found["highest"]
    )


def test_an_unreachable_target_gives_the_best_that_can_be_reached(client):
    problem = solved(client, "sgd-lipschitz-risk", RISK, "step_size", 0.01)
    assert (problem["status"], problem["type"].rpartition(":")[2]) == (422, "unreachable-target")
    assert (problem["best_value"], problem["best_at"]) == approx(
        (2 * math.sqrt(1.5 / 20000), math.sqrt(1 / 30000)), rel=1e-6
    )


def test_a_stepped_bound_gives_the_least_n_even_just_before_a_jump(client):
    inputs = {"delta": 0.05, "loss_bound": 1, "beta": 0.001}
    values = [value("pointwise-gap", **inputs, n=n) for n in range(1, 3000)]
    for target in (values[1023], values[1022], values[1024], values[2047] * 1.001):
        least = next(n for n, bound in enumerate(values, start=1) if bound <= target)
        assert solved(client, "pointwise-gap", inputs, "n", target)["solution"] == least


def test_a_condition_that_always_fails_is_named(client):
    problem = solved(client, "sgd-lipschitz-risk", RISK | {"step_size": 9}, "n", 0.1)
    assert problem["errors"][0] == {
        "pointer": "/inputs/step_size",
        "detail": "`step_size` 9 exceeds 2/smoothness = 8",
    }


@pytest.mark.parametrize(
    "bound_id", [bound_id for bound_id, bound in BOUNDS.items() if bound.guarantee != "rate_only"]
)
def test_every_solution_meets_its_target_and_an_integers_neighbour_does_not(bound_id):
    example, fields = BOUNDS[bound_id].example, numeric_inputs(bound_id)
    names = [name for name in SOLVED if isinstance(example.get(name), int | float)]
    target = value(bound_id, **example) * 1.01
    for name in names or [name for name in example if name in fields and not isinstance(example[name], list)]:
        found = solve(BOUNDS[bound_id], SolveRequest(inputs=example, solve_for=name, target=target))
        assert found.value == value(bound_id, **example | {name: found.solution}) <= target
        assert found.lowest <= example[name] <= found.highest
        if fields[name].is_whole:
            neighbour = found.solution + (-1 if found.solution == found.lowest else 1)
            with suppress(InputError, ValidationError):
                assert value(bound_id, **example | {name: neighbour}) > target


def test_solving_for_n_says_that_the_count_of_errors_is_held_and_offers_the_rate():
    inputs = {"solve_for": "n", "features": 20, "delta": 0.05}
    by_count = sb.solve("linear-classifier-error", target=0.1, n=10_000, errors=1500, **inputs)
    assert "count of errors held at 1500" in str(by_count) and "0.15, no n meets" in str(by_count)
    by_rate = sb.solve("linear-classifier-error", target=0.2, error_rate=0.15, **inputs)
    n = by_rate.solution
    assert "error rate held at 0.15" in str(by_rate) and 10_000 < n < 100_000
    assert (
        sb.bound("linear-classifier-error", n=n, errors=-(-15 * n // 100), features=20, delta=0.05).value
        <= 0.2
    )
    with pytest.raises(sb.InputError, match="takes `errors`"):
        sb.solve(
            "second-moment-gap", solve_for="n", target=0.1, error_rate=0.1, delta=0.05, loss_bound=1, beta=0
        )
