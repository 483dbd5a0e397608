"""AUC, and a mean over groups, as the mean of independent blocks that a shuffle deals."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from stability_bounds.bounds.baselines.bounded_mean.ratio import Pairs
from stability_bounds.bounds.baselines.held_out import clopper_pearson
from stability_bounds.core.model import Floats
from stability_bounds.evaluation.metrics import Flags
from stability_bounds.evaluation.shuffle import generator, in_value_order

_REFERENCE_DELTA = 0.025
_FEW_TABLES, _DEALS = 100_000, 8


def deal_seeds(sizes: Sequence[int], columns: Sequence[Floats], seed: int) -> range:
    """Several where groups of these sizes and values make few tables, since a table always gets the same shuffle."""
    if math.prod(size + 1 for size in sizes) <= _FEW_TABLES:
        values = len(np.unique(np.concatenate(columns)))
        if math.prod(math.comb(size + values - 1, size) for size in sizes if size) <= _FEW_TABLES:
            return range(seed, seed + _DEALS)
    return range(seed, seed + 1)


def auc_blocks(scores: Sequence[Floats], positive: Flags, seed: int) -> list[Floats]:
    """For each model's scores, the same blocks: a row of the rarer class, with its share of the other class."""
    classes = [in_value_order([one[members] for one in scores]) for members in (positive, ~positive)]
    rng = generator(seed, [*classes[0], *classes[1]])
    orders = [rng.permutation(len(members[0])) for members in classes]
    blocks = []
    for of_positives, of_negatives in zip(*classes, strict=True):
        positives, negatives = of_positives[orders[0]], of_negatives[orders[1]]
        is_rarer = len(positives) <= len(negatives)
        blocks.append(
            _share_above(positives, negatives) if is_rarer else 1 - _share_above(negatives, positives)
        )
    return blocks


def _share_above(scores: Floats, others: Floats) -> Floats:
    """Deals `others` round the `scores` like cards, and gives the share of its own that each is above.

    A tie counts as a half.
    """
    if not len(scores):
        return scores
    rounds, rest = divmod(len(others), len(scores))
    dealt, last = others[: len(others) - rest].reshape(rounds, -1), others[len(others) - rest :]
    half_points = (scores > dealt).sum(axis=0) + (scores >= dealt).sum(axis=0)
    half_points[:rest] += (scores[:rest] > last).astype(np.int64) + (scores[:rest] >= last)
    share: Floats = half_points / (2 * (rounds + (np.arange(len(scores)) < rest)))
    return share


def observed_auc(scores: Floats, positive: Flags, weights: Floats | None) -> float:
    """Over all pairs of a positive and a negative row, by their weights. There must be such a pair."""
    positives, own_weights = _ranked(scores, positive, weights)
    negatives, other_weights = _ranked(scores, ~positive, weights)
    weight_below = np.append(0, np.cumsum(other_weights))
    below = weight_below[np.searchsorted(negatives, positives, "left")]
    not_above = weight_below[np.searchsorted(negatives, positives, "right")]
    return min(1.0, float((below + not_above) @ own_weights / (2 * own_weights.sum() * weight_below[-1])))


def _ranked(scores: Floats, members: Flags, weights: Floats | None) -> tuple[Floats, Floats]:
    scores = scores[members]
    if weights is None:
        return np.sort(scores), np.ones(len(scores))
    order = np.argsort(scores)
    return scores[order], weights[members][order]


def group_blocks(groups: Sequence[Floats], seed: int) -> Floats:
    """As many blocks as the smallest group has units. Each is the mean over the groups of its share's mean."""
    groups = [np.sort(values) for values in groups]
    rng, sizes = generator(seed, groups), np.array([len(values) for values in groups])
    for values in groups:
        rng.shuffle(values)
    owners, count = np.repeat(np.arange(len(groups)), sizes), sizes.min()
    shares = owners * count + (np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]) % count
    means = np.bincount(shares, np.concatenate(groups)) / np.bincount(shares)
    return np.asarray(means.reshape(len(groups), count).mean(axis=0))


@lru_cache(256)
def blocks_are_narrower(sizes: tuple[int, ...]) -> bool:
    """Whether blocks beat the average of the groups' intervals, were half of each group 0 and the rest 1."""
    units, count = np.array(sizes, np.float64), min(sizes)
    if not count:
        return False
    averaged = clopper_pearson(units / 2, units, np.float64(_REFERENCE_DELTA / len(sizes))).mean()
    deviation = np.sqrt((count / units).sum()) / (2 * len(sizes))
    blocks = Pairs(0.5 + np.array([-deviation, deviation]), np.ones(2), np.full(2, count / 2))
    return bool(blocks.upper(_REFERENCE_DELTA) < averaged)
