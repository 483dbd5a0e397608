"""Sparse columns behave as the list of the same columns does."""

import numpy as np
import pytest
from scipy import sparse

from stability_bounds.tables.shuffle import table_seed
from stability_bounds.tables.table import Column, SparseColumns, join_columns, replace_columns, select_columns


def both_forms(seed):
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(80, 12)) * (rng.random((80, 12)) < rng.choice([0, 0.03, 0.06, 0.5], 12))
    cells[rng.integers(80), rng.integers(12)] = 1e-60  # which is 0 in single precision
    listed = [Column(f"c{at}", "number", numbers, declared=True) for at, numbers in enumerate(cells.T)]
    dense = {at: listed[at] for at in rng.choice(12, 3, replace=False).tolist()}
    matrix = sparse.csr_array(np.delete(cells, list(dense), axis=1))
    return listed, SparseColumns([column.name for column in listed], matrix, dense)


def cells_of(columns):
    return [(column.name, column.numbers.tolist()) for column in columns]


@pytest.mark.parametrize("seed", range(10))
def test_choosing_joining_and_replacing(seed):
    listed, columns = both_forms(seed)
    chosen = np.random.default_rng(seed).permutation(12)[:7].tolist()
    new = Column("new", "number", np.ones(80))
    for found, expected in [
        (columns[1:], listed[1:]),
        (select_columns(columns, chosen), [listed[at] for at in chosen]),
        (join_columns([new], columns, columns), [new, *listed, *listed]),
        (replace_columns(columns, {4: new}), [*listed[:4], new, *listed[5:]]),
    ]:
        assert isinstance(found, SparseColumns)
        assert cells_of(found) == cells_of(expected)


@pytest.mark.parametrize("seed", range(10))
def test_the_hash_is_that_of_the_dense_form(seed):
    listed, columns = both_forms(seed)
    assert table_seed(0, columns) == table_seed(0, listed)


def test_the_hash_follows_the_place_and_size_of_a_lone_value():
    def seed(row, column, value):
        matrix = sparse.csr_array(([value], ([row], [column])), shape=(40, 3))
        return table_seed(0, SparseColumns(["a", "b", "c"], matrix, {}))

    assert (
        len({seed(row, column, value) for row in (0, 39) for column in range(3) for value in (1.0, 2.0)})
        == 12
    )
