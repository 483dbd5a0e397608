"""Each metric's observed value against scikit-learn's, and its interval against SciPy's beta quantiles."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import beta
from sklearn import metrics as sk

import stability_bounds as sb

RNG = np.random.default_rng(0)
LABELS = (RNG.random(400) < 0.3).astype(int)
TABLE = pd.DataFrame(
    {
        "y": LABELS,
        "p": (0.3 * LABELS + 0.7 * RNG.random(400)).round(2),
        "q": (0.2 * LABELS + 0.8 * RNG.random(400)).round(2),
        "region": RNG.choice(["north", "south", "west"], 400),
        "customer": RNG.integers(0, 150, 400),
    }
)
SCORED = {"label": "y", "model": {"score": "p"}, "held_out": True}
BY_SKLEARN = {
    "error": lambda y, p, w=None: 1 - sk.accuracy_score(y, p >= 0.5, sample_weight=w),
    "accuracy": lambda y, p, w=None: sk.accuracy_score(y, p >= 0.5, sample_weight=w),
    "precision": lambda y, p, w=None: sk.precision_score(y, p >= 0.5, sample_weight=w),
    "recall": lambda y, p, w=None: sk.recall_score(y, p >= 0.5, sample_weight=w),
    "false_positive_rate": lambda y, p, w=None: (
        1 - sk.recall_score(y, p >= 0.5, pos_label=0, sample_weight=w)
    ),
    "f1": lambda y, p, w=None: sk.f1_score(y, p >= 0.5, sample_weight=w),
    "auc": lambda y, p, w=None: sk.roc_auc_score(y, p, sample_weight=w),
    "brier": lambda y, p, w=None: sk.brier_score_loss(y, p, sample_weight=w),
    "cost": lambda y, p, w=None: np.average(np.where(y, 5 * (p < 0.5), 2 * (p >= 0.5)), weights=w),
}


def exact(hits, rows, each_side):
    return beta.ppf(each_side, hits, rows - hits + 1), beta.isf(each_side, hits + 1, rows - hits)


def ends(interval):
    return interval.lower, interval.upper


@pytest.mark.parametrize("units", [{}, {"unit": "customer"}, {"unit": "customer", "most_rows_per_unit": 12}])
def test_observed_values_are_scikit_learns(units):
    found = sb.evaluate(
        TABLE,
        **SCORED,
        **units,
        baseline={"score": "q"},
        metrics=list(BY_SKLEARN),
        costs={"false_positive": 2, "false_negative": 5},
        by=["region"],
        groups={"region": ["north"]},
    )
    assert len(found.metrics) == len(BY_SKLEARN) * 3 * 2
    sizes = TABLE.groupby("customer").y.transform("size")
    for one in found.metrics:
        rows = TABLE if one.group is None else TABLE[TABLE.region == one.group]
        weights = 1 / sizes[rows.index] if len(units) == 1 else None
        model, baseline = (BY_SKLEARN[one.metric](rows.y, rows[name], weights) for name in "pq")
        assert one.observed == approx({"model": model, "baseline": baseline}.get(one.of, model - baseline))
        assert one.lower < one.observed < one.upper
    assert ("each unit counting equally" in found.statement) == (len(units) == 1)


def test_delta_is_shared_by_rows_columns_groups_metrics_and_sides():
    table = TABLE.assign(half=np.arange(400) % 2)
    found = sb.evaluate(table, **SCORED, metrics=["error", "recall"], by=["region", "half"], delta=0.06)
    shares = {None: 0.06 / 2, "region": 0.06 / 2 / 2 / 3, "half": 0.06 / 2 / 2 / 2}
    assert len(found.metrics) == 2 * (1 + 3 + 2)
    for one in found.metrics:
        rows = table if one.by is None else table[table[one.by].astype(str) == one.group]
        hits = (rows.p >= 0.5) != rows.y if one.metric == "error" else rows.p[rows.y == 1] >= 0.5
        assert ends(one) == approx(exact(hits.sum(), len(hits), shares[one.by] / 2 / 2))
        assert one.rows == len(hits)


def test_the_worked_f1():
    table = {"y": [1] * 80 + [0] * 30 + [1] * 20 + [0] * 70, "guess": [1] * 110 + [0] * 90}
    (found,) = sb.evaluate(table, label="y", model={"prediction": "guess"}, metrics=["f1"], delta=0.1).metrics
    assert ends(found) == approx((0.7012069996122064, 0.8143662351094928))


def test_the_worked_comparison_passes_where_separate_intervals_overlap():
    table = {
        "y": [1] * 500,
        "new": [1] * 40 + [0] * 20 + [1] * 300 + [0] * 140,
        "old": [0] * 40 + [1] * 320 + [0] * 140,
    }
    found = sb.evaluate(
        table,
        label="y",
        model={"prediction": "new"},
        baseline={"prediction": "old"},
        metrics=["accuracy"],
        held_out=True,
        require=[{"metric": "accuracy", "of": "difference", "at_least": 0}],
    )
    assert found.passed and found.requirements[0].bound == approx(0.012717155998982155)
    assert found.metrics[0].lower < found.metrics[1].upper


def test_a_difference_in_precision_subtracts_two_bounds_at_half_the_share():
    found = sb.evaluate(TABLE, **SCORED, baseline={"score": "q"}, metrics=["precision"])
    model, baseline = (
        exact(TABLE.y[TABLE[name] >= 0.5].sum(), (TABLE[name] >= 0.5).sum(), 0.05 / 12) for name in "pq"
    )
    assert ends(found.metrics[2]) == approx((model[0] - baseline[1], model[1] - baseline[0]))


def test_the_worked_marks_and_clusters():
    marks = {"mark": np.repeat([1, 2, 3, 4, 5], [2, 5, 11, 40, 42])}
    (found,) = sb.evaluate(marks, model={"value": "mark", "range": [1, 5]}).metrics
    assert ends(found) == approx((3.915528422668782, 4.330548185248287))
    failed = [1, 0, 0, 0, 1, 1, 0, 0]
    table = {"failed": failed, "unit": ["a", "a", "a", "b", "c", "c", "d", "d"]}
    pooled = {"unit": "unit", "most_rows_per_unit": 3, "delta": 0.2}
    (found,) = sb.evaluate(table, model={"value": "failed", "range": [0, 1]}, **pooled).metrics
    assert ends(found) == approx((0.09625456284666889, 0.7759882658114643))


def test_regression_clips_its_errors():
    table = {"price": [10.0] * 5, "guess": [10.5, 9, 12.5, 7, 17]}
    found = sb.evaluate(table, label="price", model={"prediction": "guess", "clip": 10}, delta=0.1)
    assert ends(found.metrics[0]) == approx((1.090946533324233, 6.320722466355434))
    squared = sb.evaluate(
        table, label="price", model={"prediction": "guess", "clip": 3}, metrics=["squared_error"]
    )
    assert squared.metrics[0].observed == approx((0.25 + 1 + 6.25 + 9 + 9) / 5)


@pytest.mark.parametrize("positives", [10, 90])
def test_a_perfect_ranking_gives_the_rarer_classs_exact_bound(positives):
    table = {"y": np.arange(100) < positives, "score": -np.arange(100.0)}
    (found,) = sb.evaluate(table, label="y", model={"score": "score"}, metrics=["auc"]).metrics
    assert ends(found) == approx(((0.05 / 2) ** (1 / 10), 1))


def test_a_model_against_itself_differs_by_little_in_auc():
    found = sb.evaluate(TABLE, **SCORED, baseline={"score": "p"}, metrics=["auc"]).metrics[2]
    reach = 1 - (0.05 / 6) ** (1 / LABELS.sum())
    assert ends(found) == approx((-reach, reach))


def test_an_empty_denominator_says_nothing():
    found = sb.evaluate({"y": [0, 0, 0], "p": [0.1, 0.2, 0.3]}, **SCORED)
    empty = [(one.metric, one.observed, *ends(one)) for one in found.metrics[1:]]
    assert empty == [(name, None, 0, 1) for name in ("precision", "recall", "auc")]
    assert "no positives" in found.metrics[2].note and "3 rows" in found.metrics[0].note


def test_groups_bound_their_largest_gap_and_their_mean():
    table = {"y": ["cat"] * 200 + ["dog"] * 100, "guess": ["cat"] * 260 + ["dog"] * 40}
    found = sb.evaluate(table, label="y", model={"prediction": "guess"}, by=["y"])
    cat, dog = (0, beta.isf(0.05 / 8, 1, 200)), exact(60, 100, 0.05 / 8)
    (summary,) = found.groups
    assert (summary.largest_gap.observed, summary.mean.observed) == approx((0.6, 0.3))
    assert ends(summary.largest_gap) == approx((dog[0] - cat[1], dog[1]))
    assert ends(summary.mean) == approx((dog[0] / 2, (cat[1] + dog[1]) / 2))


@pytest.mark.parametrize("units", [{}, {"unit": "customer"}])
def test_order_format_and_unused_columns_are_immaterial(tmp_path, units):
    def numbers(table):
        found = sb.evaluate(table, **SCORED, **units, baseline={"score": "q"}, metrics=["auc", "brier"])
        return [ends(one) for one in found.metrics]

    TABLE.sort_values("y").to_csv(tmp_path / "sorted.csv")
    TABLE.drop(columns="region").assign(y=LABELS == 1)[::-1].to_parquet(tmp_path / "flags.parquet")
    TABLE.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    assert [numbers(path) for path in tmp_path.iterdir()] == [numbers(TABLE)] * 3


@pytest.mark.parametrize(
    ("model", "outputs", "counts_as", "observed"),
    [
        ({"prediction": "out"}, [1, None, None, 0], "wrong", {"error": 0.5, "precision": 0.5, "recall": 0.5}),
        ({"score": "out"}, [0.9, None, None, 0.1], "wrong", {"error": 0.5, "auc": 0.25}),
        ({"score": "out"}, [0.9, None, 0.0, 0.1], "lowest", {"recall": 0.5, "auc": 0.5}),
        ({"score": "out"}, [1.0, 0.8, None, 0.1], "highest", {"precision": 2 / 3, "auc": 0.5}),
        ({"prediction": "out", "clip": 8}, [1, None, 0, 0], "wrong", {"absolute_error": 2}),
        ({"value": "out", "range": [1, 9]}, [5, None, 5, 5], "lowest", {"mean": 4}),
        ({"value": "out", "range": [0, 1]}, [True, None, False, False], "highest", {"mean": 0.5}),
    ],
)
def test_a_missing_output_counts_as_the_request_says(model, outputs, counts_as, observed):
    table = {"y": [1, 1, 0, 0], "out": outputs}
    found = sb.evaluate(table, label="y", model=model, metrics=list(observed), missing_outputs=counts_as)
    assert {one.metric: one.observed for one in found.metrics} == approx(observed)
    assert found.rows == 4 and "missing_outputs" in {note.kind for note in found.notes}


def test_words_count_as_pass_and_fail():
    found = sb.evaluate(
        {"verdict": ["pass", "fail", "pass"]}, model={"value": "verdict", "range": [0, 1]}, positive="pass"
    )
    assert found.metrics[0].observed == approx(2 / 3)


def test_no_row_is_left_out_of_the_groups(tmp_path):
    (tmp_path / "rows.csv").write_text("y,p,region\n1,0.9,NA\n0,0.1,EU\n1,0.2,\n0,0.3,NA\n")
    found = sb.evaluate(tmp_path / "rows.csv", **SCORED, metrics=["error"], by=["region"])
    assert {one.group: one.rows for one in found.metrics} == {None: 4, "EU": 1, "NA": 2, "(empty)": 1}


def test_long_labels_stay_apart_and_a_float_matches_its_integer():
    long = {"y": [2**60, 2**60 + 1] * 5, "guess": [2**60 + 1, 2**60] * 5}
    assert sb.evaluate(long, label="y", model={"prediction": "guess"}).metrics[0].observed == 1
    floats = {"y": [0, 1, 2], "guess": [0.0, 1.0, 2.0]}
    assert sb.evaluate(floats, label="y", model={"prediction": "guess"}).metrics[0].observed == 0


def test_a_column_that_may_name_units_is_pointed_out():
    assert "'customer'" in sb.evaluate(TABLE, **SCORED).notes[0].detail
    assert all(note.kind != "possible_units" for note in sb.evaluate(TABLE, **SCORED, unit="customer").notes)
