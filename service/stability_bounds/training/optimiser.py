"""Any optimiser on any model: a sample's run beside those of its neighbours, which each replace one example."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from stability_bounds.core.algorithms import NoisySgd, Optimiser, Svrg, is_plain
from stability_bounds.core.architectures import Architecture, Linear
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training import sgd
from stability_bounds.training.kernels.updates import Moves
from stability_bounds.training.neighbours import (
    Comparison,
    Neighbours,
    compare,
    comparing_seconds,
    parted_share,
)
from stability_bounds.training.network import (
    CALL_WORK,
    Evaluator,
    first_weights,
    scoring_seconds,
    weight_count,
)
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
        return (
            _Runs(self.evaluator, algorithm, sample, sample, sample[:0])
            .compare(rng, stops, self.progress)
            .path
        )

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
            neighbours = Neighbours(self.features, self.labels, sample, replacements)
            yield (
                chosen,
                compare(neighbours, chosen, self.loss, algorithm, copy.deepcopy(rng), stops, self.progress),
            )
            return
        groups = np.array_split(chosen, 1 + len(chosen) * self.evaluator.length // _HELD_WEIGHTS)
        for done, some in enumerate(groups):
            runs = _Runs(self.evaluator, algorithm, sample, replacements, some)
            yield some, runs.compare(copy.deepcopy(rng), stops, partial(self._report, done, len(groups)))

    def _report(self, groups_done: int, groups: int, fraction: float) -> None:
        self.progress((groups_done + fraction) / groups)


class _Runs:
    """Run 0 is on the sample itself. Run r + 1 replaces example chosen[r], and follows run 0 until that is read."""

    def __init__(
        self,
        evaluator: Evaluator,
        algorithm: Optimiser,
        sample: Indices,
        replacements: Indices,
        chosen: Indices,
    ) -> None:
        from stability_bounds.training.kernels import optimiser

        self.kernels, self.evaluator, self.algorithm, self.sample = (
            optimiser,
            evaluator,
            algorithm,
            sample.copy(),
        )
        self.replaced, self.replacements = np.append(0, chosen), np.append(sample[0], replacements[chosen])
        self.rule = Rule.of(evaluator.loss, algorithm)
        self.method = optimiser.Method(
            float(algorithm.sampler(len(sample)).batch_size),
            algorithm.clip_norm if isinstance(algorithm, NoisySgd) else np.inf,
            _inner_steps(algorithm, len(sample)),
        )
        self.states = aligned_zeros(len(self.replaced), optimiser.STATE, evaluator.length)
        self.parted = np.arange(len(self.replaced)) == 0

    def compare(self, rng: np.random.Generator, stops: Sequence[int], progress: sgd.Progress) -> Comparison:
        evaluator, (for_weights, for_noise) = (
            self.evaluator,
            rng.spawn(1)[0].spawn(2),
        )  # a job's own streams are its seed's children
        start = first_weights(evaluator.model, evaluator.features.shape[1], for_weights)
        shrinking = max(1.0, float(np.linalg.norm(start)) / self.rule.radius)
        self.states[0, self.kernels.WEIGHTS, evaluator.positions] = start / shrinking
        draws = min(
            max(_STRETCH_DRAWS // len(self.states), _LEAST_STRETCH_DRAWS), CALL_WORK // evaluator.length
        )
        if isinstance(self.algorithm, NoisySgd):
            draws = min(draws, self.algorithm.batch_size * _STRETCH_NOISE // evaluator.length)
        path: list[Floats] = []
        distances = []
        for stretch in stretches(self.algorithm, len(self.sample), rng, stops, draws):
            self._advance(
                stretch, for_noise, partial(progress, (stretch.stop - len(stretch.sizes)) / stops[-1])
            )
            require_bounded(np.abs(self.states[:, self.kernels.WEIGHTS]).max(), stretch.stop, self.algorithm)
            if stretch.stop == stops[len(path)]:
                summed = self.states[:, self.kernels.TOTAL if self.rule.averages else self.kernels.WEIGHTS]
                outputs = summed[np.arange(len(summed)) * self.parted] / (
                    stretch.elapsed if self.rule.averages else 1
                )
                path.append(outputs[0, evaluator.positions])
                distances.append(np.linalg.norm(outputs[1:] - outputs[0], axis=1))
        return Comparison(np.array(path), outputs[1:, evaluator.positions], np.array(distances))

    def _advance(self, stretch: Stretch, rng: np.random.Generator, heartbeat: Callable[[], None]) -> None:
        evaluator, algorithm, count = self.evaluator, self.algorithm, len(stretch.sizes)
        if not self.parted.all():
            is_read = np.isin(self.replaced, stretch.batches) | isinstance(algorithm, Svrg)
            self.states[is_read & ~self.parted] = self.states[0]
            self.parted |= is_read
        noise = np.zeros((count * isinstance(algorithm, NoisySgd), evaluator.length))
        if isinstance(algorithm, NoisySgd):
            deviation = algorithm.noise_multiplier * algorithm.clip_norm
            noise[:, evaluator.positions] = deviation * rng.standard_normal((count, len(evaluator.positions)))
        steps = self.kernels.Steps(stretch.stop - count, stretch.batches, Moves.of(algorithm, stretch), noise)
        shared = (
            self.rule,
            self.method,
            evaluator.layers,
            evaluator.features,
            evaluator.labels,
            self.sample,
            steps,
        )
        rows = stretch.batches.size + isinstance(algorithm, Svrg) * len(self.sample)
        moving, at_once = np.flatnonzero(self.parted), max(1, CALL_WORK // (rows * (evaluator.length + 200)))
        room = np.empty_like(stretch.batches[0])
        for first in range(0, len(moving), at_once):
            heartbeat()
            some = moving[first : first + at_once]
            self.kernels.take_steps(*shared, self.states, some, self.replaced, self.replacements, room)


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
    sampler, steps, weights = (
        algorithm.sampler(n),
        float(algorithm.schedule.steps),
        weight_count(model, width),
    )
    rows = steps * (sampler.batch_size + 2)
    if inner := _inner_steps(algorithm, n):
        rows = 2 * rows + n * math.ceil(steps / inner)
    each = float(rows * 2 * scoring_seconds(model, width) + steps * (5e-8 + 8e-10 * weights))
    noise = 8e-9 * weights * isinstance(algorithm, NoisySgd)
    shared = each + 3e-4 + steps * (6e-8 + noise + sgd.drawing_seconds(sampler))
    repeated = shared * (neighbours * weights // _HELD_WEIGHTS)  # for each further group
    each += 2e-8 * weights  # to copy and measure it
    return neighbours * each * (
        1.0 if inner else parted_share(steps * sampler.batch_size, n)
    ) + repeated, shared
