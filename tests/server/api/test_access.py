import stat

import pytest

from tests.support.jobs import submit

ADA, ADAS_NEXT, BOB = "a" * 16, "c" * 16, "b" * 16
JOB = {"kind": "index-counts", "n": [10]}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "127.0.0.1:9", "Origin": "http://127.0.0.1:9"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "localhost.example.test"}, 403),
        ({"Host": "127.0.0.1.example.test"}, 403),
        ({"Origin": "https://example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
    ],
)
def test_without_keys_only_a_local_host_and_its_own_origin_are_answered(client, headers, status):
    assert client.get("/v1/jobs", headers=headers).status_code == status


@pytest.mark.slow
def test_every_route_on_stored_data_needs_a_key_and_no_other_does(make_client, client):
    http = make_client(api_keys=ADA)
    checked = 0
    for path, operations in client.app.openapi()["paths"].items():
        stored = ("/v1/jobs", "/v1/datasets", "/v1/evaluations", "/v1/certificates/linear-model")
        private = path.startswith(stored) and path != "/v1/evaluations/plan"
        for method in operations:
            for headers in ({}, bearer(BOB)):
                answer = http.request(method, path, headers=headers | {"Host": "example.test"})
                assert (answer.status_code == 401) == private, (method, path)
                assert answer.status_code != 403
                assert BOB not in answer.text
            checked += private
    assert checked >= 11


def test_each_owner_sees_only_its_own(make_client):
    http = make_client(api_keys=f"ada:{ADA}, {BOB}, ada:{ADAS_NEXT}")
    once = {"Idempotency-Key": "same"}
    job = f"/v1/jobs/{submit(http, JOB, headers=bearer(ADA) | once)}"
    dataset = http.post("/v1/datasets", content=b"x,y\n1,0\n2,1\n", headers=bearer(ADA)).headers["Location"]
    http.headers.update(bearer(BOB))
    for path in (job, f"{job}/result", f"{job}/events", dataset):
        assert http.get(path).status_code == 404
    for answer in (http.post(f"{job}/cancel"), http.delete(job), http.delete(dataset)):
        assert answer.status_code == 404
    assert http.get("/v1/jobs").json()["jobs"] == http.get("/v1/datasets").json()["datasets"] == []
    assert submit(http, JOB, headers=once) not in job
    assert http.get(job, headers=bearer(ADAS_NEXT)).json()["state"] == "queued"


def test_on_another_address_a_key_is_made_and_printed_once(make_client, tmp_path, capsys):
    make_client(host="0.0.0.0")
    file = tmp_path / "data" / "api-key"
    key = file.read_text().strip()
    assert capsys.readouterr().out.count(key) == 1
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    restarted = make_client(host="0.0.0.0")
    assert key not in str(capsys.readouterr())
    assert restarted.get("/v1/jobs").status_code == 401
    assert restarted.get("/v1/jobs", headers=bearer(key)).status_code == 200


def test_an_emptied_key_file_does_not_open_the_service(make_client, tmp_path):
    make_client(host="0.0.0.0")
    (tmp_path / "data" / "api-key").write_text("")
    assert make_client(host="0.0.0.0").get("/v1/jobs", headers=bearer("")).status_code == 401


def operations(http):
    paths = http.app.openapi()["paths"]
    return [(method, path, operation) for path in paths for method, operation in paths[path].items()]


@pytest.mark.slow
def test_one_setting_closes_every_v1_route(make_client):
    http = make_client(api_keys=ADA, require_key=True)
    for method, path, operation in operations(http):
        closed = path.startswith("/v1/")
        assert (http.request(method, path).status_code == 401) == closed == ("security" in operation), path
    bound = {"n": 10, "errors": 0, "delta": 0.05}
    assert http.post("/v1/bounds/test-set", json=bound).status_code == 401
    assert http.post("/v1/bounds/test-set", json=bound, headers=bearer(ADA)).status_code == 200


def test_requiring_a_key_without_setting_one_makes_one(make_client, tmp_path):
    http = make_client(require_key=True)
    key = (tmp_path / "data" / "api-key").read_text().strip()
    assert [http.get("/v1/bounds", headers=sent).status_code for sent in ({}, bearer(key))] == [401, 200]


def test_a_read_only_key_sees_its_owners_data_and_changes_nothing(make_client, client):
    http = make_client(api_keys=f"ada:{ADA}", read_only_keys=f"ada:{BOB}")
    job_id = submit(http, JOB, headers=bearer(ADA))
    http.headers.update(bearer(BOB))
    for method, path, operation in operations(client):
        if method != "get":
            answer = http.request(method, path.replace("{id}", job_id))
            assert (answer.status_code == 403) == ("security" in operation), path
    assert http.delete(f"/v1/jobs/{job_id}").json()["type"].endswith("read-only-key")
    assert [(job["id"], job["state"]) for job in http.get("/v1/jobs").json()["jobs"]] == [(job_id, "queued")]
    both = [("Authorization", f"Bearer {BOB}"), ("Authorization", "Bearer other")]
    for headers in (both, both[::-1]):
        assert http.delete(f"/v1/jobs/{job_id}", headers=headers).status_code in (401, 403)


@pytest.mark.parametrize("keys", [None, ADA])
def test_only_listed_origins_may_call_from_a_page(make_client, client, keys):
    http = make_client(api_keys=keys, cors_origins="https://a.test, https://B.test/")
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    for app, origin, allowed in ((http, "b", True), (http, "c", False), (client, "b", False)):
        sent = {"Origin": f"https://{origin}.test"}
        made = app.post("/v1/jobs", json=JOB, headers=sent | bearer(ADA))
        for answer in (app.options("/v1/jobs", headers=sent | asking), made):
            assert answer.headers.get_list("Access-Control-Allow-Origin") == [sent["Origin"]] * allowed
        if allowed:
            assert made.status_code == 202
            assert "Location" in made.headers["Access-Control-Expose-Headers"]


def test_without_keys_not_every_origin_can_be_allowed(make_client):
    assert (
        make_client(cors_origins="*").get("/v1/jobs", headers={"Origin": "https://a.test"}).status_code == 403
    )
