"""Stability, gap and excess risk as training goes on, for one algorithm or several, beside the theory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from stability_bounds.bounds import parameters as p
from stability_bounds.core.algorithms import AnyOptimiser, Iterate, Optimisers, SgdOptimiser
from stability_bounds.core.conditions import require, require_at_most
from stability_bounds.core.errors import Diverged
from stability_bounds.core.model import Count, Flag, Natural
from stability_bounds.simulation.setting.data import Data, Source, Synthetic, SyntheticData, require_room
from stability_bounds.simulation.setting.experiment import (
    DATA_STREAM,
    MOST_CHECKPOINTS,
    MOSTLY_PYTHON_SECONDS,
    NEIGHBOUR_STREAM,
    RUN_STREAM,
    Checkpoints,
    Experiment,
    geometric_stops,
)
from stability_bounds.simulation.setting.population import (
    NO_BEST_NETWORK,
    Population,
    Reference,
    best_seconds,
)
from stability_bounds.simulation.setting.theory import Theory, least_distance, stopped, value_of
from stability_bounds.simulation.summaries.moments import Moments, Repeats
from stability_bounds.simulation.summaries.outcome import NullField
from stability_bounds.simulation.training_path.outcome import Divergence, PathPoint, TrainingPathOutcome
from stability_bounds.simulation.training_path.run import Run
from stability_bounds.training.network import weight_count
from stability_bounds.training.optimiser import shares_rows
from stability_bounds.training.warm_up import load_optimiser_kernels
from stability_bounds.work.chunks import ChunkProgress, Split
from stability_bounds.work.job import Cost, Workspace

_MOST_ALGORITHMS = 12
_ASSESSING_SECONDS = 0.003

CountOrSteps = Annotated[
    Annotated[Checkpoints, Tag("number")]
    | Annotated[list[Count], Field(min_length=1, max_length=MOST_CHECKPOINTS), Tag("list")],
    Discriminator(lambda value: "list" if isinstance(value, list) else "number"),
]


class TrainingPath(Experiment[TrainingPathOutcome]):
    """Follows optimisers on many samples from a population. The defaults train long enough to overfit."""

    outcome_type = TrainingPathOutcome
    example = {
        "kind": "training-path",
        "data": {"synthetic": {"n": 200, "features": 50}},
        "loss": {"name": "logistic"},
        "algorithm": {"name": "sgd", "steps": 100000, "step_size": 0.5, "iterate": "averaged"},
    }

    kind: Literal["training-path"]
    data: Data = SyntheticData(synthetic=Synthetic(n=200, features=50))
    algorithm: AnyOptimiser | None = SgdOptimiser(
        name="sgd", steps=100_000, step_size=0.5, iterate=Iterate.AVERAGED
    )
    algorithms: Annotated[list[AnyOptimiser], Field(min_length=1, max_length=_MOST_ALGORITHMS)] | None = None
    """In place of `algorithm`. All train on the same samples and neighbours, from the same first weights."""
    checkpoints: CountOrSteps = 25
    """The steps to report, or their number. That many are spaced geometrically over the run's last three decades."""
    neighbours: Natural = 0
    """How many examples of each sample are replaced in turn, to measure `distance`."""
    ridge_solutions: Flag = True
    """Whether to find the ridge solution at each checkpoint of plain SGD or GD on a convex problem."""
    delta: p.Delta = 0.05
    repeats: Repeats = 25

    @model_validator(mode="before")
    @classmethod
    def _algorithms_replace_the_default(cls, fields: Any) -> Any:
        return (
            {"algorithm": None} | fields if isinstance(fields, dict) and fields.get("algorithms") else fields
        )

    @model_validator(mode="after")
    def _has_algorithms_one_way(self) -> Self:
        if (self.algorithm is None) == (self.algorithms is None):
            raise ValueError("give `algorithm` or `algorithms`, but not both")
        return self

    @classmethod
    def warm_up(cls) -> None:
        """A worker warms every kind up. In Python, the other kinds compile these kernels only if they need them."""
        super().warm_up()
        load_optimiser_kernels()

    def cost(self, workspace: Workspace) -> Cost:
        source = self.source(workspace)
        require_at_most("neighbours", self.neighbours, "n", self.n)
        runs = self._runs(source)
        if isinstance(self.checkpoints, list):
            longest = max(run.algorithm.schedule.steps for run in runs)
            require_at_most("checkpoints", max(self.checkpoints), "the steps", longest)
        for run in runs:
            weights = weight_count(self.model, source.summary.features)
            require_room("/checkpoints", len(run.stops), "models", weights, "weights")
            if shares_rows(run.algorithm, self.model):  # those train all their neighbours at once
                require_room("/neighbours", self.neighbours, "neighbours", weights, "weights")
        return self._split(source, runs).cost

    def run_chunk(self, index: int, workspace: Workspace) -> Any:
        source, progress = self.source(workspace), ChunkProgress(workspace)
        population = Population(source, self.model, self.loss, self.generator(DATA_STREAM), progress)
        runs = self._runs(source)
        split, diverged = self._split(source, runs), {}
        totals: list[dict[str, Moments]] = [{} for _ in runs]
        for piece in progress.pieces(split.pieces_of(index)):
            repeat, at = divmod(piece, len(runs))
            if at in diverged:
                continue
            try:
                streams = self.generator(RUN_STREAM, repeat), self.generator(NEIGHBOUR_STREAM, repeat)
                found = runs[at].follow(population, *streams)
            except Diverged as failure:
                if len(runs) == 1:
                    raise Diverged(failure.detail, f"{self._pointer(0)}/step_size") from None
                diverged[at] = failure.detail
            else:
                _add(totals[at], {name: Moments.of([values]) for name, values in found.items()})
        points = [(run, step) for run in runs for step in run.stops][index :: split.chunks]
        reference = population.reference(runs[0].algorithm.projection_radius)
        return {
            "reference": reference and reference.model_dump(),
            "diverged": list(diverged.items()),
            "moments": [{name: moments.to_json() for name, moments in total.items()} for total in totals],
            "bounds": [(run.position, step, self._bounds(population, run, step)) for run, step in points],
        }

    def merge(self, chunks: Iterable[Any], workspace: Workspace) -> TrainingPathOutcome:
        source = self.source(workspace)
        runs = self._runs(source)
        totals: list[dict[str, Moments]] = [{} for _ in runs]
        bounds: defaultdict[int, dict[int, Any]] = defaultdict(dict)
        diverged: dict[int, str] = {}
        for chunk in chunks:
            diverged = dict(chunk["diverged"]) | diverged
            for total, sent in zip(totals, chunk["moments"], strict=True):
                _add(total, {name: Moments.from_json(moments) for name, moments in sent.items()})
            for at, step, found in chunk["bounds"]:
                bounds[at][step] = found
        paths = {at: run.rows(totals[at], bounds[at]) for at, run in enumerate(runs) if at not in diverged}
        if not paths:
            raise Diverged(diverged[0], f"{self._pointer(0)}/step_size")
        first = paths[min(paths)]
        bounded = [
            (bound, row.step) for row in first if (bound := row.expected_excess_risk_bound) is not None
        ]
        return TrainingPathOutcome(
            n=self.n,
            data=source.summary,
            notes=source.notes,
            labels=_labels(self._algorithms),
            reference=chunk["reference"] and Reference(**chunk["reference"]),
            best_step=min(first, key=lambda row: row.true_risk).step,
            best_step_by_bound=min(bounded)[1] if bounded else None,
            diverged=[Divergence(algorithm=at, reason=diverged[at]) for at in sorted(diverged)],
            nulls=[null for at, rows in paths.items() for null in _nulls(runs[at], rows[-1])],
            rows=[row for rows in paths.values() for row in rows],
        )

    @property
    def _algorithms(self) -> list[Optimisers]:
        return [self.algorithm] if self.algorithm else self.algorithms or []

    def _pointer(self, position: int) -> str:
        return "/algorithm" if self.algorithm else f"/algorithms/{position}"

    def _runs(self, source: Source) -> list[Run]:
        runs = []
        for position, stated in enumerate(self._algorithms):
            algorithm = self.runnable(stated, self.n, source.summary, self._pointer(position))
            if isinstance(self.checkpoints, list):
                steps = algorithm.schedule.steps
                stops = sorted({step for step in self.checkpoints if step <= steps})
                message = "`checkpoints` has no step within the {steps} of algorithm {position}"
                require(stops != [], "checkpoints", message, steps=steps, position=position)
            else:
                stops = geometric_stops(algorithm, self.checkpoints)
            theory = Theory(self.n, self.loss, source.summary, algorithm, model=self.model)
            runs.append(Run(position, algorithm, theory, stops, self.neighbours, self.ridge_solutions))
        return runs

    def _split(self, source: Source, runs: list[Run]) -> Split:
        seconds = sum(self.repeats * run.seconds() + _ASSESSING_SECONDS * len(run.stops) for run in runs)
        balls = {run.algorithm.projection_radius for run in runs}
        solving = sum(best_seconds(self.model, self.loss, source.summary, ball) for ball in balls)
        pieces = self.repeats * len(runs)
        holds_gil = any(run.solves_ridge for run in runs) or seconds < pieces * MOSTLY_PYTHON_SECONDS
        return Split(pieces, seconds, source.seconds + solving, holds_gil)

    def _bounds(self, population: Population, run: Run, step: int) -> dict[str, float | None]:
        """The fields of a PathPoint that come from the theory."""
        population.progress.heartbeat()
        reference = population.reference(run.algorithm.projection_radius)
        theory = replace(run.theory, algorithm=stopped(run.algorithm, step), reference=reference)
        assessment = theory.assess(self.delta)
        found = {"distance_bound": least_distance(assessment) if self.neighbours else None}
        for name in ("gap", "excess_risk"):
            expected, likely = getattr(assessment.best, f"expected_{name}"), getattr(assessment.best, name)
            found[f"expected_{name}_bound"], found[f"{name}_bound"] = value_of(expected), value_of(likely)
            if entry := expected or likely:
                found |= {f"trivial_{name}": entry.trivial, "untrained_risk": entry.untrained}
        return found


