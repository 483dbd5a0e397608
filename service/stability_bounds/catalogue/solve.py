"""Any bound solved for one input."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from stability_bounds.bounds.answer import Answer, evaluate
from stability_bounds.bounds.declaration import Bound
from stability_bounds.catalogue.inputs import blaming_inputs, completed, numeric_input
from stability_bounds.catalogue.search import Domain, Miss, Reach, reach
from stability_bounds.catalogue.surface import Surface
from stability_bounds.core.errors import InputError, PreconditionFailed, UnreachableTarget
from stability_bounds.core.limits import LISTED_STEPS
from stability_bounds.core.model import Floats, Fraction, Model, NonNegative, Real
from stability_bounds.core.rounding import whole_count
from stability_bounds.results import Result

_WIDTH, _LOOPING_WIDTH = 126, 1


class SolveRequest(Model):
    inputs: dict[str, Any] = Field(default_factory=dict)
    """The bound's other inputs."""
    solve_for: str
    """A numeric input. `step_size.scale` reaches into a schedule."""
    target: NonNegative
    """The most that the bound may be."""
    prefer: Literal["lowest", "highest"] | None = None
    """Which end of the values that meet the target. The default is the lowest, unless that is simply the
    least that the input can be, as for the steps of a bound that grows with them. For n it is the lowest."""
    error_rate: Fraction | None = None
    """In solving for n, in place of the input `errors`: the share of errors stays at this, and not their count."""

    def varied(self, value: Real) -> dict[str, Real]:
        """The inputs that change with the one that is solved for."""
        if self.error_rate is None:
            return {self.solve_for: value}
        return {"n": value, "errors": whole_count(self.error_rate * value)}


class Solution(Result):
    """The value of one input at which a result meets a target."""

    id: str
    solve_for: str
    solution: int | float
    value: float
    """The bound at the solution. It never exceeds the target."""
    limited_by: Literal["target", "condition", "range"]
    """What the next value would break: the target, a condition of the result, or the input's own range."""
    lowest: int | float
    highest: int | float
    """The two ends of the values that meet the target. A stepped bound may miss it in between."""
    answer: Answer
    statement: str
    """The solution, and what was held fixed."""
    notes: list[str]

    def sentence(self) -> str:
        return f"{self.statement} {self.answer.statement}"

    def cited(self) -> list[str]:
        return [self.id]


def _along(surface: Surface, request: SolveRequest, domain: Domain) -> Reach | Miss:
    def curve(points: Floats) -> Floats:
        return surface.at(request.varied(points))

    name, target, hint = request.solve_for, request.target, request.inputs.get(request.solve_for)
    hints = [hint] if isinstance(hint, float | int) and domain.low <= hint <= domain.high else []
    curve(np.array([domain.low]))  # shows whether the surface takes arrays
    if not surface.loops:
        return reach(curve, domain, target, _WIDTH, hints)
    if name.endswith("steps"):
        domain = replace(domain, high=surface.skips_above)
    return reach(curve, domain, target, _LOOPING_WIDTH, hints)


def solve(bound: type[Bound], request: SolveRequest) -> Solution:
    name, target = request.solve_for, request.target
    field = numeric_input(bound, name, "/solve_for")
    if request.error_rate is not None and (name != "n" or "errors" not in bound.model_fields):
        raise InputError(
            "`error_rate` is for solving for n, with a result that takes `errors`", "/error_rate"
        )
    domain = Domain(field.minimum, field.maximum, field.is_whole)
    with blaming_inputs({name: "/solve_for"}):
        surface = Surface.of(
            completed(bound, request.inputs, request.varied(domain.low)), skips_above=LISTED_STEPS
        )
        found = _along(surface, request, domain)
        if isinstance(found, Miss) and np.isnan(found.value):
            refusal = max(surface.refusals, key=lambda refusal: refusal.count)
            raise PreconditionFailed(f"no {name} meets the conditions: {refusal.detail}", refusal.pointer)
    if isinstance(found, Miss):
        detail = (
            f"no {name} brings the bound to {target:g}: its least is {found.value:.6g}, at {found.at:.6g}"
        )
        raise UnreachableTarget(detail, "/target", best_value=found.value, best_at=found.at)

    highest = request.prefer == "highest" or (
        request.prefer is None and name != "n" and found.lowest == domain.low
    )
    solution, inwards = (found.highest, -1) if highest else (found.lowest, 1)
    limited_by: Any = "condition" if found.stops_at_condition[highest] else "target"
    if solution in (domain.low, domain.high) or (surface.loops and solution == LISTED_STEPS):
        limited_by = "range"
    number = int if domain.whole else float
    for doublings in range(40):  # one point can round otherwise than an array, in the last digit
        answer = evaluate(completed(bound, request.inputs, request.varied(solution)))
        if answer.value is not None and answer.value <= target:
            return Solution(
                id=bound.id,
                solve_for=name,
                solution=number(solution),
                value=answer.value,
                limited_by=limited_by,
                lowest=number(found.lowest if highest else solution),
                highest=number(solution if highest else found.highest),
                answer=answer,
                statement=f"{name} = {number(solution)} meets the target, with {_held(request)}.",
                notes=_on_the_rate(bound, request, solution),
            )
        nudge = 2**doublings * (1 if domain.whole else solution * 1e-14)
        solution = min(max(solution + inwards * nudge, found.lowest), found.highest)
    detail = f"the bound comes to {target:g} only within rounding"
    raise UnreachableTarget(detail, "/target", best_value=answer.value or target, best_at=solution)


def _held(request: SolveRequest) -> str:
    if request.error_rate is not None:
        return f"the error rate held at {request.error_rate:g}"
    if request.solve_for == "n" and "errors" in request.inputs:
        return f"the count of errors held at {request.inputs['errors']:g}"
    return "every other input held fixed"


def _on_the_rate(bound: type[Bound], request: SolveRequest, n: float) -> list[str]:
    """More rows usually bring more errors, so a fixed count of them promises too much."""
    errors, rows = request.inputs.get("errors"), request.inputs.get("n")
    if request.solve_for != "n" or request.error_rate is not None or not errors:
        return []
    note = (
        f"{errors:g} errors are {errors / n:.3g} of that many rows. If the model keeps its share of errors as the "
        "rows grow, give that share as `error_rate`."
    )
    if not isinstance(rows, int | float) or not errors <= rows:
        return [note]
    try:
        outcome = (
            f"n = {solve(bound, request.model_copy(update={'error_rate': errors / rows})).solution} meets"
        )
    except UnreachableTarget:
        outcome = "no n meets"
    return [f"{note} At the present {errors / rows:.3g}, {outcome} the target."]
