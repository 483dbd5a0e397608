"""What a `training-path` job finds."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from stability_bounds.bounds.slides.dominance import DominanceExcessRisk
from stability_bounds.bounds.slides.on_average import ClosedFormStability
from stability_bounds.core.chart import Axis, Chart, Series, Style, scale_for, series
from stability_bounds.core.model import Cell, Model
from stability_bounds.simulation.setting.data import DataSummary
from stability_bounds.simulation.setting.population import Reference
from stability_bounds.simulation.summaries.charts import against_bounds
from stability_bounds.simulation.summaries.outcome import NullField, SimulatedOutcome

_TITLES = {
    "distance": "Distance",
    "gap": "Gap",
    "training_risk": "Training risk",
    "excess_risk": "Excess risk",
}
_AXES = _TITLES | {"distance": "Distance to a neighbour's weights", "gap": "Test loss minus training loss"}
# What is drawn beside each measurement.
_BESIDE = {
    "distance": {"distance_bound": "Bound", "eq5_distance": "Eq 5 (estimate)"},
    "excess_risk": {
        "ridge_excess_risk": "Ridge solution at λ = 1/(ηT)",
        "expected_excess_risk_bound": "Bound in expectation",
        "excess_risk_bound": "Bound in high probability",
        "eq9_excess_risk": "Eq 9 (estimate)",
    },
    "gap": {
        "expected_gap_bound": "Bound in expectation",
        "gap_bound": "Bound in high probability",
        "eq9_gap": "Eq 9 (estimate)",
    },
}


class PathPoint(Model):
    """Means over the repeats, had training stopped at this step. Risks include the loss's ridge penalty."""

    algorithm: int = 0
    """Its position in the request's `algorithms`."""
    step: int
    epoch: float | None = None
    """The step times the batch size, over n."""
    training_risk: float
    training_risk_standard_error: float
    true_risk: float
    true_risk_standard_error: float
    optimization_error: float | None = None
    """The training risk less the reference model's on the same sample, so negative once it overfits."""
    optimization_error_standard_error: float | None = None
    gap: float
    gap_standard_error: float
    excess_risk: float | None = None
    """The true risk less the reference model's. In expectation it is the sum of the two above."""
    excess_risk_standard_error: float | None = None
    distance: float | None = None
    """With `neighbours`: the mean distance between the weights of a sample's run and its neighbours'."""
    distance_standard_error: float | None = None
    distance_bound: float | None = None
    expected_gap_bound: float | None
    gap_bound: float | None
    """For one run, with probability 1 - delta. Each bound is the least that applies, or null."""
    expected_excess_risk_bound: float | None
    excess_risk_bound: float | None
    eq5_distance: float | None = None
    """The slides' Eq 5 at the measured training risks: an estimate of a bound on the distance."""
    eq9_gap: float | None = None
    """With `eq9_excess_risk`, their Eq 9 at the measured optimisation error: estimates of bounds."""
    eq9_excess_risk: float | None = None
    trivial_gap: float | None = None
    """With `trivial_excess_risk`, what holds without any theorem, where anything does."""
    trivial_excess_risk: float | None = None
    untrained_risk: float | None = None
    """The untrained model's loss. A bound that is no less than this or the trivial one is vacuous."""
    implicit_ridge: float | None
    """1 / (the sum of the step sizes so far), which is 1/(eta T) for a constant step."""
    ridge_excess_risk: float | None = None
    """Of the minimiser with `implicit_ridge` added to its penalty, on the same sample."""
    ridge_excess_risk_standard_error: float | None = None
    ridge_distance: float | None = None
    """From that minimiser to the algorithm's output."""
    ridge_distance_standard_error: float | None = None


class Divergence(Model):
    """An algorithm that diverged on some sample, and so has no rows."""

    algorithm: int
    reason: str


