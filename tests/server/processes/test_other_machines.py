"""The service where it lacks what Linux and a writable home give it."""

import io

import numpy as np
import pandas as pd
import pytest

from stability_bounds.library.kinds import KINDS
from tests.support.jobs import run_job
from tests.support.live import LiveServer, wait_until

# macOS has no posix_fallocate and refuses RLIMIT_DATA. In a read-only container Numba finds no cache folder.
ABSENCES = """
import os, resource, tempfile

del os.posix_fallocate, os.sched_getaffinity, resource.prlimit
set_limit, temporary_file = resource.setrlimit, tempfile.TemporaryFile

def refusing_limit(which, limits):
    if which in (resource.RLIMIT_DATA, resource.RLIMIT_AS):
        raise ValueError("current limit exceeds maximum limit")
    set_limit(which, limits)

def only_in_the_data_folder(*arguments, dir=None, **options):
    if not str(dir).startswith(os.environ["STABILITY_BOUNDS_DATA_DIR"]):
        raise OSError(30, "Read-only file system")
    return temporary_file(*arguments, dir=dir, **options)

resource.setrlimit, tempfile.TemporaryFile = refusing_limit, only_in_the_data_folder
"""


@pytest.mark.slow
def test_uploads_jobs_and_plots_work_without_linux_calls_or_a_cache_folder(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(ABSENCES)
    server = LiveServer(tmp_path / "data", workers=1, fresh=True)
    server.environment["PYTHONPATH"] = str(tmp_path)
    x = np.random.default_rng(0).normal(size=200)
    table = pd.DataFrame({"x": x, "label": x > 0})
    with server:
        http = server.client
        for write in (table.to_excel, table.to_parquet):
            write(file := io.BytesIO(), index=False)
            dataset = http.post("/v1/datasets", content=file.getvalue()).raise_for_status().json()
            assert dataset["rows"] == 200
        certified = run_job(http, {"kind": "certify", "data": {"dataset": dataset["id"]}})
        assert certified["certificate"]["training_error"] < 0.2
        assert run_job(http, KINDS["replace-one"].example)["rows"]  # with kernels that cannot be cached
        sweep = {"inputs": {"errors": 0, "delta": 0.05}, "grid": {"n": [10, 100]}}
        assert "<svg" in http.post("/v1/bounds/test-set/sweep/plot", json=sweep).text
        wait_until(lambda: (server.data_dir / "jobs.reserve").stat().st_blocks * 512 >= 2**23)
        assert '"level":"error"' not in server.log
