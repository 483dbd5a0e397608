"""Loads each kind's libraries and kernels by starting its example, so that a first job is quick."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from service.core.table import Column, Table
from service.jobs.kinds import KINDS
from service.jobs.workspace import Stopped

_ROWS = 200
_SECONDS = 0.1


class _Rehearsal:
    """A workspace with one made-up table, which stops a job soon after it has made some progress."""

    def __init__(self) -> None:
        self._deadline = math.inf

    def table(self, dataset_id: str) -> Table:
        features = np.random.default_rng(0).normal(size=(3, _ROWS))
        cells = [*features, (features.sum(axis=0) > 0).astype(np.float64)]
        return Table(
            "", _ROWS, [Column(str(index), "number", numbers) for index, numbers in enumerate(cells)]
        )

    def earlier_jobs(self, kind: str, dataset_id: str) -> Sequence[str]:
        return ()

    def advance(self, fraction: float) -> None:
        if time.thread_time() > self._deadline:
            raise Stopped
        if fraction > 0:
            self._deadline = min(self._deadline, time.thread_time() + _SECONDS)


def warm_up() -> None:
    for job_type in KINDS.values():
        with suppress(Stopped):
            job_type.model_validate(job_type.example).run_chunk(0, _Rehearsal())
