"""The optimisers' update rules. To add one, declare it here and name it in `update_of`.

A rule is a pure step from the gradient and two running moments, which start at 0, to a direction and the new
moments. It uses only arithmetic and ufuncs, so it runs on the stacked weights of any number of runs, as NumPy
arrays or inside a kernel. Its `settings` are a few numbers for each step, which is counted from 1.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stability_bounds.core.algorithms import Adam, Descent, Momentum
from stability_bounds.core.model import Floats, Real
from stability_bounds.training.rule import Stretch

Moved = tuple[Real, Real, Real]


class Update(NamedTuple):
    step: Callable[[Real, Real, Real, Real], Moved]
    settings: Callable[[Any, Floats], Sequence[Real]]


def plain(gradient: Real, first: Real, second: Real, settings: Real) -> Moved:
    return gradient, first, second


def heavy_ball(gradient: Real, velocity: Real, second: Real, settings: Real) -> Moved:
    velocity = settings[0] * velocity + gradient
    return velocity, velocity, second


def nesterov(gradient: Real, velocity: Real, second: Real, settings: Real) -> Moved:
    velocity = settings[0] * velocity + gradient
    return gradient + settings[0] * velocity, velocity, second


def adam(gradient: Real, mean: Real, square: Real, settings: Real) -> Moved:
    mean_decay, square_decay, epsilon = settings[0], settings[1], settings[2]
    mean_correction, square_correction = settings[3], settings[4]
    mean = mean_decay * mean + (1.0 - mean_decay) * gradient
    square = square_decay * square + (1.0 - square_decay) * gradient * gradient
    return mean * mean_correction / (np.sqrt(square * square_correction) + epsilon), mean, square


def _adam_settings(algorithm: Adam, steps: Floats) -> Sequence[Real]:
    return [*algorithm.betas, algorithm.epsilon, *(1 / (1 - decay**steps) for decay in algorithm.betas)]


UPDATES = {
    "plain": Update(plain, lambda algorithm, steps: []),
    "heavy_ball": Update(heavy_ball, lambda algorithm, steps: [algorithm.momentum]),
    "nesterov": Update(nesterov, lambda algorithm, steps: [algorithm.momentum]),
    "adam": Update(adam, _adam_settings),
}


class Moves(NamedTuple):
    """Consecutive steps of one rule, as a kernel takes them."""

    update: int
    sizes: Floats
    settings: Floats

    @staticmethod
    def of(algorithm: Descent, stretch: Stretch) -> "Moves":
        name, sizes = update_of(algorithm), stretch.sizes
        settings = UPDATES[name].settings(algorithm, np.arange(-len(sizes), 0.0) + stretch.stop + 1)
        by_step = np.empty((len(sizes), len(settings)))
        for column, setting in enumerate(settings):
            by_step[:, column] = setting
        return Moves(list(UPDATES).index(name), sizes, by_step)


def update_of(algorithm: Descent) -> str:
    """SVRG and noisy SGD differ from SGD in their gradient, and not in their update."""
    if isinstance(algorithm, Momentum) and algorithm.momentum:
        return "nesterov" if algorithm.nesterov else "heavy_ball"
    return "adam" if isinstance(algorithm, Adam) else "plain"
