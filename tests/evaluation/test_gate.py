"""Requirements, and the rows that they need."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import beta, binom

import stability_bounds as sb
from tests.support.bounds import worked

# Recall is 0.9 of 200 in the north, and 0.5 of 200 in the south.
TABLE = {
    "y": [1] * 400 + [0] * 400,
    "guess": [1] * 180 + [0] * 20 + [1] * 100 + [0] * 100 + [0] * 400,
    "region": (["north"] * 200 + ["south"] * 200) * 2,
}


def gate(*require, **options):
    request = {"label": "y", "model": {"prediction": "guess"}, "held_out": True} | options
    return sb.evaluate(TABLE, **request, require=list(require))


@pytest.mark.parametrize(
    ("limit", "verdict", "needs_rows"),
    [(0.65, "met", False), (0.68, "not_shown", True), (0.72, "not_shown", False), (0.8, "violated", False)],
)
def test_a_requirement_is_judged_at_the_whole_of_delta(limit, verdict, needs_rows):
    found = gate({"metric": "recall", "at_least": limit}, {"metric": "error", "at_most": 0.5})
    first = found.requirements[0]
    assert first.bound == approx(beta.ppf(0.05, 280, 121))
    assert (first.verdict, first.rows_needed is not None, found.passed) == (
        verdict,
        needs_rows,
        verdict == "met",
    )


def test_the_rows_that_it_asks_for_deliver():
    positives = gate({"metric": "recall", "at_least": 0.68}).requirements[0].rows_needed // 2
    found = np.arange(1, positives + 1)
    shown = beta.ppf(0.05, found, positives - found + 1) >= 0.68
    assert 0.8 <= binom.pmf(found, positives, 0.7) @ shown < 0.83


def test_the_rows_that_it_estimates_deliver():
    rng, require = np.random.default_rng(0), [{"metric": "mean", "at_least": 5.35}]
    request = {"model": {"value": "mark", "range": [1, 10]}, "held_out": True, "require": require}
    rows = sb.evaluate({"mark": np.arange(1, 11).repeat(30)}, **request).requirements[0].rows_needed
    assert (
        0.65
        < np.mean([sb.evaluate({"mark": rng.integers(1, 11, rows)}, **request).passed for _ in range(60)])
        < 0.97
    )


def test_nothing_passes_without_held_out_or_without_requirements():
    found = gate({"metric": "recall", "at_least": 0.1}, held_out=False)
    assert (found.guarantee, found.passed, found.requirements[0].verdict) == ("estimate", False, "not_shown")
    assert "not a guarantee" in found.statement and not gate().passed


def test_a_requirement_takes_one_group_or_each():
    each = gate({"metric": "recall", "by": "region", "at_least": 0.8}, by=["region"])
    assert [(one.group, one.verdict) for one in each.requirements] == [
        ("north", "met"),
        ("south", "violated"),
    ]
    assert (
        not each.passed
        and gate({"metric": "recall", "group": "north", "at_least": 0.8}, by=["region"]).passed
    )


@pytest.mark.parametrize("case", [case for case in worked("evaluation") if case["result"] == "rows needed"])
def test_the_worked_plans(case):
    given = case["inputs"]
    plan = sb.plan_evaluation(
        metric="error", expected=given["expected_error"], at_most=given["target"], power=given["power"]
    )
    assert (plan.rows, plan.guarantee) == (case["value"], "deterministic")


@pytest.mark.parametrize("seed", range(12))
def test_a_plan_is_the_least_size_from_which_on_the_power_holds(seed):
    rng = np.random.default_rng(seed)
    expected = rng.choice([0, rng.uniform(0, 0.05), rng.uniform(0, 0.85)])
    target, power, delta = expected + rng.uniform(0.025, 0.14), rng.uniform(0.5, 0.97), rng.uniform(0.01, 0.3)
    plan = sb.plan_evaluation(
        metric="recall", expected=1 - expected, at_least=1 - target, power=power, delta=delta
    )
    sizes = np.arange(1, 2 * plan.rows + 200)
    allowed = binom.ppf(delta, sizes, target)
    allowed -= binom.cdf(allowed, sizes, target) > delta
    assert plan.rows == 1 + sizes[binom.cdf(allowed, sizes, expected) < power].max(initial=0)


def test_a_planned_comparison_is_an_estimate_that_delivers():
    plan = sb.plan_evaluation(
        metric="accuracy", of="difference", expected=0.04, at_least=0, disagreement=0.12
    )
    samples = np.random.default_rng(0).multinomial(plan.rows, [0.08, 0.88, 0.04], 200)
    bounds = [
        sb.bound("test-set-mean", losses=[0, 1, 2], counts=one, loss_bound=2, delta=0.05) for one in samples
    ]
    assert plan.guarantee == "estimate" and 0.68 < np.mean([bound.value <= 1 for bound in bounds]) < 0.9


def test_a_share_gives_the_total():
    plan = sb.plan_evaluation(metric="recall", expected=1, at_least=0.99, share=0.25)
    assert (plan.rows, plan.counts, plan.total_rows) == (299, "positives", 1196)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"metric": "error", "expected": 0.1, "at_most": 0.1}, "needs some room"),
        ({"metric": "error", "expected": 0.1, "at_most": 0.1000001}, "more than 10,000,000,000"),
        ({"metric": "error", "expected": 10, "at_most": 12}, "range"),
        ({"metric": "mean", "expected": 7, "at_least": 6}, "needs `range`"),
    ],
)
def test_a_plan_that_cannot_be_made_is_refused(request_, words):
    with pytest.raises(sb.InputError, match=words):
        sb.plan_evaluation(**request_)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--range", 0, 100, "--require", "mean>=60%"], "leave out the percent sign"),
        (["--range", 0, 1, "--require", "mean<=60"], "0 to 1, and so must its limit"),
        (["--range", 0, 1, "--fail-on", "violated"], "--require"),
        (["--range", 0, 1, "--require", "difference>=0"], "'difference.error<=0'"),
    ],
)
def test_a_gate_that_could_not_mean_what_it_says_is_refused(command, tmp_path, options, cause):
    (file := tmp_path / "rows.csv").write_text("mark\n1\n0\n1\n")
    status, printed = command(file, "--value", "mark", "--held-out", *options)
    assert status == 2
    assert cause in printed


def test_the_report_names_fields_without_backticks(tmp_path):
    sb.evaluate(model={"value": [0, 1, 1], "range": [0, 1]}).save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "“held_out”" in page
    assert "`" not in page
