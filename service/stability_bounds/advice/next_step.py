"""The one thing to do next, and the one cause where nothing applies."""

from stability_bounds.advice.answer import Assessed, Best
from stability_bounds.advice.chain import Chain
from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.held_out import HeldOut
from stability_bounds.advice.inputs.algorithms import BaggingTraining, ErmTraining, Iterative, NoisyTraining
from stability_bounds.advice.inputs.losses import NamedLoss
from stability_bounds.advice.scikit_learn.parameters import MissingInputs
from stability_bounds.advice.variables import OUTSIDE_THE_MODEL
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.sharp.gaps import ExpectedGap
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.wording import rounded_up

# What each kind of algorithm needs for any stability result, with the most basic first.
_STEPS_NEED = (Assume.PLAIN_STEPS, Assume.FIXED_STEPS, Assume.CONVEX, Assume.RIDGE_OR_NONE)
_MOMENTUM_NEEDS = (Assume.MOMENTUM_STEPS, *_STEPS_NEED[1:], Assume.UNCONSTRAINED, Assume.SMOOTH)
_MINIMISER_NEEDS = (Assume.CONVEX, Assume.STRONGLY_CONVEX)

_MEANINGS = {
    "feature_norm": "`feature_norm` (a bound on every row's norm, fixed in advance)",
    "label_bound": "`label_bound` (a bound on every label's size, fixed in advance)",
    "features": "`features` (the number of columns after encoding)",
    "classes": "`classes` (the number of possible classes)",
}


def headline(best: Best) -> Assessed | None:
    entries = best.entries()
    on_values = [entry for entry in entries if "gradient" not in entry.quantity] or entries
    # Where all are vacuous a gap comes first, since its remedies do not depend on how training turns out.
    return min(
        on_values,
        key=lambda entry: (entry.vacuous, entry.vacuous and entry.quantity == "error"),
        default=None,
    )


def next_step(shown: Assessed | None, best: Best, chain: Chain, held_out: HeldOut) -> str:
    """About the quantity that is shown, if there is any."""
    facts, hold_out = chain.facts, held_out.advice()
    if shown is not None and not shown.vacuous:
        return _use(best, shown, chain, hold_out)
    if facts.observed:
        return f"A measured stability gives only estimates, so for a guarantee {hold_out}."
    if facts.holds(Assume.LINEAR_CLASSIFIER) and "features" not in facts.values and shown is headline(best):
        state = f"state {_MEANINGS['features']} for a bound on the error rate that covers any training"
        if isinstance(facts.learner.obstacle, MissingInputs):
            return f"To go on, {state}."
        problem = (
            f"No result bounds the loss, because {_cause(chain)}" if shown is None else "The bound is vacuous"
        )
        return f"{problem}, so {_change(shown)}{state}."
    if shown is not None:
        level = f"is no better than {shown.vacuous_level()}"
        return f"The bound of {rounded_up(shown.value or 0)} {level}, so {_change(shown)}{hold_out}."
    if isinstance(obstacle := facts.learner.obstacle, MissingInputs):
        return f"State {' and '.join(_MEANINGS[name] for name in obstacle.names)}, or {hold_out}."
    return f"Nothing is proved from the training rows alone, because {_cause(chain)}, so {hold_out}."


def objection_to_training(facts: Facts) -> str | None:
    """What rules out every stability result, if one thing does."""
    learner, needs = facts.learner, list[Assume]()
    if learner.obstacle is not None:
        return learner.obstacle.detail
    if isinstance(learner.algorithm, ErmTraining):
        needs = [*_MINIMISER_NEEDS, *[Assume.FIXED_WEIGHTS] * learner.algorithm.is_weighted]
    elif isinstance(learner.algorithm, NoisyTraining):
        needs = [Assume.NOISY_STEPS, Assume.FIXED_STEPS]
    elif isinstance(learner.algorithm, Iterative):
        needs = [*(_MOMENTUM_NEEDS if facts.values.get("momentum") else _STEPS_NEED)]
    return next(filter(None, map(facts.objections.get, needs)), None)


