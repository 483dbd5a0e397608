"""Trains on a sample and on each of its n neighbours, and measures how far the model moves."""

import math
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from stability_bounds.core.algorithms import AnyAlgorithm, Erm, Optimiser, SgdOptimiser
from stability_bounds.core.conditions import require
from stability_bounds.core.errors import LimitExceeded
from stability_bounds.core.limits import LISTED_STEPS
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.simulation.replace_one.outcome import ReplacedExample, ReplaceOneOutcome
from stability_bounds.simulation.replace_one.over_time import averaged, power_sums, stability_at
from stability_bounds.simulation.setting.data import (
    EncodedTable,
    Source,
    require_room,
    size_pointer,
    source_of,
    stated_size,
)
from stability_bounds.simulation.setting.experiment import (
    DATA_STREAM,
    RUN_STREAM,
    Checkpoints,
    Experiment,
    even_stops,
)
from stability_bounds.simulation.setting.population import tolerance_of
from stability_bounds.simulation.setting.theory import Theory, stopped
from stability_bounds.simulation.summaries.moments import Moments
from stability_bounds.training.erm.neighbours.compare import compare_minimisers, minimisers_seconds
from stability_bounds.training.neighbours import Comparison, Neighbours, by_first_draw
from stability_bounds.training.network import weight_count
from stability_bounds.training.optimiser import Trainer, comparison_seconds, shares_rows
from stability_bounds.work.chunks import ChunkProgress, Split
from stability_bounds.work.job import Cost, Workspace

MOST_EXAMPLES = 250_000  # each is a row of the result
_INFLUENTIAL = 10
_PACKED = "<f8"  # as JSON numbers, a chunk's floats would cost a tenth of its time
_KEPT_TOGETHER = 32  # neighbours that start at about the same step stay together, so that they fill a tile
_RESOLUTION, _ROUNDING = 1e-14, 1e-9


@dataclass(frozen=True)
class _Plan:
    source: Source
    n: int
    algorithm: Optimiser | Erm
    stops: list[int]
    split: Split


