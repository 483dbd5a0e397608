"""Copied rows are refused, and rows that agree by chance are not."""

import numpy as np
import pytest

from stability_bounds.core.errors import PreconditionFailed
from tests.support.certify import certify, numeric_table

DRAWS = {
    "measurements": lambda rng, rows: rng.normal(size=(rows, 20)),
    "one measurement": lambda rng, rows: rng.normal(size=(rows, 1)),
    "flags": lambda rng, rows: rng.integers(2, size=(rows, 30)),
}


@pytest.mark.parametrize("with_row_numbers", [False, True])
@pytest.mark.parametrize(("originals", "times"), [(1, 40), (5, 9), (20, 2), (50, 20)])
@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.slow
def test_an_oversampled_class_is_refused(kind, originals, times, with_row_numbers):
    rng = np.random.default_rng(0)
    features = np.vstack([DRAWS[kind](rng, 1000), np.tile(DRAWS[kind](rng, originals), (times, 1))])
    labels = np.arange(len(features)) >= 1000
    if with_row_numbers:
        features = np.column_stack([np.arange(len(labels)), features])
    repeats = f"{originals * (times - 1)} of the {originals * times} rows of the class '1' repeat"
    with pytest.raises(PreconditionFailed, match=repeats):
        certify(numeric_table(features, labels))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("way", ["twice", "resampled"])
def test_a_table_that_was_copied_whole_is_refused_unless_the_request_vouches_for_it(task, way):
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(200, 5)), rng.normal(size=200)
    rows = np.tile(np.arange(200), 2) if way == "twice" else rng.integers(200, size=200)
    table = numeric_table(features[rows], (targets if task == "regression" else targets > 0)[rows])
    with pytest.raises(PreconditionFailed, match="repeats_are_independent"):
        certify(table)
    stated = certify(table, repeats_are_independent=True).certificate.assumptions
    assert any("separate cases" in assumption for assumption in stated)


@pytest.mark.parametrize("rows", [100, 1000, 5000])
@pytest.mark.parametrize(("width", "values"), [(1, 60), (2, 30), (3, 2), (4, 5), (10, 2)])
@pytest.mark.parametrize("positives", [0.1, 0.5])
@pytest.mark.slow
def test_independent_rows_of_few_values_are_certified(rows, width, values, positives):
    rng = np.random.default_rng(0)
    features = rng.integers(values, size=(rows, width))
    signal = features.mean(axis=1) / values + rng.normal(size=rows) / 20
    assert (
        certify(numeric_table(features, signal > np.quantile(signal, 1 - positives))).certificate.error_bound
        < 0.5
    )


@pytest.mark.parametrize("place", [0, 7, 20])
@pytest.mark.parametrize(("originals", "times"), [(5, 10), (100, 10)])
@pytest.mark.slow
def test_a_column_added_after_oversampling_does_not_hide_the_copies(place, originals, times):
    rng = np.random.default_rng(0)
    features = np.vstack([rng.normal(size=(1000, 20)), np.tile(rng.normal(size=(originals, 20)), (times, 1))])
    features = np.insert(features, place, rng.random(len(features)), axis=1)
    with pytest.raises(
        PreconditionFailed, match=f"{originals * (times - 1)} of the .* in half of the columns"
    ):
        certify(numeric_table(features, np.arange(len(features)) >= 1000))


def test_a_class_that_is_constant_in_some_columns_is_certified():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(500, 6)), rng.random(500) < 0.2
    features[labels, :3] = 0
    assert certify(numeric_table(features, labels)).certificate.error_bound < 0.5
