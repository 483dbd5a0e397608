"""What a `rates` job finds."""

from collections.abc import Sequence

from stability_bounds.core.chart import Axis, Chart, series
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Cell, Model
from stability_bounds.simulation.rates.recipes import AnyRecipe
from stability_bounds.simulation.setting.data import DataSummary
from stability_bounds.simulation.setting.population import Reference
from stability_bounds.simulation.summaries.charts import against_bounds
from stability_bounds.simulation.summaries.outcome import SimulatedOutcome


class RatePoint(Model):
    label: str
    n: int
    steps: int
    step_size: float
    """Of the first step."""
    excess_risk: float
    """The mean over the repeats."""
    excess_risk_standard_error: float
    expected_excess_risk_bound: float | None
    trivial_excess_risk: float | None
    """What holds without any theorem, where anything does."""
    untrained_risk: float | None = None
    """The untrained model's loss. A bound that is no less than this or the trivial one is vacuous."""


class FittedRate(Model):
    label: str
    recipe: AnyRecipe
    loss: Loss
    data: DataSummary
    reference: Reference
    step_scale: float
    promised_exponent: float | None
    """The worst case as n grows, or null for your own recipe. At small n a distribution may do worse."""
    fitted_exponent: float | None
    """The least-squares slope of ln(excess risk) on ln(n). Null without two positive means."""
    fitted_exponent_standard_error: float | None


class RatesOutcome(SimulatedOutcome):
    """Simulated means and fitted slopes. They are estimates, not guarantees."""

    printed = ("label", "n", "steps", "step_size", "excess_risk", "expected_excess_risk_bound")

    fits: list[FittedRate]
    rows: list[RatePoint]

    def sentence(self) -> str:
        lines = [
            "The exponent of n in the mean excess risk, as estimated and as promised for the worst case:"
        ]
        for fit in self.fits:
            fitted = "too few positive means to fit"
            if fit.fitted_exponent is not None:
                fitted = f"{fit.fitted_exponent:.2f} ± {fit.fitted_exponent_standard_error:.2f}"
            promised = "" if fit.promised_exponent is None else f", promised {fit.promised_exponent:.3g}"
            lines.append(f"  {fit.label}: {fitted}{promised}")
        return "\n".join(lines)

    def records(self) -> Sequence[dict[str, Cell]]:
        exponents = {"promised_exponent", "fitted_exponent", "fitted_exponent_standard_error"}
        fits = {fit.label: fit.model_dump(include=exponents) for fit in self.fits}
        return [row.model_dump() | fits[row.label] for row in self.rows]

    def charts(self) -> Sequence[Chart]:
        placed = [vars(fit) | {"at": at} for at, fit in enumerate(self.fits)]
        exponents = Chart(
            title="Fitted and promised rates",
            x=Axis(label="Recipe and loss", categories=[fit.label for fit in self.fits]),
            y=Axis(label="Exponent of n in the excess risk"),
            series=series("Fitted", placed, "at", "fitted_exponent", "points")
            + series("Promised", placed, "at", "promised_exponent", "points"),
        )
        curves = [self._curve(fit) for fit in self.fits]
        return [exponents, *curves] if len(curves) > 1 else curves

    def _curve(self, fit: FittedRate) -> Chart:
        rows = [dict(row) for row in self.rows if row.label == fit.label]
        first, last, promised = rows[0], rows[-1], fit.promised_exponent
        for row in rows:
            row["promised"] = promised and first["excess_risk"] * (row["n"] / first["n"]) ** promised
        slopes = {"fitted": fit.fitted_exponent, "promised": promised}
        said = ", ".join(f"{slope:.3g} {name}" for name, slope in slopes.items() if slope is not None)
        return against_bounds(
            f"Excess risk: {fit.label} (slope {said or 'unknown'})",
            Axis(label="Sample size n", scale="log"),
            "Excess risk",
            series("Measured mean", rows, "n", "excess_risk")
            + series("Promised slope", rows, "n", "promised", "dashed")
            + series("Bound in expectation", rows, "n", "expected_excess_risk_bound", "dashed"),
            last["trivial_excess_risk"],
            last["untrained_risk"],
        )
