"""A test-set certificate for any model: one side of an evaluation of its predictions on held-out rows."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from stability_bounds.certification.existing.answer import ExistingCertificate, statement
from stability_bounds.certification.methods.held_out import BOUNDED_MEAN, EXACT
from stability_bounds.certification.notes import CertificateNote, on_majority
from stability_bounds.certification.options import CertificateDelta, Clip, Metric
from stability_bounds.certification.outcome import ClassBound
from stability_bounds.certification.report import INDEPENDENT_ROWS
from stability_bounds.certification.tasks.regression import loss_name
from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import Flag, Model
from stability_bounds.core.validation import validated
from stability_bounds.core.wording import rounded_up
from stability_bounds.evaluation.cells import RefusedCell
from stability_bounds.evaluation.checks import check_rows
from stability_bounds.evaluation.intervals import metric_of
from stability_bounds.evaluation.model_output import ModelOutput
from stability_bounds.evaluation.quantities import MetricOfModels
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.evaluation.sample import Sample
from stability_bounds.evaluation.selection import select_rows
from stability_bounds.evaluation.subsets import Grouping, listed_groups
from stability_bounds.tables.encoding.source import MOST_CLASSES, LabelValue
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.source import load_table

_BLANK = "(blank)"
_POINTERS = {"/label": "/labels", "/model/prediction": "/predictions"}

Values = Annotated[list[LabelValue], Field(min_length=1, max_length=LIST_LENGTH, fail_fast=True)]


class HeldOutPredictions(Model):
    """Any model's predictions, a neural network's included, beside the true labels."""

    model_config = {
        "json_schema_extra": {
            "examples": [
                {
                    "predictions": ["cat", "dog", "dog", "cat"],
                    "labels": ["cat", "dog", "cat", "cat"],
                    "held_out": True,
                }
            ]
        }
    }

    predictions: Values
    labels: Values
    held_out: Flag = False
    """States that the model, its preprocessing and `clip` were fixed without these rows. Without it the answer
    is an estimate."""
    delta: CertificateDelta = 0.05
    clip: Clip | None = None
    """Makes it regression, with the loss min(|error|, clip)."""
    metric: Metric | None = None
    """For regression: that loss, which is the default, or its square."""
    classes: Annotated[list[LabelValue], Field(min_length=1, max_length=MOST_CLASSES)] | None = None
    """Also bounds the error on each of these classes. They share half of delta."""
    repeats_are_independent: Flag = False
    """States that rows which look like copies are separate cases."""

    @model_validator(mode="after")
    def _fields_belong_together(self) -> Self:
        if len(self.predictions) != len(self.labels):
            raise ValueError(f"there are {len(self.predictions)} predictions and {len(self.labels)} labels")
        if self.metric is not None and self.clip is None:
            raise ValueError("`metric` belongs to regression, which needs `clip`")
        if self.classes is not None and self.clip is not None:
            raise ValueError("`clip` makes it regression, which has no `classes`")
        return self


class PredictionsCertificate(ExistingCertificate):
    observed_error: float
    classes: list[ClassBound] | None = None


def certify_predictions(request: HeldOutPredictions) -> PredictionsCertificate:
    sample, classifies = _sample(request), request.clip is None
    metric = metric_of(sample, sample.options.reported_metrics[0], ["model"])
    delta = request.delta if request.classes is None else request.delta / 2
    statistic = metric.on(sample.whole)
    bound, observed, majority = (
        statistic.upper(delta),
        statistic.observed or 0.0,
        _majority_error(sample, metric),
    )
    subject = (
        "error rate" if request.clip is None else loss_name(request.clip, 1 + (request.metric == "squared"))
    )
    claim = f"the {subject} of the model on new rows is at most {rounded_up(bound)}"
    # The evaluation's only notes here are on labels and predictions that do not match.
    notes = [CertificateNote(kind="unlisted_classes", detail=note.detail) for note in sample.notes]
    return PredictionsCertificate(
        error_bound=bound,
        guarantee="high_probability" if request.held_out else "estimate",
        delta=request.delta,
        statement=statement(claim, request.delta, None if request.held_out else "held_out"),
        terms={"observed": observed, "deviation": bound - observed},
        vacuous=bound >= metric.scale,
        theorem=EXACT if classifies else BOUNDED_MEAN,
        assumptions=[INDEPENDENT_ROWS, "The model was trained and chosen without these rows."],
        rows=statistic.rows,
        observed_error=observed,
        majority_error=majority,
        beats_majority=bound < majority,
        classes=None if request.classes is None else _class_bounds(request, sample, metric, delta),
        notes=[*notes, *on_majority(bound, majority, classifies=classifies)],
    )


def _sample(request: HeldOutPredictions) -> Sample:
    # Blank text would be read as a missing cell, and here it is an answer like any other.
    columns = {
        field: [
            _BLANK if isinstance(one, str) and not one.strip() else one for one in getattr(request, field)
        ]
        for field in ("predictions", "labels")
    }
    options = {
        "label": "labels",
        "model": ModelOutput.model_construct(
            prediction="predictions", clip=request.clip
        ),  # whose range is wider
        "metrics": ["error" if request.clip is None else f"{request.metric or 'absolute'}_error"],
        "repeats_are_independent": request.repeats_are_independent,
    }
    try:
        selection = select_rows(
            validated(EvaluationOptions, options), load_table(columns, ReadOptions(missing=[]))
        )
        check_rows(selection)
        return Sample(selection)
    except InputError as refusal:
        cell = f"/{refusal.index}" if isinstance(refusal, RefusedCell) else ""
        refusal.pointer = _POINTERS.get(refusal.pointer or "", refusal.pointer or "") + cell
        raise


def _majority_error(sample: Sample, metric: MetricOfModels) -> float:
    """Of always predicting the commonest label or, for regression, the median."""
    outputs = sample.outputs["model"]
    if outputs.labels is not None:
        return float(1 - np.bincount(outputs.labels).max() / len(outputs.labels))
    labels = sample.selection.cells("labels", "/labels").numbers()
    with np.errstate(over="ignore"):
        constant = replace(outputs, values=np.abs(labels - np.quantile(labels, 0.5, method="lower")))
    return replace(metric, models=[constant]).on(sample.whole).observed or 0.0


def _class_bounds(
    request: HeldOutPredictions, sample: Sample, metric: MetricOfModels, delta: float
) -> list[ClassBound]:
    """Given all the labels, a class's rows are independent draws from that class."""
    found = sample.selection.cells("labels", "/labels").groups()
    classes = Grouping("labels", listed_groups(found, request.classes or []), is_listed=True)
    statistics = [metric.on(rows) for rows in sample.whole.split(classes)]
    return [
        ClassBound(
            label=label,
            rows=one.rows,
            observed_error=one.observed,
            error_bound=one.upper(delta / len(statistics)),
        )
        for label, one in zip(classes.groups.names, statistics, strict=True)
    ]
