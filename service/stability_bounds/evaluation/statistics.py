"""A metric on some rows, which can be bounded from either side at any delta."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from stability_bounds.bounds.baselines.bounded_mean.ratio import Pairs


class Statistic(Protocol):
    @property
    def observed(self) -> float | None: ...

    @property
    def rows(self) -> int:
        """Those that the metric counts."""

    def lower(self, delta: float) -> float: ...

    def upper(self, delta: float) -> float: ...


@dataclass(frozen=True)
class Ratio:
    """Where the pairs are shuffled blocks, luck could leave the observed value outside. The ends reach to it."""

    deals: Sequence[Pairs]
    """The pairs, or those of several shuffles, whose widest ends count."""
    metric_of: Callable[[float], float]
    """An increasing function of the ratio."""
    observed_ratio: float | None
    rows: int

    @property
    def observed(self) -> float | None:
        return None if self.observed_ratio is None else self.metric_of(self.observed_ratio)

    def lower(self, delta: float) -> float:
        return self.metric_of(min(*(one.lower(delta) for one in self.deals), self.observed_ratio or 0.0))

    def upper(self, delta: float) -> float:
        return self.metric_of(max(*(one.upper(delta) for one in self.deals), self.observed_ratio or 0.0))


@dataclass(frozen=True)
class UnpairedDifference:
    """For metrics whose denominators differ between the models. Each model's bound gets half of delta."""

    model: Statistic
    baseline: Statistic

    @property
    def observed(self) -> float | None:
        model, baseline = self.model.observed, self.baseline.observed
        return None if model is None or baseline is None else model - baseline

    @property
    def rows(self) -> int:
        return min(self.model.rows, self.baseline.rows)

    def lower(self, delta: float) -> float:
        return self.model.lower(delta / 2) - self.baseline.upper(delta / 2)

    def upper(self, delta: float) -> float:
        return self.model.upper(delta / 2) - self.baseline.lower(delta / 2)


@dataclass(frozen=True)
class DifferenceOfRoots(UnpairedDifference):
    """The paired difference of two mean squares, over the sum of their roots.

    The true difference has one sign, so only one side of the roots' bounds can make an end wrong.
    """

    squares: Statistic

    def lower(self, delta: float) -> float:
        return -self._most(-self.squares.lower(delta / 2), delta)

    def upper(self, delta: float) -> float:
        return self._most(self.squares.upper(delta / 2), delta)

    def _most(self, squares: float, delta: float) -> float:
        if squares <= 0:
            return squares / (self.model.upper(delta / 4) + self.baseline.upper(delta / 4))
        # The sum of two roots is at least the root of the squares' difference.
        return squares / max(self.model.lower(delta / 4) + self.baseline.lower(delta / 4), math.sqrt(squares))


@dataclass(frozen=True)
class Average:
    """The mean over folds, groups or classes, which may depend on each other. They share delta."""

    parts: Sequence[Statistic]
    rows: int

    @property
    def observed(self) -> float | None:
        values = [value for part in self.parts if (value := part.observed) is not None]
        return sum(values) / len(values) if len(values) == len(self.parts) else None

    def lower(self, delta: float) -> float:
        return sum(part.lower(delta / len(self.parts)) for part in self.parts) / len(self.parts)

    def upper(self, delta: float) -> float:
        return sum(part.upper(delta / len(self.parts)) for part in self.parts) / len(self.parts)


def is_shown_positive(difference: Statistic, delta: float) -> bool:
    """Whether its lower bound is above 0."""
    if not isinstance(difference, Ratio):
        return difference.lower(delta) > 0
    least, most = difference.metric_of(0.0), difference.metric_of(1.0)
    is_ahead = (difference.observed or 0) > 0
    return is_ahead and all(one.is_above(least / (least - most), delta) for one in difference.deals)
