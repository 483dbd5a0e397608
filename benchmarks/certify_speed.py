"""Reading and certifying a file, in Python and through a real server, against pandas and scikit-learn.

All times are by the wall clock, so it needs an idle machine. `--avx2` holds Numba, OpenBLAS and NumPy to AVX2,
for both sides.
"""

import argparse
import sys
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import httpx
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import stability_bounds as sb
from benchmarks.measure import best_seconds, hold_to_avx2_if_asked, report
from stability_bounds.certification.shuffled import Shuffled
from stability_bounds.tables.source import load_table
from stability_bounds.tables.table import Column, Table
from tests.support.certify import numeric_table, two_clouds, word_counts
from tests.support.jobs import submit
from tests.support.live import live_server


def usual_pipeline(frame: pd.DataFrame) -> None:
    encoder = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    frame = frame.rename(columns=str)
    make_pipeline(encoder, LogisticRegressionCV()).fit(frame.iloc[:, :-1], frame.iloc[:, -1])


def compare(
    http: httpx.Client,
    name: str,
    path: Path,
    peer: Callable[[], object],
    goal: float,
    repeats: int,
    **data: str,
) -> None:
    """Each upload is deleted afterwards, so that none is answered from the store."""
    content, uploads = path.read_bytes(), []

    def as_a_job() -> None:
        uploads.append(http.post("/v1/datasets", content=content).raise_for_status().json()["id"])
        job = submit(http, {"kind": "certify", "data": {"dataset": uploads[-1], **data}})
        http.get(f"/v1/jobs/{job}/events", timeout=None)
        http.get(f"/v1/jobs/{job}/result").raise_for_status()

    def job_seconds() -> float:
        seconds = best_seconds(as_a_job, 1)
        http.delete(f"/v1/datasets/{uploads.pop()}").raise_for_status()
        return seconds

    with warnings.catch_warnings(action="ignore"):
        theirs = best_seconds(peer, repeats)
        if repeats > 1:  # on a small problem, one thread can be the quicker
            with threadpool_limits(1):
                theirs = min(theirs, best_seconds(peer, repeats))
    in_python = best_seconds(lambda: sb.certify(path, **data), repeats)
    for way, ours in [("in Python", in_python), ("over HTTP", min(job_seconds() for _ in range(repeats)))]:
        detail = f"{ours:.3g} s against {theirs:.3g} s"
        report(
            f"{name}: reading and LogisticRegressionCV / certify {way}", theirs / ours, detail, at_least=goal
        )


def real_tables(http: httpx.Client, folder: Path) -> None:
    bank, adult = folder / "bank.csv", folder / "adult-train.csv"
    compare(http, "bank", bank, lambda: usual_pipeline(pd.read_csv(bank, sep=";")), 2, 7)
    reading = {"header": None, "skipinitialspace": True, "na_values": "?"}
    compare(http, "adult", adult, lambda: usual_pipeline(pd.read_csv(adult, **reading)), 5, 4)


def sparse_text(http: httpx.Client, folder: Path) -> None:
    counts, labels = word_counts(np.random.default_rng(0), 20_000, 47_000, 74, contrast=1.0, telling=0.1)
    path = folder / "text.svm"
    dump_svmlight_file(TfidfTransformer().fit_transform(counts), labels, str(path), zero_based=False)
    name = "sparse text, 20,000 x 47,000"
    compare(
        http, name, path, lambda: LogisticRegressionCV().fit(*load_svmlight_file(path)), 2, 2, target="label"
    )


def many_classes(http: httpx.Client, folder: Path) -> None:
    shape = {"n_informative": 40, "n_classes": 100, "n_clusters_per_class": 1, "class_sep": 2}
    features, labels = make_classification(50_000, 50, **shape, random_state=0)
    path = folder / "classes.parquet"
    pd.DataFrame(features).rename(columns="x{}".format).assign(y=labels).to_parquet(path)
    name = "100 classes, 50,000 x 50"
    compare(http, name, path, lambda: usual_pipeline(pd.read_parquet(path)), 2, 1, task="classification")


def separated_classes(http: httpx.Client, folder: Path) -> None:
    """Two numbers part the classes, beside a category that says nothing."""
    for rows, classes, levels in [(2000, 20, 100), (2700, 35, 200), (3400, 55, 250)]:
        rng = np.random.default_rng(0)
        labels, shops = rng.integers(classes, size=rows), rng.integers(levels, size=rows)
        places = rng.uniform(-100, 100, (classes, 2))[labels] + rng.normal(size=(rows, 2))
        frame = pd.DataFrame(places, columns=["a", "b"])
        frame.assign(shop=[f"s{n}" for n in shops], y=[f"k{n}" for n in labels]).to_csv(
            path := folder / "apart.csv", index=False
        )
        name = f"{classes} separated classes, {rows:,} rows, {levels} levels"
        compare(http, name, path, lambda path=path: usual_pipeline(pd.read_csv(path)), 2, 2)


