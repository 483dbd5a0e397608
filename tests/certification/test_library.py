"""Certifying and predicting as a user of scikit-learn would."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import stability_bounds as sb
from tests.support.certify import two_clouds

X, CLASSES = two_clouds(np.random.default_rng(0), 200, 3, distance=3)
FRAME = pd.DataFrame(X, columns=list("abc"))
LABELS = {
    "booleans": CLASSES == 1,
    "integers": 5 * CLASSES - 1,
    "floats": 1.0 * CLASSES,
    "texts": np.array(["no", "yes"])[CLASSES],
    "numerals": np.array(["0", "1"])[CLASSES],
    "words for booleans": np.array(["false", "true"])[CLASSES],
    "categorical integers": pd.Series(CLASSES, dtype="category"),
    "nullable booleans": pd.Series(CLASSES == 1, dtype="boolean"),
}


@pytest.mark.parametrize("names_positive", [False, True])
@pytest.mark.parametrize("kind", LABELS)
def test_predictions_have_the_labels_own_type(kind, names_positive):
    expected = np.array(list(LABELS[kind]))
    result = sb.certify(X, LABELS[kind], positive=expected[0] if names_positive else None)
    predicted = result.model.predict(X)
    assert predicted.dtype.kind == expected.dtype.kind
    assert np.mean(predicted == expected) > 0.97
    exported = result.model.model_dump(mode="json")
    assert list(map(repr, sb.predict(exported, X).predictions)) == list(map(repr, predicted.tolist()))


@pytest.mark.parametrize(
    ("names", "kind"), [(["False", "True"], "b"), (["0", "1"], "i"), (["07", "08"], "U")]
)
def test_a_text_files_labels_get_the_type_that_their_spelling_shows(tmp_path, names, kind):
    FRAME.assign(y=np.array(names)[CLASSES]).to_csv(tmp_path / "table.csv", index=False)
    assert sb.certify(tmp_path / "table.csv").model.predict(FRAME).dtype.kind == kind


@pytest.mark.parametrize(
    "form", [np.asarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.csr_array]
)
def test_every_form_of_x_gives_the_certificate_of_the_table(form):
    whole, result = sb.certify(FRAME.assign(y=CLASSES)), sb.certify(form(X), CLASSES)
    assert result.certificate.error_bound == whole.certificate.error_bound
    assert result.model.predict(form(X)).tolist() == whole.model.predict(FRAME).tolist()
    assert whole.model.predict(sparse.csr_array(X)).tolist() == whole.model.predict(X.tolist()).tolist()


def test_rows_are_paired_by_position_unless_one_index_is_in_two_orders():
    labels = pd.Series(CLASSES, index=np.arange(200) + 50, name="a")
    assert sb.certify(FRAME, labels).certificate.error_bound < 0.1
    with pytest.raises(sb.InputError, match="indexes of 'a' and 'y' differ"):
        sb.certify(FRAME, pd.Series(CLASSES)[::-1])


def test_a_matrix_must_have_the_models_columns():
    model = sb.certify(X, CLASSES).model
    for wrong in (X[:, :2], np.hstack([X, X]), X[0]):
        with pytest.raises(sb.InputError, match="matrix"):
            model.predict(wrong)
    without = sb.certify(X, CLASSES, exclude=[0]).model
    assert without.predict(X).tolist() == without.predict(X[:, 1:]).tolist()


def test_an_empty_row_keeps_its_place_and_the_readers_notes_are_passed_on(tmp_path):
    model = sb.certify(FRAME, CLASSES).model
    (tmp_path / "new.csv").write_text("a,b,c\n3,3,3\n,,\n\n-3,-3,-300%\n3,3,3\n")
    found = sb.predict(model, tmp_path / "new.csv")
    assert [found.predictions[at] for at in (0, 2, 3)] == [1, 0, 1]
    assert "every cell missing: 1." in str(found) and "Column 'c': Numbers were read without" in str(found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c,a\n1,1,1,2\n", "`drop=a_3`"),
        ("a\tb\tc\n1,234\t1\t1\n", "`decimal=point`"),
        ('{"a":["x"],"b":1,"c":1}\n' * 2, "lists"),
    ],
)
def test_a_column_that_cannot_be_read_is_not_scored(tmp_path, text, cause):
    (tmp_path / "new").write_text(text)
    with pytest.raises(sb.InputError) as refusal:
        sb.predict(sb.certify(FRAME, CLASSES).model, tmp_path / "new")
    assert cause in refusal.value.detail


def test_an_input_that_cannot_be_read_is_refused_until_it_is_excluded():
    table = FRAME.assign(picture=b"\xff", y=CLASSES)
    with pytest.raises(sb.InputError, match="'picture' cannot be used"):
        sb.certify(table)
    assert sb.certify(table, exclude=["picture"]).model.columns == list("abc")


def test_a_confidence_is_not_taken_for_delta():
    with pytest.raises(sb.InputError, match=r"for 95% confidence give 0\.05"):
        sb.certify(X, CLASSES, delta=0.95)
    with pytest.raises(sb.InputError, match=r"for 95% confidence give 0\.05"):
        sb.certify_linear_model(features=X, labels=CLASSES, weights=[1, 1, 1], delta=0.5)


def test_a_certificate_says_what_it_bounds():
    found = [sb.certify(X, X @ [1, 1, 1], metric=metric).certificate for metric in (None, "squared")]
    assert [one.metric for one in found] == ["absolute_error", "squared_error"]
    assert sb.certify(X, CLASSES, delta=0.001).certificate.statement.startswith(
        "With probability at least 99.9% "
    )


@pytest.mark.parametrize("field", ["threshold", "clip"])
def test_a_number_on_the_scale_of_100_is_refused_beside_percents(tmp_path, field):
    path = tmp_path / "marks.csv"
    path.write_text("hours,mark\n" + "".join(f"{row % 7}.5,{row * 37 % 100}%\n" for row in range(60)))
    with pytest.raises(sb.InputError, match=r"'mark' has percent signs.*50% as 0.5"):
        sb.certify(path, **{field: 50})
    assert sb.certify(path, **{field: 0.5}).certificate.error_bound > 0.1


def test_scoring_takes_a_whole_result_and_says_that_its_model_wants_a_matrix():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    result = sb.certify(rows, rows[:, 0] > 0)
    assert sb.predict(result, [[3, 0], [-3, 0]]).predictions == [True, False]
    with pytest.raises(sb.InputError, match="trained on a matrix"):
        result.model.predict({"a": [3], "b": [0]})
