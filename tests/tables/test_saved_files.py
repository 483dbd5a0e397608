"""Files as particular programs save them."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from stability_bounds.core.errors import InputError, LimitExceeded, TooLarge, UnsupportedMediaType
from stability_bounds.core.limits import MIB, Limits
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.confined import launch
from stability_bounds.tables.source import load_table

MATRIX = np.random.default_rng(0).normal(size=(30, 3)).round(2)
WORDS = ["no", "yes"] * 15


def workbook(cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("target", [WORDS, [0, 1] * 15], ids=["words", "numbers"])
@pytest.mark.parametrize("kind", [float, int])
def test_numbered_columns_beside_a_named_target_are_a_header(read, width, target, kind):
    frame = pd.DataFrame((10 * MATRIX[:, :width]).astype(kind)).assign(target=target)
    found = read(frame.to_csv(index=False))
    assert (found.names, len(found.rows)) == ([*map(str, range(width)), "target"], 30)
    assert len(read(frame.to_csv(index=False, header=False)).rows) == 30


def test_wavelengths_above_numbers_are_asked_about(refusal):
    assert (
        refusal(pd.DataFrame(MATRIX, columns=[400, 410, 420]).assign(kind=WORDS).to_csv(index=False)).pointer
        == "/header"
    )


@pytest.mark.parametrize("delimiter", [",", " ", "\t", ";"])
def test_numpys_header_is_a_header(read, delimiter):
    np.savetxt(file := io.BytesIO(), MATRIX, delimiter=delimiter, header=delimiter.join("abc"))
    found = read(file.getvalue())
    assert (found.names, found.rows) == (["a", "b", "c"], MATRIX.tolist())


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
@pytest.mark.parametrize("row_names", [range(1, 6), [7, 3, 12, 40, 41], list("vwxyz")], ids=str)
def test_rs_row_names_have_no_heading(read, delimiter, row_names):
    rows = [['"a"', '"city"', '"y"'], *([f'"{name}"', "1.5", '"New York"', '"no"'] for name in row_names)]
    found = read("\n".join(map(delimiter.join, rows)))
    assert (found.names, found.rows[0][1:]) == (["column_0", "a", "city", "y"], [1.5, "New York", "no"])


@pytest.mark.parametrize("marker", [".", ".a", "\\N", "#DIV/0!", "#SPILL!", '"NA"'])
def test_a_programs_marker_among_numbers_is_missing(read, marker):
    found = read("a,tag\n" + f"{marker},x\n1,.\n2,x\n" * 5)
    assert found.rows[:2] == [[None, "x"], [1, "."]]


def test_a_placeholder_among_many_numbers_is_missing(read):
    assert read("a,b\n" + "".join(f"{at}.5,1\n-,2\n" for at in range(40))).rows[:2] == [[0.5, 1], [None, 2]]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "São Paulo"),
        ("cp1252", "crème"),
        ("cp1251", "Москва"),
        ("shift_jis", "おおさか"),
        ("utf-16-le", "Oslo"),
    ],
)
def test_an_encoding_is_recognised_and_reported(read, encoding, word):
    found = read(("a,city\n" + f"1,{word}\n2,York\n" * 20).encode(encoding))
    assert (found.rows[0], found.dataset.reading.encoding) == ([1, word], encoding)


@pytest.mark.parametrize("start", [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"GIF89a", b"RIFF\n\0\0\0WEBP"])
def test_a_picture_is_called_a_picture(refusal, start):
    error = refusal(start + bytes(range(256)))
    assert isinstance(error, UnsupportedMediaType) and "a picture" in error.detail


def test_excels_newer_errors_are_missing_cells(read):
    content = workbook(
        {"A1": "a", "B1": "y", "A2": "#REF!", "B2": "no", "A3": 2, "B3": "yes", "A4": 3, "B4": "no"}
    )
    with zipfile.ZipFile(io.BytesIO(content)) as book, zipfile.ZipFile(file := io.BytesIO(), "w") as spilt:
        for name in book.namelist():
            spilt.writestr(name, book.read(name).replace(b"#REF!", b"#SPILL!"))
    assert b"#SPILL!" in file.getvalue()
    assert read(file.getvalue()).rows == [[None, "no"], [2, "yes"], [3, "no"]]


def test_json_lines_may_nest_omit_and_mix(read, refusal):
    found = read('{"a": 1, "at": {"x": 2}, "y": 1}\r\n\r\n{"y": "two", "a": NaN}\r\n')
    assert found.cells == {"a": [1, None], "at.x": [2, None], "y": ["1", "two"]}
    assert read('{"e": [1, 2], "y": "a"}\n{"e": [3, 4], "y": "b"}').rows == [[1, 2, "a"], [3, 4, "b"]]
    assert "line 3 " in refusal('{"a": 1}\n{"a": 2}\n{"a": \n').detail
    assert isinstance(refusal('{"a": 1, "b": 2}\n{"c": 3}\n', Limits(columns=2)), LimitExceeded)
    assert isinstance(refusal('{"a": [1, 2], "y": [0, 1]}'), UnsupportedMediaType)


@pytest.mark.parametrize(
    "form", ["# exported\n{}\n{}\n", "```json\n{}\n{}\n```\n", "{},\n{},\n", "[{}, {}]", "[\n {},\n {}\n]\n"]
)
def test_objects_are_rows_however_they_are_wrapped(read, form):
    assert read(form.format('{"a": 1, "y": "no"}', '{"a": 2, "y": "NA"}')).rows == [[1, "no"], [2, "NA"]]


def test_measurements_that_a_file_types_as_text_are_pointed_out(read):
    content = '{"a": "1.5"}\n{"a": "2.5"}\n'
    assert "number=a" in read(content).notes["numbers_as_categories", "a"]
    assert read(content, number=["a"]).rows == [[1.5], [2.5]]


def test_sparse_arff_and_its_faults(read, refusal):
    head = "@relation r\n@attribute 'a b' numeric\n@attribute y {01,1,NA}\n@data\n"
    assert read(head + "{0 2.5}\n{1 1}\n?,NA\n").cells == {"a b": [2.5, 0, None], "y": ["01", "1", "NA"]}
    assert "bad nominal value" in refusal(head + "1,other\n").detail


@pytest.mark.parametrize(
    "absence",
    [
        "raise ImportError",  # Windows
        "RLIMIT_DATA = RLIMIT_CPU = RLIMIT_CORE = RLIM_INFINITY = 0\n"  # macOS
        "def getrlimit(kind): return 0, 0\n"
        "def setrlimit(kind, limits): raise ValueError('not allowed')",
    ],
    ids=["no module", "refused"],
)
def test_readers_work_and_stay_capped_without_resource_limits(read, refusal, tmp_path, monkeypatch, absence):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, types\n"
        "try:\n"
        f"    exec({absence!r}, vars(sys.modules.setdefault('resource', types.ModuleType('resource'))))\n"
        "except ImportError:\n"
        "    sys.modules['resource'] = None\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert read(pd.DataFrame({"a": [1.5]}).to_parquet()).rows == [[1.5]]
    monkeypatch.setattr(launch, "_PROGRAM_BYTES", 150 * MIB)
    far_corner = workbook({"A1": "a", "A2": 1, "T900000": 1})
    assert isinstance(refusal(far_corner, Limits(decompressed_bytes=MIB)), TooLarge)


def test_loading_a_table_needs_nothing_posix_and_no_frame_library(tmp_path):
    (tmp_path / "table.csv").write_text("a,y\n1.5,no\n")
    script = (
        "import signal, sys\n"
        "del signal.SIGKILL, signal.SIGXCPU\n"
        "class Absent:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name in ('resource', 'fcntl', 'pandas', 'polars'): raise ModuleNotFoundError(name)\n"
        "sys.meta_path.insert(0, Absent())\n"
        "from stability_bounds.tables.source import load_table\n"
        "assert load_table(sys.argv[1]).rows == load_table({'a': [1]}).rows == 1\n"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "table.csv"], check=True)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("absent.csv", "cannot be read"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 rows"),
        ({"a": 3}, "must be a list"),
        ({"a": []}, "no rows"),
        ({}, "no rows"),
        (np.eye(2), "a dict of columns"),
    ],
)
def test_what_is_no_table_is_refused(source, words):
    with pytest.raises(InputError, match=words):
        load_table(source)


def test_a_frame_takes_the_options_that_have_a_meaning_for_it():
    frame = pd.DataFrame({"a": [-1, 2], "b": ["1", "2"], "c": [0, 0]}, index=pd.Index([5, 6], name="at"))
    at, a, b = load_table(frame, ReadOptions(missing=["-1"], number=["b"], drop=["c"])).columns
    assert (at.name, np.isnan(a.numbers).tolist(), b.type) == ("at", [True, False], "number")
    with pytest.raises(InputError, match="`delimiter` has no meaning"):
        load_table(frame, ReadOptions(delimiter="tab"))
