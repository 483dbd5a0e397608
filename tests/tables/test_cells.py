import numpy as np
import pytest

from stability_bounds.tables.checks import looks_like_identifier, similar_labels
from stability_bounds.tables.table import Column


def column_of(*cells, delimiter="\t"):
    return f"x{delimiter}y\n" + "".join(
        f"{cell}{delimiter}{'ab'[row % 2]}\n" for row, cell in enumerate(cells)
    )


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["+1", "-1", "1e3", ".5", "5.", "007"], [1, -1, 1000, 0.5, 5, 7]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234.5", "1,234", "12,345,678", "1,23,456"], [1234.5, 1234, 12345678, 123456]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234,5", "1.234", "1,234", "12.345.678"], [1234.5, 1234, 1.234, 12345678]),
        (["0,125", "1,125", "-3,5e-1"], [0.125, 1.125, -0.35]),
        (["1 234,5", "1\u00a0234", "1\u202f234,567"], [1234.5, 1234, 1234.567]),
        (["1'234.50", "2.5"], [1234.5, 2.5]),
        (["\u22122.5", "(2.5)", "2.5-", "\uff11\uff0e\uff12"], [-2.5, -2.5, -2.5, 1.2]),
        (["$1,200.50", "-$3", "($4)", "$ 5"], [1200.5, -3, -4, 5]),
        (["12,50 €", "1.000\u00a0€"], [12.5, 1000]),
        (["12.5%", "100 %"], [0.125, 1]),
        (["3.5", "3,5"], [3.5, 3.5]),
        (["1", "NaN", "n/a", "#N/A", "null", "?"], [1, None, None, None, None, None]),
    ],
)
def test_numbers_as_people_write_them(read, cells, numbers):
    assert read(column_of(*cells), header=True).cells["x"] == numbers


@pytest.mark.parametrize(
    "cell", ["1,2,3", "31.01.2024", "2024-01-31", "1 2", "--1", "inf", "1e999", "0x10", "(1"]
)
def test_what_is_not_a_number_stays_text(read, cell):
    column = read(column_of(cell, cell), header=True).table.columns[0]
    assert (column.type, list(column.levels)) == ("category", [cell])


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        (column_of("1,234", "5"), 1234, 1.234),
        (column_of("1.234", "5", delimiter=";"), 1.234, 1234),
        (column_of("1.234", "0.5", "0,5"), 1.234, 1234),
    ],
)
def test_an_ambiguous_number_needs_the_decimal_mark(read, text, point, comma):
    doubtful = read(text)
    assert "`decimal=point` or `decimal=comma`" in doubtful.notes["unreadable_column", "x"]
    assert np.isnan(doubtful.table.columns[0].numbers).all()
    assert read(text, decimal="point").cells["x"][0] == point
    assert read(text, decimal="comma").cells["x"][0] == comma


def test_another_column_or_a_late_row_settles_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n").rows == [[1234, 0.5]]
    assert read(column_of(*["1,234"] * 5000, "0,5")).cells["x"][0] == 1.234
    assert read('a,b\n1.234,"flat 1,2"\n').cells["a"] == [1.234]


def test_signs_are_reported(read):
    assert "units differ" in read(column_of("$5", "€5")).notes["number_format", "x"]


def test_stray_text_leaves_a_column_numeric_and_is_reported(read):
    found = read(column_of(*[0.5] * 300, "about 3", "", 2))
    column = found.table.columns[0]
    assert found.cells["x"][-3:] == [None, None, 2]
    assert (column.levels[column.codes[300]], column.codes[301]) == ("about 3", -1)
    assert "1, such as 'about 3'; the first is in data row 301" in found.notes["stray_text", "x"]
    assert found.dataset.columns[0].missing == 2


@pytest.mark.parametrize("cells", [[2, 3, 4, "5more"], ["3 kg", "4 kg", "5 kg"]])
def test_numbers_never_become_categories_in_silence(read, cells):
    found = read(column_of(*cells))
    assert found.cells["x"] == [str(cell) for cell in cells]
    assert ("numbers_as_categories", "x") in found.notes


def test_types_can_be_declared_and_columns_left_out(read, refusal):
    text = "id,zip,size,y\n1,01234,1,a\n2,1234,big,b\n"
    found = read(text, drop=["id"], category=["1"], number=["-2"])
    assert found.cells == {"zip": ["01234", "1234"], "size": [1, None], "y": ["a", "b"]}
    assert [column.declared for column in found.table.columns] == [True, True, False]
    assert found.table.columns[0].numbers.tolist() == [1234, 1234]
    assert refusal(text, drop=["ID"]).pointer == "/drop"
    assert refusal(text, drop=["0", "1", "2", "3"]).pointer == "/drop"
    assert refusal(text, number=["zip"], category=["1"]).pointer == "/category"


def test_missing_markers_can_be_named(read):
    found = read("region,x,y\nNA,-999,-999\nEU,-999.0,a\n-,2,b\n", missing=["-", "-999"])
    assert found.cells == {"region": ["NA", "EU", None], "x": [None, None, 2], "y": [None, "a", "b"]}


@pytest.mark.parametrize(("one", "other"), [(0, 1), (-1, "+1"), (2, 4), ("no", "yes")])
def test_labels_are_counted(read, one, other):
    labels = read(column_of(one, other, one), header=True).dataset.columns[0].labels
    expected = [(one, 2), (1 if other == "+1" else other, 1)]
    assert [(entry.label, entry.count) for entry in labels] == expected


def test_levels_are_sorted_whatever_the_order_of_the_rows(read):
    assert list(read(column_of("c", "a", "b", " a"), header=True).table.columns[0].levels) == ["a", "b", "c"]


def test_similar_labels_are_kept_apart_and_pointed_out(read):
    found = read(column_of(">50K", ">50K.", "> 50k", "<=50K"), header=True)
    assert similar_labels(found.table.columns[0]) == [["> 50k", ">50K", ">50K."]]
    assert ("similar_labels", "x") in found.notes


def test_fifty_thousand_distinct_texts(read):
    found = read(column_of(*(f"user-{number}" for number in range(50_000))), header=True)
    assert found.cells["x"][-1] == "user-49999"
    assert (found.dataset.columns[0].distinct, len(found.dataset.columns[0].labels)) == (50_000, 20)
    assert list(found.notes) == [("identifier", "x")]


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "numbers", "expected"),
    [
        ("n", np.arange(100), True),
        ("n", RANDOM.permutation(100) + 5000, True),
        ("customer_id", RANDOM.integers(10**9, size=100), True),
        ("PassengerId", [7, 20, 31], True),
        ("shop_id", RANDOM.integers(5, size=100), False),
        ("paid", RANDOM.integers(10**9, size=100), False),
        ("x", RANDOM.normal(size=100), False),
        ("x", [1, 2, 3], False),
        ("id", [np.nan] * 30, False),
    ],
)
def test_identifiers_among_numbers(name, numbers, expected):
    assert looks_like_identifier(Column(name, "number", np.array(numbers, float))) is expected
