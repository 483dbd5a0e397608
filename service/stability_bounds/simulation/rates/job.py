"""Excess risk against the sample size under each of the slides' recipes."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from stability_bounds.core.algorithms import Optimiser
from stability_bounds.core.architectures import LINEAR
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Number
from stability_bounds.simulation.rates.outcome import FittedRate, RatePoint, RatesOutcome
from stability_bounds.simulation.rates.recipes import USUAL_LOSSES, AnyRecipe, Trial, usual_data
from stability_bounds.simulation.setting.data import (
    Data,
    DataSummary,
    SampleSize,
    Source,
    size_pointer,
    source_of,
    stated_size,
)
from stability_bounds.simulation.setting.experiment import DATA_STREAM, RUN_STREAM, check_loss, datasets_of
from stability_bounds.simulation.setting.population import Population, Reference, best_seconds
from stability_bounds.simulation.setting.theory import Theory, value_of
from stability_bounds.simulation.summaries.moments import Moments, Repeats
from stability_bounds.training.risks import risk_seconds
from stability_bounds.training.sgd import training_seconds
from stability_bounds.work.chunks import ChunkProgress, Split
from stability_bounds.work.job import Cost, Job, Workspace


class Rates(Job[RatesOutcome]):
    """Trains at several sample sizes with the slides' steps and step sizes, and fits the exponent of n."""

    outcome_type = RatesOutcome
    example = {"kind": "rates", "recipes": ["averaged"], "loss": {"name": "hinge"}, "n": [64, 128, 256, 512]}

    kind: Literal["rates"]
    recipes: Annotated[list[AnyRecipe], Field(min_length=1, max_length=12)] | None = None
    """The slides' recipes by name, or your own by their exponents. The default is every named recipe that
    applies."""
    loss: Loss | None = None
    """The default is a loss for each regime that a recipe distinguishes."""
    data: Data | None = None
    """The default is synthetic data that suit each recipe."""
    n: Annotated[list[SampleSize], Field(min_length=2, max_length=50)] = [64, 128, 256, 512, 1024]
    step_scale: Annotated[Number, Field(ge=1e-30, le=1e30)] | None = None
    """The constant before each recipe's step size. By default it follows from the best model's norm."""
    repeats: Repeats = 20

    @field_validator("n")
    @classmethod
    def _in_order(cls, sizes: list[int]) -> list[int]:
        if len(set(sizes)) < len(sizes):
            raise ValueError("a sample size is listed twice")
        return sorted(sizes)

    @property
    def datasets(self) -> Sequence[str]:
        return datasets_of(self.data)

    def cost(self, workspace: Workspace) -> Cost:
        if self.data is not None and stated_size(self.data) is not None:
            raise InputError("rates takes its sample sizes from the list `n`", size_pointer(self.data))
        costs = [self._split(*entry).cost for entry in self._trials(workspace)]
        chunks, seconds = sum(cost.chunks for cost in costs), sum(cost.core_seconds for cost in costs)
        return Cost(chunks, seconds, holds_gil=True)

    def run_chunk(self, index: int, workspace: Workspace) -> Any:
        trials = self._trials(workspace)
        splits = [self._split(*entry) for entry in trials]
        parts = [(at, part) for at, split in enumerate(splits) for part in range(split.chunks)]
        position, part = parts[index]
        (trial, source), progress = trials[position], ChunkProgress(workspace)
        population = Population(source, LINEAR, trial.loss, self.generator(DATA_STREAM), progress)
        reference = population.reference()
        assert reference is not None
        algorithms = self._algorithms(trial, source.summary, reference)

        def excess_risks(rng: np.random.Generator) -> Moments:
            # The largest n takes most of the time, so it goes first and sets the progress.
            models = [population.fit(algorithms[n], population.sample(n, rng), rng) for n in self.n[::-1]]
            return Moments.of([population.penalised_risks(np.array(models[::-1])) - reference.risk])

        repeats = progress.pieces(splits[position].pieces_of(part))
        total = Moments.total(excess_risks(self.generator(RUN_STREAM, repeat)) for repeat in repeats)
        bounds = []
        for n in self.n[part :: splits[position].chunks]:
            progress.heartbeat()
            least = (
                Theory(n, trial.loss, source.summary, algorithms[n], reference)
                .assess()
                .best.expected_excess_risk
            )
            bounds.append((n, value_of(least), least and least.trivial, least and least.untrained))
        return {
            "trial": position,
            "reference": reference.model_dump(),
            "moments": total.to_json(),
            "bounds": bounds,
        }

    def merge(self, chunks: Iterable[Any], workspace: Workspace) -> RatesOutcome:
        trials, fits, rows = self._trials(workspace), [], []
        for position, grouped in groupby(chunks, itemgetter("trial")):
            (trial, source), parts = trials[position], list(grouped)
            total = Moments.total(Moments.from_json(part["moments"]) for part in parts)
            reference, summary = Reference(**parts[0]["reference"]), source.summary
            algorithms = self._algorithms(trial, summary, reference)
            bounds = {n: rest for part in parts for n, *rest in part["bounds"]}
            for (n, algorithm), mean, error in zip(
                algorithms.items(), total.mean, total.standard_error, strict=True
            ):
                bound, trivial, untrained = bounds[n]
                rows.append(
                    RatePoint(
                        label=trial.label,
                        n=n,
                        steps=algorithm.schedule.steps,
                        step_size=algorithm.schedule.largest,
                        excess_risk=mean,
                        excess_risk_standard_error=error,
                        expected_excess_risk_bound=bound,
                        trivial_excess_risk=trivial,
                        untrained_risk=untrained,
                    )
                )
            exponent, spread = _fit_exponent(self.n, total)
            fits.append(
                FittedRate(
                    label=trial.label,
                    recipe=trial.recipe,
                    loss=trial.loss,
                    data=summary,
                    reference=reference,
                    step_scale=self._scale(trial, summary, reference),
                    promised_exponent=trial.promised_exponent,
                    fitted_exponent=exponent,
                    fitted_exponent_standard_error=spread,
                )
            )
        return RatesOutcome(fits=fits, rows=rows, notes=source.notes)

    def _trials(self, workspace: Workspace) -> list[tuple[Trial, Source]]:
        if self.loss is not None:
            check_loss(self.loss)
        trials, refusals = [], []
        sources: dict[object, Source] = {}  # a table is encoded once for all losses that read it alike
        for recipe in dict.fromkeys(self.recipes or USUAL_LOSSES):
            for loss in [self.loss] if self.loss else USUAL_LOSSES.get(recipe, [Loss(name="logistic")]):
                trial = Trial(recipe, loss, self.data or usual_data(recipe))
                reading = (self.data is None and recipe, loss.family.classifies, loss.family.convex)
                source = sources[reading] = sources.get(reading) or source_of(trial.data, loss, workspace)
                if (objection := trial.objection(source.summary, self.n[0])) is None:
                    trials.append((trial, source))
                else:
                    refusals.append(f"the {recipe} recipe does not apply: {objection}")
        if refusals and (self.recipes or not trials):
            raise PreconditionFailed(refusals[0], "/recipes" if self.recipes else "/loss")
        if len({trial.label for trial, _ in trials}) < len(trials):
            raise InputError("two recipes have the same `name`", "/recipes")
        return trials

    def _scale(self, trial: Trial, summary: DataSummary, reference: Reference) -> float:
        return self.step_scale or trial.natural_scale(summary, reference, self.n[0])

    def _algorithms(self, trial: Trial, summary: DataSummary, reference: Reference) -> dict[int, Optimiser]:
        scale = self._scale(trial, summary, reference)
        return {n: trial.algorithm(n, scale, summary) for n in self.n}

    def _split(self, trial: Trial, source: Source) -> Split:
        data = source.summary
        each = sum(training_seconds(trial.algorithm(n, 1.0, data), n, data.features) for n in self.n)
        each += risk_seconds(len(self.n), data.rows, data.features)
        return Split(
            self.repeats, self.repeats * each, source.seconds + best_seconds(LINEAR, trial.loss, data) + 0.01
        )


def _fit_exponent(sizes: list[int], risks: Moments) -> tuple[float | None, float | None]:
    """The slope, and its standard error from those of the means, which are independent."""
    usable = risks.mean > 0
    if usable.sum() < 2:
        return None, None
    logs = np.log(sizes)[usable]
    weights = (logs - logs.mean()) / (logs.var() * len(logs))
    means, errors = risks.mean[usable], risks.standard_error[usable]
    return float(weights @ np.log(means)), float(np.linalg.norm(weights * errors / means))
