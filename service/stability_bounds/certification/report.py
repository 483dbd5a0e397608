"""Turns a method's proof into the certificate that users read."""

from collections.abc import Iterator, Sequence

import numpy as np

from stability_bounds.certification.methods.held_out import holdout
from stability_bounds.certification.methods.split import Proof, Split, total
from stability_bounds.certification.metrics import held_out_metrics
from stability_bounds.certification.notes import CertificateNote, on_majority
from stability_bounds.certification.outcome import (
    Certificate,
    ClassBound,
    PilotComparison,
    RowCounts,
    UnitCounts,
)
from stability_bounds.certification.row_weights import unit_weights
from stability_bounds.certification.tasks.classification import Classification, TwoClasses, predicted_classes
from stability_bounds.certification.tasks.regression import Regression, loss_name
from stability_bounds.core.model import Floats
from stability_bounds.core.wording import confidence, listed, quoted, rounded_down, rounded_up
from stability_bounds.evaluation.findings import MetricInterval
from stability_bounds.evaluation.metrics import METRICS

_RARE = 1 / 3

INDEPENDENT_ROWS = (
    "The rows are independent draws from the distribution that the model will meet. The service cannot "
    "check this; time series, several rows for one customer, and copied rows break it."
)
_INDEPENDENT_UNITS = (
    "The units are independent draws from the distribution that the model will meet, which the service cannot "
    "check. Rows within a unit may be alike."
)
_UNSEEN_RESULTS = "The request, with its seed, was not chosen after seeing results on this table."


def certificate(
    split: Split, proof: Proof, table_rows: int, missing_labels: str | None, caveat: str
) -> Certificate:
    """`missing_labels` says how the labels that are missing were written, and `caveat` ends the statement."""
    task, pilot = split.task, split.pilot
    errors = task.errors(proof.scores, split.targets)
    terms = proof.bound(proof.certified, split.delta)
    bound = min(total(terms), 1.0)
    majority = _majority_error(split)
    options, classes = split.options, None
    others_delta = (options.delta - split.delta) / (2 if options.per_class and options.metrics else 1)
    metrics = held_out_metrics(split, proof, others_delta)
    if isinstance(task, Classification) and split.options.per_class:
        share = others_delta / len(names := task.labels.classes)
        classes = [_class_bound(split, proof, errors, at, name, share) for at, name in enumerate(names)]
    unlabelled = table_rows - len(pilot.rows) - len(split.rows)
    statement = _statement(split, proof, task.unit * bound, _population(split, unlabelled > 0), metrics)
    if unlabelled:
        statement += f" It does not cover rows without one, which were {unlabelled} of the {table_rows}: {missing_labels}."
    both = proof.trained & proof.certified
    clip = {"clip": task.clip * task.labels.scale} if isinstance(task, Regression) else {}
    return Certificate(
        method=proof.method,
        task=task.labels.task,
        error_bound=task.unit * bound,
        delta=split.options.delta,
        metric=("squared_error" if task.power == 2 else "absolute_error")
        if isinstance(task, Regression)
        else "error",
        statement=statement + caveat,
        terms={name: task.unit * term for name, term in terms.items()},
        theorem=proof.theorem,
        assumptions=[
            _INDEPENDENT_UNITS if split.units else INDEPENDENT_ROWS,
            _UNSEEN_RESULTS,
            *_stated(split),
            *proof.assumptions,
        ],
        randomised=proof.weight_noise is not None,
        loss_bound=task.unit,
        vacuous=bound >= 1,
        training_error=task.unit
        * (errors[proof.trained].mean() if proof.trained.any() else pilot.training_error),
        observed_error=task.unit * split.mean(errors, proof.certified),
        majority_error=task.unit * majority,
        beats_majority=bound < majority,
        rows=RowCounts(
            total=table_rows,
            unlabelled=unlabelled,
            pilot=len(pilot.rows),
            trained=int(proof.trained.sum()),
            certified=int(proof.certified.sum()),
            trained_and_certified=int(both.sum()),
        ),
        units=split.units and UnitCounts(pilot=pilot.size, certified=len(split.units.divisors) - pilot.size),
        classes=classes,
        metrics=metrics or None,
        settings={**proof.settings, **clip, "features": proof.encoding.width},
        pilot_model=_pilot_comparison(split, proof) if both.any() else None,
    )


