"""Bounds on any model's metrics, from its outputs on held-out rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from stability_bounds.core.errors import InputError
from stability_bounds.evaluation import evaluate as evaluating
from stability_bounds.evaluation import planner
from stability_bounds.evaluation.answer import Evaluation
from stability_bounds.evaluation.metrics import MetricName
from stability_bounds.evaluation.request import EvaluationOptions, Subject
from stability_bounds.evaluation.selection import select_rows
from stability_bounds.library.evaluation_inputs import Inputs
from stability_bounds.library.keywords import given, public, request_of
from stability_bounds.library.tables import table_of
from stability_bounds.tables.labels import Label
from stability_bounds.tables.source import TableLike

ColumnLike: TypeAlias = Any  # a column's name or position, or an array with one entry for each row
ModelLike: TypeAlias = Any  # a mapping that says what the model's output is, or an estimator


@public
def evaluate(
    table: TableLike | ModelLike = None,
    /,
    X: Any = None,
    y: Any = None,
    *,
    label: ColumnLike = None,
    positive: Label | None = None,
    model: ModelLike = None,
    baseline: ModelLike = None,
    candidates: Sequence[ModelLike] | Mapping[str, ModelLike] | None = None,
    choose: MetricName | str | None = None,
    clip: float | None = None,
    threshold: float | Sequence[float] | Literal["choose"] | None = None,
    metrics: Sequence[MetricName | str] | None = None,
    costs: Mapping[str, float] | None = None,
    top_k: int | None = None,
    per_class: bool | None = None,
    where: Mapping[str, Label] | None = None,
    match_on: ColumnLike = None,
    unit: ColumnLike = None,
    most_rows_per_unit: int | None = None,
    repeats_are_independent: bool | None = None,
    by: Sequence[ColumnLike] | None = None,
    groups: Mapping[str, Sequence[Label]] | None = None,
    average_over: ColumnLike = None,
    cv: int | None = None,
    fold: ColumnLike = None,
    random_folds: bool | None = None,
    missing_outputs: Literal["wrong", "lowest", "highest"] | None = None,
    held_out: bool | None = None,
    delta: float | None = None,
    looks: int | None = None,
    require: Sequence[Mapping[str, Any]] | None = None,
    seed: int | None = None,
    name: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Gives intervals on a model's metrics that all hold together, with any comparison, choice and gate.

    Call it as `evaluate(model, X_test, y_test, held_out=True)`, or with a table of outputs, as in
    `evaluate(frame, label="repaid", model={"score": "p"}, held_out=True)`. An array may stand wherever a column
    is named.

    Parameters
    ----------
    table
        A path, a frame, an Arrow table or a dict of columns. Or an estimator, which makes its outputs from `X`.
    X, y
        The rows and labels on which estimators are tested. If `X` is a frame, its columns may be named.
    label
        The column of true classes or numbers.
    positive
        The positive label. It may be left out for 0 and 1, -1 and +1, and false and true.
    model
        `{"prediction": c}`, `{"score": c}`, `{"probabilities": [c, ...], "classes": [...]}` or
        `{"value": c, "range": [low, high], "better": "higher"}`. It may have a `name`, and rows of its own: a
        `where`, or a `dataset`, which is a table.
    baseline
        A second model or estimator, to compare with on the same rows.
    candidates
        In place of `model`: 2 to 200 models or estimators to choose among, by name.
    choose
        The metric on which to pick among the candidates that meet the requirements. The default is the first.
    clip
        For regression and the log loss: a larger loss counts as this. Choose it without these rows.
    threshold
        A score at least this is positive. A list, or "choose" for 0.01 to 0.99, makes each a candidate.
    metrics
        Such as "error", "recall", "auc" or "balanced_accuracy", or scikit-learn's names for them.
    costs
        For the metric "cost": those of a `false_positive` and of a `false_negative`.
    top_k
        For "top_k_accuracy": a row is right if its label is among this many likeliest classes.
    per_class
        Adds each class's precision, recall and F1.
    where
        Keeps the rows with these values, as in `{"split": "test"}`.
    match_on
        The column that pairs the rows of models that have a `where` or a `dataset` of their own.
    unit
        The column whose rows belong together, such as a customer or a prompt. Units count equally.
    most_rows_per_unit
        The most rows that any unit could ever have. With it, rows count equally instead.
    repeats_are_independent
        States that rows which look like copies are separate cases.
    by
        Columns whose groups get intervals of their own.
    groups
        The groups of such a column, by its name. They must be listed if a unit can lie in several.
    average_over
        A column such as the task. The metrics of all the data are then the means over its groups.
    cv
        A number of random folds, on which clones of the estimators are fitted and tested. It implies `held_out`,
        so the estimators' settings must have been fixed without these rows.
    fold
        The column of cross-validation folds, for outputs that were made out of fold already.
    random_folds
        States that whole units were dealt to those folds by a shuffle that ignored the labels.
    missing_outputs
        What a row with no output counts as. By default it is refused, and it is never dropped.
    held_out
        States that the model was fixed without these rows. Without it the intervals are estimates.
    delta
        The probability that any interval is wrong, and also that the gate passes wrongly. The default is 0.05.
    looks
        The most times that this test will ever run, as rows arrive.
    require
        The gate's requirements, each such as `{"metric": "recall", "at_least": 0.8}`.
    seed
        For the shuffles behind AUC, a mean over groups, and `cv`. Choose it once.
    name
        The report's title.
    reading
        An upload's options, such as `{"sheet": "test"}`.
    """
    keywords = given(locals(), but=("table", "X", "y", "clip", "threshold", "cv", "reading"))
    inputs = Inputs(table, None, given({"clip": clip, "threshold": threshold}))
    if X is not None or y is not None or cv is not None or hasattr(table, "fit"):
        _add_estimators(inputs, keywords, X, y, cv)
    options = request_of(EvaluationOptions, inputs.request(keywords))
    datasets = {key: table_of(source, reading, options.columns) for key, source in inputs.datasets.items()}
    selection = select_rows(options, inputs.load(options.columns, reading), datasets)
    found = evaluating.evaluate(selection, inputs.file_names())
    leaks = [] if inputs.rows is None else inputs.rows.on_leaks()
    return found.model_copy(update={"notes": [*leaks, *found.notes]})


