"""The certify job: shuffle, fit the pilot, and prove a bound from the other rows."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from stability_bounds.certification import notes
from stability_bounds.certification.methods.held_out import holdout, more_training_pays, untouched
from stability_bounds.certification.methods.pac_bayes import pac_bayes
from stability_bounds.certification.methods.rademacher import rademacher
from stability_bounds.certification.methods.split import Proof, Split
from stability_bounds.certification.methods.stability import stability
from stability_bounds.certification.metrics import check_metrics
from stability_bounds.certification.model import CertifiedModel
from stability_bounds.certification.options import CertifyMethod, CertifyOptions
from stability_bounds.certification.outcome import CertifyOutcome
from stability_bounds.certification.pilot import choose_task, fit_pilot
from stability_bounds.certification.report import certificate, on_certificate, on_missed_class
from stability_bounds.certification.row_weights import class_weights
from stability_bounds.certification.shuffled import Shuffled, labelled_rows, shuffle, without_columns
from stability_bounds.certification.tasks.classification import ranking_outputs
from stability_bounds.certification.tasks.task import Task
from stability_bounds.core.errors import LimitExceeded, blaming
from stability_bounds.core.limits import LISTED_STEPS
from stability_bounds.core.model import Model, SmallDelta
from stability_bounds.core.validation import validated
from stability_bounds.tables.checks import looks_like_identifier
from stability_bounds.tables.encoding.labels import (
    ClassLabels,
    check_labels,
    check_spellings,
    check_target,
    class_values,
    fit_labels,
)
from stability_bounds.tables.labels import describe_missing
from stability_bounds.tables.leaks import filled_columns
from stability_bounds.tables.table import (
    Column,
    SparseColumns,
    Table,
    column_names,
    dense_columns,
    join_columns,
)
from stability_bounds.tables.use import notes_on
from stability_bounds.work.job import Cost, Job, Workspace

METHODS: dict[CertifyMethod, Callable[[Split], Proof]] = {
    "stability": stability,
    "untouched": untouched,
    "holdout": holdout,
    "rademacher": rademacher,
    "pac-bayes": pac_bayes,
}

MOST_SCORES = 100_000_000
_SECONDS_PER_CELL = 3e-7
_SECONDS_PER_STEP_CELL = 3e-9


class _NewRequest(Model):
    """What is asked of a request when it is submitted. A stored one with a larger delta must still open."""

    delta: SmallDelta


class Certify(Job[CertifyOutcome], CertifyOptions):
    """Trains a linear model on a table, and returns it with a guarantee on its error."""

    outcome_type = CertifyOutcome
    example = {
        "kind": "certify",
        "data": {"dataset": "ID", "target": -1},
        "delta": 0.05,
        "method": "stability",
        "seed": 0,
    }

    kind: Literal["certify"]

    @property
    def datasets(self) -> Sequence[str]:
        return (self.data.dataset,)

    def cost(self, workspace: Workspace) -> Cost:
        """It looks at the labels alone. The table is shuffled and its inputs are checked once, by the run."""
        validated(_NewRequest, {"delta": self.delta})
        table = workspace.table(self.data.dataset)
        target, inputs, rows, _ = labelled_rows(self.data, table, self.unit, self.most_rows_per_unit)
        check_labels(self.data, target)
        target.refuse_other_scale(self.data.threshold, "data.threshold", "/data/threshold")
        target.refuse_other_scale(self.clip, "clip", "/clip")
        check_target(self.data, fit_labels(self.data, target, rows), target)
        task, rows = choose_task(self, target, rows, lambda: None)
        self._check_task(task, table, target)
        if isinstance(self.class_weight, dict):
            class_weights(self, task, target, task.targets(target, rows), None)
        scores = len(task.labels.classes) if isinstance(task.labels, ClassLabels) else 1
        if len(rows) * scores > MOST_SCORES:
            detail = f"{len(rows)} rows times {scores} classes is past the limit of {MOST_SCORES}"
            raise LimitExceeded(detail, "/data/target")
        cells = len(dense_columns(inputs))
        if isinstance(inputs, SparseColumns):
            cells += inputs.matrix.nnz / inputs.matrix.shape[0]
        seconds = _SECONDS_PER_CELL * len(rows) * (cells + 20) * max(1.0, scores / 2)
        per_row = (len(inputs) + 20) * max(1.0, scores / 2)
        return Cost(1, 0.1 + seconds + _SECONDS_PER_STEP_CELL * self._draws(len(rows)) * per_row)

    def run_chunk(self, index: int, workspace: Workspace) -> Any:
        table = workspace.table(self.data.dataset)
        shuffled = shuffle(self.data, table, self.seed, self.unit, self.most_rows_per_unit)
        split = self._split(shuffled, _progress_reporter(workspace))
        labels, encoding = split.task.labels, split.pilot.encoding
        # The pilot's few labels can suggest another task than all of them did.
        check_target(self.data, labels, shuffled.target)
        self._check_task(split.task, table, shuffled.target)
        if not self.repeats_are_independent:
            shuffled.refuse_copies(labels, encoding)
        skills = shuffled.refuse_leaks(labels, encoding)
        proof = METHODS[self._method(split)](split)
        outputs = ranking_outputs(proof.scores)[shuffled.unit_edges(split.rows)[:-1]]
        caveat = shuffled.independent(labels, split.rows).on_dominant_column(skills, outputs)
        found = certificate(split, proof, table.rows, describe_missing(shuffled.target), caveat)
        remarks = [
            *on_certificate(found),
            *on_missed_class(split, proof),
            *self._on_table(table, shuffled, split),
        ]
        model = CertifiedModel(
            columns=list(column_names(shuffled.inputs)),
            encoding=proof.encoding,
            labels=labels,
            class_values=class_values(labels, shuffled.target),
            weights=np.atleast_2d(proof.weights.T).tolist(),
            weight_noise=proof.weight_noise,
            missing=list(table.missing),
        )
        outcome = CertifyOutcome(certificate=found, notes=remarks, data_sha256=table.sha256, model=model)
        return outcome.model_dump(mode="json")

    def merge(self, chunks: Iterable[Any], workspace: Workspace) -> CertifyOutcome:
        (chunk,) = chunks
        outcome = CertifyOutcome.model_validate(chunk)
        earlier = notes.on_earlier_jobs(workspace.earlier_jobs(self.kind, self.data.dataset))
        return outcome.model_copy(update={"notes": [*earlier, *outcome.notes]})

    def _on_table(self, table: Table, shuffled: Shuffled, split: Split) -> Iterator[notes.CertificateNote]:
        target, inputs, identifiers = shuffled.target, shuffled.inputs, split.pilot.identifiers
        rows = np.concatenate([split.pilot.rows, split.rows])
        serial = [column.name for column in filled_columns(inputs, rows) if looks_like_identifier(column)]
        compared = join_columns([target], without_columns(inputs, {*identifiers, *serial}))
        yield from notes.on_reading(notes_on(table, {target.name, *column_names(inputs)}))
        if self.unit is None:
            yield from notes.on_possible_units(table, target.name)
        yield from notes.on_duplicates(compared, shuffled.without_repeats_in_a_unit(compared))
        yield from notes.on_labels(self.data, split.task.labels, target, rows)
        yield from notes.on_columns(split.pilot.encoding, inputs, rows, identifiers, serial)

    def _check_task(self, task: Task, table: Table, target: Column) -> None:
        if not table.keeps_spellings:
            check_spellings(self.data, task.labels, target)
        check_metrics(self.metrics or [], task)

    def _split(self, table: Shuffled, heartbeat: Callable[[], None]) -> Split:
        delta = self.delta / 2 if self.per_class or self.metrics else self.delta  # the overall bound's share
        pilot = fit_pilot(self, table, delta, heartbeat)
        rows = table.after(pilot.size)
        self._draws(len(rows))  # a batch that fits the table may not fit the rows after the pilot
        targets = pilot.task.targets(table.target, rows)
        return Split(self, pilot, table.inputs, rows, targets, delta, table.draws_seed, table.units)

    def _method(self, split: Split) -> CertifyMethod:
        if self.method != "auto":
            return self.method
        if split.units or self.class_weight or split.pilot.encoding.sparse_input:  # SGD takes none of these
            return "holdout"
        return "untouched" if self.pilot_fraction and more_training_pays(split) else "holdout"

    def _draws(self, rows: int) -> float:
        if self.descent is None:
            return 0.0
        with blaming("/algorithm"):
            steps, sampler = float(self.descent.schedule.steps), self.descent.sampler(rows)
        listed = steps * (sampler.batch_size if sampler.batch_size < rows else 1)
        if listed > LISTED_STEPS or sampler.batch_size > LISTED_STEPS:
            raise LimitExceeded(f"the run makes more than {LISTED_STEPS} draws", "/algorithm/steps")
        return float(steps * sampler.batch_size)


def _progress_reporter(workspace: Workspace) -> Callable[[], None]:
    """The number of solver steps is not known beforehand, so progress approaches 1 as they go by."""
    steps = itertools.count(1)
    return lambda: workspace.advance(0.95 * (1 - 500 / (500 + next(steps))))
