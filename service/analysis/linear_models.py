"""The constants of a named loss, over the ball that training cannot leave."""

import numpy as np

from service.analysis.estimators import ridge_weight
from service.analysis.setup import NamedLoss
from service.bounds.holder import Constants
from service.bounds.numeric import choose
from service.core.losses import Extent
from service.core.model import Real
from service.core.schedules import Schedule


def ridge_of(loss: NamedLoss, n: Real) -> Real:
    if loss.estimator is None:
        return loss.ridge
    return ridge_weight(loss.estimator, loss.name, n, C=loss.C, alpha=loss.alpha, pointer="/loss")


def extent(loss: NamedLoss, radius: Real) -> Extent:
    return loss.extent(
        radius, loss.feature_norm, np.float64(np.inf) if loss.label_bound is None else loss.label_bound
    )


def minimiser_radius(start: Extent, ridge: Real) -> Real:
    """The objective rises by (lambda/2)||w||^2 from its minimiser to 0, and is itself at least that."""
    return np.minimum(np.sqrt(start.loss / ridge), start.gradient / ridge)


def descent_radius(start: Extent, loss: Constants, ridge: Real, schedule: Schedule) -> Real:
    """For plain steps from 0 on a convex loss. It is infinite if the steps are too large for any argument."""
    size, total = schedule.largest, schedule.total()
    # A step gives ||w|| <= (1 - eta lambda)||w|| + eta g, for the gradient at 0 if steps do not expand.
    nonexpansive = (loss.exponent == 1) & (size <= 2 / (loss.smoothness + 2 * ridge))
    push = choose(nonexpansive, start.gradient, choose(size * ridge <= 1, loss.lipschitz, np.inf))
    by_steps = push * np.minimum(total, 1 / ridge)
    by_loss = np.sqrt(
        loss.norm_growth(size, start.loss) * total / size
    )  # growth per unit of step rises with it
    return np.fmin(by_steps, choose(ridge > 0, np.inf, by_loss))
