"""The steps of many runs that draw the same rows, except that each replaces one example.

Runs lie in the lanes of tiles. `owners` gives the run that replaces each drawn example, or a number outside the runs,
and `substitutes` gives the row that this run reads in its place.
"""

from typing import NamedTuple

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.core.numba_internals import WIDTH, load, spread, store
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels import tiles
from stability_bounds.training.kernels.compiled import inlined, kernel, slope
from stability_bounds.training.kernels.single import dot, take_step
from stability_bounds.training.kernels.updates import Moves
from stability_bounds.training.rule import GROUP, Rule

# Within a group of steps, a run is SCALE times its weights before the group, plus LENGTHS times the group's
# rows. Its share of the average is kept in the same way.
_LENGTHS, _SUMMED_LENGTHS, _SCALE, _SUMMED_SCALE, _SQUARED_NORM, NOTES = 0, 4, 8, 9, 10, 11


class Runs(NamedTuple):
    weights: Floats
    """Of shape (tiles, features, WIDTH)."""
    totals: Floats
    """The weights' running sums, if the rule averages."""


class Draws(NamedTuple):
    """Of shape (steps, batch size)."""

    rows: Indices
    owners: Indices
    substitutes: Indices


@kernel
def take_single_steps(
    rule: Rule,
    features: Floats,
    labels: Floats,
    draws: Draws,
    sizes: Floats,
    runs: Runs,
    grams: Floats,
    notes: Floats,
    aside: Floats,
) -> None:
    """Takes GROUP steps for each pass over the weights. Their number must be a multiple of GROUP.

    The tiles go in panels of len(notes), which stay in the cache and overlap each other's latencies.
    """
    for step in range(len(sizes)):
        for earlier in range(step - step % GROUP, step + 1):
            grams[step, earlier % GROUP] = dot(
                features[draws.rows[step, 0]], features[draws.rows[earlier, 0]]
            )
    for first in range(0, len(runs.weights), len(notes)):
        count = min(len(notes), len(runs.weights) - first)
        for start in range(0, len(sizes), GROUP):
            for k in range(GROUP):
                if first * WIDTH <= draws.owners[start + k, 0] < (first + count) * WIDTH:
                    _run_aside(rule, features, labels, draws, sizes, start, k, runs, aside[k])
            rows = tiles.group(features, draws.rows[:, 0], start)
            for t in range(count):
                _begin_group(rule, runs.weights[first + t], rows, notes[t])
            for k in range(GROUP):
                label = labels[draws.rows[start + k, 0]]
                for t in range(count):
                    _note_step(rule, k, label, sizes[start + k], grams[start + k], notes[t])
            for t in range(count):
                _end_group(rule, runs, first + t, rows, notes[t])
            for k in range(GROUP):
                if first * WIDTH <= draws.owners[start + k, 0] < (first + count) * WIDTH:
                    _put_back(rule, aside[k], runs, draws.owners[start + k, 0])


@inlined
def _rescales(rule: Rule) -> bool:
    return rule.ridge > 0 or rule.radius < np.inf


@inlined
def _begin_group(rule: Rule, tile: Floats, rows: tiles.Rows, notes: Floats) -> None:
    tiles.multiply(tile, rows, notes[_LENGTHS:])  # each score gives way to its step's length
    if _rescales(rule) or rule.averages:
        store(notes[_SCALE], 1.0)
    if rule.averages:
        store(notes[_SUMMED_SCALE], 0.0)
        for k in range(GROUP):
            store(notes[_SUMMED_LENGTHS + k], 0.0)
    if rule.radius < np.inf:
        store(notes[_SQUARED_NORM], tiles.squared_norms(tile))


@inlined
def _note_step(rule: Rule, k: int, label: float, size: float, gram: Floats, notes: Floats) -> None:
    score = load(notes[_LENGTHS + k])
    if _rescales(rule):
        score = score * load(notes[_SCALE])
    for m in range(k):
        score = score + load(notes[_LENGTHS + m]) * gram[m]
    if rule.averages:
        store(notes[_SUMMED_SCALE], load(notes[_SUMMED_SCALE]) + size * load(notes[_SCALE]))
        for m in range(k):
            summed = notes[_SUMMED_LENGTHS + m]
            store(summed, load(summed) + size * load(notes[_LENGTHS + m]))
    length = -size * slope(rule.loss, score, label, rule.shape)
    if _rescales(rule):
        kept = spread(1 - size * rule.ridge)
        if rule.radius < np.inf:
            squared = kept * (kept * load(notes[_SQUARED_NORM]) + 2.0 * length * score)
            squared = squared + length * length * gram[k]
            factor = tiles.projecting_factor(squared, rule.radius)
            store(notes[_SQUARED_NORM], squared * factor * factor)
            kept, length = kept * factor, length * factor
        store(notes[_SCALE], load(notes[_SCALE]) * kept)
        tiles.rescale(notes[_LENGTHS : _LENGTHS + k], kept)
    store(notes[_LENGTHS + k], length)


