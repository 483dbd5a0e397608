"""What released versions stored, as `stored/record.py` recorded it, and jobs of other versions."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest

from stability_bounds.core.version import VERSION
from stability_bounds.server.jobs import recovery
from stability_bounds.server.jobs.chunks.checkpoints import Checkpoints
from stability_bounds.server.jobs.chunks.run import ChunkRun
from stability_bounds.server.jobs.recovery import Recovery
from stability_bounds.server.jobs.tables import documents, jobs, workers
from tests.server.jobs.stored.record import GATE, KEY, TABLE
from tests.support.jobs import change, result_of, run_in_process, run_job, status_of, submit
from tests.support.live import live_server

ARCHIVES = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))
TINY = {"kind": "index-counts", "n": [10], "repeats": 2}


def holds(new, old):
    """Whether every old field is still there with its value."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def check_evaluations(http):
    """The old ones are listed as new ones are, and still count as earlier tries and earlier sizes."""
    gate, plain = http.get("/v1/evaluations").json()["evaluations"]
    assert (gate["name"], gate["files"][0]["name"], gate["verdict"]) == (
        "tall or not",
        "heights",
        "not_shown",
    )
    assert gate["headline"] and gate["metrics"][0]["observed"] == pytest.approx((11 - 91) / 300)
    assert (plain["verdict"], plain["files"][0]["name"]) == (None, None)
    again = http.post("/v1/evaluations", json=GATE | {"data": {"dataset": gate["dataset"]}, "delta": 0.1})
    assert again.json()["earlier_evaluations"] == 1
    longer = http.post("/v1/datasets", content=TABLE + "7,r,low\n").json()["id"]
    assert "has grown" in http.post("/v1/evaluations", json=GATE | {"data": {"dataset": longer}}).text


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
@pytest.mark.slow
def test_a_released_store_opens_whole_and_its_unfinished_jobs_run(archive, database_url, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    folder = tmp_path / ("postgres" if database_url else "sqlite")
    seen = json.loads((folder / "seen.json").read_text())
    if database_url:
        with psycopg.connect(database_url) as connection:
            connection.execute((folder / "dump.sql").read_text())

    with live_server(
        folder, workers=2, worker_timeout_seconds=2, api_keys=f"ada:{KEY}", database_url=database_url
    ) as live:
        http = live.client
        http.headers["Authorization"] = f"Bearer {KEY}"
        listed = http.get("/v1/jobs").json()["jobs"]
        for now, before in zip(listed, seen["jobs"], strict=True):
            assert holds(now, before) if before["finished_at"] else now["id"] == before["id"]
        for path, text in seen["answers"].items():
            answer = http.get(path).raise_for_status()
            assert answer.text == text if "/result" in path else holds(answer.json(), json.loads(text)), path
            if path.endswith("/result"):
                assert http.get(path.replace("/result", "/plot?format=json")).json()["charts"], path
            if path.startswith("/v1/evaluations"):
                assert http.get(f"{path}/report").is_success
            if path.endswith("/model"):
                scored = http.post(
                    path.replace("/model", "/predictions"), json={"rows": [{"x": 299, "colour": "r"}]}
                )
                assert "high" in scored.raise_for_status().text

        if archive.name != "0.1.0.tar.xz":
            check_evaluations(http)
        for job_id, request in seen["queued"].items():
            assert submit(http, request, headers={"Idempotency-Key": request["kind"]}) == job_id
            assert result_of(http, job_id)["version"] == VERSION
        restarted = result_of(http, seen["running"])
        assert restarted["version"] == VERSION
        # Versions may draw differently, so it equals a new job exactly, and the old one within its noise.
        assert restarted["rows"] == [
            pytest.approx(row) for row in run_job(http, restarted["request"])["rows"]
        ]
        [now], [before] = restarted["rows"], seen["running_rows"]
        assert abs(now["beta_uniform"] - before["beta_uniform"]) < 6 * before["beta_uniform_standard_error"]
        assert submit(http, TINY) == http.get("/v1/jobs").json()["jobs"][0]["id"]


def test_a_running_job_starts_again_once_its_versions_workers_have_gone(http, backend):
    checkpoints = Checkpoints(backend, job_id := submit(http, TINY))
    checkpoints.begin(0, "old")
    checkpoints.store(0, b'"in a form that only the old version knows"')
    change(backend, jobs.update().values(version="0.0.9"))
    change(
        backend, workers.insert().values(id="old", version="0.0.9", alive_until=backend.database.now + 600)
    )
    Recovery(backend).take_over_other_versions()
    ChunkRun(backend, job_id, 0, "new").run()
    assert status_of(http, job_id)["state"] == "running"

    change(backend, workers.delete())
    Recovery(backend).take_over_other_versions()
    ChunkRun(backend, job_id, 0, "new").run()
    result = result_of(http, job_id, seconds=0)
    assert (result["version"], result["rows"]) == (VERSION, run_in_process(TINY).model_dump()["rows"])


def test_a_later_versions_job_is_left_alone_until_it_is_plainly_a_rollback(http, backend, monkeypatch):
    job_id = submit(http, TINY)
    change(backend, jobs.update().values(version="0.100.0"))
    for rollback_seconds, state in ((600, "queued"), (0, "succeeded")):
        monkeypatch.setattr(recovery, "_ROLLBACK_SECONDS", rollback_seconds)
        Recovery(backend).take_over_other_versions()
        ChunkRun(backend, job_id, 0, "worker").run()
        assert status_of(http, job_id)["state"] == state


def test_a_request_that_this_version_cannot_read_fails_its_job(http, backend):
    job_id = submit(http, TINY)
    change(backend, jobs.update().values(version="0.0.9"))
    change(backend, documents.update().values(body=b'{"kind": "withdrawn"}'))
    Recovery(backend).take_over_other_versions()
    assert "version 0.0.9" in status_of(http, job_id)["error"]["detail"]
