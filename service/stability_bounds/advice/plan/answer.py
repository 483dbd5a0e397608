"""What plan answers."""

from typing import Any

from stability_bounds.advice.held_out import HeldOut
from stability_bounds.bounds.answer import Answer
from stability_bounds.core.model import Cell, Model
from stability_bounds.results import Result


class Tuning(Model):
    steps: int | None = None
    step_size: float | None = None
    ridge: float
    """For `erm`, the penalty's weight. For descent, the effective weight 1/(step_size steps)."""
    params: dict[str, float] | None = None
    """For an estimator: its own parameter that gives this penalty."""
    value: float | None = None
    """The guaranteed excess risk. Absent if no result covers these settings."""
    vacuous: bool | None = None
    """Whether the untrained model is known to do as well as the value."""
    optimization: float | None = None
    generalization: float | None = None
    """The two parts of the value. For `erm` the first is what the penalty costs."""
    bound: Answer | None = None


class Change(Model):
    """An input that the request gave, or that has another default in assess, and that the plan replaces."""

    input: str
    """A dotted path into the request."""
    given: float | str
    planned: float | str


class Plan(Result):
    """The settings with the least guaranteed excess risk."""

    n: int
    best: Tuning
    recipe: Tuning
    """The slides' orders with their constants set to 1, and a smooth loss's step at most 1/(2 smoothness).
    For `erm`, lambda = 1/sqrt(n)."""
    by_budget: list[Tuning]
    """When the steps are open: the best settings within 1, 10, 100, ... steps."""
    setup: dict[str, Any]
    """A request for assess: every input of this one, with the best settings filled in."""
    changes: list[Change]
    next_step: str
    """One sentence that says what to do next."""
    held_out: HeldOut

    def sentence(self) -> str:
        if self.best.vacuous or self.best.bound is None:
            return self.next_step
        return f"{self.next_step} {self.best.bound.statement}"

    def cited(self) -> list[str]:
        return [self.best.bound.id] if self.best.bound else []

    def records(self) -> list[dict[str, Cell]]:
        plans = [
            ("best", self.best),
            ("recipe", self.recipe),
            *(("fewer steps", row) for row in self.by_budget),
        ]
        return [
            {"plan": name} | row.model_dump(exclude={"bound", "params"}, exclude_none=True)
            for name, row in plans
        ]
