"""A certificate that holds for every model in a ball about the centre."""

import numpy as np

from stability_bounds.bounds.baselines.rademacher import RademacherGap
from stability_bounds.bounds.declaration import Terms
from stability_bounds.certification.methods.margins import (
    best_margin,
    candidate_margins,
    margin_settings,
    pilot_ramp,
    sharp_margin,
)
from stability_bounds.certification.methods.split import Proof, Split, total
from stability_bounds.certification.methods.stability import first_gradient
from stability_bounds.core.model import Floats

_NEAR_PILOT = 0.1  # the default complexity term, over sqrt(n)
_SLACK = 100  # the mean gradient is far below its bound, so a weaker penalty is needed to reach the sphere


def rademacher(split: Split) -> Proof:
    task, count, options = split.task, len(split.rows), split.options
    scores_each = split.centre[0].size

    def gap(margin: float, radius: float, rows: int, delta: float) -> Terms:
        slope = task.surrogate_lipschitz(split.norm, margin)
        return RademacherGap.model_construct(
            n=rows, delta=delta, loss_bound=1.0, lipschitz=slope, radius=radius, scores=scores_each
        ).terms()

    first = first_gradient(split)
    if options.radius is not None:
        radius = options.radius
    elif options.ridge is not None:
        radius = first / options.ridge  # the minimiser goes no further
    elif split.from_zero:
        radius = 1 / split.norm
    else:
        margin = sharp_margin(split) if options.margin is None else float(np.min(options.margin))
        radius = float(_NEAR_PILOT / np.sqrt(count) / gap(margin, 1.0, count, split.delta)["complexity"])
    ridge = options.ridge or first / radius / _SLACK
    found = task.train(split.sample(split.clipped), ridge, split.centre, tolerance=1e-3 * radius)
    weights = split.centre + _within(found.weights - split.centre, radius)

    price = float(gap(1.0, radius, count, split.delta)["complexity"])
    margins = candidate_margins(
        split, price, lambda m: pilot_ramp(split, m) + total(gap(m, radius, count, split.delta))
    )
    scores = split.scores(split.clipped, weights)
    margin, bound = best_margin(
        split,
        scores,
        margins,
        lambda margin, losses, _, delta: {
            "surrogate_loss": losses.mean(),
            **gap(margin, radius, len(losses), delta),
        },
    )
    return Proof(
        "rademacher",
        split.clipped,
        weights,
        scores,
        trained=split.everything(),
        certified=split.everything(),
        bound=bound,
        theorem="Bartlett and Mendelson's Rademacher bound for linear models",
        assumptions=[
            "The weights lie in a ball whose centre and radius were fixed without the certified rows.",
            "Features are clipped to feature_norm, as part of the model.",
        ],
        settings={
            "ridge": ridge,
            "radius": radius,
            **margin_settings(split, margin, margins),
            "feature_norm": split.norm,
        },
    )


def _within(move: Floats, radius: float) -> Floats:
    return np.asarray(move * (radius / max(radius, float(np.linalg.norm(move)))))
