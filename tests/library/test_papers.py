"""Several bounds in one figure, tables for LaTeX, and citations."""

import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure
from pytest import approx

import stability_bounds as sb

IDS = ["second-moment-gap", "pointwise-gap", "bousquet-elisseeff-gap", "feldman-vondrak-gap"]
GRID = {"n": [100, 10_000]}
INPUTS = {"delta": 0.05, "loss_bound": 1, "beta": 0.001}


def test_each_of_several_bounds_takes_the_inputs_that_it_has():
    swept = sb.sweep([*IDS, "test-set"], grid=GRID, errors=0, beta_mean=1e-4, beta_rms=2e-4, **INPUTS)
    assert swept.values["test-set"] == approx([1 - 0.05 ** (1 / n) for n in GRID["n"]])
    pointwise = [1e-4 + (19 * (1e-8 + 1 / n)) ** 0.5 / 2 for n in GRID["n"]]
    assert swept.values["second-moment-gap"] == approx(pointwise)
    assert swept.values[IDS[2]] == sb.sweep(IDS[2], grid=GRID, **INPUTS).values
    assert list(swept.records()[0]) == ["n", *IDS, "test-set"]
    with pytest.raises(sb.InputError, match="Did you mean `loss_bound`"):
        sb.sweep(IDS, grid=GRID, lossbound=1)


def test_a_bound_without_an_input_of_the_grid_is_level_along_it():
    swept = sb.sweep(
        [IDS[0], "test-set"], grid={"beta": [0.001, 0.1]}, n=100, errors=0, delta=0.05, loss_bound=1
    )
    assert swept.values["test-set"] == approx([1 - 0.05**0.01] * 2)
    assert len(swept.charts()[0].series) == 2


def test_lines_differ_in_colour_and_carry_author_and_year_however_they_reach_one_axes():
    together, in_turn = Figure().subplots(1, 2)
    sb.sweep(IDS, grid=GRID, **INPUTS).plot(together)
    for id in IDS:
        sb.sweep(id, grid=GRID, **INPUTS).plot(in_turn)
    for axes in (together, in_turn):
        assert len({line.get_color() for line in axes.lines}) == len(IDS)
        legend = " ".join(text.get_text() for text in axes.get_legend().get_texts())
        assert "Fan and Lei (2024)" in legend and "Bousquet and Elisseeff (2002)" in legend
        assert axes.get_ylim()[0] <= min(min(line.get_ydata()) for line in axes.lines)


@pytest.mark.parametrize(
    "make",
    [
        lambda: sb.sweep(IDS, grid=GRID, **INPUTS),
        lambda: sb.bound("pointwise-gap", n=100, **INPUTS),
        lambda: sb.assess({"name": "LinearSVC"}, n=1000, features=3, feature_norm=1),
    ],
)
def test_a_latex_table_cites_exactly_the_entries_of_its_bibtex(make):
    found = make()
    table = found.to_latex()
    cited = {key for keys in re.findall(r"\\cite\{(.*?)\}", table) for key in keys.split(",")}
    assert cited and cited == set(re.findall(r"@\w+\{(\w+),", found.bibtex))
    assert r"\toprule" in table and not re.search(r"(?<!\\)_", table) and found.bibtex.isascii()


def test_results_that_the_slides_present_credit_their_authors_first():
    def first_key(id):
        return re.match(r"@\w+\{(\w+),", sb.entry(id).bibtex)[1]

    assert first_key("uniform-stability-convex") == "hardt2016train"
    assert first_key("on-average-stability") == first_key("sgd-smooth-risk") == "lei2020fine"
    assert first_key("gradient-dominance-gap") == "lei2021sharper"


def test_a_repr_fits_a_screen():
    found = sb.assess({"name": "LinearSVC"}, n=1000, features=3, feature_norm=1)
    for shown in (found, found.best, found.best["gap"], sb.entry("pointwise-gap")):
        lines = repr(shown).splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 100


def test_saving_figures_from_threads_leaves_the_hosts_settings(tmp_path):
    swept, before = sb.sweep(IDS[0], grid=GRID, **INPUTS), (dict(mpl.rcParams.copy()), list(warnings.filters))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: swept.save_figure(tmp_path / f"{at}.svg", size=(4, 3)), range(4)))
    assert (dict(mpl.rcParams.copy()), list(warnings.filters)) == before
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
