"""A request reads the columns that it uses, exactly, and no other column can refuse it."""

import datetime
import decimal
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stability_bounds.core.errors import InputError
from stability_bounds.library.tables import table_of
from stability_bounds.tables.labels import exact_labels
from stability_bounds.tables.table import SAMPLE_SIZE
from stability_bounds.tables.use import used_table


@pytest.fixture
def load(tmp_path):
    """Takes a frame, or a file's text or bytes."""

    def loaded(source, wanted=None, **reading):
        if isinstance(source, str | bytes):
            (tmp_path / "file").write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / "file"
        return table_of(source, reading, wanted)

    return loaded


def column(table, name):
    return table.columns[table.position(name, "")]


def labels(table, name):
    found = exact_labels(column(table, name))
    return [found.names[code] if code >= 0 else None for code in found.codes]


def numbers(table, name):
    return [None if np.isnan(number) else number for number in column(table, name).numbers.tolist()]


def parquet(table, **options):
    pq.write_table(pa.table(table), file := io.BytesIO(), **options)
    return file.getvalue()


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


UNUSABLE = {
    "lists of text": ('{"mark": 1, "x": ["A"]}\n{"mark": 0, "x": ["B"]}\n', "holds lists"),
    "lists with a gap": ('{"mark": 1, "x": [1, 2]}\n{"mark": 0, "x": null}\n', "'x_0' to 'x_1'"),
    "lists among texts": ('{"mark": 1, "x": ["A"]}\n{"mark": 0, "x": "B"}\n', "holds lists"),
    "bytes": (parquet({"mark": [1, 0], "x": [b"\xff", b"\xfe"]}), "neither numbers nor valid text"),
    "half a character": ({"mark": [1, 0], "x": ["\ud800", "a"]}, "neither numbers nor valid text"),
    "a doubtful comma": ("mark\tx\n1\t1,234\n0\t5\n", "`decimal=point`"),
    "a name twice": ("mark,x,x\n1,0.9,0.1\n0,0.2,0.8\n", "`drop=x_2`"),
    "arrays": (pd.DataFrame({"mark": [1, 0], "x": [np.ones((2, 2)), np.ones(3)]}), "holds lists"),
}


@pytest.mark.parametrize("narrowed", [True, False])
@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_column_refuses_only_the_request_that_names_it(load, kind, narrowed):
    source, cause = UNUSABLE[kind]
    assert numbers(load(source, ["mark"] if narrowed else None), "mark") == [1, 0]
    with pytest.raises(InputError, match=cause):
        column(load(source, ["mark", "x"] if narrowed else None), "x")


def test_one_of_two_columns_of_a_name_can_be_chosen(load):
    text = "y,p,p\n1,0.9,0.1\n0,0.2,0.8\n"
    assert numbers(load(text, ["p_2"]), "p_2") == [0.1, 0.8]
    assert numbers(load(text, [1]), 1) == numbers(load(text, ["p"], drop=["p_2"]), "p") == [0.9, 0.2]
    assert numbers(load("p,y,p\n0.5,1,0.5\n"), "p") == [0.5]


FORMS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "lists": lambda frame: frame.to_dict("list"),
    "arrays": lambda frame: {name: cells.to_numpy() for name, cells in frame.items()},
    "csv": lambda frame: frame.to_csv(index=False),
    "parquet": lambda frame: frame.to_parquet(row_group_size=2500),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_only_a_sample_of_an_unused_column_is_read(load, form):
    at = np.arange(3 * SAMPLE_SIZE)
    source = FORMS[form](pd.DataFrame({"text": [f'line "{n}",\nmore' for n in at], " p": at / 8, "id": at}))
    table = load(source, ["p"])
    assert (table.rows, numbers(table, "p")) == (len(at), (at / 8).tolist())
    assert {c.name: len(c.numbers) for c in table.samples} == {"text": SAMPLE_SIZE, "id": SAMPLE_SIZE}
    assert numbers(load(source, [-1, "p"]), -1) == at.tolist()
    with pytest.raises(InputError, match="the columns are 'text', 'p' and 'id'"):
        column(load(source, ["q"]), "q")


