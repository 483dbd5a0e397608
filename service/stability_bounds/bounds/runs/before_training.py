"""A run known only by its sampler. With a constant step, nothing here grows with n or T."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import betainc

from stability_bounds.bounds.numeric import bisect, choose, geometric_sum, is_grid, log_decay, step_by_step
from stability_bounds.bounds.runs.draws import Draws, Spread
from stability_bounds.bounds.runs.weights import Geometric, Weights, compounded, is_long
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.limits import LISTED_STEPS
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.samplers import Sampler, Sampling
from stability_bounds.core.schedules import Constant

_SMALLEST_TAIL = 1e-300  # below this a probability loses digits


@dataclass(frozen=True)
class NotYetDrawn(Draws):
    sampler: Sampler

    def spread(self, weights: Weights) -> Spread | None:
        if self.sampler.sampling is Sampling.FULL_BATCH:
            return Spread(self.mean(weights), self.mean(weights))
        if not self.sampler.in_epochs:
            return None
        if not isinstance(weights.schedule, Constant) and not is_long(weights.schedule):
            step_by_step(0, self.n, self.batch_size, weights.schedule.steps)
            if weights.schedule.steps * self.batch_size <= LISTED_STEPS:
                return self._listed_epochs(weights)
        rough = self._any_epochs(weights)
        if not isinstance(weights, Geometric):
            return rough
        exact = self._geometric_epochs(weights)
        covered = (weights.rate == 0) | (self.n % self.batch_size == 0)
        return Spread(choose(covered, exact.rms, rough.rms), choose(covered, exact.largest, rough.largest))

    def weighted_counts(self, weights: Weights) -> Floats:
        if self.sampler.sampling is not Sampling.FULL_BATCH:
            sampling = self.sampler.sampling
            detail = f"`per_example` needs the indices of {sampling} sampling: give `indices` or a `seed`"
            raise PreconditionFailed(detail, "/per_example")
        return np.full(self.room_for_each(), self.mean(weights))

    def mean_square(self, weights: Weights) -> Real:
        """The expected mean square of the weighted counts, over freshly drawn batches."""
        return self.mean(weights) ** 2 + self.sampler.weight_variance * weights.total(2)

    def likely(self, weights: Weights, delta: Real) -> Spread:
        """Two bounds, each of which holds with probability 1 - delta over freshly drawn batches."""
        numbers = (self.n, self.batch_size, weights.schedule.steps, weights.convexity, delta)
        if isinstance(weights, Geometric) and not any(map(is_grid, (*numbers, weights.largest))):
            return _remembered(self, weights, delta)
        return self._likely(weights, delta)

    def _likely(self, weights: Weights, delta: Real) -> Spread:
        n, batch, squares = self.n, self.batch_size, weights.total(2)
        count = self.likely_count(weights.schedule.steps, delta)
        largest = np.minimum(count * weights.largest / batch, weights.total())

        expected = self.mean_square(weights)
        pairs = np.maximum(squares**2 - weights.total(4) / batch, 0.0)
        deviation = self.sampler.weight_variance * np.sqrt(2 * pairs / np.maximum(n - 1, 1))
        cantelli = np.sqrt(expected + deviation * np.sqrt((1 - delta) / delta))
        mcdiarmid = np.sqrt(expected) + np.sqrt(squares * -np.log(delta) / (n * batch))
        by_largest = np.sqrt(self.mean(weights) * largest)
        return Spread(np.minimum(np.minimum(cantelli, mcdiarmid), by_largest), largest)

    def likely_count(self, steps: Real, delta: Real) -> Real:
        """The least m with n P(an example is drawn more than m times) <= delta."""
        independent = self.sampler.sampling is Sampling.WITH_REPLACEMENT
        trials = steps * self.batch_size if independent else steps
        chance = (1 if independent else self.batch_size) / self.n
        mean, confidence = trials * chance, np.log(self.n) - np.log(delta)
        bernstein = np.minimum(np.ceil(mean + np.sqrt(2 * mean * confidence) + 2 * confidence / 3), trials)
        tail = delta / self.n

        def rare(count: Real) -> Real:
            return (betainc(count + 1, trials - count, chance) <= tail) & (tail >= _SMALLEST_TAIL)

        return bisect(rare, np.floor(mean) - 1, bernstein, whole=True)

    def _listed_epochs(self, weights: Weights) -> Spread:
        """Exact for a cyclic order. Reshuffling is worst when one example takes each epoch's largest weight."""
        draws = np.repeat(weights.values() / self.batch_size, int(self.batch_size))
        width = int(min(self.n, len(draws)))
        epochs = np.pad(draws, (0, -len(draws) % width)).reshape(-1, width)
        if self.sampler.sampling is Sampling.RESHUFFLED:
            epochs.sort(axis=1)
        return Spread.of(epochs.sum(axis=0), self.n)

    def _geometric_epochs(self, weights: Geometric) -> Spread:
        """The same in closed form, when batches tile the epoch or the weights are equal."""
        rate, steps, batch = weights.rate, weights.schedule.steps, self.batch_size
        # Count from the last step backwards: in draws if the weights are equal, else in whole batches.
        length = choose(rate == 0, self.n, self.n / batch)
        epochs, extra = np.divmod(choose(rate == 0, steps * batch, steps), length)
        per_epoch, past_extra = compounded(rate, length), np.exp(log_decay(rate, extra))
        if self.sampler.sampling is Sampling.RESHUFFLED:
            rest = past_extra * geometric_sum(per_epoch, epochs)
            first = 1 + rest
        else:
            first, rest = geometric_sum(per_epoch, epochs + 1), geometric_sum(per_epoch, epochs)
        twice = compounded(rate, 2)
        drawn_once_more = first**2 * geometric_sum(twice, extra)
        squares = drawn_once_more + (rest * past_extra) ** 2 * geometric_sum(twice, length - extra)
        each = weights.largest / batch
        return Spread(each * np.sqrt(squares / length), each * choose(extra > 0, first, rest))

    def _any_epochs(self, weights: Weights) -> Spread:
        """An example is drawn once in each epoch."""
        batch, mean = self.batch_size, self.mean(weights)
        epochs, each = np.ceil(weights.schedule.steps * batch / self.n), weights.largest / batch
        largest = epochs * each
        if isinstance(weights.schedule, Constant):
            # Monotone weights: all but two epochs' largest are below the next epoch's mean.
            largest = np.minimum(largest, mean + 2 * each)
        squares = np.minimum(mean * largest, epochs * weights.total(2) / (batch * self.n))
        return Spread(np.sqrt(squares), largest)


_remembered = lru_cache(maxsize=4)(NotYetDrawn._likely)  # several results of one assessment ask the same
