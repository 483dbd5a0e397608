"""Comparisons, choices among candidates, and gates that run more than once."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import beta, binom

import stability_bounds as sb

RNG = np.random.default_rng(0)
SCORES = RNG.random(3000)
TABLE = pd.DataFrame({"y": RNG.random(3000) < SCORES, "p": SCORES, "noise": RNG.random(3000)})
GRID = np.arange(1, 100) / 100
CHOOSE = {"label": "y", "model": {"score": "p", "threshold": "choose"}, "held_out": True}


def test_thresholds_for_precision_are_those_that_holms_procedure_keeps():
    found = sb.evaluate(TABLE, **CHOOSE, choose="recall", require=[{"metric": "precision", "at_least": 0.8}])
    above = GRID[:, None] <= SCORES
    p_values = binom.sf((above & TABLE.y.to_numpy()).sum(axis=1) - 1, above.sum(axis=1), 0.8)
    order = np.argsort(p_values)
    kept = GRID[order[np.logical_and.accumulate(p_values[order] <= 0.05 / np.arange(99, 0, -1))]]
    assert [one.threshold for one in found.candidates if one.eligible] == sorted(kept)
    assert found.passed and found.chosen.threshold == kept.min() and found.requirements[0].bound == 0.8
    assert (
        found.statement.startswith(f"The threshold {kept.min()} is chosen")
        and len(str(found).splitlines()) < 10
    )


def test_thresholds_for_recall_are_tried_in_order_at_the_whole_of_delta():
    found = sb.evaluate(TABLE, **CHOOSE, choose="precision", require=[{"metric": "recall", "at_least": 0.9}])
    hits, positives = (SCORES[TABLE.y] >= GRID[:, None]).sum(axis=1), TABLE.y.sum()
    assert [one.eligible for one in found.candidates] == list(
        beta.ppf(0.05, hits, positives - hits + 1) >= 0.9
    )
    recall = next(one for one in found.metrics if (one.metric, one.of) == ("recall", "0.5"))
    assert recall.lower == approx(beta.ppf(0.05 / 99 / 3 / 2, hits[49], positives - hits[49] + 1))


def test_without_an_eligible_candidate_none_is_chosen():
    require = [{"metric": "precision", "at_least": 0.95}, {"metric": "recall", "at_least": 0.95}]
    found = sb.evaluate(TABLE, **CHOOSE, require=require)
    assert (found.chosen, found.passed, found.outcome()) == (
        None,
        False,
        "violated",
    ) and "none of the 99" in found.reason
    unstated = sb.evaluate(TABLE, **CHOOSE | {"held_out": False}, require=require[1:])
    assert (unstated.chosen, unstated.passed) == (None, False) and "`held_out`" in unstated.reason


def marks(rates, rows, rng):
    return {
        f"m{at}": {"value": rng.random(rows) < rate, "range": [0, 1], "better": "higher"}
        for at, rate in enumerate(rates)
    }


def test_the_choice_keeps_its_level_where_picking_the_best_does_not():
    rng, require = np.random.default_rng(0), [{"metric": "mean", "at_least": 0.7}]
    ours = picked = lost = 0
    for _ in range(60):
        candidates = marks([0.6999] + [0.699] * 9, 200, rng)
        found = sb.evaluate(candidates=candidates, require=require, held_out=True, delta=0.1)
        ours, lost = ours + found.passed, lost + (not found.candidates[0].could_be_best)
        best = max(candidates.values(), key=lambda one: one["value"].mean())
        picked += sb.evaluate(model=best, require=require, held_out=True, delta=0.1).passed
    assert ours <= 10 and lost <= 10 and picked >= 25


def test_only_candidates_that_are_shown_to_be_worse_are_ruled_out(tmp_path):
    found = sb.evaluate(
        candidates=marks([0.8, 0.8, 0.6], 1000, np.random.default_rng(0)), choose="mean", held_out=True
    )
    assert [one.could_be_best for one in found.candidates] == [True, True, False]
    assert "1 other could be the best" in found.statement and {one.of for one in found.metrics} == {
        "m0",
        "m1",
        "m2",
    }
    found.save_report(tmp_path / "out.html")
    assert "<dd>m0, m1</dd>" in (tmp_path / "out.html").read_text("utf-8")


VALUE = {"value": "p", "range": [0, 1]}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"candidates": [VALUE | {"name": "a"}, VALUE | {"name": "b"}], "choose": "mean"}, "set `better`"),
        ({"candidates": [VALUE | {"name": "a"}, VALUE | {"name": "baseline"}]}, "needs a `name` other than"),
        ({"candidates": [VALUE | {"name": "a"}] * 2}, "the same name"),
        ({"candidates": [VALUE | {"name": str(at)} for at in range(201)]}, "at most 200"),
        (
            {"candidates": [CHOOSE["model"] | {"name": name} for name in "abc"]},
            "297 candidates, and the limit is 200",
        ),
        ({"model": {"score": "p"}, "choose": "error"}, "`choose` needs `candidates`"),
        ({"model": CHOOSE["model"], "baseline": {"score": "noise"}}, "takes no `baseline`"),
        ({"model": {"score": 10 * SCORES, "threshold": "choose"}}, "State the `threshold`"),
    ],
)
def test_a_choice_that_cannot_be_made_is_refused(options, words):
    with pytest.raises(sb.InputError, match=words):
        sb.evaluate(TABLE, label="y", **options)


@pytest.mark.parametrize(
    ("model", "baseline", "verdict", "words"),
    [
        (
            {"score": "p"},
            {"score": "noise"},
            "better",
            "'p' is better than 'noise' in error rate, precision, recall and AUC.",
        ),
        ({"score": "noise"}, {"score": "p"}, "worse", "'noise' is worse than 'p' in"),
        (
            {"score": "p"},
            {"score": "p", "name": "copy"},
            "undecided",
            "These rows cannot tell 'p' from 'copy' in",
        ),
        (
            {"score": "p", "threshold": 0.5},
            {"score": "p", "threshold": 0.9},
            "better",
            "'p at 0.5' is better than 'p at 0.9'",
        ),
        (
            {"value": "p", "range": [0, 1]},
            {"value": SCORES / 2, "range": [0, 1]},
            "higher",
            "'p' is higher than 'baseline'",
        ),
        (
            VALUE | {"better": "lower"},
            VALUE | {"value": SCORES / 2},
            "worse",
            "'p' is worse than 'baseline' in mean.",
        ),
    ],
)
def test_a_comparison_leads_with_its_verdict(tmp_path, model, baseline, verdict, words):
    found = sb.evaluate(TABLE, label="y", model=model, baseline=baseline, held_out=True)
    assert found.comparison[0].verdict == verdict and found.statement.startswith(words)
    found.save_report(tmp_path / "out.html")
    assert f'<p class="lead">{words}' in (tmp_path / "out.html").read_text("utf-8").replace("&#39;", "'")


def test_looks_share_delta():
    require = [{"metric": "recall", "at_least": 0.5}]
    looked, divided = (
        sb.evaluate(TABLE, label="y", model={"score": "p"}, held_out=True, require=require, **options)
        for options in ({"looks": 5}, {"delta": 0.01})
    )
    assert (looked.metrics, looked.requirements) == (divided.metrics, divided.requirements)
    assert "at least 95% over the 3,000 rows and at all 5 looks" in looked.statement


def test_a_gate_for_harm_passes_identical_outputs_and_gives_the_margin(command, tmp_path):
    TABLE.assign(same=SCORES).to_csv(file := tmp_path / "rows.csv", index=False)
    gate = [
        file,
        "--label",
        "y",
        "--metrics",
        "accuracy",
        "--require",
        "difference.accuracy>=0",
        "--held-out",
    ]
    same, worse = ["--score", "p", "--baseline-score", "same"], ["--score", "noise", "--baseline-score", "p"]
    status, printed = command(*gate, *same)
    assert status == 1 and f"within a margin of {1 - 0.05 ** (1 / 3000):.4g}" in printed
    assert [command(*gate, *models, "--fail-on", "violated")[0] for models in (same, worse)] == [0, 1]
    assert command(*gate[:-1], *same, "--fail-on", "violated")[0] == 2
    assert command(*gate[:5], "--require", "difference.accuracy>=-0.001", "--held-out", *same)[0] == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--score noise --score p --choose auc", "'p' is chosen, with the best AUC"),
        ("--score p --threshold choose --choose recall --require precision>=0.8", "The gate passes"),
        ("--score p --threshold 0.1,0.5,0.9", "The threshold 0.5 is chosen"),
        ("--probabilities other,p --classes false,true --per-class --clip 9", "log_loss"),
        ("--score p --fold third --random-folds --looks 2", "over the models of the 3 folds"),
        ("--score p --average-over third", "mean over the 3 groups of 'third'"),
    ],
)
def test_the_command_takes_every_option(command, tmp_path, options, words):
    TABLE.assign(other=1 - SCORES, third=np.arange(3000) % 3).to_csv(tmp_path / "rows.csv", index=False)
    status, printed = command(tmp_path / "rows.csv", "--label", "y", "--held-out", *options.split())
    assert status == 0 and words in printed


def test_with_folds_the_requirements_and_the_candidates_share_delta():
    """Each fold's model may learn where another fold was lucky, and so which requirement is false can move."""
    fold, group = np.divmod(np.arange(400) % 8, 4)
    table = pd.DataFrame({"fold": fold, "group": group, "a": 0.0, "b": 0.0})
    outputs = [{"name": name, "value": name, "range": [0, 1], "better": "lower"} for name in "ab"]
    common = {"fold": "fold", "random_folds": True, "held_out": True, "by": ["group"]}

    def gate(limit, **models):
        return sb.evaluate(
            table, **common, **models, require=[{"metric": "mean", "by": "group", "at_most": limit}]
        )

    assert gate(0.5, model=outputs[0]).requirements[0].bound == approx(1 - (0.05 / 2 / 4) ** (1 / 50))
    least = 1 - (0.05 / 2 / 4 / 2) ** (1 / 50)
    assert gate(least + 1e-6, candidates=outputs).passed and not gate(least - 1e-6, candidates=outputs).passed


def test_requirements_on_every_class_that_the_rows_have_share_delta():
    labels = np.repeat(list("abc"), 40)
    require = [{"metric": name, "by": "y", "at_least": 0.5} for name in ("precision", "recall")]
    found = sb.evaluate(
        {"y": labels, "p": labels}, label="y", model={"prediction": "p"}, per_class=True, require=require
    )
    assert [one.bound for one in found.requirements] == approx([(0.05 / 2 / 3) ** (1 / 40)] * 6)


@pytest.mark.slow
def test_a_gate_on_two_small_groups_keeps_its_level_at_the_default_seed():
    """By enumeration. One shuffle for each table passed 7.4% of the time."""
    passes, counts = np.zeros((9, 9)), np.arange(9)
    for at in np.ndindex(9, 9):
        passes[at] = sb.evaluate(
            {"v": np.ravel(np.arange(8) < np.c_[list(at)]).astype(float), "task": np.repeat([0, 1], 8)},
            model={"value": "v", "range": [0, 1]},
            average_over="task",
            held_out=True,
            require=[{"metric": "mean", "at_most": 0.66}],
        ).passed
    assert 0 < binom.pmf(counts, 8, 0.92) @ passes @ binom.pmf(counts, 8, 0.4) <= 0.05
