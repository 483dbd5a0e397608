import json
import re

import pytest
from playwright.sync_api import expect
from scipy.stats import beta

from tests.support.pages import (
    downloaded,
    drop,
    error_beside,
    field,
    fits_the_window,
    output_of_copied,
    press,
    settle,
    state_of,
)

pytestmark = pytest.mark.browser


SCORES = "label,score,region\n" + "".join(
    f"{row % 2},{0.9 - row / 2000 if row % 4 == 1 else 0.1 + row / 2000},{'ab'[row % 3 == 0]}\n"
    for row in range(400)
)


def evaluate(page, held_out=None):
    """`held_out` answers the question that comes before a first run."""
    button = page.get_by_role("button", name="Evaluate", exact=True)
    if held_out is None:
        button.dblclick()
    else:
        button.click()
        press(page, "Yes, they were" if held_out else "No, or I am")


def chosen(page, label):
    return field(page, label).locator("option:checked")


def test_predictions_dropped_on_certify_are_asked_about_and_found_to_be_wrong(visit):
    page = visit("certify")
    drop(page, "wrong.csv", "prediction,label\n" + "cat,dog\ndog,cat\n" * 45 + "cat,cat\n" * 10)
    expect(page.get_by_role("button", name="Train and certify")).to_have_count(0)
    page.get_by_role("link", name="My model's outputs").click()
    evaluate(page, held_out=False)
    assert 0.8237 < beta.ppf(0.025, 90, 11) < 0.8238 and 0.9509 < beta.isf(0.025, 91, 10) < 0.951
    expect(page.locator(".intervals tbody td.number")).to_have_text(["0.9", "0.8237 to 0.951"])
    expect(page.locator(".headline")).to_contain_text("Estimate, not a bound")


def test_a_comparison_by_groups_with_a_gate_and_its_report(visit, server):
    page = visit("evaluate", width=360)
    press(page, "Try a made-up table")
    field(page, "Compare with").select_option(label="old_score")
    page.get_by_role("checkbox", name="plan").check()
    page.get_by_label("These rows were held out").check()
    press(page, "Add a requirement")
    evaluate(page)
    expect(error_beside(page, "Limit")).to_have_text("This is needed.")
    field(page, "Of the").select_option(label="Difference")
    field(page, "Where").select_option(label="In each group of plan")
    field(page, "Limit").fill("0")
    evaluate(page)
    expect(page.locator(".figure")).to_have_text(["“new_score” is better", "The gate passes"])
    expect(page.locator(".requirements .badge")).to_have_text(["Met"] * 3)
    assert fits_the_window(page)
    assert b"Passed" in downloaded(page, "Download the report")
    stored = server.get(f"/v1/evaluations/{state_of(page)['evaluation']}").json()
    assert stored["earlier_evaluations"] == 0

    page.reload()
    expect(field(page, "Limit")).to_have_value("0")
    expect(page.locator(".chip")).to_have_count(0)
    assert json.loads(output_of_copied(page, "curl"))["metrics"] == stored["metrics"]
    field(page, "Limit").fill("-50%")
    expect(page.locator(".evaluation")).to_have_count(0)
    evaluate(page)
    expect(page.locator(".figure").last).to_have_text("The gate fails")
    expect(page.locator(".evaluation")).to_contain_text("earlier evaluation")


def test_a_judges_marks_with_a_gap_and_markup_in_them(visit):
    page = visit("evaluate", refusals=[422])
    rows = [{"mark": mark, "topic": "<b>code</b>", "tags": ["a"]} for mark in (9, 7, None, 8)]
    drop(page, "judged.jsonl", "\n".join(map(json.dumps, rows)))
    expect(page.locator(".notice").first).to_contain_text("Column 'tags': It holds lists")
    field(page, "The model's column holds").select_option(label="A mark for each row, such as a judge's")
    field(page, "Model's column").select_option(label="topic")
    field(page, "Least and largest possible mark").fill("1 to 10")
    evaluate(page, held_out=True)
    expect(error_beside(page, "Model's column")).to_contain_text("“Positive label”")
    field(page, "Model's column").select_option(label="mark")
    page.get_by_role("checkbox", name="topic").check()
    evaluate(page)
    expect(error_beside(page, "Model's column")).to_contain_text("row 3")
    expect(error_beside(page, "Model's column")).to_contain_text("“A missing output counts as”")
    page.get_by_text("More options").click()
    field(page, "A missing output counts as").select_option(label="Lowest")
    evaluate(page)
    expect(page.locator(".intervals tbody tr").last).to_contain_text("topic = <b>code</b>6.25")

    page.locator(".run", has=page.locator("[aria-current]")).get_by_role("button", name="Delete").click()
    press(page, "Delete it")
    expect(page.locator(".evaluation")).to_have_count(0)

    drop(page, "ragged.csv", "a,y\n1,1\n2,0,7\n3,1\n")
    expect(page.locator(".notice.error")).to_contain_text("ragged.csv was not read")


