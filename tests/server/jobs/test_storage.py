"""A store that is full, or that takes no writes."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from stability_bounds.server.jobs.upkeep import Upkeep
from stability_bounds.server.processes.wiring import create_app
from stability_bounds.server.settings import Settings
from tests.server.jobs.test_routes import TINY, finish
from tests.support.jobs import EVALUATION, status_of, submit
from tests.support.live import ROOT

CSV = b"x,y\n1,0\n2,1\n"


def test_an_upload_counts_the_stored_jobs_too(make_client):
    http = make_client(limits={"stored_bytes": 5000})
    finish(http, job_id := submit(http, TINY | {"n": list(range(10, 50))}))
    assert len(http.get(f"/v1/jobs/{job_id}/result").content) > 5000
    assert http.post("/v1/datasets", content=CSV).status_code == 507
    http.delete(f"/v1/jobs/{job_id}")
    assert http.post("/v1/datasets", content=CSV).status_code == 201


@pytest.mark.postgres
def test_a_database_that_has_turned_read_only_is_an_outage(postgres_url, make_client):
    """As after a failover, or when a hosted database runs out of disk."""
    http = make_client(database_url=postgres_url)
    job_id = submit(http, TINY)
    engine = http.app.state.jobs.store.backend.database.engine
    sa.event.listen(engine, "begin", lambda opened: opened.exec_driver_sql("SET TRANSACTION READ ONLY"))
    assert http.post("/v1/jobs", json=TINY).status_code == 503
    assert status_of(http, job_id)["state"] == "queued"


@pytest.mark.slow
def test_jobs_can_be_deleted_on_a_full_disk(tmp_path):
    """Runs the function below on a small file system that only its process sees."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=40m tmpfs "$0"'
    if not shutil.which("unshare") or subprocess.run([*private, mount, tmp_path], check=False).returncode:
        pytest.skip("this user may not mount a file system")
    code = "from tests.server.jobs.test_storage import delete_on_a_full_disk as run; run()"
    subprocess.run(
        [*private, f'{mount} && "$1" -c "$2" "$0"', tmp_path, sys.executable, code], cwd=ROOT, check=True
    )


def delete_on_a_full_disk():
    folder = Path(sys.argv[1])
    http = TestClient(create_app(Settings(data_dir=folder)), base_url="http://127.0.0.1")
    finish(http, done := submit(http, TINY))
    queued = submit(http, TINY)
    evaluation = http.post("/v1/evaluations", json=EVALUATION).headers["Location"]
    for path in (f"/v1/jobs/{done}", f"/v1/jobs/{queued}", evaluation):
        (folder / "filler").unlink(missing_ok=True)
        Upkeep(http.app.state.jobs.store.backend, None).sweep()
        with pytest.raises(OSError, match="No space"):
            (folder / "filler").write_bytes(bytes(40 * 2**20))
        assert 507 in (http.post("/v1/jobs", json=TINY).status_code for _ in range(500))
        assert http.delete(path).status_code == 204
        assert http.get(path).status_code == 404


@pytest.mark.postgres
def test_the_urls_own_options_are_kept_beside_ours(postgres_url, make_client):
    def shown(options, *names):
        http = make_client(database_url=f"{postgres_url}?options={quote(options)}")
        with http.app.state.jobs.store.backend.database.transaction() as connection:
            return [connection.scalar(sa.text(f"SHOW {name}")) for name in names]

    ours = "idle_in_transaction_session_timeout"
    assert shown("-c statement_timeout=77s", "statement_timeout", ours) == ["77s", "1min"]
    assert shown(f"-c {ours}=99s", ours) == ["99s"]
