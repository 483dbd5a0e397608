"""What `measure` finds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from stability_bounds.core.chart import Axis, Chart, Series, series
from stability_bounds.core.model import Cell, Model
from stability_bounds.core.wording import rounded
from stability_bounds.results import PlottedResult

_PATH_CHARTS = (
    ("Distance", "Distance to a neighbour's weights", {"distance": "Mean distance"}),
    ("Gap", "Test loss minus training loss", {"expected_gap": "Expected gap"}),
    ("Losses", "Mean loss", {"training_loss": "Training", "test_loss": "Test"}),
)


class MeasuredExample(Model):
    """What changes when one example is replaced."""

    row: int
    """The example's position in X, from 0."""
    replacement: int
    """The position of the row that took its place."""
    beta: float
    """The largest change in loss at any row that was set aside, or at the example itself."""
    mean_change: float
    """The mean size of the change in loss at the rows that were set aside, but for the replacement."""
    loss_change: float
    """The example's loss when it was replaced, less its loss when it was trained on."""


class MeasuredEpoch(Model):
    """The same means for the predictors that a generator yielded at one point."""

    epoch: int
    """Counts the yields, from 1."""
    training_loss: float
    test_loss: float
    expected_gap: float
    expected_gap_standard_error: float
    distance: float | None = None
    """The mean distance between the weights of the sample's fit and its neighbours', if they were yielded."""
    distance_standard_error: float | None = None


class Measurement(PlottedResult):
    """A learner's stability on one table. Each beta is a lower estimate of a supremum, and nothing is a bound."""

    guarantee: Literal["estimate"] = "estimate"
    loss: str
    seed: int
    n: int
    """The rows that each fit trained on."""
    set_aside: int
    """The rows that served as replacements and as test points."""
    beta_mean: float
    beta_rms: float
    beta_max: float
    expected_gap: float
    """The mean of `loss_change`, whose expectation is that of test loss minus training loss."""
    expected_gap_standard_error: float
    """It treats the replaced examples as independent."""
    training_loss: float
    """Of the model that was trained on the sample itself."""
    test_loss: float
    """Of that model, on the rows that were set aside."""
    most_influential: list[MeasuredExample]
    """Up to ten that changed a loss, by falling `beta` and then `mean_change`."""
    rows: list[MeasuredExample]
    """In the order of X."""
    path: list[MeasuredEpoch] = []
    """A row for each yield of a generator. The other fields describe the last."""

    def sentence(self) -> str:
        loss = {"error": "error rate", "log_loss": "log loss"}.get(self.loss, f"{self.loss} loss")
        lines = [
            f"Estimates for the {loss}, from replacing {len(self.rows):,} of {self.n:,} training rows in turn.",
            f"Beta has mean {self.beta_mean:.3g}, root mean square {self.beta_rms:.3g} "
            f"and maximum {self.beta_max:.3g}.",
        ]
        if any(row.loss_change for row in self.rows):
            lines.append(
                f"The expected gap is {self.expected_gap:.3g}, "
                f"with a standard error of {self.expected_gap_standard_error:.2g}."
            )
        else:
            lines.append(
                "No replaced row's own loss changed, so the gap is too small for these neighbours to show: "
                "use more of them, or a smoother loss."
            )
        lines.append(
            f"The training loss is {self.training_loss:.3g}, and the test loss {self.test_loss:.3g}."
        )
        if leaders := [f"{one.row} (replaced by {one.replacement})" for one in self.most_influential[:3]]:
            lines.append(f"The rows whose replacement changed most: {', '.join(leaders)}.")
        return "\n".join(lines)

    def records(self) -> Sequence[Mapping[str, Cell]]:
        return [row.model_dump() for row in self.rows]

    def shown_records(self) -> Sequence[Mapping[str, Cell]]:
        return [{name: rounded(x) if isinstance(x, float) else x for name, x in row} for row in self.path]

    def to_latex(self) -> str:
        """A generator's `path` for booktabs, and otherwise the `rows`."""
        from stability_bounds.catalogue import latex

        names = ("epoch", "training_loss", "test_loss", "expected_gap", "distance")
        return (
            latex.table_of_means(list(map(vars, self.path)), names, []) if self.path else super().to_latex()
        )

    def charts(self) -> Sequence[Chart]:
        ends = [1, len(self.rows)]
        levels = [
            Series(label=label, x=ends, y=[level, level], style="dashed")
            for label, level in (("Mean", self.beta_mean), ("Root mean square", self.beta_rms))
        ]
        return [
            *self._path_charts(),
            self._sorted("beta", "Each example's stability", "Largest change in loss, β", levels),
            self._sorted("mean_change", "Each example's effect on the test rows", "Mean change in loss", []),
        ]

    def _path_charts(self) -> Iterator[Chart]:
        rows, epochs = [vars(row) for row in self.path], Axis(label="Epoch")
        for title, label, fields in _PATH_CHARTS if rows else ():
            if lines := [
                line for field, name in fields.items() for line in series(name, rows, "epoch", field)
            ]:
                yield Chart(title=title, x=epochs, y=Axis(label=label), series=lines)

    def _sorted(self, field: str, title: str, label: str, levels: list[Series]) -> Chart:
        values = sorted((getattr(row, field) for row in self.rows), reverse=True)
        measured = Series(label="Measured", x=list(range(1, len(values) + 1)), y=values)
        across = Axis(label="Replaced examples, sorted")
        return Chart(title=title, x=across, y=Axis(label=label), series=[measured, *levels])
