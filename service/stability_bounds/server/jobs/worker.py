"""A worker process: takes chunks from the queues, reports their progress, and stops canceled ones."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa
import structlog
from dbos import DBOS, DBOSPortableJSONSerializer

from stability_bounds.core.version import VERSION
from stability_bounds.server.jobs.backend import Backend
from stability_bounds.server.jobs.chunks.queue import APPLICATION, QUEUES, WORKFLOW
from stability_bounds.server.jobs.chunks.run import OUTAGES, ChunkRun, retrying
from stability_bounds.server.jobs.recovery import Recovery
from stability_bounds.server.jobs.tables import attempts, is_active, jobs
from stability_bounds.server.jobs.upkeep import Upkeep
from stability_bounds.server.settings import Settings

_FIRST_LOOK_SECONDS, _LOOK_SECONDS = 0.004, 0.03
_DEFERENCE_SECONDS = 0.05
_WATCH_SECONDS = 0.2
_SWEEP_SECONDS = 5.0
_OUTAGE_SECONDS = 1.0
_DEAF_SECONDS = 2.0  # a canceled chunk that runs on for this long is ended with its process
_BEATS_PER_TIMEOUT = 5
_STATEMENT_SECONDS = 60  # a large result takes a while to store, and no caller is waiting
_DAY_SECONDS = 86_400
_STARTED = sa.select(sa.func.count()).where(attempts.c.job_id == jobs.c.id).scalar_subquery()
_WAITING = (
    sa.select(jobs.c.lane, jobs.c.owner)
    .where(is_active, jobs.c.version == VERSION)
    .where((jobs.c.state == "queued") | (jobs.c.chunks_done + _STARTED < jobs.c.chunks))
    .distinct()
)

log = structlog.get_logger()


class Worker:
    """A process holds one worker, since DBOS is a singleton, and must exit when `run` returns."""

    def __init__(
        self, worker_id: str, backend: Backend, settings: Settings, stopping: threading.Event
    ) -> None:
        backend.database.answer_seconds = _STATEMENT_SECONDS
        self._id = worker_id
        self._backend = backend
        self._timeout_seconds = settings.worker_timeout_seconds
        self._upkeep = Upkeep(backend, settings.retention_days and settings.retention_days * _DAY_SECONDS)
        self._heartbeat_file = settings.data_dir / "heartbeats" / socket.gethostname()
        self._recovery = Recovery(backend)
        self._runs: dict[ChunkRun, str] = {}  # with the id of its workflow
        self._stopping = stopping
        self._look_seconds = _LOOK_SECONDS

    def run(self, wake_up_line: int, crashed_predecessor: str | None) -> None:
        if crashed_predecessor:
            retrying(lambda: self._upkeep.note_crash(crashed_predecessor))
        retrying(self._beat)
        retrying(self._backend.queue.register)
        self._launch()
        beat_seconds = self._timeout_seconds / _BEATS_PER_TIMEOUT
        self._repeat(self._beat, beat_seconds)
        self._repeat(self._free_claims, min(beat_seconds, 1.0))
        self._repeat(self._recovery.take_over_other_versions, min(beat_seconds, 1.0))
        self._repeat(self._recovery.enqueue_lost_chunks, _SWEEP_SECONDS)
        self._repeat(self._upkeep.sweep, _SWEEP_SECONDS)
        self._repeat(lambda: self._look_for_work(wake_up_line), 0)
        self._repeat(self._watch_runs, _WATCH_SECONDS)
        log.info("worker ready", worker=self._id)
        self._stopping.wait()
        with suppress(*OUTAGES):
            self._upkeep.heartbeat(self._id, 0.0)  # others may take over its chunks at once

    def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": self._id,
                "system_database_url": self._backend.database.engine.url.render_as_string(),
                "system_database_engine": self._backend.database.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.step(name="compute")
        def compute(job_id: str, index: int) -> None:
            run = ChunkRun(self._backend, job_id, index, self._id)
            self._runs[run] = str(DBOS.workflow_id)
            try:
                run.run()
            finally:
                del self._runs[run]
                self._backend.wake_ups.send()

        # Our own counts, which tell a crash from a restart, limit the attempts.
        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def run_chunk(job_id: str, index: int) -> None:
            def checkpointed() -> None:  # a full disk under DBOS's own records must not end the workflow
                with self._backend.database.guarded():
                    compute(job_id, index)

            retrying(checkpointed)

        DBOS.listen_queues(list(QUEUES.values()))
        DBOS.launch()

    def _repeat(self, task: Callable[[], None], seconds: float) -> None:
        def loop() -> None:
            pause = 0.0
            while not self._stopping.wait(pause):
                pause = max(seconds, _OUTAGE_SECONDS)
                try:
                    task()
                    pause = seconds
                except OUTAGES:
                    pass  # already logged
                except Exception:
                    log.exception("task failed", task=task.__name__)

        threading.Thread(target=loop, name=task.__name__, daemon=True).start()

    def _beat(self) -> None:
        self._upkeep.heartbeat(self._id, self._timeout_seconds)
        with suppress(OSError):  # a container's health check reads its age
            self._heartbeat_file.parent.mkdir(exist_ok=True)
            self._heartbeat_file.touch()

    def _free_claims(self) -> None:
        self._recovery.free_claims(self._id, set(self._runs.copy().values()))

    def _look_for_work(self, wake_up_line: int) -> None:
        """One small query stands in for DBOS's polls, which cost several times as much."""
        woken = self._backend.wake_ups.wait(wake_up_line, self._look_seconds)
        # DBOS counts a chunk as running for a moment after its end, so the next looks come soon.
        self._look_seconds = _FIRST_LOOK_SECONDS if woken else min(2 * self._look_seconds, _LOOK_SECONDS)
        runs = self._runs.copy()
        with self._backend.database.transaction() as connection:
            waiting = {(lane, owner) for lane, owner in connection.execute(_WAITING)}
        lanes = {lane for lane, _ in waiting - {run.share for run in runs}}
        if lanes and runs and all(run.share for run in runs):
            time.sleep(_DEFERENCE_SECONDS)  # an idle worker should get there first
        for lane in lanes:
            DBOS.wake_queue(QUEUES[lane])

    def _watch_runs(self) -> None:
        runs = self._runs.copy()
        for run in runs:
            run.watch()
        if runs and all(run.seconds_since_stop > _DEAF_SECONDS for run in runs):
            log.warning("restarting to stop a canceled chunk")
            self._stopping.set()
