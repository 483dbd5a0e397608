"""Runs the refits through joblib, on whichever back end the caller has chosen."""

from collections.abc import Generator, Iterator
from itertools import islice
from pickle import PicklingError
from typing import Any

from joblib import Parallel, effective_n_jobs
from joblib.parallel import get_active_backend

from stability_bounds.core.errors import InputError

_ROUND = 16  # refits for each worker


def chosen_workers(n_jobs: int | None) -> int | None:
    """What the caller asked for, here or in `joblib.parallel_config`. None if they left it open."""
    backend, configured = get_active_backend()
    is_default = type(backend).__name__ == "LokyBackend"
    return n_jobs or configured or (None if is_default else -1)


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
