import io
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from stability_bounds.core.chart import Axis, Chart, Series
from stability_bounds.core.errors import InputError
from stability_bounds.plots.figure import draw, draw_on, figure_of


def chart_of(*series, x=None, y=None, **rest):
    return Chart(title="A title", x=x or Axis(label="n"), y=y or Axis(label="gap"), series=series, **rest)


def texts_of(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_error_bars_reach_one_error_to_each_side():
    (axes,) = figure_of([chart_of(Series(label="a", x=[1, 2], y=[10, 20], error=[1, 3]))]).axes
    (bars,) = axes.collections
    assert [bar.tolist() for bar in bars.get_segments()] == [[[1, 9], [1, 11]], [[2, 17], [2, 23]]]


@pytest.mark.parametrize(
    "label", ["$5 to $10", r"$\frac{$", "<script>alert(1)</script>", "_first", "a--b & 猫"]
)
def test_labels_stay_text(label):
    bars = [Series(label=name, x=[0], y=[1], style="bars") for name in (label, "other")]
    chart = chart_of(*bars, x=Axis(label="class", categories=[label]))
    assert texts_of(draw([chart], "svg")).count(label) == 2  # on the axis and in the legend


def test_control_characters_and_long_names_leave_a_valid_picture():
    names = Axis(label="class", categories=["a\x00b\x1b", "x" * 10_000])
    texts = texts_of(draw([chart_of(Series(label="a", x=[0, 1], y=[1, None], style="bars"), x=names)], "svg"))
    assert "a b " in texts
    assert max(map(len, texts)) < 40


def test_a_logarithmic_axis_has_readable_numbers():
    chart = chart_of(Series(label="a", x=[1, 2], y=[1e-3, 1e3]), y=Axis(label="gap", scale="log"))
    assert {"10⁻³", "10³"} <= set(texts_of(draw([chart], "svg")))


@pytest.mark.parametrize(("level", "shaded"), [(1, True), (50, False)])
def test_the_vacuous_region_is_shaded_when_it_is_in_view(level, shaded):
    (axes,) = figure_of([chart_of(Series(label="a", x=[1, 2], y=[0.5, 3]), vacuous_above=level)]).axes
    assert [patch.get_y() for patch in axes.patches] == [level] * shaded


def test_a_point_between_two_gaps_is_marked():
    values = [1.0] * 50 + [None, 2.0, None]
    (axes,) = figure_of([chart_of(Series(label="a", x=range(53), y=values))]).axes
    assert [place for place, marked in enumerate(axes.lines[0].get_markevery()) if marked] == [51]


def test_panels_share_a_figure_and_the_bytes_repeat():
    chart = chart_of(Series(label="a", x=[1, 2], y=[1, 2]))
    one, four = (Image.open(io.BytesIO(draw([chart] * count, "png"))) for count in (1, 4))
    assert four.size == (2 * one.width, 2 * one.height)
    assert draw([chart], "svg") == draw([chart], "svg")


def test_a_long_legend_leaves_a_narrow_figure_room_for_its_chart():
    chart = chart_of(*(Series(label=f"some-bound-{at}", x=[1, 2], y=[at, 2]) for at in range(7)))
    figure = figure_of([chart], (3.5, 2.5))
    figure.draw_without_rendering()
    assert figure.axes[0].get_window_extent().height > 0.6 * figure.dpi


def test_a_size_that_would_pile_the_panels_up_is_refused():
    chart = chart_of(Series(label="a", x=[0], y=[1], style="bars"), x=Axis(label="", categories=["x" * 30]))
    assert draw([chart], "svg", (3.5, 2.6))
    with pytest.raises(InputError, match="pick one of its 3 charts"):
        draw([chart] * 3, "svg", (3.5, 2.6))


numbers = st.floats(allow_nan=False, allow_infinity=False)
axes = st.builds(Axis, label=st.text(), scale=st.sampled_from(["linear", "log"]))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(numbers, st.none() | numbers), min_size=1, max_size=4), axes, axes, st.none() | numbers
)
def test_any_finite_numbers_can_be_drawn(points, x, y, level):
    series = Series(label="a", x=[point[0] for point in points], y=[point[1] for point in points])
    assert "A title" in texts_of(draw([chart_of(series, x=x, y=y, vacuous_above=level)], "svg"))


def test_a_colour_keeps_its_meaning_between_panels():
    panels = [list("abcd"), list("efa"), list("ghijkb")]
    charts = [chart_of(*(Series(label=label, x=[1, 2], y=[1, 2]) for label in labels)) for labels in panels]
    alone = [draw_on(Figure().add_subplot(), chart, among=charts) for chart in charts]
    meanings = {
        (label, line.get_color())
        for labels, axes in zip(2 * panels, [*figure_of(charts).axes, *alone], strict=True)
        for label, line in zip(labels, axes.lines, strict=True)
    }
    assert len(meanings) == len({colour for _, colour in meanings}) == 11


def test_a_lines_companions_share_its_colour_and_differ_in_their_dashes():
    names = ["sgd", "adam", "sgd: Bound", "sgd: Estimate", "adam: Estimate"]
    lines = [
        Series(label=name, x=[1, 2], y=[1, 2], style="dashed" if ":" in name else "line") for name in names
    ]
    (axes,) = figure_of([chart_of(*lines)]).axes
    sgd, adam, bound, estimate, adams_estimate = axes.lines[:5]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["sgd", "adam", "Bound", "Estimate"]
    assert sgd.get_color() == bound.get_color() == estimate.get_color() != adam.get_color()
    assert adams_estimate.get_color() == adam.get_color()
    assert bound.get_linestyle() != estimate.get_linestyle() == adams_estimate.get_linestyle()


def test_whole_numbers_get_whole_ticks():
    (axes,) = figure_of([chart_of(Series(label="a", x=[1, 5, 20], y=[1, 2, 3]))]).axes
    assert all(tick.is_integer() for tick in axes.get_xticks())


@pytest.mark.parametrize(
    ("label", "is_inside"), [("Bound", True), ("Bousquet and Elisseeff (2002): their bound", False)]
)
def test_a_large_legend_stays_off_the_lines(label, is_inside):
    lines = [Series(label=f"{label} {at}", x=[1, 2], y=[1, 2]) for at in range(3)]
    assert (figure_of([chart_of(*lines)]).axes[0].get_legend() is not None) == is_inside
