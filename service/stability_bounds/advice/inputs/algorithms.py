"""How a model is trained."""

from typing import Annotated, Literal

from pydantic import Field

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.counting.bagging import Sensitivity
from stability_bounds.core.algorithms import (
    Adam,
    Erm,
    GdOptimiser,
    InEpochs,
    MomentumWeight,
    NoisySgd,
    SgdOptimiser,
    Svrg,
)
from stability_bounds.core.model import Count, Flag, Model
from stability_bounds.core.samplers import Sampling
from stability_bounds.core.schedules import StepSize


class Weighted(Model):
    sample_weights: Flag = False
    """Whether training weights the examples or classes."""
    weight_bound: p.Scale | None = None
    """The largest weight, if each is a function of its own example, fixed in advance. It implies
    `sample_weights`. Weights that balance the sample's classes are not of this kind."""

    @property
    def is_weighted(self) -> bool:
        return self.sample_weights or self.weight_bound is not None


class Training(Weighted):
    """What any algorithm may add. Only the results that cover these apply."""

    optimization_error: p.OptimizationError | None = None
    gradient_norm: p.Amount | None = None
    """The norm of the penalised training loss's gradient at the output."""
    expected_optimization_error: p.ExpectedOptimizationError | None = None


MEASURED = ("optimization_error", "gradient_norm", "expected_optimization_error")


class Iterative(Training, InEpochs):
    early_stopping: Flag = False
    """Whether the data decide when to stop. `steps` is then the most that may be taken."""


class SgdTraining(Iterative, SgdOptimiser):
    """Stochastic gradient descent. A linear model starts from w = 0."""


class GdTraining(Iterative, GdOptimiser):
    """Gradient descent. A linear model starts from w = 0."""


class AdamTraining(Iterative, Adam):
    """Adam, whose steps no stability result covers."""


class SvrgTraining(Iterative, Svrg):
    """SVRG, whose steps no stability result covers."""


class NoisyTraining(Iterative, NoisySgd):
    """DP-SGD with Poisson batches, as Opacus runs it."""


class AdaptiveTraining(Iterative):
    """Another optimiser whose steps no stability result covers."""

    name: Literal["adamw", "adagrad", "rmsprop", "other"]
    steps: p.Steps | None = None
    step_size: StepSize | None = None
    momentum: MomentumWeight = 0.0
    sampling: Sampling | None = None
    batch_size: p.BatchSize | None = None
    projection_radius: p.Scale | None = None
    """Each step is projected onto the ball of this radius."""


class ErmTraining(Training, Erm):
    """The minimiser of the penalised training loss: exact, unless an error or a gradient norm is given."""


class BaggingTraining(Model):
    """The average of models of any kind, each of which sees only its own random bag of rows."""

    name: Literal["bagging"]
    bag_size: Count
    """The rows that are drawn for each member."""
    members: Count | None = None
    """The number of models that are averaged."""
    sensitivity: Sensitivity


class StatedTraining(Model):
    """Any algorithm, by its stability."""

    name: Literal["stated"]
    beta: p.Beta | None = None
    beta_mean: p.BetaMean | None = None
    beta_rms: p.BetaRms | None = None
    gradient_beta: p.Amount | None = None
    """The uniform stability in gradients."""
    model_stability: p.Amount | None = None
    """The on-average model stability, as a root mean square."""
    observed: Flag = False
    """Whether the stability was measured. All that follows from it is then an estimate, and not in `best`."""


AnyTraining = Annotated[
    SgdTraining
    | GdTraining
    | ErmTraining
    | AdamTraining
    | SvrgTraining
    | NoisyTraining
    | AdaptiveTraining
    | BaggingTraining
    | StatedTraining,
    Field(discriminator="name"),
]
