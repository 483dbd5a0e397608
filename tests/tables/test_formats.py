import bz2
import decimal
import gzip
import io
import lzma
import pickle
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import dump_svmlight_file

from stability_bounds.core.errors import (
    InputError,
    LimitExceeded,
    ServiceError,
    TooLarge,
    UnsupportedMediaType,
)
from stability_bounds.core.limits import Limits
from stability_bounds.tables.reading.parquet import read_parquet

X = np.array([[0.12345678901234, 0, 1e-12], [-2.5, 3, 0], [0, 1e22, 1.234], [4, 5, 6]])
Y = np.array([1, -1, -1, 1])
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=Y)
CSV = FRAME.to_csv(index=False).encode()


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def npz(**arrays):
    return written(lambda file: np.savez_compressed(file, **arrays))


def parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


LIBSVM = written(lambda file: dump_svmlight_file(X, Y, file, zero_based=False))
FILES = {
    "csv": CSV,
    "csv gzip": gzip.compress(CSV),
    "csv xz": lzma.compress(CSV),
    "csv zip": zipped({"data/t.csv": CSV, "__MACOSX/._t.csv": b"x"}),
    "parquet": FRAME.to_parquet(),
    "xlsx": written(lambda file: FRAME.to_excel(file, index=False)),
    "libsvm": LIBSVM,
    "libsvm bzip2": bz2.compress(LIBSVM),
    "npz": npz(y=Y, X=X),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_is_recognised_and_exact_with_its_label_last(read, kind):
    found = read(FILES[kind])
    assert found.rows == np.column_stack([X, Y]).tolist()
    assert " ".join(filter(None, [found.dataset.reading.format, found.dataset.reading.compression])) == kind


@pytest.mark.parametrize("kind", sorted(FILES.keys() - {"csv", "libsvm"}))
def test_a_file_cut_short_is_refused(refusal, kind):
    assert "cut short" in refusal(FILES[kind][:-20]).detail


@pytest.mark.parametrize("kind", sorted(FILES.keys() - {"xlsx"}))
@pytest.mark.slow
def test_a_damaged_file_is_read_or_refused(read, kind):
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(60):
        content = np.frombuffer(FILES[kind], np.uint8).copy()
        content[random.integers(len(content), size=2)] = random.integers(256, size=2)
        try:
            read(content.tobytes())
        except ServiceError:
            refused += 1
    assert refused


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx", "npz"])
def test_the_limits_on_columns_and_cells_are_exact(read, refusal, kind):
    assert "limit is 3" in refusal(FILES[kind], Limits(columns=3)).detail
    assert "limit is 15" in refusal(FILES[kind], Limits(cells=15)).detail
    assert read(FILES[kind], Limits(columns=4, cells=20 if kind == "xlsx" else 16)).table.rows == 4


LONG = "x" * 30_000
SWELLING = {
    "gzip": lambda: gzip.compress(b"1,2\n" * 500_000),
    "zip": lambda: zipped({"t.csv": b"1,2\n" * 500_000}),
    "npz": lambda: npz(X=np.zeros((1000, 200))),
    "xlsx": lambda: xlsx(sheet=[[f"{row}{LONG}"] for row in range(50)]),
    "parquet": lambda: parquet({"a": np.zeros(200_000)}, compression="zstd"),
}


@pytest.mark.parametrize("kind", SWELLING)
def test_the_limit_holds_after_decompression(refusal, kind):
    content = SWELLING[kind]()
    assert len(content) < 100_000
    assert isinstance(refusal(content, Limits(decompressed_bytes=1_000_000)), TooLarge)


def test_a_text_that_every_parquet_row_repeats_does_not_exhaust_memory(refusal):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int32), [LONG])
    error = refusal(parquet({"a": repeated}, store_schema=False), Limits(decompressed_bytes=1_000_000))
    assert "bytes of memory" in error.detail


def test_a_cell_in_the_far_corner_of_a_sheet_does_not_exhaust_memory(refusal):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    assert isinstance(refusal(written(book.save)), TooLarge)


def test_a_huge_libsvm_index_or_line_is_refused(refusal):
    assert isinstance(refusal("1 999999999:1\n"), LimitExceeded)
    assert isinstance(refusal(gzip.compress(b"x" * 2**24, 1)), LimitExceeded)


