"""Who waits for what, on real processes: for a job, for a locked or silent database, and behind large requests."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest

from tests.support import postgres
from tests.support.jobs import EVALUATION, run_job, status_of, submit
from tests.support.live import live_server, wait_until
from tests.support.probing import HeldJob, expected_draws

pytestmark = pytest.mark.slow

PROBE = {"kind": "probe"}


def test_wait_holds_an_answer_until_the_job_ends_or_the_time_is_up(database_url, tmp_path):
    with live_server(workers=1, probe=True, database_url=database_url, limits__runners=1) as live:
        http = live.client
        accepted = http.post("/v1/jobs?wait=60", json=PROBE | {"seconds": 0.2})
        assert (accepted.status_code, accepted.json()["state"]) == (202, "succeeded")
        assert http.get(accepted.headers["Location"]).json() == accepted.json()

        place = f"/v1/jobs/{(job := HeldJob(http, tmp_path)).id}"
        assert http.get(f"{place}?wait=0.1").json()["finished_at"] is None
        assert http.get(f"{place}/result?wait=0.1").status_code == 409
        with ThreadPoolExecutor() as pool:
            waits = [
                pool.submit(http.get, f"{place}{part}?wait=60") for part in ("", "/result", "/result.csv")
            ]
            time.sleep(0.3)
            assert http.get("/v1/jobs").is_success  # so they hold no runner
            assert not any(wait.done() for wait in waits)
            job.let_go()
        status, result, table = (wait.result() for wait in waits)
        assert (status.json()["state"], result.json()["draws"]) == ("succeeded", expected_draws(1))
        assert table.text.startswith("label,draw")

        assert http.get("/v1/jobs/unknown/result?wait=60").status_code == 404
        for wrong in ("-1", "nan", "soon", "1e9"):
            assert http.get(f"{place}?wait={wrong}").json()["errors"][0]["pointer"] == "/wait"


def test_a_caller_whose_streams_fill_their_share_can_still_cancel_and_upload(database_url):
    with live_server(workers=0, probe=True, database_url=database_url, limits__concurrent_requests=8) as live:
        http, place = live.client, f"/v1/jobs/{submit(live.client, PROBE)}"
        with ExitStack() as stack:
            streams = [stack.enter_context(http.stream("GET", f"{place}/events")) for _ in range(5)]
            assert [stream.status_code for stream in streams] == [200] * 4 + [503]
            assert http.post("/v1/datasets", content=b"x,y\n1,0\n2,1\n").status_code == 201
            assert http.post(f"{place}/cancel").json()["state"] == "canceled"
            assert b"canceled" in streams[0].read()

        place = f"/v1/jobs/{submit(http, PROBE)}"
        for _ in range(6):  # those who leave give their share back
            with pytest.raises(httpx.ReadTimeout):
                http.get(f"{place}?wait=600", timeout=0.2)


def test_reads_go_on_and_readyz_says_so_while_sqlite_is_locked(tmp_path):
    with live_server(tmp_path, workers=1, probe=True) as live:
        http, job = live.client, submit(live.client, PROBE)
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as holder, ThreadPoolExecutor(20) as pool:
            holder.execute("BEGIN IMMEDIATE")
            for runner in live.runners():
                runner.kill()
            wait_until(lambda: not live.runners())
            refused = [pool.submit(http.get, "/readyz", timeout=10) for _ in range(12)]
            refused.append(pool.submit(http.post, "/v1/evaluations", json=EVALUATION, timeout=10))
            for path in ("/v1/jobs", "/v1/evaluations", "/v1/datasets", f"/v1/jobs/{job}"):
                assert http.get(path).is_success
            assert not refused[-1].done()
            assert {answer.result().status_code for answer in refused} == {503}
        wait_until(lambda: http.get("/readyz").is_success)
        wait_until(lambda: status_of(http, job)["state"] == "succeeded")


@pytest.mark.postgres
def test_a_paused_postgresql_gives_503_and_the_service_recovers(postgres_url):
    with (
        postgres.pausable(postgres_url) as (url, flowing),
        live_server(workers=1, probe=True, database_url=url) as live,
    ):
        http = live.client
        assert http.post("/v1/evaluations", json=EVALUATION).status_code == 201
        flowing.clear()
        assert http.post("/v1/evaluations", json=EVALUATION, timeout=10).status_code == 503
        assert http.get("/readyz", timeout=10).status_code == 503
        flowing.set()
        assert http.post("/v1/evaluations", json=EVALUATION).status_code == 201
        assert run_job(http, PROBE)["draws"] == expected_draws(1)


@pytest.mark.postgres
@pytest.mark.skipif(not postgres.PGBOUNCER, reason="pgbouncer is not installed")
@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_the_service_runs_behind_pgbouncer(postgres_url, mode):
    with (
        postgres.behind_pgbouncer(postgres_url, mode) as url,
        live_server(workers=2, probe=True, database_url=url) as live,
    ):
        for _ in range(8):  # psycopg would prepare a statement at its sixth use
            assert live.client.post("/v1/evaluations", json=EVALUATION).status_code == 201
        assert run_job(live.client, PROBE | {"chunks": 20})["draws"] == expected_draws(20)
        assert "database failed" not in live.log


def test_retries_of_an_evaluation_store_it_once_even_in_a_race_and_after_a_kill(database_url):
    with live_server(workers=0, database_url=database_url) as live:

        def send(_attempt=0, **changes):
            return live.client.post(
                "/v1/evaluations", json=EVALUATION | changes, headers={"Idempotency-Key": "k"}
            )

        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(send, range(6)))
        live.kill()
        live.start()
        [(status, place, _)] = {
            (one.status_code, one.headers["Location"], one.text) for one in (*answers, send())
        }
        assert status == 201 and len(live.client.get("/v1/evaluations").json()["evaluations"]) == 1
        assert send(delta=0.1).json()["errors"][0]["pointer"] == "/Idempotency-Key"
        live.client.delete(place)
        assert send(delta=0.1).status_code == 201
