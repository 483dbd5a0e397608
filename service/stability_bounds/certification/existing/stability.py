"""An existing model's bound by the stability of the exact minimiser, and by its distance from that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from stability_bounds.bounds.answer import Answer
from stability_bounds.bounds.claims import Guarantee
from stability_bounds.bounds.paper.strongly_convex import StronglyConvexExcessRisk
from stability_bounds.bounds.sharp.fast import SharpStronglyConvexExcessRisk
from stability_bounds.bounds.sharp.minimisers import ApproximateMinimiserGap
from stability_bounds.certification.derived_inputs import evaluate_at
from stability_bounds.certification.existing.answer import statement
from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.certification.existing.rows import TrainingRows
from stability_bounds.certification.options import LARGEST_SCALE, SMALLEST_SCALE
from stability_bounds.certification.tasks.classification import ManyClasses, TwoClasses
from stability_bounds.certification.tasks.regression import Regression
from stability_bounds.certification.tasks.task import Sample, Task
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.wording import rounded_up
from stability_bounds.tables.encoding.features import Features, row_norms
from stability_bounds.tables.encoding.labels import ClassLabels, NumberLabels
from stability_bounds.training.erm.minimiser import shortfall

_ROUNDING = 1 + 1e-6  # rows that were normalised in float32 overshoot by about this


@dataclass(frozen=True)
class StableBound:
    terms: dict[str, float]
    """For a loss in [0, 1]."""
    ridge: float
    distance: float
    excess_risks: dict[str, Answer]


def by_stability(request: ExistingLinearModel, rows: TrainingRows, delta: float) -> StableBound:
    """An intercept is the weight of a constant feature 1, which the ridge penalises too."""
    assert request.feature_norm is not None
    features, targets, count = rows.features, rows.targets, len(rows.targets)
    _check_bounds(request, request.feature_norm, features, targets)
    weights, norm = np.array(request.weight_lines).T, request.feature_norm * _ROUNDING
    if request.intercept is not None:
        features = _with_constant(features)
        weights, norm = np.vstack([weights, np.ravel(request.intercept)]), float(np.hypot(norm, 1.0))
    loss = request.training_loss.model_copy(update={"ridge": _ridge(request, count)})
    task, margin = _task(request), request.margin or 1.0

    with np.errstate(all="ignore"):
        global_lipschitz = task.gradient_bound(norm, np.inf)
    lipschitz = global_lipschitz
    label_bound = 1.0 if request.classifies else request.label_bound
    if label_bound is not None and not isinstance(task, ManyClasses):
        # The minimiser's squared norm is at most the loss at 0 over the ridge, so only that ball matters.
        at_zero = loss.extent(0.0, norm, label_bound).loss
        lipschitz = task.gradient_bound(norm, np.sqrt(at_zero / loss.ridge))
    excess_risks = {}
    if isinstance(task, ManyClasses):
        near = task.train(Sample(features, targets), loss.ridge, np.zeros_like(weights))
        distance = float(np.linalg.norm(weights - near.weights)) + near.distance
    else:
        weights = weights[:, 0]
        distance, error = shortfall(
            loss, features, 2.0 * targets - 1 if request.classifies else targets, weights
        )
        if global_lipschitz < np.inf:
            excess_risks = _excess_risks(request, loss, count, norm, global_lipschitz, error)
    gap = evaluate_at(
        ApproximateMinimiserGap,
        n=count,
        delta=delta,
        loss_bound=1.0,
        lipschitz=lipschitz,
        evaluated_lipschitz=task.surrogate_lipschitz(norm, margin),
        strong_convexity=loss.ridge,
        gradient_norm=loss.ridge * distance,  # the result uses it only as distance times ridge
    )
    surrogate = float(task.surrogate(features @ weights, targets, margin).mean())
    return StableBound({"surrogate_loss": surrogate, **gap.terms}, loss.ridge, distance, excess_risks)


def _with_constant(features: Features) -> Features:
    ones = np.ones((features.shape[0], 1))
    if isinstance(features, np.ndarray):
        return np.hstack([features, ones])
    return sparse.hstack([features, sparse.csr_array(ones)], "csr")


def _check_bounds(request: ExistingLinearModel, norm: float, features: Features, labels: Floats) -> None:
    norms = row_norms(features)
    if norms.max() > norm * _ROUNDING:
        detail = (
            f"row {norms.argmax()} has norm {norms.max():.6g}, above `feature_norm` = {norm:g}. "
            "Clip or normalise each row before training; the largest observed norm is not a bound"
        )
        raise PreconditionFailed(detail, "/feature_norm")
    if request.label_bound is not None and np.abs(labels).max() > request.label_bound:
        detail = f"a label has size {np.abs(labels).max():.6g}, above `label_bound` = {request.label_bound:g}"
        raise PreconditionFailed(detail, "/label_bound")


def _ridge(request: ExistingLinearModel, count: int) -> float:
    estimator = request.estimator
    ridge = request.training_loss.ridge if estimator is None else float(estimator.ridge(count))
    if not SMALLEST_SCALE <= ridge <= LARGEST_SCALE:
        detail = f"the ridge is {ridge:g}, and must be from {SMALLEST_SCALE:g} to {LARGEST_SCALE:g}"
        raise InputError(detail, "/loss/ridge" if estimator is None else "/scikit_learn")
    return ridge


def _task(request: ExistingLinearModel) -> Task:
    if request.clip is None:
        kind = TwoClasses if len(request.weight_lines) == 1 else ManyClasses
        return kind(ClassLabels(column="", classes=[]), request.training_loss, lambda: None)
    labels, power = NumberLabels(column="", centre=0.0, scale=1.0), 1 + (request.metric == "squared")
    return Regression(
        labels, request.training_loss, lambda: None, request.clip, power, request.label_bound or 0.0
    )


def _excess_risks(
    request: ExistingLinearModel, loss: Loss, count: int, norm: float, lipschitz: float, error: float
) -> dict[str, Answer]:
    exponent, constant = loss.holder(norm)
    inputs: dict[str, Any] = {
        "n": count,
        "delta": request.delta,
        "lipschitz": lipschitz,
        "strong_convexity": loss.ridge,
        "holder_exponent": exponent,
        "smoothness": float(constant),
        "optimization_error": error,
    }
    answers = {
        "excess_risk": evaluate_at(StronglyConvexExcessRisk, **inputs),
        "sharp_excess_risk": evaluate_at(SharpStronglyConvexExcessRisk, **inputs),
    }
    if request.fixed_in_advance:
        return answers
    return {name: _as_estimate(answer, request.delta) for name, answer in answers.items()}


def _as_estimate(answer: Answer, delta: float) -> Answer:
    claim = f"{StronglyConvexExcessRisk.bounds} is at most {rounded_up(answer.value or 0.0)}"
    return answer.model_copy(
        update={"guarantee": Guarantee.ESTIMATE, "statement": statement(claim, delta, "fixed_in_advance")}
    )
