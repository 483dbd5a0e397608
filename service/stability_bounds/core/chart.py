"""A chart as data. The plot routes and the explorer draw the same description."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from stability_bounds.core.model import Model, Real

ImageFormat = Literal["svg", "png", "pdf"]
Style = Literal["line", "dashed", "points", "bars", "intervals"]
Inches = tuple[float, float]
"""A width and a height."""
LEAST_INCHES, MOST_INCHES = 1.5, 20

_ERROR = "_standard_error"
_WIDE_RANGE = 30  # a ratio from which an axis is logarithmic


def scale_for(numbers: Real) -> Literal["linear", "log"]:
    """Of an axis that shows these numbers, among which None and NaN are gaps."""
    values = np.asarray(numbers, dtype=float)
    return "log" if 0 < np.nanmin(values) <= np.nanmax(values) / _WIDE_RANGE else "linear"


class Axis(Model):
    label: str
    scale: Literal["linear", "log"] = "linear"
    categories: list[str] | None = None
    """Names for the positions 0, 1, 2, ..., where the axis is not numeric."""


class Series(Model):
    label: str
    x: list[float]
    y: list[float | None]
    """A null leaves a gap."""
    error: list[float] | None = None
    """One standard error on each side of y."""
    style: Style = "line"
    """`intervals` draws only the error bars."""


class Chart(Model):
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    vacuous_above: float | None = None
    """Values above this say nothing, and are shaded."""


def series(
    label: str, rows: Sequence[Mapping[str, Any]], x: str, y: str, style: Style = "line"
) -> list[Series]:
    """One field against another, with its standard errors if the rows have them. Empty if all are null."""
    values = [row[y] for row in rows]
    if all(value is None for value in values):
        return []
    errors = [row[y + _ERROR] or 0.0 for row in rows] if y + _ERROR in rows[0] else None
    return [Series(label=label, x=[row[x] for row in rows], y=values, error=errors, style=style)]
