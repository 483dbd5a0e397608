"""A sweep as a chart: its longer axis runs across, and each value of the other is a line."""

import math
from typing import Literal

import numpy as np

from stability_bounds.bounds.claims import Guarantee
from stability_bounds.bounds.declaration import Bound
from stability_bounds.bounds.levels import Levels
from stability_bounds.bounds.numeric import with_floats
from stability_bounds.catalogue.entries import legend_label
from stability_bounds.catalogue.surface import Surface
from stability_bounds.catalogue.sweep.grid import SweptGrid, sweep
from stability_bounds.catalogue.sweep.request import Span, SweepRequest, Values, length
from stability_bounds.core.chart import Axis, Chart, Series, scale_for
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.model import Floats

MOST_POINTS, MOST_LINES = 500, 8

_KINDS = {
    Guarantee.HIGH_PROBABILITY: "bound in high probability",
    Guarantee.EXPECTATION: "bound in expectation",
    Guarantee.DETERMINISTIC: "deterministic bound",
    Guarantee.ESTIMATE: "estimate, not a guarantee",
}


def sweep_chart(bound: type[Bound], request: SweepRequest) -> Chart:
    """A grid with more than a picture can show is thinned before it is evaluated."""
    names = sorted(request.grid, key=lambda name: -length(request.grid[name]))
    if len(varied := [name for name in names if length(request.grid[name]) > 1]) > 2:
        raise InputError(
            f"a plot shows one or two varied inputs, and this grid varies {len(varied)}: give the others "
            "one value each, or take all the numbers from the sweep",
            "/grid",
        )
    across, *others = names
    grid = {
        name: _thinned(request.grid[name], MOST_POINTS if name == across else MOST_LINES) for name in names
    }
    swept = sweep(bound, request.model_copy(update={"grid": grid}))
    x = swept.axes[across]
    values = swept.values.reshape(len(x), -1)
    if np.isnan(values).all():
        refusal = swept.refusals[0]
        raise PreconditionFailed(f"no point of the grid has a value: {refusal.detail}", refusal.pointer)

    labels = (
        [f"{others[0]} = {value:.6g}" for value in swept.axes[others[0]]]
        if others
        else [legend_label(bound.id)]
    )
    series = [_series(label, x, line, "line") for label, line in zip(labels, values.T, strict=True)]
    level, level_series = _vacuous(swept, x, labels)
    title = f"{bound.id}: {_KINDS[swept.bound.kind()]}"
    title += "".join(f", {name} = {law.formula()}" for name, law in request.follow.items())
    if swept.refusals:
        title += f" ({np.isnan(values).sum()} of {values.size} points fail a condition)"
    span, subject = request.grid[across], swept.bound.subject().removeprefix("the ")
    return Chart(
        title=title,
        x=Axis(label=across, scale=span.scale if isinstance(span, Span) else scale_for(x)),
        y=Axis(label=subject[0].upper() + subject[1:], scale=scale_for(values)),
        series=series + level_series,
        vacuous_above=level,
    )


def _thinned(values: Values, most: int) -> Values:
    """Evenly spread, with both ends."""
    if isinstance(values, Span):
        return values.model_copy(update={"count": min(values.count, most)})
    rising = np.unique(values)
    return list(rising[np.linspace(0, len(rising) - 1, min(len(rising), most)).round().astype(int)].tolist())


def _series(label: str, x: Floats, y: Floats, style: Literal["line", "dashed"]) -> Series:
    values = [value if math.isfinite(value) else None for value in y.tolist()]
    return Series(label=label, x=x.tolist(), y=values, style=style)


def _vacuous(swept: SweptGrid, x: Floats, labels: list[str]) -> tuple[float | None, list[Series]]:
    """One level to shade above or, where the level moves with the grid, lines of it."""
    with np.errstate(all="ignore"):
        if Levels.of(swept.bound).vacuous_from == np.inf:
            return None, []
    surface = Surface(lambda point: Levels.of(with_floats(swept.bound, point)).vacuous_from, lambda _: 0)
    levels = surface.at(swept.points).reshape(len(x), -1)
    if (levels == levels[0, 0]).all():
        return float(levels[0, 0]), []
    if (levels == levels[:, :1]).all():
        return None, [_series("Vacuous from here", x, levels[:, 0], "dashed")]
    lines = zip(labels, levels.T, strict=True)
    return None, [_series(f"Vacuous from here, {label}", x, line, "dashed") for label, line in lines]
