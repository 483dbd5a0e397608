"""Any mixture of options gets a sound answer that ignores the rows' order, or a refusal."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import stability_bounds as sb
from stability_bounds.evaluation.metrics import METRICS

OUTPUTS = {
    "prediction": [{"prediction": "guess"}, {"prediction": "other", "classes": [0, 1, 2]}],
    "score": [{"score": "a", "clip": 3}, {"score": "b", "threshold": 0.2, "clip": 3}],
    "probabilities": [
        {"probabilities": list(order), "classes": [0, 1, 2], "clip": 3} for order in ("abc", "bca")
    ],
    "regression": [{"prediction": column, "clip": 0.7} for column in "ab"],
    "value": [{"value": column, "range": [0, 1], "better": "lower"} for column in "ab"],
}
EXTRAS = [
    {"unit": "who"},
    {"unit": "who", "most_rows_per_unit": 3},
    {"by": ["task"]},
    {"by": ["y"], "groups": {"y": [0, 1, 2]}},
    {"average_over": "task"},
    {"fold": "fold", "random_folds": True},
    {"where": {"task": 0}},
    {"per_class": True},
    {"looks": 3},
]


def random_case(rng):
    rows, kind = rng.choice([3, 12, 120]), rng.choice(list(OUTPUTS))
    who = np.arange(rows) // 2
    table = pd.DataFrame(rng.dirichlet([1, 1, 1], rows), columns=list("abc"))
    table = table.assign(
        who=who,
        task=who % 3,
        fold=who % 2,
        **{name: rng.integers(0, 3, rows) for name in ("y", "guess", "other")},
    )
    metrics = rng.choice([name for name, one in METRICS.items() if kind in one.kinds], 2).tolist()
    first, second = OUTPUTS[kind]
    request = {
        "label": "y",
        "metrics": metrics,
        "held_out": True,
        "costs": {"false_positive": 1, "false_negative": 3},
    }
    request |= [
        {"model": first},
        {"model": first, "baseline": second},
        {"candidates": {"p": first, "q": second}},
    ][rng.integers(3)]
    request |= {"top_k": 2} if "top_k_accuracy" in metrics else {}
    request |= {} if kind in ("regression", "value") else {"positive": 1}
    if rng.random() < 0.3:
        table.loc[0, ["a", "guess"]] = np.nan
        request["missing_outputs"] = "highest" if kind == "value" else "wrong"
    for at in rng.choice(len(EXTRAS), rng.integers(4), replace=False):
        request |= EXTRAS[at]
    return table, request | {"require": [{"metric": metrics[0], "at_most": rng.random()}]}


def check(table, request, tmp_path):
    found = sb.evaluate(table, **request)
    for one in found.metrics:
        assert one.lower <= one.upper and (one.observed is None or one.lower <= one.observed <= one.upper)
    shuffled = sb.evaluate(table.sample(frac=1, random_state=0), **request)
    assert [one.lower for one in shuffled.metrics] == approx([one.lower for one in found.metrics])
    assert sb.Evaluation.model_validate_json(found.model_dump_json()).headline() == found.headline()
    assert found.statement in str(found) and found.charts() and found.records()
    found.save_report(tmp_path / "out.html")


@pytest.mark.parametrize("seed", range(3))
def test_any_mixture_of_options_is_answered_or_refused(seed, tmp_path):
    rng, answered = np.random.default_rng(seed), 0
    for _ in range(30):
        try:
            check(*random_case(rng), tmp_path)
            answered += 1
        except sb.InputError:
            continue
    assert answered >= 15
