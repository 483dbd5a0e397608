"""The numbers of a set-up that a user can change, by their dotted paths."""

import math

from stability_bounds.advice.learner import PARAMETERS
from stability_bounds.advice.setup import Setup
from stability_bounds.bounds.parameters import SMALLEST_DELTA
from stability_bounds.catalogue.search import Domain
from stability_bounds.core.model import LARGEST_INTEGER

_WHOLE = Domain(1.0, float(LARGEST_INTEGER), whole=True)
_MAX_SAMPLES = f"{PARAMETERS}max_samples"
OUTSIDE_THE_MODEL = ("n", "delta")

# Of two remedies that are equally small, the earlier comes first.
DOMAINS = {
    **{f"{PARAMETERS}{name}": Domain() for name in ("C", "alpha", "eta0", "tol")},
    f"{PARAMETERS}max_iter": _WHOLE,
    _MAX_SAMPLES: Domain(high=1.0),
    "algorithm.step_size": Domain(),
    "algorithm.step_size.scale": Domain(),
    "algorithm.steps": _WHOLE,
    "algorithm.epochs": Domain(),
    "algorithm.noise_multiplier": Domain(),
    "algorithm.bag_size": _WHOLE,
    "algorithm.beta": Domain(),
    "algorithm.beta_mean": Domain(),
    "algorithm.beta_rms": Domain(),
    "algorithm.gradient_beta": Domain(),
    "algorithm.model_stability": Domain(),
    "algorithm.optimization_error": Domain(),
    "algorithm.gradient_norm": Domain(),
    "algorithm.projection_radius": Domain(),
    "loss.ridge": Domain(),
    "loss.strong_convexity": Domain(),
    "loss.C": Domain(),
    "loss.alpha": Domain(),
    "features": _WHOLE,
    "n": _WHOLE,
    "delta": Domain(SMALLEST_DELTA, 0.5),
}


def variables_of(setup: Setup) -> dict[str, float]:
    """Each one that the set-up has above 0, with its value."""
    parameters = setup.estimator.parameters if setup.estimator else None
    found = {}
    for path in DOMAINS:
        if path.startswith(PARAMETERS):
            value = parameters.adjustable(path.removeprefix(PARAMETERS)) if parameters else None
        else:
            value = _lookup(setup, path)
        if isinstance(value, float | int) and 0 < value < math.inf:
            found[path] = float(value)
    if isinstance(_lookup(setup, "algorithm.step_size"), list):  # the list fixes the run's length
        found.pop("algorithm.steps", None)
        if found.pop("algorithm.epochs", None):
            del found["n"]
    return found


def domain_of(path: str, value: float) -> Domain:
    """`max_samples` stays a share or a number of rows, whichever its `value` is."""
    return Domain(2.0, _WHOLE.high, whole=True) if path == _MAX_SAMPLES and value > 1 else DOMAINS[path]


def _lookup(value: object, path: str) -> object:
    for name in path.split("."):
        value = getattr(value, "__dict__", {}).get(name)
    return value
