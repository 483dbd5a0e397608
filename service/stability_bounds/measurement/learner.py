"""A user's learner with its randomness held fixed. Workers import this module, so it loads little."""

import copy
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stability_bounds.core.errors import Diverged, InputError
from stability_bounds.core.samplers import Indices
from stability_bounds.measurement.rows import as_array, take

_SEEDS = 2**31 - 1  # the range that every library takes


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Any, Any, int], Any]
    """From X, y and a seed to a predictor, or to a generator of them."""
    seed: int
    classifies: bool | None
    """None if the learner does not say."""
    classes: Any = None
    """The sorted classes, if the outputs are to be their probabilities and not predictions."""

    @staticmethod
    def of(learner: Any, seed: int, classes: Any = None) -> "Learner":
        if isinstance(learner, type):
            raise InputError(f"pass an instance, {learner.__name__}(), and not the class", "/learner")
        if hasattr(learner, "fit") and hasattr(learner, "get_params"):
            from sklearn.base import clone, is_classifier

            unfitted = copy.deepcopy(clone(learner))  # a clone may share parts with the user's own
            _fix_randomness(unfitted, np.random.default_rng(seed))
            says = is_classifier(unfitted) if hasattr(unfitted, "__sklearn_tags__") else None
            return Learner(_Estimator(unfitted), seed, says, classes)
        if not callable(learner):
            raise InputError(
                "the learner is a scikit-learn estimator or pipeline, or a function from (X, y, seed) "
                f"to a predictor, not a {type(learner).__name__}",
                "/learner",
            )
        return Learner(learner, seed % _SEEDS, None, classes)

    def outputs(self, predictor: Any, features: Any) -> Any:
        method = "predict" if self.classes is None else "predict_proba"
        predict = getattr(predictor, method, predictor)
        if not callable(predict):
            raise InputError(
                f"training gave a {type(predictor).__name__}, which has no {method} method and is not a function",
                "/learner",
            )
        outputs = as_array(predict(features))
        if self.classes is None or not hasattr(predictor, "classes_"):
            return outputs
        # A rare class may be missing from the rows that this predictor saw.
        probabilities = np.zeros((len(outputs), len(self.classes)))
        probabilities[:, np.searchsorted(self.classes, predictor.classes_)] = outputs.reshape(
            len(outputs), -1
        )
        return probabilities


class Stage(NamedTuple):
    """A predictor at one point of its training."""

    outputs: Any
    weights: Any = None


class Fit(NamedTuple):
    stages: list[Stage]
    is_path: bool
    """Whether the learner yielded them. Otherwise there is one."""


def refit(learner: Learner, features: Any, labels: Any, trained: Indices, scored: Indices, what: str) -> Fit:
    """Trains on the rows `trained`, and gives the outputs on the rows `scored`."""
    try:
        result = learner.fit(take(features, trained), take(labels, trained), learner.seed)
        is_path, stages = isinstance(result, Generator), []
        for yielded in (
            result if is_path else [result]
        ):  # each is read at once, since training goes on to change it
            predictor, weights = yielded if is_path and isinstance(yielded, tuple) else (yielded, None)
            outputs = learner.outputs(predictor, take(features, scored))
            stages.append(Stage(outputs, None if weights is None else _flat(weights)))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"the learner failed on {what}: {type(error).__name__}: {error}", "/learner"
        ) from error
    if not stages:
        raise InputError(f"the learner yielded no predictor on {what}", "/learner")
    for epoch, (outputs, weights) in enumerate(stages, start=1):
        if outputs.shape[:1] != scored.shape:
            raise InputError(
                f"the predictor gave the shape {outputs.shape} for {len(scored)} rows", "/learner"
            )
        if weights is not None and not np.isfinite(weights).all():
            raise Diverged(
                f"the learner diverged on {what}: its weights are not finite at epoch {epoch}", "/learner"
            )
    return Fit(stages, is_path)


def _flat(weights: Any) -> Any:
    if isinstance(weights, Mapping | Generator) or (
        isinstance(weights, list | tuple) and not all(map(np.isscalar, weights))
    ):
        raise InputError("yield the weights as one flat array, and not layer by layer", "/learner")
    return as_array(weights).astype(np.float64).ravel()


@dataclass(frozen=True)
class _Estimator:
    unfitted: Any

    def __call__(self, features: Any, labels: Any, _seed: int) -> Any:
        estimator = copy.deepcopy(self.unfitted)  # with any generator that it holds, which starts afresh
        estimator.fit(features, labels)
        return estimator


def _fix_randomness(part: Any, rng: np.random.Generator) -> None:
    """Gives each unset `random_state` a seed of its own: in steps, members, grids and cross-validation splitters."""
    if hasattr(part, "get_params") and not isinstance(part, type):
        parameters = part.get_params(deep=False)
        if parameters.get("random_state", 0) is None:
            part.set_params(random_state=int(rng.integers(_SEEDS)))
        _fix_randomness(parameters, rng)
    elif isinstance(part, Mapping | list | tuple):
        for inner in part.values() if isinstance(part, Mapping) else part:
            _fix_randomness(inner, rng)
    elif getattr(part, "random_state", 0) is None:
        part.random_state = int(rng.integers(_SEEDS))
