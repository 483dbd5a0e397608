"""Certificates for a linear model that was trained elsewhere, from the rows that trained it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stability_bounds.bounds.answer import Answer
from stability_bounds.bounds.counting.classifiers import LinearClassifierError
from stability_bounds.certification.derived_inputs import evaluate_at
from stability_bounds.certification.existing.advice import advice
from stability_bounds.certification.existing.answer import ExistingCertificate, statement
from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.certification.existing.rows import TrainingRows, training_rows
from stability_bounds.certification.existing.stability import by_stability
from stability_bounds.certification.methods.split import Mask
from stability_bounds.certification.notes import CertificateNote, on_duplicates, on_majority, on_reading
from stability_bounds.certification.report import INDEPENDENT_ROWS
from stability_bounds.certification.tasks.classification import predicted_classes, ranking_outputs
from stability_bounds.certification.tasks.regression import clipped_loss, loss_name
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.wording import quoted, rounded_up
from stability_bounds.tables.copies import refuse_copies
from stability_bounds.tables.leaks import LabelledRows, refuse_column
from stability_bounds.tables.table import Column, Table, column_names, select_columns
from stability_bounds.tables.use import notes_on
from stability_bounds.tables.values import spell

Method = Literal["counting", "stability"]

# Delta barely shows in the counting bound, beside its number of patterns.
_COUNTING_SHARE = 0.1
_MOST_TRIED_COLUMNS = 20
_RETRAIN_OR_KEEP = (
    "Train the model again without it or, if it is a measurement that is known before the outcome, give its type "
    "in `types`"
)
_ONE_ROW_EACH = "Train the model again on the table from before rows were copied"
_THEOREMS: dict[Method, str] = {
    "counting": "The bound for every linear classifier at once, which counts their patterns of errors",
    "stability": "The stability of the exact minimiser, plus twice the loss's slope times the distance from it",
}


class LinearModelCertificate(ExistingCertificate):
    """`error_bound`, `excess_risk` and `sharp_excess_risk` each hold with probability 1 - delta by itself."""

    method: Method
    """The one that gave `error_bound`, `terms` and `theorem`."""
    deltas: dict[Method, float]
    """The methods that were tried, and how delta was divided among them."""
    training_error: float
    ridge: float | None = None
    distance_to_minimiser: float | None = None
    """These two are given if `stability` was tried."""
    excess_risk: Answer | None = None
    """Theorem 7, for one score and a loss that is Lipschitz on the whole space."""
    sharp_excess_risk: Answer | None = None
    """Theorem 7 with a smaller stability term."""


@dataclass(frozen=True)
class PipelineInputs:
    """The columns before a pipeline's steps, which can mix, spread or fill in one that gives the label away."""

    columns: Sequence[Column]
    affects_model: Callable[[str], bool]
    """It runs the pipeline, so it is asked only of the columns that could be refused or named."""

    def in_use(self, labelled: LabelledRows) -> Sequence[Column]:
        strongest = sorted(self.columns, key=labelled.skill)[-_MOST_TRIED_COLUMNS:]
        suspects = {*labelled.identifiers(self.columns, ()), *column_names(strongest)}
        return [one for one in self.columns if one.name not in suspects or self.affects_model(one.name)]


def certify_linear_model(
    request: ExistingLinearModel, table: Table | None, inputs: PipelineInputs | None = None
) -> LinearModelCertificate:
    rows = training_rows(request, table)
    count = len(rows.targets)
    if request.fixed_in_advance and not request.repeats_are_independent:
        refuse_copies(
            rows.columns, np.arange(count), _groups(request, rows), "/repeats_are_independent", _ONE_ROW_EACH
        )
    scores = rows.features @ np.array(request.weight_lines).T + np.ravel(request.intercept or 0.0)
    scores = scores[:, 0] if scores.shape[1] == 1 else scores
    caveat = _checked_for_leaks(request, rows, scores, inputs)
    errors, majority = _errors(request, scores, rows.targets)
    deltas, terms = _divided_delta(request, count), dict[Method, dict[str, float]]()
    stable = by_stability(request, rows, deltas["stability"]) if "stability" in deltas else None
    if stable is not None:
        terms["stability"] = stable.terms
    if "counting" in deltas:
        rate = _counting_bound(request, count, int(errors.sum()), deltas["counting"])
        terms["counting"] = {"training_error": errors.mean(), "deviation": rate - errors.mean()}
    method = min(terms, key=lambda name: sum(terms[name].values()))
    bound = min(sum(terms[method].values()), 1.0)

    unit, subject = 1.0, "error rate"
    if request.clip is not None:
        unit, subject = request.clip ** _power(request), loss_name(request.clip, _power(request))
    claim = f"the {subject} of the model on new rows is at most {rounded_up(unit * bound)}"
    notes = list(on_majority(unit * bound, unit * majority, classifies=request.classifies))
    if method == "counting" and bound >= majority > errors.mean():
        notes.append(_on_parameters(request, count))
    if stable is not None and (method == "stability" or bound >= majority):
        notes += advice(request, stable.ridge, count, stable.terms)
    return LinearModelCertificate(
        error_bound=unit * bound,
        guarantee="high_probability" if request.fixed_in_advance else "estimate",
        delta=request.delta,
        statement=statement(claim, request.delta, None if request.fixed_in_advance else "fixed_in_advance")
        + caveat,
        terms={name: unit * term for name, term in terms[method].items()},
        vacuous=bound >= 1,
        method=method,
        deltas=deltas,
        theorem=_THEOREMS[method],
        assumptions=list(_assumptions(request, deltas)),
        rows=count,
        training_error=unit * errors.mean(),
        majority_error=unit * majority,
        beats_majority=bound < majority,
        ridge=stable and stable.ridge,
        distance_to_minimiser=stable and stable.distance,
        excess_risk=stable and stable.excess_risks.get("excess_risk"),
        sharp_excess_risk=stable and stable.excess_risks.get("sharp_excess_risk"),
        notes=[*notes, *_on_table(rows, table)],
    )


