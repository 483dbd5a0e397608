"""The ways in which a request describes an SGD run."""

from itertools import chain
from typing import Annotated

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Bound, given
from stability_bounds.bounds.numeric import memo, step_by_step
from stability_bounds.bounds.runs.before_training import NotYetDrawn
from stability_bounds.bounds.runs.draws import Counts, Draws, Sequence, Spread
from stability_bounds.bounds.runs.weights import Weights
from stability_bounds.core.algorithms import Batched, Iterate, Stepped
from stability_bounds.core.conditions import require, require_length
from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import QUICK_STEPS
from stability_bounds.core.model import Natural, Real
from stability_bounds.core.samplers import Indices, Sampler, Sampling
from stability_bounds.core.schedules import PowerSchedule, Schedule

_DESCRIPTIONS = ("indices", "batches", "counts", "sampling")


class SgdRun(Batched, Stepped, Bound):
    """A run by its indices, its counts, a sampler and a seed, or a sampler alone."""

    n: p.SampleSize | None = None
    sampling: Sampling | None = None  # type: ignore[assignment]
    """The default is `with_replacement`, unless indices, batches or counts are given."""
    iterate: Iterate = Iterate.LAST
    seed: Natural | None = None
    """Fixes the sampler's indices, as numpy.random.default_rng(seed) draws them."""
    indices: p.Naturals | None = None
    """The examples that were drawn, in order and from 0. Each step takes the next batch_size of them."""
    batches: Annotated[list[p.Batch], p.Listing] | None = None
    """The examples of each step, where batches differ in size."""
    counts: p.Naturals | None = None
    """How often each of the n examples was drawn."""

    def check(self) -> None:
        stated = [name for name in _DESCRIPTIONS if getattr(self, name) is not None]
        if len(stated) > 1:
            raise InputError(f"give `{stated[0]}` or `{stated[1]}`, but not both", f"/{stated[1]}")
        if self.seed is not None and stated not in ([], ["sampling"]):
            raise InputError(
                f"a `seed` belongs to a sampler, and `{stated[0]}` leave nothing to draw", "/seed"
            )
        if self.batches is not None and self.batch_size is not None:
            raise InputError("`batches` have their own sizes, so give no `batch_size`", "/batch_size")

    @property
    def _batch(self) -> Real:
        return 1.0 if self.batch_size is None else self.batch_size

    @memo
    def schedule(self) -> Schedule:
        if self.batches is not None:
            steps = np.float64(len(self.batches))
        elif self.indices is not None or self.counts is not None:
            drawn = np.float64(len(self.indices or ()) or sum(self.counts or ()))
            whole = (drawn > 0) & (drawn % self._batch == 0)
            message = "{drawn} draws are not one or more whole batches of {size}"
            require(whole, "indices" if self.indices else "counts", message, drawn=drawn, size=self._batch)
            steps = drawn / self._batch
        else:
            return Schedule.of(self.step_size, self.steps)
        if self.steps is not None:
            message = "`steps` is {stated}, but the draws make {steps}"
            require(self.steps == steps, "steps", message, stated=self.steps, steps=steps)
        return Schedule.of(self.step_size, steps)

    @memo
    def draws(self) -> Draws:
        if self.counts is not None:
            if self.n is not None:
                require_length("counts", len(self.counts), "n", self.n)
            counts = np.asarray(self.counts, dtype=np.float64)
            return Counts(np.float64(len(counts)), self._batch, counts)
        n, steps = given(self.n, "n", "unless `counts` are given"), self.schedule.steps
        if self.batches is not None:
            sizes = np.fromiter(map(len, self.batches), np.int64, len(self.batches))
            indices = np.fromiter(chain.from_iterable(self.batches), np.int64)
            return self._sequence(n, indices, sizes, "batches")
        if self.indices is not None:
            step_by_step(steps, self._batch)
            indices = np.fromiter(self.indices, np.int64, len(self.indices))
            return self._sequence(n, indices, np.full(int(steps), int(self._batch)), "indices")
        sampler = Sampler.of(self.sampling or Sampling.WITH_REPLACEMENT, n, self.batch_size)
        if not self._draws_now:
            return NotYetDrawn(n, sampler.batch_size, sampler)
        step_by_step(steps * sampler.batch_size, n, self.seed)
        if sampler.sampling is Sampling.RESHUFFLED:
            step_by_step(n)  # an epoch is shuffled whole
        rng = np.random.default_rng(int(self.seed or 0))
        batches = np.concatenate(list(sampler.batches(int(steps), rng)))
        return Sequence.of(n, batches.ravel(), np.full(int(steps), batches.shape[1]))

    @property
    def _draws_now(self) -> bool:
        if self.sampling is Sampling.FULL_BATCH:
            return False
        return self.seed is not None or (self.sampling is Sampling.CYCLIC and self.stated("per_example"))

    @staticmethod
    def _sequence(n: Real, indices: Indices, sizes: Indices, field: str) -> Sequence:
        last = indices.max()
        require(last < n, field, "index {last} is not below n = {n}; indices start at 0", last=last, n=n)
        return Sequence.of(n, indices, sizes)

    @property
    def is_random(self) -> bool:
        """Whether the run's batches are still to be drawn afresh."""
        fresh = (Sampling.WITH_REPLACEMENT, Sampling.MINI_BATCH)
        return isinstance(self.draws, NotYetDrawn) and self.draws.sampler.sampling in fresh

    def spread(self, weights: Weights, delta: Real | None) -> Spread:
        """For certain where the run allows, and else with probability 1 - delta over the indices."""
        if (certain := self.draws.spread(weights)) is not None:
            return certain
        assert isinstance(self.draws, NotYetDrawn)
        return self.draws.likely(weights, given(delta, "delta", "when the indices are still to be drawn"))

    def work(self) -> Real:
        lists_each = self.stated("per_example") and self.n is not None
        return self._steps_gone_through() + (self.n if lists_each else 0)

    def _steps_gone_through(self) -> Real:
        if listed := self.indices or self.counts:
            return len(listed)
        if self.batches is not None:
            return sum(map(len, self.batches))
        steps = self.stated_steps
        if self._draws_now:
            shuffles = self.sampling is Sampling.RESHUFFLED and self.n is not None
            return steps * self._batch + (self.n if shuffles else 0)
        if isinstance(self.step_size, list):
            return steps * self._batch
        if isinstance(self.step_size, PowerSchedule):  # a long one has closed forms, except for each example
            return steps if self.stated("per_example") else steps * (steps <= QUICK_STEPS)
        return 0
