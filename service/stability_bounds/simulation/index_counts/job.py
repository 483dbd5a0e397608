"""Figure 1 of Fan and Lei: SGD's uniform and pointwise stability, from how often it draws each example."""

import math
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from stability_bounds.bounds.paper.sgd_problems import nonsmooth_pointwise, nonsmooth_uniform
from stability_bounds.core.algorithms import Batched
from stability_bounds.core.conditions import require_at_most
from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import (
    LARGEST_INTEGER,
    Count,
    Floats,
    Model,
    NonNegative,
    Positive,
    Whole,
)
from stability_bounds.core.samplers import Sampler
from stability_bounds.core.schedules import Schedule, StepSize
from stability_bounds.simulation.index_counts import draws
from stability_bounds.simulation.index_counts.outcome import Case, IndexCountsOutcome, IndexCountsRow
from stability_bounds.simulation.summaries.moments import Moments, Repeats
from stability_bounds.work.chunks import Split
from stability_bounds.work.job import Cost, Job, Workspace

CountedExamples = Annotated[int, Whole(1, LIST_LENGTH)]

_BLOCK_CELLS = 2**17  # counts held at once
_DEFAULT_STEP_SIZE = _DEFAULT_STRONG_CONVEXITY = 0.1


class StepsByN(Model):
    """T = scale n^power, rounded up."""

    scale: Positive = 1.0
    power: Annotated[NonNegative, Field(le=4)] = 1.0


class IndexCounts(Batched, Job[IndexCountsOutcome]):
    """Draws SGD's indices, and compares the uniform stability with the pointwise one. Nothing is trained.

    A draw counts as 1/batch_size of a step.
    """

    outcome_type = IndexCountsOutcome
    example = {"kind": "index-counts", "case": "smooth", "n": [100, 1000], "repeats": 25, "seed": 0}

    kind: Literal["index-counts"]
    case: Case = "smooth"
    """`smooth` is Eq 4.3, `nonsmooth` is Eq 4.6, and `strongly_convex` is Theorem 10 with Remark 9."""
    n: Annotated[list[CountedExamples], Field(min_length=1, max_length=1000)] = list(range(500, 5001, 500))
    """The sample sizes, one for each row."""
    steps: Count | StepsByN | None = None
    """A number, or a power of n. The default is n^2 for `nonsmooth`, and n otherwise."""
    step_size: StepSize | None = None
    """For `strongly_convex` only. The default is 0.1."""
    strong_convexity: Positive | None = None
    """For `strongly_convex` only. The default is 0.1."""
    repeats: Repeats = 25

    def cost(self, workspace: Workspace) -> Cost:
        if self.case == "strongly_convex":
            largest = max(self._schedule(n).largest for n in self.n)
            require_at_most("step_size", largest, "1/strong_convexity", 1 / self._strong_convexity)
        for field in ("step_size", "strong_convexity"):
            if self.case != "strongly_convex" and getattr(self, field) is not None:
                raise InputError(f"`{field}` belongs to `case=strongly_convex`", f"/{field}")
        require_at_most("batch_size", self.batch_size or 1, "the limit", LIST_LENGTH)
        for n in self.n:
            if (total := self._steps(n) * self._sampler(n).batch_size) > LARGEST_INTEGER:
                raise LimitExceeded(f"{total:.3g} draws at `n` = {n} exceed the limit of 2^53", "/steps")
        return self._split().cost

    def run_chunk(self, index: int, workspace: Workspace) -> Any:
        repeats = len(self._split().pieces_of(index))
        shares = np.cumsum([0.0, *self._seconds_by_row()])
        shares /= shares[-1]
        rng = self.generator(index)
        reached = 0.0

        def heartbeat() -> None:
            workspace.advance(reached)

        rows = []
        for row, n in enumerate(self.n):
            block = max(1, _BLOCK_CELLS // (n + 80))
            parts = []
            for done in range(0, repeats, block):
                reached = float(shares[row] + (shares[row + 1] - shares[row]) * done / repeats)
                heartbeat()
                parts.append(Moments.of(self._stabilities(n, min(block, repeats - done), rng, heartbeat)))
            rows.append(Moments.total(parts))
        return Moments.stacked(rows).to_json()

    def merge(self, chunks: Iterable[Any], workspace: Workspace) -> IndexCountsOutcome:
        total = Moments.total(map(Moments.from_json, chunks))
        rows = [
            IndexCountsRow(
                n=n,
                steps=self._steps(n),
                beta_uniform=means[0],
                beta_uniform_standard_error=errors[0],
                beta_pointwise=means[1],
                beta_pointwise_standard_error=errors[1],
            )
            for n, means, errors in zip(self.n, total.mean, total.standard_error, strict=True)
        ]
        unit = "2G²" if self.case == "strongly_convex" else "2G²η"
        return IndexCountsOutcome(case=self.case, unit=unit, rows=rows)

    def _stabilities(
        self, n: int, repeats: int, rng: np.random.Generator, heartbeat: Callable[[], None]
    ) -> Floats:
        """The uniform and the pointwise stability of each repeat."""
        sampler, steps = self._sampler(n), self._steps(n)
        if self.case == "strongly_convex":
            run = (sampler, self._schedule(n), self._strong_convexity / 2, rng, heartbeat)
            counts = np.array([draws.discounted_draws(*run) for _ in range(repeats)])
        else:
            counts = draws.draw_counts(sampler, steps, repeats, rng, heartbeat)
        largest = counts.max(axis=1) / sampler.batch_size
        rms = np.sqrt(np.vecdot(counts, counts) / n) / sampler.batch_size
        if self.case == "nonsmooth":
            return np.column_stack([nonsmooth_uniform(steps, largest), nonsmooth_pointwise(n, steps, rms)])
        return np.column_stack([largest, rms])

    @property
    def _strong_convexity(self) -> float:
        return self.strong_convexity or _DEFAULT_STRONG_CONVEXITY

    def _steps(self, n: int) -> int:
        if self.steps is None and isinstance(self.step_size, list):
            return len(self.step_size)
        steps = self.steps or StepsByN(power=2 if self.case == "nonsmooth" else 1)
        if isinstance(steps, int):
            return steps
        # The factor keeps 1.1 * 100 from rounding up to 111.
        return math.ceil(min(steps.scale * n**steps.power * (1 - 1e-15), 1e300))

    def _sampler(self, n: int) -> Sampler:
        return Sampler.of(self.sampling, n, self.batch_size)

    def _schedule(self, n: int) -> Schedule:
        return Schedule.of(self.step_size or _DEFAULT_STEP_SIZE, self._steps(n))

    def _seconds_by_row(self) -> list[float]:
        in_order = self.case == "strongly_convex"
        return [draws.counting_seconds(self._sampler(n), self._steps(n), in_order=in_order) for n in self.n]

    def _split(self) -> Split:
        return Split(self.repeats, self.repeats * sum(self._seconds_by_row()))
