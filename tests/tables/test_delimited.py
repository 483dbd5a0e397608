import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stability_bounds.core.errors import ServiceError

CLEAN = "age,city,score,label\n31,New York,0.5,yes\n45,Köln,,no\n27,,-1.25,no\n52,New York,12.75,yes\n"
NAMES = ["age", "city", "score", "label"]
ROWS = [
    [31, "New York", 0.5, "yes"],
    [45, "Köln", None, "no"],
    [27, None, -1.25, "no"],
    [52, "New York", 12.75, "yes"],
]
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), max_examples=100)

SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark and quotes": "\ufeff" + QUOTED,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("no\n", "no\n\n") + "\n\n",
    "rows of spaces": CLEAN.replace("no\n", "no\n  \n"),
    "rows of delimiters": CLEAN.replace("no\n", "no\n,,,\n") + ",,\n",
    "title": "Survey of 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "title with a comma": "Survey, second wave\n" + SEMICOLONS,
    "title of two lines": '"Survey\nof 2024"\n' + CLEAN,
    "export details": "Exported,2024-01-31\nBy,Ann\nRows,4\n\n" + CLEAN,
    "comments": "# one, two, three\n# four\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces around commas": CLEAN.replace(",", " , "),
    "quotes": QUOTED,
    "spaces before quotes": QUOTED.replace(",", ", "),
    "spaces around quotes": QUOTED.replace(",", " , "),
    "question marks": CLEAN.replace(",,", ", ?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "last delimiter in the header": f"{HEADER},\n{BODY}",
    "last delimiter in the data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("27,", f"{HEADER}\n27,"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_users_save_it_reads_as_the_clean_one(read, form):
    found = read(SAVED_AS[form])
    assert (found.names, found.rows) == (NAMES, ROWS)


def test_every_skipped_row_is_reported(read):
    found = read(f"Title\n\n{CLEAN}\n,,,\n{CLEAN}Source: a survey\n", skip_last_rows=1)
    assert found.rows == ROWS * 2
    counts = {kind: detail.split()[-1] for (kind, _), detail in found.notes.items()}
    assert counts == {"title_rows": "2.", "blank_rows": "2.", "repeated_header": "1.", "last_rows": "1."}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (BODY, 4),
        ("Survey,,,\n,,,\n" + BODY, 4),
        ("sep=,\n" + BODY, 4),
        ("#DIV/0!,1,2,a,x\n1,2,3,a,x\n4,5,6,b,x\n", 3),
        ("1,2\n3,4\n", 2),
        ("5.1,3.5,setosa\n", 1),
        ("?,,a\n1,2,a\n3,4,b\n5,6,b\n", 4),
        ("7,,,\n1,2,3,4\n5,6,7,8\n5,6,7,9\n", 4),
        ("x,s,p\nx,y,e\nb,s,e\nx,y,p\n", 4),
        ("0.5,1,rare\n0.7,2,usual\n0.1,3,usual\n", 3),
        ("0,1,0\n1,1,0\n0,0,1\n", 3),
        ("1\n0\n1\n", 3),
    ],
)
def test_a_first_row_of_data_is_kept(read, text, rows):
    found = read(text)
    assert (found.table.rows, found.names[0]) == (rows, "column_0")
    assert ("no_header", None) in found.notes


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("cap,smell\nx,p\nx,e\nb,e\n", ["cap", "smell"]),
        ("prediction\n1\n0\n", ["prediction"]),
        ("a,b\n1,2\n", ["a", "b"]),
        ("x,y,red,big\n1,2,red,big\n3,4,other,other\n", ["x", "y", "red", "big"]),
        ("0,1,2\n0.5,0.1,0.2\n0.3,0.9,0.4\n", ["0", "1", "2"]),
        ("0,1,label\n0.5,0.1,1\n0.3,0.9,0\n", ["0", "1", "label"]),
        ("land,2019,2020,2021\nPeru,1.5,2.5,1\nMali,3.5,4.5,2\n", ["land", "2019", "2020", "2021"]),
        (",a,b\n0,1.5,x\n1,2.5,y\n", ["column_0", "a", "b"]),
        ('"a" "b"\n"1" 1.5 2\n"2" 2.5 3\n"3" 0.5 1\n"4" 1 1\n', ["column_0", "a", "b"]),
        (",0\n0,1\n1,0\n", ["column_0", "0"]),
        ("#,a,b\n1,5,x\n2,6,y\n", ["#", "a", "b"]),
        ("a,a,a_1\n1,2,3\n", ["a", "a_1_", "a_1"]),
    ],
)
def test_a_header_is_found(read, text, names):
    assert read(text).names == names


