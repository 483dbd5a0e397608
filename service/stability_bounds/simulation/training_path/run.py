"""One algorithm of a `training-path` job: what each repeat measures, and the rows that the means give."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stability_bounds.core.algorithms import Iterate, Optimiser
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.simulation.setting.experiment import least_solvable_ridge
from stability_bounds.simulation.setting.population import Population, fitting_seconds, solve
from stability_bounds.simulation.setting.theory import Theory, stopped
from stability_bounds.simulation.summaries.moments import Moments
from stability_bounds.simulation.training_path.estimates import Eq5, Eq9
from stability_bounds.simulation.training_path.outcome import PathPoint
from stability_bounds.training.erm.minimiser import minimising_seconds
from stability_bounds.training.optimiser import comparison_seconds, has_tuned_kernels
from stability_bounds.training.risks import risk_seconds


@dataclass(frozen=True)
class Run:
    position: int
    algorithm: Optimiser
    theory: Theory
    stops: list[int]
    neighbours: int
    ridge_solutions: bool

    @cached_property
    def eq5(self) -> Eq5:
        return Eq5(self.theory, self.algorithm, self.stops)

    @cached_property
    def eq9(self) -> Eq9:
        return Eq9(self.theory)

    @cached_property
    def solves_ridge(self) -> bool:
        loss, least = self.theory.loss, self.implicit_ridge(self.stops[-1])
        is_solvable = least is not None and loss.ridge + least >= least_solvable_ridge(self.theory.data)
        return self.ridge_solutions and loss.family.convex and is_solvable

    def implicit_ridge(self, step: int) -> float | None:
        if not has_tuned_kernels(self.algorithm, self.theory.model):
            return None
        return 1 / float(stopped(self.algorithm, step).schedule.total())

    def seconds(self) -> float:
        """Of one repeat."""
        theory, stops, width = self.theory, len(self.stops), self.theory.data.features
        setting = (self.algorithm, theory.model, theory.loss, theory.n, width)
        seconds = fitting_seconds(*setting)
        if self.neighbours:
            seconds += sum(comparison_seconds(*setting, self.neighbours))
        seconds += risk_seconds(
            stops * (1 + self.solves_ridge), theory.data.rows + theory.n, width, theory.model
        )
        solves = self.solves_ridge * stops + (self.eq9.reason is None)
        return seconds + solves * minimising_seconds(theory.loss, theory.n, width)

    def follow(
        self, population: Population, rng: np.random.Generator, for_neighbours: np.random.Generator
    ) -> dict[str, Floats]:
        """One repeat, whose sample and first weights follow from `rng` alone. Raises Diverged."""
        algorithm, trainer, found = self.algorithm, population.trainer, {}
        rows = population.sample(self.theory.n, rng)
        if self.neighbours:
            chosen = for_neighbours.choice(len(rows), self.neighbours, replace=False)
            replacements = population.sample(len(rows), for_neighbours)
            found["distance"] = np.zeros(len(self.stops))
            for _, compared in trainer.compare(algorithm, rows, replacements, chosen, rng, self.stops):
                found["distance"] += compared.distances.sum(axis=1) / self.neighbours
            models = compared.path
            if self.eq5.reason is None:
                last = algorithm.model_copy(update={"iterate": Iterate.LAST})
                iterates = trainer.trace(last, rows, copy.deepcopy(rng), self.eq5.curve_steps[1:])
                found["curve"] = population.penalised_risks(np.pad(iterates, ((1, 0), (0, 0))), rows)
        else:
            models = trainer.trace(algorithm, rows, rng, self.stops)
        training, true = population.penalised_risks(models, rows), population.penalised_risks(models)
        found |= {"training_risk": training, "true_risk": true, "gap": true - training}
        if best := population.best(algorithm.projection_radius):
            found["optimization_error"] = training - population.penalised_risks(best.weights[None], rows)
            found["excess_risk"] = true - best.reference.risk
            if self.solves_ridge:
                solutions = self._ridge_path(population, rows)
                found["ridge_excess_risk"] = population.penalised_risks(solutions) - best.reference.risk
                found["ridge_distance"] = np.linalg.norm(solutions - models, axis=1)
        if self.eq9.reason is None:
            found["least_risk"] = population.penalised_risks(population.minimiser(rows)[None], rows)
        return found

    def rows(self, measured: dict[str, Moments], bounds: Mapping[int, dict[str, Any]]) -> list[PathPoint]:
        curve, least = measured.pop("curve", None), measured.pop("least_risk", None)
        by_eq5 = self.eq5.distances(curve.mean) if curve else None
        epoch = self.algorithm.sampler(self.theory.n).batch_size / self.theory.n
        rows = []
        for at, step in enumerate(self.stops):
            found: dict[str, Any] = {
                "algorithm": self.position,
                "step": step,
                "epoch": round(step * epoch, 12),
            }
            found |= {"implicit_ridge": self.implicit_ridge(step), "eq5_distance": by_eq5 and by_eq5[at]}
            for name, moments in measured.items():
                found |= {name: moments.mean[at], f"{name}_standard_error": moments.standard_error[at]}
            if least:
                found |= self.eq9.at(found["training_risk"], least.mean[0])
            rows.append(PathPoint(**found, **bounds[step]))
        return rows

    def _ridge_path(self, population: Population, rows: Indices) -> Floats:
        sample, data, loss = population.examples.at(rows), population.summary, population.loss
        path = [np.zeros(data.features)]
        for step in self.stops:
            ridged = loss.model_copy(update={"ridge": loss.ridge + (self.implicit_ridge(step) or 0.0)})
            path.append(solve(ridged, sample, data, population.progress, path[-1], accuracy=1e-4).weights)
        return np.array(path[1:])
