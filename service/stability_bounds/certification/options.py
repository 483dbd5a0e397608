"""What a request for a certificate may say."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from stability_bounds.core.algorithms import Algorithm, Descent, Erm, Sgd
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Count, Flag, Model, Number, OpenFraction, SmallDelta
from stability_bounds.tables.encoding.source import MOST_CLASSES, ColumnReference, TableSource
from stability_bounds.tables.values import spell

CertifyMethod = Literal["stability", "untouched", "holdout", "rademacher", "pac-bayes"]

SMALLEST_SCALE, LARGEST_SCALE = 1e-12, 1e12
Scale = Annotated[Number, Field(ge=SMALLEST_SCALE, le=LARGEST_SCALE)]
Grid = Scale | Annotated[list[Scale], Field(min_length=1, max_length=20)]
Clip = Annotated[Number, Field(ge=1e-100, le=1e100)]
Metric = Literal["absolute", "squared"]
CertificateDelta = Annotated[SmallDelta, Field(ge=1e-100)]
HeldOutMetric = Literal[
    "error",
    "accuracy",
    "precision",
    "recall",
    "false_positive_rate",
    "f1",
    "auc",
    "absolute_error",
    "squared_error",
]


def _labels_as_text(weights: Any) -> Any:
    """JSON's keys are text, and Python's may be the labels themselves."""
    if not isinstance(weights, dict):
        return weights
    return {
        spell(key) if isinstance(key, int | float) else str(key): weight for key, weight in weights.items()
    }


ClassWeights = Annotated[
    dict[str, Annotated[Number, Field(ge=1e-6, le=1e6)]],
    Field(min_length=1, max_length=MOST_CLASSES),
    BeforeValidator(_labels_as_text),
]

_METHODS_OF = {
    "unit": ("auto", "holdout"),
    "metrics": ("auto", "holdout", "untouched"),
    "class_weight": ("auto", "holdout", "stability", "rademacher", "pac-bayes"),
    "algorithm": ("stability", "untouched"),
    "centre": ("stability", "untouched", "rademacher", "pac-bayes"),
    "margin": ("stability", "rademacher"),
    "radius": ("rademacher",),
    "weight_noise": ("pac-bayes",),
}


class CertifyOptions(Model):
    """Whatever is left out is chosen on the pilot, which costs no confidence."""

    data: TableSource
    delta: Annotated[Number, Field(ge=1e-100, lt=1, json_schema_extra={"exclusiveMaximum": 0.5})] = 0.05
    """The certificate may be wrong with this probability, which must be below 0.5."""
    method: Literal["auto"] | CertifyMethod = "auto"
    per_class: Flag = False
    """Also bounds each class's error. The overall bound gets half of delta, and the classes share the rest."""
    metrics: Annotated[list[HeldOutMetric], Field(min_length=1, max_length=20)] | None = None
    """Also gives intervals for these, from the held-out rows. They share the half of delta that the overall
    bound leaves. The positive class is the second of the model's two, which `data.positive` sets."""
    class_weight: Literal["balanced"] | ClassWeights | None = None
    """How much a class's rows count in training: by label, with 1 for the others, or `balanced`, which makes the
    pilot's classes count equally. The certificate still counts every error alike."""
    unit: ColumnReference | None = None
    """The column whose rows belong together, such as a customer. The table is split by unit, the column is no
    input, and units count equally."""
    most_rows_per_unit: Count | None = None
    """The most rows that any unit could ever have. With it, rows count equally instead."""
    pilot_fraction: OpenFraction | None = None
    """The share of rows, or of units, that fit the preprocessing, the settings and a first model, and are not certified."""
    repeats_are_independent: Flag = False
    """States that rows which agree in every column are separate cases. Without it, many repeats that chance
    does not explain are refused as copies."""
    piecewise: Flag = True
    """Whether a numeric column may have a piecewise linear effect."""
    loss: Loss | None = None
    """The training loss; by default logistic, which is softmax for many classes, or Huber on the standardised
    target. A `ridge` above 0 fixes the penalty of the last training."""
    metric: Metric | None = None
    """For regression: min(|error|, clip), which is the default, or its square."""
    clip: Clip | None = None
    """For regression, in the target's units."""
    algorithm: Algorithm | None = None
    """How the rows beyond the pilot are trained on. The default is ERM for `stability`."""
    centre: Literal["pilot", "zero"] | None = None
    """Where that training starts, and the centre of its penalty: by default the pilot's model."""
    margin: Grid | None = None
    """gamma of the ramp loss. Of a list the best is taken, and delta is divided among them."""
    radius: Scale | None = None
    """For `rademacher`: how far the weights may go from the centre."""
    weight_noise: Grid | None = None
    """For `pac-bayes`: the deviation of the prior and the posterior. A list divides delta."""

    @model_validator(mode="after")
    def _options_belong_together(self) -> Self:
        for name, methods in _METHODS_OF.items():
            if getattr(self, name) is not None and self.method not in methods:
                raise ValueError(
                    f"`{name}` belongs to the method {' or '.join(methods)}, not to {self.method}"
                )
        if self.method == "untouched" and not isinstance(self.algorithm, Sgd | None):
            raise ValueError("untouched needs the algorithm sgd, since the others use every row")
        if self.class_weight and self.descent:
            raise ValueError("`class_weight` needs the algorithm erm, since sgd and gd weigh all rows alike")
        if self.most_rows_per_unit is not None and self.unit is None:
            raise ValueError("`most_rows_per_unit` needs `unit`")
        if self.loss:
            self.loss.require_single_score()
        if self.loss and not self.loss.family.convex:
            raise ValueError(f"a certificate needs a convex loss, and {self.loss.name} is not")
        if self.ridge and not SMALLEST_SCALE <= self.ridge <= LARGEST_SCALE:
            raise ValueError(f"the ridge must be 0, or from {SMALLEST_SCALE:g} to {LARGEST_SCALE:g}")
        return self

    @property
    def ridge(self) -> float | None:
        return (self.loss and self.loss.ridge) or None

    @property
    def descent(self) -> Descent | None:
        return None if isinstance(self.algorithm, Erm) else self.algorithm


def grid_points(grid: float | list[float]) -> list[float]:
    return grid if isinstance(grid, list) else [grid]
