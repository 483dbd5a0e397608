"""The result of a certify job."""

from typing import Literal

from pydantic import Field

from stability_bounds.certification.model import CertifiedModel
from stability_bounds.certification.notes import CertificateNote
from stability_bounds.certification.options import CertifyMethod
from stability_bounds.core.chart import Axis, Chart, Series
from stability_bounds.core.model import Cell, Model
from stability_bounds.core.wording import confidence
from stability_bounds.evaluation.findings import MetricInterval
from stability_bounds.work.job import Outcome


class RowCounts(Model):
    """How many rows played each part."""

    total: int
    unlabelled: int
    """Rows without a usable label, which played none."""
    pilot: int
    """Rows that fitted the preprocessing, the settings and a first model."""
    trained: int
    """Further rows that were trained on."""
    certified: int
    """Rows that the bound counts."""
    trained_and_certified: int


class UnitCounts(Model):
    """How many units played each part. Only those that have a labelled row are counted."""

    pilot: int
    certified: int


class ClassBound(Model):
    """The error rate among the rows of one class. For the positive class, it is the false negative rate."""

    label: str
    rows: int
    """The class's certified rows."""
    observed_error: float | None = None
    error_bound: float


class PilotComparison(Model):
    """What the training on certified rows added to the pilot's own model."""

    holdout_bound: float
    """The hold-out bound of the pilot's model. It is for comparison: choosing by it doubles delta."""
    changed_predictions: int | None
    """The certified rows that the two models put in different classes."""


class Certificate(Model):
    """Errors are rates for classes. For regression they are means of the clipped loss, in the target's units."""

    method: CertifyMethod
    task: Literal["classification", "regression"]
    error_bound: float
    metric: Literal["error", "absolute_error", "squared_error"] | None = Field(
        None, exclude_if=lambda metric: metric is None
    )
    """What is bounded: the error rate, or the mean clipped error or its square. Older certificates lack it."""
    delta: float
    guarantee: Literal["high_probability"] = "high_probability"
    statement: str
    terms: dict[str, float]
    """The parts that add up to the bound, before it is capped at `loss_bound`."""
    theorem: str
    assumptions: list[str]
    randomised: bool
    """Whether the bound covers a model with noise on its weights, and not the weights themselves."""
    loss_bound: float
    """The largest error that one row can have."""
    vacuous: bool
    training_error: float
    """On the rows of the last training."""
    observed_error: float
    """On the certified rows."""
    majority_error: float
    """Of always predicting the table's commonest class or, for regression, the pilot's median."""
    beats_majority: bool
    rows: RowCounts
    units: UnitCounts | None = Field(None, exclude_if=lambda units: units is None)
    """With `unit`. Unless `most_rows_per_unit` is given, units count equally in every error and metric."""
    classes: list[ClassBound] | None = None
    """With `per_class`. These bounds and `error_bound` all hold together."""
    metrics: list[MetricInterval] | None = Field(None, exclude_if=lambda metrics: metrics is None)
    """Those that the request asked for. They hold together with `error_bound` and `classes`."""
    settings: dict[str, float]
    pilot_model: PilotComparison | None = None


class CertifyOutcome(Outcome):
    """A trained model and a certificate on its error."""

    certificate: Certificate
    notes: list[CertificateNote]
    """What to check before relying on the certificate."""
    data_sha256: str
    model: CertifiedModel

    def sentence(self) -> str:
        return self.certificate.statement

    def records(self) -> list[dict[str, Cell]]:
        found = self.certificate
        shown = {
            "method",
            "metric",
            "delta",
            "error_bound",
            "observed_error",
            "training_error",
            "majority_error",
        }
        overall = {"label": None, "rows": found.rows.certified, **found.model_dump(include=shown)}
        measured = {"metric", "rows", "observed", "lower", "upper"}
        metrics = (interval.model_dump(include=measured) for interval in found.metrics or [])
        return [overall, *(entry.model_dump() for entry in found.classes or []), *metrics]

    def shown_records(self) -> list[dict[str, Cell]]:
        """Each class's bound. The statement has the rest."""
        return [entry.model_dump() for entry in self.certificate.classes or []]

    def charts(self) -> list[Chart]:
        found = self.certificate
        axis = Axis(
            label="error rate"
            if found.task == "classification"
            else f"clipped {(found.metric or 'loss').replace('_', ' ')}"
        )
        bars = {
            "training rows": found.training_error,
            "certified rows": found.observed_error,
            "certified bound": found.error_bound,
            "majority class" if found.task == "classification" else "median": found.majority_error,
        }
        title = f"The {found.method} certificate at {confidence(found.delta)} confidence"
        charts = [
            Chart(
                title=title,
                x=Axis(label="", categories=list(bars)),
                y=axis,
                series=[_bars(axis.label, list(bars.values()))],
            )
        ]
        if found.classes:
            names = Axis(label="class", categories=[entry.label for entry in found.classes])
            observed = _bars("observed", [entry.observed_error for entry in found.classes])
            bounds = _bars("certified bound", [entry.error_bound for entry in found.classes])
            charts.append(Chart(title="Each class's error", x=names, y=axis, series=[observed, bounds]))
        return charts


def _bars(label: str, heights: list[float | None]) -> Series:
    return Series(label=label, x=[float(place) for place in range(len(heights))], y=heights, style="bars")
