"""What an `index-counts` job finds."""

from collections.abc import Sequence
from typing import Literal

from stability_bounds.core.chart import Axis, Chart, series
from stability_bounds.core.model import Model
from stability_bounds.simulation.summaries.outcome import SimulatedOutcome

Case = Literal["smooth", "nonsmooth", "strongly_convex"]

_TITLES: dict[Case, str] = {
    "smooth": "Convex and smooth (Eq 4.3)",
    "nonsmooth": "Convex and nonsmooth (Eq 4.6)",
    "strongly_convex": "Strongly convex (Theorem 10)",
}


class IndexCountsRow(Model):
    n: int
    steps: int
    beta_uniform: float
    """The largest stability of any example, averaged over the repeats."""
    beta_uniform_standard_error: float
    beta_pointwise: float
    """The root mean square of the examples' stabilities, averaged over the repeats."""
    beta_pointwise_standard_error: float


class IndexCountsOutcome(SimulatedOutcome):
    """Simulated means over index sequences. They are estimates, not guarantees."""

    printed = ("n", "steps", "beta_uniform", "beta_pointwise")

    case: Case
    unit: str
    """The factor that turns the rows into stabilities in function values."""
    rows: list[IndexCountsRow]

    def sentence(self) -> str:
        row = max(self.rows, key=lambda row: row.n)
        return (
            f"At n = {row.n:,} and {row.steps:,} steps, SGD's uniform stability is about {row.beta_uniform:.3g} "
            f"and its pointwise stability {row.beta_pointwise:.3g}, in units of {self.unit}."
        )

    def charts(self) -> Sequence[Chart]:
        rows = [vars(row) for row in sorted(self.rows, key=lambda row: row.n)]
        scale: Literal["log", "linear"] = "log" if rows[-1]["n"] >= 100 * rows[0]["n"] else "linear"
        return [
            Chart(
                title=_TITLES[self.case],
                x=Axis(label="Sample size n", scale=scale),
                y=Axis(
                    label=f"Stability β / ({self.unit})", scale="linear" if self.case == "smooth" else scale
                ),
                series=series("Uniform", rows, "n", "beta_uniform")
                + series("Pointwise", rows, "n", "beta_pointwise"),
            )
        ]
