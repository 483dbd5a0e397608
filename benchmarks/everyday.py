"""Everyday set-ups on one real table: our bound, what was measured, and the next step, as a Markdown table.

    python -m benchmarks.everyday adult.data --label -1 --numeric 0 --category 5

Without a path it takes scikit-learn's breast cancer table, which is too small for most bounds to be of use.
It exits with an error if a guarantee is below what was measured.
"""

import argparse
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    Perceptron,
    Ridge,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC, LinearSVC

import stability_bounds as sb
from stability_bounds.core.wording import rounded_up

MOST_ROWS = 10_000

Loss = Callable[[BaseEstimator, np.ndarray, np.ndarray], float]


def error_rate(model, rows, labels):
    return np.mean(model.predict(rows) != labels)


def logistic(model, rows, labels):
    return -np.mean(np.log(model.predict_proba(rows)[np.arange(len(labels)), labels]))


def squared_hinge(model, rows, labels):
    return np.mean(np.maximum(1 - (2 * labels - 1) * model.decision_function(rows), 0) ** 2)


def missed_probability(model, rows, labels):
    return 1 - np.mean(model.predict_proba(rows)[np.arange(len(labels)), labels])


def half_squared(model, rows, labels):
    return np.mean((model.predict(rows) - labels) ** 2) / 2


@dataclass(frozen=True)
class SetUp:
    model: BaseEstimator
    task: str = "two classes"
    loss: Loss | None = None
    """The loss that `best.gap` is about, if there is one."""
    name: str | None = None
    request: dict = field(default_factory=dict)
    """In place of the model, where scikit-learn only stands in for another trainer."""


def set_ups() -> list[SetUp]:
    def descent(name: str, algorithm: dict, **settings: object) -> SetUp:
        no_hidden_layer = MLPClassifier((), max_iter=30, **settings)
        return SetUp(
            no_hidden_layer, name=name, request={"loss": {"name": "logistic"}, "algorithm": algorithm}
        )

    momentum = {"name": "sgd", "epochs": 30, "step_size": 0.1, "batch_size": 200, "momentum": 0.9}
    return [
        SetUp(LogisticRegression()),
        SetUp(LogisticRegression(fit_intercept=False), loss=logistic),
        SetUp(LogisticRegression(C=0.01, fit_intercept=False), loss=logistic),
        SetUp(LogisticRegression(class_weight="balanced")),
        SetUp(LogisticRegression(l1_ratio=1, solver="liblinear")),
        SetUp(LogisticRegression(), "three classes"),
        SetUp(LogisticRegressionCV()),
        SetUp(
            make_pipeline(StandardScaler(), LogisticRegression()),
            name="`StandardScaler`, then `LogisticRegression()`",
        ),
        SetUp(LinearSVC(), loss=squared_hinge),
        SetUp(SGDClassifier()),
        SetUp(RidgeClassifier()),
        SetUp(Perceptron()),
        descent("Logistic SGD with momentum", momentum, solver="sgd", learning_rate_init=0.1),
        descent("Logistic regression by Adam", {"name": "adam"}, learning_rate_init=0.01),
        SetUp(SVC(kernel="linear")),
        SetUp(SVC()),
        SetUp(RandomForestClassifier(), loss=missed_probability),
        SetUp(RandomForestClassifier(max_samples=0.01), loss=missed_probability),
        SetUp(BaggingClassifier(max_samples=0.05), loss=missed_probability),
        SetUp(HistGradientBoostingClassifier()),
        SetUp(Ridge(), "regression", half_squared),
        SetUp(Ridge(fit_intercept=False), "regression", half_squared),
        SetUp(Ridge(alpha=1000, fit_intercept=False), "regression", half_squared),
        SetUp(RandomForestRegressor(max_samples=0.005), "regression", half_squared),
    ]


