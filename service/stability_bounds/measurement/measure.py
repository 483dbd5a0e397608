"""Retrains a learner on replace-one neighbours of a sample, and compares their losses."""

import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from typing import Annotated, Any, Literal

import numpy as np
from joblib import delayed
from pydantic import Field, field_validator

from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats, Model, Natural, Whole
from stability_bounds.core.progress import progress_bar
from stability_bounds.measurement.answer import MeasuredEpoch, MeasuredExample, Measurement
from stability_bounds.measurement.learner import Fit, Learner, Stage, refit
from stability_bounds.measurement.losses import (
    OF_PROBABILITIES,
    LossFunction,
    LossName,
    RowLosses,
    default_loss,
)
from stability_bounds.measurement.parallel import chosen_workers, in_order, on_one_thread
from stability_bounds.measurement.rows import as_array, count, indexable
from stability_bounds.measurement.split import Split

_MOST_SET_ASIDE = 2000  # by default, since every refit scores them all
_INFLUENTIAL = 10
_WORTH_WORKERS_SECONDS = 2.0  # starting processes takes about a second
_ROUNDING = 1e-6  # of the largest loss, which allows for single precision


class MeasureOptions(Model):
    loss: LossName | None = None
    neighbours: Annotated[int, Whole(2)] | Literal["all"] = 100
    set_aside: Annotated[int, Whole(2)] | None = None
    n_jobs: Annotated[int, Field(strict=True)] | None = None
    seed: Natural = 0

    @field_validator("n_jobs")
    @classmethod
    def _is_not_zero(cls, n_jobs: int | None) -> int | None:
        if n_jobs == 0:
            raise ValueError("give a number of workers, or -1 for all cores")
        return n_jobs


def measure(
    given: Any, features: Any, labels: Any, options: MeasureOptions, own_loss: LossFunction | None
) -> Measurement:
    features, labels = indexable(features, "X"), indexable(labels, "y")
    targets = _checked_labels(labels, count(features))
    classes = np.unique(targets)
    split = _split(features, targets, options)
    learner = Learner.of(given, options.seed, classes if options.loss in OF_PROBABILITIES else None)
    chosen = chosen_workers(options.n_jobs)
    tasks = (delayed(refit)(learner, features, labels, *fit) for fit in _fits(split))

    with (
        nullcontext() if chosen else on_one_thread(),
        closing(in_order(tasks, chosen or _worthwhile_workers(learner, features, labels, split))) as results,
        progress_bar(len(split.positions)) as bar,
    ):
        base = next(results)
        loss = own_loss or options.loss or default_loss(learner.classifies, targets, base.stages[-1].outputs)
        losses = RowLosses(loss, targets, classes)
        scored = losses.by_stage(np.concatenate([split.set_aside, split.sample]), base)
        test, training = np.split(scored, [len(split.set_aside)], axis=1)
        _require_repeatable(test, losses.by_stage(split.set_aside, _alike(next(results), base)))
        examples, own_changes, distances = [], [], []
        for neighbour, fit in enumerate(results):
            position = split.positions[neighbour]
            changes = losses.by_stage(np.append(split.set_aside, split.sample[position]), _alike(fit, base))
            changes -= np.column_stack([test, training[:, position]])
            examples.append(_example(split, neighbour, changes[-1]))
            own_changes.append(changes[:, -1].copy())
            distances.append([_distance(*pair) for pair in zip(fit.stages, base.stages, strict=True)])
            bar.update()

    path = [
        MeasuredEpoch(
            epoch=at + 1,
            training_loss=training[at].mean(),
            test_loss=test[at].mean(),
            **_mean("expected_gap", [changes[at] for changes in own_changes]),
            **({} if stage.weights is None else _mean("distance", [each[at] for each in distances])),
        )
        for at, stage in enumerate(base.stages)
    ]
    betas = np.array([example.beta for example in examples])
    ranked = sorted(examples, key=lambda example: (-example.beta, -example.mean_change, example.row))
    return Measurement(
        loss=losses.name,
        seed=options.seed,
        n=len(split.sample),
        set_aside=len(split.set_aside),
        beta_mean=betas.mean(),
        beta_rms=np.sqrt(np.mean(betas**2)),
        beta_max=betas.max(),
        **path[-1].model_dump(exclude={"epoch", "distance", "distance_standard_error"}),
        path=path if base.is_path else [],
        most_influential=[example for example in ranked[:_INFLUENTIAL] if example.beta > 0],
        rows=sorted(examples, key=lambda example: example.row),
    )


