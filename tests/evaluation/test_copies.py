"""Copies of rows are refused also where the outputs have few values, and honest tables are not."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import stability_bounds as sb
from stability_bounds.core.errors import InputError

CLASSES = {"label": "y", "model": {"prediction": "p"}}
MARKS = {"model": {"value": "mark", "range": [0, 1]}}


def cases(rows, seed=0):
    rng = np.random.default_rng(seed)
    y, mark = rng.integers(0, 2, rows), rng.random(rows) < 0.85
    columns = {"id": np.arange(rows), "x": rng.normal(size=rows), "y": y, "p": np.where(mark, y, 1 - y)}
    return pd.DataFrame(columns | {"mark": mark * 1})


@pytest.mark.parametrize(("request_", "used"), [(CLASSES, ["y", "p"]), (MARKS, ["mark"])])
@pytest.mark.parametrize("other", ["id", "x"])
@pytest.mark.parametrize(("rows", "times"), [(40, 5), (300, 2), (2500, 3)])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_copies_show_in_another_column(request_, used, other, rows, times, form, tmp_path):
    table = pd.concat([cases(rows)[[other, *used]]] * times, ignore_index=True)
    if form != "frame":
        getattr(table, f"to_{form}")(table := tmp_path / f"rows.{form}", index=False)
    with pytest.raises(InputError, match=f"{rows:,} different rows each occur exactly {times} times"):
        sb.evaluate(table, **request_)
    assert sb.evaluate(table, **request_, unit=other).units == rows
    assert sb.evaluate(table, **request_, repeats_are_independent=True).rows == rows * times


def test_row_numbers_that_were_added_later_hide_no_copies_of_measurements():
    with pytest.raises(InputError, match="copies"):
        sb.evaluate(pd.concat([cases(100)] * 5).assign(row=range(500)), **CLASSES)


@pytest.mark.parametrize("seed", range(5))
def test_designs_with_equally_many_rows_in_each_cell_are_no_copies(seed):
    rng, rows = np.random.default_rng(seed), np.arange(1000)
    right = rng.random(1000) < 0.99
    classes = {"y": rows // 10, "p": np.where(right, rows // 10, 0)}
    for others in (
        {},
        {"split": ["test"] * 1000},
        {"site": rows % 2},
        {"name": rows // 10 + 0.5, "id": rows},
    ):
        assert sb.evaluate(classes | others, **CLASSES).rows == 1000
    for table in (
        {"task": rows // 10, "mark": right * 1},
        {"task": rows // 10, "mark": np.ones(1000)},
        {"id": rows, "task": rows % 50, "mark": rows % 2},
        {"age": rng.integers(18, 90, 1000), "mark": right * 1},
    ):
        assert sb.evaluate(table, **MARKS).rows == 1000


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_matrix, np.ndarray.tolist])
def test_copies_among_an_estimators_rows_are_refused(form):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(0, 2, 200)
    tree, copied = DecisionTreeClassifier(random_state=0), np.tile(np.arange(200), 5)
    oversampled = np.concatenate([np.arange(200), rng.choice(np.flatnonzero(y), 300)])
    for rows in (copied, oversampled):
        with pytest.raises(InputError, match="`unit`"):
            sb.evaluate(tree, form(X[rows]), y[rows], cv=5)
    with pytest.raises(InputError, match="copies"):
        sb.evaluate(tree.fit(X, 1 - y), form(X[copied]), y[copied])
    error = sb.evaluate(tree, form(X[copied]), y[copied], cv=5, unit=copied).metrics[0]
    assert error.lower < 0.5 < error.upper


def test_copied_texts_are_refused():
    texts, y = [f"word{at}" for at in range(50)], [0, 1] * 25
    with pytest.raises(InputError, match="copies"):
        sb.evaluate(make_pipeline(CountVectorizer(), RidgeClassifier()), texts * 4, y * 4, cv=2)


def test_a_feature_that_numbers_sorted_rows_is_pointed_out():
    table = cases(400).sort_values("y").assign(id=range(400))

    def leaks(features):
        notes = sb.evaluate(DecisionTreeClassifier(), table[features], table.y, cv=2).notes
        return [note.detail for note in notes if note.kind == "possible_leak"]

    assert "'id'" in leaks(["id", "x"])[0]
    assert leaks(["x"]) == []


def test_labels_in_another_order_than_the_features_are_refused():
    table = cases(100)
    tree = DecisionTreeClassifier().fit(table[["x"]], table.y)
    X = table[["x"]].sample(frac=1, random_state=0)
    with pytest.raises(InputError, match="two orders"):
        sb.evaluate(tree, X, table.y)
    assert sb.evaluate(tree, X, table.y.loc[X.index]).metrics[0].observed == 0


def test_copies_are_refused_for_a_model_that_always_predicts_one_class():
    with pytest.raises(InputError, match="copies"):
        sb.evaluate(pd.concat([cases(100)[["id", "y"]].assign(p=0)] * 5), **CLASSES)
