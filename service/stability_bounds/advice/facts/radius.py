"""The ball around the starting point that training cannot leave. docs/derivations.md has the proofs."""

import numpy as np

from stability_bounds.bounds.holder import Constants
from stability_bounds.bounds.numeric import choose
from stability_bounds.bounds.sharp.momentum import Inertia
from stability_bounds.core.losses import Extent
from stability_bounds.core.model import Real
from stability_bounds.core.schedules import Constant, Schedule


def minimiser_radius(start: Extent, ridge: Real) -> Real:
    """The objective rises by (lambda/2)||w||^2 from its minimiser to 0, and is itself at least that."""
    return np.minimum(np.sqrt(start.loss / ridge), start.gradient / ridge)


def descent_radius(start: Extent, loss: Constants, ridge: Real, schedule: Schedule) -> Real:
    """For plain steps on a convex loss. It is infinite if the steps are too large for either argument."""
    return np.fmin(_by_gradient(start, loss, ridge, schedule), _by_loss(start, loss, ridge, schedule))


def momentum_radius(start: Extent, smoothness: Real, inertia: Inertia, schedule: Constant) -> Real:
    """For a convex loss, whose `smoothness` includes the ridge. Momentum overshoots SGD's radii."""
    length, steepness = inertia.factor * schedule.total(), schedule.size * smoothness
    by_gradient = choose(steepness <= inertia.limit, length * start.gradient, np.inf)
    by_loss = choose(steepness <= inertia.limit / 2, np.sqrt(2 * length * start.loss), np.inf)
    return np.fmin(by_gradient, by_loss)


def _by_gradient(start: Extent, loss: Constants, ridge: Real, schedule: Schedule) -> Real:
    """A step gives ||w|| <= (1 - eta lambda)||w|| + eta g, where g bounds a gradient."""
    size = schedule.largest
    # A step that keeps points from moving apart can be compared with a step from the start.
    is_nonexpansive = (loss.exponent == 1) & (size <= 2 / (loss.smoothness + 2 * ridge))
    penalty_shrinks = size * ridge <= 1
    gradient = choose(is_nonexpansive, start.gradient, choose(penalty_shrinks, loss.lipschitz, np.inf))
    effective_total = np.minimum(schedule.total(), 1 / ridge)
    return gradient * effective_total


def _by_loss(start: Extent, loss: Constants, ridge: Real, schedule: Schedule) -> Real:
    """Each step adds to ||w||^2 at most an amount that the starting loss bounds."""
    size = schedule.largest
    # A step with the penalty is 1 - eta lambda times a larger step without it.
    unpenalised_size = size / (1 - size * ridge)
    # The growth for each unit of step rises with the step, so the largest step's serves for all.
    growth_rate = loss.norm_growth(unpenalised_size, start.loss) / unpenalised_size
    effective_total = np.minimum(schedule.total(), 1 / (2 * ridge))
    return choose(size * ridge < 1, np.sqrt(growth_rate * effective_total), np.inf)
