"""Jobs on one real server with two workers."""

import json

import pytest

from tests.support.jobs import result_of, run_in_process, run_job, status_of, submit, wait_for_end
from tests.support.live import live_server, wait_until
from tests.support.probing import HeldJob, expected_draws

TABLE = b"x,y\n1,0\n2,1\n3,0\n"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def live():
    with live_server(workers=2, probe=True) as live:
        yield live


@pytest.fixture
def http(live):
    return live.client


def test_a_job_gives_what_its_kind_computes_in_one_process(http):
    request = {"kind": "index-counts", "n": [10, 20], "repeats": 3, "seed": 4}
    assert run_job(http, request)["rows"] == run_in_process(request).model_dump()["rows"]


def test_workers_warm_up_on_every_kind(live):
    live.wait_for_workers(2)
    assert "warm-up failed" not in live.log


def test_chunks_spread_over_the_workers_and_merge_in_order(http, tmp_path):
    job = HeldJob(http, tmp_path, chunks=13, seed=3)
    assert len({pid for _, pid in job.wait_for_starts(2)}) == 2
    job.let_go()
    assert result_of(http, job.id)["draws"] == expected_draws(13, seed=3)
    assert sorted(chunk for chunk, _ in job.events("start")) == list(range(13))


def test_a_small_job_does_not_wait_for_a_large_one(http, tmp_path):
    large = HeldJob(http, tmp_path, chunks=4)
    large.wait_for_starts(2)
    assert run_job(http, {"kind": "probe"}, seconds=20)["draws"] == expected_draws(1)
    assert status_of(http, large.id)["state"] == "running"
    http.delete(f"/v1/jobs/{large.id}")


def test_a_new_job_goes_ahead_of_the_later_chunks_of_a_long_one(http):
    long = submit(http, {"kind": "probe", "chunks": 1000, "seconds": 0.1})
    wait_until(lambda: status_of(http, long)["progress"] > 0.003)
    run_job(http, {"kind": "probe", "chunks": 3, "estimate": 100})
    assert http.post(f"/v1/jobs/{long}/cancel").json()["progress"] < 0.5


def test_events_follow_the_progress_to_the_end(http):
    job_id = submit(http, {"kind": "probe", "chunks": 2, "seconds": 0.5})
    stream = http.get(f"/v1/jobs/{job_id}/events")
    events = [json.loads(line[5:]) for line in stream.text.splitlines() if line.startswith("data:")]
    progress = [event["progress"] for event in events]
    assert stream.headers["Content-Type"].startswith("text/event-stream")
    assert progress == sorted(progress)
    assert any(0 < event["progress"] < 1 and event["seconds_left"] >= 0 for event in events)
    assert events[-1] == status_of(http, job_id)
    assert events[-1]["state"] == "succeeded"


def test_cancel_stops_the_running_chunks_and_starts_no_more(live, http, tmp_path):
    job = HeldJob(http, tmp_path, chunks=20)
    job.wait_for_starts(2)
    workers = live.children("worker")
    http.post(f"/v1/jobs/{job.id}/cancel")
    wait_until(lambda: len(job.events("leave")) == 2, seconds=20)
    run_job(http, {"kind": "probe", "chunks": 21, "estimate": 100})  # its last chunk is behind all of theirs
    assert (len(job.events("start")), job.events("finish")) == (2, [])
    assert live.children("worker") == workers


@pytest.mark.parametrize(("fault", "pointer"), [("diverge", "/seconds"), ("merge", None)])
def test_a_refusal_in_a_job_fails_it_with_the_reason_and_no_retry(http, tmp_path, fault, pointer):
    job = HeldJob(http, tmp_path, chunks=3, fault=fault, held_from=3)
    status = wait_for_end(http, job.id)
    assert status["state"] == "failed"
    assert (status["error"]["reason"], status["error"]["pointer"]) == ("diverged", pointer)
    assert "overflowed" in http.get(f"/v1/jobs/{job.id}/result").json()["detail"]
    assert [chunk for chunk, _ in job.events("start")].count(1) == 1


@pytest.mark.parametrize("fault", ["bug", "nan"])
def test_a_bug_fails_the_job_and_leaks_no_data(live, http, fault):
    job_id = submit(http, {"kind": "probe", "fault": fault, "label": "a private cell"})
    status = wait_for_end(http, job_id)
    assert status["error"]["reason"] == "internal"
    logged = [json.loads(line) for line in live.log.splitlines() if job_id in line]
    assert "ValueError" in [event.get("exception") for event in logged]
    assert "private" not in live.log + str(status)


def test_text_in_a_csv_result_is_not_a_formula(http):
    result_of(http, job_id := submit(http, {"kind": "probe", "label": "=1+1"}))
    assert http.get(f"/v1/jobs/{job_id}/result?format=csv").text.splitlines()[1].startswith("'=1+1,")


def test_a_dataset_stays_while_its_job_runs(http, tmp_path):
    dataset = http.post("/v1/datasets", content=TABLE + b"4,1\n").json()["id"]
    job = HeldJob(http, tmp_path, dataset=dataset)
    assert http.delete(f"/v1/datasets/{dataset}").status_code == 409
    job.let_go()
    wait_for_end(http, job.id)
    assert http.delete(f"/v1/datasets/{dataset}").status_code == 204
    assert http.post("/v1/jobs", json={"kind": "probe", "dataset": dataset}).status_code == 404


def test_an_earlier_job_on_a_file_counts_after_its_deletion_and_under_another_name(http):
    first, second = (http.post(f"/v1/datasets?name={name}", content=TABLE).json()["id"] for name in "ab")
    earlier = submit(http, {"kind": "probe", "dataset": first})
    assert result_of(http, earlier)["earlier"] == []
    http.delete(f"/v1/jobs/{earlier}")
    assert run_job(http, {"kind": "probe", "dataset": second})["earlier"] == [earlier]


def test_a_canceled_chunk_that_never_checks_is_ended_with_its_worker(live, http, tmp_path):
    job = HeldJob(http, tmp_path, fault="deaf")
    [(_, pid)] = job.wait_for_starts(1)
    http.post(f"/v1/jobs/{job.id}/cancel")
    wait_until(lambda: pid not in [worker.pid for worker in live.children("worker")], seconds=20)
    assert run_job(http, {"kind": "probe"})["draws"] == expected_draws(1)
