"""What every run of SGD or GD shares: its update rule, its stream of steps, and what counts as diverging."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stability_bounds.core.algorithms import Descent, Iterate, is_plain
from stability_bounds.core.errors import Diverged
from stability_bounds.core.losses import FAMILIES, Loss
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.samplers import Indices

GROUP = 4  # the rows that a kernel for many models multiplies at once
DIVERGED_NORM = 1e20
_CACHE_LINE = 64


class Rule(NamedTuple):
    """A loss and an algorithm, in the plain numbers that a kernel takes."""

    loss: int
    shape: float
    ridge: float
    radius: float
    averages: bool

    @staticmethod
    def of(loss: Loss, algorithm: Descent | None = None) -> "Rule":
        loss.require_single_score()
        radius = float((algorithm and algorithm.projection_radius) or np.inf)
        averages = algorithm is not None and algorithm.iterate is Iterate.AVERAGED
        return Rule(list(FAMILIES).index(loss.name), float(loss.shape), float(loss.ridge), radius, averages)


class Means(NamedTuple):
    """Over rows and without the ridge penalty, for one model or for each of many."""

    loss: Real
    error: Real
    """The share of wrong classes, which means nothing for a regression loss."""
    gradient: Floats

    @staticmethod
    def stacked(each: Iterable["Means"]) -> "Means":
        return Means(*map(np.array, zip(*each, strict=True)))


def aligned_zeros(*shape: int) -> Floats:
    """A vector that straddles two cache lines loads at half the speed."""
    count = math.prod(shape)
    room = np.zeros(count + _CACHE_LINE // 8)
    skipped = -room.ctypes.data % _CACHE_LINE // 8
    return room[skipped : skipped + count].reshape(shape)


def tiled(models: Floats, lanes: int) -> Floats:
    """Of shape (tiles, features, lanes), with a model in each lane and zeros in the rest."""
    count, width = models.shape
    tiles = aligned_zeros(-(-count // lanes), width, lanes)
    tiles[np.arange(count) // lanes, :, np.arange(count) % lanes] = models
    return tiles


def untiled(tiles: Floats) -> Floats:
    """A row for each lane."""
    return tiles.transpose(0, 2, 1).reshape(len(tiles) * tiles.shape[2], tiles.shape[1])


class Stretch(NamedTuple):
    """Consecutive steps."""

    batches: Indices
    sizes: Floats
    stop: int
    """How many steps of the run are done after these."""
    elapsed: float
    """The sum of those steps' sizes."""


def stretches(
    algorithm: Descent, n: int, rng: np.random.Generator, stops: Sequence[int], most_draws: int
) -> Iterator[Stretch]:
    """The run up to the last of the increasing `stops`, cut at each of them."""
    schedule, sampler = algorithm.schedule, algorithm.sampler(n)
    blocks = sampler.batches(stops[-1], rng, max(1, most_draws // sampler.batch_size))
    unused = np.empty((0, 0), dtype=np.int64)
    done, elapsed = 0, 0.0
    for stop in stops:
        while done < stop:
            if not len(unused):
                unused = next(blocks)
            batches, unused = unused[: stop - done], unused[stop - done :]
            sizes = schedule.sizes(done, done + len(batches))
            done += len(batches)
            with np.errstate(over="ignore"):
                elapsed += sizes.sum()
            yield Stretch(batches, sizes, done, elapsed)


def require_bounded(
    size: float, step: int, algorithm: Descent, loss: Loss | None = None, features: Floats | None = None
) -> None:
    """Raises Diverged if a run's weights have grown to this `size`. For plain steps the data give the reason."""
    if size <= DIVERGED_NORM:
        return
    largest, excess = algorithm.schedule.largest, "is too large for the scale of the data"
    if loss is not None and features is not None and is_plain(algorithm):
        exponent, constant = loss.holder(np.sqrt(np.vecdot(features, features).max()))
        if exponent == 1 and largest > (limit := 2 / (constant + loss.ridge)):
            excess = f"exceeds 2/(smoothness + ridge) = {limit:.6g}"
        elif loss.ridge and largest > 2 / loss.ridge:
            excess = f"exceeds 2/ridge = {2 / loss.ridge:.6g}"
    raise Diverged(
        f"{vars(algorithm)['name']} diverged, and its weights passed {DIVERGED_NORM:g} by step {step}: "
        f"the step size {largest:.6g} {excess}",
        "/algorithm/step_size",
    )
