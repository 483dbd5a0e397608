"""The parts of the outcomes' charts."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from stability_bounds.core.chart import Axis, Chart, Series

Style = Literal["line", "dashed", "points"]

_ERROR = "_standard_error"


def series(
    label: str, rows: Sequence[Mapping[str, Any]], x: str, y: str, style: Style = "line"
) -> list[Series]:
    """One field against another, with its standard errors if the rows have them. Empty if all are null."""
    values = [row[y] for row in rows]
    if all(value is None for value in values):
        return []
    errors = [row[y + _ERROR] or 0.0 for row in rows] if y + _ERROR in rows[0] else None
    return [Series(label=label, x=[row[x] for row in rows], y=values, error=errors, style=style)]


def against_bounds(title: str, x: Axis, label: str, shown: Sequence[Series], *levels: float | None) -> Chart:
    """On a logarithmic axis, shaded above the least of the trivial and untrained `levels`."""
    level = min((level for level in levels if level is not None), default=None)
    positive = [
        one.model_copy(update={"y": [value if value and value > 0 else None for value in one.y]})
        for one in shown
    ]
    return Chart(title=title, x=x, y=Axis(label=label, scale="log"), series=positive, vacuous_above=level)
