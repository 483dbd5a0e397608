"""The format, recovery and housekeeping."""

import time

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from stability_bounds.core.errors import Conflict
from stability_bounds.server.jobs import upkeep
from stability_bounds.server.jobs.chunks.checkpoints import Checkpoints
from stability_bounds.server.jobs.chunks.run import MOST_CRASHES, MOST_STARTS, ChunkRun
from stability_bounds.server.jobs.database import UnusableStore
from stability_bounds.server.jobs.recovery import Recovery
from stability_bounds.server.jobs.tables import documents, evaluations, jobs, metadata, submissions
from stability_bounds.server.jobs.upkeep import Upkeep
from tests.support.jobs import EVALUATION, change, status_of, submit

TINY = {"kind": "index-counts", "n": [10], "repeats": 2}


def test_the_migrations_make_the_tables_that_the_code_uses(database_url, make_client):
    database = make_client(database_url=database_url).app.state.jobs.store.backend.database
    ours = {"include_name": lambda name, kind, _parents: kind != "table" or name in metadata.tables}
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []


def test_the_running_total_of_bytes_follows_every_change(database_url, make_client):
    http = make_client(database_url=database_url)
    backend = http.app.state.jobs.store.backend
    first, second = submit(http, TINY), submit(http, TINY)
    for step in (
        lambda: http.post("/v1/evaluations", json=EVALUATION).raise_for_status(),
        ChunkRun(backend, first, 0, "worker").run,
        lambda: http.delete(f"/v1/jobs/{second}"),
        Upkeep(backend, -60).sweep,
    ):
        step()
        with backend.database.transaction() as connection:
            bodies = [documents.c.body, evaluations.c.body, evaluations.c.entry]
            stored = sum(len(body) for column in bodies for body in connection.scalars(sa.select(column)))
            assert connection.scalar(sa.select(submissions.c.stored_bytes)) == stored


def test_a_store_of_a_later_format_is_refused(backend, make_client):
    with backend.database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnusableStore, match="later version"):
        make_client().app.state.jobs.store.backend.database.migrate()


def test_the_csv_is_made_from_the_result_unless_an_earlier_version_stored_it(http, backend):
    ChunkRun(backend, job_id := submit(http, TINY), 0, "worker").run()
    assert http.get(f"/v1/jobs/{job_id}/result.csv").content.startswith(b"n,steps,")
    change(backend, documents.insert().values(job_id=job_id, name="csv", body=b"as,it,was"))
    assert http.get(f"/v1/jobs/{job_id}/result.csv").content == b"as,it,was"


def test_a_result_that_no_model_fits_is_still_served(http, backend):
    ChunkRun(backend, job_id := submit(http, TINY), 0, "worker").run()
    assert http.app.state.jobs.store.outcome("local", job_id).rows[0].n == 10
    change(backend, documents.update().filter_by(name="json").values(body=b'{"old": 1}'))
    assert http.get(f"/v1/jobs/{job_id}/result").json() == {"old": 1}
    with pytest.raises(Conflict, match="Another version"):
        http.app.state.jobs.store.outcome("local", job_id)


@pytest.mark.parametrize(
    ("begun", "stored", "expected"), [([], [], {0, 1}), ([0, 1], [0], {1, 2, 3, 4}), ([0, 2], [0, 2], {1, 3})]
)
def test_a_job_whose_workflows_are_lost_gets_its_unfinished_chunks_again(
    http, backend, begun, stored, expected
):
    checkpoints = Checkpoints(backend, job_id := submit(http, TINY))
    change(backend, jobs.update().values(chunks=5))
    for index in begun:
        checkpoints.begin(index, "worker")
    for index in stored:
        checkpoints.store(index, b"0")
    backend.queue.drop_waiting(job_id)
    for _ in range(2):
        Recovery(backend).enqueue_lost_chunks()
    with backend.database.transaction() as connection:
        waiting = connection.exec_driver_sql(
            "SELECT workflow_uuid FROM workflow_status WHERE status = 'ENQUEUED'"
        )
        assert sorted(int(workflow.split("-")[1]) for workflow in waiting.scalars()) == sorted(expected)


@pytest.mark.parametrize(
    ("crashes", "restarts", "reason"),
    [
        (MOST_CRASHES - 1, MOST_STARTS - MOST_CRASHES, None),
        (MOST_CRASHES, 0, "worker-died"),
        (0, MOST_STARTS, "worker-died"),
    ],
)
def test_a_chunk_that_keeps_killing_its_worker_fails_the_job(http, backend, crashes, restarts, reason):
    checkpoints = Checkpoints(backend, job_id := submit(http, TINY))
    for worker in range(crashes + restarts):
        checkpoints.begin(0, str(worker))
        if worker < crashes:
            Upkeep(backend, None).note_crash(str(worker))
    ChunkRun(backend, job_id, 0, "worker").run()
    status = status_of(http, job_id)
    assert status["finished_at"]
    assert (status["error"] or {}).get("reason") == reason


def test_nothing_is_deleted_without_a_retention_and_no_unfinished_job_with_one(http, backend):
    dataset = http.post("/v1/datasets", content=b"x,y\n1,0\n2,1\n").headers["Location"]
    waiting, recent, old = (submit(http, TINY) for _ in range(3))
    for job_id in (recent, old):
        ChunkRun(backend, job_id, 0, "worker").run()
    change(backend, jobs.update().filter_by(id=old).values(finished_at=time.time() - 7200))
    for retention, kept in ((None, [old, recent, waiting]), (3600, [recent, waiting]), (-60, [waiting])):
        assert http.get(dataset).is_success
        Upkeep(backend, retention).sweep()
        assert [job["id"] for job in http.get("/v1/jobs").json()["jobs"]] == kept
    assert http.get(dataset).status_code == 404


def test_pins_left_by_a_crash_are_swept(http, backend, monkeypatch):
    dataset = http.post("/v1/datasets", content=b"x,y\n1,0\n2,1\n").json()["id"]
    waiting, ended = submit(http, TINY), submit(http, TINY)
    ChunkRun(backend, ended, 0, "worker").run()
    for job_id in (waiting, ended, "unsubmitted"):
        backend.datasets.pin("local", dataset, job_id)
    keeper = Upkeep(backend, None)
    keeper.sweep()
    assert backend.datasets.pinned_jobs() == {waiting, "unsubmitted"}
    monkeypatch.setattr(upkeep, "_UNCLAIMED_PIN_SECONDS", 0)
    keeper.sweep()
    assert backend.datasets.pinned_jobs() == {waiting}
