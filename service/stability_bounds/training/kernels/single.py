"""The steps of one run."""

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.core.numba_internals import prefetch
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels.compiled import inlined, kernel, slope
from stability_bounds.training.rule import Rule

_ROWS_AHEAD = 6
_NARROW = 128  # up to this many features a step waits on its slope, and beyond them on memory
_FEATURES_PER_CACHE_LINE = 8


@inlined
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@inlined
def add_vector(target: Floats, factor: float, vector: Floats) -> None:
    for j in range(len(target)):
        target[j] += factor * vector[j]


@inlined
def copy_vector(target: Floats, vector: Floats) -> None:
    for j in range(len(vector)):
        target[j] = vector[j]


@inlined
def _move(rule: Rule, state: Floats, size: float, length: float, direction: Floats) -> None:
    """`state` holds the weights, their running sum for the average, the penalty's centre and spare room."""
    weights, total, centre = state[0], state[1], state[2]
    if rule.averages:
        add_vector(total, size, weights)
    if rule.ridge > 0:
        for j in range(len(weights)):
            weights[j] += length * direction[j] - size * rule.ridge * (weights[j] - centre[j])
    else:
        add_vector(weights, length, direction)
    if rule.radius < np.inf:
        norm = np.sqrt(dot(weights, weights))
        if norm > rule.radius:
            for j in range(len(weights)):
                weights[j] *= rule.radius / norm


@inlined
def take_step(
    rule: Rule, features: Floats, labels: Floats, batch: Indices, size: float, state: Floats
) -> None:
    weights, direction = state[0], state[3]
    if len(batch) == 1:
        direction = features[batch[0]]
        length = -size * slope(rule.loss, dot(weights, direction), labels[batch[0]], rule.shape)
    else:
        length = -size / len(batch)
        for j in range(len(direction)):
            direction[j] = 0.0
        for row in batch:
            score = dot(weights, features[row])
            add_vector(direction, slope(rule.loss, score, labels[row], rule.shape), features[row])
    _move(rule, state, size, length, direction)


@kernel
def take_steps(
    rule: Rule, features: Floats, labels: Floats, batches: Indices, sizes: Floats, state: Floats
) -> None:
    last = len(sizes) - 1
    looks_ahead = batches.shape[1] == 1 and rule.radius == np.inf and features.shape[1] <= _NARROW
    score = dot(state[0], features[batches[0, 0]])
    for step, size in enumerate(sizes):
        prefetch_row(features, labels, batches[min(step + _ROWS_AHEAD, last), 0])
        if not looks_ahead:
            take_step(rule, features, labels, batches[step], size, state)
            continue
        # The next score follows from products that need not wait for this step's slope.
        row, following = features[batches[step, 0]], features[batches[min(step + 1, last), 0]]
        unmoved, overlap = dot(state[0], following), dot(row, following)
        if rule.ridge > 0:
            unmoved -= size * rule.ridge * (unmoved - dot(state[2], following))
        length = -size * slope(rule.loss, score, labels[batches[step, 0]], rule.shape)
        score = unmoved + length * overlap
        _move(rule, state, size, length, row)


@inlined
def prefetch_row(features: Floats, labels: Floats, row: int) -> None:
    prefetch(labels, row)
    for j in range(0, features.shape[1], _FEATURES_PER_CACHE_LINE):
        prefetch(features[row], j)
