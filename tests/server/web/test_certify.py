import ast
import json
import random

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.jobs import result_of, submit
from tests.support.pages import (
    downloaded,
    drop,
    error_beside,
    field,
    fits_the_window,
    output_of_copied,
    press,
    settle,
    shuffled,
    state_of,
)

pytestmark = pytest.mark.browser

TARGET = "<img src=x onerror=alert(1)> it's $HOME `id` \\"
TABLE = f"{TARGET};size\n" + "".join(
    f"{'<b>high</b>' if row >= 200 else 'low'};{row + random.Random(row).random() * 9:.2f}\n"
    for row in shuffled(400)
)


def test_from_a_dropped_file_to_a_model_with_users_text_as_text(visit):
    page = visit("certify", width=360)
    drop(page, "<i>sizes</i>.csv", TABLE)
    expect(page.locator("main")).to_contain_text("<i>sizes</i>.csv400 rows, 2 columns")
    expect(page.get_by_text("semicolon-separated")).to_be_visible()
    expect(page.locator("th").first).to_contain_text(TARGET)
    press(page, "Examples to learn from")
    page.get_by_label("Column to predict").select_option(label=TARGET)
    page.get_by_text("More options").click()
    page.get_by_label("Also bound each class").check()
    press(page, "Train and certify")
    expect(page.locator(".job td", has_text="<b>high</b>")).to_be_visible()
    assert not page.locator("main img, .job td b").count()
    assert fits_the_window(page)

    page.reload()
    bound = json.loads(downloaded(page, "Download the certificate"))["certificate"]["error_bound"]
    shown = float(page.locator(".figure").inner_text().split()[-1].rstrip("%")) / 100
    assert bound <= shown < 1.001 * bound < 0.1
    model = json.loads(downloaded(page, "Download the model"))
    assert (model["columns"], set(model["labels"]["classes"])) == (["size"], {"low", "<b>high</b>"})

    by_curl = json.loads(output_of_copied(page, "curl"))
    by_python = ast.literal_eval(output_of_copied(page, "Python").decode())
    for result in (by_curl, by_python):
        assert (result["request"]["data"]["target"], result["certificate"]["error_bound"]) == (TARGET, bound)


def test_certificates_stand_side_by_side_each_beside_its_own_settings(visit, server):
    page = visit("certify", refusals=[422])
    press(page, "Try a made-up table")
    field(page, "Chance of failure δ").fill("0.95")
    press(page, "Train and certify")
    expect(error_beside(page, "Chance of failure δ")).to_contain_text("below 0.5")
    field(page, "Chance of failure δ").fill("0.01")
    dataset = state_of(page)["request"]["data"]["dataset"]
    page.get_by_role("button", name="Train and certify").dblclick()
    expect(page.locator(".statement")).to_contain_text("at least 99%")
    press(page, "Train and certify")
    assert len(server.get("/v1/jobs", params={"dataset": dataset}).json()["jobs"]) == 1
    assert json.loads(downloaded(page, "Download the certificate"))["certificate"]["beats_majority"]

    field(page, "Method").select_option(label="Stability")
    expect(page.locator(".job")).to_have_count(0)
    press(page, "Train and certify")
    rows = page.locator(".certificates tbody tr")
    expect(rows).to_contain_text(["Stability", "Hold-out set"])
    rows.last.get_by_role("button").first.click()
    expect(field(page, "Method").locator(":checked")).to_have_text("Automatic")
    expect(page.locator(".job .facts").first).to_contain_text("Hold-out set")

    rows.last.get_by_role("button", name="Delete").click()
    press(page, "Delete it")
    expect(rows).to_have_count(1)
    expect(page.locator(".job")).to_have_count(0)

    page = visit("certify")
    page.get_by_label("Earlier uploads").select_option(value=dataset)
    expect(field(page, "Column to predict").locator(":checked")).to_have_text("left")
    press(page, "Delete this table")
    press(page, "Delete it")
    expect(page.locator("table")).to_have_count(0)
    assert server.get(f"/v1/datasets/{dataset}").status_code == 404


def test_a_regression_reads_in_its_units_and_scores_new_rows(visit, server):
    sizes = np.random.default_rng(0).uniform(0, 7, 550)
    lines = [f"{size:.3f},{'ab'[row % 2]},{20 * size + row % 11 / 10:.3f}" for row, size in enumerate(sizes)]
    page = visit("certify")
    drop(page, "houses.csv", "\n".join(["size,street,price", *lines]))
    press(page, "Train and certify")
    expect(page.locator(".statement")).to_contain_text("on average, in the units of “price”")
    stored = server.get("/v1/datasets").json()["total"]
    drop(page, "new.csv", "street,size\na,1\nb,5\n", zone=1)
    _, *scored = downloaded(page, "Download the predictions").decode().split()
    assert [float(line.split(",")[1]) for line in scored] == pytest.approx([20.5, 100.5], abs=2)
    settle(page)
    assert server.get("/v1/datasets").json()["total"] == stored
    page.get_by_text("Or type one row").click()
    field(page, "size").fill("3")
    assert float(page.locator(".prediction b").inner_text()) == pytest.approx(60.5, abs=2)


