import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stability_bounds.core.errors import InputError
from stability_bounds.tables.encoding.features import Encoding, fit_encoding
from stability_bounds.tables.encoding.labels import check_labels, fit_labels
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.table import Column, Table


def column(cells, name="x", declared=None):
    """Reads cells as the store does: codes appear only once some cell is text."""

    def number(cell):
        try:
            return float(cell)
        except (TypeError, ValueError):
            return np.nan

    numbers = np.array([number(cell) for cell in cells])
    if declared != "category" and np.isnan(numbers).sum() == cells.count(None):
        return Column(name, "number", numbers, declared=bool(declared))
    levels = list(dict.fromkeys(cell for cell in reversed(cells) if cell is not None))
    codes = np.array([-1 if cell is None else levels.index(cell) for cell in cells], dtype=np.int32)
    return Column(name, declared or "category", numbers, codes, levels, bool(declared))


def test_features_are_as_worked_by_hand():
    columns = [column(["1", "3", None, "2", "1000"]), column(["a", "a", "b", "b", "new"], "c")]
    encoding = fit_encoding(columns, np.arange(4))
    deviation = np.sqrt(2 / 3)
    expected = [[-1 / deviation, 0, 0.5, -0.5, 1], [0, 1, -0.5, 0.5, 1], [10, 0, -0.5, -0.5, 1]]
    assert encoding.apply(columns, np.array([0, 2, 4])) == pytest.approx(np.array(expected))


CELLS = st.sampled_from([None, "1", "1.0", "2", "-3.5", "1e308", "1e-320", "a", "b", "c"])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(CELLS, min_size=1, max_size=30),
    st.lists(CELLS, max_size=10),
    st.booleans(),
)
def test_other_rows_change_nothing_and_every_row_is_clipped(fitted, others, piecewise):
    rows = np.arange(len(fitted))
    alone, together = [column(fitted)], [column(fitted + others)]
    encoding = fit_encoding(together, rows, piecewise).clipped(together, rows, 0.5)
    assert encoding == fit_encoding(alone, rows, piecewise).clipped(alone, rows, 0.5)
    assert encoding == Encoding.model_validate_json(encoding.model_dump_json())
    features = encoding.apply(together, np.arange(len(fitted + others)))
    assert np.array_equal(features[rows], encoding.apply(alone, rows))
    assert np.linalg.norm(features, axis=1).max() <= encoding.norm * (1 + 1e-12)
    source = TableSource(dataset="d")
    assert fit_labels(source, alone[0], rows) == fit_labels(source, together[0], rows)


def test_the_vocabulary_is_capped():
    columns = [column([f"v{i // 2}" for i in range(2000)])]
    assert fit_encoding(columns, np.arange(2000)).width == 257


def test_a_declared_category_keeps_its_spellings():
    columns = [column(["1.1", "1.10"] * 2, declared="category")]
    assert fit_encoding(columns, np.arange(4)).inputs[0].values == ["1.1", "1.10"]


@pytest.mark.parametrize(
    ("cells", "options", "classes", "encoded"),
    [
        (["yes", "no", "yes"], {}, ["no", "yes"], [1, 0, 1]),
        (["+1", "-1", "1.0"], {}, ["-1", "1"], [1, 0, 1]),
        (["4", "2", "4"], {"positive": 2}, ["not 2", "2"], [0, 1, 0]),
        (["+1", "-1", "-1"], {"positive": "+1"}, ["not 1", "1"], [1, 0, 0]),
        (["5", "6", "7"], {"threshold": 6}, ["< 6", ">= 6"], [0, 1, 1]),
        (["a", "b", "c"], {"classes": ["c", "a"]}, ["c", "a"], [1, -1, 0]),
        (["10", "9", "2"], {"task": "classification"}, ["2", "9", "10"], [2, 1, 0]),
    ],
)
def test_labels(cells, options, classes, encoded):
    target, rows = column(cells), np.arange(3)
    labels = fit_labels(TableSource(dataset="d", **options), target, rows)
    assert (labels.classes, labels.encode(target, rows).tolist()) == (classes, encoded)


def test_fractions_are_regressed():
    labels = fit_labels(TableSource(dataset="d"), column(["0.5", "1.5", "2.5"]), np.arange(3))
    assert (labels.task, labels.centre) == ("regression", 1.5)


def test_a_misspelt_positive_class_is_refused_with_the_labels():
    with pytest.raises(InputError, match="'no' and 'yes'"):
        check_labels(TableSource(dataset="d", positive="Yes"), column(["yes", "no"]))


def test_the_source_leaves_out_columns_and_declares_types():
    table = Table("", 1, [column(["1"], name) for name in "abcy"])
    target, inputs = TableSource(dataset="d", exclude=["a"], types={"c": "category"}).columns(table)
    assert target.name == "y"
    assert [(c.name, c.type, c.declared) for c in inputs] == [("b", "number", False), ("c", "category", True)]
