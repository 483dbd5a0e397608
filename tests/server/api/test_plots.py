import math

import numpy as np
import pytest

from stability_bounds.catalogue.entries import BOUNDS, numeric_inputs
from stability_bounds.server.jobs.kinds import KINDS
from tests.support.jobs import submit, wait_for_end

SWEEP = "/v1/bounds/second-moment-gap/sweep/plot"
INPUTS = {"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.002}


def sweep(http, grid, form="json", **inputs):
    return http.post(SWEEP, params={"format": form}, json={"inputs": INPUTS | inputs, "grid": grid})


def chart_of(response):
    (chart,) = response.raise_for_status().json()["charts"]
    return chart


def plot_path(server, request):
    job = submit(server, request)
    assert wait_for_end(server, job)["state"] == "succeeded"
    return f"/v1/jobs/{job}/plot"


def test_the_longer_axis_runs_across_and_the_other_gives_lines(client):
    chart = chart_of(sweep(client, {"delta": [0.05, 0.01], "n": [10000, 1, 100]}))
    assert chart["x"] == {"label": "n", "scale": "log", "categories": None}
    assert chart["vacuous_above"] == 1
    for series, delta in zip(chart["series"], (0.01, 0.05), strict=True):
        assert (series["label"], series["x"]) == (f"delta = {delta}", [1, 100, 10000])
        cantelli = [0.002 + math.sqrt((0.002**2 + 1 / n) * (1 - delta) / delta) / 2 for n in series["x"]]
        assert series["y"] == pytest.approx(cantelli)


def test_a_trivial_bound_that_moves_is_a_line(client):
    chart = chart_of(sweep(client, {"loss_bound": [1, 2, 3]}))
    assert chart["vacuous_above"] is None
    assert (chart["series"][1]["label"], chart["series"][1]["y"]) == ("Vacuous from here", [1, 2, 3])


def test_a_large_grid_is_thinned_and_keeps_its_ends(client):
    grid = {"n": {"start": 10, "stop": 1e9, "count": 1e12}, "delta": np.linspace(0.01, 0.5, 1000).tolist()}
    series = chart_of(sweep(client, grid))["series"]
    assert [len(one["x"]) for one in series] == [500] * 8
    assert (series[0]["label"], series[-1]["label"]) == ("delta = 0.01", "delta = 0.5")
    assert (series[0]["x"][0], series[0]["x"][-1]) == (10, 1e9)


def test_three_varied_inputs_are_refused_but_a_fixed_one_does_not_count(client):
    grid = {"n": [10, 100], "delta": [0.1, 0.2]}
    (error,) = sweep(client, grid | {"beta_mean": [0.1, 0.2]}).json()["errors"]
    assert error["pointer"] == "/grid"
    assert "varies 3" in error["detail"]
    assert len(chart_of(sweep(client, {"beta_mean": [0.1]} | grid))["series"]) == 2


def test_failed_conditions_leave_gaps_or_are_the_answer(client):
    def plot(sizes):
        body = {"inputs": BOUNDS["sgd-smooth-gap"].example | {"smoothness": 1}, "grid": {"step_size": sizes}}
        return client.post("/v1/bounds/sgd-smooth-gap/sweep/plot?format=json", json=body)

    chart = chart_of(plot([0.01, 50]))
    assert [value is None for value in chart["series"][0]["y"]] == [False, True]
    assert "1 of 2 points fail" in chart["title"]
    refused = plot([40, 50])
    assert (refused.status_code, refused.json()["errors"][0]["pointer"]) == (422, "/grid/step_size")


def test_every_number_of_every_example_can_be_charted(client):
    for bound in (bound for bound in BOUNDS.values() if bound.guarantee != "rate_only"):
        path = f"/v1/bounds/{bound.id}"
        value = client.post(path, json=bound.example).json()["value"]
        for name in numeric_inputs(bound.id):
            if isinstance(now := bound.example.get(name), int | float):
                body = {"inputs": bound.example, "grid": {name: [now]}}
                chart = chart_of(client.post(f"{path}/sweep/plot?format=json", json=body))
                assert chart["series"][0]["y"] == pytest.approx([value]), (bound.id, name)


def test_a_sweep_is_drawn_as_svg_by_default_or_as_png(server):
    svg = server.post(SWEEP, json={"inputs": INPUTS, "grid": {"n": [1, 100]}})
    assert svg.headers["content-type"] == "image/svg+xml"
    assert ">Test loss minus training loss<" in svg.text
    png = sweep(server, {"n": [1, 100]}, "png")
    assert (png.headers["content-type"], png.content[:4]) == ("image/png", b"\x89PNG")


def test_two_jobs_give_the_panels_of_figure_1(server):
    def panel(case):
        chart = chart_of(
            server.get(plot_path(server, {"kind": "index-counts", "case": case}) + "?format=json")
        )
        assert all(min(series["error"]) > 0 for series in chart["series"])
        return np.array(chart["series"][0]["x"]), *(np.array(series["y"]) for series in chart["series"])

    _, uniform, pointwise = panel("smooth")  # "substantially larger, and the difference grows as n increases"
    assert (uniform > 3 * pointwise).all()
    assert (uniform - pointwise)[-1] > (uniform - pointwise)[0]
    n, uniform, pointwise = panel("nonsmooth")  # "of similar order", and "linear functions of n"
    assert (uniform < 2 * pointwise).all()
    assert min(np.corrcoef(n, uniform)[0, 1], np.corrcoef(n, pointwise)[0, 1]) > 0.999


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_job_has_a_labelled_plot(server, kind):
    request = KINDS[kind].example | ({"repeats": 2} if "repeats" in KINDS[kind].model_fields else {})
    if "dataset" in request.get("data", {}):
        table = "x,label\n" + "".join(f"{row},{'high' if row > 200 else 'low'}\n" for row in range(400))
        request = request | {"data": {"dataset": server.post("/v1/datasets", content=table).json()["id"]}}
    path = plot_path(server, request)
    charts = server.get(path, params={"format": "json"}).json()["charts"]
    assert all(chart["title"] and chart["y"]["label"] and chart["series"] for chart in charts)
    assert server.get(path).text.count('id="axes_') == len(charts)
    assert chart_of(server.get(path, params={"chart": len(charts) - 1, "format": "json"})) == charts[-1]
    assert server.get(path, params={"chart": len(charts)}).json()["errors"][0]["pointer"] == "/chart"


def test_a_job_has_no_plot_until_it_has_succeeded(client):
    assert client.get(f"/v1/jobs/{submit(client, {'kind': 'index-counts'})}/plot").status_code == 409
    assert client.get("/v1/jobs/unknown/plot").status_code == 404