def on_certificate(found: Certificate) -> Iterator[CertificateNote]:
    yield from on_majority(found.error_bound, found.majority_error, classifies=found.task == "classification")
    if found.randomised:
        detail = (
            "PAC-Bayes covers a randomised model, which adds fresh noise to the weights for each prediction. "
            "It does not cover the weights alone, which training_error and observed_error describe."
        )
        yield CertificateNote(kind="randomised", detail=detail)


def on_missed_class(split: Split, proof: Proof) -> Iterator[CertificateNote]:
    """A low error rate can hide a rare class that the model mostly misses."""
    if not isinstance(task := split.task, TwoClasses) or split.options.class_weight:
        return
    rarer = int(task.counts(split.targets, None).argmin())
    members = proof.certified & (split.targets == rarer)
    is_rare = 0 < members.sum() < _RARE * proof.certified.sum()
    if is_rare and (found := 1 - split.mean(task.errors(proof.scores, split.targets), members)) < 0.5:
        detail = (
            f"The model finds only {found:.0%} of the certified rows of the rare class "
            f"{quoted(task.labels.classes[rarer])}. `class_weight=balanced` finds more of them, at the price of "
            "more false alarms. `per_class` bounds each class's error, and `metrics` bounds recall and precision."
        )
        yield CertificateNote(kind="missed_class", detail=detail)


def _stated(split: Split) -> Iterator[str]:
    if split.options.repeats_are_independent:
        yield "Rows that agree in every column are separate cases, as the request states."
    if most := split.options.most_rows_per_unit:
        yield f"No unit can ever have more than {most} rows."


def _population(split: Split, has_unlabelled: bool) -> str:
    if split.units is None:
        return "new rows that have a label" if has_unlabelled else "new rows"
    each = "row" if split.options.most_rows_per_unit else "unit"
    return f"{'the labelled rows of ' * has_unlabelled}new units, each {each} counting equally,"


def _statement(
    split: Split, proof: Proof, bound: float, population: str, metrics: Sequence[MetricInterval]
) -> str:
    task, subject = split.task, "error rate"
    if isinstance(task, Regression):
        subject = loss_name(task.clip * task.labels.scale, task.power)
    model = "this model" if proof.weight_noise is None else "the randomised model, not of its mean weights,"
    classes = ", and each class's is at most its own bound" if split.options.per_class else ""
    intervals = "".join(
        f", and {one.subject()} is between {rounded_down(one.lower)} and {rounded_up(one.upper)}"
        for one in metrics
    )
    positive = ""
    if isinstance(task, Classification) and any(METRICS[one.metric].needs_positive for one in metrics):
        positive = f" The positive class is {listed(task.labels.classes[1:])}."
    return (
        f"With probability at least {confidence(split.options.delta)} over the table's {'units' if split.units else 'rows'}, "
        f"the {subject} of {model} on {population} is at most {rounded_up(bound)}{classes}{intervals}.{positive}"
    )


def _majority_error(split: Split) -> float:
    targets = np.concatenate([split.pilot.targets, split.targets])
    by_unit = unit_weights(split.units, np.concatenate([split.pilot.rows, split.rows]))
    if isinstance(split.task, Classification):
        errors = targets != split.task.counts(targets, by_unit).argmax()
    else:
        errors = split.task.errors(np.zeros(len(targets)), targets)
    return float(np.average(errors, weights=by_unit))


def _class_bound(
    split: Split, proof: Proof, errors: Floats, position: int, label: str, delta: float
) -> ClassBound:
    """Given all the labels, a class's rows are i.i.d. from that class, so the same bound applies to them."""
    rows = proof.certified & (split.targets == position)
    if not rows.any():
        return ClassBound(label=label, rows=0, error_bound=1.0)
    bound = min(total(proof.bound(rows, delta)), 1.0)
    return ClassBound(
        label=label, rows=int(rows.sum()), observed_error=split.mean(errors, rows), error_bound=bound
    )


def _pilot_comparison(split: Split, proof: Proof) -> PilotComparison:
    own = holdout(split)
    changed = None
    if isinstance(split.task, Classification):
        changed = int(np.count_nonzero(predicted_classes(own.scores) != predicted_classes(proof.scores)))
    bound = split.task.unit * total(own.bound(own.certified, split.delta))
    return PilotComparison(holdout_bound=bound, changed_predictions=changed)
