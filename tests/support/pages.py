"""Reading the explorer's page in browser tests."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

from playwright.sync_api import expect

PATIENCE_MS = 120_000  # a job may have to compile its kernels


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def settle(page):
    """Waits until the view is shown and has all its answers."""
    page.locator("h1").wait_for()
    page.wait_for_function('() => !document.querySelector("[aria-busy], progress")')


def error_beside(page, label):
    expect(field(page, label)).to_have_attribute("aria-invalid", "true")
    return field(page, label).locator("..").get_by_role("alert")


def drawn_charts(page):
    """What Chart.js holds: for each chart, the (x, y) points by series."""
    return page.locator("canvas").evaluate_all(
        """canvases => canvases.map(canvas => Object.fromEntries(
            Chart.getChart(canvas).data.datasets.map(
                ({label, data}) => [label, data.map(point => [point.place, point.value])])))"""
    )


def field(page, label):
    return page.get_by_label(label, exact=True)


def drop(page, name, text, zone=0):
    settle(page)
    transfer = page.evaluate_handle(
        "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name)); return t; }",
        [name, text],
    )
    page.locator(".drop").nth(zone).dispatch_event("drop", {"dataTransfer": transfer})


def state_of(page):
    """What the address holds."""
    entries = parse_qsl(page.url.partition("?")[2])
    return {name: json.loads(text) if text.startswith("{") else text for name, text in entries}


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return Path(download.value.path()).read_bytes()


def copied(page, name):
    press(page, name)
    expect(page.get_by_role("button", name=name)).to_have_class("copied")
    return page.evaluate("navigator.clipboard.readText()")


def output_of_copied(page, language, **environment):
    """Runs what "Copy as curl" or "Copy as Python" gives."""
    program = {"curl": "sh", "Python": sys.executable}[language]
    code, environment = copied(page, f"Copy as {language}"), os.environ | environment
    return subprocess.run([program, "-c", code], env=environment, capture_output=True, check=True).stdout


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def shuffled(rows):
    """Row numbers in an order that tells nothing of the labels."""
    return random.Random(0).sample(range(rows), rows)
