"""A table gives the same certificate, and a row the same prediction, however it was saved."""

from functools import cache
from tempfile import NamedTemporaryFile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stability_bounds.core.errors import InputError
from stability_bounds.tables.shuffle import table_seed
from stability_bounds.tables.source import load_table
from tests.support.certify import certify

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": np.where(RNG.random(200) < 0.1, np.nan, RNG.normal(size=200).round(6)),
        "count": RNG.integers(9, size=200),
        "city": RNG.choice(["Zürich", "São Paulo", "Oslo"], 200),
        "paid": RNG.random(200) < 0.5,
        "day": pd.to_datetime("2024-01-01") + pd.to_timedelta(RNG.integers(3, size=200), "D"),
    }
)
SIGNAL = (
    FRAME["size"].fillna(0) + FRAME.paid + FRAME.day.dt.day + (FRAME.city == "Oslo") + RNG.normal(size=200)
)
TARGETS = {"words": np.where(SIGNAL > 3, "yes", "no"), "flags": SIGNAL > 3, "numbers": SIGNAL.round(4)}


def arff(frame):
    kinds = ["numeric", "integer", "{Zürich,'São Paulo',Oslo}", "{False,True}", 'date "yyyy-MM-dd"']
    kinds.append("real" if frame.y.dtype == float else "string")
    head = "".join(f"@ATTRIBUTE\t{name} {kind}\n" for name, kind in zip(frame, kinds, strict=True))
    rows = frame.to_csv(index=False, header=False, na_rep="?").replace("São Paulo", "'São Paulo'")
    return f"% a comment\n@relation test\n{head}@data\n{rows}"


def arrays(frame):
    columns = {name: frame[name].to_numpy() for name in frame}
    return {name: cells.astype(str) if cells.dtype == object else cells for name, cells in columns.items()}


FILES = {
    "csv with an index": lambda frame: frame.to_csv(),
    "german csv": lambda frame: frame.to_csv(
        index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    ).encode("cp1252"),
    "quoted csv": lambda frame: frame.to_csv(index=False, quoting=1, na_rep="NA"),
    "utf-16": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "polars csv": lambda frame: pl.from_pandas(frame).write_csv(),
    "parquet": lambda frame: frame.to_parquet,
    "xlsx": lambda frame: lambda file: frame.to_excel(file, index=False),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True, date_format="iso"),
    "arff": arff,
    "npz": lambda frame: lambda file: np.savez(file, **arrays(frame)),
}
IN_MEMORY = {
    "pandas": lambda frame: frame.set_axis(frame.index * 3),
    "nullable pandas": lambda frame: frame.convert_dtypes(),
    "categorical pandas": lambda frame: frame.astype({"city": "category"}),
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "arrays": arrays,
    "lists": lambda frame: frame.to_dict("list"),
}


@cache
def certified_csv(kind):
    with NamedTemporaryFile(suffix=".csv") as file:
        FRAME.assign(y=TARGETS[kind]).to_csv(file.name, index=False)
        table = load_table(file.name)
    return table, certify(table)


@pytest.mark.parametrize("way", [*FILES, *IN_MEMORY])
@pytest.mark.slow
def test_the_certificate_and_the_predictions_are_the_same(upload, score, way):
    # Reading some formats takes a process, so those get the one target.
    for kind in ["flags"] if way in ("parquet", "xlsx", "json lines", "arff") else TARGETS:
        frame = FRAME.assign(y=TARGETS[kind])
        other = upload(FILES[way](frame)) if way in FILES else load_table(IN_MEMORY[way](frame))
        (plain, expected), found = certified_csv(kind), certify(other)
        assert len(expected.model.encoding.inputs) == 5
        assert (found.certificate, found.model.weights) == (expected.certificate, expected.model.weights)
        assert score(expected.model, other) == score(expected.model, plain)
        assert score(found.model, plain) == score(found.model, other)


def test_names_and_single_precision_do_not_change_the_shuffle(upload):
    matrix = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
    text = pd.DataFrame(matrix, columns=list("abc")).to_csv(index=False)
    assert table_seed(0, load_table({"X": matrix}).columns) == table_seed(0, upload(text).columns)


def test_any_other_seed_cell_or_order_changes_the_shuffle():
    columns = {"x": [0.5, 1.5, None], "code": [2**60, 2**60 + 1, 2**60], "word": ["a", "b", "a"]}
    changes = [
        {},
        {"x": [0.5, 1.5, 0]},
        {"code": [2**60] * 3},
        {"word": ["a", "b", "b"]},
        {"word": ["a", "c", "a"]},
    ]
    tables = [load_table(columns | change).columns for change in changes]
    backwards = load_table({name: cells[::-1] for name, cells in columns.items()}).columns
    assert len({table_seed(seed, table) for table in (*tables, backwards) for seed in (0, 1)}) == 12


def vouched_model(table):
    """These tables' labels follow from a category, which the request must then vouch for."""
    return certify(table, {"types": {column.name: column.type for column in table.columns[:-1]}}).model


def labels_of(table):
    target = table.columns[-1]
    return [target.levels[code] for code in target.codes]


def test_booleans_and_dates_score_as_they_trained(upload, score):
    flags, dates = upload("bool-train.csv"), upload("dates-score.csv")
    assert score(vouched_model(flags), upload("bool-score.parquet")) == labels_of(flags)
    assert score(vouched_model(upload("dates-train.xlsx")), dates) == labels_of(dates)


