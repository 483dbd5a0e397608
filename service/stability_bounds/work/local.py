"""Runs a job for a Python caller, on all cores, with no queue and no database."""

import sys
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

from stability_bounds.core.progress import progress_bar
from stability_bounds.tables.table import Table
from stability_bounds.work.job import Cost, Job, OutcomeT

_REDRAW_SECONDS = 0.1
WORTH_PROCESSES_SECONDS = 4.0  # of one core. They take over a second to start, and joblib then keeps them.

_seconds_with_gil = 0.0  # of all jobs so far


class _OneBlasThread:
    """The limit is the whole process's, so the first caller sets it and the last to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limits = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            # A later caller may have loaded another BLAS, so each limits what it finds, undone in reverse order.
            pools = _blas_pools(len(sys.modules))
            if any(pool["num_threads"] > 1 for pool in pools.info()):
                _in_own_thread(lambda: self._limits.enter_context(pools.limit(limits=1)))
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    _in_own_thread(self._limits.close)


@lru_cache(1)
def _blas_pools(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and only an import can bring another library."""
    return ThreadpoolController().select(user_api="blas")


def _in_own_thread(change: Callable[[], object]) -> None:
    """While the thread that set a limit lives, threadpoolctl ignores every other thread's attempt to undo it."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(change).result()


one_blas_thread = _OneBlasThread().held


class _Abandoned(BaseException):
    """Ends a chunk whose caller has stopped waiting. No handler in a kind of job can swallow it."""


@dataclass
class _Workspace:
    tables: Mapping[str, Table]
    abandoned: threading.Event = field(default_factory=threading.Event)
    fraction: float = 0.0

    def table(self, dataset_id: str) -> Table:
        return self.tables[dataset_id]

    def earlier_jobs(self, kind: str, dataset_id: str) -> Sequence[str]:
        return ()

    def advance(self, fraction: float) -> None:
        if self.abandoned.is_set():
            raise _Abandoned
        self.fraction = fraction


def run_locally(job: Job[OutcomeT], tables: Mapping[str, Table]) -> OutcomeT:
    """One BLAS thread for each chunk, as in a worker, gives the worker's numbers to the last digit."""
    workspace = _Workspace(tables)
    cost = job.cost(workspace)
    run = _in_processes if _needs_processes(cost) else _in_threads
    job.warm_up()  # first, since the limit on threads reaches only the libraries that are loaded
    with one_blas_thread(), closing(run(job, cost.chunks, tables)) as chunks:
        return job.merge(chunks, workspace)


def _needs_processes(cost: Cost) -> bool:
    """Work that holds the GIL moves to processes once it has added up to more than starting them costs."""
    global _seconds_with_gil
    if not cost.holds_gil or min(cost.chunks, cpu_count()) == 1:
        return False
    _seconds_with_gil += cost.core_seconds
    return _seconds_with_gil >= WORTH_PROCESSES_SECONDS


def _in_threads(job: Job[Any], count: int, tables: Mapping[str, Table]) -> Generator[Any]:
    """Gives the chunks in index order. Each is let go once it is merged."""
    abandoned = threading.Event()
    workspaces = [_Workspace(tables, abandoned) for _ in range(count)]
    with ThreadPoolExecutor(cpu_count()) as pool, progress_bar(count) as bar:
        try:
            futures = {
                index: pool.submit(job.run_chunk, index, space) for index, space in enumerate(workspaces)
            }
            for index, workspace in enumerate(workspaces):
                future = futures.pop(index)
                while not wait([future], _REDRAW_SECONDS).done:
                    bar.update(sum(space.fraction for space in workspaces) - bar.n)
                workspace.fraction = 1.0
                yield future.result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def _in_processes(job: Job[Any], count: int, tables: Mapping[str, Table]) -> Generator[Any]:
    parallel = Parallel(cpu_count(), backend="loky", batch_size=1, return_as="generator")
    tasks = (delayed(_run_chunk)(job, index, tables) for index in range(count))
    with closing(parallel(tasks)) as chunks, progress_bar(count) as bar:
        for chunk in chunks:
            bar.update()
            yield chunk


def _run_chunk(job: Job[Any], index: int, tables: Mapping[str, Table]) -> Any:
    job.warm_up()
    with one_blas_thread():
        return job.run_chunk(index, _Workspace(tables))
