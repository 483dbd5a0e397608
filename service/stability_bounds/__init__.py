"""How far a trained model's test loss can be from its training loss.

| I have                              | so I call                 |
| ----------------------------------- | ------------------------- |
| a model's outputs on held-out rows  | `evaluate`                |
| a table, and no model yet           | `certify`                 |
| a training set-up, or an estimator  | `assess` or `plan`        |
| a training loop, or an optimiser    | `measure` or `simulate`   |
| a theorem's inputs                  | `bound`, `sweep`, `solve` |

>>> import stability_bounds as sb
>>> round(sb.bound("test-set", n=1000, errors=20, delta=0.05).value, 4)
0.0289
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stability_bounds.core.errors import InputError as InputError
from stability_bounds.core.version import VERSION

if TYPE_CHECKING:
    from stability_bounds.advice.answer import Assessment as Assessment
    from stability_bounds.advice.curves import Curves as Curves
    from stability_bounds.advice.plan import Plan as Plan
    from stability_bounds.bounds.answer import Answer as Answer
    from stability_bounds.catalogue.entries import Entry as Entry
    from stability_bounds.catalogue.solve import Solution as Solution
    from stability_bounds.catalogue.sweep import Sweep as Sweep
    from stability_bounds.catalogue.sweep.several import Sweeps as Sweeps
    from stability_bounds.certification.existing.model import LinearModelCertificate as LinearModelCertificate
    from stability_bounds.certification.model import CertifiedModel as CertifiedModel
    from stability_bounds.certification.outcome import CertifyOutcome as CertifyOutcome
    from stability_bounds.certification.scoring import Predictions as Predictions
    from stability_bounds.evaluation.answer import Evaluation as Evaluation
    from stability_bounds.evaluation.planner import EvaluationPlan as EvaluationPlan
    from stability_bounds.library.advice import assess as assess
    from stability_bounds.library.advice import curves as curves
    from stability_bounds.library.advice import plan as plan
    from stability_bounds.library.catalogue import bound as bound
    from stability_bounds.library.catalogue import entry as entry
    from stability_bounds.library.catalogue import list_bounds as list_bounds
    from stability_bounds.library.catalogue import solve as solve
    from stability_bounds.library.catalogue import sweep as sweep
    from stability_bounds.library.certification import certify as certify
    from stability_bounds.library.certification import predict as predict
    from stability_bounds.library.evaluation import evaluate as evaluate
    from stability_bounds.library.evaluation import plan_evaluation as plan_evaluation
    from stability_bounds.library.existing import certify_linear_model as certify_linear_model
    from stability_bounds.library.measurement import measure as measure
    from stability_bounds.library.simulation import simulate as simulate
    from stability_bounds.measurement.answer import Measurement as Measurement
    from stability_bounds.simulation.coverage.outcome import CoverageOutcome as CoverageOutcome
    from stability_bounds.simulation.index_counts.outcome import IndexCountsOutcome as IndexCountsOutcome
    from stability_bounds.simulation.rates.outcome import RatesOutcome as RatesOutcome
    from stability_bounds.simulation.replace_one.outcome import ReplaceOneOutcome as ReplaceOneOutcome
    from stability_bounds.simulation.training_path.outcome import TrainingPathOutcome as TrainingPathOutcome

__version__ = VERSION

# A name's module loads at its first use, so that a program pays only for what it calls.
_NAMES = {
    "advice.answer": ("Assessment",),
    "advice.curves": ("Curves",),
    "advice.plan": ("Plan",),
    "bounds.answer": ("Answer",),
    "catalogue.entries": ("Entry",),
    "catalogue.solve": ("Solution",),
    "catalogue.sweep": ("Sweep",),
    "catalogue.sweep.several": ("Sweeps",),
    "certification.existing.model": ("LinearModelCertificate",),
    "certification.model": ("CertifiedModel",),
    "certification.outcome": ("CertifyOutcome",),
    "certification.scoring": ("Predictions",),
    "evaluation.answer": ("Evaluation",),
    "evaluation.planner": ("EvaluationPlan",),
    "library.advice": ("assess", "curves", "plan"),
    "library.catalogue": ("bound", "entry", "list_bounds", "solve", "sweep"),
    "library.certification": ("certify", "predict"),
    "library.evaluation": ("evaluate", "plan_evaluation"),
    "library.existing": ("certify_linear_model",),
    "library.measurement": ("measure",),
    "library.simulation": ("simulate",),
    "measurement.answer": ("Measurement",),
    "simulation.coverage.outcome": ("CoverageOutcome",),
    "simulation.index_counts.outcome": ("IndexCountsOutcome",),
    "simulation.rates.outcome": ("RatesOutcome",),
    "simulation.replace_one.outcome": ("ReplaceOneOutcome",),
    "simulation.training_path.outcome": ("TrainingPathOutcome",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = ["InputError", *_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