def _cause(chain: Chain) -> str:
    """Why the set-up has no bound on its gap, as part of a sentence."""
    facts = chain.facts
    if objection := objection_to_training(facts):
        return objection.replace("it needs", "a bound needs")
    algorithm = facts.learner.algorithm
    if isinstance(algorithm, NoisyTraining):
        return "the loss has no `loss_bound`, and without `classes` there is no error rate to bound"
    if isinstance(algorithm, Iterative | ErmTraining) and "lipschitz" not in facts.values:
        return _why_no_lipschitz(facts)
    failed = (failure.detail for id, failure in chain.failures.items() if BOUNDS[id].supplies)
    return next(failed, "the loss has no known bound")


def _why_no_lipschitz(facts: Facts) -> str:
    known = facts.values
    if not isinstance(facts.learner.loss, NamedLoss):
        return "the loss has no stated `lipschitz`"
    if "initial_gradient" not in known:
        return "the loss has no `label_bound`"
    if known["holder_exponent"] == 1 and not known.get("momentum"):
        limit = 2 / (known["smoothness"] + 2 * known.get("ridge", 0.0))
        return f"steps larger than {limit:.6g} may diverge"
    return "the gradient has no bound at this step size"


def _use(best: Best, shown: Assessed, chain: Chain, hold_out: str) -> str:
    value = rounded_up(shown.value or 0)
    if shown.quantity == "error":
        return f"Report a test error of at most {value}, or, for a tighter figure, {hold_out}."
    if shown.quantity == "error_gap":
        if best.error is not None and not best.error.vacuous:
            return f"Report a test error of at most {rounded_up(best.error.value or 0)}, which is tighter than adding {value}."
        if "error" in best:
            return f"The training error is too high for a bound below guessing, so improve the model or {hold_out}."
        return f"Add {value} to the training error to bound the test error, or state `training_error` for a tighter bound."
    if shown.quantity == "expected_error_gap":
        return (
            f"That is an average over samples and runs, so for a bound on your own trained model, {hold_out}."
        )
    if shown.quantity == "gap":
        learner, add = chain.facts.learner, f"add {value} to the training loss to bound the test loss"
        if best.error is not None and best.error.vacuous:
            return f"The bound on the error rate is vacuous, so {add}, or {hold_out}."
        if isinstance(learner.algorithm, BaggingTraining) and learner.classifies:
            return f"State `missed_probability` to bound the error rate, or {add}."
        return f"Train as described, and {add}."
    if shown is not headline(best):
        return f"Train as described, and report {value} as a bound on the {shown.quantity.replace('_', ' ')}."
    first = _bound_the_loss(chain) or _change(best.gap)
    return f"For a bound on the test loss of your own trained model, {first}{hold_out}."


def _bound_the_loss(chain: Chain) -> str:
    """The input that would turn a known stability into a bound in high probability, and the word that joins it on."""
    loss, is_stable = (
        chain.facts.learner.loss,
        any(found.bound.id == ExpectedGap.id for found in chain.applied),
    )
    if not is_stable or "loss_bound" in chain.facts.values:
        return ""
    if isinstance(loss, NamedLoss):
        return f"state {_MEANINGS['label_bound']}, or " if loss.label_bound is None else ""
    return "state `loss_bound`, or "


def _change(vacuous: Assessed | None) -> str:
    """The first remedy, preferring those that cost neither rows nor confidence, and the word that joins it on."""
    found = [remedy for remedy in (vacuous and vacuous.remedies) or () if remedy.input != "delta"]
    if not found:
        return ""
    remedy = min(found, key=lambda remedy: remedy.input in OUTSIDE_THE_MODEL)
    name = remedy.input.removeprefix("estimator.params.").removeprefix("algorithm.").removeprefix("loss.")
    return f"change `{name}` from {remedy.current:g} to {remedy.suggested:g} for a bound of {rounded_up(remedy.value)}, or "
