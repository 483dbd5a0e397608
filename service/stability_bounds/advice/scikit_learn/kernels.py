"""Kernel machines. A kernel with k(x, x) <= 1 is a linear model whose features have norm at most 1."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from stability_bounds.advice.inputs.algorithms import AdaptiveTraining, ErmTraining
from stability_bounds.advice.inputs.losses import NamedLoss, StatedLoss
from stability_bounds.advice.scikit_learn.parameters import (
    HOUSEKEEPING,
    ClassWeight,
    InversePenalty,
    Parameters,
    Sample,
    Translation,
    require_two_classes,
)
from stability_bounds.bounds.numeric import anywhere
from stability_bounds.core.model import Amount, Real

_UNIT_KERNELS = ("rbf", "laplacian", "cosine")
_OTHER_KERNELS_SHAPE = frozenset({"degree", "coef0"})

Kernel = Annotated[
    str, Field(description="The kernel. `linear` and `rbf` are covered.", examples=["linear", "rbf"])
]


class KernelMachine(Parameters):
    kernel: Kernel = "rbf"

    def norm(self, sample: Sample) -> Real:
        """A bound on sqrt(k(x, x))."""
        self.refuse_if(
            self.kernel not in ("linear", *_UNIT_KERNELS), "kernel", "is not known to have k(x, x) <= 1"
        )
        regression = ["label_bound"] if sample.classes is None else []
        sample.needed(*(["feature_norm"] if self.kernel == "linear" else []), *regression)
        return sample.feature_norm if self.kernel == "linear" else np.float64(1.0)


class SupportVectors(KernelMachine):
    """libsvm's intercept is free, so its output is not stable. But every iterate's scores are bounded."""

    immaterial = HOUSEKEEPING | _OTHER_KERNELS_SHAPE | {"tol", "max_iter", "shrinking"}

    C: InversePenalty = 1.0
    gamma: Amount | Literal["scale", "auto"] = "scale"
    """The kernel's width. `scale` is fitted to the rows, so the bounds need a number or `auto`."""

    def _bounded_scores(self, sample: Sample, loss: str, ignored_error: Real) -> Translation:
        is_fitted = self.kernel == "rbf" and self.gamma == "scale"
        self.refuse_if(is_fitted, "gamma", "fits the kernel to the training rows")
        self.refuse_if(anywhere(np.isinf(self.C)), "C", "leaves no penalty")
        weight, norm = self.largest_weight(sample), self.norm(sample)
        labels: Real = sample.label_bound if sample.classes is None else np.float64(1.0)
        # The dual objective starts at 0 and only rises, and the intercept is a mean of some rows' residuals.
        weights_norm = np.sqrt(2 * self.C * (1.0 if weight is None else weight) * sample.n * labels)
        intercept = labels + ignored_error + norm * weights_norm
        largest_score = norm * weights_norm + intercept
        one = np.float64(1.0)
        return Translation(
            StatedLoss.model_construct(convex=True, linear_model=True, lipschitz=one, initial_loss=labels),
            AdaptiveTraining.model_construct(name="other", projection_radius=largest_score),
            f"The bounds on the loss are for the {loss} loss. They hold whether or not the solver converged.",
            unstable="libsvm leaves the intercept out of the penalty",
        )


class SVC(SupportVectors):
    immaterial = SupportVectors.immaterial | {"probability", "decision_function_shape", "break_ties"}

    class_weight: ClassWeight = None

    def translate(self, name: str, sample: Sample) -> Translation:
        require_two_classes(name, sample)
        return self._bounded_scores(sample, "hinge", 0.0)

    def why_not_linear(self, classes: Real) -> str | None:
        if self.kernel != "linear":
            return f"kernel={self.kernel[:60]!r} is not linear in the features"
        return "with more than two classes SVC takes one-against-one votes" if classes > 2 else None


class SVR(SupportVectors):
    epsilon: Amount = 0.1
    """Errors up to this cost nothing."""

    def translate(self, name: str, sample: Sample) -> Translation:
        return self._bounded_scores(sample, "epsilon-insensitive", self.epsilon)


class KernelRidge(KernelMachine):
    immaterial = _OTHER_KERNELS_SHAPE | {"gamma", "kernel_params"}  # any fixed width has k(x, x) = 1

    alpha: Amount | list[Any] = 1.0
    """The weight of the penalty: more is more stable."""
    kernel: Kernel = "linear"

    def translate(self, name: str, sample: Sample) -> Translation:
        self.refuse_if(isinstance(self.alpha, list), "alpha", "is for several targets")
        self.refuse_if(anywhere(np.equal(self.alpha, 0)), "alpha", "leaves no penalty")
        ridge: Real = np.divide(self.alpha, sample.n)
        return Translation(
            NamedLoss.model_construct(
                name="squared", ridge=ridge, feature_norm=self.norm(sample), label_bound=sample.label_bound
            ),
            ErmTraining.model_construct(name="erm", weight_bound=self.largest_weight(sample)),
            "The bounds on the loss are for half the squared error.",
        )
