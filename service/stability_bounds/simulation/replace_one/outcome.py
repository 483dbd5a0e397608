"""What a `replace-one` job finds."""

from collections.abc import Sequence
from typing import cast

from typing_extensions import TypedDict

from stability_bounds.core.chart import Axis, Chart, series
from stability_bounds.core.model import Cell, Model
from stability_bounds.simulation.setting.data import DataSummary
from stability_bounds.simulation.summaries.charts import against_bounds
from stability_bounds.simulation.summaries.outcome import SimulatedOutcome
from stability_bounds.training.erm.neighbours.compare import RELATIVE_ERROR

_PLOTTED_EXAMPLES = 400


class ReplacedExample(TypedDict):  # a model for each row would cost a third of the job's time
    """What changes when one example is replaced. A bound is null when no theorem covers the run."""

    index: int
    dataset_row: int | None
    """The example's row in the uploaded table, from 0."""
    distance: float
    """Between the two trained models."""
    distance_bound: float | None
    loss_change: float
    """The example's loss when it was replaced, less its loss when it was trained on."""
    loss_change_bound: float | None
    """On the size of the change."""
    gradient_change: float
    """The norm of the change in the example's gradient."""
    gradient_change_bound: float | None


class ModelStabilityAt(Model):
    """The on-average model stability. Standard errors treat the examples as independent."""

    step: int | None
    """Null for the minimiser."""
    mean_distance: float
    mean_distance_standard_error: float
    mean_distance_bound: float | None
    rms_distance: float
    rms_distance_standard_error: float
    rms_distance_bound: float | None


class ReplaceOneOutcome(SimulatedOutcome):
    """Measurements on one sample, which are not guarantees, beside bounds that hold for every sample."""

    printed = ("index", "dataset_row", "distance", "distance_bound", "loss_change", "gradient_change")

    n: int
    data: DataSummary
    bound_id: str | None
    """The result behind the bounds. With the job's seed as its own, it sees the same indices."""
    no_bound_reason: str | None
    violations: int | None
    """The examples whose distance exceeds its bound by more than the numerical error."""
    distance_error: float | None = None
    """For `erm`: no distance is further than this from the one between the exact minimisers."""
    trivial_distance: float | None
    """The diameter of a ball that training cannot leave. A bound above it says nothing."""
    on_average: ModelStabilityAt
    expected_gap: float
    """The mean loss change, whose expectation is that of test loss minus training loss."""
    expected_gap_standard_error: float
    most_influential: list[ReplacedExample]
    """Those that move the model furthest."""
    over_time: list[ModelStabilityAt]
    rows: list[ReplacedExample]

    def sentence(self) -> str:
        average, top = self.on_average, self.most_influential[0]
        which = f"example {top['index']}" if top["dataset_row"] is None else f"row {top['dataset_row']}"
        bound = f"No bound applies: {self.no_bound_reason}."
        if (mean_bound := average.mean_distance_bound) is not None:
            vacuous = self.trivial_distance is not None and mean_bound >= self.trivial_distance
            bound = (
                f"{self.bound_id} bounds the mean by {mean_bound:.3g}{', which is vacuous' * vacuous}. "
                f"Examples past their own bound: {self.violations}."
            )
        if (self.distance_error or 0.0) > RELATIVE_ERROR * top["distance"] > 0:
            bound += (
                f"\nThe distances are proved only to ± {self.distance_error:.2g}: a larger ridge would help."
            )
        return (
            f"Replacing one of {self.n:,} examples moves the model by {average.mean_distance:.3g} on average, "
            f"and by {top['distance']:.3g} at most ({which}).\n{bound}\n"
            f"The expected gap is about {self.expected_gap:.3g} ± {self.expected_gap_standard_error:.2g}."
        )

    def records(self) -> Sequence[dict[str, Cell]]:
        return cast(list[dict[str, Cell]], self.rows)

    def shown_records(self) -> Sequence[dict[str, Cell]]:
        return self._shown(self.most_influential)

    def cited(self) -> Sequence[str]:
        return [self.bound_id] if self.bound_id else []

    def charts(self) -> Sequence[Chart]:
        moved = sorted((row for row in self.rows if row["distance"] > 0), key=lambda row: -row["distance"])
        ranked = list(enumerate(moved or self.rows, start=1))
        shown = [{"rank": rank, **row} for rank, row in ranked[:: -(-len(ranked) // _PLOTTED_EXAMPLES)]]
        by_example = against_bounds(
            f"Replacing one example moves the model for {len(moved)} of {self.n}",
            Axis(label="Examples, by falling distance"),
            "Model distance",
            series("Measured", shown, "rank", "distance")
            + series("Bound for that example", shown, "rank", "distance_bound", "points"),
            self.trivial_distance,
        )
        if len(self.over_time) < 2:
            return [by_example]
        rows = [vars(row) for row in self.over_time]
        over_time = against_bounds(
            "On-average model stability during training",
            Axis(label="Step"),
            "Model distance",
            series("Mean, measured", rows, "step", "mean_distance")
            + series("Mean, bound", rows, "step", "mean_distance_bound", "dashed")
            + series("Root mean square, measured", rows, "step", "rms_distance")
            + series("Root mean square, bound", rows, "step", "rms_distance_bound", "dashed"),
            self.trivial_distance,
        )
        return [by_example, over_time]
