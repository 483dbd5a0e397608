"""One worker, two owners, and a DBOS that fails in the middle of its own steps."""

import httpx
import pytest

from tests.support.jobs import result_of, status_of, submit
from tests.support.live import live_server, wait_until
from tests.support.probing import HeldJob, expected_draws

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def live():
    with live_server(
        workers=1, probe=True, api_keys=f"{'a' * 16},{'b' * 16}", worker_timeout_seconds=2
    ) as live:
        live.client.headers["Authorization"] = f"Bearer {'a' * 16}"
        yield live


@pytest.mark.parametrize("estimate", [0.1, 100], ids=["small", "large"])
def test_no_owner_waits_for_anothers_chunk_or_backlog(live, tmp_path, estimate):
    ada = live.client
    held = HeldJob(ada, tmp_path, estimate=estimate)
    held.wait_for_starts(1)
    backlog = [submit(ada, {"kind": "probe", "estimate": estimate}) for _ in range(10)]
    with httpx.Client(
        base_url=live.url, headers={"Authorization": f"Bearer {'b' * 16}"}, trust_env=False
    ) as bob:
        job_id = submit(bob, {"kind": "probe", "estimate": estimate, "chunks": 3})
        assert result_of(bob, job_id, seconds=30)["draws"] == expected_draws(3)
    assert {status_of(ada, job_id)["state"] for job_id in backlog} == {"queued"}
    held.let_go()
    result_of(ada, backlog[-1])


def test_a_chunk_that_was_claimed_and_never_dispatched_still_runs(live):
    (fault := live.data_dir / "fail-next-dispatch").touch()
    job_id = submit(live.client, {"kind": "probe"})
    wait_until(lambda: not fault.exists())
    assert result_of(live.client, job_id, seconds=30)["draws"] == expected_draws(1)
