"""How much each row counts: by its unit's size and, in training only, by its class."""

import numpy as np

from stability_bounds.certification.options import CertifyOptions
from stability_bounds.certification.tasks.classification import Classification
from stability_bounds.certification.tasks.task import Task
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.wording import listed, quoted
from stability_bounds.evaluation.subsets import Units
from stability_bounds.tables.encoding.labels import ClassLabels
from stability_bounds.tables.labels import ExactLabels, exact_labels
from stability_bounds.tables.table import Column, Rows


def unit_weights(units: Units | None, rows: Rows) -> Floats | None:
    return None if units is None else 1 / units.divisors[units.of_row[rows]]


def class_weights(
    options: CertifyOptions, task: Task, target: Column, targets: Real, by_unit: Floats | None
) -> Floats | None:
    """One for each class, and a last for unlisted classes. The largest is 1, so that no gradient grows.

    `targets` are the pilot's.
    """
    if options.class_weight is None or not isinstance(task, Classification):
        return None
    if options.class_weight == "balanced":
        counts = task.counts(targets, by_unit)
        weights = 1 / np.where(counts > 0, counts, counts.max() or 1.0)
    else:
        weights = _stated_weights(options.class_weight, task.labels, target)
    return np.asarray(np.append(weights, weights.min()) / weights.max())


def training_weights(by_unit: Floats | None, by_class: Floats | None, targets: Real) -> Floats | None:
    """With a mean of 1, so that a ridge means what it does without them."""
    if by_unit is None and by_class is None:
        return None
    weights: Real = (1.0 if by_unit is None else by_unit) * (1.0 if by_class is None else by_class[targets])
    return np.asarray(weights / weights.mean())


def _stated_weights(stated: dict[str, float], labels: ClassLabels, target: Column) -> Floats:
    classes, weights = ExactLabels(labels.classes, np.empty(0, np.int64)), np.ones(len(labels.classes))
    named: set[int] = set()
    for label, weight in stated.items():
        position = classes.position(label)
        if position < 0:
            _refuse_unknown(label, labels, target)
            if labels.positive is None:
                continue  # a class that the pilot missed
            position = 0
        if position in named:
            raise InputError(f"the class {quoted(labels.classes[position])} has two weights", "/class_weight")
        named.add(position)
        weights[position] = weight
    return weights


def _refuse_unknown(label: str, labels: ClassLabels, target: Column) -> None:
    """Beside `positive`, the target's only other label may stand for the first class."""
    if labels.threshold is None:
        found = exact_labels(target, "/data/types")
        if found.position(label) >= 0 and (labels.positive is None or len(found.names) <= 2):
            return
    raise InputError(f"{quoted(label)} is not one of the classes, {listed(labels.classes)}", "/class_weight")