def test_an_array_cannot_claim_more_than_it_holds(refusal):
    header = {"descr": "<U100000", "fortran_order": False, "shape": (10**8,)}
    content = zipped({"X.npy": written(lambda file: np.lib.format.write_array_header_1_0(file, header))})
    assert "damaged" in refusal(content).detail


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(refusal, tmp_path):
    trap = Touching(tmp_path / "touched")
    assert "never unpickled" in refusal(npz(X=X[:1], y=np.array([trap]))).detail
    assert isinstance(refusal(pickle.dumps(trap)), UnsupportedMediaType)
    assert not trap.path.exists()


def test_a_path_in_the_body_is_not_followed(read, tmp_path):
    (path := tmp_path / "private.csv").write_bytes(CSV)
    assert read(f"where\n{path}\n{path.as_uri()}\n").cells == {"where": [str(path), path.as_uri()]}


@pytest.mark.parametrize(
    "content", ["[[1, 2]]", '{"a": [1]}', "<!DOCTYPE html>", b"\xd0\xcf\x11\xe0", "t.csv"]
)
def test_other_formats_are_named(refusal, content):
    assert isinstance(refusal(content), UnsupportedMediaType)


def test_an_option_of_another_format_is_refused(refusal):
    assert refusal(CSV, sheet="a").pointer == "/sheet"
    assert refusal(FILES["npz"], header=True).pointer == "/header"
    assert isinstance(refusal(CSV, format="parquet"), InputError)


def test_arrays_of_every_plain_type(read, refusal):
    arrays = {
        "y": np.array(["cat", "dog"]),
        "image": np.arange(8, dtype=">i2").reshape(2, 2, 2),
        "half": np.array([0.5, np.nan], np.float16),
        "flag": np.array([True, False]),
        "code": np.array([b"a", b"b"]),
        "names": np.array(["p", "q", "r"]),
    }
    assert "names is (3,)" in refusal(npz(**arrays)).detail
    found = read(npz(**arrays), drop=["names"])
    assert found.rows == [[0, 1, 2, 3, 0.5, "true", "a", "cat"], [4, 5, 6, 7, None, "false", "b", "dog"]]
    assert found.names[:2] == ["image_0", "image_1"]


def test_infinity_is_reported_and_never_stored(read):
    found = read(npz(x=np.array([1, np.inf, 1.234])))
    assert found.cells["x"] == [1, None, 1.234]
    assert "'inf'" in found.notes["stray_text", "x"]


def test_parquet_columns_of_every_plain_type(read, refusal):
    columns = {
        "embedding": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32())),
        "price": [decimal.Decimal("1.50"), None],
        "typed": ["1,5", "?"],
        "place": [{"x": 1}, {"x": 2}],
        "nothing": [None, None],
        "tags": [["a"], []],
        "image": [b"\xff", b"\xfe"],
        "grade": pa.array(["1", "2"]).dictionary_encode(),
    }
    assert "drop=image" in read(parquet(columns)).notes["unreadable_column", "image"]
    assert read(parquet({"a": [1, 2], "gappy": [[1, 2], None]})).rows == [[1, 1, 2], [2, None, None]]
    assert read(parquet({"a": [1, 2], "tags": [["a"], []], "tokens": [[1, 2], [3]]})).names == ["a"]
    found = read(parquet(columns, row_group_size=1), drop=["tags", "image"])
    assert found.rows == [[1, 2, 1.5, "1,5", 1, None, "1"], [3, 4, None, "?", 2, None, "2"]]


def test_a_pandas_index_does_not_take_the_last_place(read):
    assert read(FRAME.iloc[[2, 0, 3]].to_parquet()).names == ["a", "b", "c", "y"]
    assert read(FRAME.set_index("b").to_parquet()).names == ["b", "a", "c", "y"]


def test_a_workbook_with_a_title_and_other_sheets(read, refusal):
    rows = [
        ["Survey"],
        [],
        [None, "size", "label"],
        [None, 1.234, "a"],
        [],
        [None, "2,5", "b"],
        [None, "1.500", "a"],
    ]
    content = xlsx(notes=[["note"], ["hello"]], data=rows)
    found = read(content, decimal="comma")
    assert found.cells == {"size": [1.234, 2.5, 1500], "label": ["a", "b", "a"]}
    assert {kind for kind, _ in found.notes} == {"title_rows", "blank_rows", "empty_columns", "other_sheets"}
    assert read(content, sheet="notes").cells == {"note": ["hello"]}
    assert "'notes' and 'data'" in refusal(content, sheet="other").detail


