"""The exported model: preprocessing and weights as plain JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from stability_bounds.certification.tasks.classification import predicted_classes
from stability_bounds.core.model import Floats, Model
from stability_bounds.core.validation import validated
from stability_bounds.core.wording import listed, quoted
from stability_bounds.tables.encoding.features import Encoding, row_norms
from stability_bounds.tables.encoding.labels import ClassLabels, Labels
from stability_bounds.tables.encoding.source import LabelValue
from stability_bounds.tables.options import MISSING, ReadOptions
from stability_bounds.tables.source import TableLike
from stability_bounds.tables.table import Column, Rows


class CertifiedModel(Model):
    """Each list of `weights` times a row's features is a score. Two classes have one score, and the second
    class is predicted when it is above 0. Many classes have one each, and the first of the largest wins."""

    columns: list[str]
    """The table's columns without the target and those left out: the order of a row that is sent as a list."""
    encoding: Encoding
    labels: Labels
    class_values: list[LabelValue] | None = Field(None, exclude_if=lambda values: values is None)
    """What is predicted for each of `labels.classes`, in the target's own type. By default it is their names."""
    weights: list[list[float]]
    weight_noise: float | None = None
    """If given, the certificate covers only the model that adds fresh Gaussian noise of this deviation to
    every weight, for each prediction."""
    missing: list[str] | None = Field(None, exclude_if=lambda markers: markers is None)
    """The texts and numbers that stand for a missing cell, unless they are among a category's `values`."""

    @property
    def markers(self) -> Sequence[str]:
        return MISSING if self.missing is None else self.missing

    def scores(self, columns: Sequence[Column], rows: Rows, rng: np.random.Generator) -> Floats:
        """One score for each row, or one for each row and class. Only a randomised model uses `rng`."""
        weights = np.array(self.weights).T
        scores = self.encoding.scores(columns, rows, weights)
        if self.weight_noise is not None:
            # Noise on the weights is the same as noise on each score, in proportion to the features' norm.
            norms = np.concatenate([row_norms(block) for block in self.encoding.blocks(columns, rows)])
            scores += self.weight_noise * norms[:, None] * rng.standard_normal(scores.shape)
        return scores[:, 0] if len(self.weights) == 1 else scores

    def predict(self, X: TableLike, *, reading: Mapping[str, Any] | None = None) -> NDArray[Any]:
        """One prediction for each row of `X`, as an array of the labels' own type.

        `X` is a table with the model's columns, or a matrix that has them in order. `reading` takes an upload's
        options. `sb.predict` also gives the scores, and notes on what was read.
        """
        from stability_bounds.certification import scoring  # which imports this module

        table = scoring.new_rows(self, X, validated(ReadOptions, dict(reading or {})))
        return np.array(scoring.predict(self, scoring.PredictionRequest(dataset="X"), table).predictions)

    def __repr__(self) -> str:
        return (
            f"CertifiedModel({self.labels.task} of {quoted(self.labels.column)} from {listed(self.columns)})"
        )

    __str__ = __repr__

    def predictions(self, scores: Floats) -> list[LabelValue]:
        if isinstance(self.labels, ClassLabels):
            classes = self.class_values or self.labels.classes
            return [classes[position] for position in predicted_classes(scores).tolist()]
        return list((self.labels.centre + self.labels.scale * scores).tolist())
