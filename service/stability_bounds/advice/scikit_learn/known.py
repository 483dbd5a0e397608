"""Every estimator that is known by name. Any other still gets the held-out answer."""

from dataclasses import dataclass
from typing import Any, cast

from stability_bounds.advice.scikit_learn import ensembles, kernels, minimisers, sgd
from stability_bounds.advice.scikit_learn.parameters import Parameters
from stability_bounds.advice.scikit_learn.penalised import Penalised
from stability_bounds.advice.scikit_learn.penalties import Estimator


@dataclass(frozen=True)
class Known:
    classifies: bool
    parameters: type[Parameters] | None = None
    obstacle: str = ""
    """Without `parameters`: why no setting of them bounds the loss. A classifier is then linear at all of them."""


def _linear(obstacle: str, *, classifiers: str = "", regressors: str = "") -> dict[str, Known]:
    names = [(name, True) for name in classifiers.split()] + [(name, False) for name in regressors.split()]
    return {name: Known(classifies, obstacle=f"{name} {obstacle}") for name, classifies in names}


KNOWN: dict[str, Known] = {
    "LogisticRegression": Known(True, minimisers.LogisticRegression),
    "LinearSVC": Known(True, minimisers.LinearSVC),
    "RidgeClassifier": Known(True, minimisers.RidgeClassifier),
    "SGDClassifier": Known(True, sgd.SGDClassifier),
    "SVC": Known(True, kernels.SVC),
    "RandomForestClassifier": Known(True, ensembles.RandomForestClassifier),
    "ExtraTreesClassifier": Known(True, ensembles.ExtraTreesClassifier),
    "BaggingClassifier": Known(True, ensembles.Bagging),
    "Ridge": Known(False, minimisers.Ridge),
    "LinearSVR": Known(False, minimisers.LinearSVR),
    "SGDRegressor": Known(False, sgd.SGDRegressor),
    "SVR": Known(False, kernels.SVR),
    "KernelRidge": Known(False, kernels.KernelRidge),
    "RandomForestRegressor": Known(False, ensembles.RandomForestRegressor),
    "ExtraTreesRegressor": Known(False, ensembles.ExtraTreesRegressor),
    "BaggingRegressor": Known(False, ensembles.Bagging),
    **_linear(
        "chooses its penalty on the training rows",
        classifiers="LogisticRegressionCV RidgeClassifierCV",
        regressors="RidgeCV LassoCV ElasticNetCV LarsCV LassoLarsCV LassoLarsIC OrthogonalMatchingPursuitCV "
        "MultiTaskLassoCV MultiTaskElasticNetCV BayesianRidge ARDRegression",
    ),
    **_linear(
        "does not minimise a convex loss with a ridge penalty",
        classifiers="Perceptron PassiveAggressiveClassifier LinearDiscriminantAnalysis MultinomialNB BernoulliNB",
        regressors="LinearRegression Lasso ElasticNet Lars LassoLars OrthogonalMatchingPursuit MultiTaskLasso "
        "MultiTaskElasticNet QuantileRegressor PassiveAggressiveRegressor RANSACRegressor TheilSenRegressor",
    ),
    **_linear(
        "minimises a loss that has no name here",
        regressors="HuberRegressor PoissonRegressor GammaRegressor TweedieRegressor",
    ),
}

# These predict a function of their score, and every other known regressor that has `coef_` predicts the score.
WITH_LINK = frozenset({"PoissonRegressor", "GammaRegressor", "TweedieRegressor"})


def penalised(name: Estimator) -> type[Penalised]:
    return cast(type[Penalised], KNOWN[name].parameters)


def schemas() -> dict[str, Any]:
    """For forms: each name's task, and the JSON schema of each parameter that matters, the main ones first."""
    return {
        name: {
            "task": "classification" if known.classifies else "regression",
            "parameters": known.parameters.model_json_schema()["properties"] if known.parameters else {},
        }
        for name, known in KNOWN.items()
    }