class TrainingPathOutcome(SimulatedOutcome):
    """Simulated means, which are not guarantees, beside the bounds."""

    printed = (
        "algorithm",
        "step",
        "epoch",
        "training_risk",
        "gap",
        "expected_gap_bound",
        "excess_risk",
        "eq9_excess_risk",
        "distance",
        "distance_bound",
        "eq5_distance",
    )

    n: int
    data: DataSummary
    labels: list[str] = ["the algorithm"]
    """A name for each algorithm, by position."""
    reference: Reference | None
    """For the first algorithm's projection, if it has one."""
    best_step: int
    """The checkpoint with the least mean true risk, for the first algorithm that has rows."""
    best_step_by_bound: int | None
    """Its checkpoint with the least bound on the expected excess risk."""
    diverged: list[Divergence] = []
    nulls: list[NullField] = []
    rows: list[PathPoint]

    def sentence(self) -> str:
        lines = [f"Means over samples of {self.n:,}:"]
        for at, rows in self._paths().items():
            best, last = min(rows, key=lambda row: row["true_risk"]), rows[-1]
            moved = "" if last["distance"] is None else f", and neighbours lie {last['distance']:.3g} apart"
            lines.append(
                f"Algorithm {at} ({self.labels[at]}) has its least true risk, {best['true_risk']:.3g}, at step "
                f"{best['step']:,}. At step {last['step']:,} the gap is {last['gap']:.3g}{moved}."
            )
        for failed in self.diverged:
            lines.append(f"Algorithm {failed.algorithm} has no rows, because {failed.reason}.")
        if self.best_step_by_bound is not None and len(self.labels) == 1:
            lines.append(f"The bound on its excess risk is least at step {self.best_step_by_bound:,}.")
        return "\n".join(lines)

    def _named_records(self) -> Sequence[dict[str, Cell]]:
        return [vars(row) | {"algorithm": self.labels[row.algorithm]} for row in self.rows]

    def cited(self) -> Sequence[str]:
        used = {"eq5_distance": ClosedFormStability.id, "eq9_gap": DominanceExcessRisk.id}
        return [id for field, id in used.items() if any(getattr(row, field) is not None for row in self.rows)]

    def charts(self) -> Sequence[Chart]:
        """Measurements come first, since a bound on the same axes would flatten them."""
        first = self.rows[0]
        compares = len(self.labels) > 1 or first.distance is not None or first.excess_risk is None
        across = "epoch" if compares else "step"
        axis = Axis(label=across.capitalize(), scale=scale_for([getattr(row, across) for row in self.rows]))
        charts = [] if compares else [self._parts_chart(axis)]
        for name in ("distance", "gap", "training_risk") if compares else ():
            if lines := self._series({name: ""}, across):
                charts.append(Chart(title=_TITLES[name], x=axis, y=Axis(label=_AXES[name]), series=lines))
        widest = vars(max(self.rows, key=lambda row: row.trivial_gap or 0.0))
        for name, beside in _BESIDE.items():
            if lines := self._series(beside, across, "dashed"):
                lines = self._series({name: "" if compares else _TITLES[name]}, across) + lines
                levels = [] if name == "distance" else [widest[f"trivial_{name}"], widest["untrained_risk"]]
                title = f"{_TITLES[name]} beside the theory"
                charts.append(against_bounds(title, axis, _AXES[name], lines, *levels))
        return charts

    def _parts_chart(self, steps: Axis) -> Chart:
        parts = {"excess_risk": "Excess risk", "optimization_error": "Optimisation error", "gap": "Gap"}
        best = [vars(row) for row in self.rows if row.step == self.best_step]
        lines = self._series(parts, "step") + series(
            "Best stopping time", best, "step", "excess_risk", "points"
        )
        title = f"The parts of the excess risk, n = {self.n}"
        return Chart(title=title, x=steps, y=Axis(label="Mean over samples"), series=lines)

    def _paths(self) -> dict[int, list[dict[str, Any]]]:
        return {at: list(map(vars, rows)) for at, rows in groupby(self.rows, lambda row: row.algorithm)}

    def _series(self, names: dict[str, str], across: str, style: Style = "line") -> list[Series]:
        """For each algorithm and each of the fields that `names` describes."""
        lines = []
        for at, rows in self._paths().items():
            for field, name in names.items():
                label = (
                    f"{self.labels[at]}: {name}" if name and len(self.labels) > 1 else name or self.labels[at]
                )
                lines += series(label, rows, across, field, style)
        return lines