def tasks(
    table: pd.DataFrame, label: object, numeric: object, category: object
) -> Iterator[tuple[str, tuple]]:
    """Training and test rows of norm 1. A first tenth of the table fixes the scaling, and plays no other part."""
    table = table.sample(frac=1, random_state=0)
    pilot = len(table) // 10
    n = min(MOST_ROWS, (len(table) - pilot) // 2)

    def split(inputs: pd.DataFrame, labels: np.ndarray) -> tuple:
        numbers = inputs.select_dtypes("number")
        scaled = StandardScaler().fit(numbers[:pilot]).transform(numbers)
        # The whole table is the population, so its levels are all the possible ones.
        levels = [pd.get_dummies(inputs[name]) for name in inputs.columns.difference(numbers.columns)]
        rows = normalize(np.column_stack([scaled, *levels]).astype(float))
        return rows[pilot : pilot + n], labels[pilot : pilot + n], rows[pilot + n :], labels[pilot + n :]

    values, groups = table[numeric].to_numpy(), table[category]
    low, high = np.quantile(values[:pilot], [0.05, 0.95])
    if pd.api.types.is_numeric_dtype(groups):
        classes = np.digitize(groups, np.quantile(groups[:pilot], [1 / 3, 2 / 3]))
    else:  # the two commonest levels, and the rest
        classes = groups[:pilot].value_counts().index[:2].get_indexer(groups) + 1
    yield "two classes", split(table.drop(columns=label), pd.factorize(table[label], sort=True)[0])
    yield "three classes", split(table.drop(columns=[label, category]), classes)
    yield (
        "regression",
        split(table.drop(columns=[label, numeric]), np.clip(2 * (values - low) / (high - low) - 1, -1, 1)),
    )


def row_of(set_up: SetUp, rows, labels, test_rows, test_labels) -> str:
    model = set_up.model
    name = set_up.name or f"`{model!r}`"
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    model.fit(rows, labels)

    def measured(loss: Loss) -> tuple[float, float]:
        training, test = loss(model, rows, labels), loss(model, test_rows, test_labels)
        return training, test

    request = set_up.request or {"estimator": model, "feature_norm": 1}
    request = request | {"n": len(rows), "features": rows.shape[1]}
    truth = {}
    if is_classifier(model):
        request["training_error"], truth["error"] = measured(error_rate)
        truth["error_gap"] = truth["error"] - request["training_error"]
    else:
        request["label_bound"] = 1
    if set_up.loss is not None:
        training, test = measured(set_up.loss)
        truth["gap"] = test - training
        if set_up.loss is missed_probability:
            request["missed_probability"] = training
    found = sb.assess(**request)

    def cell(quantity: str) -> str:
        if quantity not in truth:
            return ""
        if quantity not in found.best:
            return f"none ({truth[quantity]:.3f})"
        bound = found.best[quantity]
        if bound.value < truth[quantity]:
            raise SystemExit(f"{name}: {bound.statement} But {truth[quantity]} was measured.")
        return f"{rounded_up(bound.value)}{', vacuous' * bound.vacuous} ({truth[quantity]:.3f})"

    next_step = re.sub(r"hold out [\d,]+ of the rows.*", "hold out.", found.next_step)
    task = "" if set_up.task == "two classes" else f", {set_up.task}"
    return f"| {name}{task} | {cell('error')} | {cell('error_gap')} | {cell('gap')} | {next_step} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", help="a CSV file with no empty cells")
    parser.add_argument("--header", action="store_true", help="the file's first line names its columns")
    parser.add_argument("--label", type=int, default=-1, help="the position of a column with two classes")
    parser.add_argument("--numeric", type=int, default=0, help="the column to predict by regression")
    parser.add_argument("--category", type=int, default=0, help="the column to predict in three classes")
    options = parser.parse_args()
    if options.path:
        table = pd.read_csv(options.path, header=0 if options.header else None)
    else:
        table = load_breast_cancer(as_frame=True).frame
    samples = dict(tasks(table, *table.columns[[options.label, options.numeric, options.category]]))
    for task, (rows, _, test_rows, _) in samples.items():
        print(f"{task}: {len(rows)} training rows, {len(test_rows)} test rows, {rows.shape[1]} features")
    print("\n| set-up | test error | gap in error | gap in loss | next step |\n|---|---|---|---|---|")
    for set_up in set_ups():
        with warnings.catch_warnings(action="ignore"):
            print(row_of(set_up, *samples[set_up.task]), flush=True)


if __name__ == "__main__":
    main()
