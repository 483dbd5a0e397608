"""The inputs that results share. Each name has one meaning everywhere."""

from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from pydantic import (
    Discriminator,
    Field,
    StrictInt,
    Tag,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from stability_bounds.core.algorithms import BatchSize as BatchSize
from stability_bounds.core.algorithms import Steps as Steps
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.model import LARGEST, LARGEST_INTEGER, Count, Flag, Natural, Number, Real
from stability_bounds.core.model import SMALLEST_DELTA as SMALLEST_DELTA
from stability_bounds.core.model import Amount as Amount
from stability_bounds.core.model import Scale as Scale

Listing = Field(min_length=1, max_length=LIST_LENGTH, fail_fast=True)
Amounts = Annotated[list[Amount], Listing]


def _plain_integers(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Passes a valid list of ints as it is, which is several times quicker than checking each in turn."""
    if isinstance(value, list) and 0 < len(value) <= LIST_LENGTH:
        with suppress(ValidationError, OverflowError):
            numbers = np.fromiter(_INTEGERS.validate_python(value), np.int64, len(value))
            if numbers.min() >= 0 and numbers.max() <= LARGEST_INTEGER:
                return value
    return validate(value)


_INTEGERS = TypeAdapter(Annotated[list[StrictInt], Field(fail_fast=True)])
Batch = Annotated[list[Natural], Listing]
Naturals = Annotated[Batch, WrapValidator(_plain_integers)]


def _shape(value: Any) -> str:
    return "list" if isinstance(value, list) else "number"


def about(description: str) -> Any:
    return Field(description=description)


AmountOrList = Annotated[
    Annotated[Amount, Tag("number")] | Annotated[Amounts, Tag("list")], Discriminator(_shape)
]

SampleSize = Annotated[Count, about("The number of examples.")]
Delta = Annotated[Number, Field(ge=SMALLEST_DELTA, lt=1), about("The probability that the bound may fail.")]
TwoSided = Annotated[Flag, about("Whether to bound the absolute gap.")]
MomentOrder = Annotated[Number, Field(ge=2, le=LARGEST), about("The order p of the norm.")]

Beta = Annotated[AmountOrList, about("The stability: one number if it is uniform, or a list of n.")]
UniformBeta = Annotated[Amount, about("The uniform stability: the largest beta_i.")]
BetaMean = Annotated[Amount, about("A bound on the mean of the beta_i.")]
BetaRms = Annotated[Amount, about("A bound on the root mean square of the beta_i.")]

LossBound = Annotated[Scale, about("M: the loss lies in [0, M].")]
GradientBound = Annotated[Scale, about("A bound on the gradient's norm at every possible output.")]
InitialLoss = Annotated[Amount, about("A bound on any example's loss at the starting point.")]
InitialGradient = Annotated[Amount, about("A bound on any example's gradient norm at w = 0.")]
Lipschitz = Annotated[Scale, about("G: a bound on the norm of the loss's gradient, without the penalty.")]
Smoothness = Annotated[
    Scale, about("L: the Lipschitz (or Hölder) constant of the loss's gradient, without the penalty.")
]
HolderExponent = Annotated[
    Number, Field(ge=0, le=1), about("alpha: 1 for a smooth loss, and 0 for one that is merely Lipschitz.")
]
StatedExponent = Annotated[
    HolderExponent | None,
    about("alpha. The default is 1 if smoothness is given, and else 0, for a loss that is merely Lipschitz."),
]
StrongConvexity = Annotated[
    Scale, about("lambda: the penalised loss's strong convexity, such as the weight of (lambda/2)||w||^2.")
]
PenaltySmoothness = Annotated[
    Amount, about("The penalty's smoothness. The default is strong_convexity, as for a ridge penalty.")
]
ObjectiveLipschitz = Annotated[
    Scale, about("A bound on the gradient's norm with the penalty, on the domain.")
]
ObjectiveSmoothness = Annotated[Scale, about("The smoothness of the loss with the penalty.")]
GradientDominance = Annotated[
    Scale, about("The Polyak-Łojasiewicz constant of every sample's training loss.")
]

ConstantStep = Annotated[Scale, about("eta: the size of every step.")]
PerExample = Annotated[Flag, about("Whether the answer lists every beta_i.")]

OptimizationError = Annotated[
    Amount, about("A bound on the output's training objective less the least possible.")
]
GradientNorm = Annotated[Amount, about("The norm of the penalised training loss's gradient at the model.")]
ExpectedOptimizationError = Annotated[Amount, about("A bound on the optimisation error's mean over samples.")]
ComparatorDistance = Annotated[
    Amount, about("D: a bound on the comparator's distance from the starting point.")
]
ComparatorRisk = Annotated[Amount, about("A bound on the comparator's test loss.")]
Suboptimality = Annotated[Amount, about("A bound on the comparator's test loss less the least possible.")]
MinimumTrainingRisk = Annotated[Amount, about("A bound on the least training loss's mean over samples.")]
EmpiricalLoss = Annotated[Amount, about("The mean loss on these examples.")]
Observed = Annotated[
    Flag,
    about("Whether any input was read off a trained model or its sample. The answer is then an estimate."),
]


def penalty_curvature(penalty_smoothness: Real | None, strong_convexity: Real | None) -> Real:
    """`penalty_smoothness` with its default. It is None if there is no penalty."""
    return strong_convexity if penalty_smoothness is None else penalty_smoothness
