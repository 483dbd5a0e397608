"""Which examples each step uses: one definition for the bounds and the training kernels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.conditions import require, require_at_most
from stability_bounds.core.model import Real

Indices = NDArray[np.int64]

_BLOCK_DRAWS = 2**18
_FLOYD_BATCH = 64  # Floyd's algorithm is quadratic in the batch


class Sampling(StrEnum):
    """How a step's examples are chosen.

    `with_replacement`: every draw is independent. `mini_batch`: each step takes a fresh set of distinct
    examples. `reshuffled` and `cyclic`: steps take consecutive examples from a stream of epochs, in a new
    random order or in index order; a batch may span two epochs. `full_batch`: every step takes them all.
    """

    WITH_REPLACEMENT = "with_replacement"
    MINI_BATCH = "mini_batch"
    RESHUFFLED = "reshuffled"
    CYCLIC = "cyclic"
    FULL_BATCH = "full_batch"


@dataclass(frozen=True)
class Sampler:
    sampling: Sampling
    n: Real
    batch_size: Real

    @classmethod
    def of(cls, sampling: Sampling, n: Real, batch_size: Real | None = None) -> "Sampler":
        if sampling is Sampling.FULL_BATCH:
            if batch_size is not None:
                require(
                    batch_size == n,
                    "batch_size",
                    "`sampling=full_batch` takes all {n} examples at each step",
                    n=n,
                )
            return cls(sampling, n, n)
        if batch_size is None:
            return cls(sampling, n, 1)
        if sampling is not Sampling.WITH_REPLACEMENT:
            require_at_most("batch_size", batch_size, "n", n)
        return cls(sampling, n, batch_size)

    @property
    def in_epochs(self) -> bool:
        """Whether a step's examples depend on the earlier steps'."""
        return self.sampling in (Sampling.RESHUFFLED, Sampling.CYCLIC)

    @property
    def weight_variance(self) -> Real:
        """The variance of one example's share of a freshly drawn batch."""
        if self.sampling is Sampling.WITH_REPLACEMENT:
            return (1 - 1 / self.n) / (self.n * self.batch_size)
        return (self.n - self.batch_size) / (self.n * self.n * self.batch_size)

    def batches(self, steps: int, rng: np.random.Generator, block: int | None = None) -> Iterator[Indices]:
        """The run's examples, as arrays of shape (at most `block` steps, batch_size).

        The sequence depends on the generator alone, not on `block`.
        """
        n, size = int(self.n), int(self.batch_size)
        block = block or max(1, _BLOCK_DRAWS // size)
        unused = np.empty(0, dtype=np.int64)
        for start in range(0, steps, block):
            count = min(block, steps - start)
            if self.sampling is Sampling.WITH_REPLACEMENT:
                yield rng.integers(n, size=(count, size))
            elif self.sampling is Sampling.MINI_BATCH:
                yield _distinct_batches(n, count, size, rng)
            elif self.sampling is Sampling.RESHUFFLED:
                epochs = math.ceil((count * size - len(unused)) / n)
                if epochs > 0:
                    fresh = rng.permuted(np.tile(np.arange(n), (epochs, 1)), axis=1)
                    unused = np.concatenate([unused, fresh.ravel()])
                yield unused[: count * size].reshape(count, size)
                unused = unused[count * size :]
            else:
                yield (np.arange(start * size, (start + count) * size) % n).reshape(count, size)


class PoissonSampler(Sampler):
    """Each example joins each batch independently, so `batch_size` is only the expected size."""

    def batches(self, steps: int, rng: np.random.Generator, block: int | None = None) -> Iterator[Indices]:
        """Each batch is filled up with -1. The gaps between the chosen pairs of step and example are geometric."""
        n, size = int(self.n), int(self.batch_size)
        block = block or max(1, _BLOCK_DRAWS // size)
        unused = rng.geometric(size / n, 1) - 1
        for start in range(0, steps, block):
            count = min(block, steps - start)
            while unused[-1] < count * n:
                unused = np.append(unused, unused[-1] + np.cumsum(rng.geometric(size / n, count * size)))
            chosen, unused = unused[unused < count * n], unused[unused >= count * n] - count * n
            sizes = np.bincount(chosen // n, minlength=count)
            batches = np.full((count, max(1, sizes.max())), -1)
            batches[np.arange(batches.shape[1]) < sizes[:, None]] = chosen % n
            yield batches


def _distinct_batches(n: int, count: int, size: int, rng: np.random.Generator) -> Indices:
    """By Floyd's algorithm: a draw that repeats an earlier one takes the top of its range instead."""
    if size > _FLOYD_BATCH:
        return np.stack([rng.choice(n, size, replace=False, shuffle=False) for _ in range(count)])
    tops = np.arange(n - size, n)
    batches = rng.integers(tops + 1, size=(count, size))
    for column in range(1, size):
        taken = (batches[:, :column] == batches[:, column, None]).any(axis=1)
        batches[taken, column] = tops[column]
    return batches
