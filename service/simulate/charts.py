"""Series for the outcomes' charts."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from service.core.chart import Series

Style = Literal["line", "dashed", "points", "bars"]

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


def above_zero(all_series: Sequence[Series]) -> list[Series]:
    """For a logarithmic axis, with gaps where a value is not above 0."""
    return [
        one.model_copy(update={"y": [value if value and value > 0 else None for value in one.y]})
        for one in all_series
    ]
