"""Runs the refits through joblib, on whichever back end the caller has chosen."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import islice
from pickle import PicklingError
from typing import Any

from joblib import Parallel, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from stability_bounds.core.errors import InputError
from stability_bounds.work.local import one_blas_thread

_ROUND = 16  # refits for each worker


def chosen_workers(n_jobs: int | None) -> int | None:
    """What the caller asked for, here or in `joblib.parallel_config`. None if they left it open."""
    backend, configured = get_active_backend()
    is_default = type(backend).__name__ == "LokyBackend"
    return n_jobs or configured or (None if is_default else -1)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """As in a worker, since threads slow small fits down. OpenMP's limit is the calling thread's own."""
    with one_blas_thread(), ThreadpoolController().select(user_api="openmp").limit(limits=1):
        yield


def in_order(tasks: Iterator[Any], n_jobs: int) -> Generator[Any]:
    """The tasks' results as they arrive. Closing the generator cancels the rest."""
    try:
        if get_active_backend()[0].supports_return_generator:
            yield from Parallel(n_jobs, return_as="generator")(tasks)
            return
        with Parallel(n_jobs) as parallel:  # Ray's back end gives results only when a whole call ends
            while some := list(islice(tasks, _ROUND * effective_n_jobs(n_jobs))):
                yield from parallel(some)
    except PicklingError as error:
        raise InputError(
            "the learner or the data cannot be pickled, and so cannot reach other processes: pass `n_jobs=1`",
            "/learner",
        ) from error
