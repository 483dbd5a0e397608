"""Columns that give away the labels of a table that was sorted, and then shuffled."""

import numpy as np
import pytest

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.tables.leaks import LabelledRows
from stability_bounds.tables.source import load_table

ROWS = 400
AT = np.arange(ROWS)
POSITIONS = {
    "record numbers far apart": lambda rng: np.sort(rng.choice(10**9, ROWS, replace=False)),
    "record numbers from an offset": lambda rng: 200_000 + np.sort(rng.choice(10**5, ROWS, replace=False)),
    "unix days": lambda rng: 1_700_006_400 + 86_400 * (AT // 37),
    "unix minutes in milliseconds": lambda rng: 1_700_006_400_000 + 60_000 * (AT // 7),
    "calendar numbers": lambda rng: 20240101 + AT // 17,
    "calendar months": lambda rng: 202401 + AT // 37,
    "written dates": lambda rng: (np.datetime64("2024-01-20") + AT // 17).astype(str),
    "written dates, day first": lambda rng: [f"{1 + at // 17 % 12:02}.{1 + at // 204:02}.2024" for at in AT],
    "spreadsheet days": lambda rng: 45_000 + AT // 17,
    "spreadsheet times": lambda rng: 45_000 + 30 * np.sort(rng.random(ROWS)),
}
MEASUREMENTS = {
    "skewed income": lambda rng: rng.lognormal(12, 1, ROWS).round(),
    "even income": lambda rng: rng.integers(20_000, 200_000, ROWS),
    "salary near 44,000": lambda rng: rng.normal(44_000, 1500, ROWS).round(),
    "population": lambda rng: rng.normal(3e6, 5e5, ROWS).round(),
    "clock rate": lambda rng: rng.choice([1.2e9, 1.8e9, 2.2e9], ROWS),
}


def evidence(values, labels, rng):
    order = rng.permutation(ROWS)
    columns, labelled = (
        load_table({"v": np.asarray(values)[order]}).columns,
        LabelledRows(AT, labels[order], True),
    )
    try:
        labelled.refuse_leaks(columns, (), "", "")
    except PreconditionFailed as refusal:
        return refusal.detail
    return labelled.identifiers(columns, ()).get("v")


@pytest.mark.parametrize("kind", POSITIONS)
def test_a_position_is_found_after_shuffling(kind):
    rng = np.random.default_rng(0)
    assert all(evidence(POSITIONS[kind](rng), first <= AT, rng) for first in range(100, 300, 10))


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_a_measurement_that_decides_the_label_is_kept(kind):
    rng = np.random.default_rng(0)
    for _ in range(20):
        values = MEASUREMENTS[kind](rng)
        assert evidence(values, values >= np.median(values), rng) is None


@pytest.mark.parametrize("kind", ["calendar numbers", "calendar months", "written dates"])
def test_dates_that_hold_both_classes_are_kept(kind):
    rng = np.random.default_rng(0)
    assert evidence(POSITIONS[kind](rng), rng.random(ROWS) < AT / ROWS, rng) is None
