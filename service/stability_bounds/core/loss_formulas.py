"""Each loss and its derivatives in the score a = <w, x>.

They use only ufuncs and arithmetic, so the same code runs on NumPy arrays and inside Numba kernels.
`shape` is the q-norm hinge's q or Huber's knee. Classes are labelled -1 and +1.
"""

import numpy as np

from stability_bounds.core.model import Real


def error(score: Real, label: Real) -> Real:
    """1 for a wrong class. A score above 0 predicts +1."""
    return np.abs(np.sign(np.maximum(score, 0.0)) - (label + 1.0) / 2)


def logistic(score: Real, label: Real, shape: float) -> Real:
    return np.logaddexp(0.0, -label * score)


def logistic_slope(score: Real, label: Real, shape: float) -> Real:
    return -label / (1.0 + np.exp(np.minimum(label * score, 700.0)))


def hinge(score: Real, label: Real, shape: float) -> Real:
    return np.maximum(0.0, 1.0 - label * score)


def hinge_slope(score: Real, label: Real, shape: float) -> Real:
    return -label * (label * score < 1.0)


def q_hinge(score: Real, label: Real, shape: float) -> Real:
    return np.maximum(0.0, 1.0 - label * score) ** shape


def q_hinge_slope(score: Real, label: Real, shape: float) -> Real:
    return -label * shape * np.maximum(0.0, 1.0 - label * score) ** (shape - 1.0)


def squared(score: Real, label: Real, shape: float) -> Real:
    return (score - label) ** 2 / 2


def squared_slope(score: Real, label: Real, shape: float) -> Real:
    return score - label


def huber(score: Real, label: Real, shape: float) -> Real:
    inner = np.minimum(np.abs(score - label), shape)
    return inner * (np.abs(score - label) - inner / 2)


def huber_slope(score: Real, label: Real, shape: float) -> Real:
    return np.minimum(np.maximum(score - label, -shape), shape)


def absolute(score: Real, label: Real, shape: float) -> Real:
    return np.abs(score - label)


def absolute_slope(score: Real, label: Real, shape: float) -> Real:
    return np.sign(score - label)


def warped_squared(score: Real, label: Real, shape: float) -> Real:
    return (score + 4.0 * np.tanh(score) - label) ** 2 / 2


def warped_squared_slope(score: Real, label: Real, shape: float) -> Real:
    bend = np.tanh(score)
    return (score + 4.0 * bend - label) * (5.0 - 4.0 * bend * bend)
