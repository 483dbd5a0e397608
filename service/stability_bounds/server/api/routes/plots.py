"""Pictures of a job's result and of a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response

from stability_bounds.advice.curves import CurvesRequest, curves
from stability_bounds.catalogue import entries as catalogue
from stability_bounds.catalogue.sweep.chart import sweep_chart
from stability_bounds.core.chart import LEAST_INCHES, MOST_INCHES, Chart
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Model
from stability_bounds.plots.figure import draw
from stability_bounds.server.api.routes.bounds import BoundId, SweepBody
from stability_bounds.server.api.routes.jobs import FinishedOutcome

router = APIRouter(prefix="/v1")

_MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_IMAGES: dict[int | str, dict[str, Any]] = {
    200: {
        "content": {
            name: {"schema": {"type": "string", "format": "binary"}} for name in _MEDIA_TYPES.values()
        }
    }
}
_NO_SCRIPTS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}

Side = Annotated[
    float | None,
    Query(
        ge=LEAST_INCHES, le=MOST_INCHES, description="In inches. Give both `width` and `height`, or neither."
    ),
]
ChartNumber = Annotated[
    int | None,
    Query(ge=0, description="One chart, from 0. By default all are panels of one figure.", examples=[0]),
]


class Plot(Model):
    charts: list[Chart]


@dataclass
class Picture:
    """How the caller wants the charts."""

    form: Annotated[
        Literal["svg", "png", "pdf", "json"],
        Query(alias="format", description="`json` describes the charts, for you to draw.", examples=["svg"]),
    ] = "svg"
    width: Side = None
    height: Side = None

    def of(self, charts: Sequence[Chart]) -> Response:
        if (self.width is None) != (self.height is None):
            raise InputError(
                "give both `width` and `height`, or neither", "/height" if self.width else "/width"
            )
        if self.form == "json":
            return Response(Plot(charts=list(charts)).model_dump_json(), media_type="application/json")
        size = (self.width, self.height) if self.width and self.height else None
        return Response(
            draw(charts, self.form, size), headers=_NO_SCRIPTS, media_type=_MEDIA_TYPES[self.form]
        )


WantedPicture = Annotated[Picture, Depends()]


@router.get("/jobs/{id}/plot", tags=["jobs"], response_model=Plot, responses=_IMAGES)
def plot_job(outcome: FinishedOutcome, picture: WantedPicture, chart: ChartNumber = None) -> Response:
    """Draws what a job found, with error bars of one standard error. It is 409 until the job has succeeded."""
    return picture.of(outcome.chosen_charts(chart))


@router.post("/bounds/{id}/sweep/plot", tags=["bounds"], response_model=Plot, responses=_IMAGES)
def plot_sweep(bound_id: BoundId, body: SweepBody, picture: WantedPicture) -> Response:
    """Draws a bound along one input, with a line for each value of a second. A large grid is thinned."""
    return picture.of([sweep_chart(catalogue.find(bound_id), body)])


@router.post("/assess/curves/plot", tags=["advice"], response_model=Plot, responses=_IMAGES)
def plot_curves(body: CurvesRequest, picture: WantedPicture, chart: ChartNumber = None) -> Response:
    """Draws the bounds that apply to a set-up, along one of its inputs."""
    return picture.of(curves(body).chosen_charts(chart))
