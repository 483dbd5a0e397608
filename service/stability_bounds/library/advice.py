"""Questions about a whole training set-up."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from stability_bounds.advice import assess as assessing
from stability_bounds.advice import curves as tracing
from stability_bounds.advice import plan as planning
from stability_bounds.advice.scikit_learn.fitted import weights_norm
from stability_bounds.advice.scikit_learn.objects import steps_of
from stability_bounds.advice.setup import Setup
from stability_bounds.library.keywords import Fields, given, public, request_of

_ROUNDING = 1 + 1e-6


@public
def assess(
    estimator: Any = None,
    *,
    n: int | None = None,
    features: int | None = None,
    classes: int | None = None,
    training_error: float | None = None,
    feature_norm: float | None = None,
    label_bound: float | None = None,
    loss: Fields | None = None,
    algorithm: Fields | None = None,
    model: Fields | None = None,
    comparator: Fields | None = None,
    bits: float | None = None,
    missed_probability: float | None = None,
    delta: float = 0.05,
    two_sided: bool = False,
) -> assessing.Assessment:
    """Finds the best bound on each quantity for a training set-up, and says what to do next.

    For example: `assess(LogisticRegression(), n=10_000, features=20, training_error=0.15)`. It sees no data.

    Parameters
    ----------
    estimator
        A scikit-learn estimator, pipeline or search, fitted or not, or `{"name": ..., "params": ...}`.
        It stands in for `loss` and `algorithm`.
    n
        The number of training rows. It is required.
    features
        The number of columns after encoding, and before any selection or projection. A fitted model gives its own.
    classes
        The number of possible classes. The default is a fitted model's, or 2.
    training_error
        The share of the training rows that the classifier gets wrong. It gives a bound on the test error.
    feature_norm, label_bound
        With `estimator`, bounds on the norm of every possible row and on the size of every possible label,
        fixed in advance. Only the bounds on the loss need them.
    loss
        By name, as in `{"name": "logistic", "feature_norm": 1}`, or by its constants, as in
        `{"convex": True, "lipschitz": 1, "smoothness": 1, "loss_bound": 1}`.
    algorithm
        How the loss is minimised, as in `{"name": "sgd", "epochs": 5, "step_size": 0.01}`.
    model
        What `algorithm` trains: a linear model by default, or `{"name": "network", "hidden": [32]}`.
    comparator
        The model that an excess risk is measured against, by its `distance` from w = 0 and perhaps its `risk`.
    bits
        The length of a description of the whole classifier, if it is short.
    missed_probability
        For a bagged classifier, the mean probability that it gives to wrong classes on the training rows.
    delta
        The probability that a bound may fail.
    two_sided
        Whether to bound the absolute gap.
    """
    setup = request_of(Setup, given(locals()))
    found = assessing.assess(setup)
    if setup.estimator is None or "radius" not in found.constants or not hasattr(estimator, "get_params"):
        return found
    norm, radius = weights_norm(steps_of(estimator)[-1]), found.constants["radius"]
    if norm <= radius * _ROUNDING:
        return found
    weighted = setup.estimator.model_copy(update={"sample_weights": True})
    found = assessing.assess(setup.model_copy(update={"estimator": weighted}))
    note = (
        f"The fitted weights have norm {norm:.4g}, and training as described cannot pass {radius:.4g}, so the model "
        "is taken to have had sample weights. If it had none, check `n`, `feature_norm` and its parameters."
    )
    return found.model_copy(update={"notes": [note, *found.notes]})


@public
def curves(
    estimator: Any = None,
    *,
    vary: str,
    values: ArrayLike | Fields,
    quantity: str | None = None,
    n: int | None = None,
    features: int | None = None,
    classes: int | None = None,
    training_error: float | None = None,
    feature_norm: float | None = None,
    label_bound: float | None = None,
    loss: Fields | None = None,
    algorithm: Fields | None = None,
    model: Fields | None = None,
    comparator: Fields | None = None,
    bits: float | None = None,
    missed_probability: float | None = None,
    delta: float | None = None,
    two_sided: bool | None = None,
    setup: Fields | None = None,
) -> tracing.Curves:
    """Gives every bound of a set-up along one of its inputs, ready to plot.

    Parameters
    ----------
    vary
        The input to vary, such as `"n"` or `"estimator.params.C"`: one of the assessment's `variables`.
    values
        Its values: a list, or a span such as `{"start": 100, "stop": 1e6, "count": 20, "scale": "log"}`.
    quantity
        One quantity to keep, such as `"gap"`. The set-up's own bound is then marked on the figure.
    estimator, n, features, classes, training_error, feature_norm, label_bound, loss, algorithm
        The set-up, as `assess` takes it.
    model, comparator, bits, missed_probability, delta, two_sided
        The rest of the set-up, as `assess` takes it.
    setup
        The same keywords as one mapping, such as a plan's `setup`.
    """
    stated = given(locals(), but=("vary", "values", "quantity", "setup"))
    fields = {"setup": {**(setup or {}), **stated}, "vary": vary, "values": values, "quantity": quantity}
    return tracing.curves(request_of(tracing.CurvesRequest, fields))


@public
def plan(
    estimator: Any = None,
    *,
    n: int | None = None,
    comparator: Fields | None = None,
    loss: Fields | None = None,
    algorithm: Fields | None = None,
    goal: Literal["least_excess_risk", "least_n"] = "least_excess_risk",
    target: float | None = None,
    guarantee: Literal["expectation", "high_probability"] = "expectation",
    max_steps: int | None = None,
    features: int | None = None,
    classes: int | None = None,
    feature_norm: float | None = None,
    label_bound: float | None = None,
    delta: float = 0.05,
) -> planning.Plan:
    """Chooses the steps and step size, or the penalty, with the least guaranteed excess risk; or the least n.

    Parameters
    ----------
    estimator
        A scikit-learn model that minimises a penalised loss. Its `C` or `alpha` is chosen.
    n
        The number of training rows, unless the goal is `least_n`.
    comparator
        The model that the excess risk is measured against, as in `{"distance": 3}`.
    loss, algorithm
        As `assess` takes them, without the numbers to choose, as in `algorithm={"name": "sgd"}`.
    goal
        The best settings for this `n`, or the least n whose best settings meet `target`.
    target
        For `least_n`, the most that the guaranteed excess risk may be.
    guarantee
        Whether the excess risk is bounded on average over samples, or with probability 1 - `delta`.
    max_steps
        The most steps to plan. The default is 100 times what the slides' recipe takes.
    features, classes, feature_norm, label_bound, delta
        As `assess` takes them.
    """
    return planning.plan(request_of(planning.PlanRequest, given(locals())))
