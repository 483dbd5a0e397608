"""Every bound of a set-up along one of its inputs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field

from stability_bounds.advice.answer import Best
from stability_bounds.advice.chain import Chain
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.inputs.algorithms import MEASURED
from stability_bounds.advice.levels import levels_of
from stability_bounds.advice.setup import EXAMPLE, Setup
from stability_bounds.advice.variables import DOMAINS, domain_of, variables_of
from stability_bounds.bounds.claims import Guarantee
from stability_bounds.catalogue.entries import legend_label
from stability_bounds.catalogue.sweep import Values, axis_of, length
from stability_bounds.core.chart import Axis, Chart, Series, scale_for
from stability_bounds.core.errors import InputError, LimitExceeded, PreconditionFailed, blaming
from stability_bounds.core.limits import CURVE_POINTS, GRID_STEPS, QUICK_STEPS
from stability_bounds.core.model import Cell, Model
from stability_bounds.results import PlottedResult

_RESULTS_THAT_LIST_STEPS = 5
_MOST_LINES = 6


class CurvesRequest(Model):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "setup": EXAMPLE,
                    "vary": "n",
                    "values": {"start": 100, "stop": 1e6, "count": 9, "scale": "log"},
                }
            ]
        }
    )

    setup: Setup
    vary: Annotated[str, Field(json_schema_extra={"enum": list(DOMAINS)})]
    """A dotted path to a number that the set-up gives: one of its assessment's `variables`."""
    values: Values
    quantity: Annotated[str, Field(json_schema_extra={"enum": list(Best.model_fields)})] | None = None
    """Only this quantity's curves, with the set-up's own bound marked among them."""


class Curve(Model):
    id: str
    quantity: str
    guarantee: Guarantee
    """A curve that follows from a measured stability is an `estimate`."""
    values: list[float | None]
    """Null where the result does not apply."""
    trivial: list[float | None]
    """What holds without any theorem."""
    untrained: list[float | None]
    """The untrained model's level. A value at or above the lesser of the two is vacuous."""


class Curves(PlottedResult):
    """Every bound of a set-up along one of its inputs."""

    vary: str
    axis: list[float]
    curves: list[Curve]
    marked: list[float] | None = None
    """With `quantity`: the set-up's own input, and its least bound."""

    def sentence(self) -> str:
        ends = f"from {min(self.axis):g} to {max(self.axis):g}"
        return f"{len(self.curves)} bounds at {len(self.axis)} values of {self.vary}, {ends}."

    def records(self) -> list[dict[str, Cell]]:
        """The least bound on each quantity, at each value."""
        least = {
            quantity: _least(curve.values for curve in group) for quantity, group in self._grouped().items()
        }
        columns: dict[str, Sequence[Cell]] = {self.vary: self.axis, **least}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def shown_records(self) -> list[dict[str, Cell]]:
        return self.records()

    def cited(self) -> list[str]:
        return [curve.id for curve in self.curves]

    def charts(self) -> list[Chart]:
        """One for each quantity, with its lowest curves."""
        if not self.curves:
            raise PreconditionFailed("no result bounds this set-up, so there is nothing to draw", "/setup")
        return [self._chart(quantity, group) for quantity, group in self._grouped().items()]

    def _grouped(self) -> dict[str, list[Curve]]:
        groups: dict[str, list[Curve]] = {}
        for curve in sorted(self.curves, key=lambda curve: list(Best.model_fields).index(curve.quantity)):
            prefix = "estimated_" if curve.guarantee is Guarantee.ESTIMATE else ""
            groups.setdefault(prefix + curve.quantity, []).append(curve)
        return groups

    def _chart(self, quantity: str, group: list[Curve]) -> Chart:
        best = np.array(_least(curve.values for curve in group), dtype=float)

        def nearest_to_best(curve: Curve) -> float:
            return float(np.nanmin(np.array(curve.values, dtype=float) - best))

        shown = sorted(group, key=nearest_to_best)[:_MOST_LINES]
        series = [Series(label=legend_label(curve.id), x=self.axis, y=curve.values) for curve in shown]
        levels = _least(level for curve in group for level in (curve.trivial, curve.untrained))
        is_level = len(set(levels)) == 1
        if not is_level:
            series.append(Series(label="Vacuous from here", x=self.axis, y=levels, style="dashed"))
        if self.marked is not None:
            series.append(Series(label="Your set-up", x=[self.marked[0]], y=[self.marked[1]], style="points"))
        name = quantity.replace("_", " ")
        return Chart(
            title=f"Not guarantees: the {name}" if name.startswith("estimated") else f"Bounds on the {name}",
            x=Axis(label=self.vary, scale=scale_for(self.axis)),
            y=Axis(label=name.capitalize(), scale=scale_for([y for line in series for y in line.y])),
            series=series,
            vacuous_above=levels[0] if is_level else None,
        )


