"""A test-set certificate for any model, from its predictions on held-out rows."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from stability_bounds.bounds.answer import rounded_up
from stability_bounds.certification.existing.answer import ExistingCertificate, statement
from stability_bounds.certification.methods.held_out import BOUNDED_MEAN, EXACT, held_out_terms
from stability_bounds.certification.methods.split import total
from stability_bounds.certification.notes import CertificateNote, on_majority, some
from stability_bounds.certification.options import CertificateDelta, Clip, Metric
from stability_bounds.certification.outcome import ClassBound
from stability_bounds.certification.report import INDEPENDENT_ROWS, class_bounds, delta_for_all
from stability_bounds.certification.tasks.regression import clipped_loss, loss_name
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import Flag, Model
from stability_bounds.evaluation.cells import Cells
from stability_bounds.tables.encoding.source import MOST_CLASSES, LabelValue
from stability_bounds.tables.labels import ExactLabels, match_labels
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.source import load_table
from stability_bounds.tables.values import spell

_BLANK = "(blank)"
_NEEDS_NUMBERS = "With clip it is regression, which needs numbers"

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

    @model_validator(mode="after")
    def _fields_belong_together(self) -> Self:
        if len(self.predictions) != len(self.labels):
            raise ValueError(f"there are {len(self.predictions)} predictions and {len(self.labels)} labels")
        if self.metric is not None and self.clip is None:
            raise ValueError("metric belongs to regression, which needs clip")
        if self.classes is not None and self.clip is not None:
            raise ValueError("clip makes it regression, which has no classes")
        return self


class PredictionsCertificate(ExistingCertificate):
    observed_error: float
    classes: list[ClassBound] | None = None


def certify_predictions(request: HeldOutPredictions) -> PredictionsCertificate:
    delta = delta_for_all(request.delta, request.classes is not None)
    classes, notes = None, list[CertificateNote]()
    predictions, labels = (_cells(request, field) for field in ("predictions", "labels"))
    if request.clip is None:
        for cells in (predictions, labels):
            remedy = "Send classes, not probabilities, or give clip for regression"
            is_text = cells.column.type == "category"
            cells.refuse(cells.fractions & (not is_text), "a fraction", remedy)
        names, true, (predicted,) = match_labels(labels.column, [predictions.column], "/labels")
        errors, majority = (predicted != true).astype(np.float64), 1 - np.bincount(true).max() / len(true)
        unit, subject = 1.0, "error rate"
        notes += _on_unmatched(names[true.max() + 1 :])
        if request.classes is not None:
            known = ExactLabels(names, true)
            positions = [known.position(label) for label in request.classes]
            wanted = {
                names[at] if at >= 0 else spell(label): at
                for label, at in zip(request.classes, positions, strict=True)
            }
            classes = class_bounds(
                list(wanted),
                (true == at for at in wanted.values()),
                errors,
                lambda rows, share: held_out_terms(errors[rows], share),
                request.delta - delta,
            )
    else:
        power, values = 1 + (request.metric == "squared"), labels.numbers(_NEEDS_NUMBERS)
        errors = clipped_loss(predictions.numbers(_NEEDS_NUMBERS), values, request.clip, power)
        majority = clipped_loss(np.quantile(values, 0.5, method="lower"), values, request.clip, power).mean()
        unit, subject = request.clip**power, loss_name(request.clip, power)
    terms = held_out_terms(errors, delta)
    bound = min(total(terms), 1.0)
    claim = f"the {subject} of the model on new rows is at most {rounded_up(unit * bound)}"
    return PredictionsCertificate(
        error_bound=unit * bound,
        guarantee="high_probability" if request.held_out else "estimate",
        delta=request.delta,
        statement=statement(claim, request.delta, None if request.held_out else "held_out"),
        terms={name: unit * term for name, term in terms.items()},
        vacuous=bound >= 1,
        theorem=EXACT if request.clip is None else BOUNDED_MEAN,
        assumptions=[INDEPENDENT_ROWS, "The model was trained and chosen without these rows."],
        rows=len(errors),
        observed_error=unit * errors.mean(),
        majority_error=unit * majority,
        beats_majority=bound < majority,
        classes=classes,
        notes=[*notes, *on_majority(unit * bound, unit * majority, classifies=request.clip is None)],
    )


def _cells(request: HeldOutPredictions, field: str) -> Cells:
    # Blank text would be read as a missing cell, and here it is an answer like any other.
    values = [
        _BLANK if isinstance(value, str) and not value.strip() else value for value in getattr(request, field)
    ]
    (column,) = load_table({field: values}, ReadOptions(missing=[])).columns
    return Cells(column, f"/{field}", is_listed=True)


def _on_unmatched(unmatched: list[str]) -> Iterator[CertificateNote]:
    if unmatched:
        detail = f"No row has the label {some(unmatched)}, so those predictions all count as errors."
        yield CertificateNote(kind="unlisted_classes", detail=detail)
