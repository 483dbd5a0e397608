"""Measurements drawn against bounds."""

from collections.abc import Sequence

from stability_bounds.core.chart import Axis, Chart, Series


def against_bounds(title: str, x: Axis, label: str, shown: Sequence[Series], *levels: float | None) -> Chart:
    """On a logarithmic axis, shaded above the least of the trivial and untrained `levels`."""
    level = min((level for level in levels if level is not None), default=None)
    positive = [
        one.model_copy(update={"y": [value if value and value > 0 else None for value in one.y]})
        for one in shown
    ]
    return Chart(title=title, x=x, y=Axis(label=label, scale="log"), series=positive, vacuous_above=level)
