"""Sums of the loss and of its gradient over rows."""

from stability_bounds.core import loss_formulas
from stability_bounds.core.model import Floats
from stability_bounds.core.numba_internals import WIDTH, load, store
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels import tiles
from stability_bounds.training.kernels.compiled import inlined, kernel, slope, value
from stability_bounds.training.kernels.single import add_vector, dot, prefetch_row
from stability_bounds.training.rule import GROUP, Rule

_CACHED_CELLS = 2**15  # of rows, which every tile then reads from the second-level cache

error = inlined(loss_formulas.error)


@kernel
def sum_for_many(
    rule: Rule,
    features: Floats,
    labels: Floats,
    rows: Indices,
    models: Floats,
    losses: Floats,
    errors: Floats,
    gradients: Floats,
    slopes: Floats,
) -> None:
    """Adds to `losses`, `errors` and `gradients`, for each tile of models. Those that are empty are left alone."""
    at_once = GROUP * max(4, _CACHED_CELLS // (GROUP * features.shape[1]))
    for first in range(0, len(rows), at_once):
        for t in range(len(models)):
            for start in range(first, min(first + at_once, len(rows)), GROUP):
                group = tiles.group(features, rows, start)
                tiles.multiply(models[t], group, slopes)
                for k in range(GROUP):
                    if start + k >= len(rows):
                        store(slopes[k], 0.0)
                        continue
                    score, label = load(slopes[k]), labels[rows[start + k]]
                    if losses.size:
                        store(losses[t], load(losses[t]) + value(rule.loss, score, label, rule.shape))
                        store(errors[t], load(errors[t]) + error(score, label))
                    if gradients.size:
                        store(slopes[k], slope(rule.loss, score, label, rule.shape))
                tiles.add_rows(gradients[t], group, slopes, None, None)


@kernel
def sum_for_one(
    rule: Rule, features: Floats, labels: Floats, rows: Indices, model: Floats, gradient: Floats, room: Floats
) -> tuple[float, float]:
    """Adds to `gradient`, and gives the sums of the losses and the errors. Here the lanes hold consecutive rows."""
    scores, block_labels, losses, slopes = room[0], room[1], room[2], room[3]
    total, errors = 0.0, 0.0
    for start in range(0, len(rows), WIDTH):
        block = rows[start : start + WIDTH]
        for k in range(len(block)):
            prefetch_row(features, labels, rows[min(start + k + WIDTH, len(rows) - 1)])
            scores[k], block_labels[k] = dot(model, features[block[k]]), labels[block[k]]
        store(losses, value(rule.loss, load(scores), load(block_labels), rule.shape))
        store(slopes, slope(rule.loss, load(scores), load(block_labels), rule.shape))
        for k in range(len(block)):
            total, errors = total + losses[k], errors + error(scores[k], block_labels[k])
            add_vector(gradient, slopes[k], features[block[k]])
    return total, errors
