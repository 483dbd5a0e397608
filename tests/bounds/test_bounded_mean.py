"""Gaffke's bound, against worked values, exact arithmetic and enumeration."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import quad
from scipy.stats import beta, gamma, multinomial

import stability_bounds as sb
from stability_bounds.bounds.baselines.bounded_mean.gamma_sum import log_probability_positive
from stability_bounds.bounds.baselines.bounded_mean.ratio import Pairs
from tests.support.bounds import worked

WORKED = worked("evaluation")


def race(weights, counts):
    """Exactly. Of two exponential variables the longer leaves a fresh one behind, so the two sides race."""
    each = [Fraction(weight) for weight, count in zip(weights, counts, strict=True) for _ in range(count)]
    rising, falling = [w for w in each if w > 0], [-w for w in each if w < 0]
    wins = [Fraction(0)] * len(falling) + [Fraction(1)]
    for up in rising:
        for at in reversed(range(len(falling))):
            outlasts = up / (up + falling[at])
            wins[at] = outlasts * wins[at + 1] + (1 - outlasts) * wins[at]
    return wins[0]


@pytest.mark.parametrize("case", [case for case in WORKED if case["result"] in ("mean", "ratio")])
def test_worked_values_are_met_from_the_safe_side(case):
    given, low = case["inputs"], case["inputs"].get("range", [0])[0]
    if case["result"] == "mean":
        losses, span = np.array(given["values"]) - low, given["range"][1] - low
        found = sb.bound(
            "test-set-mean", losses=losses, counts=given["counts"], loss_bound=span, delta=given["delta"]
        )
    else:
        found = sb.bound(
            "test-set-ratio",
            numerators=given["a"],
            denominators=given["b"],
            cap=given["cap"],
            delta=given["delta"],
        )
    assert -1e-14 <= low + found.value - case["upper"] < 1e-9
    assert -1e-14 <= case["lower"] - low - found.details["lower"] < 1e-9


sizes = st.builds(lambda sign, power: sign * 10.0**power, st.sampled_from([-1, 1]), st.floats(-7, 0))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(sizes, st.integers(1, 8)), min_size=1, max_size=5), sizes)
def test_the_tail_is_exact_for_weights_of_any_scale(terms, one):
    weights, counts = zip(*terms, (abs(one), 1), (-0.5, 1), strict=True)
    exact = race(weights, counts)
    found = log_probability_positive(np.array(weights), np.array(counts, float))
    assert -1e-12 <= found - (math.log(exact.numerator) - math.log(exact.denominator)) < 1e-7


@pytest.mark.parametrize(("small", "count"), [(-3e-6, 1e6), (-2e-8, 1e9), (-0.004, 1000), (-3e-4, 1e6)])
def test_one_large_weight_against_many_small_ones(small, count):
    """P(E > |w| G) is G's moment generating function. The integrand oscillates without decaying."""
    found = log_probability_positive(np.array([1.0, small]), np.array([1.0, count]))
    assert found == approx(-count * math.log1p(-small), rel=1e-8)


def test_three_scales_of_weight():
    def tail(middle):  # P(E + 1e-7 G > 0.3 middle) for a G of 1e5, which stays below that
        return gamma.pdf(middle, 12) * math.exp(-0.3 * middle - 1e5 * math.log1p(-1e-7))

    found = log_probability_positive(np.array([1, -0.3, 1e-7]), np.array([1, 12, 1e5]))
    assert math.exp(found) == approx(quad(tail, 0, 200)[0], rel=1e-7)


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_many_distinct_values_give_what_their_counts_do(scale):
    """Unmerged, the values go through the power series."""
    distinct = scale * np.random.default_rng(0).beta(1, 4, 100)
    merged = Pairs(distinct, np.ones(100), np.full(100, 30.0))
    listed = Pairs(distinct.repeat(30), np.ones(3000), np.ones(3000))
    for delta in (0.05, 1e-12):
        assert (listed.lower(delta), listed.upper(delta)) == approx(
            (merged.lower(delta), merged.upper(delta)), rel=1e-8
        )


@pytest.mark.parametrize(
    ("errors", "n", "delta"), [(0, 1, 0.05), (3, 50, 0.05), (400, 10**6, 1e-9), (9, 10, 0.5)]
)
def test_zeros_and_ones_give_clopper_pearson(errors, n, delta):
    exact = beta.isf(delta, errors + 1, n - errors)
    pairs = Pairs(np.array([0.0, 1.0]), np.ones(2), np.array([n - errors, errors], float))
    assert pairs.upper(delta) == approx(exact, rel=1e-10)
    assert pairs.log_tail(exact) == approx(math.log(delta), abs=1e-7)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([0, 0.3, 1], [1, 1, 1]),
        ([0, 0.05, 0.9], [1, 1, 1]),
        ([0, 1, 0.2], [0.2, 1, 0.6]),
        ([0, 0, 1], [0, 1, 1]),
    ],
)
@pytest.mark.parametrize("n", [1, 4, 9])
def test_the_level_holds_by_enumeration(a, b, n):
    a, b, delta = np.array(a, float), np.array(b, float), 0.1
    samples = np.array([counts for counts in itertools.product(range(n + 1), repeat=3) if sum(counts) == n])
    pairs = [Pairs.of(a.repeat(counts), b.repeat(counts)) for counts in samples]
    lower, upper = np.array([[one.lower(delta), one.upper(delta)] for one in pairs]).T
    laws = np.random.default_rng(0).dirichlet([0.4] * 3, 1500).clip(1e-9)
    laws /= laws.sum(axis=1, keepdims=True)
    chances, truth = multinomial.pmf(samples[None], n, laws[:, None]), (laws @ a / (laws @ b))[:, None]
    worst = [(chances * missed).sum(axis=1).max() for missed in (truth > upper, truth < lower)]
    assert delta / 2 < max(worst) <= delta


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(1e-3, 1)), min_size=1, max_size=12), st.floats(0, 1))
def test_order_is_immaterial_and_raising_a_value_never_lowers_the_bound(units, rise):
    share, b = np.array(units).T
    a = share * b
    before = Pairs.of(a, b).upper(0.05)
    assert Pairs.of(a[::-1], b[::-1]).upper(0.05) == before >= a.sum() / b.sum() - 1e-12
    a[0] = min(b[0], a[0] + rise)
    assert Pairs.of(a, b).upper(0.05) >= before - 1e-9
