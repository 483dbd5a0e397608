"""Draws charts as the panels of one figure. Importing this module imports matplotlib."""

import io
import math
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.figure import Figure, SubFigure

from stability_bounds.core.chart import Chart, ImageFormat, Inches, Series
from stability_bounds.core.errors import InputError
from stability_bounds.plots.scales import drawable, label_numbers

_PANEL_INCHES = 5.2, 3.9
_PNG_DPI = 200
_NARROW = 0.8  # of a panel's usual size
_MOST_LEGEND_COLUMNS = 4
_LEGEND_MARGIN_INCHES = 0.1
_COMPACT: dict[str, Any] = {
    "handlelength": 2.4,
    "handletextpad": 0.4,
    "columnspacing": 0.8,
    "labelspacing": 0.25,
}
_SHORTEST_LINE = 16
_MOST_MARKED_POINTS = 30
_MOST_NAMED_CATEGORIES = 24
_MOST_LEGEND_ENTRIES_INSIDE = 4
_MOST_LETTERS_INSIDE = 110

# Blue and then red, as in Fan and Lei's Figure 1. The markers tell the series apart in grey.
_COLOURS = ("#1f5fbf", "#d1342b", "#1b8a5a", "#d98a00", "#8250c4", "#0f93a8", "#8a5a3c", "#555555")
_MORE_COLOURS = (
    "#e0529c",
    "#7a9a01",
    "#10245e",
    "#7d0f1e",
    "#6fb1ff",
    "#ff8f70",
    "#57cf9b",
    "#000000",
    "#a9a9a9",
)
_MARKERS = "os^DvPX*"
_DASHES = ("--", ":", "-.", (0, (8, 2)), (0, (5, 1.5, 1, 1.5, 1, 1.5)), (0, (1, 3)), (0, (2, 2)))


class Look(NamedTuple):
    colour: str
    marker: str
    dashes: Any = _DASHES[0]
    kind: str | None = None
    """What the dashes stand for, in a line that accompanies another."""


Looks = dict[str, Look]

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as "$5 to $10" is text
    "svg.fonttype": "none",
    "svg.hashsalt": "stability-bounds",
    "pdf.fonttype": 42,  # publishers refuse the default Type 3 fonts
    "font.size": 9,
    "figure.titlesize": 10,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.fontsize": 8,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
}


_drawing = threading.RLock()  # Matplotlib's settings belong to the whole process


def draw_on(axes: Axes | None, chart: Chart, among: Sequence[Chart]) -> Axes:
    """One chart, in the colours that it has `among` the others. It adds to what the axes already show."""
    with _styled():
        if axes is None:
            from matplotlib import pyplot  # chooses a screen, which a server has no use for

            _, axes = pyplot.subplots(figsize=_PANEL_INCHES, layout="constrained")
        shown = axes.get_legend_handles_labels()[1]
        is_first = not axes.containers
        for handle, label in _draw_panel(axes, drawable(chart), _looks(among, after=len(axes.containers))):
            if label not in shown:
                handle.set_label(label)
            elif isinstance(handle, Container):  # the same words for another chart's line
                handle.set_label(_text(f"{chart.title}, {label}", 40))
        axes.set_title(_text(chart.title, 64) if is_first else "", fontsize=10)
        if len(axes.get_legend_handles_labels()[1]) > 1:
            axes.legend(loc="best")
    return axes


def draw(charts: Sequence[Chart], form: ImageFormat, size: Inches | None = None) -> bytes:
    image = io.BytesIO()
    undated = {"CreationDate" if form == "pdf" else "Date": None}  # the same charts give the same bytes
    with _styled():
        figure = figure_of(charts, size)
        before = [axes.get_position().bounds for axes in figure.axes]
        figure.savefig(image, format=form, dpi=_PNG_DPI, metadata=undated)
    # Where the layout gives up, it leaves the panels where they were.
    if size is not None and before == [axes.get_position().bounds for axes in figure.axes]:
        choice = f", or pick one of its {len(charts)} charts with `chart`" * (len(charts) > 1)
        raise InputError(f"the figure's labels do not fit that size; make it larger{choice}")
    return image.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    """Unlike `rc_context`, this puts back only what it changed, and so keeps what other threads set meanwhile."""
    with _drawing:
        previous = {name: mpl.rcParams[name] for name in _STYLE}
        mpl.rcParams.update(_STYLE)
        try:
            yield
        finally:
            mpl.rcParams.update(previous)


