"""What assess answers."""

from stability_bounds.advice.held_out import HeldOut
from stability_bounds.advice.remedies import Remedy
from stability_bounds.bounds.answer import Answer
from stability_bounds.core.model import Cell, Model
from stability_bounds.results import Result


class Assessed(Answer):
    """One result, as it applies to the set-up."""

    quantity: str
    """What is bounded. It starts with `expected_` for a bound in expectation."""
    via: list[str]
    """The results that gave this one its stability."""
    inputs: dict[str, float | bool | str]
    """What this result was given, but for lists and schedules. Its delta may be a share of the set-up's."""
    next_step: str | None = None
    """For a best bound: what to do next about this quantity."""
    blame: str | None = None
    """For a best bound that is vacuous: the input that needs the smallest change."""
    remedies: list[Remedy] | None = None
    """For such a bound, each single change that would make it useful, the smallest first."""


class Best(Model):
    """The least guaranteed bound on each quantity, the most telling first. An estimate is never here."""

    error: Assessed | None = None
    """A classifier's test error."""
    error_gap: Assessed | None = None
    """A classifier's test error minus its training error."""
    expected_error_gap: Assessed | None = None
    gap: Assessed | None = None
    """Test loss minus training loss."""
    expected_gap: Assessed | None = None
    excess_risk: Assessed | None = None
    """Of the penalised loss, if there is a ridge penalty; else against the comparator."""
    expected_excess_risk: Assessed | None = None
    unpenalised_excess_risk: Assessed | None = None
    """Of a ridge model against the comparator, in the loss alone."""
    expected_unpenalised_excess_risk: Assessed | None = None
    gradient_gap: Assessed | None = None
    """The norm of the test gradient minus the training gradient."""
    expected_gradient_gap: Assessed | None = None

    def __repr__(self) -> str:
        lines = (f"    {entry.quantity}=<{entry.id}: {entry.value:.4g}>," for entry in self.entries())
        return "\n".join(["Best(", *lines, ")"])

    def __contains__(self, quantity: str) -> bool:
        return vars(self).get(quantity) is not None

    def __getitem__(self, quantity: str) -> Assessed:
        found = {entry.quantity: entry for entry in self.entries()}
        if quantity not in found:
            raise KeyError(
                f"nothing bounds {quantity!r} here; the set-up has {', '.join(found) or 'no bound'}"
            )
        return found[quantity]

    def entries(self) -> list[Assessed]:
        return [entry for _, entry in self if entry is not None]


class Skipped(Model):
    id: str
    reason: str


class Assessment(Result):
    """The best bounds for a training set-up, all the others, and what to do next."""

    best: Best
    headline: str | None = None
    """The quantity in `best` to show first: the first on the error or the loss that is not vacuous, if any is."""
    next_step: str
    """One sentence that says what to do next."""
    held_out: HeldOut
    bounds: list[Assessed]
    """Every result that applies, by quantity and then from the least."""
    skipped: list[Skipped]
    """Every other result, with the reason."""
    constants: dict[str, float]
    """The constants that were stated or derived. `radius` bounds the norm of the weights."""
    variables: dict[str, float]
    """The inputs along which curves can be drawn, by their dotted paths, with their values."""
    notes: list[str]
    """What the bounds assume beyond the request."""

    def sentence(self) -> str:
        if self.headline is None or self.best[self.headline].vacuous:
            return self.next_step
        return f"{self.best[self.headline].statement} {self.next_step}"

    def shown_records(self) -> list[dict[str, Cell]]:
        return self.records() if len(self.best.entries()) > 1 else []

    def records(self) -> list[dict[str, Cell]]:
        columns = ("quantity", "value", "guarantee", "vacuous", "id")
        return [{name: getattr(entry, name) for name in columns} for entry in self.best.entries()]
