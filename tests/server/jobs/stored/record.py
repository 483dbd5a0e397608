"""Has a released version fill a data folder and a PostgreSQL database, and keeps both with its answers.

.ci/postgres python -m tests.server.jobs.stored.record service stability_bounds

The arguments are the folder that holds the version's package, and the package's name.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support import postgres
from tests.support.jobs import EVALUATION, result_of, status_of, submit
from tests.support.live import LiveServer, wait_until

KEY = "a-key-for-stored-data"
TABLE = "x,colour,label\n" + "".join(
    f"{k},{'rgb'[k % 3]},{'high' if k > 150 else 'low'}\n" for k in range(300)
)
GATE = {
    "name": "tall or not",
    "label": "label",
    "positive": "high",
    "model": {"score": "x", "threshold": 140},
    "baseline": {"score": "x", "threshold": 60},
    "by": ["colour"],
    "held_out": True,
    "require": [{"metric": "recall", "at_least": 0.9}, {"metric": "error", "at_most": 0.04}],
}
SEVERAL_CHUNKS = {"kind": "index-counts", "n": [5000], "repeats": 290_000}


def released_server(folder, **settings):
    checkout, package = sys.argv[1:]
    server = LiveServer(folder, api_keys=f"ada:{KEY}", **settings)
    server.arguments[-2] = package
    server.environment["PYTHONPATH"] = str(Path(checkout).resolve())
    server.client.headers["Authorization"] = f"Bearer {KEY}"
    return server


def fill(folder, database_url):
    with released_server(folder, workers=1, database_url=database_url) as live:
        http = live.client
        document = http.get("/openapi.json").json()
        dataset = http.post("/v1/datasets?name=heights", content=TABLE).json()["id"]
        body = document["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]
        requests = [example["value"] for example in body["examples"].values()]
        for request in requests:
            request |= {"repeats": 2} if request["kind"] in ("index-counts", "rates", "coverage") else {}
            request |= {"data": {"dataset": dataset}} if request["kind"] == "certify" else {}
        finished = [submit(http, request) for request in requests]
        paths = [f"/v1/datasets/{dataset}"]
        for job_id in finished:
            paths += [f"/v1/jobs/{job_id}/{part}" for part in ("result", "result?format=csv")]
            paths += [f"/v1/jobs/{job_id}/model"] if result_of(http, job_id)["kind"] == "certify" else []
        if "/v1/evaluations" in document["paths"]:
            paths.append(http.post("/v1/evaluations", json=EVALUATION).headers["Location"])
            gate = GATE | {"data": {"dataset": dataset}}
            paths.append(http.post("/v1/evaluations", json=gate).headers["Location"])
        answers = {path: http.get(path).raise_for_status().text for path in paths}
        running_rows = result_of(http, submit(http, SEVERAL_CHUNKS))["rows"]
        running = submit(http, SEVERAL_CHUNKS)
        wait_until(lambda: status_of(http, running)["progress"] > 0.4)
    with released_server(folder, workers=0, database_url=database_url) as live:
        http = live.client
        assert status_of(http, running)["state"] == "running"
        queued = {submit(http, one, headers={"Idempotency-Key": one["kind"]}): one for one in requests}
        http.post(f"/v1/jobs/{submit(http, requests[0])}/cancel")
        jobs = http.get("/v1/jobs").json()["jobs"]
    for spare in ("jobs.reserve", "jobs.sqlite-shm"):
        (folder / spare).unlink(missing_ok=True)
    seen = {
        "answers": answers,
        "jobs": jobs,
        "queued": queued,
        "running": running,
        "running_rows": running_rows,
    }
    (folder / "seen.json").write_text(json.dumps(seen))
    return document["info"]["version"]


def main():
    with tempfile.TemporaryDirectory() as name, postgres.fresh_database() as url:
        folder = Path(name)
        version = fill(folder / "sqlite", None)
        fill(folder / "postgres", url)
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
        statements = (line for line in dump.splitlines(keepends=True) if not line.startswith("\\"))
        (folder / "postgres" / "dump.sql").write_text("".join(statements))
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
            for part in ("sqlite", "postgres"):
                archive.add(folder / part, part)


if __name__ == "__main__":
    main()
