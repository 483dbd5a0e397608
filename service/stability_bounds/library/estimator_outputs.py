"""An estimator's outputs on a test set, or out of fold, in the form that an evaluation takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.wording import quoted
from stability_bounds.evaluation.cells import Cells
from stability_bounds.evaluation.copies import POINTER
from stability_bounds.evaluation.findings import EvaluationNote
from stability_bounds.evaluation.model_output import WHY_CLIP
from stability_bounds.evaluation.sample import MOST_FOLDS
from stability_bounds.evaluation.statement import capitalised
from stability_bounds.evaluation.subsets import read_units
from stability_bounds.library.tables import with_labels
from stability_bounds.measurement.learner import Learner
from stability_bounds.measurement.rows import as_array, count, indexable, take
from stability_bounds.measurement.split import Split
from stability_bounds.tables import leaks
from stability_bounds.tables.copies import refuse_copies, refuse_copies_beyond_chance
from stability_bounds.tables.encoding.source import MOST_CLASSES
from stability_bounds.tables.source import load_table
from stability_bounds.tables.table import Column, Rows, select_columns

_MOST_COMPARED = 1000  # of an image's pixels, say
_FEW_CLASSES = 20
_IF_LEAKED = "If the model uses it, the intervals hold only for new rows in which it tells as much"


@dataclass
class LabelledRows:
    features: Any
    labels: Any
    seed: int
    folds: Rows | None = None

    @classmethod
    def of(cls, X: Any, y: Any, seed: int) -> "LabelledRows":
        if X is None or y is None:
            raise InputError(
                'call it as evaluate(model, X_test, y_test), or as evaluate(label=y, model={"score": p})'
            )
        rows = cls(indexable(X, "X"), as_array(indexable(y, "y")), seed)
        if rows.labels.shape != (count(rows.features),):
            raise InputError(
                f"X has {count(rows.features):,} rows, and y has the shape {rows.labels.shape}", "/y"
            )
        is_indexed = hasattr(X, "iloc") and hasattr(y, "iloc")
        if is_indexed and not y.index.equals(X.index) and y.index.isin(X.index).all():
            raise InputError(
                "X and y have one index in two orders: align them, as in y.loc[X.index], or give y.to_numpy() "
                "to pair them by position",
                "/y",
            )
        return rows

    @cached_property
    def _columns(self) -> Sequence[Column]:
        """The features and then the label. There are none if X is no table, as a list of graphs is not."""
        features = self.features
        try:
            if not hasattr(features, "columns") and not hasattr(features, "tocsr"):
                features = np.asarray(features, object if isinstance(features, list) else None)
                features = features.reshape(len(self.labels), -1)[:, :_MOST_COMPARED]
            return load_table(with_labels(features, self.labels)).columns
        except (TypeError, ValueError):
            return []

    def refuse_copies(self, is_trained_on: bool) -> None:
        """Any copies, such as those of an oversampled class, put a row on both sides of a fold."""
        if not (columns := self._columns):
            return
        rows, label = np.arange(len(self.labels)), Cells(columns[-1], "/y")
        refuse_copies_beyond_chance(columns, rows, POINTER)
        if is_trained_on:
            groups = {"the table": np.ones(len(rows), bool)}
            if len(firsts := np.unique(classes := label.identities(), return_index=True)[1]) <= _FEW_CLASSES:
                groups |= {
                    f"the class {quoted(str(self.labels[at]))}": classes == classes[at] for at in firsts
                }
            refuse_copies(columns, rows, groups, POINTER)

    def on_leaks(self) -> list[EvaluationNote]:
        """No refusal, since the estimator may well leave such a column out."""
        if not (columns := self._columns) or (label := Cells(columns[-1], "/y")).missing.any():
            return []
        features, classes = select_columns(columns, range(len(columns) - 1)), label.identities()
        classifies = label.column.type != "number" or bool(classes.max() < _FEW_CLASSES)
        order = np.random.default_rng(0).permutation(len(classes))
        rows = leaks.LabelledRows(order, (classes if classifies else label.column.numbers)[order], classifies)
        try:
            for name, evidence in rows.identifiers(features, ()).items():
                leaks.refuse_column(name, evidence, _IF_LEAKED, "/X")
            rows.refuse_leaks(features, (), _IF_LEAKED, "/X")
        except PreconditionFailed as found:
            return [EvaluationNote(kind="possible_leak", detail=f"{capitalised(found.detail)}.")]
        return []

    def deal_folds(self, cv: object, unit: Any) -> None:
        """Whole units, by a shuffle that ignores their labels and sizes."""
        units = None if unit is None else read_units(load_table({"unit": unit}), 0, None)
        of_row = np.arange(len(self.labels)) if units is None else units.of_row
        if len(of_row) != len(self.labels):
            raise InputError(f"`unit` has {len(of_row):,} rows, and y has {len(self.labels):,}", "/unit")
        size = int(of_row.max(initial=-1)) + 1
        if not isinstance(cv, int | np.integer) or not 2 <= cv <= min(MOST_FOLDS, size):
            raise InputError(
                f"`cv` is a number of folds, from 2 to {min(MOST_FOLDS, size)}. It is no splitter, since the guarantee "
                "needs folds that ignore the labels",
                "/cv",
            )
        order = Split.of(self.features, self.labels, 0, 0, self.seed).sample
        self.folds = (order[order < size] % cv)[of_row]

    def outputs(self, estimator: Any, settings: dict[str, Any]) -> dict[str, Any]:
        """The fields of a model's output, with arrays for columns. `settings` are any others that were given."""
        fields = {"name": type(estimator).__name__} | settings
        if self.folds is None:
            parts = [(estimator, np.arange(len(self.labels)), self.features)]
        else:
            learner, parts = Learner.of(estimator, self.seed), []
            for fold in range(self.folds.max() + 1):
                trained, tested = np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)
                fitted = learner.fit(take(self.features, trained), self.labels[trained], learner.seed)
                parts.append((fitted, tested, take(self.features, tested)))
        order = np.argsort(np.concatenate([rows for _, rows, _ in parts]), kind="stable")
        fields["prediction"] = np.concatenate([_predict(fitted, features) for fitted, _, features in parts])[
            order
        ]
        if not hasattr(parts[0][0], "classes_"):
            if "clip" not in fields and getattr(_tags(estimator), "estimator_type", None) == "regressor":
                raise InputError(f"a regression needs `clip`: {WHY_CLIP}", "/clip")
            return fields
        classes = list(dict.fromkeys(label for fitted, _, _ in parts for label in fitted.classes_.tolist()))
        # A label that the estimator has never seen has the probability 0. A missing one is refused later.
        classes += sorted(
            (one for one in set(self.labels.tolist()) - {None, *classes} if one == one), key=str
        )
        if not set(self.labels.tolist()) & set(parts[0][0].classes_.tolist()):
            raise InputError(
                "y has none of the estimator's classes; give the labels as it was fitted on them", "/y"
            )
        if not hasattr(parts[0][0], "predict_proba"):
            return fields | ({"classes": classes} if 2 <= len(classes) <= MOST_CLASSES else {})
        positions = {label: position for position, label in enumerate(classes)}
        probabilities = np.zeros((len(self.labels), len(classes)), order="F")
        for fitted, rows, features in parts:
            columns = np.array([positions[label] for label in fitted.classes_.tolist()])
            probabilities[np.ix_(rows, columns)] = fitted.predict_proba(features)
        if "threshold" in fields:
            del fields["prediction"]
        return fields | {"probabilities": probabilities, "classes": classes}


def _predict(estimator: Any, features: Any) -> Any:
    try:
        return as_array(estimator.predict(features))
    except ValueError as error:
        if type(error).__name__ != "NotFittedError":  # by name, since scikit-learn may not be installed
            raise
        raise InputError(
            f"the {type(estimator).__name__} is not fitted: fit it on other rows, or give `cv`"
        ) from None


def _tags(estimator: Any) -> Any:
    return estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