@pytest.mark.parametrize("text", ['mark\n1\n""\n0\n""\n', "mark\r\n1\r\n\r\n0\r\n\r\n", "mark\n1\n \n0\n\n"])
def test_a_blank_row_of_a_lone_column_is_a_missing_cell(load, text):
    assert numbers(load(text), "mark") == [1, None, 0, None]


@pytest.mark.parametrize("text", ["a,b\n1,2\n,\n\n3,NA\na,b\n,\n\n", 'a;b\n1; "2"\n;\n\n3;NA\n;\n'])
def test_a_row_of_empty_cells_comes_back_where_the_table_has_only_outputs(load, text):
    outputs = used_table(load(text), ["a", "b"], ["a", 1])
    assert (outputs.rows, numbers(outputs, "a")) == (4, [1, None, 3, None])
    assert column(outputs, "b").marked["NA"].tolist() == [2]
    for labelled in (used_table(load(text), ["a", "b"], ["a"]), used_table(load(text, ["a"]), ["a"], ["a"])):
        assert numbers(labelled, "a") == [1, 3]
        assert "Blank rows skipped" in labelled.notes[0].detail


@pytest.mark.slow
def test_a_sheet_is_not_chosen_where_another_has_the_same_columns(load):
    book = workbook(
        train={"y": [1, 0, 1], "p": [1, 0, 1], "q": 0}, test={"y": [1], "p": [0]}, about={"a": [1]}
    )
    table = load(book)
    with pytest.raises(InputError, match=r"not read: 'test'\. .*'train'.*`sheet=test`"):
        used_table(table, ["y", 1], [1])
    with pytest.raises(InputError, match="`sheet=about`"):
        used_table(table, ["a"], ["a"])
    assert used_table(table, ["y", "q"], ["q"]).rows == 3
    assert used_table(load(book, sheet="test"), ["y", "p"], ["p"]).rows == 1


def test_a_percent_is_the_number_that_its_digits_say(load):
    written = [f"{tenths / 10}%" for tenths in range(1001)]
    for table in (load("p\n" + "\n".join(written)), load({"p": written})):
        assert numbers(table, "p") == [tenths / 1000 for tenths in range(1001)]
        assert column(table, "p").percent and "5% as 0.05" in table.notes[0].sentence
    assert numbers(load('p,q\n"12,5 %",1\n1e1%,2\n'), "p") == [0.125, 0.1]
    assert not column(load("p\n$5\n"), "p").percent


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_a_number_ties_in_its_columns_own_precision(load, kind):
    frame = pd.DataFrame({"p": (np.arange(1, 100) / 100).astype(kind)})
    for table in (load(frame), load(frame.to_parquet()), load({"p": frame.to_numpy()})):
        found = column(table, "p")
        for threshold in [*(np.arange(1, 100) / 100).tolist(), *frame.p.tolist()]:
            assert (found.numbers >= found.nearest(threshold)).sum() == (frame.p >= threshold).sum()
        assert labels(table, "p") == [str(at / 100) for at in range(1, 100)]


@pytest.mark.parametrize("scale", [2, 10, 18, 25])
def test_decimals_are_exact(load, scale):
    cells = pa.array([decimal.Decimal(at) / 10 for at in range(500)], pa.decimal128(38, scale))
    assert numbers(load(parquet({"y": cells})), "y") == [at / 10 for at in range(500)]


@pytest.mark.parametrize(
    "frequency", ["M", "2M", "D", "Y", "Y-JUN", "Q", "Q-MAR", "W", "W-WED", "h", "min", "s"]
)
def test_periods_are_spelt_as_pandas_prints_them(load, frequency):
    periods = [*pd.period_range("2026-01-01", periods=5, freq=frequency), pd.Period("1961-03", frequency)]
    frame, expected = pd.DataFrame({"at": [*periods, pd.NaT]}), [*map(str, periods), None]
    assert labels(load(frame), "at") == labels(load(frame.to_parquet()), "at") == expected
    assert labels(load(frame.astype("category")), "at") == expected


