"""Any optimiser on any model: a sample's run beside those of its neighbours, which each replace one example."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from stability_bounds.core.algorithms import NoisySgd, Optimiser, Svrg, is_plain
from stability_bounds.core.architectures import Architecture, Linear
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training import network, sgd
from stability_bounds.training.kernels.updates import Moves
from stability_bounds.training.neighbours import Comparison, Neighbours, compare, comparing_seconds
from stability_bounds.training.network import CALL_WORK, Evaluator
from stability_bounds.training.rule import Rule, Stretch, aligned_zeros, require_bounded, stretches

_HELD_WEIGHTS = 2**20  # of the runs that train together
_STRETCH_DRAWS = 2**16  # of all those runs
_LEAST_STRETCH_DRAWS = 512
_STRETCH_NOISE = 2**17


def has_tuned_kernels(algorithm: object, model: Architecture) -> bool:
    return is_plain(algorithm) and isinstance(model, Linear)


def shares_rows(algorithm: Optimiser, model: Architecture) -> bool:
    """Whether neighbours can lie in the lanes of one tile, and so all train at once."""
    return isinstance(model, Linear) and not isinstance(algorithm, Svrg | NoisySgd)


@dataclass(frozen=True)
class Trainer:
    """Trains on rows of the data. The batches, the first weights and the noise follow from a generator."""

    model: Architecture
    loss: Loss
    features: Floats
    labels: Floats
    progress: sgd.Progress

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.model, self.loss, self.features, self.labels, lambda: self.progress(0.0))

    def trace(
        self, algorithm: Optimiser, sample: Indices, rng: np.random.Generator, stops: Sequence[int]
    ) -> Floats:
        """The output after each of these increasing numbers of steps. Raises Diverged."""
        if has_tuned_kernels(algorithm, self.model):
            data = (self.features, self.labels, self.loss)
            return sgd.trace(*data, algorithm, rng, stops, rows=sample, progress=self.progress)
        alone = _Runs(self.evaluator, algorithm, sample, replaced=sample[:0], replacements=sample[:0])
        return alone.compare(rng, stops, self.progress).path

    def compare(
        self,
        algorithm: Optimiser,
        sample: Indices,
        replacements: Indices,
        chosen: Indices,
        rng: np.random.Generator,
        stops: Sequence[int],
    ) -> Iterator[tuple[Indices, Comparison]]:
        """Trains the neighbours that have replacements[i] as a `chosen` example i, as many at once as fit."""
        if shares_rows(algorithm, self.model):
            data = Neighbours(self.features, self.labels, sample, replacements)
            yield chosen, compare(data, chosen, self.loss, algorithm, deepcopy(rng), stops, self.progress)
            return
        size = max(1, _HELD_WEIGHTS // self.evaluator.length)
        groups = [chosen[start : start + size] for start in range(0, len(chosen), size)]
        for done, some in enumerate(groups):
            runs = _Runs(self.evaluator, algorithm, sample, some, replacements[some])
            yield some, runs.compare(deepcopy(rng), stops, partial(self._report, done, len(groups)))

    def _report(self, groups_done: int, groups: int, fraction: float) -> None:
        self.progress((groups_done + fraction) / groups)


class _Runs:
    """Run 0 is on the sample itself. Each other run follows it until the example that it replaces is read."""

    def __init__(
        self,
        evaluator: Evaluator,
        algorithm: Optimiser,
        sample: Indices,
        replaced: Indices,
        replacements: Indices,
    ) -> None:
        from stability_bounds.training.kernels import optimiser

        self.kernels, self.evaluator, self.algorithm = optimiser, evaluator, algorithm
        self.rule, self.layers = Rule.of(evaluator.loss, algorithm), evaluator.new_layers()
        self.method = optimiser.Method(
            batch_size=float(algorithm.sampler(len(sample)).batch_size),
            clip_norm=algorithm.clip_norm if isinstance(algorithm, NoisySgd) else np.inf,
            inner_steps=_inner_steps(algorithm, len(sample)),
        )
        self.samples = optimiser.Samples(
            evaluator.features,
            evaluator.labels,
            sample.copy(),
            np.append(0, replaced),
            np.append(sample[0], replacements),
        )
        self.states = aligned_zeros(1 + len(replaced), optimiser.STATE, evaluator.length)
        self.parted = np.arange(len(self.states)) == 0

    def compare(self, rng: np.random.Generator, stops: Sequence[int], progress: sgd.Progress) -> Comparison:
        for_weights, for_noise = rng.spawn(1)[0].spawn(2)  # a job's own streams are its seed's children
        positions, weights = self.evaluator.positions, self.states[:, self.kernels.WEIGHTS]
        start = network.first_weights(self.evaluator.model, self.samples.features.shape[1], for_weights)
        weights[0, positions] = start / max(1.0, float(np.linalg.norm(start)) / self.rule.radius)
        path: list[Floats] = []
        distances, done = [], 0
        for stretch in stretches(self.algorithm, len(self.samples.rows), rng, stops, self._most_draws):
            self._advance(stretch, self._noise(stretch, for_noise), partial(progress, done / stops[-1]))
            require_bounded(np.abs(weights).max(), done := stretch.stop, self.algorithm)
            if done == stops[len(path)]:
                outputs = (
                    self.states[:, self.kernels.TOTAL] / stretch.elapsed if self.rule.averages else weights
                )
                outputs = np.where(self.parted[:, None], outputs, outputs[0])
                path.append(outputs[0, positions])
                distances.append(np.linalg.norm(outputs[1:] - outputs[0], axis=1))
        return Comparison(np.array(path), outputs[1:, positions], np.array(distances))

    @property
    def _most_draws(self) -> int:
        """In a stretch. Short ones let the runs part late, and bound a call's time and the noise's memory."""
        limit = CALL_WORK
        if isinstance(self.algorithm, NoisySgd):
            limit = min(limit, self.algorithm.batch_size * _STRETCH_NOISE)
        return min(
            max(_STRETCH_DRAWS // len(self.states), _LEAST_STRETCH_DRAWS), limit // self.evaluator.length
        )

    def _noise(self, stretch: Stretch, rng: np.random.Generator) -> Floats:
        if not isinstance(self.algorithm, NoisySgd):
            return np.zeros((0, self.evaluator.length))
        noise, positions = np.zeros((len(stretch.sizes), self.evaluator.length)), self.evaluator.positions
        deviation = self.algorithm.noise_multiplier * self.algorithm.clip_norm
        noise[:, positions] = rng.normal(0.0, deviation, (len(noise), len(positions)))
        return noise

    def _advance(self, stretch: Stretch, noise: Floats, heartbeat: Callable[[], None]) -> None:
        reads_all, batches = isinstance(self.algorithm, Svrg), stretch.batches
        if not self.parted.all():
            is_read = np.isin(self.samples.replaced, batches) | reads_all
            self.states[is_read & ~self.parted] = self.states[0]
            self.parted |= is_read
        moves = Moves.of(self.algorithm, stretch)
        steps = self.kernels.Steps(stretch.stop - len(batches), batches, moves, noise)
        shared = (self.rule, self.method, self.layers, self.samples, steps, np.empty_like(batches[0]))
        work = (batches.size + reads_all * len(self.samples.rows)) * (self.evaluator.length + 200)
        moving, at_once = np.flatnonzero(self.parted), max(1, CALL_WORK // work)
        for first in range(0, len(moving), at_once):
            heartbeat()
            self.kernels.take_steps(*shared, self.states, moving[first : first + at_once])


def _inner_steps(algorithm: Optimiser, n: int) -> int:
    if not isinstance(algorithm, Svrg):
        return 0
    return algorithm.inner_steps or math.ceil(2 * n / algorithm.sampler(n).batch_size)


def comparison_seconds(
    algorithm: Optimiser, model: Architecture, loss: Loss, n: int, width: int, neighbours: int
) -> tuple[float, float]:
    """About how long `compare` takes on one core: for the neighbours, and besides, however few they are."""
    if neighbours and shares_rows(algorithm, model):
        for_all, shared = comparing_seconds(loss, algorithm, n, width)
        return for_all * neighbours / n, shared
    sampler, steps = algorithm.sampler(n), float(algorithm.schedule.steps)
    weights, rows = network.weight_count(model, width), steps * (sampler.batch_size + 2)
    parted = sgd.parted_share(steps * sampler.batch_size, n)
    if inner := _inner_steps(algorithm, n):
        rows, parted = 2 * rows + n * math.ceil(steps / inner), 1.0
    each = float(rows * 2 * network.scoring_seconds(model, width) + steps * (5e-8 + 8e-10 * weights))
    noise = 8e-9 * weights * isinstance(algorithm, NoisySgd)
    shared = each + 3e-4 + steps * (6e-8 + noise + sgd.drawing_seconds(sampler))
    further_groups = neighbours * weights // _HELD_WEIGHTS
    return neighbours * (each * parted + 2e-8 * weights) + further_groups * shared, shared