def test_a_header_above_nothing_but_text_is_reported(read):
    assert ("assumed_header", None) in read("ann,cat\nbob,dog\n").notes


def test_options_override_what_is_found(read):
    assert read("a,b\n1,2\n", header=False).rows == [["a", "b"], ["1", "2"]]
    assert read("5,6\n1,2\n", header=True).cells == {"5": [1], "6": [2]}
    assert read("x,y\na,b\n1,2\n", skip_rows=1).cells == {"a": [1], "b": [2]}
    assert read("a;b,c\nx;y,2\n", delimiter="comma").cells == {"a;b": ["x;y"], "c": [2]}
    assert read("a,b\nkg,m\n1,2\n3,4\n", skip_after_header=1).cells == {"a": [1, 3], "b": [2, 4]}
    assert read(CLEAN + "Total,,12,\n", skip_last_rows=1).rows == ROWS
    assert read(CLEAN + "155,Total,12,\n", skip_last_rows=0).table.rows == 5


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_recognised_or_named(read, refusal, encoding):
    found = read(CLEAN.encode(encoding))
    assert (found.rows, found.dataset.reading.encoding) == (ROWS, encoding)
    assert refusal(CLEAN.encode(encoding), encoding="utf-8").pointer == "/encoding"
    assert read(CLEAN.encode(encoding), encoding=encoding).rows == ROWS


def test_aligned_columns(read):
    assert read("  1.5   20  a\n 12.5    3  b\n").rows == [[1.5, 20, "a"], [12.5, 3, "b"]]


def test_one_column_of_phrases_is_not_split(read):
    assert read("city\nNew York\nSan Jose\nLa Paz\n").cells == {"city": ["New York", "San Jose", "La Paz"]}


def test_quoted_cells_keep_delimiters_and_line_breaks(read):
    found = read('n, text\n1, "a, b"\n2,"two\nlines"\n3,"say ""hi"""\n4,5" nail\n')
    assert found.cells["text"] == ["a, b", "two\nlines", 'say "hi"', '5" nail']
    assert ("line_breaks", None) in found.notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("\n \n", "no rows"),
        (HEADER, "no rows of data"),
        (CLEAN + "1,secret\n" + BODY, "line 6 has 2 cells"),
        (CLEAN + "1,secret,2,no,3\n", "line 6 has 5 cells"),
        ("1,secret\n" + BODY, "line 1 has 2 cells"),
        (CLEAN + '1,a,2,"secret\n' + BODY, "quote that opens in line 6"),
        (CLEAN + '1,a,2,"secret\n2,b,3,"no\n', "quote that opens in line 6"),
        ("a,b\n1,5,secret\n2,5,y\n3,5,y\n", "header in row 1 has 2 cells"),
        ('a,"secret\n' + "1,2\n" * 300, "quote that opens in line 1"),
        (CLEAN + "Total,secret,12,\n", "skip_last_rows=1"),
        (f"{HEADER}\nyears,secret,points,\n{BODY}", "skip_after_header=1"),
        ("secret,5,7\n1,2,3\n4,5,6\n", "`header=true` or `header=false`"),
        ("0,1\n0.5,0.25\n1.5,0.75\n", "`header=true` or `header=false`"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause_and_without_its_data(refusal, text, cause):
    detail = refusal(text).detail
    assert cause in detail
    assert "secret" not in detail


def test_a_fault_far_down_a_long_file_is_found(refusal):
    assert "line 100002 has" in refusal(HEADER + "\n" + BODY * 25_000 + "1,2\n" + BODY).detail
    assert "line 100002" in refusal(HEADER + "\n" + BODY * 25_000 + '1,a,2,"no\n' + BODY * 25_000).detail


@SEEDED
@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.text("ab ,;|\t\"\n'#é", max_size=8).map(lambda text: f"x{text}x"),
        ),
        min_size=1,
        max_size=20,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(read, rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("value", "text"), *rows])
    found = read(text.getvalue(), decimal="point")
    assert (found.names, found.rows) == (["value", "text"], [list(row) for row in rows])


@settings(SEEDED, max_examples=200)
@given(
    st.lists(st.sampled_from([*',,;\t \n\n\r"#:.-?\0aé', "1", "23", "1,234", "1:2", "1e999"]), max_size=30)
)
def test_any_text_is_read_or_refused(read, pieces):
    try:
        found = read("".join(pieces))
    except ServiceError as error:
        assert error.detail
    else:
        assert len(found.rows) == found.dataset.rows > 0
