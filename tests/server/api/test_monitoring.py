import json

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.jobs import submit
from tests.support.live import live_server, wait_until

JOB = {"kind": "index-counts", "n": [10]}


def metric(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    name = f"stability_bounds_{name}"
    return sum(s.value for s in samples if s.name == name and s.labels.items() >= labels.items())


@pytest.mark.slow
def test_a_real_server_is_ready_and_counts_its_workers(server):
    assert server.get("/healthz").json() == {"status": "ok"}
    wait_until(lambda: server.get("/readyz").json() == {"status": "ok", "workers": 2})


def test_metrics_count_requests_by_route_and_jobs_by_state(make_client):
    http = make_client()
    first, second, _ = (submit(http, JOB) for _ in range(3))
    http.post(f"/v1/jobs/{first}/cancel")
    http.delete(f"/v1/jobs/{second}")
    for name in "ab":
        http.get(f"/v1/jobs/{name}")
    assert metric(http, "requests_total", method="POST", route="/v1/jobs", status="202") == 3
    assert metric(http, "request_seconds_bucket", route="/v1/jobs/{id}", status="404", le="+Inf") == 2
    assert metric(http, "request_seconds_sum", route="/v1/jobs") > 0
    assert metric(http, "queue_depth", state="queued") == 1
    assert metric(http, "job_seconds_count", kind="index-counts", state="canceled") == 2


def test_every_answer_has_a_request_id_and_a_failure_hides_its_text(make_client):
    http = make_client()

    @http.app.post("/broken")
    async def broken():
        raise ValueError("a private cell")

    answers = [http.get("/healthz"), http.get("/missing"), http.post("/broken")]
    assert len({answer.headers["X-Request-ID"] for answer in answers}) == 3
    assert answers[-1].status_code == 500
    assert "private" not in answers[-1].text
    for sent, echoed in (("trace-1", True), ('a "b"', False)):
        assert (
            http.get("/healthz", headers={"X-Request-ID": sent}).headers["X-Request-ID"] == sent
        ) == echoed


@pytest.mark.slow
def test_several_api_processes_share_their_counts_and_log_json_without_secrets():
    key = "a-key-that-is-long-enough"
    with live_server(workers=0, api_processes=2, fresh=True, api_keys=key) as live:
        ids = []

        def both_have_answered():
            headers = {"Authorization": f"Bearer {key}", "Connection": "close"}
            with httpx.Client(headers=headers, verify=False, trust_env=False) as http:
                ids.extend(http.get(f"{live.url}/v1/jobs?k={key}").headers["X-Request-ID"] for _ in range(5))
            return len({request_id.partition("-")[0] for request_id in ids}) == 2

        form = {"Authorization": f"Bearer {key}", "Content-Type": "multipart/form-data; boundary=q"}
        assert live.client.post("/v1/datasets", content=b"--private", headers=form).status_code == 422
        wait_until(both_have_answered)
        wait_until(lambda: metric(live.client, "requests_total", route="/v1/jobs") == len(ids), seconds=20)
        wait_until(lambda: live.log.count('"/v1/jobs"') == len(ids), seconds=20)
        events = [json.loads(line) for line in live.log.splitlines()]
        assert {event["request_id"] for event in events if event.get("route") == "/v1/jobs"} == set(ids)
        assert key not in live.log
        assert {event["level"] for event in events} == {"info"}
