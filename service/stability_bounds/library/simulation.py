"""Experiments on stability."""

from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import quoted
from stability_bounds.library.jobs import run_job
from stability_bounds.library.keywords import Fields, given, public
from stability_bounds.library.kinds import KINDS
from stability_bounds.tables.source import TableLike


@public
def simulate(
    table: TableLike | None = None,
    /,
    *,
    kind: Literal["training-path", "replace-one", "coverage", "rates", "index-counts"],
    data: Fields | None = None,
    model: Fields | None = None,
    loss: Fields | None = None,
    algorithm: Fields | None = None,
    algorithms: Sequence[Fields] | None = None,
    repeats: int | None = None,
    checkpoints: int | ArrayLike | None = None,
    neighbours: int | None = None,
    ridge_solutions: bool | None = None,
    delta: float | None = None,
    two_sided: bool | None = None,
    claims: Sequence[Fields] | None = None,
    draws: bool | None = None,
    n: ArrayLike | None = None,
    recipes: Sequence[str | Fields] | None = None,
    step_scale: float | None = None,
    case: Literal["smooth", "nonsmooth", "strongly_convex"] | None = None,
    steps: int | Fields | None = None,
    step_size: float | ArrayLike | Fields | None = None,
    sampling: str | None = None,
    batch_size: int | None = None,
    strong_convexity: float | None = None,
    seed: int = 0,
    name: str | None = None,
    reading: Fields | None = None,
) -> Any:
    """Trains many times on all cores, and sets what happens beside the bounds. The same job gives the same result.

    Each kind takes some of the keywords, and has a default for each.

    Parameters
    ----------
    table
        A frame, a path or a dict of columns to train on, in place of synthetic data.
    kind
        `training-path` follows the gap and the stability over the epochs, `replace-one` measures each example's
        effect, `coverage` holds every bound against many samples, `rates` fits the exponent of n, and
        `index-counts` reproduces Fan and Lei's Figure 1.
    data
        `{"synthetic": {"n": 1000, "features": 20}}`, or how to use the table, as in `{"target": "y", "n": 500}`.
    model
        A linear model by default, or `{"name": "network", "hidden": [32], "activation": "tanh"}`.
    loss
        Such as `{"name": "logistic", "ridge": 0.01}`.
    algorithm
        Such as `{"name": "adam", "epochs": 20, "batch_size": 20, "step_size": 0.001}`. The names are `sgd`, `gd`,
        `adam`, `svrg`, `noisy_sgd` and, except in `training-path`, `erm`.
    algorithms
        For `training-path`, several algorithms to train on the same samples.
    repeats
        The number of samples, for every kind but `replace-one`.
    checkpoints
        How many steps to report or, for `training-path`, a list of them.
    neighbours
        For `training-path`, how many examples of each sample are replaced in turn, to measure `distance`.
    ridge_solutions
        For `training-path`, whether to compare early stopping with the ridge solutions.
    delta
        For `training-path` and `coverage`, the probability that a bound may fail.
    two_sided
        For `coverage`, whether to check bounds on the absolute gap.
    claims
        For `coverage`, bounds of your own, each with a `name`, `quantity`, `guarantee` and `value`.
    draws
        For `coverage`, whether to list each repeat's measurements.
    n
        For `rates` and `index-counts`, the sample sizes.
    recipes
        For `rates`, the slides' recipes by name, or your own: `{"steps_exponent": 1, "step_size_exponent": -0.5}`.
    step_scale
        For `rates`, the constant before each recipe's step size.
    case, steps, step_size, sampling, batch_size, strong_convexity
        For `index-counts`, the kind of problem and the run whose indices are drawn.
    seed
        Every random choice follows from it.
    name
        A label of your own, which the result's `request` keeps.
    reading
        How to read a file, as in `{"delimiter": "semicolon"}`.

    Returns
    -------
    A `TrainingPathOutcome`, `ReplaceOneOutcome`, `CoverageOutcome`, `RatesOutcome` or `IndexCountsOutcome`.
    """
    request = given(locals(), but=("table", "kind", "reading"))
    simulations = [known for known in KINDS if known != "certify"]
    if kind not in simulations:
        raise InputError(f"kind: {quoted(kind)} is not one of {', '.join(simulations)}", "/kind")
    if strangers := [field for field in request if field not in KINDS[kind].model_fields]:
        owners = [other for other in simulations if strangers[0] in KINDS[other].model_fields]
        raise InputError(
            f"`{strangers[0]}` is for {', '.join(owners)}, and not for {kind}", f"/{strangers[0]}"
        )
    return run_job(KINDS[kind], request, table, reading)
