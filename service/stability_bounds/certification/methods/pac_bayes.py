"""A certificate for a randomised model, whose weights get fresh Gaussian noise for every prediction."""

from collections.abc import Callable

import numpy as np

from stability_bounds.bounds.baselines.held_out import pac_bayes_kl
from stability_bounds.bounds.declaration import Terms
from stability_bounds.certification.methods.split import Mask, Proof, Split, total
from stability_bounds.certification.options import grid_points
from stability_bounds.core.model import Floats
from stability_bounds.tables.encoding.features import row_norms

_SCORE_NOISES = np.array([0.02, 0.2, 1.0])
# Times sqrt(n)/(n noise^2), about where the divergence balances the loss.
_RIDGES = np.array([1.0, 0.2, 0.04])
_FEWEST_ROWS = 8


def pac_bayes(split: Split) -> Proof:
    """The bound holds for every posterior at once, so only the choice of the prior divides delta."""
    task, count, options = split.task, len(split.rows), split.options
    encoding = split.pilot.encoding
    noises = (
        (_SCORE_NOISES / split.norm).tolist()
        if options.weight_noise is None
        else grid_points(options.weight_noise)
    )
    sample = split.sample(encoding)
    norms = np.maximum(row_norms(sample.features), 1.0)  # below 1 only for an unlisted class, whose loss is 1

    def divergence(weights: Floats, noise: float) -> float:
        return float(np.sum((weights - split.centre) ** 2) / (2 * noise**2))

    def bound_for(weights: Floats, noise: float) -> Callable[[Mask, float], Terms]:
        errors = task.randomised_errors(sample.features @ weights, split.targets, noise * norms)

        def bound(rows: Mask, delta: float) -> Terms:
            mean, size, risk = errors[rows].mean(), np.float64(rows.sum()), 1.0
            if size >= _FEWEST_ROWS:
                with np.errstate(all="ignore"):
                    risk = pac_bayes_kl(mean, divergence(weights, noise), size, delta / len(noises))
            return {"randomised_loss": mean, "deviation": risk - mean}

        return bound

    trials, weights = [], split.centre
    for noise in noises:
        for ridge in [options.ridge] if options.ridge else (_RIDGES / (np.sqrt(count) * noise**2)).tolist():
            weights = task.train(sample, ridge, split.centre, weights, tolerance=0.3 * noise).weights
            trials.append(
                (total(bound_for(weights, noise)(split.everything(), split.delta)), noise, ridge, weights)
            )
    _, noise, ridge, weights = min(trials, key=lambda trial: trial[0])
    return Proof(
        "pac-bayes",
        encoding,
        weights,
        split.scores(encoding, weights),
        trained=split.everything(),
        certified=split.everything(),
        bound=bound_for(weights, noise),
        theorem="The PAC-Bayes-kl bound of Langford and Seeger, with Maurer's constant",
        assumptions=[
            "Each prediction adds fresh Gaussian noise of deviation weight_noise to every weight.",
            "The prior was fixed without the certified rows.",
        ],
        settings={
            "ridge": ridge,
            "weight_noise": noise,
            "priors_tried": len(noises),
            "divergence": divergence(weights, noise),
        },
        weight_noise=noise,
    )
