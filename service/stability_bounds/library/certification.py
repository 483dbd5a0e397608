"""A model with a guarantee, from a table."""

from collections.abc import Mapping
from typing import Any

from stability_bounds.certification import scoring
from stability_bounds.certification.model import CertifiedModel
from stability_bounds.certification.outcome import CertifyOutcome
from stability_bounds.library.jobs import TABLE_ID, run_job
from stability_bounds.library.keywords import public, request_of
from stability_bounds.library.tables import table_of
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.source import TableLike


@public
def certify(
    table: TableLike, /, *, reading: Mapping[str, Any] | None = None, **request: Any
) -> CertifyOutcome:
    """Trains a linear model on a table, and gives it with a guarantee on its error.

    The fields of the job's `data`, such as `target` and `exclude`, may be keywords too. `reading` takes an
    upload's options, such as `{"delimiter": "semicolon"}`.
    """
    data = {name: request.pop(name) for name in TableSource.model_fields if name in request}
    result: CertifyOutcome = run_job(
        "certify", request | {"data": request.get("data", {}) | data}, table, reading
    )
    return result


@public
def predict(
    model: CertifiedModel | Mapping[str, Any],
    table: TableLike,
    /,
    *,
    reading: Mapping[str, Any] | None = None,
    **request: Any,
) -> scoring.Predictions:
    """Scores a table's rows with a certified model: a result's `model`, or the JSON that the service exports."""
    if not isinstance(model, CertifiedModel):
        model = request_of(CertifiedModel, model)
    options = request_of(scoring.PredictionRequest, request | {"dataset": TABLE_ID})
    return scoring.predict(model, options, table_of(table, reading))
