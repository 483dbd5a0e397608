"""The choice between JSON and CSV, for routes that give both."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute

from stability_bounds.server.jobs.store import ResultFormat

ALSO_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


async def _chosen(
    request: Request,
    form: Annotated[ResultFormat | None, Query(alias="format", include_in_schema=False)] = None,
) -> ResultFormat:
    if request.scope["path"].endswith(".csv"):
        return "csv"
    weights = weights_in(request.headers.get("accept", ""))
    return form or ("csv" if weights.get("text/csv", 0) > weights.get("application/json", 0) else "json")


def weights_in(accept: str) -> dict[str, float]:
    """Gives the weight of each choice in an Accept or Accept-Encoding header."""
    weights = {}
    for entry in accept.lower().replace(" ", "").split(","):
        weight = re.search(r";q=([01](\.\d*)?)", entry)
        weights[entry.partition(";")[0]] = float(weight[1]) if weight else 1.0
    return weights


ChosenFormat = Annotated[ResultFormat, Depends(_chosen)]


def csv_routes(router: APIRouter) -> APIRouter:
    """Makes a twin, with `.csv` after its path, for each route that declares ALSO_CSV.

    A generated client reads all the answers of one operation in one way, so CSV needs an operation of its own.
    """
    twins = APIRouter()
    for route in router.routes:
        if isinstance(route, APIRoute) and "text/csv" in route.responses.get(200, {}).get("content", {}):
            twins.add_api_route(
                f"{route.path}.csv",
                route.endpoint,
                methods=route.methods,
                name=f"{route.name}_as_csv",
                description=f"Gives the table of `{route.path}` as CSV, as does `?format=csv` on that path.",
                tags=route.tags,
                dependencies=route.dependencies,
                response_model=None,
                response_class=Response,
                responses=ALSO_CSV,
            )
    return twins
