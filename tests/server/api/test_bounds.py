import pytest
from pytest import approx

from stability_bounds.catalogue.entries import BOUNDS

GAP = {"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.02}
JSON = {"Content-Type": "application/json"}


def refusal(response, status=422):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    return response.json()


def test_a_bound_says_what_it_bounds(client):
    assert client.post("/v1/bounds/second-moment-gap", json=GAP).json() == {
        "id": "second-moment-gap",
        "value": approx(0.0687339717),
        "guarantee": "high_probability",
        "statement": "With probability at least 95% over the sample, test loss minus training loss is at most 0.06874.",
        "terms": {"bias": 0.02, "deviation": approx(0.0487339717)},
        "details": {},
        "vacuous": False,
        "trivial": 1,
    }


def test_every_example_gives_the_same_answer_by_the_direct_and_by_the_general_handler(client):
    entries = client.get("/v1/bounds").json()["bounds"]
    assert [entry["id"] for entry in entries] == list(BOUNDS)
    for entry in entries:
        path = f"/v1/bounds/{entry['id']}"
        assert client.get(path).json() == entry
        routed = client.post(
            path, json=entry["example"], headers={"Content-Type": "application/json; charset=utf-8"}
        )
        assert routed.status_code == 200
        assert client.post(path, json=entry["example"]).json() == routed.json()


def test_the_catalogue_covers_the_papers_results(client):
    served = {
        entry["source"]["result"]
        for entry in client.get("/v1/bounds").json()["bounds"]
        if "Fan" in entry["source"]["work"]
    }
    numbered = {
        "Theorem": "1 2 3 4 7 8 9 10",
        "Corollary": "6 11 12 13",
        "Lemma": "5 14 15 16 A.1 A.2 A.3 A.4 A.5 B.1 B.2 B.3",
        "Remark": "3 6 8 9 10",
        "Eq": "3.2 3.13",
    }
    assert served == {f"{kind} {number}" for kind, numbers in numbered.items() for number in numbers.split()}


def test_a_list_of_betas_makes_n_optional_and_1e4_is_an_integer(client):
    listed = client.post(
        "/v1/bounds/pointwise-gap", json={"delta": 0.05, "loss_bound": 1, "beta": [0.02] * 10000}
    )
    uniform = client.post(
        "/v1/bounds/pointwise-gap",
        content='{"n": 1e4, "delta": 0.05, "loss_bound": 1, "beta": 0.02}',
        headers=JSON,
    )
    assert listed.json()["value"] == approx(uniform.json()["value"])


@pytest.mark.parametrize(
    ("changes", "pointer"),
    [
        ({"n": 0}, "/n"),
        ({"n": 1.5}, "/n"),
        ({"n": True}, "/n"),
        ({"n": "5"}, "/n"),
        ({"n": None}, "/n"),
        ({"n": 10**400}, "/n"),
        ({"delta": 1}, "/delta"),
        ({"loss_bound": -1}, "/loss_bound"),
        ({"beta_mean": None, "beta": [0.1, -1]}, "/beta/1"),
        ({"beta_mean": None, "beta": [0.1]}, "/beta"),
        ({"beta_mean": None}, "/beta"),
        ({"beta": 0.1}, "/beta"),
        ({"beta_rms": 0.01}, "/beta_mean"),
        ({"detla": 0.1}, "/detla"),
        ({"two_sided": "yes"}, "/two_sided"),
    ],
)
def test_bad_input_names_its_field(client, changes, pointer):
    problem = refusal(client.post("/v1/bounds/second-moment-gap", json=GAP | changes))
    assert [error["pointer"] for error in problem["errors"]] == [pointer]


@pytest.mark.parametrize(
    "body", ['{"delta": NaN}', '{"delta": Infinity}', '{"delta": 1e999}', "{", "", "[]", '{"\\ud800": 1}']
)
def test_a_broken_body_is_a_problem(client, body):
    assert refusal(client.post("/v1/bounds/test-set", content=body, headers=JSON))["errors"]


def test_a_failed_condition_gives_its_numbers(client):
    run = {"counts": [1, 2], "step_size": 3, "lipschitz": 1, "smoothness": 1}
    problem = refusal(client.post("/v1/bounds/sgd-smooth-stability", json=run))
    assert problem["type"].endswith("precondition-failed")
    assert problem["errors"] == [
        {"pointer": "/step_size", "detail": "`step_size` 3 exceeds 2/smoothness = 2"}
    ]


def test_a_limit_is_written_briefly(client):
    problem = refusal(
        client.post("/v1/bounds/second-moment-gap", json=GAP | {"delta": 0, "loss_bound": 1e60})
    )
    assert [error["detail"].rpartition(" ")[2] for error in problem["errors"]] == ["1e-300", "1e+50"]


def test_theorem_2_asks_for_the_rms(client):
    assert refusal(client.post("/v1/bounds/pointwise-gap", json=GAP))["errors"][0]["pointer"] == "/beta_rms"


def test_a_body_without_its_media_type_says_so(client):
    response = client.post(
        "/v1/bounds/test-set", content="{}", headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert "application/json" in refusal(response, 415)["detail"]


@pytest.mark.parametrize(("method", "path"), [("GET", ""), ("POST", ""), ("POST", "/solve")])
def test_an_unknown_id_is_not_found(client, method, path):
    response = client.request(method, f"/v1/bounds/theorem-99{path}", json={"solve_for": "n", "target": 1})
    assert "theorem-99" in refusal(response, 404)["detail"]


def test_the_docs_page_loads_nothing_from_the_network(client):
    page = client.get("/docs").text
    assert "https://" not in page
    assert client.get("/swagger/swagger-ui-bundle.js").status_code == 200


def test_the_catalogue_is_filtered_compressed_and_not_sent_twice(client):
    plain = client.get("/v1/bounds", headers={"Accept-Encoding": "gzip;q=0"})
    packed = client.get("/v1/bounds", headers={"Accept-Encoding": "br, gzip"})
    assert "Content-Encoding" not in plain.headers and packed.content == plain.content
    assert 5 * int(packed.headers["Content-Length"]) < len(plain.content)
    held = {"If-None-Match": packed.headers["ETag"]}
    again = client.get("/v1/bounds", headers=held)
    assert (again.status_code, again.content) == (304, b"")

    gaps = client.get("/v1/bounds?quantity=gap&guarantee=expectation", headers=held).json()["bounds"]
    wanted = [
        one for one in plain.json()["bounds"] if (one["quantity"], one["guarantee"]) == ("gap", "expectation")
    ]
    assert gaps == wanted != []
    assert "log-free-gap" in [one["id"] for one in client.get("/v1/bounds?search=Free+LOG").json()["bounds"]]
    assert client.get("/v1/bounds?search=no-such-word").json() == {"bounds": []}


def test_a_problem_lists_the_fields_that_it_names_and_never_speaks_of_tags(client):
    problem = client.post("/v1/evaluations", json={"data": {}, "model": {"score": "p"}, "label": "y"}).json()
    assert problem["fields"][-2:] == ["dataset", "columns"]
    algorithm = {"algorithm": {"name": "no-such-optimiser"}}
    for path, body in (
        ("/v1/assess", {"n": 10, **algorithm}),
        ("/v1/jobs", {"kind": "no-such-kind"}),
        ("/v1/jobs", {"kind": "replace-one", **algorithm}),
        ("/v1/plan", {"n": 10, **algorithm}),
    ):
        answer = client.post(path, json=body)
        assert answer.status_code == 422 and "Input tag" not in answer.text
