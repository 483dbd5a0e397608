"""Rows that belong together, class weights, and the metrics of the held-out rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, binom
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import stability_bounds as sb
from stability_bounds.certification import shuffled as shuffling
from stability_bounds.core.errors import InputError
from stability_bounds.core.losses import Loss
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.source import load_table
from stability_bounds.training.erm.minimiser import minimise
from stability_bounds.training.erm.softmax import minimise_softmax
from tests.support import validity
from tests.support.certify import certify, numeric_table, shuffled, two_clouds

DELTA, REPEATS = 0.1, 20
ALLOWED = binom.ppf(0.999, REPEATS, DELTA)


def customers(rng, count=60):
    sizes = rng.integers(1, 9, count)
    unit = np.repeat(np.arange(count), sizes)
    x = rng.normal(size=count)[unit] + rng.normal(size=len(unit)) / 3
    y = np.where(x + rng.normal(size=count)[unit] > 0, "yes", "no")
    return pd.DataFrame({"customer": [f"c{number}" for number in unit], "x": x.round(4), "y": y})


@pytest.mark.parametrize("options", [{}, {"most_rows_per_unit": 12}], ids=str)
@pytest.mark.slow
def test_clustered_rows_are_certified_truly_by_unit(options):
    options = {"unit": "x0", "per_class": True, "metrics": ["recall"], **options}
    runs = validity.clustered_bounds_and_truths(options, REPEATS, DELTA)
    assert validity.failures(runs) <= ALLOWED < validity.failures(runs, factor=0.5)


def test_the_same_rows_are_certified_falsely_without_their_unit():
    runs = validity.clustered_bounds_and_truths({"data": {"exclude": ["x0"]}}, 8, DELTA)
    assert validity.failures(runs) >= 7


def test_units_are_split_whole_count_equally_and_are_no_input():
    frame = customers(np.random.default_rng(0))
    result = sb.certify(frame, unit="customer", metrics=["error"])
    found, table = result.certificate, load_table(frame)
    order = shuffling.shuffle(TableSource(dataset="table"), table, 0, "customer").rows
    pilot, held_out = frame.iloc[order[: found.rows.pilot]], frame.iloc[order[found.rows.pilot :]]
    assert not set(pilot.customer) & set(held_out.customer)
    assert (found.units.pilot, found.units.certified) == (
        pilot.customer.nunique(),
        held_out.customer.nunique(),
    )
    wrong = held_out.y != sb.predict(result.model, held_out[["x"]]).predictions
    assert found.observed_error == pytest.approx(wrong.groupby(held_out.customer).mean().mean())
    assert found.metrics[0].observed == pytest.approx(found.observed_error)
    assert result.model.columns == ["x"]
    assert "on new units, each unit counting equally," in found.statement
    assert "possible_units" in [note.kind for note in sb.certify(frame).notes]


def test_units_give_the_same_certificate_however_they_are_written(tmp_path):
    frame = customers(np.random.default_rng(1))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    numbered = frame.assign(customer=[1000 - int(name[1:]) for name in frame.customer])
    first, *others = (sb.certify(rows, unit="customer") for rows in (frame, numbered, tmp_path / "rows.csv"))
    assert [other.certificate for other in others] == [first.certificate] * 2


def test_the_pilot_ignores_how_many_rows_the_other_units_have(monkeypatch):
    class InOrder:
        permutation = staticmethod(lambda rows: np.arange(rows) if np.isscalar(rows) else rows)
        integers = staticmethod(lambda _: 0)

    monkeypatch.setattr(shuffling, "table_generator", lambda *_: InOrder)
    frame = customers(np.random.default_rng(2))
    longer = pd.concat([frame, *[frame.tail(1)] * 2000])  # copies within a unit do no harm
    before, after = (sb.certify(rows, unit="customer", class_weight="balanced") for rows in (frame, longer))
    assert after.model == before.model
    assert "duplicate_rows" not in [note.kind for note in after.notes]


def test_a_second_number_of_the_units_is_left_out():
    frame = customers(np.random.default_rng(3), 300)
    frame["y"] = np.where(np.arange(len(frame)) < len(frame) / 2, "no", "yes")
    frame["account"] = [int(name[1:]) for name in frame.customer]
    result = sb.certify(frame, target="y", unit="customer")
    assert [entry.column for entry in result.model.encoding.inputs] == ["x"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"unit": "customer", "method": m}, f"`unit` .* not to {m}") for m in ("stability", "untouched")),
        *(({"unit": "customer", "method": m}, f"`unit` .* not to {m}") for m in ("rademacher", "pac-bayes")),
        ({"unit": "y"}, "cannot be the target"),
        ({"unit": "shop"}, "no column 'shop'"),
        ({"unit": "region"}, "needs 10 units with a label, and the table has 3"),
        ({"unit": "gaps"}, "row 5 .* no unit"),
        ({"unit": "customer", "most_rows_per_unit": 3}, "rows of `most_rows_per_unit`"),
        ({"most_rows_per_unit": 3}, "needs `unit`"),
        ({"metrics": ["recall"], "method": "stability"}, "`metrics` .* not to stability"),
        ({"metrics": ["recall"], "target": "region"}, "recall needs two classes"),
        ({"metrics": ["absolute_error"]}, "the task is classification"),
        ({"metrics": ["auc"], "target": "x"}, "the task is regression"),
        ({"metrics": ["auc"], "delta": 1e-100}, "delta out of range"),
        ({"class_weight": {"Yes!": 2}}, "'Yes!' is not one of the classes, 'no' and 'yes'"),
        ({"class_weight": {"no": 2, "not yes": 1}, "positive": "yes"}, "two weights"),
        ({"class_weight": {"b": 2}, "target": "region", "positive": "a"}, "not one of the classes"),
        ({"class_weight": "balanced", "target": "x"}, "the task is regression"),
        ({"class_weight": "balanced", "method": "untouched"}, "`class_weight` .* not to untouched"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, message):
    frame = customers(np.random.default_rng(0))
    frame["region"] = np.resize(["a", "b", "c"], len(frame))
    frame["gaps"] = frame.customer.where(frame.index != 4)
    with pytest.raises(InputError, match=message):
        sb.certify(frame, **{"target": "y", **options})


@pytest.fixture(scope="module")
def rare():
    features, labels = two_clouds(np.random.default_rng(0), 2000, 2, distance=0.8, positives=0.1)
    return features, labels, numeric_table(features, labels)


def test_metrics_are_those_of_the_held_out_rows_and_share_delta(rare):
    _, labels, table = rare
    result = certify(table, metrics=["recall", "precision", "auc"], per_class=True, delta=0.12)
    held_out = shuffled(table)[result.certificate.rows.pilot :]
    scores, positive = result.model.scores(table.columns, held_out, None), labels[held_out] == 1
    hits, errors = int((positive & (scores > 0)).sum()), int((positive != (scores > 0)).sum())
    recall, precision, auc = result.certificate.metrics
    each_side = 0.12 / 2 / 2 / 3 / 2
    assert recall.lower == pytest.approx(beta.ppf(each_side, hits, positive.sum() - hits + 1))
    assert precision.upper == pytest.approx(beta.isf(each_side, hits + 1, (scores > 0).sum() - hits))
    assert auc.lower < auc.observed == pytest.approx(roc_auc_score(positive, scores))
    assert result.certificate.error_bound == pytest.approx(beta.isf(0.06, errors + 1, len(scores) - errors))
    missed = result.certificate.classes[1].error_bound
    assert missed == pytest.approx(beta.isf(0.12 / 8, positive.sum() - hits + 1, hits))
    assert "the recall is between" in result.certificate.statement
    assert "missed_class" in [note.kind for note in result.notes]


def test_a_regressions_metrics_are_in_the_targets_units(rare):
    features = rare[0][:300]
    found = certify(
        numeric_table(features[:, :1], 50 + 9 * features[:, 1]), metrics=["absolute_error"]
    ).certificate
    assert found.metrics[0].observed == pytest.approx(found.observed_error)
    assert 6 < found.observed_error < found.error_bound < found.metrics[0].upper < 10


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"class_weight": {1: 9}},
        {"class_weight": {"0": 0.1, "1": 0.9}, "data": {"positive": 1}, "loss": {"name": "hinge"}},
        {
            "class_weight": "balanced",
            "method": "stability",
            "centre": "zero",
            "loss": {"name": "logistic", "ridge": 0.01},
        },
    ],
    ids=str,
)
def test_class_weights_raise_a_rare_classs_recall(rare, options):
    """Equal errors are the best here, at Phi(-0.8) = 0.21. Unweighted, the rare class's is about 0.7."""
    common, scarce = certify(rare[2], per_class=True, **options).certificate.classes
    assert 0.1 < common.observed_error < 0.35
    assert 0.1 < scarce.observed_error < 0.35


def test_weighted_minimisers_are_scikit_learns():
    rng = np.random.default_rng(0)
    features, classes, shares = rng.normal(size=(80, 3)), rng.integers(3, size=80), rng.random(80)
    signs, alike = (
        np.where(classes == 1, 1.0, -1.0),
        {"C": 1 / (80 * 0.1), "fit_intercept": False, "tol": 1e-10},
    )
    for name, peer in [
        ("logistic", LogisticRegression(**alike)),
        ("hinge", LinearSVC(loss="hinge", **alike)),
    ]:
        found = minimise(Loss(name=name, ridge=0.1), features, signs, row_weights=shares)
        assert found.weights == pytest.approx(peer.fit(features, signs, shares).coef_[0], abs=1e-5)
    found = minimise_softmax(0.1, features, classes, centre=np.zeros((3, 3)), row_weights=shares)
    expected = LogisticRegression(**alike).fit(features, classes, shares).coef_.T
    assert found.weights == pytest.approx(expected, abs=1e-5)
