"""The linear models that minimise a penalised loss, each to within what its solver's stopping rule allows."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from stability_bounds.advice.inputs.algorithms import ErmTraining
from stability_bounds.advice.inputs.losses import NamedLoss
from stability_bounds.advice.scikit_learn.parameters import (
    ClassWeight,
    FitIntercept,
    InversePenalty,
    Penalty,
    Sample,
    Tolerance,
    Translation,
    require_two_classes,
    shown,
)
from stability_bounds.advice.scikit_learn.penalised import Penalised
from stability_bounds.bounds.numeric import anywhere, choose
from stability_bounds.core.conditions import require
from stability_bounds.core.model import Amount, Fraction, Natural, Real, Scale

FREE_INTERCEPT = "leaves the intercept out of the penalty"
NOT_RIDGE = "is not a ridge penalty"
_NO_GRADIENT_RULE = "stops by a rule that does not bound the distance to the minimiser"
_FEW_ITERATIONS = "is below the default, so the solver may stop short of tol"

# Solvers also stop once the objective's digits stop changing, at about this share of the first gradient.
_SMALLEST_RELATIVE_GRADIENT = 2e-6
# lbfgs does so without a warning, and keeps the rows' precision. This is two of float32's last digits.
_SINGLE_PRECISION = 2.0**-22

Dual = Annotated[
    bool | Literal["auto"],
    BeforeValidator(lambda dual: True if dual == "warn" else dual),  # the default of versions 1.3 and 1.4
    Field(description="Whether liblinear solves the dual problem."),
]
Iterations = Annotated[
    Natural, Field(description="The most iterations. The solver must converge within them.")
]
InterceptScaling = Annotated[Scale, Field(description="The constant feature that liblinear's intercept has.")]


class Objective:
    """The mean of weight times loss, plus (ridge/2)||w||^2."""

    def __init__(self, model: Penalised, sample: Sample, constant: Real = 0.0) -> None:
        """`constant` is the feature that a penalised intercept multiplies."""
        scaling, weight = model.scaling(), model.largest_weight(sample)
        self.ridge = model.ridge(sample.n)
        model.refuse_if(anywhere(self.ridge == 0), model.penalty_name, "leaves no penalty")
        sample.needed("feature_norm", *([] if scaling.classifies else ["label_bound"]))
        is_softmax = scaling.classifies and anywhere(np.greater(sample.classes or 0, 2))
        loss = "softmax" if is_softmax else model.our_loss.name
        self.weight, self.largest_weight = weight, 1.0 if weight is None else weight
        self.norm = np.hypot(sample.feature_norm, constant)
        self.label_bound: Real = np.float64(1.0) if scaling.classifies else sample.label_bound
        self.loss = NamedLoss.model_construct(
            name=loss,
            ridge=self.ridge,
            feature_norm=self.norm,
            label_bound=self.label_bound,
            classes=sample.classes if is_softmax else None,
        )
        at_zero = self.loss.extent(0.0, self.norm, self.label_bound)
        self.first_value = self.largest_weight * at_zero.loss
        self.first_gradient = self.largest_weight * at_zero.gradient

    @property
    def unresolved_gradient(self) -> Real:
        """Below this norm, a gradient step may gain less than single precision can show."""
        _, smoothness = self.loss.holder(self.norm)
        curvature = self.largest_weight * smoothness + self.ridge
        return np.sqrt(2 * curvature * _SINGLE_PRECISION * self.first_value)

    def error_at(self, gradient: Real) -> Real:
        """The most that the objective can be above its minimum where its gradient has this norm."""
        gradient = np.maximum(gradient, _SMALLEST_RELATIVE_GRADIENT * self.first_gradient)
        return gradient**2 / (2 * self.ridge)

    def solved(self, error: Real | None) -> Translation:
        """`error` is None for a direct solver."""
        algorithm = ErmTraining.model_construct(
            name="erm", optimization_error=error, weight_bound=self.weight
        )
        note = f"The bounds on the loss are for the {self.loss.name} loss, without penalty or weights."
        if self.loss.name == "softmax":
            note += " They assume that every class is in the sample."
        if error is not None:
            note += (
                " They assume that the solver converged to its tol, with no warning, and they pay "
                f"for an objective up to {shown(error)} above its minimum."
            )
        return Translation(self.loss, algorithm, note)


class LogisticRegression(Penalised):
    C: InversePenalty = 1.0
    alpha: Penalty | None = None
    """1/C, as versions from 1.10 state the penalty."""
    fit_intercept: FitIntercept = True
    class_weight: ClassWeight = None
    l1_ratio: Fraction | None = 0.0
    """The share of the penalty that is L1."""
    penalty: Literal["deprecated", "l2", "l1", "elasticnet", "none"] | None = "deprecated"
    """The kind of penalty, as older versions state it."""
    solver: Literal["lbfgs", "auto", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"] = "lbfgs"
    """`auto` is lbfgs. Only liblinear penalises the intercept."""
    tol: Tolerance = 1e-4
    max_iter: Iterations = 100
    dual: Dual = False
    intercept_scaling: InterceptScaling = 1.0
    multi_class: str | None = None
    """How versions up to 1.7 treat several classes."""
    warm_start: bool = False
    """Whether training starts from the last fit."""

    @model_validator(mode="before")
    @classmethod
    def _has_one_penalty(cls, params: Any) -> Any:
        """As in scikit-learn, a `C` that is set replaces the default `alpha`."""
        if params.get("C", "deprecated") == "deprecated":
            return params
        if params.get("alpha") not in (None, 1):
            raise ValueError("give C or alpha, but not both")
        return params | {"alpha": None}

    def translate(self, name: str, sample: Sample) -> Translation:
        is_liblinear = self.solver == "liblinear"
        self.refuse_if(self.penalty not in ("deprecated", "l2"), "penalty", NOT_RIDGE)
        self.refuse_if(self.penalty == "deprecated" and self.l1_ratio, "l1_ratio", NOT_RIDGE)
        self.refuse_if(self.fit_intercept and not is_liblinear, "fit_intercept", FREE_INTERCEPT)
        self.refuse_if(
            self.multi_class not in (None, "deprecated", "auto"), "multi_class", "changes the loss"
        )
        self.refuse_if(self.solver in ("sag", "saga"), "solver", _NO_GRADIENT_RULE)
        self.refuse_if(self.dual, "dual", _NO_GRADIENT_RULE)
        self.refuse_if(self.max_iter < 100, "max_iter", _FEW_ITERATIONS)
        if is_liblinear or (self.solver == "newton-cholesky" and self.multi_class):  # as up to version 1.5
            require_two_classes(self.solver, sample)
        if not is_liblinear:
            sample.needed("feature_norm", "features")
        objective = Objective(self, sample, self.intercept_scaling * self.fit_intercept)
        if is_liblinear:
            return objective.solved(objective.error_at(self.tol * objective.first_gradient))
        # These solvers stop when every coordinate of the gradient, over the mean weight, is at most tol.
        coordinates = sample.features * (objective.loss.classes or 1)
        gradient = self.tol * np.sqrt(coordinates) * objective.largest_weight
        if self.solver not in ("lbfgs", "auto"):
            return objective.solved(objective.error_at(gradient))
        error = objective.error_at(np.maximum(gradient, objective.unresolved_gradient))
        if not self.warm_start:  # lbfgs starts from 0 and only descends
            error = np.fmin(
                error, np.minimum(objective.first_value, objective.error_at(objective.first_gradient))
            )
        return objective.solved(error)


class Liblinear(Penalised):
    C: InversePenalty = 1.0
    fit_intercept: FitIntercept = True
    intercept_scaling: InterceptScaling = 1.0
    tol: Tolerance = 1e-4
    max_iter: Iterations = 1000
    dual: Dual = "auto"

    def objective(self, sample: Sample) -> Objective:
        self.refuse_if(self.max_iter < 1000, "max_iter", _FEW_ITERATIONS)
        return Objective(self, sample, self.intercept_scaling * self.fit_intercept)

    def may_solve_dual(self, sample: Sample) -> Real:
        """For a smooth loss. `features` may count more columns than liblinear is given."""
        if self.dual != "auto":
            return np.bool_(self.dual)
        sample.needed("features")
        return sample.n < sample.features


class LinearSVC(Liblinear):
    loss: Literal["squared_hinge", "hinge"] = "squared_hinge"
    """The training loss."""
    class_weight: ClassWeight = None
    penalty: Literal["l2", "l1"] = "l2"
    """The kind of penalty."""
    multi_class: Literal["ovr", "crammer_singer"] = "ovr"
    """How several classes are treated."""

    def translate(self, name: str, sample: Sample) -> Translation:
        self.refuse_if(self.penalty != "l2", "penalty", NOT_RIDGE)
        self.refuse_if(self.multi_class != "ovr", "multi_class", "changes the loss")
        require_two_classes(name, sample)
        objective = self.objective(sample)
        # A row whose dual condition is off by tol adds at most that (its square, for the squared hinge) to the gap.
        by_dual = objective.largest_weight * np.maximum(self.tol, self.tol**2)
        by_primal = objective.error_at(self.tol * objective.first_gradient)
        if self.loss == "hinge" or self.dual is True:
            return objective.solved(by_dual)
        by_either = np.maximum(by_dual, by_primal)
        return objective.solved(choose(self.may_solve_dual(sample), by_either, by_primal))


class LinearSVR(Liblinear):
    loss: Literal["epsilon_insensitive", "squared_epsilon_insensitive"] = "epsilon_insensitive"
    """The training loss."""
    epsilon: Amount = 0.0
    """Errors up to this cost nothing."""

    def translate(self, name: str, sample: Sample) -> Translation:
        self.refuse_if(self.epsilon > 0, "epsilon", "gives a loss that has no name here")
        objective = self.objective(sample)
        if self.loss == "squared_epsilon_insensitive":
            message = "dual solves the dual problem here, which " + _NO_GRADIENT_RULE
            require(~self.may_solve_dual(sample), "estimator/params/dual", message)
            return objective.solved(objective.error_at(self.tol * objective.first_gradient))
        # The dual solver stops when the violations are tol times the first pass's, which are residuals.
        weight, labels = objective.largest_weight, objective.label_bound
        first_residual = labels + objective.norm * np.sqrt(2 * weight * labels / objective.ridge)
        return objective.solved(2 * weight * self.tol * first_residual)


class Ridge(Penalised):
    alpha: Penalty | list[Amount] = 1.0
    """The weight of the penalty: more is more stable."""
    fit_intercept: FitIntercept = True
    solver: Literal["auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"] = "auto"
    """`svd` and `cholesky` are exact. `auto` takes `sparse_cg` for sparse rows, and so pays for `tol`."""
    tol: Tolerance = 1e-4
    max_iter: Natural | None = None
    """The most iterations. The default lets the solver converge."""
    positive: bool = False
    """Whether the weights are kept above 0."""

    def translate(self, name: str, sample: Sample) -> Translation:
        is_exact = self.solver in ("svd", "cholesky")
        self.refuse_if(isinstance(self.alpha, list), "alpha", "is for several targets")
        self.refuse_if(self.fit_intercept, "fit_intercept", FREE_INTERCEPT)
        self.refuse_if(self.positive, "positive", "takes a solver that " + _NO_GRADIENT_RULE)
        self.refuse_if(not is_exact and self.solver not in ("auto", "sparse_cg"), "solver", _NO_GRADIENT_RULE)
        self.refuse_if(
            not is_exact and self.max_iter is not None, "max_iter", "may stop the solver short of tol"
        )
        require_two_classes(name, sample)
        objective = Objective(self, sample)
        return objective.solved(None if is_exact else objective.error_at(self.tol * objective.first_gradient))


class RidgeClassifier(Ridge):
    class_weight: ClassWeight = None
