import pytest

import stability_bounds as sb

TABLE = {
    "y": [1, 0, 1, 0],
    "p": [0.9, 0.2, 0.6, 0.4],
    "who": ["a", "a", "b", "c"],
    "region": ["n", "s", "n", "n"],
}
GATE = {"metric": "recall", "at_least": 0.5}


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        (
            {"p": [0.9, 0.2, None, 0.4]},
            {},
            r"row 3 \(index 2\) of the column 'p' holds nothing.*missing_outputs",
        ),
        ({"p": [0.9, float("inf"), 0.6, 0.4]}, {"missing_outputs": "wrong"}, "row 2 .* 'p' .*not a finite"),
        ({"p": [0.9, "oops", 0.6, 0.4]}, {"missing_outputs": "wrong"}, "row 2 .* 'p' holds 'oops'"),
        ({"p": [0.9, 0.2, 0.6, 4]}, {}, "row 4 .* 'p' holds 4.*State the `threshold`"),
        (
            {"p": [3, 0, 0, 0]},
            {"model": {"score": "p", "threshold": 1}, "metrics": ["brier"]},
            "row 1 .*Brier",
        ),
        ({"y": [1, None, None, 0]}, {}, "row 2 .* 'y' holds nothing, which is no label; .* 1 more row"),
        ({}, {"model": {"value": "p", "range": [0, 0.7]}}, r"row 1 .* 'p' holds 0.9.*range \[0, 0.7\]"),
        ({"y": ["yes", "no", "yes", "no"]}, {}, "say which label is `positive`.*'no' and 'yes'"),
        ({"y": [1, 2, 1, 2]}, {}, "say which label is `positive`"),
        ({"y": ["yes", "no", "yes", "no"]}, {"positive": "Yes"}, "no row has the positive label 'Yes'"),
        ({"y": ["yes", "no", "Yes", "no"]}, {"positive": "yes"}, "could all be the positive label"),
        (
            {},
            {"model": {"prediction": "p"}},
            "mostly fractions.*`score`.*regression, give `clip`.*No sample bounds",
        ),
        ({}, {"model": {"prediction": "who"}, "positive": 1}, "no prediction in 'who' is one of the labels"),
        ({}, {"metrics": ["bleu"]}, "metrics/0: Input should be 'error'"),
        ({}, {"model": {"prediction": "y"}, "metrics": ["auc"]}, "auc needs a score"),
        ({}, {"metrics": ["cost"]}, "needs `costs`"),
        ({}, {"model": {"value": "p"}}, "needs its `range`"),
        ({}, {"model": {"score": "who"}}, "as `prediction`"),
        ({}, {"model": {"value": "who", "range": [0, 1]}}, "counts as 1 as `positive`"),
        ({}, {"label": None}, "^`label` is required"),
        ({}, {"require": [{"metric": "error", "at_most": 12}]}, "between 0 and 1.*write 12% as 0.12"),
        ({}, {"require": [{"metric": "auc", "of": "difference", "at_least": -2}]}, "write -2% as -0.02"),
        ({}, {"label": "truth"}, "no column 'truth'"),
        ({}, {"require": [GATE | {"of": "difference"}]}, "needs a baseline"),
        ({}, {"require": [GATE | {"group": "n"}]}, "needs the group's column in `by`"),
        ({}, {"require": [GATE | {"group": "east"}], "by": ["region"]}, "'east' is a group that no row has"),
        ({}, {"require": [GATE | {"by": "y"}], "by": ["y"]}, "means nothing within one class"),
        (
            {"who": ["n"] * 4},
            {"require": [GATE | {"group": "n"}], "by": ["region", "who"]},
            "several columns",
        ),
        ({}, {"by": ["region"], "unit": "who"}, "lies in several groups of 'region'.*list them in `groups`"),
        ({}, {"unit": "who", "most_rows_per_unit": 1}, "row 1 .* 'who' holds 'a'.*most_rows_per_unit"),
        ({"who": ["a", None, "b", "c"]}, {"unit": "who"}, "row 2 .*no unit"),
    ],
)
def test_bad_input_is_refused_by_column_and_row(columns, options, words):
    with pytest.raises(sb.InputError, match=words):
        sb.evaluate(TABLE | columns, **({"label": "y", "model": {"score": "p"}} | options))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"score": "of_no"}, "worse than chance"),
        ({"score": "p", "threshold": 30}, "No score in 'p' reaches the threshold of 30"),
        ({"score": "p", "threshold": 0}, "Every score in 'p' reaches"),
    ],
)
def test_a_likely_slip_is_printed_with_the_answer(model, words):
    table = {"y": [1, 0] * 50, "p": [0.9, 0.2] * 50, "of_no": [0.1, 0.8] * 50}
    assert words in str(sb.evaluate(table, label="y", model=model))
    assert "Note" not in str(sb.evaluate(table, label="y", model={"score": "p"}))


def test_too_many_groups_are_refused():
    with pytest.raises(sb.InputError, match="'id' has 201 groups, and the limit for all of `by` is 200"):
        sb.evaluate({"id": range(201), "ok": [1] * 201}, model={"value": "ok", "range": [0, 1]}, by=["id"])


def test_scores_of_any_size_need_no_threshold_for_auc():
    found = sb.evaluate(TABLE | {"p": [9, -2, 1, 4]}, label="y", model={"score": "p"}, metrics=["auc"])
    assert found.metrics[0].observed == 0.75
