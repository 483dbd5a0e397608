"""A model with a guarantee, from a table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from stability_bounds.certification import scoring
from stability_bounds.certification.model import CertifiedModel
from stability_bounds.certification.options import CertifyMethod, HeldOutMetric, Metric
from stability_bounds.certification.outcome import CertifyOutcome
from stability_bounds.core.errors import InputError
from stability_bounds.library.jobs import TABLE_ID, run_job
from stability_bounds.library.keywords import given, public, request_of
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.labels import Label
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.frames import frame_columns, is_matrix, matrix_columns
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
    X : a path, a pandas or Polars frame, an Arrow table, a dict of columns or, with `y`, a matrix.
    y : the labels, one for each row of `X`, if they are no column of it.
    target : the column to predict, by name or position. The default is the last.
    task : by default, text or a few whole numbers are classes, and other numbers are regressed.
    positive : makes two classes: this label, and all the others.
    threshold : makes two classes of a numeric target: at least this, and below it.
    classes : the labels that the model may predict. By default they are those of the pilot.
    exclude : columns to leave out.
    types : "number" or "category" by column. It states that the column is known before the outcome.
    delta : the probability that the certificate is wrong.
    per_class : also bounds each class's error.
    metrics : also gives intervals for these, such as "recall" and "auc".
    class_weight : how much each label's rows count in training, or "balanced".
    unit : the column that says which rows belong together, such as a customer.
    most_rows_per_unit : the most rows that a unit could have. With it, rows count equally, and not units.
    repeats_are_independent : states that equal rows are separate cases, and not copies.
    metric : for regression, whether the clipped error or its square is certified.
    clip : for regression, the largest error that counts, in the target's units.
    method : how the bound is proved. The default suits nearly every table.
    pilot_fraction : the pilot's share of the rows or units.
    piecewise : whether a numeric column may have a piecewise linear effect.
    loss : the training loss, such as `{"name": "hinge", "ridge": 0.1}`.
    algorithm : for "stability" and "untouched", how the rows after the pilot are trained on.
    centre : where that training starts, and the centre of its penalty.
    margin : the width of the ramp loss. Of several the best is taken, and they divide delta.
    radius : for "rademacher", how far the weights may go from the centre.
    weight_noise : for "pac-bayes", the deviation of the noise on the weights. Several divide delta.
    seed : decides the shuffle, together with the cells.
    name : a label of your own, which the result repeats.
    data : the keywords from `target` to `types` as one mapping, as HTTP takes them.
    reading : an upload's options, such as `{"delimiter": "semicolon"}`.
    """
    request = given(locals(), but=("X", "y", "data", "reading"))
    source = {**(data or {}), **{key: request.pop(key) for key in TableSource.model_fields if key in request}}
    if y is not None and "target" in source:
        raise InputError("give the labels as `y` or name their column as `target`, but not both", "/target")
    if isinstance(y, str):
        source["target"] = y
    table = X if y is None or isinstance(y, str) else _with_labels(X, y)
    result: CertifyOutcome = run_job("certify", request | {"data": source}, table, reading)
    return result


@public
def predict(
    model: CertifiedModel | Mapping[str, Any],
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
    model : a result's `model`, or the JSON that the service exports.
    table : a table with the model's columns, or a matrix that has them in order.
    scores : whether to give the scores too.
    seed : for a randomised model's noise. By default that is fresh, as the certificate assumes.
    reading : an upload's options, such as `{"sheet": "new"}`.
    """
    if not isinstance(model, CertifiedModel):
        model = request_of(CertifiedModel, model)
    request = request_of(scoring.PredictionRequest, {"dataset": TABLE_ID, "scores": scores, "seed": seed})
    return scoring.predict(
        model, request, scoring.new_rows(model, table, request_of(ReadOptions, reading or {}))
    )


def _with_labels(features: Any, labels: Any) -> dict[str, Any]:
    """A dict of columns, with the labels last."""
    pairs = list(matrix_columns(features).items()) if is_matrix(features) else frame_columns(features)
    if len(columns := dict(pairs)) < len(pairs):
        raise InputError("two columns of `X` have one name")
    if getattr(labels, "shape", ())[1:] not in ((), (1,)):
        raise InputError("`y` must have one label for each row")
    name = labels.name if isinstance(getattr(labels, "name", None), str) and labels.name else "y"
    while name in columns:
        name += "_"
    # As in scikit-learn, rows are paired by position. One index in two orders is left for the reader to refuse.
    if (
        hasattr(labels, "iloc")
        and hasattr(features, "iloc")
        and not np.all(labels.index.isin(features.index))
    ):
        labels = labels.set_axis(features.index) if len(labels) == len(features) else labels
    return columns | {name: labels}
