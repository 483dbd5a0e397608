"""Repeats that show copies, or rows that belong together, and repeats that show neither."""

import numpy as np
import pytest

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.tables.copies import refuse_copies_beyond_chance
from stability_bounds.tables.source import load_table
from stability_bounds.tables.table import Column
from stability_bounds.tables.units import likely_units


def check(values):
    refuse_copies_beyond_chance([Column("p", "number", 1.0 * values)], np.arange(len(values)), "")


@pytest.mark.parametrize(("originals", "times", "others"), [(20, 5, 0), (200, 2, 0), (50, 3, 5000)])
def test_copies_are_refused(originals, times, others):
    rng = np.random.default_rng(0)
    values = np.r_[np.tile(rng.random(originals), times), rng.random(others)]
    with pytest.raises(
        PreconditionFailed, match=f"{originals} different rows each occur exactly {times} times"
    ):
        check(rng.permutation(values))


@pytest.mark.parametrize("rows", [40, 1000, 50_000])
def test_independent_rows_are_never_taken_for_copies(rows):
    rng = np.random.default_rng(0)
    for each in np.geomspace(0.5, 40, 30):
        check(rng.integers(round(rows / each), size=rows))
        check(rng.zipf(1 + 1 / each, size=rows) % 2**40)


UNITS = {
    "numbered visits in runs": lambda rng, rows: np.repeat(np.arange(rows), rng.integers(1, 9, rows))[:rows],
    "shuffled record numbers": lambda rng, rows: rng.choice(rng.integers(10**7, size=rows // 4), rows),
    "problems in each of four runs": lambda rng, rows: np.tile(np.arange(rows // 4), 4),
    "texts": lambda rng, rows: [f"What is {n}?" for n in rng.integers(rows // 5, size=rows)],
}
OTHERS = {
    "age": lambda rng, rows: rng.integers(18, 80, rows),
    "balance": lambda rng, rows: rng.lognormal(6, 1, rows).round() * (rng.random(rows) > 0.05),
    "seconds": lambda rng, rows: rng.gamma(2, 150, rows).round(),
    "job": lambda rng, rows: rng.choice(list("abcdefghijkl"), rows),
    "row number": lambda rng, rows: np.arange(rows),
    "score": lambda rng, rows: rng.random(rows).round(3),
}


@pytest.mark.parametrize("rows", [600, 40_000])
def test_a_unit_is_told_by_its_repeats_and_not_by_its_name(rows):
    rng = np.random.default_rng(0)
    columns = {name: draw(rng, rows) for name, draw in (UNITS | OTHERS).items()} | {"y": np.arange(rows) // 2}
    for wanted in (None, ["y"]):
        assert likely_units(load_table(columns, wanted=wanted), {"y"}) == list(UNITS)
