"""Reading the columns that an evaluation uses, against pandas reading the file, by the wall clock."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import stability_bounds as sb
from benchmarks.measure import best_seconds, report
from stability_bounds.tables.source import load_table

ROWS = 1_000_000


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    plain = pd.DataFrame({"y": rng.integers(2, size=ROWS), "p": rng.random(ROWS)})
    questions = [
        f"Question {at}, which is about as long as a short prompt: {at * 7919}" for at in range(ROWS)
    ]
    frames = {"two columns": plain, "with unused text": plain.assign(text=questions)}
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        frame.to_parquet(folder / f"{name}.parquet")
        for suffix, peer in (("csv", pd.read_csv), ("parquet", pd.read_parquet)):
            path = folder / f"{name}.{suffix}"
            ours, theirs = (
                best_seconds(partial(read, path), 3)
                for read in (partial(load_table, wanted=["y", "p"]), peer)
            )
            report(
                f"{suffix}, {name}: pandas / our reading",
                theirs / ours,
                f"{ours:.3g} s against {theirs:.3g} s",
                at_least=1,
            )
    for form in ("frame", "parquet", "csv"):
        tables = frames.values() if form == "frame" else [folder / f"{name}.{form}" for name in frames]
        without, with_text = (
            best_seconds(partial(sb.evaluate, one, label="y", model={"score": "p"}), 3) for one in tables
        )
        detail = f"{without:.3g} s and {with_text:.3g} s"
        report(f"evaluating a {form}: without / with unused text", without / with_text, detail, at_least=0.9)
    (path := folder / "far.svm").write_text("1 1:0.5 1999999:1\n" + "0 3:2\n" * 70)
    report(
        "a LIBSVM file with the index 1,999,999: seconds to read",
        best_seconds(partial(load_table, path), 3),
        "",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
