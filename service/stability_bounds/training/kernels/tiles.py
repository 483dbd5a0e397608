"""Products of a tile of runs with four rows of features. A tile has shape (features, WIDTH)."""

from typing import Any

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.core.numba_internals import load, spread, store
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels.compiled import by_position, inlined
from stability_bounds.training.kernels.updates import UPDATES, Moves

Rows = tuple[Floats, Floats, Floats, Floats]

_update = by_position([update.step for update in UPDATES.values()])


@inlined
def group(features: Floats, rows: Indices, start: int) -> Rows:
    """Four rows from `start` on. Past the end, the last one repeats."""
    last = len(rows) - 1
    return (
        features[rows[start]],
        features[rows[min(start + 1, last)]],
        features[rows[min(start + 2, last)]],
        features[rows[min(start + 3, last)]],
    )


@inlined
def multiply(tile: Floats, rows: Rows, scores: Floats) -> None:
    """Sets scores[k] to each run's inner product with rows[k]."""
    x0, x1, x2, x3 = rows
    s0 = s1 = s2 = s3 = spread(0.0)
    for j in range(len(tile)):
        w = load(tile[j])
        s0, s1, s2, s3 = s0 + w * x0[j], s1 + w * x1[j], s2 + w * x2[j], s3 + w * x3[j]
    store(scores[0], s0)
    store(scores[1], s1)
    store(scores[2], s2)
    store(scores[3], s3)


@inlined
def add_rows(tile: Floats, rows: Rows, lengths: Floats, kept: Any, share: Any) -> None:
    """Sets each run to `kept` times itself, plus the sum of lengths[k] rows[k], plus share[0] times its
    lane of the tile share[1]. Where either is None, its arithmetic is compiled away."""
    x0, x1, x2, x3 = rows
    c0, c1, c2, c3 = load(lengths[0]), load(lengths[1]), load(lengths[2]), load(lengths[3])
    for j in range(len(tile)):
        w = load(tile[j])
        if kept is not None:
            w = w * kept
        if share is not None:
            w = w + share[0] * load(share[1][j])
        store(tile[j], w + c0 * x0[j] + c1 * x1[j] + c2 * x2[j] + c3 * x3[j])


@inlined
def add_tile(tile: Floats, factor: Any, other: Floats) -> None:
    for j in range(len(tile)):
        store(tile[j], load(tile[j]) + factor * load(other[j]))


@inlined
def move(tile: Floats, gradient: Floats, moments: Floats, ridge: float, moves: Moves, step: int) -> None:
    """Takes one step of the update rule. It uses up the gradient, and leaves 0 in its place."""
    size, settings = moves.sizes[step], moves.settings[step]
    for j in range(len(tile)):
        penalised = load(gradient[j]) + ridge * load(tile[j])
        direction, first, second = _update(
            moves.update, penalised, load(moments[0, j]), load(moments[1, j]), settings
        )
        store(tile[j], load(tile[j]) - size * direction)
        store(moments[0, j], first)
        store(moments[1, j], second)
        store(gradient[j], 0.0)


@inlined
def rescale(tile: Floats, factor: Any) -> None:
    for j in range(len(tile)):
        store(tile[j], load(tile[j]) * factor)


@inlined
def squared_norms(tile: Floats) -> Any:
    total = spread(0.0)
    for j in range(len(tile)):
        total = total + load(tile[j]) * load(tile[j])
    return total


@inlined
def projecting_factor(squared_norm: Any, radius: float) -> Any:
    return radius / np.sqrt(np.maximum(squared_norm, radius * radius))
