"""A column that gives the label away is refused or named, by evidence alone and on every route."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import stability_bounds as sb
from tests.support.certify import two_clouds

ROWS = 600
LEAKS = {
    "a copy": lambda rng, y: y,
    "a recoding": lambda rng, y: 7.5 - 3 * y,
    "words": lambda rng, y: np.where(y, "closed", "open"),
    "a copy with a few slips": lambda rng, y: y ^ (rng.random(ROWS) < 0.01),
    "a batch": lambda rng, y: [f"batch {n}" for n in 6 * y + rng.integers(6, size=ROWS)],
    "filled after the outcome": lambda rng, y: np.where(y, rng.normal(size=ROWS), np.nan),
    "a reason, after the outcome": lambda rng, y: np.where(y, rng.choice(["a", "b"], ROWS), None),
}


@pytest.mark.parametrize("share", [0.5, 0.05])
@pytest.mark.parametrize("kind", list(LEAKS))
def test_a_leak_is_refused_until_the_request_says_what_it_is(kind, share):
    rng = np.random.default_rng(0)
    y = (rng.random(ROWS) < share).astype(int)
    table = {"a": rng.normal(size=ROWS), "v": LEAKS[kind](rng, y), "y": y}
    if (kind, share) == ("a copy with a few slips", 0.05):  # which are many, beside so few positives
        assert "'v' carries most" in sb.certify(table).certificate.statement
        return
    with pytest.raises(sb.InputError, match=r"'v' alone gives nearly every label.*exclude.*types.*unit"):
        sb.certify(table)
    assert sb.certify(table, exclude=["v"]).certificate.error_bound > 0.9 * share
    stated = "number" if np.asarray(table["v"]).dtype.kind in "if" else "category"
    assert "'v' carries most" in sb.certify(table, types={"v": stated}).certificate.statement


@pytest.mark.parametrize("options", [{"threshold": 6}, {"positive": 8}, {"task": "regression"}])
def test_a_recoding_of_the_grades_behind_a_target_is_refused(options):
    grades = np.random.default_rng(0).integers(3, 9, ROWS)
    with pytest.raises(sb.InputError, match="'points' alone gives nearly every label"):
        sb.certify({"points": 10 * grades, "y": grades}, **options)


def test_a_batch_that_gives_a_numeric_target_away_is_refused():
    y = np.random.default_rng(0).lognormal(size=ROWS)
    with pytest.raises(sb.InputError, match="'band' alone gives nearly every label"):
        sb.certify({"band": pd.qcut(y, 20), "y": y})


def test_a_column_that_gives_the_label_by_its_units_can_be_named_as_the_unit():
    rng = np.random.default_rng(0)
    mrn = rng.permutation(np.repeat(np.arange(100), 6))
    table = {"mrn": [f"p{n}" for n in mrn], "a": rng.normal(size=ROWS), "y": rng.integers(2, size=100)[mrn]}
    with pytest.raises(sb.InputError, match=r"'mrn'.*`unit`"):
        sb.certify(table)
    assert sb.certify(table, unit="mrn").certificate.error_bound > 0.45


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_statement_names_a_column_only_if_it_has_most_of_the_skill(task):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2000, 5))
    signal = features.sum(axis=1) + rng.normal(size=2000)
    y = signal > 0 if task == "classification" else signal
    frame = pd.DataFrame(features).add_prefix("x")
    assert "carries" not in sb.certify(frame, y).certificate.statement
    assert "carries" not in sb.certify(frame, rng.permutation(y)).certificate.statement
    statement = sb.certify(frame.assign(later=y + rng.normal(size=2000) / 10), y).certificate.statement
    assert statement.endswith(
        "'later' carries most of the model's skill, so this holds only where it is known before the outcome."
    )


def test_measurements_keep_their_certificates_in_a_table_that_is_sorted_by_class():
    assert sb.certify(*load_iris(return_X_y=True, as_frame=True)).certificate.error_bound < 0.2
    features, labels = make_blobs(900, 1, centers=10.0 * np.arange(6)[:, None], shuffle=False, random_state=0)
    assert sb.certify(features, labels).certificate.error_bound < 0.05


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("values", [np.arange(ROWS), np.sqrt(np.arange(ROWS)), np.arange(ROWS) >= ROWS / 2])
def test_an_existing_model_meets_the_same_checks(values, scaled):
    features, labels = (
        pd.DataFrame(two_clouds(np.random.default_rng(0), ROWS, 2)[0]),
        np.arange(ROWS) >= ROWS / 2,
    )
    features = features.add_prefix("x").assign(Id=values)
    model = make_pipeline(*[StandardScaler()] * scaled, LogisticRegression(max_iter=1000)).fit(
        features, labels
    )
    with pytest.raises(sb.InputError, match=r"'Id' .*Train the model again without it.*`types`"):
        sb.certify_linear_model(model, features, labels, fixed_in_advance=True)
    kept = sb.certify_linear_model(model, features, labels, fixed_in_advance=True, types={"Id": "number"})
    assert "'Id' carries most" in kept.statement


def test_a_likely_unit_is_pointed_out_once_whatever_its_name():
    features, labels = two_clouds(np.random.default_rng(0), ROWS, 3)
    printed = str(sb.certify({"problem": np.tile(np.arange(ROWS // 4), 4), "X": features, "y": labels}))
    assert printed.count("Values of 'problem' repeat") == 1


def noise_and_labels(classes=2):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(ROWS, 2)), columns=["a", "b"]), np.sort(
        rng.integers(classes, size=ROWS)
    )


def certify_pipeline(steps, features, labels, **options):
    model = make_pipeline(*steps, LogisticRegression()).fit(features, labels)
    return sb.certify_linear_model(model, features, labels, fixed_in_advance=True, **options)


@pytest.mark.parametrize("dtype", [bool, int])
@pytest.mark.parametrize("drop_first", [False, True])
def test_a_one_hot_encoded_label_is_refused_until_it_is_excluded_or_vouched_for(dtype, drop_first):
    noise, y = noise_and_labels(5)
    dummies = pd.get_dummies(y, prefix="was", dtype=dtype, drop_first=drop_first)
    table, named = noise.join(dummies), f"one-hot encoded in '{dummies.columns[0]}' to 'was_4'"
    with pytest.raises(sb.InputError, match=named):
        sb.certify(table, y)
    with pytest.raises(sb.InputError, match=named):
        certify_pipeline([], table, y)
    assert sb.certify(table, y, exclude=list(dummies)).certificate.error_bound > 0.7
    types = dict.fromkeys(dummies, "category")
    assert f"{named} carries most" in sb.certify(table, y, types=types).certificate.statement


def test_a_one_hot_encoded_category_that_tells_little_is_not_named():
    noise, _ = noise_and_labels()
    table = noise.join(pd.get_dummies(np.random.default_rng(1).integers(5, size=ROWS), prefix="job"))
    assert "one-hot" not in sb.certify(table, noise.a + noise.b > 0).certificate.statement


@pytest.mark.parametrize(
    ("leak", "steps"),
    [
        (lambda rng, y: np.arange(ROWS), [StandardScaler(), PCA(3)]),
        (LEAKS["a copy"], [StandardScaler(), PCA(3)]),
        (lambda rng, y: np.where(y, rng.normal(9, 1, ROWS), np.nan), [SimpleImputer(strategy="constant")]),
        (LEAKS["a batch"], [make_column_transformer((OneHotEncoder(), ["v"]), remainder="passthrough")]),
    ],
)
def test_a_pipeline_cannot_hide_a_leak(leak, steps):
    noise, y = noise_and_labels()
    table = noise.assign(v=leak(np.random.default_rng(1), y))
    with pytest.raises(sb.InputError, match=r"the column 'v' .*Train the model again"):
        certify_pipeline(steps, table, y, possible_features=20)
    types = {"v": "number" if table.v.dtype.kind in "if" else "category"}
    assert (
        "'v' carries most" in certify_pipeline(steps, table, y, possible_features=20, types=types).statement
    )


@pytest.mark.parametrize("convert", [pd.DataFrame, np.asarray, lambda table: table.to_numpy().tolist()])
def test_a_leak_that_the_pipeline_drops_does_no_harm(convert):
    noise, y = noise_and_labels()
    features = convert(noise.assign(row=np.arange(ROWS), copy=y))
    answer = certify_pipeline([make_column_transformer((StandardScaler(), [0, 1]))], features, y)
    assert answer.error_bound > 0.5 and "carries" not in answer.statement
    with pytest.raises(sb.InputError, match=r"'(copy|feature_3)' alone gives"):
        certify_pipeline([make_column_transformer((PCA(2), [0, 3]))], features, y)


def test_columns_in_another_order_than_the_fitted_one_are_refused():
    noise, y = noise_and_labels()
    with pytest.raises(sb.InputError, match="in order: 'a' and 'b'"):
        sb.certify_linear_model(LogisticRegression().fit(noise, y), noise[["b", "a"]], y)


def test_copies_behind_a_later_column_are_pointed_out():
    noise, y = noise_and_labels()
    rows = np.repeat(np.arange(0, ROWS, 3), 3)
    table = noise.iloc[rows].assign(weight=np.random.default_rng(1).random(ROWS))
    assert "Values of 'a' and 'b' repeat" in str(sb.certify(table, y[rows]))
    with pytest.raises(sb.InputError, match="Train the model again on the table from before") as refusal:
        certify_pipeline([], noise.iloc[rows], y[rows])
    assert "unit" not in str(refusal.value)  # which this route does not take
