"""Certificates from rows that the model never saw: a hold-out, or the rows that SGD never drew."""

from dataclasses import replace

import numpy as np

from stability_bounds.bounds.baselines.bounded_mean.ratio import Pairs
from stability_bounds.bounds.declaration import Terms
from stability_bounds.certification.methods.split import Mask, Proof, Split
from stability_bounds.certification.options import CertifyMethod
from stability_bounds.certification.tasks.regression import Regression
from stability_bounds.certification.tasks.task import Sample
from stability_bounds.core.algorithms import Descent, Iterate, Sgd
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Floats
from stability_bounds.evaluation.metrics import RowRatio
from stability_bounds.evaluation.subsets import Subset, Units
from stability_bounds.tables.encoding.features import Encoding

EXACT = "Clopper and Pearson's exact binomial bound"
BOUNDED_MEAN = "Gaffke's bound on a bounded mean, as proved by Vlassis and Thomas"

_STEP_SIZES = (0.008, 0.03, 0.12, 0.5, 1.9)  # over the smoothness, so that no run diverges
_LEAST_DRAWN_SHARE = 0.25
_TUNING_SHARE = 0.75
_WORTH_SGD = 0.01


def holdout(split: Split) -> Proof:
    """The pilot's own model, tested on all the other rows."""
    nothing, assumption = ~split.everything(), "The model was trained and chosen without the certified rows."
    return _tested(split, "holdout", split.pilot.encoding, split.pilot.weights, nothing, assumption)


def untouched(split: Split) -> Proof:
    """SGD on the rows after the pilot, tested on those that it never drew."""
    algorithm = split.options.descent or _default_run(split)
    drawn = _drawn_rows(algorithm, len(split.rows), split.seed)
    if drawn.all():
        detail = f"SGD drew all {len(drawn)} rows after the pilot, so none is untouched; take fewer steps"
        raise PreconditionFailed(detail, "/algorithm/steps")
    # Only the drawn rows are encoded, so nothing here can see the others.
    sample, ridge = split.sample(split.clipped, drawn), split.options.ridge or 0.0
    if split.options.descent is None:
        algorithm = _with_best_step(split, algorithm, sample, ridge)
    places = np.maximum(np.cumsum(drawn) - 1, 0)
    weights = split.task.descend(sample, algorithm, ridge, split.centre, split.seed, places)
    assumption = "SGD's draws do not depend on the data, so the rows that it never drew are a test set."
    settings = {"ridge": ridge, "steps": algorithm.schedule.steps, "step_size": algorithm.schedule.largest}
    return replace(_tested(split, "untouched", split.clipped, weights, drawn, assumption), settings=settings)


def _tested(
    split: Split, method: CertifyMethod, encoding: Encoding, weights: Floats, trained: Mask, assumption: str
) -> Proof:
    """A model's bound from the rows that it was not trained on."""
    scores = split.scores(encoding, weights)
    errors = split.task.errors(scores, split.targets)

    def bound(rows: Mask, delta: float) -> Terms:
        if split.units is None:
            return held_out_terms(errors[rows], delta)
        units = Units(split.units.of_row[split.rows], split.units.divisors)
        pairs = Subset(np.flatnonzero(rows), units).pairs(RowRatio(errors, np.ones(len(errors))))
        observed = split.mean(errors, rows)
        return {"observed": observed, "deviation": pairs.upper(delta) - observed}

    return Proof(
        method,
        encoding,
        weights,
        scores,
        trained=trained,
        certified=~trained,
        bound=bound,
        theorem=BOUNDED_MEAN if isinstance(split.task, Regression) or split.units else EXACT,
        assumptions=[assumption],
    )


def more_training_pays(split: Split) -> bool:
    """Whether the pilot is so small that its forecast improves a good deal if SGD trains on further rows."""
    pilot, everyone = split.pilot, split.pilot.size + len(split.rows)
    now, best = pilot.forecast(
        np.array([pilot.size, pilot.best_size(everyone, split.delta)]), everyone, split.delta
    )
    return bool(now - best > _WORTH_SGD)


def held_out_terms(errors: Floats, delta: float) -> Terms:
    """For errors in [0, 1]. Where each is 0 or 1, the bound is Clopper and Pearson's."""
    return {"observed": errors.mean(), "deviation": Pairs.of(errors).upper(delta) - errors.mean()}


def _drawn_rows(algorithm: Descent, count: int, seed: int) -> Mask:
    drawn = np.zeros(count, dtype=bool)
    for batches in algorithm.sampler(count).batches(
        int(algorithm.schedule.steps), np.random.default_rng(seed)
    ):
        drawn[batches] = True
        if drawn.all():
            break
    return drawn


def _default_run(split: Split) -> Sgd:
    """Enough draws to touch as many rows as the pilot's forecast would train on."""
    pilot, count = split.pilot, len(split.rows)
    wanted = (pilot.best_size(pilot.size + count, split.delta) - pilot.size) / count
    steps = int(-count * np.log1p(-max(wanted, _LEAST_DRAWN_SHARE)))
    return Sgd(name="sgd", steps=max(1, min(steps, count - 1)), step_size=1.0, iterate=Iterate.AVERAGED)


def _with_best_step(split: Split, algorithm: Descent, drawn: Sample, ridge: float) -> Descent:
    """Tries step sizes on the drawn rows, which the certificate does not count."""
    cut = max(1, int(_TUNING_SHARE * len(drawn.targets)))
    training, validation = drawn[:cut], drawn[min(cut, len(drawn.targets) - 1) :]
    curvature = (
        split.task.holder(split.norm)[1] if split.task.holder(1.0)[0] == 1 else split.norm**2
    ) + ridge
    runs = [algorithm.model_copy(update={"step_size": size / curvature}) for size in _STEP_SIZES]

    def misfit(run: Descent) -> float:
        weights = split.task.descend(training, run, ridge, split.centre, split.seed)
        return float(split.task.misfit(validation.features @ weights, validation.targets).mean())

    return min(runs, key=misfit)