def _least(lines: Iterable[list[float | None]]) -> list[float | None]:
    points = zip(*lines, strict=True)
    return [min((value for value in point if value is not None), default=None) for point in points]


def curves(request: CurvesRequest) -> Curves:
    setup, path, variables = request.setup, request.vary, variables_of(request.setup)
    if path not in variables:
        raise InputError(f"this set-up can vary {', '.join(variables)}", "/vary")
    if setup.algorithm is not None and path.startswith(("algorithm.step", "algorithm.epochs")):
        unmeasured = setup.algorithm.model_copy(update=dict.fromkeys(MEASURED))  # these belong to one run
        setup = setup.model_copy(update={"algorithm": unmeasured})
    if (count := length(request.values)) > CURVE_POINTS:
        raise LimitExceeded(f"there are {count} values, and the limit is {CURVE_POINTS}", "/values")
    domain = domain_of(path, variables[path])
    axis = axis_of(request.values, domain.whole, "/values")
    high = np.nextafter(1, 0) if path == "delta" else domain.high
    if not ((axis >= domain.low) & (axis <= high)).all():
        raise InputError(f"{path} must lie between {domain.low:g} and {high:g}", "/values")

    found: dict[tuple[str, str], Curve] = {}
    with np.errstate(all="ignore"), blaming("/setup"):
        own = facts_of(request.setup)  # refuses a set-up that contradicts itself
        points: dict[int, Facts] = {}
        for place, value in enumerate(axis):
            with suppress(PreconditionFailed):  # such as a batch that is larger than this n
                points[place] = facts_of(setup, {path: value})
                _require_few_steps(points.values())
        for place, facts in points.items():
            _add_point(found, Chain(facts), place, count)
        least = Chain(own).least(request.quantity) if request.quantity else np.nan
    wanted = [curve for curve in found.values() if request.quantity in (None, curve.quantity)]
    marked = None if np.isnan(least) else [variables[path], float(least)]
    return Curves(vary=path, axis=axis.tolist(), curves=wanted, marked=marked)


def _add_point(found: dict[tuple[str, str], Curve], chain: Chain, place: int, count: int) -> None:
    for applied in chain.applied:
        if applied.quantity in Best.model_fields:
            bound, key, gaps = applied.bound, (applied.bound.id, applied.quantity), [None] * count
            if key not in found:
                found[key] = Curve(
                    id=bound.id,
                    quantity=applied.quantity,
                    guarantee=bound.kind(),
                    values=gaps,
                    trivial=gaps,
                    untrained=gaps,
                )
            curve, levels = found[key], levels_of(bound, chain.facts)
            curve.values[place] = float(applied.value)
            curve.trivial[place], curve.untrained[place] = (
                float(level) if level < np.inf else None for level in levels
            )


def _require_few_steps(points: Iterable[Facts]) -> None:
    """Past QUICK_STEPS no result goes through the steps one by one."""
    total = 0.0
    for facts in points:
        steps, is_constant = facts.values.get("steps", 0), isinstance(facts.values.get("step_size"), float)
        total += steps * (steps <= QUICK_STEPS) * (1 if is_constant else _RESULTS_THAT_LIST_STEPS)
    if total > GRID_STEPS:
        raise LimitExceeded("the points have too many steps to go through in all", "/algorithm/steps")
