"""The library gives what HTTP gives."""

import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from pytest import approx

import stability_bounds as sb
from tests.support.jobs import result_of, submit

GAP = {"n": 10_000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.02}
SETUP = {
    "n": 10_000,
    "loss": {"convex": True, "lipschitz": 1, "smoothness": 1, "loss_bound": 1},
    "algorithm": {"name": "sgd", "steps": 10_000, "step_size": 0.01},
}
PLAN = {
    "n": 10_000,
    "loss": {"name": "logistic", "feature_norm": 1},
    "algorithm": {"name": "sgd"},
    "comparator": {"distance": 3},
}
GRID = {"grid": {"n": [100, 400]}, "follow": {"beta_mean": {"input": "n", "scale": 2, "power": -1}}}
CURVES = {"vary": "n", "values": [1000, 10_000]}
SOLVE = {"solve_for": "n", "target": 0.01}
ZERO_ERRORS = {"errors": 0, "delta": 0.05}

CALLS = {
    "/v1/bounds/second-moment-gap": (GAP, lambda: sb.bound("second-moment-gap", **GAP)),
    "/v1/bounds/second-moment-gap/sweep": (
        {"inputs": GAP} | GRID,
        lambda: sb.sweep("second-moment-gap", **GRID, **GAP),
    ),
    "/v1/bounds/test-set/solve": (
        {"inputs": ZERO_ERRORS} | SOLVE,
        lambda: sb.solve("test-set", **SOLVE, **ZERO_ERRORS),
    ),
    "/v1/assess": (SETUP, lambda: sb.assess(**SETUP)),
    "/v1/assess/curves": ({"setup": SETUP} | CURVES, lambda: sb.curves(**CURVES, **SETUP)),
    "/v1/plan": (PLAN, lambda: sb.plan(**PLAN)),
}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    income = rng.normal(size=300).round(3)
    repaid = np.where(income + rng.normal(size=300) > 0, "yes", "no")
    return pd.DataFrame({"repaid": repaid, "income": income, "job": rng.choice(["a", "b"], 300)})


@pytest.mark.parametrize("path", CALLS)
def test_the_same_request_gives_the_same_answer_which_prints_and_tabulates(client, path):
    body, call = CALLS[path]
    found = call()
    assert json.loads(found.model_dump_json(exclude_none=True)) == {
        name: value for name, value in client.post(path, json=body).json().items() if value is not None
    }
    assert found.sentence().endswith(".") and found._repr_html_().count("<tr>") > 1
    assert pickle.loads(pickle.dumps(found)) == found


def test_arrays_and_numpys_scalars_are_taken():
    listed = sb.bound("second-moment-gap", delta=0.05, loss_bound=1, beta=[0.25, 0.0, 0.5]).value
    for beta in (
        np.array([0.25, 0, 0.5], np.float32),
        pd.Series([0.25, 0, 0.5]),
        pl.Series([0.25, 0.0, 0.5]),
    ):
        assert (
            sb.bound("second-moment-gap", delta=np.float64(0.05), loss_bound=np.int8(1), beta=beta).value
            == listed
        )
    swept = sb.sweep("test-set", grid={"n": np.array([10, 20]), "errors": range(1)}, delta=0.05)
    assert swept.values == approx([1 - 0.05 ** (1 / 10), 1 - 0.05 ** (1 / 20)])


@pytest.mark.parametrize(
    ("bound_id", "inputs"),
    [("test-set", {"n": 0, "dleta": 1}), ("test-set", {"n": 1, "errors": 2, "delta": 0.1}), ("no-such", {})],
)
def test_bad_input_raises_a_value_error_with_https_message(client, bound_id, inputs):
    with pytest.raises(ValueError) as raised:
        sb.bound(bound_id, **inputs)
    assert isinstance(raised.value, sb.InputError)
    assert str(raised.value) == client.post(f"/v1/bounds/{bound_id}", json=inputs).json()["detail"]


