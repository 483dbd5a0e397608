"""What a `coverage` job finds."""

from collections.abc import Sequence

from stability_bounds.advice.assess import Skipped
from stability_bounds.bounds.claims import Guarantee
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.chart import Axis, Chart, Series, series
from stability_bounds.core.model import Model
from stability_bounds.core.wording import confidence
from stability_bounds.simulation.setting.data import DataSummary
from stability_bounds.simulation.setting.population import Reference
from stability_bounds.simulation.summaries.charts import against_bounds
from stability_bounds.simulation.summaries.outcome import NullField, SimulatedOutcome

_CHARTED = {
    "gap": "Test loss minus training loss",
    "absolute_gap": "Absolute difference between test and training loss",
    "error_gap": "Error rate minus training error rate",
    "gradient_gap": "Norm of the gap in gradients",
    "excess_risk": "Excess risk",
}


class ObservedQuantile(Model):
    level: float
    value: float
    """Rounded up by less than 0.05%."""
    value_standard_error: float


class ObservedQuantity(Model):
    mean: float
    mean_standard_error: float
    quantiles: list[ObservedQuantile]


class BoundCheck(Model):
    """One bound against the repeats."""

    id: str
    quantity: str
    guarantee: Guarantee
    bound: float
    two_sided: bool | None = None
    """Whether it bounds the gap's absolute value, which asks more of it than bounding one side."""
    vacuous: bool
    """Whether it is no better than the lesser of `trivial` and `untrained`."""
    trivial: float | None
    """What holds with no theorem at all, if anything does."""
    untrained: float | None = None
    """The untrained model's level."""
    checked: bool = True
    """False if it is no better than `trivial`, so that no sample could refute it."""
    observed: float
    """What the bound must exceed: the 1 - delta quantile, the mean, or the largest value."""
    observed_standard_error: float
    tightness: float | None
    """observed / bound, which is 1 for a bound with no slack."""
    violations: int | None
    """The repeats above the bound. Null for a bound in expectation, which single repeats may exceed."""
    violation_rate_low: float | None
    """With `violation_rate_high`, a 95% Clopper-Pearson interval for the chance of a violation."""
    violation_rate_high: float | None
    refuted: bool
    """Whether the repeats contradict the bound beyond chance, at the level 1e-6. A mean needs 100 repeats."""


class MomentCheck(Model):
    """The p-norm of the gradient gap, against the bound that follows from Theorem 1."""

    order: int
    observed: float
    observed_standard_error: float
    bound: float
    refuted: bool


class CoverageOutcome(SimulatedOutcome):
    """Measurements on one distribution. They can refute a bound, but are not guarantees themselves."""

    printed = ("id", "quantity", "guarantee", "two_sided", "bound", "observed", "vacuous", "refuted")

    n: int
    repeats: int
    delta: float
    data: DataSummary
    reference: Reference | None
    refuted: list[str]
    """The bounds that the repeats contradict beyond chance."""
    observed: dict[str, ObservedQuantity]
    rows: list[BoundCheck]
    moments: list[MomentCheck]
    """Empty where no result gives the stability in gradients."""
    skipped: list[Skipped]
    nulls: list[NullField] = []
    draws: list[dict[str, float]] | None = None
    """Each repeat's measurements, if the request asked for them."""

    def sentence(self) -> str:
        gap = self.observed["gap"]
        lines = [
            f"Over {self.repeats:,} samples of {self.n:,}, the mean gap is about {gap.mean:.3g} "
            f"± {gap.mean_standard_error:.2g}."
        ]
        if not self.rows:
            return f"{lines[0]}\nNo bound applies: `skipped` gives the reasons."
        checked = sum(row.checked for row in self.rows)
        trivial = f" Trivial, and so not checked: {len(self.rows) - checked}." * (checked < len(self.rows))
        lines.append(f"Bounds checked: {checked}. Refuted: {', '.join(self.refuted) or 'none'}.{trivial}")
        on_the_gap = (row for row in self.rows if row.quantity in ("gap", "absolute_gap"))
        likely = [
            row for row in on_the_gap if row.guarantee is Guarantee.HIGH_PROBABILITY and row.id in BOUNDS
        ]
        if least := min(likely, key=lambda row: row.bound, default=None):
            lines.append(
                f"The least bound on the {least.quantity.replace('_', ' ')} at {confidence(self.delta)} is {least.id}: "
                f"{least.bound:.3g}{', which is vacuous' * least.vacuous}, against an observed {least.observed:.3g}."
            )
        return "\n".join(lines)

    def cited(self) -> Sequence[str]:
        return [row.id for row in self.rows if row.id in BOUNDS]

    def charts(self) -> Sequence[Chart]:
        charts = [self._bounds_chart(quantity, expected=False) for quantity in _CHARTED]
        charts += [self._bounds_chart(quantity, expected=True) for quantity in _CHARTED]
        return [*filter(None, charts), self._quantile_chart(), *filter(None, [self._moment_chart()])]

    def _bounds_chart(self, quantity: str, *, expected: bool) -> Chart | None:
        rows = [
            row
            for row in self.rows
            if row.quantity == quantity and (row.guarantee is Guarantee.EXPECTATION) == expected
        ]
        if not rows:
            return None
        placed = [vars(row) | {"at": at} for at, row in enumerate(rows)]
        statistic = "mean" if expected else f"{1 - self.delta:.6g} quantile"
        kind = "in expectation" if expected else f"at {confidence(self.delta)}"
        return against_bounds(
            f"{quantity.replace('_', ' ').capitalize()}: bounds {kind}, n = {self.n}",
            Axis(
                label="Bound (± if two-sided)",
                categories=[row.id + " ±" * bool(row.two_sided) for row in rows],
            ),
            _CHARTED[quantity],
            series("Bound", placed, "at", "bound", "points")
            + series(f"Observed {statistic}", placed, "at", "observed", "dashed" if rows[1:] else "points"),
            *self._levels(quantity),
        )

    def _levels(self, quantity: str) -> list[float | None]:
        rows = (row for row in self.rows if row.quantity == quantity)
        return [level for row in rows for level in (row.trivial, row.untrained)]

    def _quantile_chart(self) -> Chart:
        lines: list[Series] = []
        for quantity in (name for name in _CHARTED if name in self.observed):
            quantiles = [vars(quantile) for quantile in self.observed[quantity].quantiles]
            lines += series(_CHARTED[quantity], quantiles, "level", "value")
        return Chart(
            title=f"Quantiles over {self.repeats} samples",
            x=Axis(label="Quantile level"),
            y=Axis(label="Observed value"),
            series=lines,
        )

    def _moment_chart(self) -> Chart | None:
        if not self.moments:
            return None
        rows = [vars(row) for row in self.moments]
        return against_bounds(
            "Moments of the gradient gap",
            Axis(label="Order p"),
            "p-norm of the gap in gradients",
            series("Observed", rows, "order", "observed")
            + series("Bound from Theorem 1", rows, "order", "bound", "dashed"),
            *self._levels("gradient_gap"),
        )
