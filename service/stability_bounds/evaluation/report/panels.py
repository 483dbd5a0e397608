"""Lays out the intervals of each metric along an axis."""

import math
from dataclasses import dataclass

from stability_bounds.evaluation.findings import JudgedRequirement, MetricInterval, Scope

_PADDING = 0.06
_MOST_TICKS = 6


@dataclass(frozen=True)
class Panel:
    title: str
    rows: list[tuple[MetricInterval, list[JudgedRequirement]]]
    """Each interval, with the requirements on it."""
    is_difference: bool
    low: float
    high: float

    def percent(self, value: float) -> str:
        """The position along the axis."""
        return f"{100 * (value - self.low) / (self.high - self.low):.2f}%"

    def shows(self, value: float) -> bool:
        return self.low <= value <= self.high

    @property
    def ticks(self) -> list[float]:
        least_step = (self.high - self.low) / _MOST_TICKS
        decade = 10.0 ** math.floor(math.log10(least_step))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least_step)
        return [step * at for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def panels_of(by_metric: list[list[MetricInterval]], requirements: list[JudgedRequirement]) -> list[Panel]:
    required: dict[tuple[str | None, ...], list[JudgedRequirement]] = {}
    for requirement in requirements:
        required.setdefault(_key(requirement), []).append(requirement)
    return [
        _panel([(interval, required.get(_key(interval), [])) for interval in intervals])
        for intervals in by_metric
    ]


def _key(scope: Scope) -> tuple[str | None, ...]:
    return scope.metric, scope.of, scope.by, scope.group


def _panel(rows: list[tuple[MetricInterval, list[JudgedRequirement]]]) -> Panel:
    first = rows[0][0]
    is_difference = first.of == "difference"
    shown = [end for interval, _ in rows for end in (interval.lower, interval.upper)]
    shown += [0.0] * is_difference
    width = max(shown) - min(shown)
    limits = [requirement.limit for _, requirements in rows for requirement in requirements]
    # A limit far from the intervals would squeeze them into dots.
    shown += [limit for limit in limits if min(shown) - 4 * width <= limit <= max(shown) + 4 * width]
    padding = _PADDING * (max(shown) - min(shown)) or _PADDING * max(abs(shown[0]), 1)
    return Panel(first.title(), rows, is_difference, min(shown) - padding, max(shown) + padding)
