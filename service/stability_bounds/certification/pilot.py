"""The pilot: the first of the shuffled rows, on which everything is fitted and chosen.

It grows only by what its own rows show, so the rows after it stay i.i.d. and independent of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stability_bounds.bounds.baselines.held_out import clopper_pearson
from stability_bounds.certification.options import CertifyOptions
from stability_bounds.certification.row_weights import class_weights, training_weights, unit_weights
from stability_bounds.certification.shuffled import Shuffled, without_columns
from stability_bounds.certification.tasks.classification import ManyClasses, TwoClasses
from stability_bounds.certification.tasks.regression import Regression
from stability_bounds.certification.tasks.task import Task
from stability_bounds.certification.tuning import Tuner
from stability_bounds.core.errors import InputError, LimitExceeded, PreconditionFailed
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.wording import quoted
from stability_bounds.tables.encoding.features import Encoding, fit_encoding, row_norms
from stability_bounds.tables.encoding.labels import ClassLabels, NumberLabels, fit_labels
from stability_bounds.tables.table import Column, Rows

MOST_WEIGHTS = 20_000_000
_FEWEST_ROWS = 2
_LARGEST_SHARE = 0.8
_EXCESS_SHARE = 0.8  # of the gap between validation and training error, what more rows can remove
_NEGLIGIBLE = 0.0004
_CLIP_QUANTILE = 0.95


@dataclass(frozen=True)
class Pilot:
    size: int
    """How many of the shuffled rows, or units, it takes."""
    rows: Rows
    """Its rows that have a label."""
    task: Task
    encoding: Encoding
    weights: Floats
    targets: Real
    norms: Floats
    held_out_scores: Floats
    """The first rows' scores, each from a model that was trained without that row."""
    training_error: float
    error: float
    """Cross-validated."""
    excess: float
    """An estimate of how much of `error` comes from having too few rows."""
    identifiers: dict[str, str]
    """The columns that were left out because they number the rows, each with the evidence."""
    class_weights: Floats | None

    def forecast(self, trained: Real, total: int, delta: float) -> Real:
        """The hold-out bound to expect if this many of the `total` rows were trained on."""
        error, tested = self.error - self.excess * (1 - self.size / trained), total - trained
        with np.errstate(all="ignore"):
            return clopper_pearson(error * tested, np.asarray(tested, dtype=np.float64), np.float64(delta))

    def best_size(self, total: int, delta: float) -> int:
        """The fewest training rows whose forecast is about as good as any."""
        sizes = np.linspace(self.size, max(self.size, _LARGEST_SHARE * total), 80).astype(int)
        forecasts = self.forecast(sizes, total, delta)
        return int(sizes[np.argmax(forecasts <= forecasts.min() + _NEGLIGIBLE)])


def first_size(options: CertifyOptions, table: Shuffled) -> int:
    """A share that falls as the table grows, and that doubles while it holds only one class."""
    total = table.size
    share = options.pilot_fraction or min(0.45, 1.5 * total**-0.25)
    size = min(max(round(share * total), _FEWEST_ROWS), total - 1)
    while options.pilot_fraction is None and size < int(_LARGEST_SHARE * total):
        labels = fit_labels(options.data, table.target, table.first(size))
        if isinstance(labels, NumberLabels) or len(labels.classes) > 1:
            break
        size = min(2 * size, int(_LARGEST_SHARE * total))
    return size


def fit_pilot(options: CertifyOptions, table: Shuffled, delta: float, heartbeat: Callable[[], None]) -> Pilot:
    size, total = first_size(options, table), table.size
    # Where the other rows do the learning, a larger pilot would only take rows from them.
    if options.pilot_fraction is None and options.centre != "zero" and options.method != "untouched":
        size = _fit(options, table, size, heartbeat, thorough=False).best_size(total, delta)
    return _fit(options, table, size, heartbeat, thorough=True)


