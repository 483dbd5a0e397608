"""Intervals for a certified model's other metrics, from an evaluation of its held-out rows."""

from collections.abc import Sequence

import numpy as np

from stability_bounds.certification.derived_inputs import derived_inputs
from stability_bounds.certification.methods.split import Proof, Split
from stability_bounds.certification.options import HeldOutMetric
from stability_bounds.certification.tasks.classification import TwoClasses, predicted_classes
from stability_bounds.certification.tasks.regression import Regression
from stability_bounds.certification.tasks.task import Task
from stability_bounds.core.errors import InputError
from stability_bounds.evaluation.evaluate import metric_intervals
from stability_bounds.evaluation.findings import MetricInterval
from stability_bounds.evaluation.metrics import METRICS
from stability_bounds.evaluation.model_output import ModelOutput
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.tables.table import Column, Table


def check_metrics(names: Sequence[HeldOutMetric], task: Task) -> None:
    for at, name in enumerate(names):
        if ("regression" in METRICS[name].kinds) != isinstance(task, Regression):
            detail = f"{name} does not apply, since the task is {task.labels.task}; `data.task` sets the task"
            raise InputError(detail, f"/metrics/{at}")
        if METRICS[name].needs_positive and not isinstance(task, TwoClasses):
            detail = f"{name} needs two classes, which `data.positive` makes; `per_class` bounds each class's error"
            raise InputError(detail, f"/metrics/{at}")


def held_out_metrics(split: Split, proof: Proof, delta: float) -> list[MetricInterval]:
    """They hold together, with probability 1 - delta."""
    names = dict.fromkeys(split.options.metrics or [])
    with derived_inputs():
        return [_interval(name, split, proof, delta / len(names)) for name in names]


def _interval(name: HeldOutMetric, split: Split, proof: Proof, delta: float) -> MetricInterval:
    task, labels, scores = split.task, split.targets[proof.certified], proof.scores[proof.certified]
    if isinstance(task, Regression):
        scale = task.labels.scale
        labels, outputs = scale * labels, scale * scores
        output = ModelOutput(prediction="output", clip=scale * task.clip)
    elif name == "auc":
        outputs, output = scores, ModelOutput(score="output")
    else:
        outputs, output = predicted_classes(scores).astype(np.float64), ModelOutput(prediction="output")
    columns = {"label": labels == 1 if METRICS[name].needs_positive else labels, "output": outputs}
    if split.units is not None:
        columns["unit"] = split.units.of_row[split.rows[proof.certified]]
    options = EvaluationOptions(
        label="label",
        model=output,
        metrics=[name],
        unit="unit" if split.units else None,
        most_rows_per_unit=split.options.most_rows_per_unit,
        held_out=True,
        delta=delta,
        seed=split.seed,
    )
    table = Table(
        "", len(labels), [Column(key, "number", cells.astype(np.float64)) for key, cells in columns.items()]
    )
    return metric_intervals(options, table)[0]