class ReplaceOne(Experiment[ReplaceOneOutcome]):
    """Trains on a sample and on all n samples that replace one of its examples, with the same randomness.

    Synthetic replacements are fresh examples. A table's rows are shuffled: the first n are the sample,
    and the others replace them in turn.
    """

    outcome_type = ReplaceOneOutcome
    example = {
        "kind": "replace-one",
        "data": {"synthetic": {"n": 2000, "features": 20}},
        "loss": {"name": "logistic"},
        "algorithm": {"name": "sgd", "steps": 10000, "step_size": 0.1},
        "seed": 0,
    }

    kind: Literal["replace-one"]
    algorithm: AnyAlgorithm = SgdOptimiser(name="sgd", steps=2000, step_size=0.1)
    checkpoints: Checkpoints = 20
    """How many evenly spaced steps `over_time` reports."""

    def cost(self, workspace: Workspace) -> Cost:
        return self._plan(workspace).split.cost

    def run_chunk(self, index: int, workspace: Workspace) -> Any:
        plan, progress = self._plan(workspace), ChunkProgress(workspace, share=1.0)
        examples = plan.source.build(self.generator(DATA_STREAM), progress.heartbeat)
        trainer = Trainer(self.model, self.loss, examples.features, examples.labels, progress)
        sample, replacements = self._rows(plan)
        replaced, changes, powers, error = [], [], np.zeros((1, 3)), 0.0
        for chosen, found in self._compare(plan, index, trainer, sample, replacements):
            # The example that the last step draws cannot move an averaged output, but rounding can.
            still = found.distances[-1] <= _RESOLUTION * np.linalg.norm(found.base)
            found.distances[-1, still], found.outputs[still] = 0.0, found.base
            replaced += chosen.tolist()
            changes.append([found.distances[-1], *_changes(trainer, sample[chosen], found)])
            powers = powers + power_sums(found.distances)
            error = 0.0 if found.errors is None else float(found.errors.max())
        return {
            "examples": replaced,
            "changes": b64encode(np.concatenate(changes, axis=1, dtype=_PACKED).tobytes()).decode(),
            "powers": powers.tolist(),
            "bounds": list(self._earlier_bounds(plan, index, progress)),
            "error": error,
        }

    def _compare(
        self, plan: _Plan, chunk: int, trainer: Trainer, sample: Indices, replacements: Indices
    ) -> Iterable[tuple[Indices, Comparison]]:
        algorithm, chosen = plan.algorithm, np.arange(chunk, plan.n, plan.split.chunks)
        if isinstance(algorithm, Erm):
            neighbours = Neighbours(trainer.features, trainer.labels, sample, replacements)
            tolerance = tolerance_of(self.loss, plan.source.summary)
            return [(chosen, compare_minimisers(neighbours, chosen, self.loss, tolerance, trainer.progress))]
        if shares_rows(algorithm, self.model):
            drawn = by_first_draw(algorithm, plan.n, np.random.default_rng(self.seed), trainer.progress)
            chosen = drawn[np.arange(len(drawn)) // _KEPT_TOGETHER % plan.split.chunks == chunk]
        return trainer.compare(
            algorithm, sample, replacements, chosen, np.random.default_rng(self.seed), plan.stops
        )

    def merge(self, chunks: Iterable[Any], workspace: Workspace) -> ReplaceOneOutcome:
        plan = self._plan(workspace)
        n, summary = plan.n, plan.source.summary
        changes, powers, error = np.zeros((3, n)), np.zeros((1, 3)), 0.0
        earlier: dict[int | None, Any] = {}
        for chunk in chunks:
            changes[:, chunk["examples"]] = np.frombuffer(b64decode(chunk["changes"]), _PACKED).reshape(3, -1)
            powers, error = powers + chunk["powers"], max(error, chunk["error"])
            earlier.update(chunk["bounds"])
        bounds = self._theory(plan, plan.algorithm).example_bounds(self.seed)
        table_rows = (
            plan.source.table_rows[self._rows(plan)[0]] if isinstance(plan.source, EncodedTable) else None
        )
        rows = _table(changes, bounds.each, table_rows)
        steps: Sequence[int | None] = plan.stops or (None,)
        over_time = [
            stability_at(step, n, sums, earlier.get(step) or averaged(bounds))
            for step, sums in zip(steps, powers, strict=True)
        ]
        gap = Moments.of(changes[1])
        violations = None
        if bounds.each is not None:
            violations = np.count_nonzero(changes[0] > bounds.each[0] * (1 + _ROUNDING) + error)
        outcome = ReplaceOneOutcome(
            n=n,
            data=summary,
            notes=plan.source.notes,
            bound_id=bounds.id,
            no_bound_reason=bounds.reason,
            violations=violations,
            distance_error=error if isinstance(self.algorithm, Erm) else None,
            trivial_distance=bounds.diameter,
            on_average=over_time[-1],
            expected_gap=gap.mean,
            expected_gap_standard_error=gap.standard_error,
            most_influential=[rows[at] for at in np.argsort(-changes[0], kind="stable")[:_INFLUENTIAL]],
            over_time=over_time if plan.stops else [],
            rows=[],
        )
        return outcome.model_copy(update={"rows": rows})  # checking each row would double the merge's time

    def _plan(self, workspace: Workspace) -> _Plan:
        n = self.n
        source = source_of(self.data, self.loss, workspace, synthetic_rows=2 * n)
        rows, width = source.summary.rows, source.summary.features
        if isinstance(source, EncodedTable):
            n = stated_size(self.data) or rows - max(1, rows // 10)
            require(
                n < rows, "data/n", "`n` = {n} leaves none of the {rows} rows as replacements", n=n, rows=rows
            )
        if n > MOST_EXAMPLES:
            raise LimitExceeded(
                f"`n` = {n} exceeds the limit of {MOST_EXAMPLES} for replace-one", size_pointer(self.data)
            )
        algorithm = self.runnable(self.algorithm, n, source.summary)
        if isinstance(algorithm, Erm):
            seconds, setup = minimisers_seconds(self.loss, n, width)
            split = Split(n, seconds, source.seconds + setup, holds_gil=self.loss.holder(1.0)[0] < 1)
            return _Plan(source, n, algorithm, [], split)
        require_room("/checkpoints", self.checkpoints, "models", weight_count(self.model, width), "weights")
        draws = algorithm.schedule.steps * algorithm.sampler(n).batch_size
        seconds, setup = comparison_seconds(algorithm, self.model, self.loss, n, width, neighbours=n)
        seconds += 3e-6 * n + self.checkpoints * (3e-4 + 1e-8 * min(draws, LISTED_STEPS))  # rows and bounds
        seconds += (
            n * (1e-4 + 3e-8 * weight_count(self.model, width)) * (self.model.name == "network")
        )  # own gradients
        pieces = math.ceil(min(n, draws) / _KEPT_TOGETHER) if shares_rows(algorithm, self.model) else n
        split = Split(pieces, seconds, source.seconds + setup, holds_gil=seconds < 10 * setup)
        return _Plan(source, n, algorithm, even_stops(algorithm, self.checkpoints), split)

    def _rows(self, plan: _Plan) -> tuple[Indices, Indices]:
        """The rows of the sample, and of each example's replacement."""
        order = np.arange(plan.source.summary.rows)
        if isinstance(plan.source, EncodedTable):
            self.generator(RUN_STREAM).shuffle(order)
        return order[: plan.n], np.resize(order[plan.n :], plan.n)

    def _theory(self, plan: _Plan, algorithm: Optimiser | Erm) -> Theory:
        return Theory(plan.n, self.loss, plan.source.summary, algorithm, model=self.model)

    def _earlier_bounds(self, plan: _Plan, chunk: int, progress: ChunkProgress) -> Iterator[Any]:
        """Each goes through the run's draws again, so the chunks share the checkpoints between them."""
        for step in plan.stops[:-1][chunk :: plan.split.chunks]:
            assert isinstance(plan.algorithm, Optimiser)
            progress.heartbeat()
            theory = self._theory(plan, stopped(plan.algorithm, step))
            yield step, averaged(theory.example_bounds(self.seed))


def _changes(trainer: Trainer, rows: Indices, found: Comparison) -> tuple[Floats, Floats]:
    """The change in each replaced example's own loss, and the norm of that in its gradient."""
    if trainer.model.name == "network":
        changes = np.empty((2, len(rows)))
        for at, (row, output) in enumerate(zip(rows[:, None], found.outputs, strict=True)):
            old, new = trainer.evaluator.of_one(found.base, row), trainer.evaluator.of_one(output, row)
            changes[:, at] = new.loss - old.loss, np.linalg.norm(new.gradient - old.gradient)
        return changes[0], changes[1]
    loss, features, labels = trainer.loss, trainer.features[rows], trainer.labels[rows]
    before, after = np.vecdot(features, found.base), np.vecdot(features, found.outputs)
    slope_change = np.abs(loss.slope(after, labels) - loss.slope(before, labels))
    loss_change = loss.value(after, labels) - loss.value(before, labels)
    return loss_change, slope_change * np.sqrt(np.vecdot(features, features))


def _table(changes: Floats, bounds: Floats | None, dataset_rows: Indices | None) -> list[ReplacedExample]:
    nulls = [None] * changes.shape[1]
    table_rows = nulls if dataset_rows is None else dataset_rows.tolist()
    limits = [nulls] * 3 if bounds is None else bounds.tolist()
    return [
        {
            "index": index,
            "dataset_row": row,
            "distance": distance,
            "distance_bound": distance_bound,
            "loss_change": loss,
            "loss_change_bound": loss_bound,
            "gradient_change": gradient,
            "gradient_change_bound": gradient_bound,
        }
        for index, (row, distance, loss, gradient, distance_bound, loss_bound, gradient_bound) in enumerate(
            zip(table_rows, *changes.tolist(), *limits, strict=True)
        )
    ]
