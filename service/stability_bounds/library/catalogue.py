"""One result of the catalogue: its entry, its value, a sweep of it, or the input that meets a target."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from stability_bounds.bounds.answer import Answer, evaluate
from stability_bounds.catalogue import entries
from stability_bounds.catalogue import solve as solving
from stability_bounds.catalogue import sweep as sweeping
from stability_bounds.catalogue.sweep.several import Sweeps, sweep_several
from stability_bounds.library.keywords import public, request_of


@public
def entry(id: str, /) -> entries.Entry:
    """A result's statement, assumptions, inputs, example and BibTeX."""
    return entries.entry(id)


def list_bounds() -> list[entries.Entry]:
    """The entry of every result."""
    return [entries.entry(id) for id in entries.BOUNDS]


@public
def bound(id: str, /, **inputs: Any) -> Answer:
    """Evaluates one result, as in `bound("test-set", n=1000, errors=20, delta=0.05)`.

    `list_bounds()` gives the ids, and `entry(id).inputs` the keywords of each.
    """
    return evaluate(request_of(entries.find(id), inputs))


@overload
def sweep(id: str, /, *, grid: Mapping[str, Any], **inputs: Any) -> sweeping.Sweep: ...
@overload
def sweep(id: list[str] | tuple[str, ...], /, *, grid: Mapping[str, Any], **inputs: Any) -> Sweeps: ...
@public
def sweep(
    id: str | Sequence[str],
    /,
    *,
    grid: Mapping[str, Any],
    follow: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    **more_inputs: Any,
) -> sweeping.Sweep | Sweeps:
    """Evaluates a result at every combination of the values in `grid`. The other keywords are its inputs.

    `follow={"beta": {"input": "n", "power": -1}}` sets beta = 1/n at each point. A list of ids gives one table
    and one figure of them all, and each result takes those of the inputs that it has.
    """
    fields = {"grid": grid, "follow": follow or {}, "inputs": {**(inputs or {}), **more_inputs}}
    request = request_of(sweeping.SweepRequest, fields)
    if isinstance(id, str):
        return sweeping.Sweep.of(sweeping.sweep(entries.find(id), request))
    return sweep_several(id, request)


@public
def solve(
    id: str,
    /,
    *,
    solve_for: str,
    target: float,
    prefer: Literal["lowest", "highest"] | None = None,
    error_rate: float | None = None,
    inputs: Mapping[str, Any] | None = None,
    **more_inputs: Any,
) -> solving.Solution:
    """Finds the value of one input at which a result just meets `target`. The other inputs are held fixed.

    In solving for `n`, an `error_rate` in place of `errors` holds the share of errors fixed, and not their count.
    """
    given = {**(inputs or {}), **more_inputs}
    fields = {
        "solve_for": solve_for,
        "target": target,
        "prefer": prefer,
        "error_rate": error_rate,
        "inputs": given,
    }
    return solving.solve(entries.find(id), request_of(solving.SolveRequest, fields))