def awkward_shapes(http: httpx.Client, folder: Path) -> None:
    """The label is the sign of the sum of the first numbers, or of the categories' effects, with some noise."""
    rng, path = np.random.default_rng(0), folder / "shape.parquet"
    levels, effects = rng.integers(200, size=(10_000, 8)), rng.normal(size=(8, 200))
    tables = {
        "8 categories of 200 levels": (np.char.add("v", levels.astype(str)), effects[range(8), levels], 1)
    }
    for name, features, telling, noise in [
        ("small", rng.normal(size=(400, 10)), 10, 2),
        ("tall", rng.normal(size=(300_000, 20)), 20, 3),
        ("five values a column", rng.integers(-2, 3, size=(20_000, 30)), 9, 3),
        ("separable", rng.normal(size=(5000, 20)), 20, 0),
        ("embeddings", rng.normal(size=(3000, 384)), 50, 3),
        ("wide", rng.normal(size=(300, 3000)), 5, 1),
    ]:
        tables[name] = features, features[:, :telling], noise
    for name, (features, terms, noise) in tables.items():
        labels = terms.sum(axis=1) + noise * rng.normal(size=len(terms)) > 0
        pd.DataFrame(features).rename(columns="x{}".format).assign(y=labels).to_parquet(path)
        name += ", {:,} x {:,}".format(*features.shape)
        compare(http, name, path, lambda: usual_pipeline(pd.read_parquet(path)), 2, 3)


def kinked_losses() -> None:
    rng = np.random.default_rng(0)
    counts, labels = word_counts(rng, 10_000, 20_000, 60, contrast=1.0, telling=0.1)
    features = rng.normal(size=(20_000, 30))
    for name, table, smooth in [
        ("hinge", (counts, labels), "logistic"),
        ("absolute", (features, features.sum(axis=1) + rng.normal(size=20_000)), "huber"),
    ]:
        own, usual = (
            best_seconds(partial(sb.certify, *table, loss={"name": one}), 2) for one in (name, smooth)
        )
        report(
            f"time with the {name} loss / with the {smooth} loss",
            own / usual,
            f"{own:.3g} s and {usual:.3g} s",
        )


def mixed_table(rows: int, words: int = 40) -> Table:
    """Six numbers and eight categories, of which the last has this many values."""
    rng = np.random.default_rng(0)
    numbers, labels = two_clouds(rng, rows, 6, distance=1.0, positives=0.25)
    *inputs, target = numeric_table(numbers, labels).columns
    for place, count in enumerate([2, 5, 6, 7, 9, 15, 16, words]):
        codes = ((rng.integers(count, size=rows) + labels * (rng.random(rows) < 0.3)) % (count + 1)).astype(
            np.int32
        )
        inputs.append(
            Column(
                f"c{place}", "category", np.full(rows, np.nan), codes, [f"v{at}" for at in range(count + 1)]
            )
        )
    return Table("0" * 64, rows, [*inputs, target])


def peak_megabytes(table: Table, method: str = "auto") -> float:
    tracemalloc.start()
    sb.certify(table, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def seconds(table: Table, method: str = "auto") -> float:
    return best_seconds(lambda: sb.certify(table, method=method), 3)


def growth() -> None:
    tables = [mixed_table(rows) for rows in (32_000, 320_000)]
    for method in ("auto", "stability"):
        for name, use, unit in [("time", seconds, "s"), ("memory", peak_megabytes, "MB")]:
            small, large = (use(table, method) for table in tables)
            detail = f"{small:.3g} {unit} and {large:.3g} {unit}"
            report(f"`{method}`: {name} at 320,000 rows / at 32,000", large / small, detail, at_most=10)


def sparse_memory() -> None:
    counts, labels = word_counts(np.random.default_rng(0), 5000, 9999, 74)
    megabytes = peak_megabytes(load_table({"X": counts, "y": labels}))
    report(
        "sparse 5,000 x 9,999: memory / 12 bytes a value",
        megabytes / (12e-6 * counts.nnz),
        f"{megabytes:.0f} MB",
    )


def identifier_checks() -> None:
    features, labels = two_clouds(np.random.default_rng(0), 200_000, 20)
    table = numeric_table((30_000 * features).round(), labels)
    checked = seconds(table)
    with mock.patch.object(Shuffled, "identifiers", return_value={}):
        unchecked = seconds(table)
    name = "200,000 x 20 whole numbers: time with / without the checks for identifiers"
    report(name, checked / unchecked, f"{checked:.3g} s and {unchecked:.3g} s")


def main() -> None:
    hold_to_avx2_if_asked(__spec__.name, sys.argv[1:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", nargs="?", type=Path, help="holds adult-train.csv and bank.csv")
    parser.add_argument("--only", choices=["real", "separated", "shapes", "sparse", "classes", "growth"])
    arguments = parser.parse_args()
    through_a_server = {
        "separated": separated_classes,
        "shapes": awkward_shapes,
        "sparse": sparse_text,
        "classes": many_classes,
    }
    with live_server(workers=1) as server, tempfile.TemporaryDirectory() as scratch:
        server.wait_for_workers(1)
        if arguments.data_folder and arguments.only in (None, "real"):
            real_tables(server.client, arguments.data_folder)
        for name, run in through_a_server.items():
            if arguments.only in (None, name):
                run(server.client, Path(scratch))
    if arguments.only in (None, "growth"):
        growth()
        sparse_memory()
        identifier_checks()
        kinked_losses()


if __name__ == "__main__":
    main()
