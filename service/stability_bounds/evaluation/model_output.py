"""How a request names the columns that hold a model's output."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stability_bounds.core.model import LARGEST, SMALLEST, Model, Name, Number, Scale
from stability_bounds.evaluation.metrics import Direction, Kind
from stability_bounds.tables.encoding.source import MOST_CLASSES, ColumnReference, LabelValue
from stability_bounds.tables.values import spell

MOST_CANDIDATES = 200
THRESHOLD_GRID = [hundredths / 100 for hundredths in range(1, 100)]
WHY_CLIP = (
    "the largest loss that counts, chosen without these rows. No sample bounds an unlimited loss, since one "
    "new row could outweigh all the others"
)

Range = Annotated[list[Annotated[Number, Field(ge=-LARGEST, le=LARGEST)]], Field(min_length=2, max_length=2)]
Filter = Annotated[dict[str, LabelValue], Field(max_length=20)]
_PerClass = Field(min_length=2, max_length=MOST_CLASSES)

_OWNERS = {
    "clip": ("prediction", "score", "probabilities"),
    "threshold": ("score", "probabilities"),
    "classes": ("prediction", "probabilities"),
    "range": ("value",),
    "better": ("value",),
}


def check_range(ends: list[float]) -> None:
    if ends[1] - ends[0] < SMALLEST:
        raise ValueError("a range is the least possible value and then the largest")


class ModelOutput(Model):
    """Where a model's output is. Give one of `prediction`, `score`, `probabilities` and `value`."""

    name: Name | None = None
    """What the answer calls the model. A candidate needs one, and otherwise the default is the column's name."""
    prediction: ColumnReference | None = None
    """A column of predicted classes or, with `clip`, of predicted numbers. Beside `probabilities`, it replaces
    the likeliest class."""
    clip: Scale | None = None
    """For regression and the log loss: a loss larger than this counts as this. Choose it without these rows."""
    score: ColumnReference | None = None
    """A column of scores, which are higher for the positive class."""
    threshold: (
        Number
        | Annotated[list[Number], Field(min_length=2, max_length=MOST_CANDIDATES)]
        | Literal["choose"]
        | None
    ) = None
    """A score at least this predicts the positive class. The default is 0.5, if the scores lie in [0, 1]. A list
    makes a candidate of each threshold, and `choose` lists 0.01 to 0.99."""
    probabilities: Annotated[list[ColumnReference], _PerClass] | None = None
    """One column for each of `classes`. Those of two classes are a score."""
    classes: Annotated[list[LabelValue], _PerClass] | None = None
    """The labels that the model can predict."""
    value: ColumnReference | None = None
    """A column that already says how well each row went, such as pass or fail, a judge's mark or a cost."""
    range: Range | None = None
    """The least and the largest value that is possible, and not just that these rows have."""
    better: Direction | None = None
    """Which values are better, for a comparison's verdict and for `choose`."""
    where: Filter = {}
    """This model's rows are those with these values. `match_on` pairs them with another model's."""
    dataset: Annotated[str, Field(max_length=4096)] | None = None
    """The upload that holds this model's rows, if they are not in `data`. `match_on` pairs them."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.score, self.value, self.probabilities or self.prediction].count(None) != 2 or (
            self.prediction is not None and self.field in ("score", "value")
        ):
            raise ValueError("give exactly one of `prediction`, `score`, `probabilities` and `value`")
        for option, owners in _OWNERS.items():
            if getattr(self, option) is not None and self.field not in owners:
                raise ValueError(f"`{option}` belongs to `{owners[0]}`, not to `{self.field}`")
        if self.value is not None:
            if self.range is None:
                raise ValueError("a value needs its `range`: the least and the largest that it can be")
            check_range(self.range)
        if self.probabilities is not None and len(self.probabilities) != len(self.classes or ()):
            raise ValueError("`probabilities` needs `classes`, with the label of each of its columns")
        if self.threshold is not None and (self.kind != "score" or self.prediction is not None):
            raise ValueError("`threshold` suits the probabilities of two classes, with no `prediction`")
        return self

    @property
    def field(self) -> str:
        fields = ("score", "value", "probabilities", "prediction")
        return next(name for name in fields if getattr(self, name) is not None)

    @property
    def columns(self) -> list[ColumnReference]:
        single = [one for one in (self.score, self.value, self.prediction) if one is not None]
        return [*(self.probabilities or ()), *single]

    @property
    def kind(self) -> Kind:
        if self.probabilities is not None:
            return "score" if len(self.probabilities) == 2 else "probabilities"
        if self.prediction is not None:
            return "prediction" if self.clip is None else "regression"
        return "score" if self.score is not None else "value"

    @property
    def thresholds(self) -> list[float]:
        """Those to choose among."""
        if self.threshold == "choose":
            return THRESHOLD_GRID
        return self.threshold if isinstance(self.threshold, list) else []

    def candidate_name(self, threshold: float) -> str:
        return spell(threshold) if self.name is None else f"{self.name} at {spell(threshold)}"
