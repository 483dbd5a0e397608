"""How far a trained model's test loss can be from its training loss.

>>> import stability_bounds as sb
>>> round(sb.bound("test-set", n=1000, errors=20, delta=0.05).value, 4)
0.0289
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stability_bounds.core.errors import InputError
from stability_bounds.core.version import VERSION

if TYPE_CHECKING:
    from stability_bounds.library.advice import assess, curves, plan
    from stability_bounds.library.catalogue import bound, entry, list_bounds, solve, sweep
    from stability_bounds.library.certification import certify, predict
    from stability_bounds.library.evaluation import evaluate, plan_evaluation
    from stability_bounds.library.existing import certify_linear_model
    from stability_bounds.library.measurement import measure
    from stability_bounds.library.simulation import simulate

__version__ = VERSION
__all__ = [
    "InputError",
    "assess",
    "bound",
    "certify",
    "certify_linear_model",
    "curves",
    "entry",
    "evaluate",
    "list_bounds",
    "measure",
    "plan",
    "plan_evaluation",
    "predict",
    "simulate",
    "solve",
    "sweep",
]

# A function's module loads at its first use, so that a program pays only for what it calls.
_MODULES = {
    **dict.fromkeys(("bound", "entry", "list_bounds", "solve", "sweep"), "catalogue"),
    **dict.fromkeys(("assess", "curves", "plan"), "advice"),
    **dict.fromkeys(("evaluate", "plan_evaluation"), "evaluation"),
    **dict.fromkeys(("certify", "predict"), "certification"),
    "simulate": "simulation",
    "certify_linear_model": "existing",
    "measure": "measurement",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.library.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
