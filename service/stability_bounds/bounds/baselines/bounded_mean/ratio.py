"""Bounds E[a]/E[b] from independent pairs with 0 <= a <= b <= 1."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainccinv, expit, logit, ndtri_exp

from stability_bounds.bounds.baselines.bounded_mean.gamma_sum import log_probability_positive
from stability_bounds.bounds.baselines.held_out import clopper_pearson
from stability_bounds.bounds.numeric import memo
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
        if b is None or b.dtype == bool:  # most metrics and their differences then take three values at most
            positive = np.count_nonzero(a if a.dtype == bool else a != 0)
            halves, ones = (0, positive) if a.dtype == bool else map(np.count_nonzero, (a == 0.5, a == 1))
            if halves + ones == positive:
                tally = np.array(
                    [(len(a) if b is None else np.count_nonzero(b)) - positive, halves, ones], float
                )
                found = tally.nonzero()[0]
                return cls(found / 2, np.ones(len(found)), tally[found])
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

    @memo
    def complement(self) -> "Pairs":
        return Pairs(self.b - self.a, self.b, self.counts)

    def upper(self, delta: float) -> float:
        """The 1 - delta quantile of sum E_j a_j/sum E_j b_j, with E_j ~ Exp(1) and one more pair (1, 1)."""
        if (tally := self._zeros_and_ones) is not None:
            return _binomial_upper(*tally, delta)
        return 1.0 if (self.a == self.b).all() else self._search(delta)

    def lower(self, delta: float) -> float:
        if (tally := self._zeros_and_ones) is not None:
            return 1 - _binomial_upper(*tally[::-1], delta)
        return 1 - self.complement.upper(delta)

    def is_above(self, ratio: float, delta: float) -> bool:
        """Whether the lower bound exceeds `ratio`, which needs no search for it."""
        return self.complement.log_tail(1 - ratio, enough=math.log(delta)) < math.log(delta)

    def log_tail(self, ratio: float, enough: float = -math.inf) -> float:
        """The logarithm of the probability that the randomly weighted ratio exceeds `ratio`."""
        a, b, counts = self._with_extra_unit
        return log_probability_positive(a - ratio * b, counts, enough)

    @memo
    def _zeros_and_ones(self) -> tuple[float, float] | None:
        """How many pairs are (0, 1) and how many (1, 1), if there are no others."""
        if len(self.a) > 2:
            return None
        tally = {0.0: 0.0, 1.0: 0.0}
        for a, b, count in zip(self.a.tolist(), self.b.tolist(), self.counts.tolist(), strict=True):
            if b != 1 or a not in tally:
                return None
            tally[a] += count
        return tally[0], tally[1]

    @memo
    def _with_extra_unit(self) -> tuple[Floats, Floats, Floats]:
        a, b, counts = (np.concatenate([part, [1.0]]) for part in (self.a, self.b, self.counts))
        return a, b, counts

    def _first_guess(self, least: float, delta: float) -> tuple[float, float]:
        """The quantile's log odds within [least, 1] and their deviation, were the ratio a beta variable there."""
        a, b, counts = self._with_extra_unit
        total = float(counts @ b)
        centre = float(counts @ a) / total
        variance = float(counts @ (a - centre * b) ** 2) / (total * (total + 1))
        with np.errstate(all="ignore"):  # a guess that is no number gives way to bisection
            size = np.float64(centre - least) * (1 - centre) / variance - 1
            above, below = size * (centre - least) / (1 - least), size * (1 - centre) / (1 - least)
            return float(logit(betainccinv(above, below, delta))), float(np.sqrt(1 / above + 1 / below))

    def _search(self, delta: float) -> float:
        """The secant method within a bracket, on the tail's normal quantile, which is nearly linear in the log odds.

        It returns the bracket's upper end, where the tail was seen to be at most delta.
        """
        limit = math.log(delta)
        slack = _SLACK * min(1.0, -limit)
        aim = float(ndtri_exp(limit - slack / 2))
        low = least = float((self.a / self.b).min())
        high, previous = 1.0, None
        odds, deviation = self._first_guess(least, delta)
        slope = -1 / deviation if deviation > 0 else math.nan
        for _ in range(_MOST_ROUNDS):
            if not low < (ratio := least + (1 - least) * float(expit(odds))) < high:
                ratio = (low + high) / 2
                odds = float(logit((ratio - least) / (1 - least)))
            log_tail = self.log_tail(ratio)
            low, high = (ratio, high) if log_tail > limit else (low, ratio)
            if limit - slack <= log_tail <= limit or high - low <= 2 * math.ulp(high):
                break
            miss = float(ndtri_exp(log_tail)) - aim
            if previous is not None and odds != previous[0]:
                slope = (miss - previous[1]) / (odds - previous[0])
            previous = odds, miss
            odds = odds - miss / slope if -math.inf < slope < 0 else math.nan
        return high


def _binomial_upper(zeros: float, ones: float, delta: float) -> float:
    with np.errstate(all="ignore"):
        return float(clopper_pearson(np.float64(ones), ones + zeros, delta)) if zeros else 1.0
