"""How often the guarantees for classes, tasks, folds, choices and looks fail at 95%, beside the usual practice.

Every table is sorted by its label or its outcome, as files often are. The first argument is the number of tables,
and any others are the names of the cases to run.
"""

import sys
import warnings
from collections.abc import Callable

import numpy as np
from sklearn.dummy import DummyClassifier

import stability_bounds as sb

Outcome = tuple[bool, float]
"""Whether the guarantee failed, and the width of the interval, which is NaN for a gate."""
Trial = Callable[[np.random.Generator], tuple[Outcome, Outcome]]

RESAMPLES = 1000
MARKS = {"range": [0, 1], "better": "higher"}
CONFUSION = np.array([[0.87, 0.02, 0.01], [0.004, 0.066, 0.0], [0.002, 0.0, 0.028]])  # labels by predictions


def outcome(ends, truth: float) -> Outcome:
    lower, upper = (ends.lower, ends.upper) if hasattr(ends, "lower") else ends
    return not lower <= truth <= upper, upper - lower


def percentiles(resampled: np.ndarray) -> np.ndarray:
    return np.nanquantile(resampled, [0.025, 0.975])


def tasks(rng):
    sizes, rates = np.linspace(164, 2000, 8).astype(int), np.linspace(0.2, 0.7, 8)
    hits = rng.binomial(sizes, rates)
    table = {"ok": np.repeat([0, 1], [(sizes - hits).sum(), hits.sum()])}
    table["task"] = np.repeat(np.tile(np.arange(8), 2), np.r_[sizes - hits, hits])
    (ours,) = sb.evaluate(table, model={"value": "ok"} | MARKS, average_over="task").metrics
    resampled = (rng.binomial(sizes, hits / sizes, (RESAMPLES, 8)) / sizes).mean(axis=1)
    return outcome(ours, rates.mean()), outcome(percentiles(resampled), rates.mean())


def of_confusion(metric: str, value: Callable[[np.ndarray], np.ndarray]) -> Trial:
    def trial(rng):
        counts = np.zeros((3, 3))
        while not counts.sum(axis=1).all():  # balanced accuracy refuses a table that lacks a class
            counts = rng.multinomial(300, CONFUSION.ravel()).reshape(3, 3)
        labels, guesses = np.divmod(np.arange(9).repeat(counts.ravel()), 3)
        (ours,) = sb.evaluate(
            label=labels, model={"prediction": guesses, "classes": range(3)}, metrics=[metric]
        ).metrics
        resampled = value(rng.multinomial(300, counts.ravel() / 300, RESAMPLES).reshape(-1, 3, 3))
        return outcome(ours, value(CONFUSION)), outcome(percentiles(resampled), value(CONFUSION))

    return trial


def mean_recall(counts):
    return (np.diagonal(counts, axis1=-2, axis2=-1) / counts.sum(axis=-1)).mean(axis=-1)


def mean_f1(counts):
    return (2 * np.diagonal(counts, axis1=-2, axis2=-1) / (counts.sum(axis=-1) + counts.sum(axis=-2))).mean(
        axis=-1
    )


def log_loss(rng):
    """The label's probability is uniform to the power 1/4, so the loss is exponential with the mean 1/4."""
    losses, clip = np.sort(rng.exponential(0.25, 100)), 2
    (ours,) = sb.evaluate(
        label=np.ones(100), model={"score": np.exp(-losses)}, clip=clip, metrics=["log_loss"]
    ).metrics
    truth, resampled = (
        0.25 * -np.expm1(-clip / 0.25),
        rng.choice(losses.clip(0, clip), (RESAMPLES, 100)).mean(axis=1),
    )
    return outcome(ours, truth), outcome(percentiles(resampled), truth)


def root_mean_squares(rng):
    """The baseline is exact but for one row in twenty, where it errs by 1. The model always errs by 0.2."""
    errors, truth = np.sort(rng.random(100) < 0.05) * 1.0, 0.2 - np.sqrt(0.05)
    models = {"model": {"prediction": np.full(100, 0.2)}, "baseline": {"prediction": errors}}
    ours = sb.evaluate(label=np.zeros(100), **models, clip=1, metrics=["root_mean_squared_error"]).metrics[2]
    resampled = 0.2 - np.sqrt(rng.binomial(100, errors.mean(), RESAMPLES) / 100)
    return outcome(ours, truth), outcome(percentiles(resampled), truth)


def folds(rng):
    """The majority vote is unstable where the classes are even, and its true error is a half."""
    labels = np.sort(rng.integers(0, 2, 100))
    found = sb.evaluate(DummyClassifier(), rng.random((100, 1)), labels, cv=10, metrics=["error"]).metrics[0]
    return outcome(found, 0.5), outcome(found.pooled, 0.5)


