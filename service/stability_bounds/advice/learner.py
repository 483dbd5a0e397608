"""What is trained, in one form, whether the request gave an estimator or a loss and an algorithm."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from stability_bounds.advice.inputs.algorithms import AnyTraining, BaggingTraining, ErmTraining
from stability_bounds.advice.inputs.losses import AnyLoss, NamedLoss
from stability_bounds.advice.scikit_learn.known import KNOWN, penalised
from stability_bounds.advice.scikit_learn.parameters import MissingInputs, Parameters, Sample, Translation
from stability_bounds.advice.scikit_learn.pipelines import KEEP_LINEAR, KEEP_THRESHOLDS
from stability_bounds.advice.scikit_learn.request import ScikitLearnModel
from stability_bounds.advice.scikit_learn.sgd import Sgd
from stability_bounds.advice.setup import Setup
from stability_bounds.bounds.numeric import with_floats
from stability_bounds.catalogue.surface import Point
from stability_bounds.core.errors import InputError, PreconditionFailed, blaming
from stability_bounds.core.model import Real

PARAMETERS = "estimator.params."

_TWO, _INFINITE = np.float64(2.0), np.float64(np.inf)
_WITHOUT_FEATURES = "State `features` for tighter bounds, since tol proves nothing without their number."
_FIXED_IN_ADVANCE = (
    "The bounds on the loss need the parameters and any preprocessing fixed without the training rows, "
    "and no sample_weight that the request does not state."
)


@dataclass(frozen=True)
class Learner:
    classifies: bool
    classes: Real | None
    not_linear: str | None
    """Why the bounds for linear classifiers do not apply."""
    loss: AnyLoss | None = None
    algorithm: AnyTraining | None = None
    obstacle: PreconditionFailed | None = None
    """Why nothing bounds the loss. There is then no `loss` or `algorithm`."""
    unstable: str | None = None
    notes: tuple[str, ...] = ()
    pays_tolerance: bool = False
    """Whether the algorithm's optimisation error follows from a stopping rule, and so holds on every sample."""


def learner_of(setup: Setup, point: Point) -> Learner:
    """The set-up's numbers are float64. `point` may replace an estimator's parameters."""
    says_classes = any(x is not None for x in (setup.classes, setup.training_error, setup.missed_probability))
    if setup.estimator is not None:
        return _from_estimator(setup, setup.estimator, point, says_classes)
    if isinstance(setup.loss, NamedLoss):
        return _from_named_loss(setup, setup.loss, says_classes)
    not_linear = "a loss that is stated by its constants is not known to be a linear classifier's"
    return Learner(says_classes, setup.classes, not_linear, setup.loss, setup.algorithm)


def _from_named_loss(setup: Setup, loss: NamedLoss, says_classes: bool) -> Learner:
    classifies, is_softmax = loss.classifies or says_classes, loss.name == "softmax"
    if loss.classes and setup.classes and loss.classes != setup.classes:
        raise InputError("classes differs from the loss's classes", "/classes")
    classes = setup.classes or loss.classes or (_TWO if classifies and not is_softmax else None)
    not_linear = None if classifies else "it is for classifiers"
    if loss.kernel:
        not_linear = "a kernel model is not linear in the features"
    elif isinstance(setup.algorithm, BaggingTraining):
        not_linear = "an ensemble is not a linear classifier"
    learner = Learner(classifies, classes, not_linear)

    if is_softmax and classes is None:
        return replace(learner, not_linear="it needs classes", obstacle=MissingInputs(["classes"]))
    if not is_softmax and (classes or 0) > 2:
        detail = f"the {loss.name} loss has one score, and more than two classes need softmax"
        return replace(learner, obstacle=PreconditionFailed(detail, "/classes"))
    if loss.feature_norm is None and not loss.kernel:
        if setup.features is None:
            raise InputError(
                "feature_norm is required, unless the set-up gives features", "/loss/feature_norm"
            )
        return replace(learner, obstacle=MissingInputs(["feature_norm"]))
    filled = {
        "feature_norm": loss.feature_norm or np.float64(1.0),
        "classes": classes if is_softmax else None,
    }
    if loss.classifies and loss.label_bound is None:
        filled["label_bound"] = np.float64(1.0)
    return _trained(learner, setup, loss.model_copy(update=filled))


