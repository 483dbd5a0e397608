"""Bounds E[a]/E[b] from independent pairs with 0 <= a <= b <= 1."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri, ndtri_exp

from stability_bounds.bounds.baselines.bounded_mean.gamma_sum import log_probability_positive
from stability_bounds.bounds.baselines.held_out import clopper_pearson
from stability_bounds.core.model import Floats, Real

_SLACK = 2e-9  # the search ends once the tail is below delta by no more than this share
_MOST_ROUNDS = 200


@dataclass(frozen=True)
class Pairs:
    """The distinct pairs (a, b) of a sample, and how many units gave each."""

    a: Floats
    b: Floats
    counts: Floats

    @classmethod
    def of(cls, a: Real, b: Real = None) -> Self:
        """From one pair for each unit, as numbers or flags. Without `b` it is 1, and the ratio is a's mean."""
        if a.dtype == bool and b is not None and b.dtype == bool:
            hits = np.count_nonzero(a)
            tally = np.array([np.count_nonzero(b) - hits, hits], np.float64)
            return cls(np.array([0.0, 1.0])[tally > 0], np.ones(2)[tally > 0], tally[tally > 0])
        if b is not None and not b.all():
            a, b = a[b > 0], b[b > 0]  # the others move neither sum
        if b is None or (b == 1).all():
            distinct, counts = np.unique(a, return_counts=True)
            return cls(distinct, np.ones(len(distinct)), counts.astype(np.float64))
        both, counts = np.unique(a + 1j * b, return_counts=True)
        return cls(both.real.copy(), both.imag.copy(), counts.astype(np.float64))

    @property
    def observed(self) -> float | None:
        return float(self.counts @ self.a / (self.counts @ self.b)) if len(self.counts) else None

    @cached_property
    def complement(self) -> "Pairs":
        return Pairs(self.b - self.a, self.b, self.counts)

    def upper(self, delta: float) -> float:
        """The 1 - delta quantile of sum E_j a_j/sum E_j b_j, with E_j ~ Exp(1) and one more pair (1, 1)."""
        if (self.a == self.b).all():
            return 1.0
        if (self.b == 1).all() and (self.a % 1 == 0).all():
            with np.errstate(all="ignore"):
                return float(clopper_pearson(self.counts @ self.a, self.counts.sum(), np.float64(delta)))
        return self._search(delta)

    def lower(self, delta: float) -> float:
        return 1 - self.complement.upper(delta)

    def log_tail(self, ratio: float) -> float:
        """The logarithm of the probability that the randomly weighted ratio exceeds `ratio`."""
        a, b, counts = self._with_extra_unit
        return log_probability_positive(a - ratio * b, counts)

    def rough_upper(self, delta: float) -> float:
        """By the normal approximation. It only guides searches."""
        centre, spread = self._normal_fit
        return centre - float(ndtri(delta)) * spread

    @cached_property
    def _with_extra_unit(self) -> tuple[Floats, Floats, Floats]:
        return np.append(self.a, 1.0), np.append(self.b, 1.0), np.append(self.counts, 1.0)

    @cached_property
    def _normal_fit(self) -> tuple[float, float]:
        a, b, counts = self._with_extra_unit
        total = float(counts @ b)
        centre = float(counts @ a) / total
        return centre, math.sqrt(counts @ (a - centre * b) ** 2) / total

    def _search(self, delta: float) -> float:
        """The secant method on the tail's normal quantile, which is nearly linear, within a bracket.

        It returns the bracket's upper end, where the tail was seen to be at most delta.
        """
        limit = math.log(delta)
        slack = _SLACK * min(1.0, -limit)
        aim = float(ndtri_exp(limit - slack / 2))
        low, high = float((self.a / self.b).min()), 1.0
        ratio, previous = self.rough_upper(delta), None
        slope = -1 / max(self._normal_fit[1], math.ulp(1.0))
        for _ in range(_MOST_ROUNDS):
            if not low < ratio < high:
                ratio = (low + high) / 2
            log_tail = self.log_tail(ratio)
            low, high = (ratio, high) if log_tail > limit else (low, ratio)
            if limit - slack <= log_tail <= limit or high - low <= 2 * math.ulp(high):
                break
            miss = float(ndtri_exp(log_tail)) - aim
            if previous is not None:
                slope = (miss - previous[1]) / (ratio - previous[0])
            previous = ratio, miss
            ratio = ratio - miss / slope if -math.inf < slope < 0 else math.nan
        return high
