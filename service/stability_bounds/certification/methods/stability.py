"""A certificate from algorithmic stability, for which the certified rows are also trained on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from stability_bounds.advice.distances import example_distances
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.facts.radius import descent_radius
from stability_bounds.advice.setup import Setup
from stability_bounds.bounds.declaration import Terms
from stability_bounds.bounds.holder import Constants
from stability_bounds.bounds.sharp.gaps import best_gap, relative_risk
from stability_bounds.bounds.sharp.minimisers import minimiser_distance
from stability_bounds.certification.methods.margins import (
    best_margin,
    candidate_margins,
    margin_settings,
    pilot_ramp,
    sharp_margin,
)
from stability_bounds.certification.methods.split import Mask, Proof, Split, total
from stability_bounds.certification.tasks.classification import TwoClasses
from stability_bounds.core.algorithms import Descent
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.losses import Extent
from stability_bounds.core.model import Floats

# The default beta, over sqrt(n): a price for training that barely shows, or the usual one from zero.
_NEAR_PILOT, _FROM_ZERO = 0.03, 1.0
_FLAT_RIDGE = 5.0  # keeps every score near 0, where the logistic loss's slope is half its largest
_SOLVER_SHARE = 1e-3
_ADDITIVE = "The least of the second moment, log-free and bounded differences bounds"
_RELATIVE = "The relative form of the log-free bound"


@dataclass(frozen=True)
class _Training:
    weights: Floats
    distances: Floats
    """How far the exact output moves when each row is replaced."""
    inexactness: float
    """How far `weights` may be from the exact output."""
    settings: dict[str, float]
    assumption: str


def stability(split: Split) -> Proof:
    descent, slope = split.options.descent, partial(split.task.surrogate_lipschitz, split.norm)
    training = _minimise(split) if descent is None else _descend(split, descent)

    def forecast(margin: float) -> tuple[float, float | None]:
        """The bound to expect and, if the relative form should give it, the loss that sets its tilt.

        That form depends on the data, so the pilot alone decides whether to use it.
        """
        guess, betas = pilot_ramp(split, margin), slope(margin) * training.distances
        additive, relative = (
            total(stability_terms(guess, betas, split.delta, 0.0, g)) for g in (None, guess)
        )
        return (relative, guess) if relative < additive else (additive, None)

    def terms(margin: float, losses: Floats, rows: Mask, delta: float) -> Terms:
        betas, inexactness = slope(margin) * training.distances[rows], slope(margin) * training.inexactness
        return stability_terms(losses.mean(), betas, delta, inexactness, forecast(margin)[1])

    price = slope(1.0) * float(training.distances.mean())
    margins = candidate_margins(split, price, lambda margin: forecast(margin)[0])
    scores = split.scores(split.clipped, training.weights)
    margin, bound = best_margin(split, scores, margins, terms)
    form = _ADDITIVE if forecast(margin)[1] is None else _RELATIVE
    return Proof(
        "stability",
        split.clipped,
        training.weights,
        scores,
        trained=split.everything(),
        certified=split.everything(),
        bound=bound,
        theorem=f"{form}, for a pointwise uniformly stable algorithm",
        assumptions=[training.assumption, "Features are clipped to feature_norm, as part of the model."],
        settings={**training.settings, **margin_settings(split, margin, margins), "feature_norm": split.norm},
    )


def stability_terms(
    loss: float, betas: Floats, delta: float, inexactness: float, anticipated: float | None
) -> Terms:
    """A bound on the risk of a loss in [0, 1], for weights whose loss is within `inexactness` of a stable one's.

    It takes the relative form if a risk is `anticipated`, which must be without these rows.
    """
    count, mean, confidence = np.float64(len(betas)), betas.mean(), np.float64(delta)
    exact_loss = min(loss + inexactness, 1.0)
    with np.errstate(all="ignore"):
        if anticipated is not None:
            risk = relative_risk(count, confidence, mean, np.float64(exact_loss), anticipated)
            deviation = risk - mean - exact_loss
        else:
            deviation = best_gap(count, confidence, 1.0, mean, np.sqrt(np.mean(betas**2)))["deviation"]
    optimization = exact_loss - loss + inexactness
    return {"surrogate_loss": loss, "bias": mean, "deviation": deviation, "optimization": optimization}


def first_gradient(split: Split) -> float:
    """The largest gradient of any row's loss at the centre."""
    return split.task.gradient_bound(split.norm, float(np.linalg.norm(split.centre)))


