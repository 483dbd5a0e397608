"""How often, and how late, a sampler draws each example."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from service.core.samplers import Sampler, Sampling
from service.core.schedules import Schedule

_DRAWS_PER_BINOMIAL = 12  # one binomial variate costs about as much as this many indices
_SECONDS_PER_DRAW = 5e-9
_BLOCK_DRAWS = 2**20


def _independent(sampler: Sampler) -> bool:
    single = sampler.sampling is Sampling.MINI_BATCH and sampler.batch_size == 1
    return single or sampler.sampling is Sampling.WITH_REPLACEMENT


def draw_counts(
    sampler: Sampler, steps: int, repeats: int, rng: np.random.Generator, pulse: Callable[[], None]
) -> NDArray[np.int64]:
    """A row of counts for each repeat, with the sampler's law up to the order of the examples."""
    n, draws = sampler.n, steps * sampler.batch_size
    if _independent(sampler) and draws > _DRAWS_PER_BINOMIAL * n:
        return rng.multinomial(draws, np.full(n, 1 / n), size=repeats)
    if _independent(sampler) and draws <= _BLOCK_DRAWS:
        indices = rng.integers(n, size=(repeats, draws))
        indices += np.arange(0, repeats * n, n)[:, None]
        return np.bincount(indices.ravel(), minlength=repeats * n).reshape(repeats, n)
    counts = np.zeros((repeats, n), dtype=np.int64)
    if sampler.sampling in (Sampling.WITH_REPLACEMENT, Sampling.MINI_BATCH):
        for row in counts:
            for batches in sampler.batches(steps, rng):
                np.add.at(row, batches.ravel(), 1)
                pulse()
    else:
        counts += draws // n + (np.arange(n) < draws % n)
    return counts


def discounted_draws(
    sampler: Sampler, schedule: Schedule, decay: float, rng: np.random.Generator, pulse: Callable[[], None]
) -> NDArray[np.float64]:
    """For each example, the sum of eta_t over its draws, each shrunk by 1 - decay eta at every later step."""
    totals = np.zeros(sampler.n)
    done = 0
    for batches in sampler.batches(int(schedule.steps), rng):
        sizes = schedule.sizes(done, done + len(batches))
        kept = np.cumprod(1 - decay * sizes[::-1])[::-1]
        totals *= kept[0]
        weights = sizes * np.append(kept[1:], 1.0)
        np.add.at(totals, batches.ravel(), np.repeat(weights, sampler.batch_size))
        done += len(batches)
        pulse()
    return totals


def counting_seconds(sampler: Sampler, steps: int, *, in_order: bool) -> float:
    """The cost of one repeat of `draw_counts`, or of `discounted_draws` if the order matters."""
    n, size = sampler.n, sampler.batch_size
    draws = float(steps * size)
    if sampler.sampling is Sampling.MINI_BATCH and size > 1:
        return float(5e-5 + 2e-6 * size + _SECONDS_PER_DRAW * (n + draws * (8 + min(size, 64) / 4)))
    if in_order:
        return float(3e-5 + _SECONDS_PER_DRAW * (n + 4 * draws))
    return float(_SECONDS_PER_DRAW * (n + 10 + _independent(sampler) * min(draws, _DRAWS_PER_BINOMIAL * n)))
