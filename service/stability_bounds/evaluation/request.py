"""What a request for an evaluation may say."""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from stability_bounds.core.model import (
    SMALLEST,
    Amount,
    Count,
    Flag,
    Model,
    Name,
    Natural,
    Number,
    SmallDelta,
)
from stability_bounds.evaluation.metrics import (
    CLASSIFIERS,
    DEFAULT_METRICS,
    METRICS,
    PER_CLASS_METRICS,
    SCIKIT_LEARN_NAMES,
    Direction,
    Kind,
    MetricName,
)
from stability_bounds.evaluation.model_output import MOST_CANDIDATES, WHY_CLIP, Filter, ModelOutput
from stability_bounds.tables.encoding.source import MOST_CLASSES, ColumnReference, LabelValue
from stability_bounds.tables.values import spell, value_key

MOST_GROUPS = 200

Subject = Literal["model", "baseline", "difference"]
Delta = Annotated[SmallDelta, Field(ge=1e-100)]

_USUAL_LABELS = ({"0", "1"}, {"-1", "1"})
_KIND_WORDS: dict[Kind, str] = {
    "prediction": "predicted classes",
    "score": "a score",
    "probabilities": "the probabilities of many classes",
    "regression": "a prediction with `clip`",
    "value": "a value with its `range`",
}


