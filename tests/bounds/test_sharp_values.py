"""The sharpened bounds and the baselines, against worked values and plain high-precision searches."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import minimize_scalar

from tests.support.bounds import answer, renamed, value, worked

NAMES = {"M": "loss_bound", "b1": "beta_mean", "b2": "beta_rms"}
BASELINES = ["bousquet-elisseeff", "feldman-vondrak", "bousquet-klochkov-zhivotovskiy", "nguyen-cung-nguyen"]
seeded = settings(derandomize=True, deadline=None, max_examples=60)
deltas = st.floats(-300, -1e-6).map(lambda power: 10**power)


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


def least_over_logit(function):
    found = minimize_scalar(
        lambda x: math.log(function(1 / (1 + math.exp(-x)))), bounds=(-40, 20), options={"xatol": 1e-9}
    )
    return math.exp(found.fun)


def best_two_sided(**inputs):
    ids = ("second-moment-gap", "log-free-gap", "bounded-differences-gap")
    return min(value(bound_id, **inputs, two_sided=True) for bound_id in ids)


def baseline(name, **inputs):
    return value(f"{name}-gap", **inputs, **({"two_sided": True} if name == "bousquet-elisseeff" else {}))


@pytest.mark.parametrize("case", worked("sharp")["examples"])
def test_worked_values(case):
    found = {
        name: value(f"{name.replace('_', '-')}-gap", **renamed(case["input"], NAMES))
        for name in case["output"]
    }
    assert found == approx(case["output"], rel=1e-9)


def test_the_sharp_bound_is_useful_where_theorem_2_is_not():
    inputs = {"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.02, "beta_rms": 0.0283}
    paper, sharp = answer("pointwise-gap", **inputs), answer("second-moment-gap", **inputs, two_sided=True)
    assert (paper.value, paper.vacuous) == (approx(31.6, abs=0.06), True)
    assert (sharp.value, sharp.vacuous) == (approx(0.07), False)


@seeded
@given(powers_of_ten(0, 12).map(round), deltas, powers_of_ten(-14, 0))
def test_log_free_search_finds_the_best_u(n, delta, beta):
    def deviation(u):
        return u / (16 * n * beta) + 2 * beta * (-math.log(delta) - u - math.log1p(-u)) / u

    found = answer("log-free-gap", n=n, delta=delta, loss_bound=1, beta_mean=beta)
    assert found.terms["deviation"] == approx(least_over_logit(deviation), rel=1e-7)


@seeded
@given(deltas)
def test_sharp_fast_gap_takes_the_smaller_stability_term(delta):
    half, mean, rms = delta / 2, 0.001, 0.002
    psi = least_over_logit(lambda u: (-math.log(half) - math.log1p(-u * u) / 2) / u)
    expected = min(math.sqrt((mean**2 + rms**2) * (1 - half) / half) / 2, math.sqrt(9 / 8) * 10 * rms * psi)
    inputs = {"n": 1000, "delta": delta, "beta_mean": mean, "beta_rms": rms, "excess_loss_bound": 1}
    sharp, paper = answer("sharp-fast-gap", **inputs), answer("fast-gap", **inputs)
    assert sharp.terms == approx(paper.terms | {"stability": expected}, rel=1e-7)


@seeded
@given(powers_of_ten(-12, -0.1), powers_of_ten(-9, -1))
def test_gradient_gap_is_the_best_over_every_split_of_delta(delta, mean):
    n, rms = 10000, 1.5 * mean
    share = 1 / (1 + np.exp(-np.linspace(-16, 16, 40001)))
    first, second = delta * share, delta * (1 - share)
    rest = np.minimum(
        np.sqrt((mean**2 + min(rms**2, 2 / n)) / (2 * second)),
        4 * math.e * (1 + math.sqrt(2)) * 14 * rms * np.maximum(2, -np.log(second)),
    )
    split = ((1 + np.sqrt(-2 * np.log(first))) / math.sqrt(n) + rest).min()
    expected = mean + min(split, math.sqrt((mean**2 / 2 + 1 / n) / delta))
    found = value("sharp-gradient-gap", n=n, delta=delta, gradient_bound=1, beta_mean=mean, beta_rms=rms)
    assert found == approx(expected, rel=1e-4)


def test_relative_form_beats_the_additive_one_at_a_small_training_loss():
    inputs = {"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0}
    tilt = math.sqrt(8 * math.log(20) / 10000)
    found = value("relative-risk", **inputs, empirical_loss=0.01)
    assert found == approx((1 - math.exp(-tilt * 0.01 - math.log(20) / 10000)) / (1 - math.exp(-tilt)))
    anticipating = value("relative-risk", **inputs, empirical_loss=0.01, anticipated_loss=0.01)
    assert anticipating < found < 0.01 + value("log-free-gap", **inputs)


def test_examples_that_were_never_drawn_are_a_test_set():
    found = answer("subset-gap", beta=[0.0] * 370 + [0.3] * 630, delta=0.05, loss_bound=1)
    assert (found.details["size"], found.details["threshold"]) == (370, 0)
    assert found.value == approx(math.sqrt(math.log(20) / (2 * 370)))


def test_a_named_subset_is_used_as_it_is():
    found = value("subset-gap", beta=[0.5, 0.01, 0.01, 0.0], subset=[1, 2], delta=0.5, loss_bound=1)
    assert found == approx(0.01 + math.sqrt(0.01**2 + 1 / 2) / 2)


def test_an_approximate_minimiser_pays_twice_its_distance():
    inputs = {"n": 10000, "delta": 0.05, "loss_bound": 1, "lipschitz": 1, "strong_convexity": 0.01}
    found = value("approximate-minimiser-gap", **inputs, gradient_norm=1e-4, evaluated_lipschitz=1)
    assert found == approx(0.06873397172404482 + 2 * 1e-4 / 0.01)


@pytest.mark.parametrize(
    ("n", "scaled", "delta"), list(itertools.product([10**4, 10**6], [0.01, 0.1, 1], [0.05, 1e-3, 1e-6]))
)
def test_the_best_bound_beats_the_baselines_twofold_and_theorem_2_fortyfold(n, scaled, delta):
    inputs = {"n": n, "delta": delta, "loss_bound": 1, "beta": scaled / math.sqrt(n)}
    best = best_two_sided(**inputs)
    assert 2 * best <= min(baseline(name, **inputs) for name in BASELINES)
    assert 40 * best <= value("pointwise-gap", **inputs)


@settings(seeded, max_examples=200)
@given(powers_of_ten(0, 12).map(round), deltas, powers_of_ten(-14, 0))
def test_quoted_baselines_follow_from_the_bounds_that_are_proved_here(n, delta, beta):
    inputs = {"n": n, "delta": delta, "loss_bound": 1, "beta": beta}
    assert baseline("feldman-vondrak", **inputs) >= value("second-moment-gap", **inputs, two_sided=True)
    assert baseline("nguyen-cung-nguyen", **inputs) >= value("log-free-gap", **inputs, two_sided=True)


@seeded
@given(deltas, powers_of_ten(-8, 0))
def test_moment_baseline_finds_its_best_order(delta, beta):
    orders = np.geomspace(2, 2000, 200001)
    expected = ((33 * orders * beta + np.sqrt(2 * orders / 1000)) * np.exp(-np.log(delta) / orders)).min()
    assert baseline("nguyen-cung-nguyen", n=1000, delta=delta, loss_bound=1, beta=beta) == approx(
        expected, rel=1e-7
    )


def test_baselines_by_hand():
    inputs = {"n": 1024, "delta": math.exp(-4), "loss_bound": 2, "beta": 0.01}
    assert value("bousquet-elisseeff-gap", **inputs) == approx(0.01 + (20.48 + 2) * math.sqrt(2 / 1024))
    assert baseline("bousquet-klochkov-zhivotovskiy", **inputs) == approx(
        0.02 + math.e * (1 + 9.6 * math.sqrt(2))
    )
    ball = {"n": 200, "delta": math.exp(-4), "loss_bound": 2, "lipschitz": 1, "radius": 5}
    assert value("rademacher-gap", **ball) == approx(10 / math.sqrt(200) + 0.2)
    assert value("rademacher-expected-gap", n=400, lipschitz=1, radius=5) == approx(0.5)
    assert value("rademacher-gap", **ball, scores=4) == approx(2 + 0.2)


@pytest.mark.parametrize("case", worked("published")["values"], ids=lambda case: case["kind"])
def test_published_inversions(case):
    inputs = case["inputs"]
    if case["kind"] == "clopper_pearson_upper":
        found = value("test-set", n=inputs["n"], errors=inputs["k"], delta=inputs["delta"])
    else:
        flip = (lambda p: 1 - p) if case["kind"] == "kl_inverse_lower" else float
        held_out = {"n": 1000, "delta": math.exp(-1000 * inputs["c"]), "loss_bound": 1}
        found = flip(value("test-set-kl", **held_out, empirical_loss=flip(inputs["q"])))
    assert found == approx(case["expected"], abs=case["abs_tol"])


def test_inversions_hold_at_the_ends():
    assert round(value("test-set", n=1000, errors=0, delta=1e-17), 4) == 0.0384
    assert value("test-set", n=1000, errors=1000, delta=0.05) == 1
    assert value("test-set-kl", n=1000, empirical_loss=1, delta=0.05, loss_bound=1) == 1
    assert value("test-set-kl", n=1000, empirical_loss=0, delta=1e-17, loss_bound=1) == approx(
        1 - 1e-17**0.001
    )


@seeded
@given(powers_of_ten(0, 12).map(round), st.integers(0, 60), deltas)
def test_test_set_bound_is_safe_and_tight(n, errors, delta):
    errors = min(errors, n - 1)

    def tail(rate):
        rate = mpmath.mpf(min(rate, 1))
        return sum(mpmath.binomial(n, k) * rate**k * (1 - rate) ** (n - k) for k in range(errors + 1))

    rate = value("test-set", n=n, errors=errors, delta=delta)
    with mpmath.workdps(60):
        assert tail(rate) <= delta < tail(rate * (1 - 1e-7))


@settings(seeded, max_examples=200)
@given(powers_of_ten(1, 15).map(round), st.floats(0, 1) | powers_of_ten(-30, 0), deltas, st.floats(0, 100))
def test_kl_inverse_is_safe_and_tight(n, empirical, delta, divergence):
    def kl(risk):
        q, p = mpmath.mpf(empirical), mpmath.mpf(risk)
        return sum(a * mpmath.log(a / b) for a, b in ((q, p), (1 - q, 1 - p)) if a) if p > q else 0

    risk = value(
        "pac-bayes-kl", n=n, empirical_loss=empirical, delta=delta, divergence=divergence, loss_bound=1
    )
    with mpmath.workdps(60):
        allowed = (divergence + mpmath.log(2 * mpmath.sqrt(n) / delta)) / n
        assert risk == 1 or kl(risk) >= allowed
        assert kl(risk * (1 - 1e-9)) <= allowed