def _add_estimators(inputs: Inputs, keywords: dict[str, Any], X: Any, y: Any, cv: int | None) -> None:
    """The first argument is then the model, and `X` is the table."""
    from stability_bounds.library.estimator_outputs import LabelledRows  # which loads SciPy's sparse matrices

    inputs.rows = rows = LabelledRows.of(X, y, keywords.get("seed", 0))
    if "label" in keywords or (cv is not None and "fold" in keywords):
        raise InputError("y is the `label`, and `cv` deals each `fold`, so give neither twice")
    if "unit" not in keywords and not keywords.get("repeats_are_independent"):
        rows.refuse_copies(is_trained_on=cv is not None)
    if inputs.table is not None:
        inputs.settings |= keywords.pop("model", {})
        keywords["candidates" if isinstance(inputs.table, Mapping) else "model"] = inputs.table
    inputs.table, keywords["label"] = X if hasattr(X, "columns") else None, rows.labels
    if cv is not None:
        if isinstance(unit := keywords.get("unit"), str) and unit not in getattr(X, "columns", ()):
            raise InputError("with `cv`, `unit` is an array or the name of a column of X", "/unit")
        rows.deal_folds(cv, X[unit] if isinstance(unit, str) else unit)
        keywords |= {"fold": rows.folds, "random_folds": True, "held_out": keywords.get("held_out", True)}


@public
def plan_evaluation(
    *,
    metric: MetricName | str,
    expected: float,
    at_least: float | None = None,
    at_most: float | None = None,
    of: Subject | None = None,
    power: float | None = None,
    delta: float | None = None,
    range: Sequence[float] | None = None,
    deviation: float | None = None,
    disagreement: float | None = None,
    share: float | None = None,
) -> planner.EvaluationPlan:
    """Says how many rows a test needs, as in `plan_evaluation(metric="error", expected=0.1, at_most=0.12)`.

    Parameters
    ----------
    metric
        The metric that the requirement is about.
    expected
        What you take the metric to be.
    at_least, at_most
        The requirement's limit. Give one of them.
    of
        "model", which is the default, or "difference" for the model's metric minus a baseline's.
    power
        The probability that the test shows the requirement, if the metric is as expected. The default is 0.8.
    delta
        The probability that the test shows a false requirement. The default is 0.05.
    range
        One model's least and largest value on a row, for costs, clipped losses and means.
    deviation
        For a mean, AUC or a difference: a guess of its standard deviation over rows.
    disagreement
        For a difference, in place of `deviation`: the share of rows on which just one model is right.
    share
        The share of all rows that the metric counts, such as the positives for recall. It gives `total_rows`.
    """
    return planner.plan_evaluation(request_of(planner.EvaluationPlanRequest, given(locals())))