def figure_of(charts: Sequence[Chart], size: Inches | None = None) -> Figure:
    """A figure of a chosen size keeps its text at 9 points, as a paper needs."""
    columns = 2 if len(charts) == 4 else min(len(charts), 3)
    rows = math.ceil(len(charts) / columns)
    width, height = size or (_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows)
    scale = min(width / columns / _PANEL_INCHES[0], height / rows / _PANEL_INCHES[1])
    figure = Figure(figsize=(width, height), layout="constrained")
    looks = _looks(charts)
    shared: dict[str, Any] = {}  # small panels have no room for a legend each
    # Each panel has a layout of its own, so that one's long labels do not squeeze its neighbours.
    for chart, panel in zip(charts, figure.subfigures(rows, columns, squeeze=False).flat, strict=False):
        axes = panel.add_subplot()
        entries = _draw_panel(axes, drawable(chart), looks, scale)
        panel.suptitle(_text(chart.title, round(64 * scale)))
        if len(charts) > 1 and scale <= _NARROW:
            shared |= {label: handle for handle, label in entries}
        elif len(entries) > 1 and chart.x.categories is None and _fits_inside([text for _, text in entries]):
            axes.legend(*zip(*entries, strict=True), loc="best")
        elif len(entries) > 1:
            _legend_below(panel, entries, width / columns)
    if len(shared) > 1:
        _legend_below(figure, [(handle, label) for label, handle in shared.items()], width)
    return figure


def _fits_inside(labels: list[str]) -> bool:
    """A larger legend would find no corner that is free of lines."""
    return (
        len(labels) <= _MOST_LEGEND_ENTRIES_INSIDE
        and len(labels) * max(map(len, labels)) <= _MOST_LETTERS_INSIDE
    )


def _legend_below(panel: Figure | SubFigure, entries: list[tuple[Any, str]], width: float) -> None:
    """In as many columns as fit, which leaves the height to the chart."""
    for columns in range(min(len(entries), _MOST_LEGEND_COLUMNS), 0, -1):
        legend = panel.legend(
            *zip(*entries, strict=True), loc="outside lower center", ncols=columns, **_COMPACT
        )
        if columns == 1 or legend.get_window_extent().width <= (width - _LEGEND_MARGIN_INCHES) * panel.dpi:
            return
        legend.remove()


def _looks(charts: Sequence[Chart], after: int = 0) -> Looks:
    """A label has one look in every panel. `after` lines have taken the first ones.

    Beside a line "Adam", the line "Adam: Bound" has its colour, and the dashes that every other's "Bound" has.
    """
    labels = dict.fromkeys(series.label for chart in charts for series in chart.series)
    split = {label: label.rpartition(": ") for label in labels}
    beside = {label: (owner, name) for label, (owner, _, name) in split.items() if owner and owner in labels}
    fresh = islice(map(Look, cycle(_COLOURS + _MORE_COLOURS), cycle(_MARKERS)), after, None)
    looks: Looks = {label: next(fresh) for label in labels if label not in beside}
    dashes = dict(zip(dict.fromkeys(name for _, name in beside.values()), cycle(_DASHES)))
    for label in sorted(beside, key=len):
        owner, name = beside[label]
        looks[label] = looks[owner]._replace(dashes=dashes[name], kind=name)
    return looks