def _checked_labels(labels: Any, rows: int) -> Any:
    if hasattr(labels, "tocsr"):
        raise InputError("y cannot be sparse: pass y.toarray()", "/y")
    targets = as_array(labels)
    if len(targets) != rows:
        raise InputError(f"X has {rows} rows, and y has {len(targets)}", "/y")
    if hasattr(labels, "isna"):  # pandas's NA cannot be compared
        missing = np.asarray(labels.isna())
    else:
        missing = (targets != targets) | (
            np.equal(targets, np.array(None)) if targets.dtype == object else False
        )
    if missing.any():
        raise InputError(f"y has no label at row {np.nonzero(missing)[0][0]}: leave such rows out", "/y")
    if targets.dtype == object and len({isinstance(label, str) for label in targets.flat}) > 1:
        raise InputError("y mixes text and numbers: make it one or the other", "/y")
    return targets


def _split(features: Any, targets: Any, options: MeasureOptions) -> Split:
    rows = len(targets)
    set_aside = options.set_aside or min(max(2, rows // 5), _MOST_SET_ASIDE)
    if rows < set_aside + 2:
        raise InputError(
            f"X has {rows} rows, which is too few to set {set_aside} aside and train on 2",
            "/set_aside" if options.set_aside else "/X",
        )
    neighbours = rows if options.neighbours == "all" else options.neighbours
    return Split.of(features, targets, set_aside, neighbours, options.seed)


def _worthwhile_workers(learner: Learner, features: Any, labels: Any, split: Split) -> int:
    """All cores, unless one fit shows that the work would be done before they had started."""
    start = time.perf_counter()
    refit(learner, features, labels, split.sample, split.set_aside, "the sample")
    return -1 if (time.perf_counter() - start) * len(split.positions) > _WORTH_WORKERS_SECONDS else 1


def _fits(split: Split) -> Iterator[tuple[Any, Any, str]]:
    """The rows to train on and to score: for the sample, for the sample again, and for each neighbour."""
    yield split.sample, np.concatenate([split.set_aside, split.sample]), "the sample"
    yield split.sample, split.set_aside, "the sample"
    for neighbour, position in enumerate(split.positions):
        row, replacement = split.sample[position], split.set_aside[split.stand_in(neighbour)]
        trained = split.sample.copy()
        trained[position] = replacement  # in place, so that the same seed draws the same other examples
        yield (
            trained,
            np.append(split.set_aside, row),
            f"the sample with row {replacement} in place of row {row}",
        )


def _require_repeatable(first: Floats, second: Floats) -> None:
    if (difference := np.abs(first - second).max()) > _ROUNDING * np.abs(first).max():
        raise InputError(
            f"two fits on the same rows gave losses that differ by {difference:.3g}, so the learner's randomness "
            "is not held fixed: pass a function of (X, y, seed) that draws every random number from its seed",
            "/learner",
        )


def _alike(fit: Fit, base: Fit) -> Fit:
    """Two fits are compared stage by stage, and weight by weight."""
    if len(fit.stages) != len(base.stages):
        raise InputError(
            f"the learner yielded {len(base.stages)} times on one sample and {len(fit.stages)} on another: "
            "train for a fixed number of epochs, or go on yielding the last predictor after stopping",
            "/learner",
        )
    if any(
        np.shape(one.weights) != np.shape(other.weights)
        for one, other in zip(fit.stages, base.stages, strict=True)
    ):
        raise InputError("the learner yielded different numbers of weights on two samples", "/learner")
    return fit


def _distance(first: Stage, second: Stage) -> float:
    return 0.0 if first.weights is None else float(np.linalg.norm(first.weights - second.weights))


def _mean(name: str, values: list[float]) -> dict[str, Any]:
    return {name: np.mean(values), f"{name}_standard_error": np.std(values, ddof=1) / np.sqrt(len(values))}


def _example(split: Split, neighbour: int, changes: Floats) -> MeasuredExample:
    """From the changes in loss at the rows that are set aside, and then at the replaced row."""
    stand_in = split.stand_in(neighbour)
    return MeasuredExample(
        row=int(split.sample[split.positions[neighbour]]),
        replacement=int(split.set_aside[stand_in]),
        beta=np.abs(changes).max(),
        mean_change=np.abs(np.delete(changes[:-1], stand_in)).mean(),
        loss_change=changes[-1],
    )