def _add(total: dict[str, Moments], more: dict[str, Moments]) -> None:
    total |= {name: total[name] + moments if name in total else moments for name, moments in more.items()}


def _labels(algorithms: list[Optimisers]) -> list[str]:
    """Each algorithm's name, and the settings that tell it from the others."""
    stated = [_settings(algorithm) for algorithm in algorithms]
    return [
        ", ".join([algorithm.name, *(part for part in own if any(part not in other for other in stated))])
        for algorithm, own in zip(algorithms, stated, strict=True)
    ]


def _settings(algorithm: Optimisers) -> list[str]:
    fields = algorithm.model_dump(mode="json", exclude_defaults=True, exclude={"name", "step_size"})
    size = algorithm.model_dump(mode="json")["step_size"]
    fields = {"step_size": "listed" if isinstance(size, list) else size} | fields
    parts = (name if value is True else f"{name} {value}" for name, value in fields.items())
    return [part.removesuffix(".0").replace("_", " ") for part in parts]


def _nulls(run: Run, last: PathPoint) -> Iterator[NullField]:
    reasons = {"eq9_excess_risk": run.eq9.reason}
    if run.theory.model.name == "network":
        reasons |= dict.fromkeys(("reference", "excess_risk", "optimization_error"), NO_BEST_NETWORK)
    if last.implicit_ridge is None:
        reasons["implicit_ridge"] = "early stopping acts as a ridge for plain SGD and GD on a linear model"
    elif run.ridge_solutions and not run.solves_ridge:
        reasons["ridge_distance"] = "it needs a convex loss, and an implicit ridge that is not tiny"
    if run.neighbours:
        reasons["eq5_distance"] = run.eq5.reason
    if last.expected_gap_bound is None:
        reasons["expected_gap_bound"] = run.theory.why_unstable()
    if run.neighbours and last.distance_bound is None:
        reasons["distance_bound"] = run.theory.why_unstable()
    return (NullField(algorithm=run.position, field=name, reason=why) for name, why in reasons.items() if why)
