"""A network's scores and gradients, for a block of rows at a time. A linear model has no hidden layer.

A hidden layer's weights are tiles of shape (inputs + 1, WIDTH), with a unit in each lane and its bias last.
"""

from typing import NamedTuple

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.core.numba_internals import WIDTH, load, store
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels import tiles
from stability_bounds.training.kernels.compiled import by_position, inlined, kernel, slope, value
from stability_bounds.training.kernels.risks import error
from stability_bounds.training.kernels.single import add_vector, copy_vector, dot
from stability_bounds.training.rule import GROUP, Rule

BLOCK = 32

# Each activation, and its derivative in terms of its value.
ACTIVATIONS = {
    "tanh": (lambda x: np.tanh(x), lambda value: 1.0 - value * value),
    "softplus": (lambda x: np.logaddexp(0.0, x), lambda value: 1.0 - np.exp(-value)),
    "relu": (lambda x: np.maximum(x, 0.0), lambda value: np.sign(value)),
}
_activate = by_position([function for function, _ in ACTIVATIONS.values()])
_derivative = by_position([derivative for _, derivative in ACTIVATIONS.values()])


class Layers(NamedTuple):
    """A model's shape, and room for one block of rows. Layer 0 is the features."""

    widths: Indices
    activation: int
    values: Floats
    """Of shape (layers, BLOCK, more than any width). A 1 follows each row, for the bias."""
    deltas: Floats
    """The derivatives of each row's score in the hidden units' inputs."""
    value_lanes: Floats
    delta_lanes: Floats
    """The same two, with each row cut into lanes."""
    outputs: Floats
    """Each row's score, label and slope."""
    transposed: Floats
    """The tiles of the second hidden layer, turned round."""


class _Weights(NamedTuple):
    hidden: tuple[Floats, Floats]
    """The tiles of each hidden layer that the model has."""
    output: Floats


@inlined
def _by_layer(layers: Layers, vector: Floats) -> _Weights:
    first = second = layers.transposed[:0]
    widths, end = layers.widths, 0
    for layer in range(1, len(widths)):
        count, inputs = -(-widths[layer] // WIDTH), widths[layer - 1] + 1
        start, end = end, end + count * inputs * WIDTH
        second = vector[start:end].reshape(count, inputs, WIDTH)
        if layer == 1:
            first = second
    return _Weights((first, second), vector[end : end + widths[-1] + (len(widths) > 1)])


@inlined
def _group(rows: Floats, start: int) -> tiles.Rows:
    return rows[start], rows[start + 1], rows[start + 2], rows[start + 3]


@inlined
def _multiply(layer: Floats, inputs: Floats, count: int, outputs: Floats) -> None:
    for t in range(len(layer)):
        for start in range(0, count, GROUP):
            tiles.multiply(layer[t], _group(inputs, start), outputs[start:, t])


@inlined
def _forward(layers: Layers, weights: _Weights, features: Floats, labels: Floats, rows: Indices) -> None:
    values, last = layers.values, len(layers.widths) - 1
    for k in range(len(rows)):
        layers.outputs[1, k] = labels[rows[k]]
        copy_vector(values[0, k], features[rows[k]])
    for layer in range(1, last + 1):
        below, units = weights.hidden[layer - 1], layers.value_lanes[layer]
        _multiply(below, values[layer - 1], len(rows), units)
        for k in range(len(rows)):
            for t in range(len(below)):
                store(units[k, t], _activate(layers.activation, load(units[k, t])))
            values[layer, k, layers.widths[layer]] = 1.0
    for k in range(len(rows)):
        layers.outputs[0, k] = dot(weights.output, values[last, k])


@inlined
def _backward(layers: Layers, weights: _Weights, count: int) -> None:
    last = len(layers.widths) - 1
    for layer in range(last, 0, -1):
        units, deltas = layers.value_lanes[layer], layers.delta_lanes[layer]
        if layer < last:
            for t in range(len(weights.hidden[layer])):
                tile = weights.hidden[layer][t]
                for j in range(layers.widths[layer]):
                    for lane in range(WIDTH):
                        layers.transposed[j // WIDTH, t * WIDTH + lane, j % WIDTH] = tile[j, lane]
            _multiply(layers.transposed, layers.deltas[layer + 1], count, deltas)
        for t in range(len(weights.hidden[layer - 1])):
            for k in range(count):
                incoming = load(deltas[k, t]) if layer < last else load(weights.output[t * WIDTH :])
                store(deltas[k, t], incoming * _derivative(layers.activation, load(units[k, t])))
        for k in range(count):
            layers.deltas[layer, k, layers.widths[layer]] = 0.0  # the bias's place


@inlined
def _score_gradient_norm(layers: Layers, k: int) -> float:
    """A layer's part of one row's gradient is an outer product, so its norm is a product of norms."""
    last = len(layers.widths) - 1
    inputs = layers.values[last, k, : layers.widths[last] + (last > 0)]
    squared = dot(inputs, inputs)
    for layer in range(last):
        inputs = layers.values[layer, k, : layers.widths[layer] + 1]
        deltas = layers.deltas[layer + 1, k, : layers.widths[layer + 1]]
        squared += dot(inputs, inputs) * dot(deltas, deltas)
    return np.sqrt(squared)  # type: ignore[no-any-return]


@kernel
def add_gradients(
    rule: Rule,
    layers: Layers,
    weights: Floats,
    features: Floats,
    labels: Floats,
    rows: Indices,
    share: float,
    clip_norm: float,
    total: Floats,
) -> None:
    """Adds `share` times each row's gradient of the loss, clipped to `clip_norm`, to `total`."""
    scores, targets, slopes = layers.outputs[0], layers.outputs[1], layers.outputs[2]
    last, own, sums = len(layers.widths) - 1, _by_layer(layers, weights), _by_layer(layers, total)
    for first in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - first)
        _forward(layers, own, features, labels, rows[first : first + count])
        _backward(layers, own, count)
        for k in range(0, count, WIDTH):
            store(slopes[k:], slope(rule.loss, load(scores[k:]), load(targets[k:]), rule.shape))
        for k in range(count):
            if clip_norm < np.inf:
                slopes[k] /= max(1.0, abs(slopes[k]) * _score_gradient_norm(layers, k) / clip_norm)
            add_vector(sums.output, share * slopes[k], layers.values[last, k])
        for layer in range(last):
            deltas = layers.delta_lanes[layer + 1]
            for t in range(len(sums.hidden[layer])):
                for k in range(count + -count % GROUP):
                    store(deltas[k, t], load(deltas[k, t]) * (share * slopes[k] if k < count else 0.0))
                for k in range(0, count, GROUP):
                    inputs = _group(layers.values[layer], k)
                    tiles.add_rows(sums.hidden[layer][t], inputs, deltas[k:, t], None, None)


@kernel
def sum_losses(
    rule: Rule, layers: Layers, weights: Floats, features: Floats, labels: Floats, rows: Indices
) -> tuple[float, float]:
    """The sum of the rows' losses, and the number of their errors."""
    scores, targets, losses = layers.outputs[0], layers.outputs[1], layers.outputs[2]
    total, errors = 0.0, 0.0
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK]
        _forward(layers, _by_layer(layers, weights), features, labels, block)
        for k in range(0, len(block), WIDTH):
            store(losses[k:], value(rule.loss, load(scores[k:]), load(targets[k:]), rule.shape))
        for k in range(len(block)):
            total, errors = total + losses[k], errors + error(scores[k], targets[k])
    return total, errors
