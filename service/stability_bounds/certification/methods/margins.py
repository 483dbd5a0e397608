"""The ramp loss's margin, for the bounds that need a Lipschitz loss. It never depends on certified rows."""

from collections.abc import Callable

import numpy as np

from stability_bounds.bounds.declaration import Terms
from stability_bounds.certification.methods.split import Mask, Split, total
from stability_bounds.certification.options import grid_points
from stability_bounds.certification.tasks.classification import Classification
from stability_bounds.core.model import Floats

_SHARPNESS = 0.1  # the ramp's slope may cover this share of rows, over the square root of their number
_STEEPER = np.array([1.0, 4.0, 16.0])
_LARGEST_PRICE = 0.15


def sharp_margin(split: Split) -> float:
    """A margin so small that the pilot's ramp loss is close to its error. Training from zero takes 1."""
    if split.from_zero or not len(positive := _pilot_margins(split)):
        return 1.0
    return float(np.quantile(positive, min(0.5, _SHARPNESS / np.sqrt(len(split.rows)))))


def pilot_ramp(split: Split, margin: float) -> float:
    """The surrogate loss to expect, from the pilot's cross-validation. Laplace's rule keeps it above 0."""
    scores = _pilot_scores(split)
    losses = split.task.surrogate(scores, split.pilot.targets[: len(scores)], margin)
    return float((losses.sum() + 1) / (len(losses) + 2))


def candidate_margins(split: Split, price: float, forecast: Callable[[float], float]) -> list[float]:
    """The margins that delta is divided among. The bound's own term is `price` over the margin."""
    if split.options.margin is not None:
        return grid_points(split.options.margin)
    if not isinstance(split.task, Classification):
        return [1.0]
    if split.from_zero:  # the pilot's model says nothing of this one's margins
        terms = np.minimum(_STEEPER / np.sqrt(len(split.rows)), _LARGEST_PRICE)
        return sorted(set((price / terms).tolist())) if price else [1.0]
    positive = _pilot_margins(split)
    grid = np.quantile(positive, np.geomspace(1e-3, 0.9, 20)).tolist() if len(positive) else []
    return [min([sharp_margin(split), *grid], key=forecast)]


def best_margin(
    split: Split, scores: Floats, margins: list[float], terms: Callable[[float, Floats, Mask, float], Terms]
) -> tuple[float, Callable[[Mask, float], Terms]]:
    """The margin with the least bound, and that bound. `terms` takes a margin, losses, their rows and delta."""

    def bound_at(margin: float) -> Callable[[Mask, float], Terms]:
        losses = split.task.surrogate(scores, split.targets, margin)
        return lambda rows, delta: terms(margin, losses[rows], rows, delta / len(margins))

    margin = min(margins, key=lambda margin: total(bound_at(margin)(split.everything(), split.delta)))
    return margin, bound_at(margin)


def margin_settings(split: Split, margin: float, margins: list[float]) -> dict[str, float]:
    if not isinstance(split.task, Classification):
        return {}
    return {"margin": margin, "margins_tried": len(margins)}


def _pilot_scores(split: Split) -> Floats:
    scores = split.pilot.held_out_scores
    return np.asarray((scores.T * np.minimum(1.0, split.norm / split.pilot.norms[: len(scores)])).T)


def _pilot_margins(split: Split) -> Floats:
    if not isinstance(split.task, Classification):
        return np.empty(0)
    scores = _pilot_scores(split)
    margins = split.task.margins(scores, split.pilot.targets[: len(scores)])
    return np.asarray(margins[margins > 1e-9])
