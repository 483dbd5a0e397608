"""The training algorithms, as requests describe them."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stability_bounds.core.model import Count, Flag, Fraction, Model, Real, Scale
from stability_bounds.core.rounding import whole_count
from stability_bounds.core.samplers import PoissonSampler, Sampler, Sampling
from stability_bounds.core.schedules import PowerSchedule, Schedule, StepSize


class Iterate(StrEnum):
    """The output: `last` is w_{T+1}, and `averaged` is sum(eta_t w_t)/sum(eta_t) over t = 1..T."""

    LAST = "last"
    AVERAGED = "averaged"


Steps = Annotated[Count, Field(description="T: the number of steps.")]
BatchSize = Annotated[Count, Field(description="The examples that each step averages. The default is 1.")]
ExpectedBatchSize = Annotated[
    Count, Field(description="Each example joins each batch independently, with the chance batch_size/n.")
]
NoiseMultiplier = Annotated[
    Scale,
    Field(description="sigma: the deviation of the noise on a batch's summed gradients, over clip_norm."),
]
MomentumWeight = Annotated[
    Fraction, Field(description="beta: the share of each step that carries over, as in torch.optim.SGD.")
]
Nesterov = Annotated[Flag, Field(description="Whether the momentum is Nesterov's, and not the heavy ball's.")]
Decay = Annotated[Fraction, Field(lt=1)]


class Stepped(Model):
    """The steps of a run, for an algorithm to take or for a theorem to bound."""

    steps: Count | None = None
    """The number of steps T. A list of step sizes implies it."""
    step_size: StepSize

    @property
    def schedule(self) -> Schedule:
        return Schedule.of(self.step_size, self.steps)

    @property
    def stated_steps(self) -> Real:
        """The number of steps without checking anything, and 0 if it is missing."""
        if isinstance(self.step_size, list):
            return len(self.step_size)
        return 0 if self.steps is None else self.steps

    @property
    def varying_steps(self) -> Real:
        """The same if their sizes differ, so that a formula must go through them, and else 0."""
        return self.stated_steps if isinstance(self.step_size, list | PowerSchedule) else 0


class Batched(Model):
    """The examples that each step of a run uses."""

    sampling: Sampling = Sampling.WITH_REPLACEMENT
    batch_size: BatchSize | None = None


class Descent(Stepped):
    """Steps w <- project(w - eta_t (mean gradient of the batch + ridge w))."""

    iterate: Iterate = Iterate.LAST
    projection_radius: Scale | None = None
    """Each step is projected onto the ball of this radius."""

    def sampler(self, n: Real) -> Sampler:
        if isinstance(self, Batched):
            return Sampler.of(self.sampling, n, self.batch_size)
        return Sampler.of(Sampling.FULL_BATCH, n)


class Gd(Descent):
    """Gradient descent on the whole sample."""

    name: Literal["gd"]


class Sgd(Batched, Descent):
    """Stochastic gradient descent."""

    name: Literal["sgd"]


class Erm(Model):
    """The minimiser of the mean loss plus the ridge penalty."""

    name: Literal["erm"]


Algorithm = Annotated[Sgd | Gd | Erm, Field(discriminator="name")]
"""What a certificate covers."""


class InEpochs(Model):
    epochs: Scale | None = None
    """Passes over the sample, in place of `steps`, which is then epochs n / batch_size rounded up."""

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if self.epochs is not None and getattr(self, "steps", None) is not None:
            raise ValueError("give `steps` or `epochs`, but not both")
        return self


class Momentum(Model):
    momentum: MomentumWeight = 0.0
    nesterov: Nesterov = False


class Optimiser(InEpochs, Descent):
    """An algorithm that simulations run and assess reads. A ridge acts as PyTorch's weight_decay."""

    def in_steps(self, n: Real) -> Self:
        """The same run on n examples, with any epochs turned into steps."""
        if self.epochs is None:
            return self
        steps = whole_count(self.epochs * n / self.sampler(n).batch_size)
        return self.model_copy(update={"steps": steps, "epochs": None})


class SgdOptimiser(Momentum, Optimiser, Sgd):
    """Stochastic gradient descent, as torch.optim.SGD."""


class GdOptimiser(Momentum, Optimiser, Gd):
    """Gradient descent on the whole sample, as torch.optim.SGD."""


class Adam(Batched, Optimiser):
    """Adam, as torch.optim.Adam."""

    name: Literal["adam"]
    step_size: StepSize = 0.001
    betas: Annotated[list[Decay], Field(min_length=2, max_length=2)] = [0.9, 0.999]
    """The decay of the gradient's running mean, and of its running square."""
    epsilon: Scale = 1e-8
    """Added to the root of the running square."""


class Svrg(Batched, Optimiser):
    """Johnson and Zhang's SVRG, keeping the last inner iterate. `steps` and `epochs` count the inner steps."""

    name: Literal["svrg"]
    inner_steps: Count | None = None
    """The steps from one full gradient to the next. The default is two epochs."""


class NoisySgd(Momentum, Optimiser):
    """DP-SGD as Opacus runs it: Poisson batches, each example's gradient clipped, and Gaussian noise."""

    name: Literal["noisy_sgd"]
    batch_size: ExpectedBatchSize = 1
    clip_norm: Scale = 1.0
    """The norm to which each example's gradient is clipped."""
    noise_multiplier: NoiseMultiplier

    def sampler(self, n: Real) -> Sampler:
        return PoissonSampler.of(Sampling.MINI_BATCH, n, self.batch_size)


Optimisers = SgdOptimiser | GdOptimiser | Adam | Svrg | NoisySgd
AnyOptimiser = Annotated[Optimisers, Field(discriminator="name")]
AnyAlgorithm = Annotated[Optimisers | Erm, Field(discriminator="name")]


def is_plain(algorithm: object) -> bool:
    """Whether the algorithm is SGD or GD without momentum."""
    return isinstance(algorithm, Sgd | Gd) and not getattr(algorithm, "momentum", 0)
