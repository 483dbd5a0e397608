"""The loss of each row, from its label and a predictor's output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats
from stability_bounds.measurement.learner import Fit

LossName = Literal["error", "squared", "absolute", "log_loss", "brier"]
LossFunction = Callable[[Any, Any], Any]
OF_PROBABILITIES = ("log_loss", "brier")

_MOST_NUMBERED_CLASSES = 100
_LEAST_PROBABILITY = np.finfo(np.float64).eps


def default_loss(classifies: bool | None, labels: Any, outputs: Any) -> LossName:
    """A function is taken to classify if its labels are not numbers, or if it answers with a few whole labels."""
    if classifies is None:
        classifies = not _are_numbers(labels) or (
            len(classes := np.unique(labels)) <= _MOST_NUMBERED_CLASSES
            and bool(np.all(classes % 1 == 0) and np.isin(outputs, classes).all())
        )
    return "error" if classifies else "squared"


@dataclass(frozen=True)
class RowLosses:
    loss: LossName | LossFunction
    labels: Any
    classes: Any

    @property
    def name(self) -> str:
        return self.loss if isinstance(self.loss, str) else getattr(self.loss, "__name__", "custom")

    def by_stage(self, rows: Any, fit: Fit) -> Floats:
        return np.array([self._checked(rows, stage.outputs) for stage in fit.stages])

    def _checked(self, rows: Any, outputs: Any) -> Floats:
        labels = self.labels[rows]
        losses = np.asarray(self._of(labels, outputs), dtype=np.float64)
        if losses.shape != (len(rows),):
            raise InputError(
                f"a loss gives one number for each row, and {self.name} gave the shape {losses.shape} "
                f"for {len(rows)} rows",
                "/loss",
            )
        if not (finite := np.isfinite(losses)).all():
            row = rows[~finite][0]
            raise InputError(f"the {self.name} loss is {losses[~finite][0]} at row {row}", "/loss")
        return losses

    def _of(self, labels: Any, outputs: Any) -> Any:
        if callable(self.loss):
            return self.loss(labels, outputs)
        if self.loss in OF_PROBABILITIES:
            return self._of_probabilities(labels, outputs)
        if outputs.shape != labels.shape:
            raise InputError(
                f"the {self.loss} loss needs predictions of the labels' shape {labels.shape}, not {outputs.shape}",
                "/loss",
            )
        if self.loss == "error":
            self._require_classes(outputs)
            each = outputs != labels
        elif _are_numbers(labels) and _are_numbers(outputs):
            residuals = outputs.astype(np.float64) - labels.astype(np.float64)
            each = residuals**2 if self.loss == "squared" else np.abs(residuals)
        else:
            raise InputError(f"the {self.loss} loss needs labels and predictions that are numbers", "/loss")
        return each.reshape(len(each), -1).mean(axis=1)

    def _require_classes(self, outputs: Any) -> None:
        """Scores, or classes in another coding, would count as errors that no replacement changes."""
        if strangers := set(outputs.ravel().tolist()) - set(self.classes.tolist()):
            raise InputError(
                f"the error rate needs predicted classes, and {strangers.pop()!r} is not a label in y",
                "/loss",
            )

    def _of_probabilities(self, labels: Any, outputs: Any) -> Any:
        if not _are_numbers(outputs) or not np.all((outputs >= 0) & (outputs <= 1)):
            raise InputError(f"the {self.loss} loss needs probabilities from 0 to 1", "/loss")
        if outputs.ndim == 1:
            outputs = np.column_stack([1.0 - outputs, outputs])
        if labels.ndim > 1 or outputs.shape[1:] != self.classes.shape:
            raise InputError(
                f"the {self.loss} loss needs one label for each row, and a probability for each of the "
                f"{len(self.classes)} classes",
                "/loss",
            )
        is_label = labels[:, None] == self.classes
        if self.loss == "brier":
            return np.square(outputs - is_label).sum(axis=1) / 2
        return -np.log(np.maximum(outputs[is_label], _LEAST_PROBABILITY))


def _are_numbers(values: Any) -> bool:
    if values.dtype == object:
        return all(isinstance(value, int | float | np.number) for value in values.flat)
    return bool(values.dtype.kind in "biuf")
