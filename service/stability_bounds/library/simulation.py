"""Experiments on stability."""

from collections.abc import Mapping
from typing import Any

from stability_bounds.core.errors import InputError
from stability_bounds.library.jobs import run_job
from stability_bounds.library.keywords import public
from stability_bounds.library.kinds import KINDS
from stability_bounds.tables.source import TableLike


@public
def simulate(
    table: TableLike | None = None, /, *, kind: str, reading: Mapping[str, Any] | None = None, **request: Any
) -> Any:
    """Runs an experiment on all cores, and gives the result of the same job.

    With a `table`, it trains on that table's rows, and `data` holds the rest, such as `{"target": "y"}`.
    """
    simulations = [name for name in KINDS if name != "certify"]
    if kind not in simulations:
        raise InputError(f"kind: {str(kind)[:80]!r} is not one of {', '.join(simulations)}", "/kind")
    return run_job(kind, request, table, reading)
