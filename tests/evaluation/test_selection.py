"""Rows as tools write them: a filter, one row for each model, and two runs in two files."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import stability_bounds as sb

RNG = np.random.default_rng(0)
WIDE = pd.DataFrame({"doc": [f"d{at}" for at in range(300)], "y": RNG.choice(list("abc"), 300)})
WIDE = WIDE.assign(
    new=np.where(RNG.random(300) < 0.8, WIDE.y, "a"), old=np.where(RNG.random(300) < 0.5, WIDE.y, "b")
)
LONG = WIDE.melt(["doc", "y"], var_name="run", value_name="guess").sample(frac=1, random_state=0)
NEW, OLD = (LONG[LONG.run == run].drop(columns="run") for run in ("new", "old"))
PAIRED = {"label": "y", "match_on": "doc", "held_out": True}
GUESS = {"prediction": "guess"}


def numbers(found):
    return [(one.observed, one.lower, one.upper) for one in found.metrics]


EXPECTED = numbers(sb.evaluate(WIDE, label="y", model={"prediction": "new"}, baseline={"prediction": "old"}))


def test_one_row_for_each_model_is_paired_by_its_key():
    found = sb.evaluate(
        LONG, **PAIRED, model=GUESS | {"where": {"run": "new"}}, baseline=GUESS | {"where": {"run": "old"}}
    )
    assert (
        numbers(found) == EXPECTED
        and found.statement.startswith("'new' is better than 'old'")
        and not found.notes
    )


def test_two_files_are_paired_whatever_their_formats(command, tmp_path):
    NEW.to_json(tmp_path / "new.jsonl", orient="records", lines=True)
    OLD.drop(columns="y").to_csv(tmp_path / "old.csv", index=False)
    options = [
        "--label",
        "y",
        "--prediction",
        "guess",
        "--match-on",
        "doc",
        "--held-out",
        "--json",
        "--report",
    ]
    printed = command(
        tmp_path / "new.jsonl", "--baseline-file", tmp_path / "old.csv", *options, tmp_path / "out.html"
    )[1]
    found = sb.Evaluation.model_validate_json(printed)
    assert numbers(found) == EXPECTED and found.statement.startswith("'new.jsonl' is better than 'old.csv'")
    assert "From new.jsonl and old.csv" in (tmp_path / "out.html").read_text("utf-8")


def test_the_command_picks_each_models_rows(command, tmp_path):
    LONG.to_csv(file := tmp_path / "long.csv", index=False)
    options = [file, "--label", "y", "--prediction", "guess", "--match-on", "doc", "--held-out"]
    assert (
        "'old' is worse than 'new'"
        in command(*options, "--model-where", "run=old", "--baseline-where", "run=new")[1]
    )
    assert "'new' is chosen" in command(*options, "--candidates", "run=old,new")[1]


def test_the_labels_may_have_a_table_of_their_own():
    model, baseline = (GUESS | {"dataset": rows.drop(columns="y")} for rows in (NEW, OLD))
    assert numbers(sb.evaluate(WIDE[["doc", "y"]], **PAIRED, model=model, baseline=baseline)) == EXPECTED


def test_numbers_pair_with_the_same_numbers_as_text():
    value = {"value": "ok", "range": [0, 1]}
    baseline = value | {"dataset": {"id": ["3", "2", "1"], "ok": [0, 0, 1]}}
    found = sb.evaluate(
        {"id": [1, 2, 3], "ok": [1, 0, 0]}, model=value, baseline=baseline, match_on="id", by=["ok"]
    )
    assert found.rows == 3 and {one.observed for one in found.metrics if one.of == "difference"} == {0}


@pytest.mark.parametrize("lacking", ["model", "baseline"])
def test_a_row_with_no_partner_is_a_missing_output(lacking):
    new, old = (
        rows[rows.doc != "d7"] if role == lacking else rows
        for role, rows in (("model", NEW), ("baseline", OLD))
    )
    request = PAIRED | {"model": GUESS, "baseline": GUESS | {"dataset": old}}
    with pytest.raises(sb.InputError, match=r"the key 'd7' .* is absent.*`missing_outputs`") as refused:
        sb.evaluate(new, **request)
    assert refused.value.pointer == f"/{lacking}/prediction"
    found = sb.evaluate(new, **request, missing_outputs="wrong")
    right = [(rows.guess == rows.y).sum() for rows in (new, old)]
    assert [one.observed for one in found.metrics[:2]] == approx([1 - count / 300 for count in right])


@pytest.mark.parametrize(
    ("old", "options", "words"),
    [
        (pd.concat([OLD, OLD[:1]]), {}, "the key of several rows.*`where`"),
        (OLD.assign(y=OLD.y.where(OLD.doc != "d7", "z")), {}, "the key 'd7' has both .*'z' as its 'y'"),
        (OLD.assign(doc=OLD.doc + "x"), {}, "share no value of 'doc'"),
        (OLD, {"match_on": None}, "need `match_on`"),
        (OLD, {"where": {"y": "z"}}, "no row is left where 'y' is 'z'; its values are 'a', 'b' and 'c'"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(old, options, words):
    with pytest.raises(sb.InputError, match=words):
        sb.evaluate(NEW, **PAIRED | options, model=GUESS, baseline=GUESS | {"dataset": old})


def test_a_filter_that_only_one_file_can_answer_holds_for_both():
    new = NEW.assign(split=np.where(np.arange(300) < 100, "test", "train"))
    found = sb.evaluate(
        new, **PAIRED, model=GUESS, baseline=GUESS | {"dataset": OLD}, where={"split": "test"}
    )
    tested = WIDE[WIDE.doc.isin(new.doc[:100])]
    assert found.rows == 100 and found.metrics[1].observed == approx((tested.old != tested.y).mean())


def test_a_log_with_two_filters_is_pointed_out_until_one_is_kept():
    log = pd.DataFrame({"doc_id": np.tile(np.arange(100), 2), "filter": ["strict"] * 100 + ["none"] * 100})
    log["acc"], request = np.arange(200) < 71, {"model": {"value": "acc", "range": [0, 1]}}
    assert "'doc_id' repeat" in str(sb.evaluate(log, **request)) and "`where`" in str(
        sb.evaluate(log, **request)
    )
    found = sb.evaluate(log, **request, where={"filter": "strict"})
    assert (found.metrics[0].observed, found.notes) == (
        0.71,
        [],
    ) and "where 'filter' is 'strict'" in found.statement


def test_only_kept_rows_can_be_refused_and_they_keep_their_numbers():
    table = {"split": ["train", "test", "test"], "y": [None, 1, 0], "p": ["oops", 0.9, 0.2]}
    request = {"label": "y", "model": {"score": "p"}, "where": {"split": "test"}}
    assert sb.evaluate(table, **request).rows == 2
    with pytest.raises(sb.InputError, match=r"row 3 \(index 2\)"):
        sb.evaluate(table | {"y": [None, 1, None]}, **request)
