"""Series for the outcomes' charts."""

from collections.abc import Sequence
from typing import Literal

from service.core.chart import Series
from service.core.model import Model

Style = Literal["line", "dashed", "points", "bars"]

_ERROR = "_standard_error"


def series(label: str, rows: Sequence[Model], x: str, y: str, style: Style = "line") -> list[Series]:
    """One field against another, with its standard errors if the rows have them. Empty if all are null."""
    values = [getattr(row, y) for row in rows]
    if all(value is None for value in values):
        return []
    errors = [getattr(row, y + _ERROR) or 0.0 for row in rows] if hasattr(rows[0], y + _ERROR) else None
    return [Series(label=label, x=[getattr(row, x) for row in rows], y=values, error=errors, style=style)]


def positive(all_series: Sequence[Series]) -> list[Series]:
    """For a logarithmic axis, with gaps where a value is not above 0."""
    return [
        one.model_copy(update={"y": [value if value and value > 0 else None for value in one.y]})
        for one in all_series
    ]