def test_a_limit_follows_its_metric_and_held_out_is_asked_before_the_first_run(visit, server):
    page = visit("evaluate", refusals=[404])
    drop(page, "half-found.csv", SCORES)
    press(page, "Add a requirement")
    page.get_by_role("checkbox", name="region").check()
    expect(field(page, "Where")).to_contain_text("In each group of region")
    field(page, "Metric").select_option(label="Recall")
    expect(chosen(page, "Must be")).to_have_text("at least")
    field(page, "Limit").fill("80%")
    evaluate(page, held_out=True)
    expect(page.locator(".figure")).to_have_text("The gate fails")  # half of the positives are found
    expect(page.locator(".evaluation")).not_to_contain_text("earlier evaluation")
    expect(page.locator(".run").first).to_contain_text("half-found.csv")
    expect(page.locator(".run").first).to_contain_text("the gate fails")
    assert b"half-found.csv" in downloaded(page, "Download the report")

    first = state_of(page)["evaluation"]
    assert server.delete(f"/v1/evaluations/{first}").status_code == 204
    evaluate(page)
    expect(page).not_to_have_url(re.compile(first))
    expect(page.locator(".figure")).to_have_text("The gate fails")


def test_bars_have_an_axis_and_one_scale(visit):
    page = visit("evaluate")
    press(page, "Compare two models")
    expect(page.locator(".finding")).to_have_text("“new_score” is better")
    found = json.loads(downloaded(page, "Download JSON"))["metrics"]
    pixels = page.locator(".intervals .bar").evaluate_all("bars => bars.map(bar => bar.getBBox().width)")
    assert sorted(pixel / max(pixels) for pixel in pixels) == pytest.approx(
        [
            width / max(widths)
            for widths in [sorted(row["upper"] - row["lower"] for row in found)]
            for width in widths
        ],
        abs=0.02,
    )
    assert all(axis.locator("text").count() >= 2 for axis in page.locator(".axis").all())


def test_a_threshold_is_chosen_and_a_met_limit_inside_its_bar_is_explained(visit):
    page = visit("evaluate", width=360)
    press(page, "Choose a threshold")
    expect(page.locator(".finding")).to_contain_text("Choose the threshold 0.")
    expect(page.locator(".intervals tbody tr")).to_have_count(3)
    expect(page.locator(".evaluation")).to_contain_text("can be met although its bar crosses the limit")
    page.reload()
    expect(field(page, "Threshold")).to_have_value("choose")
    expect(page.locator(".chip")).to_have_count(0)
    assert fits_the_window(page)


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        ("actual,predicted\n" + "".join(f"{row * 1.5},{row}\n" for row in range(30)), "Predicted numbers"),
        ("label,score\n" + "".join(f"{row % 2},{row % 6}\n" for row in range(30)), "Scores or probabilities"),
        ("label,score\n" + "".join(f"{row % 6},{row / 6}\n" for row in range(30)), "Predicted numbers"),
        (
            "prompt,judge_score\n" + "".join(f"q{row},{row % 10 + 1}\n" for row in range(30)),
            "A mark for each row",
        ),
    ],
    ids=["regression", "scores to 5", "ratings to 5", "judged"],
)
def test_the_kind_of_output_is_guessed_from_the_values(visit, table, kind):
    page = visit("evaluate")
    drop(page, "outputs.csv", table)
    expect(chosen(page, "The model's column holds")).to_contain_text(kind)
    evaluate(page)
    expect(page.get_by_role("alert").filter(has_text="This is needed.")).to_have_count(
        1
    )  # clip, threshold or range


def test_a_test_is_planned_before_any_file_and_help_opens_by_keyboard(visit):
    page = visit("evaluate")
    press(page, "Plan a test")
    expect(page.locator(".planner .figure")).to_have_text("1,615 rows")
    field(page, "You expect").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("What you take the metric to be.")).to_be_visible()


def test_a_second_file_during_an_upload_is_the_one_that_stays(visit):
    page = visit("evaluate")
    settle(page)
    page.evaluate(
        """text => ["first.csv", "second.csv"].forEach(name => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        })""",
        SCORES,
    )
    expect(page.locator(".answered b").first).to_have_text("second.csv")
