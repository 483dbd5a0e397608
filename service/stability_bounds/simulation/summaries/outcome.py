"""What the outcomes of all simulations share."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from stability_bounds.core.model import Cell, Model
from stability_bounds.work.job import Outcome


class NullField(Model):
    """A field that is null or absent, and why."""

    algorithm: int = 0
    """Its position in the request."""
    field: str
    reason: str


class SimulatedOutcome(Outcome):
    """Each kind declares its `rows`."""

    printed: ClassVar[Sequence[str]]
    """The columns that `print` shows."""

    guarantee: Literal["estimate"] = "estimate"
    notes: list[str] = []
    """What you should know of the table."""

    def records(self) -> Sequence[dict[str, Cell]]:
        return [row.model_dump(mode="json") for row in vars(self)["rows"]]

    def shown_records(self) -> Sequence[dict[str, Cell]]:
        return self._shown(self.records())

    def to_latex(self) -> str:
        """The columns that `print` shows, for booktabs, each mean with its standard error."""
        from stability_bounds.catalogue import latex

        return latex.table_of_means(self._named_records(), self.printed, self.cited())

    def _named_records(self) -> Sequence[dict[str, Cell]]:
        return self.records()

    def _shown(self, records: Sequence[Any]) -> list[dict[str, Cell]]:
        """To three digits, which is as far as a simulated mean is known."""
        return [
            {name: f"{row[name]:.3g}" if isinstance(row[name], float) else row[name] for name in self.printed}
            for row in records
        ]
