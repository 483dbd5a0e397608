import json
import random

import pytest
from playwright.sync_api import expect

from tests.support.jobs import result_of, submit
from tests.support.live import live_server
from tests.support.pages import copied, downloaded, field, output_of_copied, press, shuffled, state_of

pytestmark = pytest.mark.browser

KEY = "a-key-for-the-browser-test"
TABLE = "size,weight,kind\n" + "".join(
    f"{row + random.Random(row).random() * 9:.3f},{row % 5},{'ab'[row >= 50]}\n" for row in shuffled(100)
)


@pytest.fixture(scope="module")
def locked():
    with live_server(workers=1, api_keys=KEY) as live:
        live.client.headers["Authorization"] = f"Bearer {KEY}"
        yield live


def give(page, key):
    field(page, "Key").fill(key)
    field(page, "Key").press("Enter")


def test_a_certificates_link_survives_escape_a_failed_load_and_a_wrong_key(visit, locked):
    dataset = locked.client.post("/v1/datasets", content=TABLE).json()["id"]
    job = submit(locked.client, {"kind": "certify", "data": {"dataset": dataset}})
    bound = result_of(locked.client, job)["certificate"]["error_bound"]
    page = visit("certify", url=locked.url, refusals=[0, 401], job=job)
    field(page, "Key").press("Escape")
    expect(page.locator("main")).to_contain_text("This needs a key")
    press(page, "Give a key")
    give(page, "not the key")
    expect(page.get_by_role("dialog")).to_contain_text("does not know that key")
    page.route("**/result", lambda route: route.abort())
    give(page, KEY)
    expect(page.locator(".job")).to_contain_text("does not answer")
    page.unroute("**/result")
    press(page, "Try again")
    assert json.loads(downloaded(page, "Download the certificate"))["certificate"]["error_bound"] == bound
    assert state_of(page) == {"job": job}


def test_a_key_is_asked_for_only_when_needed_and_stays_out_of_links_and_code(visit, locked):
    page = visit("assess", url=locked.url, refusals=[401])
    expect(page.locator(".figure")).to_be_visible()

    small = {"kind": "index-counts", "n": [10, 20], "repeats": 2}
    page = visit("simulations", url=locked.url, refusals=[401], request=small)
    expect(page.locator(".runs")).to_contain_text("This needs a key")
    page.get_by_role("button", name="Run", exact=True).click()
    give(page, KEY)
    expect(page.locator("canvas")).to_have_count(1)
    expect(page.locator(".run")).to_have_count(1)
    page.reload()
    assert downloaded(page, "Download CSV").startswith(b"n,")

    assert all(KEY not in copied(page, f"Copy {what}") for what in ("link", "as curl", "as Python"))
    result = json.loads(output_of_copied(page, "curl", STABILITY_BOUNDS_KEY=KEY))
    assert [row["n"] for row in result["rows"]] == small["n"]
    assert output_of_copied(page, "Python", STABILITY_BOUNDS_KEY=KEY).decode().strip() == str(result)

    press(page, "Forget key")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_returning_user_is_asked_for_the_key_on_certify(visit, locked):
    page = visit("certify", url=locked.url, refusals=[401])
    give(page, KEY)
    expect(page.locator(".certificates")).not_to_contain_text("needs a key")
