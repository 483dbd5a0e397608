import csv
import json

import pytest
from playwright.sync_api import expect

from tests.support.jobs import status_of
from tests.support.pages import (
    downloaded,
    drawn_charts,
    error_beside,
    field,
    fits_the_window,
    output_of_copied,
    press,
    settle,
    state_of,
)

pytestmark = pytest.mark.browser

SMALL = {"kind": "index-counts", "n": [10, 20], "repeats": 2}


def jobs_in_link(page):
    return state_of(page)["jobs"].split(",")


def run(page):
    page.get_by_role("button", name="Run", exact=True).dblclick()


def test_figure_1_takes_one_click_keeps_both_panels_and_its_link_starts_nothing(visit, server):
    page = visit("simulations")
    page.get_by_role("button", name="Figure 1").dblclick()
    expect(page.locator("figure h3")).to_contain_text(["Eq 4.3", "Eq 4.6"])
    rows = list(csv.DictReader(downloaded(page, "Download CSV").decode().splitlines()))
    assert drawn_charts(page)[0]["Uniform"] == [[int(row["n"]), float(row["beta_uniform"])] for row in rows]
    assert downloaded(page, "PNG").startswith(b"\x89PNG")

    first = jobs_in_link(page)
    page.reload()
    field(page, "Sample sizes n").fill("30 60")
    expect(page.locator("canvas")).to_have_count(0)
    run(page)
    expect(page.locator("figure h3")).to_contain_text(["Eq 4.3", "Eq 4.6"])
    newest = [job["id"] for job in server.get("/v1/jobs?limit=4").json()["jobs"]]
    assert newest[::-1] == [*first, *jobs_in_link(page)]

    page.locator(".run .open", has_text="Nonsmooth · n 30, 60").click()
    expect(page.locator("canvas")).to_have_count(2)
    page.goto(page.url.replace(f"{jobs_in_link(page)[0]}%2C", ""))
    expect(page.get_by_role("checkbox", name="Smooth", exact=True)).not_to_be_checked()
    expect(page.locator(".chip")).to_have_count(0)
    assert json.loads(output_of_copied(page, "curl")) == json.loads(downloaded(page, "Download JSON"))


def test_every_preset_runs_on_a_narrow_screen(visit):
    page = visit("simulations", width=360)
    settle(page)
    for preset in page.locator(".presets button").all()[1:]:
        earlier = page.url
        preset.click()
        expect(page).not_to_have_url(earlier)
        expect(page.locator("canvas").first).to_be_visible()
        assert fits_the_window(page)
        colours = page.evaluate(
            """[...document.querySelectorAll("canvas")].flatMap(canvas =>
                Chart.getChart(canvas).data.datasets.map(one => [one.label, one.borderColor]))"""
        )
        pairs = set(map(tuple, colours))
        assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values()))
        if "Replace" in preset.inner_text():
            distances = [
                float(text) for text in page.locator(".influential td:nth-child(3)").all_inner_texts()
            ]
            rows = csv.DictReader(downloaded(page, "Download CSV").decode().splitlines())
            largest = sorted((float(row["distance"]) for row in rows), reverse=True)
            assert distances and distances == pytest.approx(largest[: len(distances)], rel=1e-3)


def test_the_menus_offer_what_each_kind_takes(visit):
    page = visit("simulations", request={"kind": "training-path", "algorithm": {"name": "sgd"}})
    expect(field(page, "Algorithm").locator("option")).to_have_text(
        ["Stochastic gradient descent", "Gradient descent", "Adam", "SVRG", "Noisy SGD (DP-SGD)"]
    )
    page = visit(
        "simulations",
        request={"kind": "rates", "recipes": ["gradient_dominance"], "n": [64, 128], "repeats": 2},
    )
    field(page, "Loss").select_option(label="Warped squared")
    run(page)
    expect(page.locator("canvas").first).to_be_visible()


def test_a_refused_run_marks_its_field_and_leaves_the_running_job_in_sight(visit, server):
    long = {"kind": "index-counts", "n": [100000], "repeats": 1000000}
    page = visit("simulations", request=long, refusals=[422])
    field(page, "Repeats").press("Enter")
    page.wait_for_selector("progress[value]:not([value='0'])")
    (job,) = jobs_in_link(page)
    field(page, "Sample sizes n").fill("100 -1")
    run(page)
    expect(error_beside(page, "Sample sizes n")).to_contain_text("greater than or equal to 1")
    running = page.locator(".run", has_text="n 100000")
    expect(running).to_contain_text("running")
    running.get_by_role("button", name="Cancel").click()
    expect(running).to_contain_text("canceled")
    assert status_of(server, job)["state"] == "canceled"
    page.go_back()
    expect(page.locator(".job")).to_have_text("The job was canceled.")


def test_earlier_runs_come_in_pages(visit, server):
    for seed in range(101, 108):
        server.post("/v1/jobs", json=SMALL | {"seed": seed}).raise_for_status()
    page = visit("simulations")
    expect(page.locator(".run").first).to_contain_text("seed 107")
    press(page, "Older")
    expect(page.locator(".run").first).to_contain_text("seed 101")
    expect(page.locator(".run").first).to_contain_text("succeeded")


def test_a_list_takes_bare_commas_a_case_stays_unticked_and_a_job_deleted_elsewhere_runs_again(visit, server):
    page = visit("simulations", request=SMALL, refusals=[404])
    field(page, "Sample sizes n").fill("100,200")
    smooth = page.get_by_role("checkbox", name="Smooth", exact=True)
    smooth.uncheck()
    expect(page.get_by_text("Choose at least one.")).to_be_visible()
    assert state_of(page)["request"]["n"] == [100, 200] and not smooth.is_checked()
    smooth.check()
    run(page)
    expect(page.locator("canvas")).to_have_count(1)
    first, address = jobs_in_link(page), page.url
    server.delete(f"/v1/jobs/{first[0]}")
    run(page)
    expect(page).not_to_have_url(address)
    expect(page.locator("canvas")).to_have_count(1)


def test_three_optimisers_draw_their_distances_against_the_epochs(visit):
    page = visit("simulations")
    press(page, "Three optimisers")
    expect(page.locator("canvas").first).to_be_visible()
    rows = json.loads(downloaded(page, "Download JSON"))["rows"]
    distances = [
        [[row["epoch"], row["distance"]] for row in rows if row["algorithm"] == at] for at in range(3)
    ]
    assert distances in [list(chart.values()) for chart in drawn_charts(page)]
    page.reload()
    press(page, "Remove optimiser 2")
    assert [one["name"] for one in state_of(page)["request"]["algorithms"]] == ["sgd", "adam"]
    expect(page.locator(".chip")).to_have_count(0)