def _own_name(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    return SCIKIT_LEARN_NAMES.get(name) or SCIKIT_LEARN_NAMES.get(stem := name.removesuffix("_score"), stem)


def _loss_of_scorer(name: Any) -> Any:
    """scikit-learn's scorers negate a loss. Where no limit is set, the loss itself serves as well."""
    return _own_name(name.removeprefix("neg_") if isinstance(name, str) else name)


def _unless_negated(name: Any) -> Any:
    if isinstance(name, str) and name.startswith("neg_") and (loss := _loss_of_scorer(name)) in METRICS:
        raise ValueError(f"a limit is on the loss itself, and not on its negative: use {loss} with `at_most`")
    return _own_name(name)


ReportedMetric = Annotated[MetricName, BeforeValidator(_loss_of_scorer)]


def has_usual_positive(labels: list[Any]) -> bool:
    """Whether the labels are 0 and 1, -1 and +1, or false and true."""
    return len(labels) <= 4 and any(
        {value_key(spell(one)) for one in labels} <= pair for pair in _USUAL_LABELS
    )


class MistakeCosts(Model):
    """What each kind of mistake costs, in any one unit."""

    false_positive: Amount
    false_negative: Amount

    @model_validator(mode="after")
    def _one_is_positive(self) -> Self:
        if max(self.false_positive, self.false_negative) < SMALLEST:
            raise ValueError("one of the two costs must be above 0")
        return self


class Target(Model):
    """A limit on a metric. Give one of `at_least` and `at_most`."""

    metric: Annotated[MetricName, BeforeValidator(_unless_negated)]
    of: Subject = "model"
    """A difference is the model's metric minus the baseline's. `model` also stands for each candidate."""
    at_least: Number | None = None
    at_most: Number | None = None

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("give exactly one of `at_least` and `at_most`")
        return self

    @property
    def limit(self) -> float:
        return self.at_least if self.at_least is not None else self.at_most or 0.0

    def allows(self, value: float) -> bool:
        return value <= self.limit if self.at_least is None else value >= self.limit


class Requirement(Target):
    """What the model must show for the gate to pass. By default it is about all rows."""

    by: ColumnReference | None = None
    """One of the `by` columns or, with `per_class`, the label. Without `group`, each of its groups must meet the
    requirement."""
    group: LabelValue | None = None
    """One group, by its value."""

    @model_validator(mode="after")
    def _limit_is_possible(self) -> Self:
        """A percentage, as in an error of at most 12, would pass for any model."""
        metric, least = METRICS[self.metric], -1 if self.of == "difference" else 0
        is_share = metric.is_proportion or metric.over_classes or self.metric in ("auc", "brier")
        if is_share and not least <= self.limit <= 1:
            what = f"{'difference in ' * (self.of == 'difference')}{metric.words}"
            hint = f"; write {self.limit:g}% as {self.limit / 100:g}" * (100 * least <= self.limit <= 100)
            raise ValueError(f"the {what} lies between {least} and 1, and so must its limit{hint}")
        return self


class EvaluatedModel(NamedTuple):
    """The model, the baseline or one candidate."""

    output: ModelOutput
    pointer: str
    threshold: float | None


class RecordedOptions(Model):
    """An evaluation's request without its rows. It is not checked again, so that any stored one still opens."""

    name: Name | None = None
    """What to call the evaluation in lists and in its report."""
    label: ColumnReference | None = None
    """The column of true classes or numbers. A `value` needs none."""
    positive: LabelValue | None = None
    """The positive label. It may be left out for the labels 0 and 1, -1 and +1, and true and false. For a
    `value` that is a word, such as pass or fail, it is the word that counts as 1."""
    model: ModelOutput | None = None
    baseline: ModelOutput | None = None
    """A second model on the same rows, to compare with."""
    candidates: Annotated[list[ModelOutput], Field(min_length=2, max_length=MOST_CANDIDATES)] | None = None
    """In place of `model`: named models to choose among, with guarantees that survive the choice."""
    choose: ReportedMetric | None = None
    """The metric on which to pick among the candidates that meet the requirements. The default is the first."""
    metrics: Annotated[list[ReportedMetric], Field(min_length=1, max_length=len(METRICS))] | None = None
    """The default is the few that suit the kind of model. Each further one widens all intervals a little.
    scikit-learn's names are taken too."""
    costs: MistakeCosts | None = None
    """For the metric `cost`."""
    top_k: Count | None = None
    """For the metric `top_k_accuracy`: a row is right if its label is among this many likeliest classes."""
    per_class: Flag = False
    """Adds each class's precision, recall and F1."""
    where: Filter = {}
    """Keeps the rows with these values, as in {"split": "test"}."""
    match_on: ColumnReference | None = None
    """The column that pairs the rows of models that have a `where` or a `dataset` of their own."""
    unit: ColumnReference | None = None
    """The column whose rows belong together, such as a customer or a prompt. Units count equally."""
    most_rows_per_unit: Count | None = None
    """The most rows that any unit could ever have. With it, rows count equally instead."""
    repeats_are_independent: Flag = False
    """States that rows which look like copies are separate cases."""
    by: Annotated[list[ColumnReference], Field(max_length=10)] = []
    """Columns whose groups get intervals of their own. Naming the label gives each class's error."""
    groups: dict[str, Annotated[list[LabelValue], Field(min_length=1, max_length=MOST_CLASSES)]] = {}
    """The groups of a `by` or `average_over` column, or the label's classes, by the column's name. They must be
    listed if a unit can lie in several."""
    average_over: ColumnReference | None = None
    """A column such as the task. The metrics of all the data are then the means over its groups."""
    fold: ColumnReference | None = None
    """The column of cross-validation folds. The metrics are then the means over the folds' models."""
    random_folds: Flag = False
    """States that whole units were dealt to the folds by a shuffle that ignored the labels. Without it the
    intervals over folds are estimates."""
    missing_outputs: Literal["wrong", "lowest", "highest"] | None = None
    """What a row with no output counts as. By default such a row is refused, and it is never dropped."""
    held_out: Flag = False
    """States that the model and its threshold were fixed without these rows. Without it the intervals are
    estimates, and no gate passes."""
    delta: float = 0.05
    looks: Count | None = None
    """The most times that this test will ever run, as rows arrive. The runs share `delta`."""
    require: Annotated[list[Requirement], Field(max_length=100)] = []
    seed: Natural = 0
    """For the shuffles behind AUC and a mean over groups. Choose it once."""

    @cached_property
    def outputs(self) -> dict[str, ModelOutput]:
        """Each model as the request states it, by the pointer to it."""
        if self.candidates is not None:
            return {f"/candidates/{at}": one for at, one in enumerate(self.candidates)}
        return {f"/{name}": one for name in ("model", "baseline") if (one := getattr(self, name)) is not None}

    @cached_property
    def evaluated(self) -> dict[str, EvaluatedModel]:
        """The models by the names that the answer's `of` gives them, with one for each listed threshold."""
        found = {}
        for pointer, output in self.outputs.items():
            for listed in output.thresholds:
                found[output.candidate_name(listed)] = EvaluatedModel(output, pointer, listed)
            if not isinstance(output.threshold, list | str):
                name = str(output.name) if self.candidates else pointer.removeprefix("/")
                found[name] = EvaluatedModel(output, pointer, output.threshold)
        return found

    @property
    def first(self) -> ModelOutput:
        return next(iter(self.outputs.values()))

    @property
    def kinds(self) -> set[Kind]:
        return {output.kind for output in self.outputs.values()}

    @property
    def is_choice(self) -> bool:
        return self.candidates is not None or bool(self.first.thresholds)

    @property
    def datasets(self) -> list[str]:
        """Those that models name as their own."""
        return list(dict.fromkeys(one.dataset for one in self.outputs.values() if one.dataset is not None))

    @property
    def columns(self) -> list[ColumnReference]:
        """Every column that the request names, in any of its tables."""
        named = [self.label, self.unit, self.match_on, self.average_over, self.fold, *self.by, *self.where]
        named += [requirement.by for requirement in self.require]
        for output in self.outputs.values():
            named += [*output.columns, *output.where]
        return [one for one in dict.fromkeys(named) if one is not None]

    @property
    def unstated(self) -> str | None:
        """The field that a guarantee needs, if the request left it out."""
        if self.fold is not None and not self.random_folds:
            return "random_folds"
        return None if self.held_out else "held_out"

    @property
    def delta_of_look(self) -> float:
        return self.delta / (self.looks or 1)

    @property
    def metric_of_choice(self) -> MetricName:
        return self.choose or self.reported_metrics[0]

    def better(self, name: MetricName) -> Direction | None:
        return METRICS[name].better or next((one.better for one in self.outputs.values() if one.better), None)

    @cached_property
    def reported_metrics(self) -> list[MetricName]:
        """Those asked for, or the default, and then any others that the choice or a requirement names."""
        # What is required of a class is among the classes' own rows, and needs no positive label.
        required = [one.metric for one in self.require if not self.is_of_a_class(one)]
        chosen = [] if self.choose is None else [self.choose]
        return list(dict.fromkeys([*(self.metrics or self._default_metrics()), *chosen, *required]))

    def is_of_a_class(self, requirement: Requirement) -> bool:
        names_label = requirement.by == self.label or (requirement.group is not None and not self.by)
        return self.per_class and names_label and requirement.metric in PER_CLASS_METRICS

    def _default_metrics(self) -> list[MetricName]:
        suited = [name for name in DEFAULT_METRICS[self.first.kind] if self.kinds <= set(METRICS[name].kinds)]
        has_positive = self.positive is not None or any(
            one.score is not None or (one.kind == "score" and has_usual_positive(one.classes or []))
            for one in self.outputs.values()
        )
        left_out = set() if has_positive else {"precision", "recall"}
        if self.first.thresholds:
            left_out.add("auc")  # no threshold changes it
        suited = [name for name in suited if name not in left_out]
        extras: dict[MetricName, bool] = {
            "cost": self.costs is not None,
            "top_k_accuracy": self.top_k is not None,
            "log_loss": self.first.clip is not None and self.first.kind != "regression",
        }
        return [*suited, *(name for name, is_wanted in extras.items() if is_wanted)]


class EvaluationOptions(RecordedOptions):
    """Everything about an evaluation but its rows. None of it may be chosen by looking at them."""

    delta: Delta = 0.05
    """The probability that any of the intervals is wrong, and also that the gate passes wrongly."""

    @model_validator(mode="after")
    def _fields_belong_together(self) -> Self:
        self._check_models()
        self._check_kinds()
        self._check_metrics()
        for field, needed in (("most_rows_per_unit", "unit"), ("random_folds", "fold")):
            if getattr(self, field) and getattr(self, needed) is None:
                raise ValueError(f"`{field}` needs `{needed}`")
        if self.baseline is None and any(requirement.of != "model" for requirement in self.require):
            raise ValueError("a requirement of the baseline or the difference needs a baseline")
        return self

    def _check_models(self) -> None:
        if (self.model is None) == (self.candidates is None):
            raise ValueError("give exactly one of `model` and `candidates`")
        names = [one.name for one in self.candidates or ()]
        if {None, "model", "baseline", "difference"} & set(names):
            raise ValueError("each candidate needs a `name` other than model, baseline and difference")
        count = sum(len(one.thresholds) or 1 for one in self.outputs.values())
        if count > MOST_CANDIDATES:
            raise ValueError(f"the thresholds make {count:,} candidates, and the limit is {MOST_CANDIDATES}")
        if self.baseline is not None and (self.is_choice or self.baseline.thresholds):
            raise ValueError("a choice among candidates takes no `baseline`: make it one of the candidates")
        if len(self.evaluated) < count:
            raise ValueError("two candidates have the same name or threshold")
        if self.choose is not None and not self.is_choice:
            raise ValueError("`choose` needs `candidates`, or a list of thresholds")
        sources = {(one.dataset, *sorted(one.where.items())) for one in self.outputs.values()}
        if self.match_on is None and (len(sources) > 1 or self.datasets):
            raise ValueError("models with rows of their own need `match_on`: the column that pairs the rows")

    def _check_kinds(self) -> None:
        kinds, outputs = self.kinds, self.outputs.values()
        if len(kinds) > 1 and not kinds <= set(CLASSIFIERS):
            raise ValueError("the models have different kinds of output, with no metric in common")
        if len({one.clip for one in outputs}) > 1:
            raise ValueError("the models need the same `clip`, or their losses cannot be compared")
        if len({one.better for one in outputs} - {None}) > 1:
            raise ValueError("the models must agree on `better`")
        if self.label is None and self.first.kind != "value":
            raise ValueError(f"`label` is required for {_KIND_WORDS[self.first.kind]}")
        if self.positive is not None and "regression" in kinds:
            raise ValueError("`clip` makes it regression, which has no positive label")
        if self.per_class and not kinds <= set(CLASSIFIERS):
            raise ValueError("`per_class` needs a model that predicts classes")
        if "value" in kinds and self.missing_outputs == "wrong":
            raise ValueError("a value has no wrong end: set `missing_outputs` to lowest or highest")
        if kinds & {"prediction", "probabilities"} and self.missing_outputs in ("lowest", "highest"):
            raise ValueError("classes have no lowest or highest: set `missing_outputs` to wrong")

    def _check_metrics(self) -> None:
        for name in self.reported_metrics:
            metric = METRICS[name]
            kind_if_clipped = "regression" if self.first.kind == "prediction" else self.first.kind
            if metric.is_clipped and self.first.clip is None and kind_if_clipped in metric.kinds:
                raise ValueError(f"the metric {name} needs `clip`: {WHY_CLIP}")
            if not self.kinds <= set(metric.kinds):
                raise ValueError(
                    f"the metric {name} needs {' or '.join(map(_KIND_WORDS.__getitem__, metric.kinds))}"
                )
        if "cost" in self.reported_metrics and self.costs is None:
            raise ValueError("the metric cost needs `costs`, with false_positive and false_negative")
        if ("top_k_accuracy" in self.reported_metrics) != (self.top_k is not None):
            raise ValueError("the metric top_k_accuracy and `top_k` need each other")
        for one in self.require:
            ends = ((one.of == "baseline" and self.baseline) or self.first).range
            if ends and one.of != "difference" and not ends[0] <= one.limit <= ends[1]:
                raise ValueError(
                    f"the mean lies in its `range`, {ends[0]:g} to {ends[1]:g}, and so must its limit"
                )
        if self.choose is not None and self.better(self.choose) is None:
            raise ValueError(
                "`choose` needs to know which values are better: set `better` to higher or lower"
            )
