"""Several results swept over one grid, as one table and one figure."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from stability_bounds.bounds.claims import Guarantee
from stability_bounds.bounds.declaration import Bound
from stability_bounds.catalogue.entries import find, legend_label
from stability_bounds.catalogue.sweep.answer import Sweep
from stability_bounds.catalogue.sweep.grid import sweep
from stability_bounds.catalogue.sweep.request import SharedSweepRequest, SweepRequest
from stability_bounds.core.chart import Axis, Chart, scale_for
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Cell
from stability_bounds.core.validation import unknown_name
from stability_bounds.results import PlottedResult

T = TypeVar("T")

_KINDS = {Guarantee.EXPECTATION: ", in expectation", Guarantee.ESTIMATE: ", an estimate"}


class Sweeps(PlottedResult):
    """Several results on one grid."""

    sweeps: dict[str, Sweep]
    """Each result's own sweep, by its id."""

    @property
    def values(self) -> dict[str, list[float | None]]:
        return {id: swept.values for id, swept in self.sweeps.items()}

    def sentence(self) -> str:
        return "\n".join(swept.sentence() for swept in self.sweeps.values())

    def records(self) -> list[dict[str, Cell]]:
        """One row for each point, with a column for each result."""
        points: list[dict[str, Cell]] = [{} for _ in next(iter(self.values.values()))]
        for swept in self.sweeps.values():
            for point, record in zip(points, swept.records(), strict=True):
                point |= {name: number for name, number in record.items() if name != "value"}
        rows = zip(points, *self.values.values(), strict=True)
        return [point | dict(zip(self.sweeps, values, strict=True)) for point, *values in rows]

    def charts(self) -> list[Chart]:
        charts = {id: swept.charts()[0] for id, swept in self.sweeps.items()}
        series = []
        for id, chart in charts.items():
            name = legend_label(id) + _KINDS.get(self.sweeps[id].guarantee, "")
            lines = [line for line in chart.series if line.style == "line"]
            labels = [name if line.label == legend_label(id) else f"{name}, {line.label}" for line in lines]
            series += [
                line.model_copy(update={"label": label}) for line, label in zip(lines, labels, strict=True)
            ]
        first, *others = charts.values()
        subject = first.y.label if all(chart.y.label == first.y.label for chart in others) else "Bound"
        shares_level = all(chart.vacuous_above == first.vacuous_above for chart in others)
        return [
            Chart(
                title=f"{len(charts)} bounds against {first.x.label}",
                x=first.x,
                y=Axis(label=subject, scale=scale_for([line.y for line in series])),
                series=series,
                vacuous_above=first.vacuous_above if shares_level else None,
            )
        ]


def sweep_several(ids: Sequence[str], request: SweepRequest) -> Sweeps:
    """Each result takes those of the inputs that it has. One that lacks an input of the grid is level along it."""
    bounds = [find(id) for id in ids]
    if not bounds:
        raise InputError("list at least one result's id")
    known = {name for bound in bounds for name in bound.model_fields}
    for name in (*request.inputs, *request.grid, *request.follow):
        if _outer(name) not in known:
            raise InputError(f"{name}: {unknown_name(name, known)}", f"/{name}")
    sweeps = {}
    for bound in bounds:
        try:
            sweeps[bound.id] = Sweep.of(sweep(bound, _own_part(bound, request)))
        except InputError as refusal:
            raise InputError(f"{bound.id}: {refusal.detail}", refusal.pointer) from None
    return Sweeps(sweeps=sweeps)


def _own_part(bound: type[Bound], request: SweepRequest) -> SweepRequest:
    """A result that takes the pointwise stability takes that, and leaves a uniform `beta` to the others."""
    names = set(bound.model_fields)
    if names & {"beta_mean", "beta_rms"} & {*request.inputs, *request.grid, *request.follow}:
        names.discard("beta")

    def own(fields: Mapping[str, T]) -> dict[str, T]:
        return {name: value for name, value in fields.items() if _outer(name) in names}

    changes: dict[str, Any] = {"inputs": own(request.inputs), "follow": own(request.follow)}
    changes["unused"] = frozenset(request.grid.keys() - own(request.grid).keys())
    return SharedSweepRequest.model_construct(grid=request.grid, **changes)


def _outer(name: str) -> str:
    return name.partition(".")[0]
