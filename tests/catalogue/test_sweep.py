import csv
import io

import numpy as np
import pytest
from pytest import approx

GAP = {"loss_bound": 1, "beta_mean": 0.02}
RUN = {"n": 100, "steps": 50, "lipschitz": 1, "smoothness": 1}


def sweep(client, bound_id, inputs, grid, query=""):
    return client.post(f"/v1/bounds/{bound_id}/sweep{query}", json={"inputs": inputs, "grid": grid})


def test_values_are_flat_and_row_major_across_blocks(client):
    grid = {"delta": [0.05, 0.01], "n": {"start": 100, "stop": 1e6, "count": 40000, "scale": "log"}}
    found = sweep(client, "second-moment-gap", GAP, grid).json()
    n, delta = np.geomspace(100, 1e6, 40000).round(), np.array([[0.05], [0.01]])
    assert found["shape"] == [2, 40000]
    assert found["axes"] == {"delta": [0.05, 0.01], "n": n.tolist()}
    assert np.allclose(
        found["values"], (0.02 + np.sqrt((0.02**2 + 1 / n) * (1 - delta) / delta) / 2).ravel(), rtol=1e-13
    )


@pytest.mark.parametrize("run", [RUN, RUN | {"seed": 1}], ids=["at once", "one by one"])
def test_a_point_that_fails_a_condition_is_null_and_says_why(client, run):
    found = sweep(client, "model-stability-convex", run, {"step_size": [1, 3, 4], "lipschitz": [1, 2]}).json()
    assert found["values"] == [1, 2, None, None, None, None]
    assert found["refusals"] == [
        {"pointer": "/grid/step_size", "detail": "`step_size` 3 exceeds 2/smoothness = 2", "count": 4}
    ]


def test_csv_has_a_row_for_each_point(client):
    response = sweep(
        client, "model-stability-convex", RUN, {"step_size": [0.5, 3], "n": [100, 200]}, "?format=csv"
    )
    assert response.headers["content-type"].startswith("text/csv")
    assert list(csv.reader(io.StringIO(response.text))) == [
        ["step_size", "n", "value"],
        ["0.5", "100", "0.5"],
        ["0.5", "200", "0.25"],
        ["3", "100", ""],
        ["3", "200", ""],
    ]


def test_a_dotted_name_reaches_into_a_schedule(client):
    found = sweep(
        client, "model-stability-convex", RUN | {"step_size": {"power": 1}}, {"step_size.scale": [1, 2]}
    ).json()
    harmonic = sum(1 / t for t in range(1, 51))
    assert found["values"] == approx([harmonic / 50, harmonic / 25])


@pytest.mark.parametrize(
    ("bound_id", "inputs", "grid", "kind", "pointer"),
    [
        ("second-moment-gap", GAP, {"n": [10], "delta": [0.1, 1]}, "invalid-input", "/grid/delta"),
        ("second-moment-gap", GAP, {"n": [1, 2.5, 3], "delta": [0.1]}, "invalid-input", "/grid/n"),
        ("second-moment-gap", GAP, {"n": [10]}, "invalid-input", "/inputs/delta"),
        ("second-moment-gap", GAP, {"two_sided": [1]}, "invalid-input", "/grid/two_sided"),
        (
            "second-moment-gap",
            GAP,
            {"n": {"start": 0, "stop": 9, "scale": "log"}},
            "invalid-input",
            "/grid/n",
        ),
        ("second-moment-gap", GAP, {"n": {"start": 1, "stop": 9, "count": 1e12}}, "limit-exceeded", "/grid"),
        (
            "model-stability-convex",
            RUN | {"step_size": 3},
            {"n": [10]},
            "precondition-failed",
            "/inputs/step_size",
        ),
        ("on-average-stability", RUN | {"step_size": 1}, {"steps": [10, 1e9]}, "limit-exceeded", "/inputs"),
        ("on-average-stability", RUN | {"step_size": 1}, {"steps": [1e7] * 30}, "limit-exceeded", "/inputs"),
        ("step-size-recipe", {}, {"n": [10]}, "precondition-failed", "/grid/n"),
    ],
)
def test_refusals_point_into_the_request(client, bound_id, inputs, grid, kind, pointer):
    problem = sweep(client, bound_id, inputs, grid).json()
    assert (problem["status"], problem["type"].rpartition(":")[2], problem["errors"][0]["pointer"]) == (
        422,
        kind,
        pointer,
    )


def test_an_input_follows_another(client):
    body = {
        "inputs": {"lipschitz": 1, "smoothness": 1},
        "grid": {"n": [100, 400]},
        "follow": {"steps": {"input": "n"}, "step_size": {"input": "n", "power": -0.5}},
    }
    path = "/v1/bounds/model-stability-convex/sweep"
    found = client.post(path, json=body).json()
    assert found["followers"] == {"steps": [100, 400], "step_size": [0.1, 0.05]}
    assert found["values"] == approx([0.2, 0.1])  # 2 G eta T/n
    assert client.post(f"{path}?format=csv", json=body).text.splitlines()[:2] == [
        "n,steps,step_size,value",
        "100,100,0.1,0.2",
    ]


@pytest.mark.parametrize(
    ("follow", "pointer"),
    [
        ({"n": {"input": "n"}}, "/follow/n"),
        ({"delta": {"input": "steps"}}, "/follow/delta/input"),
        ({"delta": {"input": "n"}}, "/follow/delta"),
        ({"beta_mean": {"input": "n", "power": 1e300}}, "/follow/beta_mean"),
    ],
)
def test_a_follower_that_cannot_be_is_refused(client, follow, pointer):
    body = {"inputs": GAP | {"delta": 0.1}, "grid": {"n": [10, 20]}, "follow": follow}
    problem = client.post("/v1/bounds/second-moment-gap/sweep", json=body).json()
    assert (problem["status"], problem["errors"][0]["pointer"]) == (422, pointer)