def test_periods_are_spelt_without_pandas_too(load):
    frame = pd.DataFrame({"at": pd.period_range("2026-01", periods=2, freq="M"), "doubtful": [b"a", b"b"]})
    assert labels(load(frame.to_parquet()), "at") == [
        "2026-01",
        "2026-02",
    ]  # by a child that cannot import it


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("edges", [[0, 30, 60], [0, 30.5, 60]])
def test_intervals_are_spelt_as_pandas_prints_them(load, edges, right):
    bands = pd.cut(pd.Series([10, 40, 99, 20]), edges, right=right)
    expected = [None if code < 0 else str(bands.cat.categories[code]) for code in bands.cat.codes]
    assert labels(load({"band": bands}), "band") == labels(load({"band": bands.array}), "band") == expected


def test_series_are_never_paired_against_their_indexes(load):
    y = pd.Series([0, 0, 1, 1])
    with pytest.raises(InputError, match=r"indexes of 'y' and 'p' differ.*pd\.DataFrame.*to_numpy"):
        load({"y": y, "p": y[::-1]})
    assert numbers(load({"y": y[::-1], "p": y[::-1], "other": y}, ["y", "p"]), "p") == [1, 1, 0, 0]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_may_stand_for_a_column_or_a_matrix(load, frame):
    table = load({"y": frame({"a": ["no", "yes"]}), "X": frame({"a": [1, 2], "b": [3, 4]})})
    assert (labels(table, "y"), numbers(table, "X_1")) == (["no", "yes"], [3, 4])


@pytest.mark.parametrize("encoding", ["cp932", "euc_kr", "big5", "koi8-r", "mac_roman", "UTF8", "utf-8-sig"])
def test_any_of_pythons_encodings_may_be_named(load, encoding):
    word = {"cp932": "髙橋①", "euc_kr": "서울", "big5": "臺北", "koi8-r": "Омск"}.get(encoding, "crème")
    assert labels(load(f"a,b\n{word},1\n".encode(encoding), encoding=encoding), "a") == [word]


@pytest.mark.parametrize("encoding", ["klingon", "base64", "rot13", "undefined", "\0"])
def test_what_is_no_text_encoding_is_refused(load, encoding):
    with pytest.raises(InputError, match="none of Python's text encodings"):
        load("a\n1\n", encoding=encoding)


def test_times_in_json_stay_as_they_were_written(load):
    times = ["2026-01-01T23:30:00-05:00", "2026-01-02T04:30:00Z", "2026-01-03"]
    table = load("\n".join(json.dumps({"at": at, "inner": {"at": at}}) for at in times))
    assert labels(table, "at") == labels(table, "inner.at") == times


def test_sparks_old_timestamps_do_not_wrap(load):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 2)]
    content = parquet({"at": days}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert labels(load(content), "at") == ["9999-12-31", "1500-01-02"]


def test_arff_may_have_comments_and_tabs(load):
    head = "@relation\tr % a\n@attribute\ta\tnumeric\t% b\n@attribute b {x,'5 %\ty',7%} % c\n@data % d\n"
    table = load(head + "1,x % e\n2\t'5 %\ty'% f\n3,\t7%\n% g\n{0\t4} % h\n")
    assert (numbers(table, "a"), labels(table, "b")) == ([1, 2, 3, 4], ["x", "5 %\ty", "7%", "x"])


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_json_that_is_nested_without_end_is_refused(load, opening):
    closing = "]" if opening == "[" else "}"
    with pytest.raises(InputError):
        load('{"y": 1}\n{"x": ' + opening * 200_000 + "1" + closing * 200_000 + "}\n")
