"""What the algorithm establishes."""

import numpy as np

from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.inputs.algorithms import (
    AnyTraining,
    BaggingTraining,
    ErmTraining,
    GdTraining,
    Iterative,
    NoisyTraining,
    SgdTraining,
    StatedTraining,
    SvrgTraining,
    Training,
)
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.numeric import anywhere
from stability_bounds.bounds.sharp.gaps import ExpectedGap
from stability_bounds.core.errors import InputError, blaming
from stability_bounds.core.model import Real
from stability_bounds.core.samplers import Sampling

_MINIMISERS = (Assume.EXACT_MINIMISER, Assume.NEAR_MINIMISER, Assume.FIXED_TOLERANCE)
_WEIGHTED_MINIMISERS = (Assume.EXACT_WEIGHTED_MINIMISER, Assume.NEAR_WEIGHTED_MINIMISER)
GRADIENT_STEPS = (Assume.PLAIN_STEPS, Assume.MOMENTUM_STEPS)


def state_algorithm(facts: Facts, n: Real, algorithm: AnyTraining, ridge: Real, *, is_measured: bool) -> None:
    """`is_measured` is false where an optimisation error comes from a solver's tolerance."""
    for assumption in (Assume.BAGGING, Assume.RANDOM_BAGS):
        facts.judge(assumption, isinstance(algorithm, BaggingTraining), "it is for bagging")
    facts.judge(Assume.NOISY_STEPS, isinstance(algorithm, NoisyTraining), "it is for noisy SGD")
    if isinstance(algorithm, StatedTraining):
        _state_stability(facts, n, algorithm)
    elif isinstance(algorithm, BaggingTraining):
        facts.state(bag_size=algorithm.bag_size, members=algorithm.members, sensitivity=algorithm.sensitivity)
        facts.rule_out("it is not for bagging", *GRADIENT_STEPS, *_MINIMISERS)
    else:
        _state_weights(facts, algorithm)
        _state_errors(facts, algorithm, ridge, is_measured)
        _state_optimiser(facts, n, algorithm)


def _state_weights(facts: Facts, algorithm: Training) -> None:
    if algorithm.is_weighted:
        facts.rule_out("sample weights are not covered", *GRADIENT_STEPS, Assume.NOISY_STEPS, *_MINIMISERS)
    facts.judge(Assume.FIXED_WEIGHTS, algorithm.is_weighted, "it is for weighted examples")
    facts.judge(
        Assume.FIXED_WEIGHTS, algorithm.weight_bound is not None, "the sample weights need a `weight_bound`"
    )
    facts.state(weight_bound=algorithm.weight_bound)


def _state_errors(facts: Facts, algorithm: Training, ridge: Real, is_measured: bool) -> None:
    if algorithm.is_weighted and algorithm.weight_bound is None:
        return
    error, expected = algorithm.optimization_error, algorithm.expected_optimization_error
    if algorithm.gradient_norm is not None:
        error = np.fmin(np.inf if error is None else error, algorithm.gradient_norm**2 / (2 * ridge))
    # A measured zero on one sample says nothing of the others.
    is_exact = isinstance(algorithm, ErmTraining) and error is None and not expected
    if is_exact:
        error = np.float64(0.0)
    if error is not None and anywhere(error < np.inf):
        facts.objective_error, facts.error_is_fixed = error, is_exact or not is_measured

    exact, near, *_ = _WEIGHTED_MINIMISERS if algorithm.is_weighted else _MINIMISERS
    facts.judge(exact, is_exact, "the output is not the exact minimiser")
    facts.judge(near, facts.objective_error is not None, "it needs `optimization_error` or `gradient_norm`")
    facts.judge(Assume.FIXED_TOLERANCE, facts.error_is_fixed, "the output is not the exact minimiser")
    if algorithm.is_weighted:  # other results would read an optimisation error as the unweighted objective's
        facts.state(gradient_norm=None if error is None else np.sqrt(2 * ridge * error))
    elif facts.error_is_fixed:
        facts.state(optimization_error=error, expected_optimization_error=error, tolerance=error)
    else:
        facts.state(optimization_error=error, expected_optimization_error=expected)


def _state_optimiser(facts: Facts, n: Real, algorithm: Training) -> None:
    if isinstance(algorithm, Iterative):
        facts.judge(
            Assume.FIXED_STEPS, not algorithm.early_stopping, "data-dependent stopping is not covered"
        )
    if isinstance(algorithm, SgdTraining | GdTraining):
        facts.judge(Assume.PLAIN_STEPS, not algorithm.momentum, "it does not cover momentum")
        facts.judge(Assume.MOMENTUM_STEPS, algorithm.momentum, "it is for momentum")
        _state_steps(facts, n, algorithm)
    elif isinstance(algorithm, NoisyTraining):
        facts.rule_out("it does not cover clipped, noisy steps", *GRADIENT_STEPS)
        with blaming("/algorithm"):
            batch_size, steps = algorithm.sampler(n).batch_size, algorithm.in_steps(n).schedule.steps
        facts.state(steps=steps, batch_size=batch_size, noise_multiplier=algorithm.noise_multiplier)
    elif isinstance(algorithm, SvrgTraining):
        facts.rule_out("variance-reduced steps are not covered", *GRADIENT_STEPS)
    elif isinstance(algorithm, Iterative):
        facts.rule_out("adaptive steps are not covered", *GRADIENT_STEPS)
    else:
        facts.rule_out("it covers SGD and GD, not a minimiser", *GRADIENT_STEPS)
    is_deterministic = isinstance(algorithm, ErmTraining) or facts.holds(Assume.FULL_BATCH)
    facts.judge(
        Assume.CONDITIONAL_ERROR,
        is_deterministic,
        "an optimisation error averaged over the indices does not serve",
    )


def _state_steps(facts: Facts, n: Real, algorithm: SgdTraining | GdTraining) -> None:
    with blaming("/algorithm"):
        sampler, schedule = algorithm.sampler(n), algorithm.in_steps(n).schedule
    sampling = sampler.sampling
    facts.judge(Assume.FRESH_BATCHES, not sampler.in_epochs, f"{sampling} sampling is not covered")
    facts.judge(Assume.FULL_BATCH, sampling is Sampling.FULL_BATCH, "it covers full-batch steps only")
    facts.state(steps=schedule.steps, step_size=algorithm.step_size, iterate=algorithm.iterate)
    facts.state(sampling=sampling, batch_size=getattr(algorithm, "batch_size", None))
    facts.state(momentum=algorithm.momentum, nesterov=algorithm.nesterov)


def _state_stability(facts: Facts, n: Real, algorithm: StatedTraining) -> None:
    known = {f"gradient_beta_{summary}": algorithm.gradient_beta for summary in ("mean", "rms", "max")}
    known |= dict.fromkeys(("on_average_rms", "on_average_mean"), algorithm.model_stability)
    betas = {name: getattr(algorithm, name) for name in ("beta", "beta_mean", "beta_rms")}
    if any(beta is not None for beta in betas.values()):
        stated = ExpectedGap.model_construct(n=n, **betas)
        with blaming("/algorithm"):
            stated.check()
        largest = stated.listed.max() if isinstance(algorithm.beta, list) else algorithm.beta
        known |= {"beta_mean": stated.mean, "beta_rms": stated.known_rms, "beta_max": largest}
    facts.stability = {name: value for name, value in known.items() if value is not None}
    facts.observed = algorithm.observed
    if not facts.stability:
        raise InputError(
            "give `beta`, `beta_mean`, `beta_rms`, `gradient_beta` or `model_stability`", "/algorithm/beta"
        )