def test_one_bound_loads_none_of_the_heavy_libraries():
    script = (
        "import sys, stability_bounds as sb; sb.bound('test-set', n=9, errors=1, delta=0.1);"
        "print(*{'fastapi', 'dbos', 'sqlalchemy', 'numba', 'matplotlib', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_every_public_name_resolves():
    assert all(callable(getattr(sb, name)) and getattr(sb, name).__doc__ for name in sb.__all__)


def test_every_entry_gives_balanced_bibtex():
    for entry in sb.list_bounds():
        assert re.match(r"@\w+\{\w+,\n", entry.bibtex) and entry.bibtex.count("{") == entry.bibtex.count("}")
    assert "101632" in sb.entry("pointwise-gap").bibtex


def test_a_simulation_gives_the_numbers_of_its_job(server):
    request = {
        "kind": "replace-one",
        "data": {"synthetic": {"n": 200, "features": 5}},
        "algorithm": {"name": "sgd", "steps": 400, "step_size": 0.1},
    }
    found = sb.simulate(**request)
    assert found.model_dump(mode="json", by_alias=True) == result_of(server, submit(server, request))
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_certificate_is_that_of_its_job_from_any_kind_of_table(server, frame, tmp_path):
    frame.to_csv(path := tmp_path / "loans.csv", index=False)
    dataset = server.post("/v1/datasets", content=path.read_bytes()).json()["id"]
    job = submit(server, {"kind": "certify", "data": {"dataset": dataset, "target": "repaid"}})
    served = result_of(server, job)
    for table in (path, str(path), frame, pl.from_pandas(frame), pa.table(frame), frame.to_dict("list")):
        found = sb.certify(table, target="repaid")
        assert found.certificate.model_dump(mode="json") == served["certificate"]
    assert served["certificate"]["statement"] in str(found)
    scored = server.post(f"/v1/jobs/{job}/predictions", json={"dataset": dataset}).json()["predictions"]
    assert (
        sb.predict(found.model, frame).predictions == sb.predict(served["model"], path).predictions == scored
    )


def test_a_printed_certificate_shows_its_warnings():
    noise = {"x": np.random.default_rng(0).normal(size=300), "rare": np.arange(300) % 10 == 0}
    assert "does not beat always predicting" in str(sb.certify(noise, target="rare"))


def test_a_simulation_takes_a_table(frame):
    request = {"kind": "replace-one", "algorithm": {"name": "sgd", "steps": 50, "step_size": 0.1}}
    assert len(sb.simulate(frame, data={"target": "repaid", "n": 100}, **request).rows) == 100
    with pytest.raises(sb.InputError, match="pass the table itself"):
        sb.simulate(data={"dataset": "ID"}, **request)


def test_a_result_draws_on_given_axes_and_saves_a_pdf_of_a_chosen_size(tmp_path):
    swept = sb.sweep("second-moment-gap", **GRID, **GAP)
    assert swept.values == approx([2 / n + (19 * (4 / n**2 + 1 / n)) ** 0.5 / 2 for n in (100, 400)])
    left, right = Figure().subplots(1, 2)
    assert swept.plot(ax=left) is left and not right.lines
    assert left.lines[0].get_ydata() == approx(
        swept.values
    ) and "beta_mean = 2/n" in left.get_title().replace("\n", " ")
    sb.curves(**CURVES, **SETUP).save_figure(tmp_path / "figure.pdf", size=(3.5, 3), chart=0)
    assert re.search(rb"/MediaBox \[ 0 0 252 216 \]", (tmp_path / "figure.pdf").read_bytes())
    with pytest.raises(sb.InputError, match=r"\.pdf, \.svg or \.png"):
        swept.save_figure(tmp_path / "figure.doc")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/assess/curves/plot?chart=0&", {"setup": SETUP} | CURVES),
        ("/v1/bounds/second-moment-gap/sweep/plot?", {"inputs": GAP} | GRID),
    ],
)
def test_the_same_figures_are_served(client, path, body):
    response = client.post(f"{path}format=pdf&width=7&height=3", json=body)
    assert (
        response.headers["content-type"] == "application/pdf"
        and b"/MediaBox [ 0 0 504 216 ]" in response.content
    )
    assert client.post(f"{path}width=7", json=body).status_code == 422


def test_slips_that_only_python_allows_name_their_remedy():
    from sklearn.linear_model import LogisticRegression

    with pytest.raises(sb.InputError, match=r"an instance, LogisticRegression\(\)"):
        sb.assess(estimator=LogisticRegression, n=100)
    with pytest.raises(sb.InputError, match=r"reading=\{'drop'"):
        sb.evaluate({"ok": [1, 0], "v": [b"\xff", b"a"]}, model={"value": "v", "range": [0, 1]})


def test_a_matrix_without_columns_is_refused():
    with pytest.raises(sb.InputError, match="the matrix 'X' has no columns"):
        sb.certify(np.empty((50, 0)), np.arange(50) % 2)


def test_certify_loads_no_simulation_and_its_result_still_pickles():
    script = (
        "import pickle, sys, numpy as np, stability_bounds as sb;"
        "found = sb.certify(np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2);"
        "assert not {'stability_bounds.simulation', 'numba'} & set(sys.modules);"
        "assert pickle.loads(pickle.dumps(found)) == found"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
