"""Evaluates a bound at every point of a grid."""

import math
from dataclasses import dataclass

import numpy as np
import orjson

from stability_bounds.bounds.declaration import Bound
from stability_bounds.bounds.numeric import with_floats
from stability_bounds.catalogue.inputs import blaming_inputs, completed, numeric_input
from stability_bounds.catalogue.surface import Refusal, Surface
from stability_bounds.catalogue.sweep.request import SharedSweepRequest, SweepRequest, axis_of, length
from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import GRID_POINTS
from stability_bounds.core.model import Floats


@dataclass(frozen=True)
class SweptGrid:
    """A sweep's numbers as arrays, which serialise far faster than lists."""

    bound: Bound
    request: SweepRequest
    points: dict[str, Floats]
    """Each varied input, shaped to broadcast against `values`."""
    values: Floats
    refusals: list[Refusal]

    @property
    def axes(self) -> dict[str, Floats]:
        return {name: self.points[name].ravel() for name in self.request.grid}

    @property
    def followers(self) -> dict[str, Floats]:
        return {name: self.points[name].ravel() for name in self.request.follow}

    def json(self) -> bytes:
        return _as_json(
            {
                "id": self.bound.id,
                "guarantee": self.bound.kind(),
                "shape": self.values.shape,
                "refusals": [refusal.model_dump() for refusal in self.refusals],
                "axes": self.axes,
                "followers": self.followers,
                "values": self.values.ravel(),
            }
        )

    def csv(self) -> bytes:
        """One row for each point, whose value is empty if it fails a condition."""
        columns = [column.ravel() for column in np.broadcast_arrays(*self.points.values(), self.values)]
        # JSON's nested lists are a few replacements away from CSV, and no CSV writer is as quick.
        rows = _as_json(np.column_stack(columns)).removeprefix(b"[[").removesuffix(b"]]")
        rows = rows.replace(b"],[", b"\r\n").replace(b"null", b"").replace(b".0,", b",")
        return b"\r\n".join([",".join([*self.points, "value"]).encode(), rows, b""])


def sweep(bound: type[Bound], request: SweepRequest) -> SweptGrid:
    pointers = {name: f"/grid/{name}" for name in request.grid}
    pointers |= {name: f"/follow/{name}" for name in request.follow}
    unused = request.unused if isinstance(request, SharedSweepRequest) else frozenset()
    is_whole = {
        name: name == "n" if name in unused else numeric_input(bound, name, pointer).is_whole
        for name, pointer in pointers.items()
    }
    if (size := math.prod(map(length, request.grid.values()))) > GRID_POINTS:
        raise LimitExceeded(f"the grid has {size} points, and the limit is {GRID_POINTS}", "/grid")
    axes = [axis_of(values, is_whole[name], pointers[name]) for name, values in request.grid.items()]
    points = dict(zip(request.grid, np.ix_(*axes), strict=True))
    for name, law in request.follow.items():
        if name in request.grid:
            raise InputError(f"{name} is in the grid, so it cannot follow another input", pointers[name])
        if law.input not in request.grid:
            detail = f"{law.input[:80]!r} is not one of the grid's inputs: {', '.join(request.grid)}"
            raise InputError(detail, f"{pointers[name]}/input")
        points[name] = law.along(points[law.input], is_whole[name])
    own = {name: values for name, values in points.items() if name not in unused}
    with blaming_inputs(pointers):
        for end in (np.min, np.max):  # every input's domain is an interval
            ends = {name: float(end(values)) for name, values in own.items()}
            model = completed(bound, request.inputs, ends)
        surface = Surface.of(model, ignoring=unused)
        values = surface.at(points)
    refusals = [
        refusal.model_copy(update={"pointer": pointers.get(refusal.pointer[1:], f"/inputs{refusal.pointer}")})
        for refusal in surface.refusals
    ]
    return SweptGrid(with_floats(model), request, points, values, refusals)


def _as_json(document: object) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
