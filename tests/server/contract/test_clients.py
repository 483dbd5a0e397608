"""Clients that are generated from the OpenAPI document, driving a live server."""

import importlib
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from stability_bounds.advice.setup import EXAMPLE
from tests.support.jobs import EVALUATION

pytestmark = pytest.mark.slow

TYPESCRIPT_USE = """
import type { components, operations } from "./api";

const request: components["schemas"]["HeldOutErrors"] = { n: 1000, errors: 20, delta: 0.05 };
type Answer = operations["evaluate_test_set"]["responses"][200]["content"]["application/json"];
type Result = operations["get_job_result"]["responses"][200]["content"]["application/json"];

export const isBound = (answer: Answer): boolean => answer.guarantee !== "estimate" && request.n > 0;
export const errorBound = (result: Result) => (result.kind === "certify" ? result.certificate.error_bound : undefined);
// @ts-expect-error: a request is typed, so a missing field does not compile
export const incomplete: typeof request = { n: 1000 };
"""


def run(*command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # the generator calls ruff
    finished = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.fixture
def folder(server, tmp_path):
    (tmp_path / "openapi.json").write_bytes(server.get("/openapi.json").content)
    return tmp_path


def test_a_python_client_generates_without_warnings_and_drives_the_service(server, folder, monkeypatch):
    options = ["--path", "openapi.json", "--output-path", "generated", "--meta", "none", "--fail-on-warning"]
    run("openapi-python-client", "generate", *options, folder=folder)
    monkeypatch.syspath_prepend(folder)
    package, models, types = map(
        importlib.import_module, ["generated", "generated.models", "generated.types"]
    )

    with package.Client(base_url=str(server.base_url), httpx_args={"trust_env": False}) as client:

        def call(operation, *path, **arguments):
            return importlib.import_module(f"generated.api.{operation}").sync(
                *path, client=client, **arguments
            )

        answer = call(
            "baselines_bounds.evaluate_test_set", body=models.HeldOutErrors(n=100, errors=20, delta=0.05)
        )
        assert answer.value == pytest.approx(0.2772002496709138)
        refusal = call(
            "baselines_bounds.evaluate_test_set", body=models.HeldOutErrors(n=10, errors=20, delta=0.05)
        )
        assert (type(refusal), refusal.errors[0].pointer) == (models.Problem, "/errors")
        assert (
            round(call("advice.assess_setup", body=models.Setup.from_dict(EXAMPLE)).best.gap.value, 4)
            == 0.0687
        )

        rows = np.random.default_rng(0).normal(size=(2000, 2))
        table = "a,b,label\n" + "".join(f"{a},{b},{'yes' if a > b else 'no'}\n" for a, b in rows)
        dataset = call("datasets.upload_dataset", body=types.File(io.BytesIO(table.encode())))
        assert dataset.rows == 2000

        request = models.Certify(kind="certify", data=models.TableSource(dataset=dataset.id, target="label"))
        job = call("jobs.submit_job", body=request)
        assert call("jobs.get_job", job.id, wait=120).finished_at
        result = call("jobs.get_job_result", job.id, wait=120)
        assert type(result) is models.CertifyJobResult
        assert 0 < result.certificate.error_bound < 0.1
        assert "error_bound" in call("jobs.get_job_result_as_csv", job.id).splitlines()[0]
        assert b"<svg" in call("jobs.plot_job", job.id).payload.read()

        evaluation = call(
            "evaluations.create_evaluation", body=models.EvaluationRequest.from_dict(EVALUATION)
        )
        assert "<html" in call("evaluations.get_evaluation_report", evaluation.id)

        sweep = models.SweepRequest.from_dict({"inputs": {"errors": 0, "delta": 0.05}, "grid": {"n": [1, 2]}})
        assert call("bounds.sweep_bound", "test-set", body=sweep).values[0] == pytest.approx(0.95)
        assert len(call("bounds.sweep_bound_as_csv", "test-set", body=sweep).splitlines()) == 3
        for form in models.PlotSweepFormat:
            drawn = call("bounds.plot_sweep", "test-set", body=sweep, format_=form)
            assert form.value.encode() in drawn.payload.read(500).lower().replace(b"charts", b"json")


@pytest.mark.node
@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not on PATH")
def test_the_typescript_types_compile(folder):
    (folder / "use.ts").write_text(TYPESCRIPT_USE)
    run(
        "npm",
        "install",
        "--prefix",
        ".",
        "--no-audit",
        "openapi-typescript@7.13.0",
        "typescript@5.9.3",
        folder=folder,
    )
    run("node_modules/.bin/openapi-typescript", "openapi.json", "--output", "api.ts", folder=folder)
    run("node_modules/.bin/tsc", "--strict", "--noEmit", "api.ts", "use.ts", folder=folder)
