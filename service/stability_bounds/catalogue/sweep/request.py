"""The values that a sweep gives to each input."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import GRID_POINTS
from stability_bounds.core.model import Count, Floats, Model, Number

_MOST_AXES = 8


class Span(Model):
    """`count` values from `start` to `stop`, both included. An integer input rounds them."""

    start: Number
    stop: Number
    count: Count = 50
    scale: Literal["linear", "log"] = "linear"

    @model_validator(mode="after")
    def _has_a_logarithm(self) -> Self:
        if self.scale == "log" and min(self.start, self.stop) <= 0:
            raise ValueError("a log scale needs a positive start and stop")
        return self


Values = Annotated[
    Annotated[list[Number], Field(min_length=1, max_length=GRID_POINTS, fail_fast=True), Tag("list")]
    | Annotated[Span, Tag("span")],
    Discriminator(lambda values: "list" if isinstance(values, list) else "span"),
]


class PowerLaw(Model):
    """scale * input^power, for an input of the grid. An integer input rounds it."""

    input: str
    scale: Number = 1.0
    power: Number = 1.0

    def along(self, axis: Floats, whole: bool) -> Floats:
        with np.errstate(all="ignore"):
            values = self.scale * axis**self.power
        return values.round() if whole else values

    def formula(self) -> str:
        """As a caption writes it, such as `2/n` or `n^0.5`."""
        factor = self.input if abs(self.power) == 1 else f"{self.input}^{abs(self.power):g}"
        if self.power < 0:
            return f"{self.scale:g}/{factor}"
        return factor if self.scale == 1 else f"{self.scale:g} {factor}"


class SweepRequest(Model):
    inputs: dict[str, Any] = Field(default_factory=dict)
    """The bound's inputs. Those in the grid may be left out."""
    grid: Annotated[dict[str, Values], Field(min_length=1, max_length=_MOST_AXES)]
    """The values of each varied input. `step_size.scale` reaches into a schedule."""
    follow: Annotated[dict[str, PowerLaw], Field(max_length=_MOST_AXES)] = {}
    """Inputs that follow one of the grid's. `{"beta": {"input": "n", "power": -1}}` sets beta = 1/n."""


class SharedSweepRequest(SweepRequest):
    """One result's part of a sweep of several."""

    unused: frozenset[str]
    """The grid's inputs that this result does not have."""


def length(values: Values) -> int:
    return len(values) if isinstance(values, list) else values.count


def axis_of(values: Values, whole: bool, pointer: str) -> Floats:
    if isinstance(values, list):
        axis = np.asarray(values, dtype=np.float64)
        if whole and (axis != axis.round()).any():
            fraction = axis[axis != axis.round()][0]
            raise InputError(
                f"this input takes whole numbers only, so round values such as {fraction}", pointer
            )
        return axis
    spaced = np.geomspace if values.scale == "log" else np.linspace
    with np.errstate(all="ignore"):
        axis = spaced(values.start, values.stop, values.count)
    return axis.round() if whole else axis