def test_reading_again_keeps_the_settings_and_stores_one_table(visit, server):
    page = visit("certify")
    drop(page, "gaps.csv", "kind,size,weight\n" + "a,1.5,2\nb,-999,3\n" * 10)
    field(page, "Column to predict").select_option(label="kind")
    field(page, "Method").select_option(label="Stability")
    stored = server.get("/v1/datasets").json()["total"]
    press(page, "Read it differently")
    field(page, "Missing-value markers").press_sequentially("NA, -999")
    press(page, "Read it again")
    expect(page.locator("th", has_text="size")).to_contain_text("10 missing")
    assert server.get("/v1/datasets").json()["total"] == stored + 1
    request = state_of(page)["request"]
    assert (request["data"]["target"], request["method"]) == ("kind", "stability")


def test_a_doubtful_column_is_explained_in_the_pages_words_and_can_be_read_differently(visit):
    page = visit("certify", refusals=[422])
    drop(page, "either.csv", "amount;kind\n1,234;a\n5,678;b\n1.234;a\n")
    expect(page.locator(".notice.warning").first).to_contain_text("“Decimal mark: ")
    assert "decimal=" not in page.locator("main").inner_text()
    press(page, "Read it differently")
    field(page, "Decimal mark").select_option(label="Comma")
    press(page, "Read it again")
    expect(page.locator("tbody td").first).to_have_text("1.234")


def test_a_libsvm_files_label_is_the_first_choice_of_target(visit):
    page = visit("certify")
    drop(page, "points", "+1 1:0.5 2:0.1\n-1 1:0.2 2:0.7\n" * 10)
    expect(field(page, "Column to predict").locator(":checked")).to_have_text("label")


def certified(visit, server, name, **request):
    rows = "".join(
        f"{(row * 37) % 101},{row % 7},{(row * 37) % 101 * 300 + row % 13 * 900}\n" for row in range(400)
    )
    dataset = server.post("/v1/datasets", params={"name": name}, content="area,rooms,price\n" + rows).json()[
        "id"
    ]
    job = submit(server, {"kind": "certify", "data": {"dataset": dataset, "task": "regression"}, **request})
    result = result_of(server, job)
    return visit("certify", job=job, refusals=[404, 422]), dataset, result


def test_scoring_shows_the_files_notes_has_the_settings_and_takes_a_drop_that_just_misses(visit, server):
    page, _, _ = certified(visit, server, "houses to score")
    expect(page.locator(".scoring")).to_be_visible()
    address = page.url
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "new.csv"));
            const clientY = document.querySelector(".scoring .drop").getBoundingClientRect().top - 10;
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, clientY, bubbles: true}));
        }""",
        "Houses for sale\n\narea;rooms\n1,234;2\n2,345;3\n",
    )
    expect(page.locator(".scoring .notice.error")).to_contain_text("“Decimal mark: comma”")
    press(page, "Read these rows differently")
    field(page, "Decimal mark").select_option(label="Comma")
    press(page, "Read it again")
    expect(page.locator(".scoring")).to_contain_text("2 rows scored")
    expect(page.locator(".scoring .notice.warning").first).to_contain_text("above")
    assert page.url == address


def test_a_deleted_tables_certificate_is_listed_in_the_targets_units_and_can_be_deleted(visit, server):
    page, dataset, result = certified(visit, server, "houses to delete", metric="squared")
    job = state_of(page)["job"]
    server.delete(f"/v1/datasets/{dataset}")
    page.reload()
    expect(page.locator("main")).to_contain_text("This table has been deleted")
    row = page.locator(".certificates tr[aria-current]")
    expect(row).to_contain_text("Root mean square error")
    shown = float(row.locator("b").inner_text().replace(",", ""))
    assert shown == pytest.approx(result["certificate"]["error_bound"] ** 0.5, rel=1e-3)
    row.get_by_role("button", name="Delete").click()
    press(page, "Delete it")
    expect(page.locator(".job")).to_have_count(0)
    expect(page.get_by_role("heading", name="Your certificates")).to_be_visible()
    assert server.get(f"/v1/jobs/{job}").status_code == 404
