"""The readers that need a cap on their memory: a few kilobytes of xlsx or Parquet can ask for terabytes.

That takes only a cell in a sheet's far corner, or one long text that every row repeats. Their libraries also abort
the process on some damaged files. So the library runs them in a child process. A runner of the service is capped
and watched already, and runs them itself.

Each reader is a module whose `read(content, request)` gives a table and a dict of what it found. It gives
an empty table where the shape that it found is past the limits.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Exit statuses.
OUT_OF_MEMORY = 3
UNREADABLE = 4


class WithoutPandas:
    """An import hook. Arrow imports pandas wherever it is installed, which takes longer than reading most files."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def set_cap(name: str, cap: int) -> int | None:
    """Lowers one of the system's limits, and gives the one before. Windows has none, and macOS refuses some."""
    with suppress(ImportError, AttributeError, ValueError, OSError):
        import resource

        before, hard = resource.getrlimit(kind := getattr(resource, name))
        resource.setrlimit(kind, (cap if before == resource.RLIM_INFINITY else min(cap, before), hard))
        return before
    return None


@contextmanager
def memory_capped(more_bytes: int) -> Iterator[None]:
    """Has the system refuse this process more than that much further memory, on Linux."""
    import resource

    import psutil

    held = getattr(psutil.Process().memory_info(), "data", None)
    before = None if held is None else set_cap("RLIMIT_DATA", held + more_bytes)
    try:
        yield
    finally:
        if before is not None:
            resource.setrlimit(resource.RLIMIT_DATA, (before, resource.getrlimit(resource.RLIMIT_DATA)[1]))
