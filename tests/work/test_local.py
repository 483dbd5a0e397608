import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from stability_bounds.work.job import Cost, Job
from stability_bounds.work.local import one_blas_thread, run_locally
from tests.support.live import wait_until


class Chunks(Job):
    """Its chunks finish out of order where there are cores for it."""

    def cost(self, workspace):
        return Cost(5, 0.0)

    def run_chunk(self, index, workspace):
        return sum(range(100_000 * (index == 0))) * 0 + index

    def merge(self, chunks, workspace):
        return list(chunks)


RUNNING, MERGING = set(), threading.Event()


class Endless(Chunks):
    def merge(self, chunks, workspace):
        MERGING.set()
        return list(chunks)

    def run_chunk(self, index, workspace):
        RUNNING.add(index)
        if index == 0:
            MERGING.wait()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            while True:
                workspace.advance(0.5)
        finally:
            RUNNING.remove(index)


def test_chunks_are_merged_in_order():
    assert run_locally(Chunks(), {}) == [0, 1, 2, 3, 4]


def test_ctrl_c_stops_every_chunk():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_locally(Endless(), {})
    finally:
        signal.signal(signal.SIGINT, before)
    wait_until(lambda: not RUNNING, seconds=10)


def test_blas_threads_are_as_they_were_after_callers_that_leave_in_the_order_they_came():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second, before = one_blas_thread(), one_blas_thread(), threads()
    with ThreadPoolExecutor(1) as other:
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert threads() == before
