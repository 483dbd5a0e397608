import json
import math
import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import (
    copied,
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

CANTELLI = "Stability Bounds (2027): second-moment-gap"
EXAMPLES = "Training examples n"
SGD = {
    "n": 10000,
    "loss": {"convex": True, "lipschitz": 1, "smoothness": 1, "loss_bound": 1},
    "algorithm": {"name": "sgd", "steps": 10000, "step_size": 0.01},
}
PENALISED = {
    "n": 50000,
    "features": 20,
    "feature_norm": 1,
    "estimator": {"name": "LogisticRegression", "params": {"C": 0.01, "fit_intercept": False}},
}
PLAN = {"comparator": {"distance": 1}}


def cantelli(n, delta=0.05):
    """SGD's best gap: its mean stability is 2 G^2 eta T / n."""
    beta = 2 * 0.01 * 10000 / n
    return beta + math.sqrt((beta**2 + 1 / n) * (1 - delta) / delta) / 2


def test_it_opens_on_a_scikit_learn_model_with_its_next_step(visit):
    page = visit("")
    expect(page.locator(".figure")).to_have_text("≤ 0.2334")  # the worked value is 0.233375
    expect(page.locator(".next")).to_contain_text("hold out 2,000 of the rows")
    field(page, "Chance of failure δ").fill("95%")
    expect(page.locator(".headline .badge")).to_have_text("Only 5% confidence")


def test_sgd_gets_its_bound_its_curves_and_reasons_in_words(visit):
    page = visit("assess", request=SGD)
    settle(page)
    assert 0.06873 < cantelli(10000) < 0.068735  # so rounding to the nearest would claim too much
    expect(page.locator(".figure")).to_have_text("≤ 0.06874")
    expect(page.locator(".statement")).to_contain_text("With probability at least 95% over the sample")
    (chart,) = drawn_charts(page)
    n, values = zip(*chart[CANTELLI], strict=True)
    assert values == pytest.approx([cantelli(size) for size in n])
    assert "Fan and Lei (2024): pointwise-gap" in chart
    expect(page.locator(".legend")).to_contain_text("Vacuous")
    page.get_by_text("Why the other results").click()
    expect(page.locator(".reasons")).to_contain_text("ridge penalty")
    assert "_" not in page.locator(".reasons").inner_text()
    assert downloaded(page, "PDF").startswith(b"%PDF")


def test_the_link_restores_the_screen_and_back_undoes_one_step(visit):
    page = visit("assess", request=SGD)
    field(page, EXAMPLES).select_text()
    page.keyboard.type("1e6")
    field(page, "against").select_option(label="Chance of failure δ")

    again = visit("simulations")
    again.goto(copied(page, "Copy link"))
    expect(field(again, EXAMPLES)).to_have_value("1000000")
    settle(again)
    deltas, values = zip(*drawn_charts(again)[0][CANTELLI], strict=True)
    assert values == pytest.approx([cantelli(1e6, delta) for delta in deltas])

    page.go_back()
    expect(field(page, "against")).to_have_value("n")
    page.go_back()
    expect(field(page, EXAMPLES)).to_have_value("10000")
    expect(page.locator(".figure")).to_have_text("≤ 0.06874")


def test_no_number_stands_beside_a_set_up_that_it_is_not_for(visit):
    page = visit("assess", request=SGD, plan=PLAN, refusals=[422])
    settle(page)
    held = []
    page.route("**/v1/assess", lambda route: held.append(route))
    with page.expect_request("**/v1/assess"):
        field(page, EXAMPLES).fill("20000")
    assert "0.06874" not in page.locator("main").inner_text()
    page.unroute("**/v1/assess")

    field(page, "Step size η").fill("0,05")
    expect(error_beside(page, "Step size η")).to_contain_text("Write numbers as 0.05")
    expect(page.locator(".figure, canvas, .planner table")).to_have_count(0)
    field(page, "Step size η").fill("0.01")
    field(page, EXAMPLES).fill("-5")
    expect(error_beside(page, EXAMPLES)).to_contain_text("greater than or equal to")
    expect(page.locator(".figure, canvas, .planner table")).to_have_count(0)


def test_thousands_are_read_and_survive_another_change(visit):
    page = visit("assess", request=SGD, refusals=[422])
    field(page, EXAMPLES).select_text()
    page.keyboard.type("50,000")
    field(page, "Loss").focus()
    field(page, "Loss").select_option(label="Logistic")
    expect(field(page, EXAMPLES)).to_have_value("50000")
    assert state_of(page)["request"]["n"] == 50000


def test_a_change_of_algorithm_neither_clears_nor_invents_an_input(visit):
    page = visit("assess", request=SGD, refusals=[422])
    field(page, "Momentum").fill("0.9")
    field(page, "Algorithm").select_option(label="Gradient descent")
    expect(page.locator(".statement")).to_contain_text(
        "is at most 0.38"
    )  # 2 eta T/n times (1 + 0.9)/(1 - 0.9)
    field(page, "Algorithm").select_option(label="Ridge minimiser (ERM)")
    expect(page.locator(".chip")).to_have_text(["Steps T: 10000", "Step size η: 0.01", "Momentum: 0.9"])
    field(page, "Algorithm").select_option(label="Stochastic gradient descent")
    assert state_of(page)["request"] == SGD | {"algorithm": SGD["algorithm"] | {"momentum": 0.9}}

    field(page, "Model").select_option(label="LogisticRegression")
    field(page, "Features").fill("20")
    expect(page.locator(".figure")).to_have_text("≤ 0.1057")
    expect(field(page, "Algorithm")).to_have_count(0)
    field(page, "C").fill("3")
    field(page, "Model").select_option(label="My own loss and algorithm")
    expect(field(page, "Momentum")).to_have_value("0.9")
    field(page, "Model").select_option(label="LinearSVC")
    expect(field(page, "C")).to_have_value("3")


def test_a_vacuous_bound_offers_a_remedy_that_works_and_keeps_the_focus(visit):
    page = visit("assess")
    press(page, "Training for too long")
    expect(page.locator(".headline")).to_contain_text("Vacuous")
    promised = page.get_by_role("button", name="Epochs 50 →").inner_text().split()[-1]
    press(page, "Epochs 50 →")
    expect(page.locator(".figure")).to_have_text(f"≤ {promised}")
    expect(page.locator(".verdict")).to_be_focused()
    assert float(promised) < 1


@pytest.mark.parametrize("setup", [SGD, PENALISED])
def test_the_planners_settings_give_the_risk_that_it_promised(visit, setup):
    page = visit("assess", request=setup)
    press(page, "Plan the training")
    field(page, "Target excess risk").fill("0.05")
    settle(page)
    promised = page.locator(".planner tbody td:last-child").first.inner_text()
    press(page, "Use these settings")
    expect(page.locator(".figure")).to_have_text(f"≤ {promised}")
    assert float(promised) <= 0.05


def test_the_planner_promises_nothing_for_an_intercept_that_it_cannot_cover(visit):
    page = visit("assess", request=PENALISED | {"training_error": 0.1}, plan=PLAN, refusals=[422])
    expect(page.locator(".planner table")).to_be_visible()
    expect(page.locator(".planner")).to_contain_text("using them clears “Training error”")
    field(page, "fit_intercept").check()
    expect(page.locator(".planner")).to_contain_text("This one holds if “fit_intercept” is false")
    press(page, "Use these settings")
    expect(field(page, "fit_intercept")).not_to_be_checked()


def test_every_example_and_model_gets_an_answer(visit):
    page = visit("assess")
    settle(page)
    for example in page.get_by_role("group", name="Examples").get_by_role("button").all()[::-1]:
        example.click()
        settle(page)
        expect(page.locator(".next")).to_be_visible()
    for model in (
        "SVC",
        "Ridge",
        "SGDClassifier",
        "BaggingClassifier",
        "Boosted trees, a network, or another",
    ):
        field(page, "Model").select_option(label=model)
        settle(page)
        expect(page.locator(".next")).to_be_visible()
    expect(page.locator(".next")).to_contain_text("no result covers this kind of model")


def test_a_network_failure_can_be_retried(visit):
    page = visit("assess", request=SGD, refusals=[0])
    settle(page)
    page.route("**/v1/assess", lambda route: route.abort(), times=1)
    field(page, EXAMPLES).fill("1e5")
    expect(page.locator(".verdict")).to_contain_text("does not answer")
    press(page, "Try again")
    expect(page.locator(".figure")).to_have_text("≤ 0.01016")


def test_copied_code_runs_and_is_shown_where_there_is_no_clipboard(visit):
    page = visit("assess", request=SGD)
    for language in ("curl", "Python"):
        assert f"{cantelli(10000):.8f}"[:-1].encode() in output_of_copied(page, language)
    page.evaluate("delete Navigator.prototype.clipboard")
    press(page, "Copy as curl")
    assert "/v1/assess" in page.get_by_role("dialog").get_by_role("textbox").input_value()


def test_the_request_can_be_edited_as_json_and_none_of_it_is_hidden(visit):
    page = visit("assess", request=SGD)
    page.get_by_text("Edit as JSON").click()
    editor = page.get_by_label("The request as JSON")
    editor.fill("{")
    press(page, "Apply this JSON")
    expect(editor).to_have_attribute("aria-invalid", "true")
    editor.fill(json.dumps(SGD | {"n": 777, "loss": SGD["loss"] | {"initial_loss": 0.5}}))
    press(page, "Apply this JSON")
    expect(field(page, EXAMPLES)).to_have_value("777")
    expect(page.locator(".chip")).to_have_text("Loss at w = 0: 0.5")


def test_on_a_phone_the_verdict_stays_in_sight_while_the_keyboard_edits(visit):
    page = visit("assess", request=SGD, width=360)
    settle(page)
    assert fits_the_window(page)
    while page.evaluate("document.activeElement.name") != "n":
        page.keyboard.press("Tab")
    page.keyboard.type("1e5")
    assert 0.01015 < cantelli(1e5) < 0.01016
    expect(page.locator(".peek")).to_contain_text("≤ 0.01016")
    expect(page.locator(".peek")).to_be_in_viewport(ratio=1)
    expect(field(page, EXAMPLES)).to_be_in_viewport()


@pytest.mark.parametrize(("screen", "request_"), [("assess", '{"n": 10'), ("certify", "{}")])
def test_a_broken_link_says_so(visit, screen, request_):
    page = visit(screen, request=request_)
    expect(page.get_by_role("alert")).to_contain_text("This link cannot be shown")
    page.get_by_role("link", name="Start afresh").click()
    expect(page.locator("h1")).to_be_visible()


def test_none_can_be_typed_for_a_parameter_whose_default_is_a_number(visit):
    estimator = {"name": "SGDClassifier", "params": {"fit_intercept": False}}
    page = visit("assess", request={"n": 1000, "feature_norm": 1, "estimator": estimator})
    page.get_by_text("More options").click()
    field(page, "tol").fill("None")
    expect(page.locator(".figure")).to_be_visible()
    page.reload()
    expect(field(page, "tol")).to_have_value("None")


def test_the_planner_is_offered_only_where_it_gives_a_plan(visit):
    page = visit("assess", plan=PLAN, refusals=[422])
    for example in ("Logistic regression", "One pass of SGD", "Training for too long"):
        press(page, example)
        expect(page.locator(".planner table")).to_be_visible()
    for example in ("A random forest", "A known stability"):
        press(page, example)
        expect(page.get_by_text("How should I train?")).to_have_count(0)


def test_the_next_step_the_link_and_the_picture_follow_the_chosen_quantity(visit):
    request = {"n": 10_000, "features": 20, "feature_norm": 1, "estimator": {"name": "LinearSVC"}}
    page = visit("assess", request=request, quantity="gap")
    expect(page.locator(".notice.next")).to_contain_text("change “C” from 1 to")
    remedy = page.locator(".verdict .notice.warning button").first
    promised = remedy.inner_text().split("gives ")[1]
    remedy.click()
    expect(page.locator(".verdict .figure")).to_have_text(promised)
    expect(page.locator("canvas")).to_be_visible()
    picture = " ".join(re.findall(r">([^<>]+)</text>", downloaded(page, "SVG").decode()))
    assert all(label.split()[-1] in picture for label in drawn_charts(page)[0]) and "error gap" not in picture
    page.locator(".provenance a").first.click()
    expect(page.locator(".entry .figure")).to_have_text(promised)
    expect(field(page, "Examples n")).to_have_value("10000")
