"""A column that follows the rows' positions never gets noise certified, and a measurement is kept."""

import re

import numpy as np
import pandas as pd
import pytest

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.tables.source import load_table
from tests.support.certify import certify

ROWS = 300
POSITIONS = {
    "row number": lambda rng: np.arange(ROWS),
    "countdown": lambda rng: -np.arange(ROWS),
    "in tens": lambda rng: 1000 + 10 * np.arange(ROWS),
    "with gaps": lambda rng: np.cumsum(rng.integers(1, 9, ROWS)),
    "sample of ten times as many": lambda rng: np.sort(rng.choice(10 * ROWS, ROWS, replace=False)),
    "two ranges": lambda rng: np.arange(ROWS) * 3 + 10**6 * (np.arange(ROWS) >= ROWS // 2),
    "some missing": lambda rng: np.where(rng.random(ROWS) < 0.1, np.nan, np.arange(ROWS)),
    "unix seconds": lambda rng: 1_700_000_000 + np.cumsum(rng.geometric(0.001, ROWS)),
    "unix with fractions": lambda rng: 1.7e9 + np.cumsum(rng.exponential(50, ROWS)),
    "unix nanoseconds": lambda rng: 17 * 10**17 + np.cumsum(rng.integers(10**11, size=ROWS)),
}
ONLY_IN_ORDER = {
    "sample of a million": lambda rng: np.sort(rng.choice(10**6, ROWS, replace=False)),
    "unix with ties": lambda rng: 1_700_000_000 + np.arange(ROWS) // 10,
    "joined frames": lambda rng: np.r_[np.arange(260), np.arange(40)],
    "calendar numbers": lambda rng: 20240101 + np.arange(ROWS) // 12,
    "dates": lambda rng: [f"2024-01-{1 + at // 12:02}" for at in range(ROWS)],
}
MEASUREMENTS = {
    "age": lambda rng: rng.integers(18, 80, ROWS),
    "count": lambda rng: rng.poisson(500, ROWS),
    "score": lambda rng: rng.integers(1000, size=ROWS),
    "height": lambda rng: rng.normal(170, 10, ROWS),
    "quantile": lambda rng: rng.permutation(ROWS) / ROWS,
    "salary": lambda rng: rng.lognormal(11, 0.4, ROWS).round(),
    "price in hundreds": lambda rng: rng.normal(3e5, 5e4, ROWS).round(-2),
    "frequency": lambda rng: rng.normal(1.42e9, 1e6, ROWS),
}


def used(outcome):
    return [entry.column for entry in outcome.model.encoding.inputs]


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("pandas-index-sampled.csv", "column_0"),
        ("named-Customer_No.csv", "Customer No"),
        ("unix-time.csv", "created"),
    ],
)
def test_noise_beside_a_position_is_certified_as_noise(upload, file, column):
    outcome = certify(upload(file))
    assert outcome.certificate.error_bound > 0.44
    assert column not in used(outcome)
    assert any(note.kind == "identifier" and repr(column) in note.detail for note in outcome.notes)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    ("kind", "in_order"),
    [*((kind, True) for kind in POSITIONS | ONLY_IN_ORDER), *((k, False) for k in POSITIONS)],
)
@pytest.mark.slow
def test_a_position_is_left_out_or_refused_by_name(kind, in_order, task):
    rng = np.random.default_rng(0)
    target = np.sort(rng.integers(2, size=ROWS) if task == "classification" else rng.normal(size=ROWS))
    frame = pd.DataFrame(
        {"v": (POSITIONS | ONLY_IN_ORDER)[kind](rng), "a": rng.normal(size=ROWS), "y": target}
    )
    table = load_table(frame if in_order else frame.sample(frac=1, random_state=0))
    try:
        assert "v" not in used(certify(table, piecewise=False))
    except PreconditionFailed as refusal:
        assert not in_order or kind == "dates"  # which are a category
        assert "'v'" in refusal.detail and "data.exclude" in refusal.detail
        assert used(certify(table, {"exclude": ["v"]})) == ["a"]
    assert "v" in used(certify(table, {"types": {"v": "category" if kind == "dates" else "number"}}))


