"""Evaluations of very many and very few rows, of files, and of awkward shapes."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics

import stability_bounds as sb
from benchmarks.measure import best_seconds, report

REQUEST = {"label": "y", "model": {"score": "p"}, "held_out": True}


def scored(rows: int, separation: float = 2, positives: float = 0.2) -> pd.DataFrame:
    rng = np.random.default_rng(rows)
    labels = (rng.random(rows) < positives).astype(int)
    return pd.DataFrame(
        {"y": labels, "p": 1 / (1 + np.exp(separation * (0.5 - labels) - rng.normal(size=rows)))}
    )


def point_values(table: pd.DataFrame) -> None:
    for metric in (metrics.precision_score, metrics.recall_score):
        metric(table.y, table.p >= 0.5)
    metrics.roc_auc_score(table.y, table.p)


def seconds(table, repeats: int = 2, **options) -> float:
    return best_seconds(lambda: sb.evaluate(table, **REQUEST | options), repeats)


def against(name: str, ours: float, theirs: float, target: float | None) -> None:
    report(name, theirs / ours, f"{ours:.3g} s against {theirs:.3g} s", at_least=target)


def large_tables() -> None:
    times = []
    for table in (scored(1_000_000), scored(4_000_000)):
        times.append(seconds(table))
        theirs = best_seconds(lambda table=table: point_values(table), 1)
        against(
            f"evaluate {len(table):,} scores, against scikit-learn's point values", times[-1], theirs, 1.5
        )
    report("evaluate, time at four times the rows", times[1] / times[0], at_most=5)
    table = scored(1_000_000).round(1)
    against(
        "the same on 1,000,000 scores with 11 values",
        seconds(table),
        best_seconds(lambda: point_values(table), 1),
        1.5,
    )


def files() -> None:
    table = scored(500_000).assign(text=[f"the answer to question {row}" for row in range(500_000)])
    with tempfile.TemporaryDirectory() as folder:
        for form in ("csv", "parquet"):
            getattr(table, f"to_{form}")(file := Path(folder) / f"rows.{form}", index=False)
            theirs = best_seconds(
                lambda form=form, file=file: point_values(getattr(pd, f"read_{form}")(file)), 2
            )
            against(
                f"evaluate 500,000 scores and texts in {form}, against pandas and scikit-learn",
                seconds(file),
                theirs,
                1,
            )

    def refused() -> None:
        with suppress(sb.InputError):
            sb.evaluate(table, **REQUEST, by=["text"])

    report("seconds to refuse groups by 500,000 texts", best_seconds(refused, 2), at_most=1)


def shapes() -> None:
    for separation, positives in ((6, 0.5), (4, 0.2), (3, 0.3)):
        time = seconds(scored(200, separation, positives), 100)
        name = f"milliseconds for 200 scores, {separation} deviations apart, {positives:.0%} positive"
        report(name, 1000 * time, at_most=3)
    rng, table = np.random.default_rng(0), scored(1_000_000)
    report(
        "seconds for 1,000,000 scores in 200,000 units",
        seconds(table, 1, unit=rng.integers(0, 200_000, len(table))),
    )
    report(
        "seconds for 1,000,000 scores in 200 groups", seconds(table, 1, by=[rng.integers(0, 200, len(table))])
    )
    candidates = {
        f"m{at}": {"score": (table.p[:10_000] + rng.normal(0, 0.1, 10_000)).clip(0, 1).to_numpy()}
        for at in range(200)
    }
    report(
        "seconds to choose among 200 scores on 10,000 rows",
        seconds(table[:10_000], 1, model=None, candidates=candidates),
    )
    labels, chances = rng.integers(0, 1000, 20_000), rng.dirichlet(np.ones(1000), 20_000)
    model, names = (
        {"probabilities": chances, "classes": range(1000)},
        ["balanced_accuracy", "macro_f1", "top_k_accuracy"],
    )

    def by_scikit_learn() -> None:
        metrics.classification_report(labels, chances.argmax(axis=1), zero_division=0)
        metrics.top_k_accuracy_score(labels, chances, k=5)

    ours = seconds(None, 1, label=labels, model=model, metrics=names, top_k=5, per_class=True)
    against(
        "1,000 classes on 20,000 rows, against scikit-learn's point values",
        ours,
        best_seconds(by_scikit_learn, 1),
        None,
    )


def many_intervals() -> None:
    rng, table = np.random.default_rng(0), scored(20_000)
    table["unit"] = rng.integers(4000, size=len(table))
    table["group"], table["task"] = table.unit % 10, table.unit % 500
    choice = {"threshold": "choose", "metrics": ["error"]}
    report(
        "seconds for the error of 99 thresholds in 10 groups of 400 units",
        seconds(table, 1, **choice, unit="unit", by=["group"]),
    )
    report(
        "seconds for 99 thresholds as means over 500 tasks", seconds(table, 1, **choice, average_over="task")
    )
    runs = [table[:10_000].assign(run=f"r{at}", p=rng.random(10_000)) for at in range(200)]
    candidates = {f"r{at}": {"score": "p", "where": {"run": f"r{at}"}} for at in range(200)}
    long = pd.concat(runs).rename_axis("case").reset_index()
    report(
        "seconds to choose among 200 runs of 10,000 rows in one long table",
        seconds(long, 1, model=None, candidates=candidates, match_on="case"),
    )
    errors = pd.DataFrame(rng.normal(size=(1_000_000, 2)), columns=["y", "p"])
    regression = {"model": {"prediction": "p", "clip": 5}, "metrics": ["absolute_error"]}
    report("seconds for the absolute error on 1,000,000 rows", seconds(errors, **regression))


if __name__ == "__main__":
    large_tables()
    files()
    shapes()
    many_intervals()
