"""How often the intervals miss a known truth, exactly where that can be enumerated."""

import itertools

import numpy as np
import pytest
from scipy.stats import multinomial, norm

import stability_bounds as sb
from stability_bounds.tables.table import Column, Table


def table_of(**columns):
    cells = [Column(name, "number", np.asarray(values, float)) for name, values in columns.items()]
    return Table("", len(cells[0].numbers), cells)


def test_all_of_a_classifiers_intervals_hold_together_by_enumeration():
    labels, guesses, n, delta = np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0]), 7, 0.4
    samples = np.array([counts for counts in itertools.product(range(n + 1), repeat=4) if sum(counts) == n])
    request = {"label": "y", "model": {"prediction": "guess"}, "delta": delta}
    request["metrics"] = ["error", "precision", "recall", "f1"]
    answers = [sb.evaluate(table_of(y=labels.repeat(c), guess=guesses.repeat(c)), **request) for c in samples]
    lower, upper = np.array([[[one.lower, one.upper] for one in found.metrics] for found in answers]).T
    worst = 0
    for law in np.random.default_rng(0).dirichlet([1] * 4, 300):
        hit, false_alarm, miss, _ = law
        wrong = false_alarm + miss
        truth = np.array(
            [[wrong], [hit / (hit + false_alarm)], [hit / (hit + miss)], [2 * hit / (2 * hit + wrong)]]
        )
        worst = max(worst, multinomial.pmf(samples, n, law) @ ((truth < lower) | (truth > upper)).any(axis=0))
    assert delta / 5 < worst <= delta


def test_the_gate_on_a_difference_holds_its_level_by_enumeration():
    n, delta, won_or_lost = 12, 0.2, np.array([[1, 0, 1], [0, 1, 1]])
    samples = np.array([counts for counts in itertools.product(range(n + 1), repeat=3) if sum(counts) == n])
    request = {name: {"value": name, "range": [0, 1]} for name in ("model", "baseline")}
    request |= {
        "held_out": True,
        "delta": delta,
        "require": [{"metric": "mean", "of": "difference", "at_least": 0}],
    }
    tables = (
        table_of(**dict(zip(("model", "baseline"), won_or_lost.repeat(c, axis=1), strict=True)))
        for c in samples
    )
    passed = np.array([sb.evaluate(table, **request).passed for table in tables])
    wrongly = [multinomial.pmf(samples, n, [p, p, 1 - 2 * p]) @ passed for p in np.linspace(0.02, 0.5, 25)]
    assert delta / 2 < max(wrongly) <= delta


def test_auc_holds_its_level_by_enumeration():
    """Four positives and four negatives, whose scores are 0 or 1, in a file that is sorted by both."""
    delta, counts = 0.45, np.arange(5)
    tables = [
        table_of(y=[1] * 4 + [0] * 4, p=[*(counts[:4] < high), *(counts[:4] < low)])
        for high, low in itertools.product(counts, repeat=2)
    ]
    found = [
        sb.evaluate(table, label="y", model={"score": "p"}, metrics=["auc"], delta=delta) for table in tables
    ]
    lower, upper = np.array([[one.metrics[0].lower, one.metrics[0].upper] for one in found]).T
    misses = []
    for p, q in itertools.product(np.linspace(0.02, 0.98, 15), repeat=2):
        chances = np.outer(
            *(multinomial.pmf(np.c_[counts, 4 - counts], 4, [r, 1 - r]) for r in (p, q))
        ).ravel()
        truth = (1 + p - q) / 2
        misses.append(chances @ ((truth < lower) | (truth > upper)))
    assert 0 < max(misses) <= delta


@pytest.mark.parametrize("metric", ["error", "auc"])
def test_clustered_rows_break_the_interval_unless_the_unit_is_named(metric):
    rng, misses = np.random.default_rng(0), {None: 0, "customer": 0}
    truth = {"error": norm.cdf(-0.5), "auc": norm.cdf(1 / np.sqrt(2))}[metric]
    for _ in range(20):
        labels = rng.random(40) < 0.5
        scores = labels - 0.5 + rng.normal(size=40)
        table = table_of(y=labels.repeat(50), p=scores.repeat(50), customer=np.arange(40).repeat(50))
        for unit in misses:
            request = {"model": {"score": "p", "threshold": 0}, "metrics": [metric], "unit": unit}
            request["repeats_are_independent"] = True
            (found,) = sb.evaluate(table, label="y", **request).metrics
            misses[unit] += not found.lower <= truth <= found.upper
    assert misses[None] >= 8 and misses["customer"] <= 2