def _checked_for_leaks(
    request: ExistingLinearModel, rows: TrainingRows, scores: Floats, inputs: PipelineInputs | None
) -> str:
    """Refuses the columns that certify would leave out or refuse, and gives the statement's caveat, if any."""
    order = np.random.default_rng(0).permutation(len(scores))
    labelled = LabelledRows(order, rows.targets[order], request.classifies)
    used = select_columns(rows.columns, np.flatnonzero(np.any(request.weight_lines, axis=0)).tolist())
    vouched = request.types | (request.data.types if request.data else {})
    for columns in [used] if inputs is None else [inputs.in_use(labelled), used]:
        for name, evidence in labelled.identifiers(columns, vouched).items():
            refuse_column(name, evidence, _RETRAIN_OR_KEEP, "/types")
        skills = labelled.refuse_leaks(columns, vouched, _RETRAIN_OR_KEEP, "/types")
        if caveat := labelled.on_dominant_column(skills, ranking_outputs(scores)[order]):
            return caveat  # the steps may pass this column on under another name
    return ""


def _on_table(rows: TrainingRows, table: Table | None) -> Iterator[CertificateNote]:
    yield from on_duplicates(rows.columns, np.arange(len(rows.targets)))
    if table is not None:
        yield from on_reading(notes_on(table, set(column_names(rows.columns))))


def _divided_delta(request: ExistingLinearModel, count: int) -> dict[Method, float]:
    """Follows from the request's settings and sizes alone, and never from the cells or the weights."""
    if request.why_not_stable is not None:
        return {"counting": request.delta}
    share = _COUNTING_SHARE * request.delta
    if (
        request.method == "stability"
        or not request.classifies
        or _counting_bound(request, count, 0, share) >= 1
    ):
        return {"stability": request.delta}
    return {"counting": share, "stability": request.delta - share}


def _features_and_classes(request: ExistingLinearModel) -> tuple[int, int]:
    """All that were possible, which a request can raise above the model's own and never lower."""
    lines, stated = request.weight_lines, request.loss and request.loss.classes
    return max(len(lines[0]), request.possible_features or 0), max(
        2, len(lines), request.possible_classes or 0, stated or 0
    )


def _counting_bound(request: ExistingLinearModel, count: int, errors: int, delta: float) -> float:
    features, classes = _features_and_classes(request)
    answer = evaluate_at(
        LinearClassifierError, n=count, errors=errors, features=features, classes=classes, delta=delta
    )
    return answer.terms["error_rate"]


def _power(request: ExistingLinearModel) -> int:
    return 2 if request.metric == "squared" else 1


def _errors(request: ExistingLinearModel, scores: Floats, targets: Real) -> tuple[Floats, float]:
    """Each row's loss in [0, 1], and the mean loss of the best constant prediction."""
    if request.clip is None:
        return 1.0 * (predicted_classes(scores) != targets), 1 - np.bincount(targets).max() / len(targets)
    median = np.quantile(targets, 0.5, method="lower")
    own, constant = (
        clipped_loss(guess, targets, request.clip, _power(request)) for guess in (scores, median)
    )
    return own, float(constant.mean())


def _groups(request: ExistingLinearModel, rows: TrainingRows) -> dict[str, Mask]:
    if not request.classifies:
        return {"the table": np.ones(len(rows.targets), bool)}
    names = [f"the class {quoted(spell(label))}" for label in request.classes or []]
    return {
        name: rows.targets == at
        for at, name in enumerate(names or ["the negative class", "the positive class"])
    }


def _assumptions(request: ExistingLinearModel, methods: dict[Method, float]) -> Iterator[str]:
    yield INDEPENDENT_ROWS
    if "counting" in methods:
        features, classes = _features_and_classes(request)
        yield (
            f"The model is linear in {features} features that were fixed without these rows, up to scaling, selection "
            f"or another affine map, and there are at most {classes} possible classes. Any training or tuning is covered."
        )
    if "stability" in methods:
        yield "The loss, the ridge, the features, their scaling and the certified loss were fixed without these rows."
        yield "`feature_norm`, and `label_bound` if it is given, hold for every possible row."


def _on_parameters(request: ExistingLinearModel, count: int) -> CertificateNote:
    features, classes = _features_and_classes(request)
    detail = (
        f"The bound pays for {(classes - 1) * (features + 1)} parameters on {count} rows. Predictions on held-out "
        "rows are certified whatever the number of parameters, so set some rows aside and evaluate those."
    )
    return CertificateNote(kind="many_parameters", detail=detail)