def _draw_panel(axes: Axes, chart: Chart, looks: Looks, scale: float = 1.0) -> list[tuple[Any, str]]:
    """Gives the legend's entries. Categories run down the side, where their names have room."""
    sideways = chart.x.categories is not None
    across, up = (chart.y, chart.x) if sideways else (chart.x, chart.y)
    if not axes.containers:  # a later chart keeps the scales of the first
        axes.set(xscale=across.scale, yscale=up.scale)
    axes.autoscale()
    axes.set(xlabel=_text(across.label, round(50 * scale)), ylabel=_text(up.label, round(48 * scale)))

    bars = [series for series in chart.series if series.style == "bars"]
    entries: list[tuple[Any, str]] = []
    for series in chart.series:
        look = looks[series.label]
        if series.style == "bars":
            handle = _draw_bars(axes, series, look.colour, bars, sideways)
        else:
            handle = _draw_line(axes, series, look, sideways)
        if look.kind is None:
            entries.append((handle, _text(series.label, 40)))
    kinds = {look.kind: look.dashes for series in chart.series if (look := looks[series.label]).kind}
    for kind, dashes in kinds.items():  # one entry each, in no line's colour
        entries.append((axes.plot([], [], color="#333333", linestyle=dashes)[0], _text(kind or "", 40)))

    if axes.get_xscale() == "linear" and not sideways:  # there is no epoch 2.5
        is_whole = all(x.is_integer() for series in chart.series for x in map(float, series.x))
        axes.locator_params("x", integer=is_whole)
    label_numbers(axes.xaxis)
    if chart.x.categories is None:
        label_numbers(axes.yaxis)
    else:
        _label_categories(axes, chart.x.categories)
    if chart.vacuous_above is not None:
        entries += _shade(axes, chart.vacuous_above, sideways)
    return entries


def _draw_line(axes: Axes, series: Series, look: Look, sideways: bool) -> Any:
    values = np.array(series.y, dtype=float)
    few = len(values) <= _MOST_MARKED_POINTS
    drawn = np.pad(~np.isnan(values), 1)
    alone = drawn[1:-1] & ~drawn[:-2] & ~drawn[2:]  # a line would not show these
    marked = series.style == "points" or (few and series.style == "line")
    style: dict[str, Any] = {
        "color": look.colour,
        "linestyle": {"line": "-", "dashed": look.dashes}.get(series.style, "none"),
        "marker": look.marker if marked or alone.any() else "none",
        "markevery": None if marked else alone.tolist(),
        "elinewidth": 0.8,
        "capsize": 2.5 if few else 0,
    }
    if series.style == "points":
        style["markersize"] = 5.5 if few else 2
    if series.style == "intervals":
        style |= {"marker": "none", "elinewidth": 1.6}
    if sideways:
        return axes.errorbar(values, series.x, xerr=series.error, **style)
    return axes.errorbar(series.x, values, yerr=series.error, **style)


def _draw_bars(axes: Axes, series: Series, colour: str, group: list[Series], sideways: bool) -> Any:
    width = 0.7 / len(group)
    place = next(place for place, other in enumerate(group) if other is series)
    places = np.array(series.x) + width * (place - (len(group) - 1) / 2)
    values = np.array(series.y, dtype=float)
    if sideways:
        return axes.barh(places, values, width, xerr=series.error, color=colour)
    return axes.bar(places, values, width, yerr=series.error, color=colour)


def _label_categories(axes: Axes, names: list[str]) -> None:
    places = range(0, len(names), max(1, math.ceil(len(names) / _MOST_NAMED_CATEGORIES)))
    axes.set_yticks(places, [_text(names[place], 36, lines=1) for place in places], fontsize=8)
    axes.set_ylim(len(names) - 0.4, -0.6)


def _shade(axes: Axes, level: float, sideways: bool) -> list[tuple[Any, str]]:
    """Shades what is in view of the vacuous region, and gives its entry for the legend."""
    low, high = axes.get_xlim() if sideways else axes.get_ylim()
    if level >= high or any(patch.get_gid() == "vacuous" for patch in axes.patches):
        return []
    span, limit = (axes.axvspan, axes.set_xlim) if sideways else (axes.axhspan, axes.set_ylim)
    region = span(max(level, low), high, color="#000000", alpha=0.07, linewidth=0, zorder=0, gid="vacuous")
    limit(low, high)
    return [(region, f"Vacuous: above {level:.4g}")]


def _text(text: str, width: int, lines: int = 3) -> str:
    """Fits a label, without the control characters that XML cannot carry."""
    width = max(width, _SHORTEST_LINE)
    printable = "".join(letter if letter.isprintable() else " " for letter in text[: 2 * width * lines])
    if lines == 1:
        return printable if len(printable) <= width else printable[: width - 1] + "…"
    return textwrap.fill(printable, width, max_lines=lines, placeholder="…", break_on_hyphens=False)
