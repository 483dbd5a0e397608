"""No two labels are merged, and no row is dropped in silence."""

import numpy as np
import pandas as pd
import pytest

from stability_bounds.core.errors import InputError
from stability_bounds.tables.source import load_table
from tests.support.certify import certify

RNG = np.random.default_rng(0)
X = RNG.normal(size=300).round(3)
COIN = RNG.random(300) < 0.5
LONG = 1234567890123456781


def labelled(first, second, third):
    """No model can tell the first two labels apart, so its error is about 1/4."""
    return pd.DataFrame({"x": X, "y": np.where(X > 0, third, np.where(COIN, first, second))})


def assert_kept_apart(outcome, labels):
    assert set(outcome.model.labels.classes) == set(map(str, labels))
    assert outcome.certificate.error_bound > 0.2
    assert outcome.certificate.rows.unlabelled == 0


def test_the_cases(upload):
    with pytest.raises(InputError, match="'01882' and '1882'"):
        certify(upload("zero-codes.csv"))
    declared = certify(upload("zero-codes.csv"), {"types": {"y": "category"}})
    assert_kept_apart(declared, ["01882", "1882", "4019"])
    assert_kept_apart(certify(upload("long-labels.parquet")), [LONG, LONG + 1, 2234567890123456789])
    assert_kept_apart(certify(upload("na-quoted.csv")), ["AS", "EU", "NA"])


@pytest.mark.parametrize(
    "labels", [("3.1", "3.10", "3.9"), ("7", "007", "8"), ("1e3", "1000", "5"), ("0", "-0", "x")]
)
@pytest.mark.slow
def test_two_spellings_of_a_number_are_refused_unless_they_are_known_to_be_text(upload, labels):
    frame = labelled(*labels)
    for data in ({}, {"positive": labels[0]}, {"task": "classification"}):
        with pytest.raises(InputError, match="could be different labels"):
            certify(upload(frame.to_csv(index=False)), data)
    assert_kept_apart(certify(upload(frame.to_csv(index=False)), {"types": {"y": "category"}}), labels)
    assert_kept_apart(certify(upload(frame.to_parquet)), labels)
    assert certify(load_table(frame), {"positive": labels[1]}).certificate.error_bound > 0.2


def test_versions_are_not_taken_for_a_regression(upload):
    frame = labelled("3.1", "3.10", np.where(COIN, "3.8", "3.9"))
    with pytest.raises(InputError, match=r"'3\.1' and '3\.10'"):
        certify(upload(frame.to_csv(index=False)))
    assert certify(upload(frame.to_csv(index=False)), {"task": "regression"}).certificate.task == "regression"


def test_a_spelling_that_the_pilot_missed_counts_as_an_error():
    table = load_table(labelled("01882", "1882", "4019"))
    assert certify(table, {"classes": ["1882", "4019"]}).certificate.observed_error > 0.15


@pytest.mark.parametrize("first", [2**53, LONG, 2**64 + 1])
@pytest.mark.slow
def test_long_integers_stay_apart_in_every_format_that_holds_them(upload, first):
    labels = (first, first + 1, first + 2)
    frame = labelled(*(np.array(label, object) for label in labels))
    lines = "".join(f'{{"x": {x}, "y": {y}}}\n' for x, y in zip(frame.x, frame.y, strict=True))
    for table in (upload(frame.to_csv(index=False)), upload(lines), load_table(frame)):
        assert_kept_apart(certify(table), labels)
    assert (
        certify(
            load_table(frame), {"positive": first + 1 if first < 2**63 else str(first + 1)}
        ).certificate.error_bound
        > 0.2
    )
    # A float column is read alike at every size, and a process reads each of these files.
    sheet, floats = (lambda file: frame.to_excel(file, index=False)), frame.astype(float)
    for rounded in (sheet, floats.to_parquet) if first == 2**53 else (sheet,):
        with pytest.raises(InputError, match="integers or text"):
            certify(upload(rounded), {"task": "classification"})


def test_integer_categoricals_stay_classes(upload):
    frame = pd.DataFrame({"x": X, "y": pd.Categorical((np.argsort(np.argsort(X)) // 5) % 50)})
    for table in (upload(frame.to_parquet), load_table(frame)):
        assert certify(table).certificate.task == "classification"


@pytest.mark.slow
def test_a_quoted_or_typed_marker_is_a_class(upload):
    markers = ["NA", "null", "?"]
    frame = labelled(np.resize(markers, 300), "EU", "AS")
    for source in (
        frame.to_csv(index=False, quoting=2),
        frame.to_csv(index=False, quoting=1, sep=" "),
        frame.to_parquet,
        frame.to_json(orient="records", lines=True),
        lambda file: frame.to_excel(file, index=False),
    ):
        assert_kept_apart(certify(upload(source)), [*markers, "EU", "AS"])
    unlabelled = certify(upload(frame.to_parquet, missing=markers)).certificate.rows.unlabelled
    assert unlabelled == frame.y.isin(markers).sum()


def test_the_statement_names_the_rows_without_a_label(upload):
    frame = labelled("NA", "EU", "AS")
    frame.loc[frame.index[frame.y == "EU"][:3], "y"] = None
    count, table = sum(frame.y == "NA"), upload(frame.to_csv(index=False))
    statement = certify(table).certificate.statement
    assert "on new rows that have a label" in statement
    assert f"{count + 3} of the 300: {count} written 'NA' and 3 empty" in statement
    named = certify(table, {"classes": ["NA", "EU", "AS"]}).certificate
    remedied = certify(upload(frame.to_csv(index=False), missing=[""])).certificate
    assert named.rows.unlabelled == remedied.rows.unlabelled == 3


def test_a_quoted_marker_and_a_bare_one_differ(upload):
    (_, region) = upload('x,region\n1,"NA"\n2,NA\n3,"say ""NA"""\n4,"EU"\n').columns
    assert [region.levels[code] if code >= 0 else None for code in region.codes] == [
        "NA",
        None,
        'say "NA"',
        "EU",
    ]


@pytest.mark.parametrize("share", [0.01, 0.08, 0.4])
@pytest.mark.parametrize("text", [">1000", "inf"])
@pytest.mark.parametrize("data", [{}, {"threshold": 0.5}, {"types": {"y": "number"}}], ids=str)
def test_text_in_a_numeric_target_is_refused(upload, share, text, data):
    content = pd.DataFrame({"x": X, "y": np.where(np.quantile(X, 1 - share) < X, text, X)}).to_csv(
        index=False
    )
    with pytest.raises(InputError, match=f"hold text, such as '{text}'"):
        certify(upload(content), data)
    assert f"written '{text}'" in certify(upload(content, missing=[text]), data).certificate.statement
