"""Real processes that are killed, stopped, or cut off from their storage."""

import resource
import socket
from collections import Counter

import psutil
import pytest

from tests.support.jobs import result_of, run_job, status_of, submit
from tests.support.live import Command, is_gone, live_server, wait_until
from tests.support.postgres import outage
from tests.support.probing import HeldJob, expected_draws

pytestmark = pytest.mark.slow


def bounds_answer(http):
    return http.post("/v1/bounds/test-set", json={"n": 100, "errors": 3, "delta": 0.05}).is_success


def test_a_job_survives_every_kind_of_stop_and_repeats_no_finished_chunk(database_url, tmp_path):
    with live_server(workers=1, probe=True, worker_timeout_seconds=1, database_url=database_url) as live:
        job = HeldJob(live.client, tmp_path, chunks=5, held_from=3)
        _, pid = job.wait_for_starts(4)[-1]

        psutil.Process(pid).kill()
        job.wait_for_starts(5)

        family = live.family()
        live.process.kill()
        wait_until(lambda: all(map(is_gone, family)), seconds=10)
        live.start()
        job.wait_for_starts(6)

        waiting = submit(live.client, {"kind": "probe", "seed": 1})
        live.kill()
        live.start()
        job.let_go()

        assert result_of(live.client, job.id)["draws"] == expected_draws(5)
        assert result_of(live.client, waiting)["draws"] == expected_draws(1, seed=1)
        starts = Counter(chunk for chunk, _ in job.events("start"))
        assert [starts[chunk] for chunk in range(3)] == [1, 1, 1]


def test_sigterm_leaves_no_process_and_work_resumes_without_the_timeout(tmp_path):
    with live_server(workers=1, api_processes=2, probe=True, worker_timeout_seconds=3600) as live:
        job = HeldJob(live.client, tmp_path)
        job.wait_for_starts(1)
        family = live.family()
        assert (len(live.children("api")), len(live.children("worker"))) == (2, 1)
        with live.client.stream("GET", f"/v1/jobs/{job.id}/events") as stream:
            live.process.terminate()
            assert b"running" in stream.read()
        assert live.process.wait(20) == 0
        assert all(map(is_gone, family))
        assert '"level":"error"' not in live.log

        live.start()
        _, pid = job.wait_for_starts(2)[-1]
        psutil.Process(pid).kill()  # its successor needs no timeout to know
        job.wait_for_starts(3)
        job.let_go()
        assert result_of(live.client, job.id, seconds=60)["draws"] == expected_draws(1)


def test_a_disk_that_takes_no_writes_refuses_new_jobs_and_loses_none(tmp_path):
    def limit_files(size):
        for process in live.family():
            process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with live_server(workers=1, probe=True) as live:
        job = HeldJob(live.client, tmp_path, chunks=2)
        job.wait_for_starts(1)
        limit_files(100_000)  # the database's log is longer than this, and the probe's journal is not
        job.let_go()
        wait_until(lambda: job.events("finish"))
        refused = live.client.post("/v1/jobs", json={"kind": "probe"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert status_of(live.client, job.id)["state"] == "running"
        assert bounds_answer(live.client)

        limit_files(resource.RLIM_INFINITY)
        assert result_of(live.client, job.id)["draws"] == expected_draws(2)
        assert len(job.events("start")) == 2


@pytest.mark.postgres
def test_separate_workers_share_a_job_through_an_outage_and_without_the_api(postgres_url, tmp_path):
    settings = {"data_dir": tmp_path, "database_url": postgres_url, "probe": True}
    with (
        Command("worker", workers=1, **settings) as first,
        Command("worker", workers=1, **settings) as second,
        live_server(workers=0, **settings) as api,
    ):
        job = HeldJob(api.client, tmp_path, chunks=6)
        assert len({pid for _, pid in job.wait_for_starts(2)}) == 2
        assert (tmp_path / "heartbeats" / socket.gethostname()).exists()

        with outage(postgres_url):
            job.let_go()
            wait_until(lambda: len(job.events("finish")) == 2)
            for refused in (api.client.get("/readyz"), api.client.post("/v1/jobs", json={"kind": "probe"})):
                assert refused.status_code == 503
            assert bounds_answer(api.client)
            assert "stability_bounds_database_up 0.0" in api.client.get("/metrics").text
            api.kill()

        wait_until(lambda: '"succeeded"' in first.log + second.log)
        with outage(postgres_url):
            api.start()
        assert result_of(api.client, job.id)["draws"] == expected_draws(6)
        assert len(job.events("start")) == 6
        assert run_job(api.client, {"kind": "probe"})["draws"] == expected_draws(1)
        password = postgres_url.partition("@")[0].rpartition(":")[2]
        assert f":{password}@" not in api.log + first.log + second.log
