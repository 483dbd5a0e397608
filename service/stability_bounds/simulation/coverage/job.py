"""Holds every bound that applies against many samples from a known distribution."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from stability_bounds.advice.assess import Assessment, Skipped
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.paper.moments import VectorMoment
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.algorithms import AnyAlgorithm, SgdOptimiser
from stability_bounds.core.conditions import require_at_most
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Flag, Floats
from stability_bounds.core.wording import quoted
from stability_bounds.simulation.coverage.checks import Claimed, OwnClaim, Quantity, check_moment
from stability_bounds.simulation.coverage.outcome import CoverageOutcome, ObservedQuantile, ObservedQuantity
from stability_bounds.simulation.setting.data import Source
from stability_bounds.simulation.setting.experiment import (
    DATA_STREAM,
    MOSTLY_PYTHON_SECONDS,
    RUN_STREAM,
    Experiment,
)
from stability_bounds.simulation.setting.population import (
    NO_BEST_NETWORK,
    Best,
    Population,
    Reference,
    best_seconds,
    fitting_seconds,
)
from stability_bounds.simulation.setting.theory import Theory
from stability_bounds.simulation.summaries.moments import Moments, Repeats
from stability_bounds.simulation.summaries.outcome import NullField
from stability_bounds.simulation.summaries.quantiles import Quantiles, tally
from stability_bounds.training.risks import risk_seconds
from stability_bounds.training.rule import Means
from stability_bounds.work.chunks import ChunkProgress, Split
from stability_bounds.work.job import Cost, Workspace

_ORDERS = (2, 4, 6, 8)
_LEVELS = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.0)
_MOST_DRAWS = 100_000
_AT_ONCE = 64  # linear models whose true risks are summed together
_AGAINST_THE_BEST = ("excess_risk", "unpenalised_excess_risk", "centred_gap", "centred_gradient_gap")


class Coverage(Experiment[CoverageOutcome]):
    """Draws many samples from a population, trains on each, and compares what happens with every bound."""

    outcome_type = CoverageOutcome
    example = {
        "kind": "coverage",
        "data": {"synthetic": {"n": 1000, "features": 10}},
        "loss": {"name": "logistic"},
        "algorithm": {"name": "sgd", "steps": 1000, "step_size": 0.05},
        "repeats": 1000,
    }

    kind: Literal["coverage"]
    algorithm: AnyAlgorithm = SgdOptimiser(name="sgd", steps=1000, step_size=0.05)
    delta: p.Delta = 0.05
    two_sided: Flag = False
    """Whether to check bounds on the absolute gap."""
    repeats: Repeats = 1000
    """Each has a sample and indices of its own."""
    claims: Annotated[list[OwnClaim], Field(max_length=100)] = []
    """Bounds of your own, each of which gets a row like the catalogue's."""
    draws: Flag = False
    """Whether the result lists each repeat's measurements."""

    def cost(self, workspace: Workspace) -> Cost:
        names = set(BOUNDS)
        for at, claim in enumerate(self.claims):
            if reason := self._unmeasurable.get(claim.quantity):
                raise InputError(f"{claim.quantity} cannot be measured: {reason}", f"/claims/{at}/quantity")
            if claim.name in names:
                raise InputError(f"another bound has the `name` {quoted(claim.name)}", f"/claims/{at}/name")
            names.add(claim.name)
        if self.draws:
            require_at_most("repeats", self.repeats, "the limit with `draws`", _MOST_DRAWS)
        source = self.source(workspace)
        return self._split(source, self._theory(source)).cost

    def run_chunk(self, index: int, workspace: Workspace) -> Any:
        source, progress = self.source(workspace), ChunkProgress(workspace)
        population = Population(source, self.model, self.loss, self.generator(DATA_STREAM), progress)
        best = population.best(getattr(self.algorithm, "projection_radius", None))
        theory = self._theory(source, best.reference if best else None)
        claimed = self._claimed(theory.assess(self.delta, two_sided=self.two_sided))
        wanted = self._measured(claimed)
        fits = (
            self._fit(population, theory, best, wanted, self.generator(RUN_STREAM, repeat))
            for repeat in progress.pieces(self._split(source, theory).pieces_of(index))
        )
        blocks = []
        while block := list(islice(fits, _AT_ONCE if best else 1)):
            blocks.append(self._observe(population, best, wanted, *zip(*block, strict=True)))
        observed = {name: np.concatenate([block[name] for block in blocks]) for name in wanted}
        # Relative to their bounds, high powers cannot overflow.
        moment_bounds = zip(_ORDERS, theory.gradient_gap_moments(_ORDERS), strict=False)
        powers = [(observed["gradient_gap"] / bound) ** order for order, bound in moment_bounds]
        return {
            "reference": best and best.reference.model_dump(),
            "tallies": {name: tally(values) for name, values in observed.items()},
            "moments": Moments.of(np.column_stack([*observed.values(), *powers])).to_json(),
            "violations": [one.violations(observed[one.quantity]) for one in claimed],
            "draws": np.column_stack(list(observed.values())).tolist() if self.draws else [],
        }

    def merge(self, chunks: Iterable[Any], workspace: Workspace) -> CoverageOutcome:
        quantiles: defaultdict[str, Quantiles] = defaultdict(Quantiles)
        violations, parts, draws = np.zeros(1, dtype=int), [], []
        for chunk in chunks:
            for name, tallied in chunk["tallies"].items():
                quantiles[name].add(tallied)
            violations = violations + np.array(chunk["violations"], dtype=int)
            parts.append(Moments.from_json(chunk["moments"]))
            draws += [dict(zip(quantiles, draw, strict=True)) for draw in chunk["draws"]]
        total = Moments.total(parts)
        means = list(zip(total.mean.tolist(), total.standard_error.tolist(), strict=True))
        observed = {
            name: self._summarise(*mean, quantiles[name])
            for name, mean in zip(quantiles, means, strict=False)
        }
        source = self.source(workspace)
        theory = self._theory(source, chunk["reference"] and Reference(**chunk["reference"]))
        assessment = theory.assess(self.delta, two_sided=self.two_sided)
        rows = [
            one.check(observed[one.quantity], count, self.repeats, self.delta)
            for one, count in zip(self._claimed(assessment), violations.tolist(), strict=True)
        ]
        powers = zip(_ORDERS, theory.gradient_gap_moments(_ORDERS), means[len(observed) :], strict=False)
        moments = [
            check_moment(order, bound, power, error, self.repeats) for order, bound, (power, error) in powers
        ]
        nulls = {name: NO_BEST_NETWORK for name in ("reference", "excess_risk") if theory.reference is None}
        return CoverageOutcome(
            n=self.n,
            repeats=self.repeats,
            delta=self.delta,
            data=theory.data,
            reference=theory.reference,
            refuted=[row.id for row in rows if row.refuted]
            + [VectorMoment.id] * any(m.refuted for m in moments),
            notes=source.notes,
            observed=observed,
            rows=rows,
            moments=moments,
            skipped=_unchecked(assessment, {*(row.id for row in rows), *[VectorMoment.id] * bool(moments)}),
            nulls=[NullField(field=field, reason=reason) for field, reason in nulls.items()],
            draws=draws if self.draws else None,
        )

    def _theory(self, source: Source, reference: Reference | None = None) -> Theory:
        algorithm = self.runnable(self.algorithm, self.n, source.summary)
        return Theory(self.n, self.loss, source.summary, algorithm, reference, self.model)

    def _split(self, source: Source, theory: Theory) -> Split:
        data, n, is_network = source.summary, self.n, self.model.name == "network"
        each = fitting_seconds(theory.algorithm, self.model, self.loss, n, data.features)
        passes = 3 if is_network and any(claim.quantity == "gradient_gap" for claim in self.claims) else 1
        each += (
            passes * risk_seconds(_AT_ONCE, data.rows + n * is_network, data.features, self.model) / _AT_ONCE
        )
        each += 6e-5 + n * (1e-8 + 3e-10 * data.features)
        radius = getattr(self.algorithm, "projection_radius", None)
        setup = source.seconds + best_seconds(self.model, self.loss, data, radius) + 0.01
        return Split(
            self.repeats, self.repeats * each, setup, holds_gil=not is_network or each < MOSTLY_PYTHON_SECONDS
        )

    @property
    def _unmeasurable(self) -> dict[str, str]:
        """The quantities that have no meaning here, each with the reason."""
        reasons = dict.fromkeys(_AGAINST_THE_BEST, NO_BEST_NETWORK) if self.model.name == "network" else {}
        return (
            reasons if self.loss.family.classifies else reasons | {"error_gap": "the loss does not classify"}
        )

    def _claimed(self, assessment: Assessment) -> list[Claimed]:
        found = (Claimed.by_catalogue(entry, self.two_sided) for entry in assessment.bounds)
        known = [one for one in found if one.quantity in get_args(Quantity)]
        return known + [Claimed.by_user(claim, known) for claim in self.claims]

    def _measured(self, claimed: list[Claimed]) -> list[str]:
        """The usual quantities, and any other that something bounds."""
        wanted = {"gap", "error_gap", "excess_risk", "norm", *(one.quantity for one in claimed)}
        is_usual = {
            "absolute_gap": self.two_sided,
            "gradient_gap": self.model.name == "linear",
            "unpenalised_excess_risk": self.loss.ridge > 0,
        }
        return [
            name
            for name in get_args(Quantity)
            if (name in wanted or is_usual.get(name)) and name not in self._unmeasurable
        ]

    def _fit(
        self,
        population: Population,
        theory: Theory,
        best: Best | None,
        wanted: list[str],
        rng: np.random.Generator,
    ) -> tuple[Floats, Means, Means | None]:
        """A model, its means on its sample, and those of the best model if a centred quantity needs them."""
        rows = population.sample(self.n, rng)
        model = population.fit(theory.algorithm, rows, rng)
        is_centred = any(name.startswith("centred") for name in wanted)
        of_best = population.risks.of_one(best.weights, rows) if best and is_centred else None
        return model, population.risks.of_one(model, rows, gradients="gradient_gap" in wanted), of_best

    def _observe(
        self, population: Population, best: Best | None, wanted: list[str], *fits: tuple[Any, ...]
    ) -> dict[str, Floats]:
        models, training = np.array(fits[0]), Means.stacked(fits[1])
        true = population.risks.of_many(models, gradients="gradient_gap" in wanted)
        gaps, gradient_gaps = true.loss - training.loss, true.gradient - training.gradient
        observed = {
            "gap": gaps,
            "absolute_gap": np.abs(gaps),
            "error_gap": true.error - training.error,
            "gradient_gap": np.linalg.norm(gradient_gaps, axis=1),
            "norm": np.linalg.norm(models, axis=1),
        }
        if best:
            observed["excess_risk"] = true.loss + population.penalty(models) - best.reference.risk
            observed["unpenalised_excess_risk"] = true.loss - best.unpenalised_risk
        if best and fits[2][0]:
            of_best = Means.stacked(fits[2])
            observed["centred_gap"] = gaps - (best.unpenalised_risk - of_best.loss)
            centred = gradient_gaps - (best.gradient - of_best.gradient)
            observed["centred_gradient_gap"] = np.linalg.norm(centred, axis=1)
        return observed

    def _summarise(self, mean: float, error: float, quantiles: Quantiles) -> ObservedQuantity:
        levels = sorted({*_LEVELS, 1 - self.delta})
        listed = [
            ObservedQuantile(level=level, value=value, value_standard_error=spread)
            for level, value, spread in zip(levels, *quantiles.at(levels), strict=True)
        ]
        return ObservedQuantity(mean=mean, mean_standard_error=error, quantiles=listed)


def _unchecked(assessment: Assessment, checked: set[str]) -> list[Skipped]:
    unmeasured = [
        Skipped(id=entry.id, reason=f"it applies, but coverage does not measure {entry.quantity}")
        for entry in assessment.bounds
    ]
    return [skipped for skipped in (*unmeasured, *assessment.skipped) if skipped.id not in checked]
