"""The rows that trained an existing model, as its request lists or names them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.model import LARGEST, Floats, Real
from stability_bounds.core.wording import listed, quoted
from stability_bounds.tables.encoding.cells import with_markers_as_values
from stability_bounds.tables.encoding.features import Features
from stability_bounds.tables.encoding.source import LabelValue, TableSource
from stability_bounds.tables.encoding.sparse import number_matrix
from stability_bounds.tables.labels import ExactLabels, describe_missing, exact_labels
from stability_bounds.tables.source import load_table
from stability_bounds.tables.table import Column, Rows, SparseColumns, Table, dense_columns, join_columns
from stability_bounds.tables.values import spell, value_key

MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class TrainingRows:
    features: Features
    targets: Real
    """A class's position among the scores, or a number."""
    columns: Sequence[Column]
    """The features and the targets, for the checks that take a table."""


def training_rows(request: ExistingLinearModel, table: Table | None) -> TrainingRows:
    """`table` is the request's dataset."""
    if request.data is not None and table is not None:
        target, inputs = request.data.columns(table)
        features, targets = (
            _table_features(request, inputs, table.rows),
            _table_targets(request, request.data, target),
        )
    else:
        features, targets = _listed_features(request), _listed_targets(request, request.labels or [])
        inputs = [Column(f"feature_{at}", "number", values) for at, values in enumerate(features.T)]
    if (scores := len(targets) * len(request.weight_lines)) > MOST_CELLS:
        raise LimitExceeded(f"the rows have {scores} scores, and the limit is {MOST_CELLS}", "/weights")
    return TrainingRows(
        features, targets, join_columns(inputs, [Column("", "number", targets.astype(np.float64))])
    )


def _table_features(request: ExistingLinearModel, inputs: Sequence[Column], count: int) -> Features:
    width, dense = len(request.weight_lines[0]), dense_columns(inputs).values()
    if len(inputs) != width:
        raise InputError(f"there are {width} weights, and the table has {len(inputs)} inputs", "/weights")
    if count * len(dense) + (inputs.matrix.nnz if isinstance(inputs, SparseColumns) else 0) > MOST_CELLS:
        raise LimitExceeded(f"the table has more than {MOST_CELLS} cells", "/data/dataset")
    lines = [_numbers(column, "/data") for column in dense]
    if not isinstance(inputs, SparseColumns):
        return np.array(lines).T
    _numbers(Column("the sparse columns", "number", inputs.matrix.data), "/data")
    return number_matrix(inputs, np.arange(width), width, np.arange(count))


def _listed_features(request: ExistingLinearModel) -> Floats:
    rows, labels, width = request.features or [], request.labels or [], len(request.weight_lines[0])
    for at, row in enumerate(rows):
        if len(row) != width:
            raise InputError(f"the row has {len(row)} features for {width} weights", f"/features/{at}")
    if len(labels) != len(rows):
        raise InputError(f"there are {len(labels)} labels for {len(rows)} rows", "/labels")
    return np.array(rows)


def _listed_targets(request: ExistingLinearModel, labels: list[LabelValue]) -> Real:
    if request.classifies:
        return _classes(request, load_table({"labels": labels}).columns[0], request.positive, "/positive")
    for at, label in enumerate(labels):
        if isinstance(label, str | bool) or abs(label) > LARGEST:
            raise InputError(f"regression needs numbers up to {LARGEST:g}", f"/labels/{at}")
    return np.array(labels, dtype=np.float64)


def _table_targets(request: ExistingLinearModel, source: TableSource, target: Column) -> Real:
    target.refuse_other_scale(source.threshold, "data.threshold", "/data/threshold")
    target.refuse_other_scale(request.clip, "clip", "/clip")
    if not request.classifies:
        return _numbers(target, "/data/target")
    if source.threshold is not None:
        return (_numbers(target, "/data/target") >= target.nearest(source.threshold)).astype(np.int64)
    return _classes(request, target, source.positive, "/data/positive")


def _classes(request: ExistingLinearModel, target: Column, positive: LabelValue | None, pointer: str) -> Rows:
    if request.classes is not None:
        pointer = "/classes"
        target = with_markers_as_values(target, [spell(label) for label in request.classes])
    labels = exact_labels(target, pointer)
    if (labels.codes < 0).any():
        raise InputError(f"{quoted(target.name)} has missing labels: {describe_missing(target)}", pointer)
    if request.classes is not None:
        return _listed_classes(labels, request.classes)
    values = [value_key(name) for name in labels.names]
    if positive is None and values not in (["0"], ["-1"], ["1"], ["0", "1"], ["-1", "1"]):
        raise InputError(f"say which of the labels {listed(labels.names)} is `positive`", pointer)
    position = labels.position(1 if positive is None else positive)
    if positive is not None and position < 0:
        raise InputError(f"no label matches `positive`; the labels are {listed(labels.names)}", pointer)
    return np.asarray(labels.codes == position, dtype=np.int64)


def _listed_classes(labels: ExactLabels, classes: list[LabelValue]) -> Rows:
    scores = np.full(len(labels.names), -1)
    for score, label in enumerate(classes):
        if (position := labels.position(spell(label).strip())) < 0:  # as the cells were when they were read
            continue
        if scores[position] >= 0:
            raise InputError(
                f"the class {quoted(labels.names[position])} is listed twice", f"/classes/{score}"
            )
        scores[position] = score
    if unlisted := [name for name, score in zip(labels.names, scores, strict=True) if score < 0]:
        raise InputError(f"the rows have labels that `classes` does not list: {listed(unlisted)}", "/classes")
    return scores[labels.codes]


def _numbers(column: Column, pointer: str) -> Floats:
    if not (np.abs(column.numbers) <= LARGEST).all():
        detail = (
            f"every cell of {quoted(column.name)} must be a number up to {LARGEST:g}, as the model takes it"
        )
        raise InputError(detail, pointer)
    return column.numbers
