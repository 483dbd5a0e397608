"""Step sizes eta_1..eta_T: one definition for the bounds and the training kernels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag
from scipy.special import exprel

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import Floats, Model, NonNegative, Real, Scale

_EXACT_TERMS = 32


class PowerSchedule(Model):
    """Step t = 1, 2, ... has size scale / (t + offset)^power: power 1 is c/t, and 0.5 is c/sqrt(t)."""

    scale: Scale
    """The constant c."""
    power: Annotated[NonNegative, Field(le=4)]
    """How fast the steps shrink."""
    offset: Annotated[NonNegative, Field(le=1e12)] = 0.0
    """Steps that count as already taken."""


def _shape(value: Any) -> str:
    if isinstance(value, list):
        return "list"
    return "schedule" if isinstance(value, dict | PowerSchedule) else "number"


StepSize = Annotated[
    Annotated[Scale, Tag("number")]
    | Annotated[list[Scale], Field(min_length=1, max_length=LIST_LENGTH, fail_fast=True), Tag("list")]
    | Annotated[PowerSchedule, Tag("schedule")],
    Discriminator(_shape),
    Field(description="A constant, a list with one size for each step, or scale / (t + offset)^power."),
]


@dataclass(frozen=True)
class Schedule(ABC):
    """The sizes of `steps` steps. `largest` and `total` take arrays of settings; `sizes` takes one."""

    steps: Real

    @staticmethod
    def of(step_size: StepSize, steps: Real | None) -> "Schedule":
        if isinstance(step_size, list):
            if steps is not None and np.any(steps != len(step_size)):
                raise InputError(
                    f"`step_size` lists {len(step_size)} sizes, not one for each step", "/step_size"
                )
            return Listed(np.float64(len(step_size)), np.asarray(step_size, dtype=np.float64))
        if steps is None:
            raise InputError("`steps` is required unless `step_size` is a list", "/steps")
        if isinstance(step_size, PowerSchedule):
            return Decaying(steps, step_size.scale, step_size.power, step_size.offset)
        return Constant(steps, step_size)

    @property
    @abstractmethod
    def largest(self) -> Real: ...

    @abstractmethod
    def total(self, power: Real = 1.0) -> Real:
        """The sum of eta_t^power, in time that does not grow with the steps unless they are listed."""

    @abstractmethod
    def sizes(self, start: int = 0, stop: int | None = None) -> Floats:
        """The sizes of steps start..stop-1, counted from 0."""

    def _stop(self, stop: int | None) -> int:
        return int(self.steps) if stop is None else min(stop, int(self.steps))


@dataclass(frozen=True)
class Constant(Schedule):
    size: Real

    @property
    def largest(self) -> Real:
        return self.size

    def total(self, power: Real = 1.0) -> Real:
        return self.steps * self.size**power

    def sizes(self, start: int = 0, stop: int | None = None) -> Floats:
        return np.full(self._stop(stop) - start, self.size, dtype=np.float64)


@dataclass(frozen=True)
class Listed(Schedule):
    values: Floats

    @property
    def largest(self) -> Real:
        return self.values.max()

    def total(self, power: Real = 1.0) -> Real:
        return np.vectorize(lambda exponent: np.sum(self.values**exponent))(power)[()]

    def sizes(self, start: int = 0, stop: int | None = None) -> Floats:
        return self.values[start:stop]


@dataclass(frozen=True)
class Decaying(Schedule):
    scale: Real
    power: Real
    offset: Real

    @property
    def largest(self) -> Real:
        return self.scale / (1 + self.offset) ** self.power

    def total(self, power: Real = 1.0) -> Real:
        return self.largest**power * _relative_power_sum(self.steps, self.power * power, self.offset)

    def sizes(self, start: int = 0, stop: int | None = None) -> Floats:
        times = np.arange(start + 1, self._stop(stop) + 1, dtype=np.float64)
        return np.asarray(self.scale / (times + self.offset) ** self.power)


def _relative_power_sum(count: Real, exponent: Real, offset: Real) -> Real:
    """The sum over t = 1..count of ((1 + offset)/(t + offset))^exponent.

    The first terms are added and the rest follow from Euler-Maclaurin, whose remainder is then below
    float64's rounding.
    """
    first = 1.0 + offset
    count, exponent, first = np.broadcast_arrays(count, exponent, first)
    times = np.arange(_EXACT_TERMS)
    first_terms = (1 + times / first[..., None]) ** -exponent[..., None]
    head = np.sum(first_terms, axis=-1, where=times < count[..., None])

    start = first + _EXACT_TERMS  # the tail is summed relative to its own first term
    log_span = np.log1p(np.maximum(count - _EXACT_TERMS, 0.0) / start)
    integral = start * log_span * exprel((1 - exponent) * log_span)
    tail = integral - np.expm1(-exponent * log_span) / 2
    derivative = exponent / start
    for order, bernoulli in ((1, 1 / 12), (3, -1 / 720), (5, 1 / 30240)):
        tail -= bernoulli * derivative * np.expm1(-(exponent + order) * log_span)
        derivative = derivative * (exponent + order) * (exponent + order + 1) / start**2
    return (head + (first / start) ** exponent * tail)[()]
