"""Reads the labels and the models' outputs. A cell that cannot be used is refused, and never dropped."""

from dataclasses import replace

import numpy as np

from stability_bounds.bounds.numeric import memo
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.wording import counted, listed, quoted
from stability_bounds.evaluation.cells import Cells
from stability_bounds.evaluation.classes import Classes, positive_among
from stability_bounds.evaluation.findings import EvaluationNote
from stability_bounds.evaluation.metrics import Flags, Outputs
from stability_bounds.evaluation.model_output import WHY_CLIP, ModelOutput
from stability_bounds.evaluation.selection import Selection
from stability_bounds.tables.encoding.cells import with_markers_as_values
from stability_bounds.tables.labels import exact_labels
from stability_bounds.tables.table import Rows
from stability_bounds.tables.values import spell

_EVERY_ROW = "Every row needs one, since leaving rows out would bias the metrics"
_ROUNDING_OF_A_SUM = 0.05
_NEEDS_NO_THRESHOLD = {"auc", "brier", "log_loss"}


class OutputReader:
    def __init__(self, selection: Selection) -> None:
        self.selection, self._options = selection, selection.options
        self.notes: list[EvaluationNote] = []

    def read(self) -> dict[str, Outputs]:
        """By the names that the answer's `of` gives the models."""
        kind = self._options.first.kind
        read = {"regression": self._errors, "value": self._values}.get(kind, self._classifier)
        stated = {pointer: read(one, pointer) for pointer, one in self._options.outputs.items()}
        found = {}
        for name, (output, pointer, threshold) in self._options.evaluated.items():
            found[name] = stated[pointer]
            if threshold is not None:
                nearest = self._cells(output, pointer).column.nearest(threshold)
                found[name] = replace(found[name], threshold=nearest)
        return found

    @memo
    def classes(self) -> Classes:
        predictions = {
            pointer: self._predicted_classes(one, pointer)
            for pointer, one in self._options.outputs.items()
            if one.prediction is not None
        }
        classes = Classes(self._options, self._labels, predictions)
        self.notes += classes.notes()
        return classes

    @memo
    def _labels(self) -> Cells:
        assert self._options.label is not None
        labels = self.selection.cells(self._options.label, "/label")
        # A label that the request names is a value, even if it is NA.
        named = [self._options.positive, *(self._options.first.classes or ())]
        column = with_markers_as_values(labels.column, [spell(one) for one in named if one is not None])
        labels = replace(labels, column=column)
        labels.refuse(labels.missing, "no label", _EVERY_ROW)
        return labels

    def _cells(self, output: ModelOutput, pointer: str, at: int = 0) -> Cells:
        return self.selection.source_of(output).cells(output.columns[at], f"{pointer}/{output.field}")

    def _predicted_classes(self, output: ModelOutput, pointer: str) -> Cells:
        """One fraction is a wrong answer. Where most rows have a wrong fraction, the column holds no classes."""
        cells = self._cells(output, pointer, -1)
        numbers = cells.column.numbers
        is_wrong_fraction = (np.floor(numbers) < numbers) & (numbers != self._labels.column.numbers)
        if cells.column.type == "number" and output.classes is None and is_wrong_fraction.mean() > 0.5:
            raise InputError(
                f"{cells.name} holds mostly fractions, and a prediction is a class. Give classes, not probabilities, "
                f"or evaluate those as a `score`. For a regression, give `clip`: {WHY_CLIP}",
                cells.pointer,
            )
        return cells

    def _classifier(self, output: ModelOutput, pointer: str) -> Outputs:
        classes, costs = self.classes, self._options.costs
        outputs = Outputs(classes.labels, positive_class=classes.positive_class)
        if costs is not None:
            outputs = replace(outputs, costs=(costs.false_positive, costs.false_negative))
        if output.prediction is not None:
            self._admitted(self._cells(output, pointer, -1), classes.predicted[pointer] < 0)
            outputs = replace(outputs, predictions=classes.as_outputs(classes.predicted[pointer]))
        return outputs if output.kind == "prediction" else self._with_scores(outputs, output, pointer)

    def _with_scores(self, outputs: Outputs, output: ModelOutput, pointer: str) -> Outputs:
        cells = self._cells(output, pointer)
        of_label: Real = None
        if output.probabilities is None:
            scores = cells.numbers("Name a column of classes as `prediction`")
        else:
            scores, of_label, columns = self._by_class(output, pointer)
        missing = self._admitted(cells, np.isnan(scores))
        if output.kind == "score":
            self._check_scores(output, cells, scores)
        else:
            outputs = self._with_ranks(outputs, self.classes.of_columns[pointer], columns, of_label)
        if output.clip is not None:
            if self.classes.is_binary and len(output.probabilities or ()) != 2:
                of_label = np.where(outputs.positive, scores, 1 - scores)
            with np.errstate(divide="ignore", invalid="ignore"):
                losses = np.where(missing, np.inf, np.abs(np.log(of_label)))
            outputs = replace(outputs, values=losses, range=(0.0, output.clip), clip=output.clip)
        if missing.any():
            is_high: dict[str, Real] = {"wrong": ~outputs.positive, "highest": True, "lowest": False}
            scores = np.where(
                missing, np.where(is_high[str(self._options.missing_outputs)], np.inf, -np.inf), scores
            )
        return replace(outputs, scores=scores)

    def _check_scores(self, output: ModelOutput, cells: Cells, scores: Floats) -> None:
        metrics = set(self._options.reported_metrics)
        improbable = (scores < 0) | (scores > 1)
        if metrics & {"brier", "log_loss"}:
            cells.refuse(improbable, "outside [0, 1]", "The Brier score and the log loss need probabilities")
        if output.prediction is not None or not (metrics - _NEEDS_NO_THRESHOLD or self._options.per_class):
            return
        if output.threshold in (None, "choose"):
            remedy = "State the `threshold`, since the default and the usual grid suit only probabilities"
            cells.refuse(improbable, "outside [0, 1]", remedy)
        threshold = output.threshold if isinstance(output.threshold, float) else 0.5
        cells.column.refuse_other_scale(max(output.thresholds, default=threshold), "threshold", cells.pointer)
        is_any_below = (scores < cells.column.nearest(threshold)).any()
        if not output.thresholds and is_any_below != (scores >= cells.column.nearest(threshold)).any():
            detail = (
                f"{'No' if is_any_below else 'Every'} score in {cells.name} reaches the threshold of {threshold:g}, "
                "so it predicts one class for all rows. Check that this is the threshold that you meant."
            )
            self.notes.append(EvaluationNote(kind="one_sided_threshold", detail=detail))

    def _with_ranks(self, outputs: Outputs, codes: Rows, columns: list[Floats], of_label: Real) -> Outputs:
        """The likeliest class, and whether the label is among the k likeliest. Ties go as in scikit-learn."""
        likeliest, highest = np.full(len(of_label), -1), np.where(np.isnan(of_label), np.inf, -1.0)
        ahead, is_past_label = np.zeros(len(of_label), np.int16), np.zeros(len(of_label), bool)
        for code, column in zip(codes, columns, strict=True):
            likeliest[column > highest] = code
            np.fmax(highest, column, out=highest)
            ahead += (column > of_label) | (is_past_label & (column == of_label))
            is_past_label |= self.classes.true == code
        if outputs.predictions is None:
            outputs = replace(outputs, predictions=self.classes.as_outputs(likeliest))
        return replace(outputs, in_top_k=(ahead < (self._options.top_k or 1)) & (likeliest >= 0))

    def _by_class(self, output: ModelOutput, pointer: str) -> tuple[Floats, Floats, list[Floats]]:
        """Each row's probability of the positive class and of its label, NaN if any is missing, and all columns."""
        true, columns = self.classes.true, []
        total, of_positive, of_label = np.zeros((3, len(true)))
        for at, code in enumerate(self.classes.of_columns[pointer].tolist()):
            cells = self._cells(output, pointer, at)
            columns.append(column := cells.numbers())
            cells.refuse(
                (column < 0) | (column > 1), "no probability", "Turn logits into probabilities first"
            )
            total += column
            np.copyto(of_label, column, where=true == code)
            of_positive = column if code == self.classes.positive else of_positive
        if (is_off := np.abs(total - 1) > _ROUNDING_OF_A_SUM).any():
            index = int(is_off.argmax())
            detail = f"the probabilities of {cells.row(index)} add up to {total[index]:.3g}; give a column for every class"
            raise InputError(detail, cells.pointer)
        missing = np.isnan(total)
        return np.where(missing, np.nan, of_positive), np.where(missing, np.nan, of_label), columns

    def _errors(self, output: ModelOutput, pointer: str) -> Outputs:
        assert output.clip is not None
        cells, remedy = self._cells(output, pointer), "With `clip` it is regression, which needs numbers"
        predicted = cells.numbers(remedy)
        for one in (cells, self._labels):
            one.column.refuse_other_scale(output.clip, "clip", one.pointer)
        missing = self._admitted(cells, np.isnan(predicted))
        with np.errstate(over="ignore"):
            errors = np.abs(predicted - self._labels.numbers(remedy))
        # A missing prediction, however it is counted, errs by the whole clip.
        return Outputs(values=np.where(missing, np.inf, errors), range=(0.0, output.clip), clip=output.clip)

    def _values(self, output: ModelOutput, pointer: str) -> Outputs:
        assert output.range is not None
        cells, (low, high) = self._cells(output, pointer), output.range
        remedy = "For words such as pass and fail, name the one that counts as 1 as `positive`"
        values = cells.numbers(remedy) if self._options.positive is None else self._passes(cells)
        cells.column.refuse_other_scale(high, "range", cells.pointer)
        is_outside = (values < cells.column.nearest(low)) | (values > cells.column.nearest(high))
        remedy = "The `range` must hold every value that is possible"
        cells.refuse(is_outside, f"outside the range [{low:g}, {high:g}]", remedy)
        missing = self._admitted(cells, np.isnan(values))
        if_missing = low if self._options.missing_outputs == "lowest" else high
        return Outputs(values=np.where(missing, if_missing, values.clip(low, high)), range=(low, high))

    def _passes(self, cells: Cells) -> Floats:
        words = exact_labels(cells.column, cells.pointer)
        passing = positive_among(words.names, self._options.positive)
        if len(others := [name for at, name in enumerate(words.names) if at != passing]) > 1:
            detail = f"In {cells.name} only {quoted(words.names[passing])} counts as 1, and {listed(others)} count as 0."
            detail += " For partial credit, give a column of numbers."
            self.notes.append(EvaluationNote(kind="counted_as_zero", detail=detail))
        return np.where(words.codes < 0, np.nan, words.codes == passing)

    def _admitted(self, cells: Cells, missing: Flags) -> Flags:
        """The rows with no output, if the request says how they count."""
        if (counts_as := self._options.missing_outputs) is None:
            cells.refuse(
                missing, "no output", "If the model failed there, say how that counts with `missing_outputs`"
            )
        elif missing.any():
            detail = f"{cells.name} has no output in {counted(int(missing.sum()), 'rows')}, counted as {counts_as}."
            self.notes.append(EvaluationNote(kind="missing_outputs", detail=detail))
        return missing