@pytest.mark.parametrize(
    ("name", "values", "in_order"),
    [
        ("row_share", np.arange(ROWS) / ROWS, False),
        ("Time (s)", (12.5 + np.arange(ROWS) / 44.1).round(3), False),
        ("Time (s)", (12.5 + np.arange(ROWS) / 44.1).round(3), True),
        ("elapsedSeconds", np.cumsum(np.random.default_rng(1).exponential(size=ROWS)), True),
        ("duration", np.cumsum(np.random.default_rng(1).exponential(size=ROWS)), True),
        ("duration", np.arange(ROWS) + np.random.default_rng(1).normal(size=ROWS), True),
        ("visit", np.arange(ROWS) // 2, True),
        ("visit", np.arange(ROWS) // 2, False),
        ("batch", np.arange(ROWS) // 50, True),
    ],
)
def test_a_number_that_follows_the_rows_is_refused_whatever_its_name(name, values, in_order):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: values, "a": rng.normal(size=ROWS), "y": np.sort(rng.integers(2, size=ROWS))})
    with pytest.raises(PreconditionFailed, match=re.escape(f"{name!r} alone gives nearly every label")):
        certify(load_table(frame if in_order else frame.sample(frac=1, random_state=0)))


def test_a_measured_time_is_kept_and_so_is_a_grid_of_doses_that_is_vouched_for():
    doses, times = np.arange(ROWS) / 10, np.random.default_rng(0).lognormal(size=ROWS)
    assert used(certify(load_table({"dose": doses, "y": doses > 12}), {"types": {"dose": "number"}})) == [
        "dose"
    ]
    assert used(certify(load_table({"reaction time": times, "y": times > 1}))) == ["reaction time"]


@pytest.mark.parametrize("order", [[], ["v"], ["y"], ["y", "v"]], ids=str)
@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_a_measurement_keeps_its_certificate_however_the_table_is_sorted(kind, order):
    rng = np.random.default_rng(0)
    values = MEASUREMENTS[kind](rng)
    labels = (values - np.median(values)) / values.std() + rng.normal(size=ROWS) / 4 > 0
    outcome = certify(load_table(pd.DataFrame({"v": values, "y": labels}).sort_values(order)))
    assert used(outcome) == ["v"]
    assert outcome.certificate.error_bound < 0.2


@pytest.mark.parametrize("sizes", [(200, 100), (150, 150), (120, 110, 70)], ids=str)
@pytest.mark.parametrize(("spacing", "in_order"), [(1, True), (1, False), (1000, True)])
def test_the_indexes_of_frames_that_were_joined_are_left_out(sizes, spacing, in_order):
    rng = np.random.default_rng(0)
    frame = pd.concat(
        pd.DataFrame(
            {"v": np.sort(rng.choice(n * spacing, n, replace=False)), "a": rng.normal(size=n), "y": at}
        )
        for at, n in enumerate(sizes)
    )
    assert used(certify(load_table(frame if in_order else frame.sample(frac=1, random_state=0)))) == ["a"]


def test_an_index_that_was_saved_and_read_again_is_left_out(upload):
    rng = np.random.default_rng(0)
    index = np.sort(rng.choice(10**7, ROWS))
    frame = pd.DataFrame({"Unnamed: 0": index, "a": rng.normal(size=ROWS), "y": index > 5e6})
    assert used(certify(upload(frame.sample(frac=1, random_state=0).to_csv()))) == ["a"]


def test_an_unnamed_first_column_of_fractions_is_a_measurement(upload):
    values = np.random.default_rng(0).normal(size=ROWS)
    assert used(certify(upload(pd.DataFrame({"y": values > 0}, index=values).to_csv()))) == ["column_0"]