def equal_models(rng):
    return {
        f"m{at}": {"value": (rng.random(500) < 0.8) if at else np.sort(rng.random(500) < 0.8)} | MARKS
        for at in range(20)
    }


def best_of(candidates):
    return max(candidates.values(), key=lambda one: one["value"].mean())


def chosen_interval(rng):
    candidates = equal_models(rng)
    found = sb.evaluate(candidates=candidates, held_out=True)
    ours = next(one for one in found.metrics if one.of == found.chosen.name)
    return outcome(ours, 0.8), outcome(sb.evaluate(model=best_of(candidates)).metrics[0], 0.8)


def chosen_gate(rng):
    candidates, gate = (
        equal_models(rng),
        {"require": [{"metric": "mean", "at_least": 0.8001}], "held_out": True},
    )
    passed = (
        sb.evaluate(candidates=candidates, **gate).passed,
        sb.evaluate(model=best_of(candidates), **gate).passed,
    )
    return tuple((one, np.nan) for one in passed)


def thresholds(metric: str, other: str, limit: float, truth: Callable[[float], float]) -> Trial:
    """The scores are uniform and calibrated, so precision is (1 + t)/2 and recall 1 - t^2 at the threshold t."""

    def trial(rng):
        scores, grid = np.sort(rng.random(1000)), np.arange(1, 20) / 20
        labels, require = rng.random(1000) < scores, [{"metric": metric, "at_least": limit}]
        model = {"score": scores, "threshold": grid}
        found = sb.evaluate(label=labels, model=model, metrics=[other], require=require, held_out=True)
        seen = {(one.metric, float(one.of)): one.observed for one in found.metrics}
        usual = max((t for t in grid if seen[metric, t] >= limit), key=lambda t: seen[other, t])
        return (bool(found.chosen) and truth(found.chosen.threshold) < limit, np.nan), (
            truth(usual) < limit,
            np.nan,
        )

    return trial


def looks(rng):
    marks, gate = (
        rng.random(2500) < 0.8,
        {"require": [{"metric": "mean", "at_least": 0.8001}], "held_out": True},
    )
    runs = [{"model": {"value": np.sort(marks[:rows])} | MARKS} | gate for rows in range(500, 2501, 500)]
    return tuple(
        (any(sb.evaluate(**run, looks=stated).passed for run in runs), np.nan) for stated in (5, None)
    )


BOOTSTRAP, PICKING = "the bootstrap", "picking the best on the test rows"
CASES: dict[str, tuple[str, Trial, str]] = {
    "tasks": ("the mean over 8 tasks of 164 to 2,000 rows", tasks, BOOTSTRAP),
    "balanced": (
        "balanced accuracy, with classes of 270, 21 and 9 rows",
        of_confusion("balanced_accuracy", mean_recall),
        BOOTSTRAP,
    ),
    "macro": ("macro F1 of the same classes", of_confusion("macro_f1", mean_f1), BOOTSTRAP),
    "log_loss": ("the log loss on 100 rows, clipped at 2", log_loss, BOOTSTRAP),
    "rmse": ("a difference in RMSE on 100 rows, with rare large errors", root_mean_squares, BOOTSTRAP),
    "folds": ("10 folds of 100 rows, for a majority vote", folds, "the pooled interval"),
    "interval": ("the interval of the best of 20 equal models on 500 rows", chosen_interval, PICKING),
    "gate": ("a false requirement on the same 20 models", chosen_gate, PICKING),
    "precision": (
        "a threshold for precision 0.801, on 1,000 rows",
        thresholds("precision", "recall", 0.801, lambda t: (1 + t) / 2),
        PICKING,
    ),
    "recall": (
        "a threshold for recall 0.911, on 1,000 rows",
        thresholds("recall", "precision", 0.911, lambda t: 1 - t**2),
        PICKING,
    ),
    "looks": ("a false requirement, at 5 looks as rows arrive", looks, "running the gate again"),
}


def cell(outcomes: list[Outcome]) -> str:
    rate, width = np.mean(outcomes, axis=0)
    return f"{rate:.1%}" + ("" if np.isnan(width) else f" ({width:.3f})")


def main(tables: int, names: list[str]) -> None:
    warnings.simplefilter("ignore")  # NumPy's, about resamples that lack a class
    print("| case | this | the usual way | which is |\n|---|---|---|---|")
    for title, trial, usual in (CASES[name] for name in names or CASES):
        rng = np.random.default_rng(0)
        ours, theirs = zip(*(trial(rng) for _ in range(tables)), strict=True)
        print(f"| {title} | {cell(ours)} | {cell(theirs)} | {usual} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 250, sys.argv[2:])
