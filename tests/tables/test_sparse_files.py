"""Sparse files and matrices stay sparse, and hold what their dense forms hold."""

import io
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import Limits
from stability_bounds.server.storage.datasets import DatasetStore
from stability_bounds.tables.leaks import filled_columns
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.shuffle import table_seed
from stability_bounds.tables.source import load_table
from tests.support.datasets import add_bytes

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 6)).round(3) * (RANDOM.random((60, 6)) < [0.5, 0.03, 0, 0.1, 0.03, 0.9])
Y = RANDOM.integers(2, size=60)


def libsvm(matrix, labels):
    dump_svmlight_file(matrix, labels, file := io.BytesIO(), zero_based=False)
    return file.getvalue()


def npz(matrix, **changes):
    sparse.save_npz(saved := io.BytesIO(), matrix)
    saved.seek(0)
    np.savez(file := io.BytesIO(), **{**np.load(saved), **changes})
    return file.getvalue()


def arff(cells):
    attributes = "".join(f"@attribute a{at} numeric\n" for at in range(cells.shape[1]))
    rows = (", ".join(f"{at} {value}" for at, value in enumerate(row) if value) for row in cells)
    return f"@relation r\n{attributes}@data\n% a comment\n" + "".join(f"{{{row}}}\n" for row in rows)


FILES = {
    "libsvm": libsvm(X, Y),
    "arff": arff(np.column_stack([X, Y])),
    **{kind: npz(sparse.coo_array(X).asformat(kind), y=Y) for kind in ("csr", "csc", "coo")},
}


@pytest.mark.parametrize("kind", FILES)
def test_a_sparse_file_holds_and_hashes_as_its_dense_form(read, kind):
    found = read(FILES[kind], Limits(columns=2))
    assert found.rows == np.column_stack([X, Y]).tolist()
    assert found.table.columns.matrix[:, :6].nnz == np.count_nonzero(X)
    assert found.dataset.preview == found.rows[:5]
    assert table_seed(0, found.table.columns) == table_seed(0, load_table({"X": X, "y": Y}).columns)


@pytest.mark.parametrize("kind", ["libsvm", "csr"])
def test_the_limits_count_stored_values(read, refusal, kind):
    cells = np.count_nonzero(X) + len(Y)
    assert isinstance(refusal(FILES[kind], Limits(cells=cells - 1)), LimitExceeded)
    assert isinstance(refusal(FILES[kind], Limits(sparse_columns=6)), LimitExceeded)
    assert isinstance(refusal(FILES[kind], Limits(columns=3), missing=["0"]), LimitExceeded)
    assert read(FILES[kind], Limits(cells=cells, sparse_columns=7)).table.rows == 60


def test_storage_memory_and_description_follow_the_values(root):
    matrix = sparse.random_array((4000, 30_000), density=1e-3, rng=0, format="csr")
    matrix.data[:] = 1
    content, store = libsvm(matrix, np.arange(4000) % 2), DatasetStore(root, Limits())
    tracemalloc.start()
    dataset = add_bytes(store, "ann", content)
    table_seed(0, (table := store.table("ann", dataset.id)).columns)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * len(content)  # the dense table would be a thousand times the file
    assert store.stored_bytes() < 3 * len(content)
    assert (table.columns.matrix != matrix).nnz == 0
    assert (dataset.sparse.columns, dataset.sparse.values, dataset.column_count) == (30_000, 120_000, 30_001)
    assert [column.name for column in dataset.columns[48:]] == ["feature_49", "feature_30000", "label"]


def test_columns_with_more_than_plain_numbers_become_dense(read):
    text = "a 1:nan 2:-999 3:2 4:1 5:1\nb 5:0 6:4\n"
    found = read(text, missing=["-999"], category=["feature_3"], drop=["feature_4"])
    assert found.rows == [[None, None, "2", 1, 0, "a"], [0, 0, "0", 0, 4, "b"]]
    columns = found.table.columns
    assert [columns.names[position] for position in columns.positions] == ["feature_5", "feature_6"]
    assert found.dataset.sparse.values == 2


def test_sparse_arff_keeps_labels_exact_and_missing_values_missing(read):
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute c integer\n@attribute y {01,1}\n@data\n"
    found = read(head + "{0 2.5, 1 ?, 3 1}\n{}\n{2 1234567890123456789}\n")
    assert (found.cells["a"], found.cells["b"]) == ([2.5, 0, 0], [None, 0, 0])
    assert found.cells["y"] == ["1", "01", "01"]
    assert "1234567890123456789" in found.table.columns[2].levels


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array])
def test_a_matrix_in_a_dict_is_read_and_left_unchanged(kind):
    matrix = kind(X)
    given = {"g": ["a", "b"] * 30, "X": matrix, "Z": matrix > 0, "y": Y}
    table = load_table(given, ReadOptions(drop=["X_0"]))
    dense = load_table(given | {"X": X, "Z": 1 * (X > 0)}, ReadOptions(drop=["X_0"]))
    assert table.columns.names == [column.name for column in dense.columns]
    assert table_seed(0, table.columns) == table_seed(0, dense.columns)
    assert not np.shares_memory(table.columns.matrix.data, matrix.tocsr().data)
    with pytest.raises(InputError, match="'y' has 2 rows, and 'X' has 60"):
        load_table({"X": matrix, "y": [0, 1]})


@pytest.mark.parametrize(
    "change",
    [
        {"indices": [0, 2]},
        {"indices": [0, -1]},
        {"indptr": [0, 2, 0]},
        {"indptr": [0, 1, 9]},
        {"data": ["a", "b"]},
        {"shape": [2]},
        {"format": "coo"},
        {"y": [1, 2, 3]},
    ],
)
def test_a_sparse_npz_with_wrong_arrays_is_refused(refusal, change):
    assert isinstance(refusal(npz(sparse.csr_array(np.eye(2)), **change)), InputError)


def test_the_names_up_to_a_large_index_are_made_only_on_demand(tmp_path):
    (tmp_path / "file").write_text("1 2:0.5 6000000:1\n0 7:2\n")
    names = (table := load_table(tmp_path / "file")).columns.names
    assert (len(names), names[0], names[-2:]) == (6_000_001, "feature_1", ["feature_6000000", "label"])
    assert table.position("feature_7", "") == 6
    assert not any(name in names for name in ("feature_0", "feature_07", "feature_6000001", "7", "feature"))


def test_a_dense_column_may_have_a_sparse_ones_name():
    table = load_table({"X": sparse.csr_array(np.eye(2)), "X_1": [5, 6]})
    assert [column.name for column in table.columns] == ["X_0", "X_1", "X_1_2"]


def test_a_row_number_among_sparse_columns_is_still_examined():
    table = load_table({"X": sparse.csr_array(np.column_stack([X[:, 1:3], np.arange(60)])), "y": Y})
    assert {"X_2", "y"} <= {column.name for column in filled_columns(table.columns, np.arange(30))}