def _minimise(split: Split) -> _Training:
    task, count, options = split.task, len(split.rows), split.options
    margin = sharp_margin(split) if options.margin is None else float(np.min(options.margin))
    slope, first = task.surrogate_lipschitz(split.norm, margin), first_gradient(split)
    beta = (_FROM_ZERO if split.from_zero else _NEAR_PILOT) / np.sqrt(count)
    ridge = options.ridge or float(slope * minimiser_distance(count, first, 1.0) / beta)
    if (
        split.from_zero
        and not options.ridge
        and isinstance(task, TwoClasses)
        and task.loss.name == "logistic"
    ):
        ridge = max(ridge, _FLAT_RIDGE * split.norm**2)
    # The minimiser lies within its gradient at the centre, over the ridge, of the centre.
    lipschitz = task.gradient_bound(split.norm, float(np.linalg.norm(split.centre)) + first / ridge)
    distance = minimiser_distance(count, lipschitz, ridge)
    tolerance = min(_SOLVER_SHARE * distance, 1e-6)
    found = split.minimiser(ridge, tolerance)
    return _Training(
        found.weights,
        np.full(count, distance),
        found.distance,
        {"ridge": ridge, "lipschitz": lipschitz},
        "The weights minimise a convex loss plus a ridge penalty that was fixed without the certified rows.",
    )


def _descend(split: Split, algorithm: Descent) -> _Training:
    ridge = split.options.ridge or 0.0
    lipschitz = _descent_lipschitz(split, algorithm, ridge)
    exponent, constant = split.task.holder(split.norm)
    loss = {
        "lipschitz": lipschitz,
        "smoothness": constant,
        "holder_exponent": exponent,
        "strong_convexity": ridge,
    }
    setup = Setup.model_validate(
        {"n": len(split.rows), "loss": {"convex": True}, "algorithm": vars(algorithm)}
    )
    with np.errstate(all="ignore"):
        facts = facts_of(setup, {f"loss.{name}": np.float64(x) for name, x in loss.items()})
    try:
        distances = example_distances(facts, split.seed)
        if distances.failed and split.norm * distances.each.mean() >= 1:
            raise distances.failed  # the result that is left says nothing at the usual margin
    except InputError as refusal:
        detail = f"{refusal.detail}, with features clipped to norm {split.norm:.6g}"
        raise type(refusal)(detail, f"/algorithm{refusal.pointer or ''}") from None
    return _Training(
        split.task.descend(split.sample(split.clipped), algorithm, ridge, split.centre, split.seed),
        distances.each,
        0.0,
        {"ridge": ridge, "lipschitz": lipschitz},
        "Training takes plain gradient steps, whose sizes, number and draws do not depend on the data.",
    )


def _descent_lipschitz(split: Split, algorithm: Descent, ridge: float) -> float:
    """The largest gradient wherever the steps can go."""
    task, start = split.task, float(np.linalg.norm(split.centre))
    with np.errstate(all="ignore"):
        if algorithm.projection_radius is not None:
            radius = max(start, algorithm.projection_radius)
        else:
            exponent, constant = np.array(task.holder(split.norm))
            loss = Constants.of(exponent, constant, task.gradient_bound(split.norm, np.inf))
            at_centre = Extent(loss=np.inf, gradient=first_gradient(split))
            radius = start + descent_radius(at_centre, loss, np.float64(ridge), algorithm.schedule)
        lipschitz = task.gradient_bound(split.norm, radius)
    if not lipschitz < 1e100:
        detail = f"the gradient of the {task.loss.name} loss is unbounded at this step size; give `algorithm.projection_radius`"
        raise PreconditionFailed(detail, "/algorithm/step_size")
    return lipschitz
