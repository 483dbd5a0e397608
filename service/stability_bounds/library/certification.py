"""A model with a guarantee, from a table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from stability_bounds.certification import scoring
from stability_bounds.certification.job import Certify
from stability_bounds.certification.model import CertifiedModel
from stability_bounds.certification.options import CertifyMethod, HeldOutMetric, Metric
from stability_bounds.certification.outcome import CertifyOutcome
from stability_bounds.core.errors import InputError
from stability_bounds.library.jobs import TABLE_ID, run_job
from stability_bounds.library.keywords import given, public, request_of
from stability_bounds.library.tables import with_labels
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.labels import Label
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.source import TableLike
from stability_bounds.tables.table import ColumnType


@public
def certify(
    X: TableLike,
    y: Any = None,
    *,
    target: str | int | None = None,
    task: Literal["classification", "regression"] | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    classes: Sequence[Label] | None = None,
    exclude: Sequence[str | int] | None = None,
    types: Mapping[str, ColumnType] | None = None,
    delta: float = 0.05,
    per_class: bool = False,
    metrics: Sequence[HeldOutMetric] | None = None,
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
    unit: str | int | None = None,
    most_rows_per_unit: int | None = None,
    repeats_are_independent: bool = False,
    metric: Metric | None = None,
    clip: float | None = None,
    method: Literal["auto"] | CertifyMethod = "auto",
    pilot_fraction: float | None = None,
    piecewise: bool = True,
    loss: Mapping[str, Any] | None = None,
    algorithm: Mapping[str, Any] | None = None,
    centre: Literal["pilot", "zero"] | None = None,
    margin: float | Sequence[float] | None = None,
    radius: float | None = None,
    weight_noise: float | Sequence[float] | None = None,
    seed: int = 0,
    name: str | None = None,
    data: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
) -> CertifyOutcome:
    """Trains a linear model, and gives it with a bound on its error on new rows.

    Call `certify(X, y)` or `certify(table, target="repaid")`. The bound is the result's
    `certificate.error_bound`, and `model.predict(X)` predicts. Settings that are left out are chosen on the
    pilot, a part of the rows that the bound does not count.

    Parameters
    ----------
    X, y
        A table: a path, a pandas or Polars frame, an Arrow table or a dict of columns. With the labels `y`, it
        may be a matrix too.
    target
        Without `y`, the column to predict, by name or position. The default is the last.
    task
        By default, text or a few whole numbers are classes, and other numbers are regressed.
    positive, threshold, classes
        One of these may make the classes: this label against the others; numbers of at least this against those
        below; or the labels that the model may predict.
    exclude, types
        Columns to leave out; and "number" or "category" by column, which vouches that it is known before the outcome.
    delta
        The probability that the certificate is wrong.
    per_class, metrics
        Also bound each class's error; and metrics such as "recall" and "auc".
    class_weight
        How much each label's rows count in training, or "balanced".
    unit, most_rows_per_unit
        The column that says which rows belong together, such as a customer. Units count equally, unless the
        most rows that one could ever have is stated.
    repeats_are_independent
        States that equal rows are separate cases, and not copies.
    metric, clip
        For regression, the certified loss is min(|error|, clip), in the target's units, or its square.
    method
        How the bound is proved. The default suits nearly every table.
    pilot_fraction, piecewise
        The pilot's share of the rows; and whether a number may have a piecewise linear effect.
    loss
        The training loss, such as `{"name": "hinge", "ridge": 0.1}`.
    algorithm, centre
        For the methods that train on the rows after the pilot: how they do, and where they start.
    margin, radius, weight_noise
        The width of the ramp loss; the ball of "rademacher"; and the noise of "pac-bayes". Lists divide delta.
    seed, name
        The seed decides the shuffle, together with the cells. The name is a label of your own.
    data, reading
        The keywords from `target` to `types` as one mapping, as over HTTP; and an upload's options, such as
        `{"delimiter": "semicolon"}`.
    """
    request = given(locals(), but=("X", "y", "data", "reading"))
    source = {**(data or {}), **{key: request.pop(key) for key in TableSource.model_fields if key in request}}
    if y is not None and "target" in source:
        raise InputError("give the labels as `y` or name their column as `target`, but not both", "/target")
    if isinstance(y, str):
        source["target"] = y
    table = X if y is None or isinstance(y, str) else with_labels(X, y)
    result: CertifyOutcome = run_job(Certify, request | {"data": source}, table, reading)
    return result


@public
def predict(
    model: CertifiedModel | CertifyOutcome | Mapping[str, Any],
    table: TableLike,
    /,
    *,
    scores: bool = False,
    seed: int | None = None,
    reading: Mapping[str, Any] | None = None,
) -> scoring.Predictions:
    """Scores new rows with a certified model, and says what it noticed in them.

    Parameters
    ----------
    model
        A result of `certify`, its `model`, or the JSON that the service exports.
    table
        A table with the model's columns, or a matrix that has them in order.
    scores
        Whether to give the scores too.
    seed
        For a randomised model's noise. By default that is fresh, as the certificate assumes.
    reading
        An upload's options, such as `{"sheet": "new"}`.
    """
    if isinstance(model, CertifyOutcome):
        model = model.model
    if not isinstance(model, CertifiedModel):
        model = request_of(CertifiedModel, model)
    request = request_of(scoring.PredictionRequest, {"dataset": TABLE_ID, "scores": scores, "seed": seed})
    return scoring.predict(
        model, request, scoring.new_rows(model, table, request_of(ReadOptions, reading or {}))
    )
