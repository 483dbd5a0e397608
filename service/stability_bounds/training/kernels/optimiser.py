"""The steps of any optimiser on any model, for runs that share their batches and noise."""

from typing import NamedTuple

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.core.numba_internals import WIDTH
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels import tiles
from stability_bounds.training.kernels.compiled import kernel
from stability_bounds.training.kernels.network import Layers, add_gradients
from stability_bounds.training.kernels.single import add_vector, dot
from stability_bounds.training.kernels.updates import Moves
from stability_bounds.training.rule import Rule

# The rows of a run's state. SVRG's anchor is where it last took the full gradient.
WEIGHTS, TOTAL, _FIRST, _SECOND, _GRADIENT, _ANCHOR, _FULL, STATE = range(8)


class Method(NamedTuple):
    batch_size: float
    clip_norm: float
    inner_steps: int
    """0 unless the variance is reduced."""


class Steps(NamedTuple):
    done: int
    batches: Indices
    """Positions in the sample, and then -1 where a batch is short."""
    moves: Moves
    noise: Floats
    """Empty if there is none."""


class Samples(NamedTuple):
    """Run r trains on these `rows` of the data, but with the row replacements[r] at position replaced[r]."""

    features: Floats
    labels: Floats
    rows: Indices
    replaced: Indices
    replacements: Indices


@kernel
def take_steps(
    rule: Rule,
    method: Method,
    layers: Layers,
    samples: Samples,
    steps: Steps,
    room: Indices,
    states: Floats,
    runs: Indices,
) -> None:
    """Moves the listed `runs`. `room` is for a batch's rows."""
    features, labels, sample, replaced, replacements = samples
    share, clip = 1.0 / method.batch_size, method.clip_norm
    for run in runs:
        state, in_lanes = states[run], states[run].reshape(STATE, -1, WIDTH)
        weights, gradient, anchor, full = state[WEIGHTS], state[_GRADIENT], state[_ANCHOR], state[_FULL]
        own_row, sample[replaced[run]] = sample[replaced[run]], replacements[run]
        for step in range(len(steps.batches)):
            count = 0
            for position in steps.batches[step]:
                if position >= 0:
                    room[count] = sample[position]
                    count += 1
            if method.inner_steps:
                if (steps.done + step) % method.inner_steps == 0:
                    for j in range(len(anchor)):
                        anchor[j], full[j] = weights[j], 0.0
                    add_gradients(rule, layers, anchor, features, labels, sample, 1 / len(sample), clip, full)
                add_vector(gradient, 1.0, full)
                add_gradients(rule, layers, anchor, features, labels, room[:count], -share, clip, gradient)
            if len(steps.noise):
                add_vector(gradient, share, steps.noise[step])
            add_gradients(rule, layers, weights, features, labels, room[:count], share, clip, gradient)
            if rule.averages:
                add_vector(state[TOTAL], steps.moves.sizes[step], weights)
            moments = in_lanes[_FIRST : _SECOND + 1]
            tiles.move(in_lanes[WEIGHTS], in_lanes[_GRADIENT], moments, rule.ridge, steps.moves, step)
            if rule.radius < np.inf:
                tiles.rescale(in_lanes[WEIGHTS], tiles.projecting_factor(dot(weights, weights), rule.radius))
        sample[replaced[run]] = own_row
