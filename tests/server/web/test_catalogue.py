import pytest
from playwright.sync_api import expect

from tests.support.pages import downloaded, drawn_charts, error_beside, field, fits_the_window, press, settle

pytestmark = pytest.mark.browser

# In the page, since a round trip for each step of each entry would take a minute.
OPEN_EACH_ENTRY = """async () => {
  const found = {};
  const text = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join("");
  for (const link of document.querySelectorAll(".results a")) {
    link.click();
    const isShown = () => link.hash.endsWith(`=${text("h2.id")}`) && !document.querySelector("[aria-busy]");
    while (!isShown()) await new Promise((resolve) => setTimeout(resolve, 5));
    found[text("h2.id")] = {
      typeset: !!document.querySelector(".formula .katex-html") && !document.querySelector(".formula [mathcolor], .katex-error"),
      answered: /\\d/.test(text(".figure")),
      errors: text("[role=alert]"),
      charts: document.querySelectorAll("canvas").length,
      fits: document.documentElement.scrollWidth <= innerWidth,
    };
  }
  return found;
}"""


def test_every_entry_typesets_answers_and_sweeps_on_a_narrow_screen(visit, server):
    page = visit("catalogue", width=360)
    settle(page)
    good = {"typeset": True, "answered": True, "errors": "", "fits": True}
    assert page.evaluate(OPEN_EACH_ENTRY) == {
        entry["id"]: good | {"charts": int(entry["guarantee"] != "rate_only")}
        for entry in server.get("/v1/bounds").json()["bounds"]
    }


def test_search_finds_a_theorem_and_back_returns(visit):
    page = visit("catalogue")
    page.get_by_role("searchbox").fill("fan theorem 2")
    expect(page.locator(".results b").first).to_have_text("pointwise-gap")
    page.locator(".results a").first.press("Enter")
    expect(page.locator("h2.id")).to_have_text("pointwise-gap")
    expect(page.get_by_text("Corrections to the printed text")).to_be_visible()
    page.go_back()
    expect(page.locator("h2.id")).to_have_text("second-moment-gap")


def test_search_takes_a_papers_abbreviations_and_keeps_its_order(visit):
    page = visit("catalogue")
    titles = page.locator(".results span")
    settle(page)
    assert titles.all_inner_texts().index("Theorem 9") < titles.all_inner_texts().index("Theorem 10")
    for query, first in [
        ("Thm 8", "Theorem 8"),
        ("thm. 1", "Theorem 1"),
        ("lemma a.3", "Lemma A.3"),
        ("Eq 4.3", "Remark 6"),
    ]:
        page.get_by_role("searchbox").fill(query)
        expect(titles.first).to_have_text(first)


def test_solving_gives_a_value_that_can_be_used(visit):
    page = visit("catalogue", id="test-set", request={"n": 100, "errors": 0, "delta": 0.05})
    field(page, "The bound must be at most").fill("0.01")
    expect(page.locator(".solution")).to_contain_text("n = 299.")
    press(page, "Use this value")
    expect(page.locator(".figure")).to_have_text("≤ 0.00997")


def test_theorem_8_offers_only_sweeps_that_work(visit):
    page = visit("catalogue", search="Thm 8")
    page.locator(".results a").first.click()
    expect(page.locator(".entry")).to_contain_text("Theorem 8")
    offered = field(page, "Vary").locator("option").all_inner_texts()
    assert offered and "n" not in offered
    for name in offered:
        field(page, "Vary").select_option(label=name)
        settle(page)
        assert drawn_charts(page)


def test_the_form_and_the_sweep_are_live_and_survive_a_reload(visit):
    page = visit("catalogue", id="test-set", request={"n": 100, "errors": 5, "delta": 0.05}, refusals=[422])
    page.get_by_label("Number of errors", exact=True).fill("101")
    expect(error_beside(page, "Number of errors")).to_contain_text("101")
    page.get_by_label("Number of errors", exact=True).fill("0")
    page.get_by_label("From").fill("10")
    settle(page)
    page.reload()
    settle(page)
    expect(page.locator(".figure")).to_have_text("≤ 0.02952")  # 1 - 0.05^(1/100) = 0.029513
    n, values = zip(*drawn_charts(page)[0]["Clopper and Pearson (1934): test-set"], strict=True)
    assert (n[0], n[-1]) == (10, 10000)
    assert values == pytest.approx([1 - 0.05 ** (1 / size) for size in n])
    assert b"<svg" in downloaded(page, "SVG")
    assert downloaded(page, "CSV").decode().splitlines()[1:] == [
        f"{size},{value}" for size, value in zip(n, values, strict=True)
    ]
    assert fits_the_window(page)
    page.get_by_label("From").fill("-1")
    expect(page.locator(".sweep .notice.error")).to_be_visible()
    expect(page.get_by_role("button", name="SVG")).to_have_count(0)


def test_an_unknown_id_is_shown_as_text(visit):
    page = visit("catalogue", id="<b>nothing</b>")
    expect(page.locator(".notice.error")).to_contain_text("<b>nothing</b>")