def choose_task(
    options: CertifyOptions, target: Column, rows: Rows, heartbeat: Callable[[], None]
) -> tuple[Task, Rows]:
    """The task, and which of `rows` have a label for it."""
    labels = fit_labels(options.data, target, rows)
    rows = rows[labels.usable(target, rows)]
    if len(rows) < _FEWEST_ROWS:
        raise PreconditionFailed(f"the pilot has only {len(rows)} usable labels", "/data/target")
    if isinstance(labels, ClassLabels):
        _refuse_options(options, ("metric", "clip"), "classification")
        return _classification(options.loss or Loss(name="logistic"), labels, heartbeat), rows
    _refuse_options(options, ("per_class", "margin", "class_weight"), "regression")
    sizes, squared = np.abs(labels.encode(target, rows)), options.metric == "squared"
    clip = float(np.quantile(sizes, _CLIP_QUANTILE) or sizes.max() or 1.0)
    clip = clip if options.clip is None else options.clip / labels.scale
    if not 1e-12 <= clip <= 1e12:
        raise InputError(
            f"`clip` is {clip:.3g} standard deviations of the target, not 1e-12 to 1e12", "/clip"
        )
    loss = options.loss or Loss(name="huber", knee=2.0 if squared else 0.5)
    return Regression(labels, loss, heartbeat, clip, 1 + squared, float(sizes.max()) or 1.0), rows


def _classification(loss: Loss, labels: ClassLabels, heartbeat: Callable[[], None]) -> Task:
    count = len(labels.classes)
    if count == 1:
        detail = (
            f"the pilot's rows all have the label {quoted(labels.classes[0])} in {quoted(labels.column)}, so there is nothing "
            "to learn. Check `data.target` or, if another class is very rare, list both in `data.classes`"
        )
        raise PreconditionFailed(detail, "/data/target")
    if count > 2 and loss.name != "logistic":
        raise InputError(
            f"the target has {count} classes, and only the logistic loss takes more than two", "/loss/name"
        )
    return (TwoClasses if count == 2 else ManyClasses)(labels, loss, heartbeat)


def _refuse_options(options: CertifyOptions, names: Sequence[str], task: str) -> None:
    reason = f"does not apply, since the task is {task}; `data.task` sets the task"
    for name in names:
        if getattr(options, name):
            raise InputError(f"`{name}` {reason}", f"/{name}")
    if options.loss and options.loss.family.classifies != (task == "classification"):
        raise InputError(f"the {options.loss.name} loss {reason}", "/loss/name")


def _fit(
    options: CertifyOptions, table: Shuffled, size: int, heartbeat: Callable[[], None], *, thorough: bool
) -> Pilot:
    task, rows = choose_task(options, table.target, table.first(size), heartbeat)
    is_last_training = options.method in ("auto", "holdout")
    held_rows = len(table.first(size)) if is_last_training else len(table.rows)
    identifiers = table.identifiers(task.labels, rows)
    inputs = without_columns(table.inputs, identifiers)
    scores = len(task.labels.classes) if isinstance(task, ManyClasses) else 1
    encoding = fit_encoding(inputs, rows, options.piecewise, held_rows, scores, keep_sparse=True)
    if encoding.width * scores > MOST_WEIGHTS:
        detail = f"{encoding.width} features times {scores} classes is past the limit"
        raise LimitExceeded(f"{detail} of {MOST_WEIGHTS} weights", "/data/target")
    features, targets = encoding.apply(table.inputs, rows), task.targets(table.target, rows)
    norms = row_norms(features)
    by_unit, unit_edges = unit_weights(table.units, rows), table.unit_edges(rows)
    by_class = class_weights(options, task, table.target, targets, by_unit)
    sample = task.sample(features, targets, training_weights(by_unit, by_class, targets))
    ridge = options.ridge if is_last_training else None
    tuner = Tuner(task, encoding, sample, unit_edges, is_exact=ridge is not None)
    tuned = tuner.blended() if thorough and ridge is None else tuner.plain(ridge)
    checked = slice(len(tuned.held_out_scores))
    shares = sample.weighted(np.ones(len(tuned.held_out_scores)))
    error = float(np.average(task.errors(tuned.held_out_scores, targets[checked]), weights=shares))
    trained = task.errors(features @ tuned.weights, targets)
    excess = _EXCESS_SHARE * max(error - float(np.average(trained[checked], weights=shares)), 0.0)
    return Pilot(
        size,
        rows,
        task,
        encoding,
        tuned.weights,
        targets,
        norms,
        tuned.held_out_scores,
        float(np.average(trained, weights=by_unit)),
        error,
        excess,
        identifiers,
        by_class,
    )
