"""A linear model on a sample and on its neighbours, which each replace one example and share all other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from stability_bounds.core.algorithms import Descent, is_plain
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training.kernels.updates import Moves
from stability_bounds.training.rule import (
    GROUP,
    Rule,
    Stretch,
    aligned_zeros,
    require_bounded,
    stretches,
    untiled,
)
from stability_bounds.training.sgd import Progress, parted_share

_PANEL_TILES = 4
_STRETCH_DRAWS = 256  # a tile starts at the beginning of a stretch, so a longer one wastes steps
_STRETCH_BYTES = 800 * 1024  # of rows, which stay in the second-level cache
_CALL_WORK = 2**29  # multiplications between reports of progress


@dataclass(frozen=True)
class Neighbours:
    """Example i is row sample[i] of the features, and its neighbour has row replacements[i] instead."""

    features: Floats
    labels: Floats
    sample: Indices
    replacements: Indices


@dataclass(frozen=True)
class Comparison:
    path: Floats
    """The output on the sample itself, at each stop."""
    outputs: Floats
    """The last output on each chosen neighbour."""
    distances: Floats
    """Between the two, of shape (stops, chosen neighbours)."""
    errors: Floats | None = None
    """For minimisers, a bound on the error of each distance."""

    @property
    def base(self) -> Floats:
        return np.asarray(self.path[-1])


def by_first_draw(algorithm: Descent, n: int, rng: np.random.Generator, progress: Progress) -> Indices:
    """The examples that the run draws, in the order in which it first draws them."""
    first = np.full(n, np.inf)
    seen = 0
    for batches in algorithm.sampler(n).batches(int(algorithm.schedule.steps), rng):
        np.minimum.at(first, batches.ravel(), np.arange(seen, seen + batches.size, dtype=np.float64))
        seen += batches.size
        if first.max() < np.inf:
            break
        progress(0.0)
    return np.argsort(first)[: np.count_nonzero(first < np.inf)]


def compare(
    neighbours: Neighbours,
    chosen: Indices,
    loss: Loss,
    algorithm: Descent,
    rng: np.random.Generator,
    stops: Sequence[int],
    progress: Progress,
) -> Comparison:
    """Trains on the sample, and on the neighbours of the `chosen` examples. Raises Diverged.

    A neighbour follows the base run until its example is first drawn, and costs nothing until then if
    `chosen` is in that order.
    """
    width = neighbours.features.shape[1]
    runs = _Runs(neighbours, chosen, Rule.of(loss, algorithm), algorithm)
    most_draws = min(max(_STRETCH_BYTES // (8 * width), 8 * GROUP), _STRETCH_DRAWS)
    path, distances = np.zeros((len(stops), width)), np.zeros((len(stops), len(chosen)))
    reached, done = 0, 0.0
    for stretch in stretches(algorithm, len(neighbours.sample), rng, stops, most_draws // GROUP * GROUP):
        runs.advance(stretch, partial(progress, done))
        if stretch.stop == stops[reached]:
            found = runs.distances(stretch.elapsed)
            size = found.max() + np.abs(runs.weights[0, :, 0]).max()
            require_bounded(size, stretch.stop, algorithm, loss, neighbours.features)
            path[reached], distances[reached] = runs.base(stretch.elapsed), found[1 : len(chosen) + 1]
            reached += 1
        done = stretch.stop / stops[-1]
    return Comparison(path, runs.outputs(stretch.elapsed)[1 : len(chosen) + 1], distances)


class _Runs:
    """Run 0 is on the sample itself, and run r + 1 replaces example chosen[r]."""

    def __init__(self, neighbours: Neighbours, chosen: Indices, rule: Rule, algorithm: Descent) -> None:
        from stability_bounds.core.numba_internals import WIDTH
        from stability_bounds.training.kernels import many

        self.kernels, self.neighbours, self.rule = many, neighbours, rule
        self.run_of = np.full(len(neighbours.sample), -1)
        self.run_of[chosen] = np.arange(1, len(chosen) + 1)
        tiles, width = len(chosen) // WIDTH + 1, neighbours.features.shape[1]
        self.weights = aligned_zeros(tiles, width, WIDTH)
        self.totals = aligned_zeros(tiles if rule.averages else 0, width, WIDTH)
        self.algorithm, self.is_plain = algorithm, is_plain(algorithm)
        self.moments = aligned_zeros(1 if self.is_plain else tiles, 2, width, WIDTH)
        self.started = 1
        self.notes = aligned_zeros(_PANEL_TILES, many.NOTES, WIDTH)
        self.gradient = aligned_zeros(width, WIDTH)
        self.aside = aligned_zeros(GROUP, 4, width)

    def advance(self, stretch: Stretch, heartbeat: Callable[[], None]) -> None:
        many, data = self.kernels, self.neighbours
        batches, sizes = stretch.batches, stretch.sizes
        single = batches.shape[1] == 1 and self.is_plain
        if single and (missing := -len(sizes) % GROUP):  # steps of size 0 fill the last group
            batches = np.concatenate([batches, batches[[-1] * missing]])
            sizes = np.concatenate([sizes, np.zeros(missing)])
        rows, owners, substitutes = data.sample[batches], self.run_of[batches], data.replacements[batches]
        tile = self.weights[0]
        self._start(owners.max() // tile.shape[1] + 1)
        at_once = max(1, _CALL_WORK // (tile.size * batches.size))
        for first in range(0, self.started, at_once):
            heartbeat()
            some = slice(first, min(first + at_once, self.started))
            draws = many.Draws(rows, owners - first * tile.shape[1], substitutes)
            shared = (self.rule, data.features, data.labels, draws)
            runs = many.Runs(self.weights[some], self.totals[some])
            if single:
                grams = np.empty((len(sizes), GROUP))
                many.take_single_steps(*shared, sizes, runs, grams, self.notes, self.aside)
            else:
                moves = Moves.of(self.algorithm, stretch)
                moments = self.moments if self.is_plain else self.moments[some]
                many.take_batch_steps(*shared, moves, runs, moments, self.notes[0], self.gradient)

    def distances(self, elapsed: float) -> Floats:
        squares = np.zeros(self.weights.shape[::2])
        self.kernels.measure_from_first(self._summed[: self.started], squares)
        return np.sqrt(squares.ravel()) / (elapsed if self.rule.averages else 1.0)

    def base(self, elapsed: float) -> Floats:
        return self._summed[0, :, 0] / (elapsed if self.rule.averages else 1.0)

    def outputs(self, elapsed: float) -> Floats:
        self._start(len(self.weights))
        outputs = untiled(self._summed)
        return outputs / elapsed if self.rule.averages else outputs

    @property
    def _summed(self) -> Floats:
        return self.totals if self.rule.averages else self.weights

    def _start(self, tiles: int) -> None:
        """Lets the runs of the first `tiles` tiles part from the base run."""
        if tiles > self.started:
            self.weights[self.started : tiles] = self.weights[0, :, :1]
            if self.rule.averages:
                self.totals[self.started : tiles] = self.totals[0, :, :1]
            self.moments[self.started : tiles] = self.moments[0, :, :, :1]
            self.started = tiles


def comparing_seconds(loss: Loss, algorithm: Descent, n: int, width: int) -> tuple[float, float]:
    """About how long `compare` takes on one core: for all n neighbours, and besides, however few they are."""
    size = algorithm.sampler(n).batch_size
    draws = float(algorithm.schedule.steps) * size
    started = draws * parted_share(draws, n) + size
    rule = Rule.of(loss, algorithm)
    passes = 1 + 0.7 * rule.averages + 0.3 * (rule.ridge > 0) + 0.5 * (rule.radius < np.inf)
    idle_rows = (
        GROUP * (size > 1) if is_plain(algorithm) else 3 * GROUP
    )  # an update costs what several rows do
    padding = (size + idle_rows) / size
    each = passes * padding * (7e-10 + 4e-11 * width) + 1.5e-8 * (0 < loss.holder(1.0)[0] < 1)
    return float(n * started * each), draws * (1.5e-7 + 2e-9 * width)
