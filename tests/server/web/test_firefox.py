"""Dropping, downloading and printing in the system's Firefox, which is driven by WebDriver BiDi."""

import base64
import json
import shutil
import subprocess
import time
from itertools import count

import pytest
from websockets.sync.client import connect

pytestmark = pytest.mark.browser

TABLE = "label,score\n" + "".join(f"{row % 2},{(row % 2 + row / 200) / 2}\n" for row in range(200))
EVALUATE_AND_DOWNLOAD = """async (text) => {
    const until = async (find) => { for (;;) { if (find()) return find(); await new Promise((go) => setTimeout(go, 50)); } };
    const button = (name) => [...document.querySelectorAll("button")].find((one) => one.textContent.trim() === name);
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "scores.csv"));
    const zone = await until(() => document.querySelector(".drop"));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    for (const name of ["Evaluate", "Yes, they were held out", "Download the report"]) (await until(() => button(name))).click();
    return document.querySelector(".intervals tbody").textContent;
}"""


@pytest.fixture
def firefox(tmp_path):
    """Sends one command, and gives its result. Downloads go to `tmp_path`."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH")
    (profile := tmp_path / "profile").mkdir()
    settings = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "network.proxy.type": 0,
    }
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in settings.items())
    )
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                ids = count()

                def send(method, **params):
                    socket.send(json.dumps({"id": next(ids), "method": method, "params": params}))
                    answer = json.loads(socket.recv(timeout=120))
                    assert answer["type"] == "success", answer
                    return answer["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def test_a_dropped_file_is_evaluated_and_its_downloaded_report_prints(firefox, server, tmp_path):
    tab = firefox("browsingContext.create", type="tab")["context"]
    firefox("browsingContext.navigate", context=tab, url=f"{server.base_url}/#/evaluate", wait="complete")
    shown = firefox(
        "script.callFunction",
        functionDeclaration=EVALUATE_AND_DOWNLOAD,
        arguments=[{"type": "string", "value": TABLE}],
        target={"context": tab},
        awaitPromise=True,
    )
    assert shown["result"]["value"].startswith("All rows00 to 0.0")  # no error is observed

    deadline = time.monotonic() + 60
    while not (reports := [path for path in tmp_path.glob("*.html") if path.stat().st_size]):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert "scores.csv" in reports[0].read_text()
    firefox("browsingContext.navigate", context=tab, url=reports[0].as_uri(), wait="complete")
    (tmp_path / "report.pdf").write_bytes(
        printed := base64.b64decode(firefox("browsingContext.print", context=tab)["data"])
    )
    assert printed.startswith(b"%PDF")
