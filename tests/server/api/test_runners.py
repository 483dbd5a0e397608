"""Work that must be stoppable, on a real server whose extra routes misbehave and take no precautions."""

import io
import json
import resource
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import openpyxl
import psutil
import pytest

from stability_bounds.core.limits import MIB
from tests.support.costly import Search
from tests.support.live import is_gone, live_server, wait_until

pytestmark = pytest.mark.slow

BOUND = {"n": 1000, "errors": 20, "delta": 0.05}
ADA, BOB = ({"Authorization": f"Bearer {letter * 16}"} for letter in "ab")


@pytest.fixture(scope="module")
def live():
    limits = {"request_seconds": 1, "request_memory_bytes": 100 * MIB, "concurrent_requests": 40}
    settings = {f"limits__{name}": value for name, value in limits.items()}
    with live_server(workers=0, probe=True, api_keys=f"{'a' * 16},{'b' * 16}", **settings) as live:
        yield live


@contextmanager
def pending(live, path, headers=None, declared_bytes=0):
    """A request whose answer is not read, and whose body is never sent. Its caller leaves at the end."""
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {declared_bytes}"]
    lines += [f"{name}: {value}" for name, value in (headers or {}).items()]
    with socket.create_connection(("127.0.0.1", live.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        yield connection


def noted_in(journal, count=1):
    """The processes in which the misbehaving route has started."""
    wait_until(lambda: journal.exists() and len(journal.read_text().split()) >= count)
    return [psutil.Process(int(pid)) for pid in journal.read_text().split()]


def refusal(answer):
    return answer.status_code, answer.json()["type"].rpartition(":")[2]


@pytest.mark.parametrize(("fault", "limit"), [("spin", "1 seconds"), ("grow", "100 MiB")])
def test_work_past_a_limit_is_refused_by_name_and_its_process_ends(live, tmp_path, fault, limit):
    with ThreadPoolExecutor() as pool:
        options = {"fault": fault, "journal": str(tmp_path / "journal")}
        answer = pool.submit(live.client.post, "/v1/probe/public", params=options)
        [runner] = noted_in(tmp_path / "journal")
    assert refusal(answer.result()) == (422, "limit-exceeded")
    assert f"limit of {limit}" in answer.result().json()["detail"]
    wait_until(lambda: is_gone(runner))


def test_work_and_the_processes_that_it_started_end_when_the_caller_leaves(live, tmp_path):
    with pending(live, f"/v1/probe/private?fault=start&journal={tmp_path}/journal", ADA):
        processes = noted_in(tmp_path / "journal", count=2)
        assert live.client.post("/v1/bounds/test-set", json=BOUND).is_success
    wait_until(lambda: all(map(is_gone, processes)), seconds=20)


def test_a_crash_is_an_answer_and_a_bug_leaks_nothing(live):
    assert refusal(live.client.post("/v1/probe/public?fault=crash")) == (503, "unavailable")
    failed = live.client.post("/v1/probe/public?fault=bug")
    assert refusal(failed) == (500, "internal")
    [logged] = (json.loads(line) for line in live.log.splitlines() if '"request failed"' in line)
    assert (logged["request_id"], logged["exception"]) == (failed.headers["X-Request-ID"], "ValueError")
    assert "private cell" not in failed.text + live.log


def test_a_runner_that_died_while_idle_fails_no_request(live):
    live.client.get("/v1/datasets", headers=ADA)
    for runner in (runners := live.runners()):
        runner.kill()
    wait_until(lambda: not any(runner.is_running() for runner in runners))
    assert live.client.get("/v1/datasets", headers=ADA).is_success


def test_an_attempt_whose_cost_was_misjudged_moves_to_a_runner(live):
    assert refusal(live.client.post("/v1/probe/misjudged", json={})) == (422, "limit-exceeded")


def test_a_flood_of_slow_work_leaves_room_for_other_routes_and_other_callers(live, tmp_path):
    path = f"/v1/probe/private?fault=wait&journal={tmp_path}/journal"
    with ExitStack() as stack:
        for _ in range(15):
            stack.enter_context(pending(live, path, ADA))
        noted_in(tmp_path / "journal", count=3)
        assert live.client.get("/v1/datasets", headers=ADA).is_success
        assert live.client.post("/v1/probe/private", headers=BOB).is_success
        runners = noted_in(tmp_path / "journal")
        assert len(runners) == 3
    wait_until(lambda: all(map(is_gone, runners)))


def test_one_keys_stalled_uploads_take_only_its_own_share(live):
    def upload(key):
        return live.client.post("/v1/datasets", content=b"x,y\n1,0\n2,1\n", headers=key).status_code

    with ExitStack() as stack:
        stalled = [stack.enter_context(pending(live, "/v1/datasets", ADA, 1000)) for _ in range(40)]
        wait_until(lambda: len(select.select(stalled, [], [], 0)[0]) >= 20, seconds=20)  # these were refused
        assert upload(ADA) == 503
        assert upload(BOB) == 201
        assert live.client.get("/v1/jobs", headers=ADA).is_success
        assert live.client.post("/v1/bounds/test-set", json=BOUND, headers=ADA).is_success
    wait_until(lambda: upload(ADA) == 201)


@pytest.mark.parametrize("size", [0, 2**16, 2**16 + 1, 3 * MIB + 1])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_of_any_size_goes_to_a_runner_and_back_unchanged(live, size, chunked):
    body = (bytes(range(251)) * (size // 251 + 1))[:size]
    content = (body[start : start + 50_000] for start in range(0, size, 50_000)) if chunked else body
    assert live.client.post("/v1/probe/echo", content=content, headers=ADA).content == body


def test_shutdown_stops_work_with_an_answer_and_a_killed_api_leaves_no_runner(tmp_path):
    with live_server(workers=0, probe=True, shutdown_seconds=0) as live:
        with pending(live, f"/v1/probe/public?fault=wait&journal={tmp_path}/first"):
            [runner] = noted_in(tmp_path / "first")
            live.children("api")[0].kill()
            wait_until(lambda: is_gone(runner), seconds=20)
        with pending(live, f"/v1/probe/public?fault=spin&journal={tmp_path}/second") as connection:
            noted_in(tmp_path / "second")
            family = live.family()
            live.process.terminate()
            assert connection.recv(100).startswith(b"HTTP/1.1 503")
        assert live.process.wait(20) == 0
        assert all(map(is_gone, family))


def test_the_costliest_requests_that_a_search_finds_are_answered_or_refused(client):
    with live_server(workers=0, limits__request_seconds=0.2) as live:
        search = Search(live.client, client.app.openapi(), seed=0)
        for start in search.starts[::12]:
            search.climb(start, steps=10)
        assert [trial for trial in search.trials if trial.status not in (200, 422)] == []
        assert sum(trial.status == 200 for trial in search.trials) > 50
        assert len(live.children("api")) == live.log.count("process started") == 1


def test_a_small_request_does_not_wait_behind_its_callers_large_ones_on_the_same_route(live, tmp_path):
    large, small = (
        live.client.post("/v1/datasets", content=b"x,y\n" + b"1,0\n2,1\n" * rows, headers=ADA).json()["id"]
        for rows in (50_000, 50)
    )
    path = f"/v1/probe/private?fault=wait&journal={tmp_path}/journal"
    for body in (json.dumps({"data": {"dataset": large}}), json.dumps([0] * 100_000)):
        (tmp_path / "journal").write_text("")
        with ExitStack() as stack:
            for _ in range(6):
                stack.enter_context(pending(live, path, ADA, len(body))).sendall(body.encode())
            runners = noted_in(tmp_path / "journal", count=3)
            assert live.client.post(
                "/v1/probe/private", json={"data": {"dataset": small}}, headers=ADA
            ).is_success
        wait_until(lambda runners=runners: all(map(is_gone, runners)))


def test_one_allocation_past_the_limit_is_refused_by_the_system(live):
    answer = live.client.post("/v1/probe/public?fault=reserve")
    assert refusal(answer) == (422, "limit-exceeded") and "more memory" in answer.json()["detail"]


def test_all_runners_together_keep_to_their_memory(tmp_path):
    with (
        live_server(workers=0, probe=True, runner_memory_bytes=150 * MIB) as live,
        ThreadPoolExecutor() as pool,
    ):
        assert "limit of 150 MiB" in live.client.post("/v1/probe/private?fault=grow").json()["detail"]
        with pending(live, f"/v1/probe/private?fault=wait&journal={tmp_path}/small") as small:
            answers = [pool.submit(live.client.post, "/v1/probe/private?fault=hold") for _ in range(2)]
            assert sorted(answer.result().status_code for answer in answers) == [200, 503]
            assert not select.select([small], [], [], 0)[0]


def test_answers_that_nobody_reads_are_capped_and_others_are_still_answered(live):
    path = f"/v1/probe/large?size={50 * MIB}"
    with ExitStack() as stack:
        statuses = [stack.enter_context(pending(live, path, ADA)).recv(12)[-3:] for _ in range(5)]
        assert statuses == [b"200"] * 3 + [b"503"] * 2
        assert live.client.get("/v1/jobs", headers=ADA).is_success
        assert len(live.client.post(path, headers=BOB).content) == 50 * MIB
    wait_until(lambda: live.client.post(path, headers=ADA).is_success)


def test_a_large_answer_on_a_full_disk_is_507_and_an_upload_cut_by_a_shutdown_503():
    with live_server(workers=0, shutdown_seconds=1) as live:
        live.process.rlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        grid = {"n": {"start": 100, "stop": 1e6, "count": 50_000}}
        sweep = {"inputs": {"delta": 0.05, "loss_bound": 1, "beta_mean": 0.002}, "grid": grid}
        assert refusal(live.client.post("/v1/bounds/second-moment-gap/sweep", json=sweep)) == (
            507,
            "storage-full",
        )
        with pending(live, "/v1/datasets", declared_bytes=1000) as upload:
            upload.sendall(b"x,y\n1,")
            live.client.get("/v1/jobs")
            live.process.terminate()
            assert upload.recv(100).startswith(b"HTTP/1.1 503")
        assert live.process.wait(20) == 0 and '"status":500' not in live.log


def test_a_runner_reads_a_workbook_itself_with_the_librarys_refusals():
    def workbook(*cells):
        book, file = openpyxl.Workbook(), io.BytesIO()
        for cell in ("A1", "A2", "A3", *cells):
            book.active[cell] = 1
        book.save(file)
        return file.getvalue()

    with live_server(workers=0, limits__decompressed_bytes=8 * MIB) as live:
        http = live.client
        assert http.post("/v1/datasets", content=workbook()).status_code == 201
        [runner] = live.runners()
        assert any("fastexcel" in part.path for part in runner.memory_maps())
        for corner in ("XFD1048576", "CZ900000"):
            answer = http.post("/v1/datasets", content=workbook(corner))
            assert refusal(answer) == (413, "too-large") and "stray cell" in answer.text
        assert "damaged" in http.post("/v1/datasets?format=xlsx", content=workbook()[:-300]).text
        assert http.post("/v1/datasets", content=workbook("B2")).status_code == 201
        assert all(line.startswith("{") for line in live.log.splitlines())
