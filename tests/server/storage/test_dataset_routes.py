import errno
import gzip
import hashlib
import os
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stability_bounds.server.storage import datasets as store_module

URL = "/v1/datasets"
CSV = b"x,label\r\n1.5,a\r\n?,b\r\n2.5,a\r\n"


@pytest.fixture
def client(client_with):
    return client_with()


def test_upload_list_inspect_delete(client, files):
    created = client.post(URL, params={"name": "first"}, content=CSV)
    dataset = created.json()
    assert (created.status_code, dataset["rows"]) == (201, 3)
    assert dataset["preview"] == [[1.5, "a"], [None, "b"], [2.5, "a"]]
    columns = [(column["name"], column["type"], column["missing"]) for column in dataset["columns"]]
    assert columns == [("x", "number", 1), ("label", "category", 0)]
    assert dataset["columns"][1]["labels"] == [{"label": "a", "count": 2}, {"label": "b", "count": 1}]
    assert client.get(location := created.headers["location"]).json() == dataset
    client.post(URL, params={"name": "second"}, content=CSV)
    listed = client.get(URL, params={"offset": 1}).json()
    assert (listed["total"], [entry["name"] for entry in listed["datasets"]]) == (2, ["first"])
    assert client.delete(location).status_code == 204
    assert client.get(location).status_code == client.delete(location).status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        {"content": CSV},
        {"content": CSV, "headers": {"content-type": "application/x-www-form-urlencoded"}},
        {"content": CSV, "headers": {"content-type": "application/json"}},
        {"content": [CSV[:5], CSV[5:]]},
        {"files": {"file": ("../t.xlsx", CSV)}},
    ],
)
def test_every_form_of_body_gives_the_same_file(client, body):
    assert client.post(URL, **body).json()["sha256"] == hashlib.sha256(CSV).hexdigest()


def test_a_long_multipart_file_arrives_whole(client):
    content = CSV + b"1.5,--\r\n" * 400_000
    assert client.post(URL, files={"file": content}).json()["sha256"] == hashlib.sha256(content).hexdigest()


def test_options_come_from_the_query(client):
    dataset = client.post(
        f"{URL}?header=false&skip_rows=1&missing=a&missing=b&category=0", content=CSV
    ).json()
    assert dataset["preview"] == [["1.5", None], ["?", None], ["2.5", None]]


FORM = {"content-type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n'


@pytest.mark.parametrize(
    "request_parts",
    [
        {},
        {"content": CSV, "params": {"path": "t.csv"}},
        {"content": CSV, "params": {"skip_rows": -1}},
        {"files": {"file": CSV}, "data": {"header": "false"}},
        {"content": CSV, "headers": FORM},
        {"content": PART + CSV, "headers": FORM},
        {"content": CSV, "headers": {"content-type": "multipart/form-data"}},
    ],
)
def test_a_bad_request_is_a_problem_and_leaves_nothing(client, files, request_parts):
    answer = client.post(URL, **request_parts)
    assert (answer.status_code, answer.headers["content-type"], files()) == (
        422,
        "application/problem+json",
        [],
    )


@pytest.mark.parametrize(
    "body", [{"content": CSV}, {"content": [CSV[:20], CSV[20:]]}, {"files": {"file": CSV}}]
)
def test_the_limit_on_upload_size(client_with, files, body):
    assert (client_with(upload_bytes=len(CSV) - 1).post(URL, **body).status_code, files()) == (413, [])


def test_an_upload_is_not_held_to_the_limit_on_json_bodies(client_with):
    assert client_with(body_bytes=10, upload_bytes=len(CSV)).post(URL, content=CSV).status_code == 201


def test_each_key_sees_only_its_own(client_with, files):
    client = client_with(api_keys=f"{'a' * 16},{'b' * 16}")
    assert (client.post(URL, content=CSV).status_code, files()) == (401, [])
    ann, bob = ({"authorization": f"Bearer {letter * 16}"} for letter in "ab")
    location = client.post(URL, content=CSV, headers=ann).headers["location"]
    assert client.get(URL, headers=bob).json()["total"] == 0
    assert (
        client.get(location, headers=bob).status_code
        == client.delete(location, headers=bob).status_code
        == 404
    )
    assert client.get(location, headers=ann).status_code == 200


def test_a_pinned_dataset_gives_409(client):
    dataset_id = client.post(URL, content=CSV).json()["id"]
    client.app.state.jobs.store.backend.datasets.pin("local", dataset_id, "job")
    assert client.delete(f"{URL}/{dataset_id}").status_code == 409


ROWS = b"1,2\n" * 100_000


@pytest.mark.parametrize(
    "content", [ROWS * 5, gzip.compress(ROWS * 5), ROWS], ids=["receiving", "decompressing", "storing"]
)
def test_a_write_that_fails_gives_507_and_leaves_nothing(client, files, content):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, before[1]))
    try:
        answer = client.post(URL, content=content)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (answer.status_code, files()) == (507, [])
    assert client.post(URL, content=content).status_code == 201


def test_a_disk_found_full_only_at_sync_gives_507(client, files, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert (client.post(URL, content=CSV).status_code, files()) == (507, [])


@pytest.mark.slow
def test_others_are_answered_while_a_file_is_read(client, monkeypatch):
    reading, may_finish, read_file = threading.Event(), threading.Event(), store_module.read_file

    def held(*arguments):
        reading.set()
        assert may_finish.wait(10)
        return read_file(*arguments)

    monkeypatch.setattr(store_module, "read_file", held)
    with client, ThreadPoolExecutor() as pool:  # one event loop for both requests
        upload = pool.submit(client.post, URL, content=CSV)
        assert reading.wait(10)
        assert client.get(URL).json()["total"] == 0
        may_finish.set()
        assert upload.result().status_code == 201


@pytest.mark.slow
def test_a_caller_who_hangs_up_stores_nothing(server):
    before = server.get(URL).json()["total"]
    with socket.create_connection((server.base_url.host, server.base_url.port)) as connection:
        connection.sendall(
            b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n" + CSV
        )
    assert server.post(URL, params={"name": "whole"}, content=CSV).status_code == 201
    assert server.get(URL).json()["total"] == before + 1


def test_a_stated_length_past_the_limit_is_refused_before_the_body(server):
    with socket.create_connection((server.base_url.host, server.base_url.port), timeout=10) as connection:
        connection.sendall(
            b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000000\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.slow
def test_openapi_offers_both_bodies(client):
    body = client.app.openapi()["paths"][URL]["post"]["requestBody"]["content"]
    assert body["application/octet-stream"]["schema"]["format"] == "binary"
    assert body["multipart/form-data"]["schema"]["properties"]["file"]["format"] == "binary"