def _trained(learner: Learner, setup: Setup, loss: NamedLoss) -> Learner:
    """A loss that names its estimator becomes a plain one, and `erm` pays for that estimator's default tolerance."""
    name, algorithm = loss.estimator, setup.algorithm
    if name is None:
        return replace(learner, loss=loss, algorithm=algorithm)
    with blaming("/loss"):
        model = penalised(name).fitting(
            loss.name, C=loss.C, alpha=loss.alpha, fit_intercept=loss.has_intercept
        )
    has_constant = loss.has_intercept and model.scaling().penalises_intercept
    plain = dict.fromkeys(("estimator", "C", "alpha")) | {
        "ridge": model.ridge(setup.n),
        "feature_norm": np.hypot(cast(Real, loss.feature_norm), float(has_constant)),
        "fit_intercept": loss.has_intercept and not has_constant,
    }
    as_stated = replace(learner, loss=loss.model_copy(update=plain), algorithm=algorithm)
    if (
        not isinstance(algorithm, ErmTraining)
        or algorithm.optimization_error is not None
        or algorithm.gradient_norm is not None
        or algorithm.expected_optimization_error
        or plain["fit_intercept"]  # nothing then uses the minimiser
    ):
        return replace(as_stated, notes=(f"This takes {name} to have a ridge penalty.",))
    if isinstance(model, Sgd):
        detail = (
            f"{name} does not reach the minimiser, and no `gradient_norm` or `optimization_error` is given"
        )
        return replace(learner, obstacle=PreconditionFailed(detail, "/algorithm"))
    features = _INFINITE if setup.features is None or loss.kernel else setup.features
    classes = (loss.classes or _TWO) if model.scaling().classifies else None
    sample = Sample(setup.n, classes, features, loss.feature_norm, loss.label_bound, algorithm.weight_bound)
    tighter = (_WITHOUT_FEATURES,) * (setup.features is None and not loss.kernel)
    try:
        solved = model.translate(name, sample)
    except PreconditionFailed as obstacle:
        return replace(learner, obstacle=obstacle, notes=tighter)
    assert isinstance(solved.algorithm, ErmTraining)
    algorithm = algorithm.model_copy(update={"optimization_error": solved.algorithm.optimization_error})
    defaults = f"This takes {name}'s other parameters to be the defaults. The set-up's `estimator` takes any."
    notes = (defaults, solved.note, *tighter)
    return replace(as_stated, algorithm=algorithm, notes=notes, pays_tolerance=True)


def _from_estimator(setup: Setup, model: ScikitLearnModel, point: Point, says_classes: bool) -> Learner:
    if model.name not in KNOWN:
        cause = f"no result covers {model.name}"
        classifies = says_classes or model.name.endswith(("Classifier", "NB", "SVC"))
        return Learner(
            classifies, setup.classes, cause, obstacle=PreconditionFailed(cause, "/estimator/name")
        )
    known, (parameters, unread) = KNOWN[model.name], model.read()
    if says_classes and not known.classifies:
        raise InputError(
            f"{model.name} is a regressor, which has no classes or error rate", "/estimator/name"
        )
    classes = (setup.classes or _TWO) if known.classifies else None
    notes = ("The answer is for two classes. State `classes` if there are more.",) * (classes is _TWO)
    learner = Learner(known.classifies, classes, _why_not_linear(model, parameters, classes), notes=notes)
    if parameters is None:
        return replace(learner, obstacle=PreconditionFailed(known.obstacle, "/estimator/name"))

    notes += tuple(f"No result bounds the loss, because {reason}." for reason in unread[:1])
    varied = {name.removeprefix(PARAMETERS): x for name, x in point.items() if name.startswith(PARAMETERS)}
    weight_bound = model.weight_bound or (_INFINITE if model.sample_weights else None)
    sample = Sample(setup.n, classes, setup.features, setup.feature_norm, setup.label_bound, weight_bound)
    try:
        translation = _translated(model, with_floats(parameters, varied), sample, unread)
    except PreconditionFailed as obstacle:
        return replace(learner, obstacle=obstacle, notes=notes)
    notes += (translation.note, _FIXED_IN_ADVANCE)
    return replace(
        learner,
        loss=translation.loss,
        algorithm=translation.algorithm,
        unstable=translation.unstable,
        pays_tolerance=True,
        notes=notes,
    )


def _why_not_linear(
    model: ScikitLearnModel, parameters: Parameters | None, classes: Real | None
) -> str | None:
    if classes is None:
        return "it is for classifiers"
    if parameters is not None and (reason := parameters.why_not_linear(classes)):
        return reason
    if model.name == "BernoulliNB":
        if model.tuned:
            return "tuning may fit BernoulliNB's threshold to the training rows"
        moved = [step for step in model.fitted_steps if step not in KEEP_THRESHOLDS]
        if moved and model.params.get("binarize", 0.0) is not None:
            return f"BernoulliNB thresholds columns that {moved[0]} fits to the training rows"
    return _uncovered_step(model)


def _uncovered_step(model: ScikitLearnModel) -> str | None:
    other = next((step for step in model.fitted_steps if step not in KEEP_LINEAR), None)
    return None if other is None else f"no result covers the pipeline's {other}"


def _translated(
    model: ScikitLearnModel, parameters: Parameters, sample: Sample, unread: list[str]
) -> Translation:
    if model.fitted_steps:
        detail = _uncovered_step(model) or f"the pipeline fits {model.fitted_steps[0]} to the training rows"
        raise PreconditionFailed(detail, "/estimator/fitted_steps")
    if model.tuned:
        raise PreconditionFailed("the parameters were tuned on the training rows", "/estimator/tuned")
    if not model.converged:
        raise PreconditionFailed(
            "the solver may have stopped before it converged, as at max_iter", "/estimator/converged"
        )
    if unread:
        raise PreconditionFailed(unread[0], "/estimator/params")
    return parameters.translate(model.name, sample)
