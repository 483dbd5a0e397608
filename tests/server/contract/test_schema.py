import json
import re
from collections import Counter

import pytest

from tests.support.fuzzing import fuzz
from tests.support.live import live_server


@pytest.fixture(scope="module")
def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [operation for methods in paths.values() for operation in methods.values()]


def test_every_operation_is_named_tagged_and_has_typed_errors(operations):
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        assert re.fullmatch("[a-z]+(_[a-z]+)+", operation["operationId"])
        assert operation["tags"] and operation["description"]
        assert operation["responses"]["422"]["content"] == {
            "application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}
        }


def test_every_body_and_every_required_parameter_has_an_example(client, operations):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]

    def has_example(part):
        schema = part["schema"]
        named = schemas.get(schema.get("$ref", "").rpartition("/")[2], {})
        return any("examples" in place or "example" in place for place in (part, schema, named))

    for operation in operations:
        required = [parameter for parameter in operation.get("parameters", []) if parameter["required"]]
        bodies = operation.get("requestBody", {}).get("content", {}).values()
        assert all(map(has_example, required)) and (not bodies or any(map(has_example, bodies))), operation[
            "operationId"
        ]


@pytest.mark.slow
def test_generated_requests_get_no_server_error_and_no_answer_outside_the_schema():
    with live_server(workers=0) as server:
        server.client.get(
            "/openapi.json", timeout=120
        )  # on a busy machine, writing it outlasts the fuzzer's wait
        finished = fuzz(server.url, "--seed", "0", "--max-examples", "5", "--phases", "examples,fuzzing")
    assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr
    assert int(re.search(r"(\d+) generated", finished.stdout)[1]) > 500


def test_every_v1_route_refuses_an_unknown_query_parameter_and_no_declared_one(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items() if path.startswith("/v1/") else ():
            declared = [one["name"] for one in operation.get("parameters", []) if one["in"] == "query"]
            answer = client.request(method, path, params=dict.fromkeys([*declared, "colour"], ""))
            assert (answer.status_code, answer.json()["errors"][0]["pointer"]) == (422, "/colour"), path


def test_only_a_query_parameter_that_is_a_list_may_be_repeated(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            for one in (one for one in operation.get("parameters", []) if one["in"] == "query"):
                answer = client.request(method, path, params=[(one["name"], "")] * 2 + [("colour", "")])
                is_list = '"array"' in json.dumps(one["schema"])
                assert answer.json()["errors"][0]["pointer"] == f"/{'colour' if is_list else one['name']}"


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/jobs", "GET, HEAD, POST"),
        ("/v1/jobs/1", "DELETE, GET, HEAD"),
        ("/v1/bounds/test-set", "GET, HEAD, POST"),
    ],
)
def test_a_wrong_method_is_told_all_the_right_ones(client, path, allowed):
    answer = client.put(path)
    assert (answer.status_code, answer.headers["Allow"], answer.json()["status"]) == (405, allowed, 405)


def test_every_tag_is_described_and_none_holds_most_operations(client, operations):
    described = {tag["name"] for tag in client.get("/openapi.json").json()["tags"] if tag["description"]}
    counts = Counter(tag for operation in operations for tag in operation["tags"])
    assert set(counts) == described and max(counts.values()) < len(operations) / 3