@inlined
def _end_group(rule: Rule, runs: Runs, tile: int, rows: tiles.Rows, notes: Floats) -> None:
    if rule.averages:
        share = (load(notes[_SUMMED_SCALE]), runs.weights[tile])
        tiles.add_rows(runs.totals[tile], rows, notes[_SUMMED_LENGTHS:], None, share)
    if _rescales(rule):
        tiles.add_rows(runs.weights[tile], rows, notes[_LENGTHS:], load(notes[_SCALE]), None)
    else:
        tiles.add_rows(runs.weights[tile], rows, notes[_LENGTHS:], None, None)


@inlined
def _run_aside(
    rule: Rule,
    features: Floats,
    labels: Floats,
    draws: Draws,
    sizes: Floats,
    start: int,
    k: int,
    runs: Runs,
    state: Floats,
) -> None:
    """The run that replaces the group's k-th row does not share the group, so it takes those steps alone."""
    run = draws.owners[start + k, 0]
    for j in range(features.shape[1]):
        state[0, j] = runs.weights[run // WIDTH, j, run % WIDTH]
        if rule.averages:
            state[1, j] = runs.totals[run // WIDTH, j, run % WIDTH]
    for step in range(start, start + GROUP):
        batch = draws.substitutes[step] if draws.owners[step, 0] == run else draws.rows[step]
        take_step(rule, features, labels, batch, sizes[step], state)


@inlined
def _put_back(rule: Rule, state: Floats, runs: Runs, run: int) -> None:
    for j in range(state.shape[1]):
        runs.weights[run // WIDTH, j, run % WIDTH] = state[0, j]
        if rule.averages:
            runs.totals[run // WIDTH, j, run % WIDTH] = state[1, j]


@kernel
def take_batch_steps(
    rule: Rule,
    features: Floats,
    labels: Floats,
    draws: Draws,
    moves: Moves,
    runs: Runs,
    moments: Floats,
    lengths: Floats,
    gradient: Floats,
) -> None:
    """Steps of any update rule on any batches. `gradient` is a tile of zeros, and is left so.

    `moments` has two tiles for each tile of runs, or two in all for plain steps, which have none.
    """
    batch_size = draws.rows.shape[1]
    for t in range(len(runs.weights)):
        tile = runs.weights[t]
        for step in range(len(moves.sizes)):
            batch, share = draws.rows[step], 1.0 / batch_size
            for start in range(0, batch_size, GROUP):
                rows = tiles.group(features, batch, start)
                tiles.multiply(tile, rows, lengths)
                for k in range(GROUP):
                    if start + k >= batch_size:
                        store(lengths[k], 0.0)
                        continue
                    label = labels[batch[start + k]]
                    store(lengths[k], share * slope(rule.loss, load(lengths[k]), label, rule.shape))
                    lane = draws.owners[step, start + k] - t * WIDTH
                    if 0 <= lane < WIDTH:
                        lengths[k, lane] = 0.0
                        row = draws.substitutes[step, start + k]
                        length = share * slope(
                            rule.loss, dot(tile[:, lane], features[row]), labels[row], rule.shape
                        )
                        for j in range(len(tile)):
                            gradient[j, lane] += length * features[row, j]
                tiles.add_rows(gradient, rows, lengths, None, None)
            if rule.averages:
                tiles.add_tile(runs.totals[t], moves.sizes[step], tile)
            tiles.move(tile, gradient, moments[t % len(moments)], rule.ridge, moves, step)
            if rule.radius < np.inf:
                tiles.rescale(tile, tiles.projecting_factor(tiles.squared_norms(tile), rule.radius))


@kernel
def measure_from_first(weights: Floats, squared_distances: Floats) -> None:
    """Sets each run's squared distance from the first run, in an array of shape (tiles, WIDTH)."""
    for t in range(len(weights)):
        total = spread(0.0)
        for j in range(weights.shape[1]):
            difference = load(weights[t, j]) - weights[0, j, 0]
            total = total + difference * difference
        store(squared_distances[t], total)
