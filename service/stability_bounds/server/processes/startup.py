"""What the service does as it starts."""

import gc
import os
import resource
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from threadpoolctl import threadpool_limits

from stability_bounds.tables.reading.confined import WithoutPandas

_OPEN_FILES = 10_240  # the most that macOS grants


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def allow_many_connections() -> None:
    """A request with a large body holds two files, and the usual limit is 1,024 or less."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else most
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


@contextmanager
def loading() -> Iterator[None]:
    """Prepares what is loaded inside to be shared by forked processes, each with one BLAS thread.

    The garbage collector skips it, now and later: a visit would write to its pages, and so copy them.
    """
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    sys.meta_path.insert(0, WithoutPandas())
    gc.disable()
    try:
        yield
    finally:
        threadpool_limits(1)  # for a library that was loaded earlier
        gc.freeze()
        gc.enable()