def test_libsvm_as_it_is_found(read):
    found = read("# made by hand\n+1 qid:3 2:0.5 0:1 # first\r\n\n-1\n+1\t1:2e1 \n")
    assert found.cells == {
        "feature_0": [1, 0, 0],
        "feature_1": [0, 0, 20],
        "feature_2": [0.5, 0, 0],
        "label": [1, -1, 1],
    }
    assert read("cat 1:1\ndog 2:1\n", features=3).rows == [[1, 0, 0, "cat"], [0, 1, 0, "dog"]]
    assert read("1:1 2:3\n2:1\n").rows == [[1, 3], [0, 1]]


@pytest.mark.parametrize("line", ["1 2:x", "1 2", "1 -2:1", "1 2:1 2:1", "1,2 1:1", "1 1:2:3"])
def test_a_bad_libsvm_line_is_named(refusal, line):
    assert "line 4 " in refusal(f"1 1:1\n\n-1 2:1\n{line}\n").detail


def test_libsvm_of_several_blocks(read):
    random = np.random.default_rng(0)
    matrix = random.integers(-99, 99, (20_000, 30)) * (random.random((20_000, 30)) < 0.7)
    found = read(written(lambda file: dump_svmlight_file(matrix[:, :-1], matrix[:, -1], file)))
    assert found.rows == matrix.tolist()


@pytest.mark.parametrize("label", ["y_train", "test_labels"])
def test_an_npz_label_comes_last_under_its_usual_names(read, label):
    found = read(npz(**{label: np.arange(3), "X": np.ones((3, 2)), "pos_y": np.ones(3)}))
    assert found.names == ["X_0", "X_1", "pos_y", label]


def test_codes_that_a_sheet_types_as_text_are_categories_and_pasted_measurements_are_not(read):
    rows = [["zip", "version", "pasted", "n"], ["01882", "3.1", "2.5", 1], ["1882", "3.10", "7", 2]]
    found = read(xlsx(sheet=rows), header=True)
    assert found.rows == [["01882", "3.1", 2.5, 1], ["1882", "3.10", 7, 2]]
    assert [column.declared for column in found.table.columns] == [True, True, False, False]
    assert "number=zip" in found.notes["numbers_as_categories", "zip"]


def test_a_parquet_file_is_read_alike_in_and_out_of_a_child_process(read):
    columns = {"t": ["b", None, "NA", "a"] * 5, "x": np.arange(20) / 3, "e": [[1.0, 2.0]] * 20}
    doubtful = parquet(columns, use_dictionary=False, column_encoding={"t": "DELTA_BYTE_ARRAY"})
    expected = [[text, at / 3, 1, 2] for at, text in enumerate(columns["t"])]
    assert read(parquet(columns, row_group_size=3)).rows == read(doubtful).rows == expected


def test_damage_to_any_byte_of_a_parquet_footer_loses_no_row_and_ends_no_process(monkeypatch):
    def without_a_child(*_, **_request):
        raise InputError("it would be read under caps")

    monkeypatch.setattr("stability_bounds.tables.reading.parquet.read_confined", without_a_child)
    content = parquet({"t": ["a", "b", None], "e": [[1.0, 2.0]] * 3}, store_schema=False)
    end = len(content) - 8
    for at in range(end - int.from_bytes(content[end:-4], "little"), end):
        for byte in b"\x00\x02":
            damaged = pa.py_buffer(content[:at] + bytes([byte]) + content[at + 1 :])
            with suppress(InputError):
                assert {
                    len(cells) for cells in read_parquet(damaged, [], Limits(), None).columns.values()
                } <= {3}


@pytest.mark.parametrize("understated", ["total_byte_size", "total_uncompressed_size"])
def test_a_parquet_file_whose_footer_understates_its_size_still_meets_the_limit(refusal, understated):
    content = parquet({"a": [LONG * 40, "y"], "b": [1, 2]}, compression="zstd", store_schema=False)
    group = pq.read_metadata(io.BytesIO(content)).row_group(0)
    twice = 2 * getattr(group if understated == "total_byte_size" else group.column(0), understated)
    as_thrift = bytes([twice & 127 | 128, twice >> 7 & 127 | 128, twice >> 14 & 127 | 128, twice >> 21])
    assert content.count(as_thrift) == 1
    damaged = content.replace(as_thrift, b"\x82\x80\x80\x00")
    assert isinstance(refusal(damaged, Limits(decompressed_bytes=10**6)), TooLarge)


def test_a_text_that_every_parquet_row_repeats_is_held_once(read):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), [LONG])
    found = read(parquet({"a": repeated}, store_schema=False), Limits(decompressed_bytes=10**7))
    assert list(found.table.columns[0].levels) == [LONG]
