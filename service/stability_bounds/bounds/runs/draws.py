"""What is known about the examples that a run draws, and the sums of step weights that follow for each."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from stability_bounds.bounds.numeric import anywhere, step_by_step
from stability_bounds.bounds.runs.weights import Geometric, Weights
from stability_bounds.bounds.stability import root_mean_square
from stability_bounds.core.errors import LimitExceeded, PreconditionFailed
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.samplers import Indices


@dataclass(frozen=True)
class Spread:
    """Bounds on the root mean square and the largest of n nonnegative numbers."""

    rms: Real
    largest: Real

    @staticmethod
    def of(listed: Floats, n: Real) -> "Spread":
        return Spread(root_mean_square(listed, n), listed.max())


@dataclass(frozen=True)
class Draws(ABC):
    """An example's weighted count is the sum over steps of w_t times its share of step t."""

    n: Real
    batch_size: Real
    """The largest batch."""

    def mean(self, weights: Weights) -> Real:
        return weights.total() / self.n

    @abstractmethod
    def spread(self, weights: Weights) -> Spread | None:
        """What holds for certain, or None if that depends on random indices that are not known."""

    @abstractmethod
    def weighted_counts(self, weights: Weights) -> Floats:
        """The weighted count of each example, in order."""

    def room_for_each(self) -> int:
        step_by_step(0, self.n)
        if self.n > LIST_LENGTH:
            raise LimitExceeded(f"`per_example` can list at most {LIST_LENGTH} values", "/per_example")
        return int(self.n)


@dataclass(frozen=True)
class Counts(Draws):
    counts: Floats

    def spread(self, weights: Weights) -> Spread:
        unit, each = Spread.of(self.counts, self.n), self._each_draw(weights)
        return Spread(each * unit.rms, each * unit.largest)

    def weighted_counts(self, weights: Weights) -> Floats:
        return np.asarray(self._each_draw(weights) * self.counts)

    def _each_draw(self, weights: Weights) -> Real:
        if not isinstance(weights, Geometric) or anywhere(weights.rate > 0):
            covered = "the last iterate of constant steps on a convex loss"
            detail = f"`counts` suffice only for {covered}; give `indices`"
            raise PreconditionFailed(detail, "/counts")
        return weights.largest / self.batch_size


@dataclass(frozen=True)
class Sequence(Draws):
    """The actual indices. `slots` renumbers them from 0 when n is far larger, to keep the cost at O(T)."""

    slots: Indices
    examples: Indices
    """The example in each slot."""
    batch_sizes: Indices

    @staticmethod
    def of(n: Real, indices: Indices, batch_sizes: Indices) -> "Sequence":
        if (last := int(indices.max())) < 4 * len(indices):
            slots, examples = indices, np.arange(last + 1)
        else:
            examples, slots = np.unique(indices, return_inverse=True)
        return Sequence(n, batch_sizes.max(), slots, examples, batch_sizes)

    def spread(self, weights: Weights) -> Spread:
        return Spread.of(self.slot_sums(weights.values()), self.n)

    def weighted_counts(self, weights: Weights) -> Floats:
        return self.in_order(self.slot_sums(weights.values()))

    def slot_sums(self, per_step: Floats) -> Floats:
        if self.batch_size > 1:
            per_step = np.repeat(per_step / self.batch_sizes, self.batch_sizes)
        return np.bincount(self.slots, per_step, len(self.examples)).astype(np.float64, copy=False)

    def in_order(self, per_slot: Floats) -> Floats:
        each = np.zeros(self.room_for_each())
        each[self.examples] = per_slot
        return each
