"""The catalogue, and a typed route for each of its results."""

import gzip
import hashlib
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query, Request, Response
from pydantic import ValidationError

from stability_bounds.bounds.answer import Answer, evaluate
from stability_bounds.bounds.claims import Claim, Guarantee
from stability_bounds.bounds.declaration import Bound
from stability_bounds.catalogue import entries as catalogue
from stability_bounds.catalogue.solve import Solution, SolveRequest, solve
from stability_bounds.catalogue.sweep import Sweep, SweepRequest, sweep
from stability_bounds.core.model import Model
from stability_bounds.server.api.formats import ALSO_CSV, ChosenFormat, weights_in
from stability_bounds.server.api.quick import OftenQuickRoute, quick

router = APIRouter(prefix="/v1/bounds")

_INLINE_STEPS = 20_000  # more than these would hold up the event loop
_INPUTS = {"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.002}
SWEEP_EXAMPLE = {
    "inputs": _INPUTS,
    "grid": {"n": {"start": 100, "stop": 1e6, "count": 50, "scale": "log"}, "delta": [0.05, 0.01]},
}

BoundId = Annotated[str, Path(alias="id", examples=["second-moment-gap"])]
SweepBody = Annotated[SweepRequest, Body(examples=[SWEEP_EXAMPLE])]


class Catalogue(Model):
    bounds: list[catalogue.Entry]


def family_of(bound: type[Bound]) -> tuple[str, str]:
    """Gives the tag of a bound's route and its description, from the package that declares the bound."""
    package = ".".join(bound.__module__.split(".")[:3])
    return f"{package.rpartition('.')[2]} bounds", str(sys.modules[package].__doc__).partition("\n")[0]


@lru_cache(maxsize=32)
def catalogue_document(ids: tuple[str, ...]) -> tuple[bytes, bytes, str]:
    """Gives the entries as JSON, the same compressed, and an ETag for both."""
    plain = Catalogue(bounds=list(map(catalogue.entry, ids))).model_dump_json(exclude_none=True).encode()
    return plain, gzip.compress(plain, 4, mtime=0), f'W/"{hashlib.sha256(plain).hexdigest()[:32]}"'


@router.get(
    "",
    tags=["bounds"],
    response_model=Catalogue,
    responses={304: {"description": "The list has the ETag in If-None-Match."}},
)
@quick
async def list_bounds(
    request: Request,
    quantity: Annotated[Claim | None, Query(description="Only the results that bound this.")] = None,
    guarantee: Annotated[
        Guarantee | None, Query(description="Only the results that hold in this way.")
    ] = None,
    search: Annotated[
        str, Query(max_length=200, description="Words that the id, summary or source must hold.")
    ] = "",
) -> Response:
    """Lists the results, each with its statement, assumptions, corrections, inputs and an example."""
    ids = tuple(
        entry.id
        for entry in map(catalogue.entry, catalogue.BOUNDS)
        if quantity in (None, entry.quantity) and guarantee in (None, entry.guarantee)
        for text in [f"{entry.id} {entry.summary} {entry.source.work} {entry.source.result}".lower()]
        if all(word in text for word in search.lower().split())
    )
    plain, compressed, etag = catalogue_document(ids)
    headers = {"ETag": etag, "Vary": "Accept-Encoding", "Cache-Control": "no-cache"}
    if etag.removeprefix("W/") in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if weights_in(request.headers.get("accept-encoding", "")).get("gzip"):
        return Response(compressed, 200, headers | {"Content-Encoding": "gzip"}, "application/json")
    return Response(plain, 200, headers, "application/json")


@router.get("/{id}", tags=["bounds"], response_model_exclude_none=True)
@quick
async def get_bound(bound_id: BoundId) -> catalogue.Entry:
    """Gives one entry of the catalogue."""
    return catalogue.entry(bound_id)


@router.post("/{id}/sweep", tags=["bounds"], response_model=Sweep, responses=ALSO_CSV)
def sweep_bound(bound_id: BoundId, body: SweepBody, form: ChosenFormat) -> Response:
    """Evaluates a bound over a grid of its numeric inputs, as JSON or CSV."""
    swept = sweep(catalogue.find(bound_id), body)
    if form == "csv":
        return Response(swept.csv(), media_type="text/csv")
    return Response(swept.json(), media_type="application/json")


@router.post("/{id}/solve", tags=["bounds"], response_model_exclude_none=True)
def solve_bound(
    bound_id: BoundId,
    body: Annotated[SolveRequest, Body(examples=[{"inputs": _INPUTS, "solve_for": "n", "target": 0.05}])],
) -> Solution:
    """Finds the value of one input at which a bound just meets a target."""
    return solve(catalogue.find(bound_id), body)


class _BoundRoute(OftenQuickRoute):
    """Lets pydantic read the body directly, since FastAPI's general handler costs more than a bound does."""

    @cached_property
    def _bound(self) -> type[Bound]:
        return catalogue.find(self.path.rpartition("/")[2])

    def attempt(self, body: bytes) -> bytes | None:
        try:
            bound = self._bound.model_validate_json(body)
        except ValidationError:
            return None
        return _answer(bound) if bound.work() <= _INLINE_STEPS else None

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general = super().get_route_handler()

        async def handler(request: Request) -> Response:
            if request.headers.get("content-type") == "application/json":
                with suppress(ValidationError):  # the general handler names each fault
                    return await _evaluate(self._bound.model_validate_json(await request.body()))
            return await general(request)

        return handler


def _answer(bound: Bound) -> bytes:
    return Answer.__pydantic_serializer__.to_json(evaluate(bound), exclude_none=True)


async def _evaluate(bound: Bound) -> Response:
    return Response(_answer(bound), media_type="application/json")


def _add_route(bound: type[Bound]) -> None:
    async def handler(body: Bound) -> Response:
        return await _evaluate(body)

    handler.__annotations__["body"] = Annotated[bound, Body(examples=[bound.example])]
    router.add_api_route(
        f"/{bound.id}",
        handler,
        methods=["POST"],
        name=f"evaluate_{bound.id.replace('-', '_')}",
        tags=[family_of(bound)[0]],
        summary=catalogue.summary(bound),
        description=f"{bound.source.work}: {bound.source.result}.",
        response_model=Answer,
        route_class_override=_BoundRoute,
    )


for _bound in catalogue.BOUNDS.values():
    _add_route(_bound)


@router.post("/{id}", include_in_schema=False)
@quick
async def evaluate_unknown_bound(bound_id: BoundId) -> None:
    """A mistyped id is a 404, where the router would say that only GET is allowed."""
    catalogue.find(bound_id)
