"""Files and frames that once gave a wrong number, a wrong refusal or no warning: in Python and as a command."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import stability_bounds as sb

CASES = Path(__file__).parent / "cases"


def marks(high=1, column="mark"):
    return f"--value {column} --range 0 {high}", {"model": {"value": column, "range": [0, high]}}


def scores(threshold=None):
    options = f" --threshold {threshold} --metrics recall" if threshold else ""
    request = {
        "label": "y",
        "model": {"score": "p", "threshold": threshold},
        "metrics": threshold and ["recall"],
    }
    return f"--label y --score p{options}", request


def classes(label="y", column="p", clip=None):
    options = f"--label {label} --prediction {column}" + f" --clip {clip}" * bool(clip)
    return options, {"label": label, "model": {"prediction": column, "clip": clip}}


def plus(base, options, **request):
    return f"{base[0]} {options}", base[1] | request


LOWEST = plus(marks(), "--missing-outputs lowest", missing_outputs="lowest")
BY_REGION = plus(marks(), "--by region", by=["region"])


@pytest.fixture(params=["python", "command"])
def evaluate(request, command):
    """Gives the answer, or the refusal's text."""

    def run(file, call):
        if request.param == "command":
            status, printed = command(CASES / file, *call[0].split(), "--held-out", "--json")
            return printed if status == 2 else sb.Evaluation.model_validate_json(printed)
        try:
            return sb.evaluate(CASES / file, **call[1], held_out=True)
        except sb.InputError as refusal:
            return str(refusal)

    return run


@pytest.mark.parametrize(
    ("file", "call", "rows", "observed"),
    [
        ("empty-outputs.csv", LOWEST, 100, 0.8),
        ("percent-tie.csv", scores(0.333), 30, 1),
        ("float32-tie.parquet", scores(0.7), None, 1),
        ("decimal-labels.parquet", classes(), None, 0),
        ("fraction-answer.csv", classes("gold", "answer"), 6, 1 / 6),
        ("unused-list.jsonl", LOWEST, 4, 0.5),
        ("excel-cp932.csv", marks(), None, 0.5),
        (
            "excel-cp932.csv",
            plus(marks(), "--reading encoding=cp932", reading={"encoding": "cp932"}),
            None,
            0.5,
        ),
        ("percent-range.csv", marks(), 21, 0.8),
        (
            "summary-row.csv",
            plus(classes(clip=100), "--reading skip_last_rows=1", reading={"skip_last_rows": 1}),
            20,
            3,
        ),
    ],
)
def test_the_value_is_right(evaluate, file, call, rows, observed):
    found = evaluate(file, call)
    assert found.metrics[0].observed == approx(observed) and rows in (None, found.rows)


@pytest.mark.parametrize(
    ("file", "call", "words"),
    [
        ("empty-outputs.csv", marks(), "row 3 .*no output"),
        ("two-sheets.xlsx", scores(), "'test'.*sheet"),
        ("duplicate-name.csv", scores(), "'p' cannot be used"),
        ("percent-range.csv", marks(100), "percent signs.*100% is 1.*range.* goes to 100"),
        ("percent-tie.csv", scores(33.3), "percent signs.*threshold"),
        ("percent-tie.csv", classes(clip=10), "percent signs.*clip"),
        ("summary-row.csv", classes(clip=100), "row 21 .*sum or the mean.*skip_last_rows"),
        ("list-prediction.jsonl", classes("target", "filtered"), "'filtered'.*holds lists"),
    ],
)
def test_the_refusal_names_the_cause(evaluate, file, call, words):
    assert re.search(words, evaluate(file, call))


@pytest.mark.parametrize(
    ("file", "call", "words"),
    [
        (
            "partial-credit.jsonl",
            plus(marks(column="grade"), "--positive C", positive="C"),
            "'I' and 'P' count as 0",
        ),
        ("ignore-label.csv", classes(), "never predicts '-100', the label of 10 rows"),
        ("group-spelling.csv", BY_REGION, "'North' and 'north' differ only in case"),
        ("percent-range.csv", marks(), "Column 'mark'"),
    ],
)
def test_a_note_is_shown_once_in_print_the_command_and_the_report(command, tmp_path, file, call, words):
    assert str(sb.evaluate(CASES / file, **call[1])).count(words) == 1
    assert command(CASES / file, *call[0].split(), "--report", tmp_path / "out.html")[1].count(words) == 1
    assert (tmp_path / "out.html").read_text("utf-8").replace("&#39;", "'").count(words) == 1


