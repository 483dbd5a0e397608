"""The docs' examples run, and print what the docs say.

A page's `bash` blocks run as one script against a live server, and then its `python` blocks as one program, in
the same empty folder. Every line of its `text` blocks must have been printed. An `sh` block is not run.
"""

import re
import shutil
import subprocess

import matplotlib
import pytest

from tests.support.live import ROOT

PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")])


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def run_in_bash(script, port):
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("curl and jq are not on PATH")
    script = 'curl() { command curl --noproxy "*" --fail-with-body "$@"; }\n' + script
    script = script.replace("localhost:8000", f"localhost:{port}")
    finished = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:bash|python)")], ids=lambda page: page.name
)
def test_examples_print_what_the_page_says(page, request, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    script, program, printed = blocks(page, "bash"), blocks(page, "python"), ""
    port = request.getfixturevalue("server").base_url.port if "localhost:8000" in script + program else None
    if script:
        printed = run_in_bash(script, port)
    exec(
        compile(program.replace("localhost:8000", f"localhost:{port}"), page.name, "exec"),
        {"__name__": "__main__"},
    )
    printed += capsys.readouterr().out
    assert [line for line in blocks(page, "text").splitlines() if line not in printed] == [], printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
