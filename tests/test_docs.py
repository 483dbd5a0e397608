"""The docs' commands run against a live server, and print what the docs say."""

import re
import shutil
import subprocess

import pytest

from tests.support.live import ROOT

PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")])
RUNNABLE = [
    "README.md",
    "docs/bounds.md",
    "docs/advice.md",
    *(f"docs/guides/{page.name}" for page in (ROOT / "docs/guides").iterdir()),
]


def blocks(text, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="curl and jq are not on PATH")
@pytest.mark.parametrize("page", sorted(RUNNABLE))
def test_commands_print_what_the_page_says(server, tmp_path, page):
    text = (ROOT / page).read_text(encoding="utf-8")
    script = 'curl() { command curl --noproxy "*" --fail-with-body "$@"; }\n' + blocks(text, "bash")
    script = script.replace("localhost:8000", f"localhost:{server.base_url.port}")
    finished = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.returncode == 0 and finished.stdout, finished.stdout + finished.stderr
    assert [line for line in blocks(text, "text").splitlines() if line not in finished.stdout] == [], (
        finished.stdout
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