def test_vanished_rows_and_the_wrong_sheet_pass_no_gate(command):
    assert (
        command(CASES / "empty-outputs.csv", *LOWEST[0].split(), "--held-out", "--require", "mean>=0.9")[0]
        == 1
    )
    gate = [CASES / "two-sheets.xlsx", *scores()[0].split(), "--held-out", "--require", "error<=0.05"]
    assert [command(*gate, *more)[0] for more in ([], ["--reading", "sheet=test"])] == [2, 1]


def test_periods_name_their_groups(evaluate):
    found = evaluate("period-group.parquet", plus(marks(), "--by month", by=["month"]))
    assert [one.group for one in found.metrics] == [None, "2026-01", "2026-02"]


@pytest.mark.parametrize("as_json", [False, True])
def test_any_name_can_be_printed_in_ascii(as_json):
    arguments = [CASES / "ascii-locale.csv", *BY_REGION[0].split(), "--held-out", *["--json"] * as_json]
    finished = subprocess.run(
        [sys.executable, "-m", "stability_bounds", "evaluate", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    if as_json:
        found = json.loads(finished.stdout)["metrics"]
        assert [(one["group"], one["observed"]) for one in found] == [(None, 1), ("Bern", 1), ("Zürich", 1)]
    else:
        assert rb"region = Z\xfcrich" in finished.stdout


def test_a_crash_is_neither_a_pass_nor_a_failure(command, monkeypatch):
    monkeypatch.setattr("stability_bounds.evaluation.evaluate.bound_all", lambda _sample: 1 / 0)
    status, printed = command(CASES / "ascii-locale.csv", *marks()[0].split())
    assert status == 3 and "ZeroDivisionError" in printed


@pytest.mark.parametrize("as_table", [True, False])
def test_series_are_not_paired_by_position(as_table):
    labels = pd.Series([0, 1] * 10)
    table, request = {"y": labels, "p": labels[::-1]}, {"label": "y", "model": {"prediction": "p"}}
    try:
        found = (
            sb.evaluate(table, **request)
            if as_table
            else sb.evaluate(label=labels, model={"prediction": table["p"]})
        )
    except sb.InputError as refusal:
        assert "index" in str(refusal)
    else:
        assert found.metrics[0].observed == 0
    with pytest.raises(sb.InputError, match="another index"):
        sb.evaluate(labels.to_frame("y"), label="y", model={"prediction": table["p"]})


def test_a_frame_of_one_column_is_a_column():
    table = {"y": pd.DataFrame({"a": [0, 1, 1]}), "p": [0, 1, 0]}
    assert sb.evaluate(table, **classes()[1]).metrics[0].observed == approx(1 / 3)


def test_intervals_from_cut_are_groups():
    frame = pd.DataFrame({"mark": [1, 0, 1, 1], "age": pd.cut([10, 20, 40, 50], [0, 30, 60])})
    assert sb.evaluate(frame, **marks()[1]).metrics[0].observed == 0.75
    found = sb.evaluate(frame, **marks()[1], by=["age"])
    assert {one.group: one.observed for one in found.metrics} == {None: 0.75, "(0, 30]": 0.5, "(30, 60]": 1}


def test_float32_ties_with_a_range_and_with_listed_groups():
    values = np.float32([0.1, 0.3, 0.3, 0.2])
    found = sb.evaluate(
        {"v": values}, model={"value": "v", "range": [0.1, 0.3]}, by=["v"], groups={"v": [0.3]}
    )
    assert [one.rows for one in found.metrics] == [4, 2]


@pytest.mark.parametrize(
    "summaries", [["sum"], ["mean"], ["sum", "mean"]], ids=lambda names: " and ".join(names)
)
@pytest.mark.parametrize("is_first", [False, True])
def test_a_summary_is_told_by_its_arithmetic(summaries, is_first):
    rows = pd.DataFrame({"mark": [1, 0, 1, 1, 0, 1, 1] * 3})
    summary = rows.agg(summaries[: 1 if is_first else None]).round(2)
    table = pd.concat([summary, rows] if is_first else [rows, summary], ignore_index=True)
    with pytest.raises(sb.InputError, match="sum or the mean"):
        sb.evaluate(table, **marks(100)[1])


def test_ordinary_rows_are_not_taken_for_a_summary():
    rng = np.random.default_rng(0)
    for decimals in (0, 1, 2, 3) * 25:
        values = rng.uniform(0, 10, 30).round(decimals)
        assert sb.evaluate({"mark": values}, **marks(10)[1]).rows == 30


@pytest.mark.parametrize("order", ["in turn", "together"])
def test_copied_rows_are_refused_until_they_are_explained(order, command, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"y": rng.integers(0, 2, 200), "p": rng.random(200), "problem": np.arange(200)})
    copied = pd.concat([rows] * 5) if order == "in turn" else rows.loc[rows.index.repeat(5)]
    with pytest.raises(sb.InputError, match=r"exactly 5 times.*`unit`.*`repeats_are_independent`"):
        sb.evaluate(copied, **scores()[1])
    by_unit, once = (sb.evaluate(table, **scores()[1], unit="problem").metrics[0] for table in (copied, rows))
    assert (by_unit.lower, by_unit.upper) == approx((once.lower, once.upper))
    copied.to_csv(tmp_path / "rows.csv", index=False)
    status, printed = command(tmp_path / "rows.csv", *scores()[0].split(), "--repeats-are-independent")
    assert status == 0 and "Values of 'problem' repeat" in printed and "--unit" in printed


@pytest.mark.parametrize("leaves", [2, 30, 500])
def test_ties_that_chance_explains_are_not_refused(leaves):
    rng = np.random.default_rng(leaves)
    p = rng.choice(rng.random(leaves), 2000)
    assert sb.evaluate({"y": rng.random(2000) < p, "p": p}, **scores()[1]).rows == 2000


def test_a_clip_hides_no_failure():
    errors = np.r_[np.zeros(850), np.linspace(16, 18, 150)]
    table, require = {"y": np.zeros(1000), "p": errors}, [{"metric": "absolute_error", "at_most": 0.4}]
    found = sb.evaluate(table, **classes(clip=0.5)[1], held_out=True, require=require)
    (interval,), (judged,) = found.metrics, found.requirements
    assert (interval.observed, interval.clipped, interval.observed_unclipped) == approx((0.075, 150, 2.55))
    assert (judged.verdict, found.passed, judged.bound < 0.4) == ("not_shown", False, True)
    assert "cut the loss of 150 rows" in str(found) and "2.55" in judged.detail
    assert sb.evaluate(
        table, **classes(clip=0.5)[1], held_out=True, require=[require[0] | {"at_most": 3}]
    ).passed


def test_a_missing_output_leaves_no_unclipped_value_and_meets_nothing():
    table, require = (
        {"y": [0.0] * 100, "p": [0.0] * 99 + [None]},
        [{"metric": "absolute_error", "at_most": 0.9}],
    )
    found = sb.evaluate(table, **classes(clip=1)[1], held_out=True, require=require, missing_outputs="wrong")
    assert (found.metrics[0].observed_unclipped, found.passed) == (None, False)


def test_a_score_and_a_prediction_are_compared_on_the_same_error():
    """The baseline always finds the cats, and mixes up the rest. The model misses a tenth of the cats."""
    table = {
        "y": ["cat"] * 300 + ["dog"] * 300 + ["fox"] * 300,
        "p": [0.1] * 30 + [0.9] * 270 + [0.1] * 600,
        "old": ["cat"] * 300 + ["fox"] * 300 + ["dog"] * 300,
    }
    found = sb.evaluate(
        table,
        **scores()[1],
        positive="cat",
        baseline={"prediction": "old"},
        held_out=True,
        require=[{"metric": "error", "of": "difference", "at_most": 0}],
    )
    assert [one.observed for one in found.metrics[:3]] == approx([30 / 900, 0, 30 / 900])
    assert found.requirements[0].verdict == "violated" and "one class from the rest" in str(found)


@pytest.mark.parametrize("delta", [0.5, 0.95])
def test_a_confidence_is_not_taken_for_delta(command, delta):
    status, printed = command(CASES / "ascii-locale.csv", *marks()[0].split(), "--delta", delta)
    assert status == 2 and "--delta: " in printed and "give 0.05" in printed


def test_an_answer_that_was_stored_with_a_large_delta_still_opens(tmp_path):
    stored = sb.evaluate(CASES / "ascii-locale.csv", **marks()[1]).model_dump(mode="json")
    stored["delta"] = stored["request"]["delta"] = 0.95
    for name in ("comparison", "candidates", "chosen", "reason", "files"):
        del stored[name]
    sb.Evaluation.model_validate(stored).save_report(tmp_path / "out.html")
    assert stored["data_sha256"] in (tmp_path / "out.html").read_text("utf-8")