def test_booleans_and_ones_score_alike(upload, score):
    frame = FRAME[["paid"]].assign(y=np.where(FRAME.paid, "yes", "no"))
    tables = [upload(frame.astype({"paid": kind}).to_csv(index=False)) for kind in (bool, int)]
    for model in map(vouched_model, tables):
        assert score(model, tables[0]) == score(model, tables[1]) == frame.y.tolist()
        assert score(model, [[True], [0], ["FALSE"], [1.0]]) == ["yes", "no", "no", "yes"]


@pytest.mark.parametrize("style", ["%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"])
def test_dates_score_alike_in_every_style_that_leaves_no_doubt(upload, score, style):
    frame = FRAME[["day"]].assign(y=np.where(FRAME.day.dt.day == 2, "yes", "no"))
    model = vouched_model(load_table(frame))
    assert score(model, upload(frame.to_csv(index=False, date_format=style))) == frame.y.tolist()


@pytest.mark.parametrize("days", [("01/02/2024", "01/03/2024"), (45293, 45294)])
def test_dates_that_cannot_be_matched_are_refused(upload, score, days):
    dated = load_table({"day": ["2024-01-02", "2024-01-03"] * 20, "y": ["no", "yes"] * 20})
    other = load_table({"day": days * 20, "y": ["no", "yes"] * 20})
    for trained, scored in [(dated, other), (other, dated)]:
        with pytest.raises(InputError, match="write the dates as"):
            score(vouched_model(trained), scored)


@pytest.mark.parametrize(("trained", "scored", "shift"), [(1, 0, 1), (0, 1, -1)])
def test_another_libsvm_index_base_is_refused_and_the_remedy_works(upload, score, trained, scored, shift):
    table, other = upload(f"svm-{trained}based.txt"), f"svm-{scored}based.txt"
    model = certify(table).model
    for options in ({}, {"features": 3}):
        with pytest.raises(InputError, match=f"index bases.*index_shift={shift}`"):
            score(model, upload(other, **options))
    predictions = np.array(score(model, upload(other, index_shift=shift)), float)
    assert np.mean(predictions != table.columns[-1].numbers) < 0.02


@pytest.mark.parametrize(("trained", "scored"), [(1, 0), (0, 1)])
def test_another_index_base_is_refused_when_the_first_feature_is_always_0(upload, score, trained, scored):
    features = np.random.default_rng(0).normal(size=(300, 2)).round(2)
    labels = (features[:, 0] > 0).astype(int)

    def file(base):
        return "".join(
            f"{y} {base + 1}:{a} {base + 2}:{b}\n" for y, (a, b) in zip(labels, features, strict=True)
        )

    model = certify(upload(file(trained))).model
    with pytest.raises(InputError, match=f"index bases.*index_shift={trained - scored}`"):
        score(model, upload(file(scored)))
    for rows in (upload(file(trained)), upload(file(scored), index_shift=trained - scored)):
        assert np.mean(np.array(score(model, rows), int) != labels) < 0.05


def test_a_libsvm_file_may_lack_features_once_its_indices_are_vouched_for(upload, score):
    model = certify(upload("svm-0based.txt")).model
    assert score(model, upload("1 1:0.5\n0 1:-3\n", index_shift=0)) == score(model, [[0, 0.5, 0], [0, -3, 0]])


def test_the_model_keeps_its_uploads_missing_markers(upload, score):
    rng = np.random.default_rng(0)
    level, region = rng.normal(size=300).round(2), rng.choice(["NA", "EU", "-"], 300)
    level[rng.random(300) < 0.3] = -999
    labels = np.where((level == -999) | (level > 0) | (region == "NA"), "yes", "no")
    frame = pd.DataFrame({"level": level, "region": region, "y": labels})
    marked = upload(frame.to_csv(index=False), missing=["-999", "-"])
    model = certify(marked).model
    assert model.model_dump()["missing"] == ["-999", "-"]
    expected = score(model, marked)
    assert np.mean(expected != labels) < 0.05
    for rows in (upload(frame.to_csv(index=False)), load_table(frame), frame.to_dict("records")):
        assert score(model, rows) == expected


def test_a_marker_scores_as_it_trained_whichever_format_typed_it(upload, score):
    frame = pd.DataFrame({"region": ["NA", "EU", "AS"] * 40, "y": ["yes", "no", "no"] * 40})
    tables = [upload(frame.to_csv(index=False)), load_table(frame)]
    for model in map(vouched_model, tables):
        assert score(model, tables[0]) == score(model, tables[1]) == frame.y.tolist()


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("pandas-intcols-target.csv", ["0", "1", "target"]),
        ("stata-dot.csv", ["a", "b", "y"]),
        ("savetxt-comma.csv", ["a", "b", "y"]),
        ("r-write-table.txt", ["column_0", "a", "b", "city", "y"]),
        *(
            (file, ["a", "b", "city", "y"])
            for file in ("excel-unicode.txt", "excel-cp1252.csv", "pandas.jsonl", "weka.arff")
        ),
    ],
)
def test_ordinary_files_are_read(upload, file, names):
    table = upload(file)
    named = {column.name: column for column in table.columns}
    assert (list(named), table.rows) == (names, 300)
    assert [column.type for column in table.columns[:2]] == ["number", "number"]
    assert "city" not in named or list(named["city"].levels) == ["Besançon", "Málaga", "Zürich"]
    assert len(certify(table).model.labels.classes) == 2
