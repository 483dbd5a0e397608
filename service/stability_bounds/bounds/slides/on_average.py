"""On-average model stability: the gap that it implies, and its size for SGD."""

from typing import Any, ClassVar

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, slides
from stability_bounds.bounds.holder import Constants
from stability_bounds.bounds.numeric import memo, minimise
from stability_bounds.bounds.runs.recursions import on_average_distances
from stability_bounds.bounds.slides.origins import FINE_GRAINED
from stability_bounds.bounds.slides.setting import (
    CONVEX_LOSS,
    PLAIN_SGD,
    FreshRun,
    require_iterate,
    step_sizes,
)
from stability_bounds.core.algorithms import Iterate
from stability_bounds.core.conditions import require
from stability_bounds.core.errors import InputError
from stability_bounds.core.schedules import Constant

_MISSING = "Eq 3 omits the constant L, and the result needs a nonnegative loss."
_RUN: dict[str, Any] = {"n": 1000, "steps": 2000, "step_size": 0.05, "smoothness": 0.25, "training_risk": 0.5}


class GapFromModelStability(Bound):
    claim = Claim.GAP
    guarantee = Guarantee.EXPECTATION
    over = "the sample and the algorithm"

    loss_bound: p.LossBound | None = None
    observed: p.Observed = False


class OnAverageGap(GapFromModelStability):
    """The expected gap of any algorithm from its on-average model stability, with no Lipschitz constant."""

    id = "on-average-gap"
    source = slides("Eq 4")
    origin = FINE_GRAINED
    latex = (
        r"\mathbb E[F-F_S]\le\min\Big\{c\,R^{\frac\alpha{1+\alpha}}\epsilon+\frac{L\epsilon^{1+\alpha}}{1+\alpha},"
        r"\ G\epsilon\Big\}"
    )
    assumes = [Assume.IID, Assume.NONNEGATIVE, Assume.HOLDER]
    corrections = [_MISSING]
    reads = {"model_stability": "on_average_rms"}
    example = {"model_stability": 0.1, "training_risk": 0.5, "smoothness": 1}

    model_stability: p.Amount
    """epsilon: the root mean square distance that the output moves when a random example is redrawn."""
    training_risk: p.Amount
    """R: a bound on the output's training loss, in the mean over samples."""
    lipschitz: p.Lipschitz | None = None
    smoothness: p.Smoothness | None = None
    holder_exponent: p.StatedExponent = None

    def terms(self) -> Terms:
        return {"gap": Constants.stated(self).gap(self.model_stability, self.training_risk)}


class OnAverageLipschitzGap(GapFromModelStability):
    """The expected gap of any algorithm on a Lipschitz loss, from its mean model stability."""

    id = "on-average-lipschitz-gap"
    source = slides("Eq 4, for a Lipschitz loss")
    origin = FINE_GRAINED
    latex = r"\mathbb E[F-F_S]\le G\epsilon_1"
    assumes = [Assume.IID, Assume.LIPSCHITZ]
    reads = {"mean_model_stability": "on_average_mean"}
    example = {"mean_model_stability": 0.02, "lipschitz": 1}

    mean_model_stability: p.Amount
    """The mean distance that the output moves when a random example is redrawn."""
    lipschitz: p.Lipschitz

    def terms(self) -> Terms:
        return {"gap": self.lipschitz * self.mean_model_stability}


class SgdOnAverage(FreshRun):
    claim = Claim.STABILITY
    bounds = "the root mean square distance that the output moves when a random example is redrawn"
    assumes = [*PLAIN_SGD, *CONVEX_LOSS]
    supplies = {"on_average_rms": "value", "on_average_mean": "value"}
    example = _RUN

    training_risk: p.AmountOrList | None = None
    """R_t: a bound on the training loss before each step, in the mean over samples and indices."""
    training_curve: p.Amounts | None = None
    """The training loss before each step of one observed run. The answer is then an estimate."""
    lipschitz: p.Lipschitz | None = None
    smoothness: p.Smoothness | None = None
    holder_exponent: p.StatedExponent = None

    loss: ClassVar = memo(Constants.stated)

    def check(self) -> None:
        super().check()
        self.loss.require_nonexpansive(self.schedule.largest)
        if self.training_risk is not None and self.training_curve is not None:
            raise InputError("give training_risk or training_curve, but not both", "/training_curve")

    def kind(self) -> Guarantee:
        return self.guarantee if self.training_curve is None else Guarantee.ESTIMATE

    @memo
    def risks(self) -> Real:
        field = "training_risk" if self.training_curve is None else "training_curve"
        risks = getattr(self, field)
        if risks is None:
            message = "training_risk or training_curve is required without lipschitz"
            require(self.loss.lipschitz < np.inf, field, message)
            return np.float64(np.inf)
        if isinstance(risks, list):
            message, steps = (
                field + " lists {listed} values, but there are {steps} steps",
                self.schedule.steps,
            )
            require(steps == len(risks), field, message, listed=len(risks), steps=steps)
            return np.asarray(risks, dtype=np.float64)
        return risks

    @property
    def lists_risks(self) -> bool:
        return isinstance(self.training_curve or self.training_risk, list)

    @property
    def steps_are_alike(self) -> bool:
        """Whether sums over the steps have closed forms."""
        return isinstance(self.schedule, Constant) and not self.lists_risks

    @memo
    def increments(self) -> tuple[Real, Real]:
        """a_t and d_t: of any one step if they are all alike, and else of each."""
        sizes = self.schedule.largest if self.steps_are_alike else step_sizes(self)
        return 2 * sizes * self.loss.gradient(self.risks), self.loss.expansion(sizes) + 0 * sizes

    def total(self, per_step: Real) -> Real:
        return self.schedule.steps * per_step if self.steps_are_alike else np.sum(per_step)

    def require_last_of_single_draws(self) -> None:
        require_iterate(self.iterate, Iterate.LAST)
        size = self.sampler.batch_size
        require(size == 1, "batch_size", "this form does not cover a batch_size of {size}", size=size)

    def work(self) -> Real:
        return self.stated_steps if self.lists_risks else super().work()


class OnAverageStability(SgdOnAverage):
    """The on-average model stability of SGD on a smooth, Hölder or Lipschitz convex loss: the tightest form."""

    id = "on-average-stability"
    source = slides("Eq 5, as a recursion")
    origin = FINE_GRAINED
    latex = (
        r"\epsilon_{t+1}^2=\Big(\sqrt{\epsilon_t^2+d(\eta_t)^2}+\frac{a_t}n\Big)^2+v\,a_t^2,\qquad "
        r"a_t=2\eta_t\min\Big(G,\ cR_t^{\frac\alpha{1+\alpha}}\Big),\quad v=\frac{1-1/n}n"
    )
    corrections = [_MISSING]
    supplies = {"on_average_rms": "value", "on_average_mean": "mean_model_stability"}

    @memo
    def stability(self) -> tuple[Real, Real]:
        """The root mean square and the mean."""
        sizes, (jumps, drifts) = step_sizes(self), self.increments
        increments = np.atleast_1d(jumps), np.atleast_1d(drifts)
        roots = on_average_distances(*increments, len(sizes), self.n, self.sampler.weight_variance)
        if self.iterate is Iterate.LAST:
            return roots[-1], min(roots[-1], np.sqrt(self.total(drifts**2)) + self.total(jumps) / self.n)
        jumps, drifts = np.broadcast_to(jumps, sizes.shape), np.broadcast_to(drifts, sizes.shape)
        means = np.minimum(roots[1:], np.sqrt(np.cumsum(drifts**2)) + np.cumsum(jumps) / self.n)
        return sizes @ roots[:-1] / sizes.sum(), sizes[1:] @ means[:-1] / sizes.sum()

    def terms(self) -> Terms:
        return {"stability": self.stability[0]}

    def details(self) -> Terms:
        return {"mean_model_stability": self.stability[1]}

    def work(self) -> Real:
        return self.stated_steps


class MiniBatchStability(OnAverageStability):
    """The on-average model stability of mini-batch SGD, down to full-batch GD, where v = 0."""

    id = "mini-batch-stability"
    source = slides("Eq 5, for batches")
    origin = FINE_GRAINED
    latex = (
        r"\epsilon_{t+1}^2=\Big(\sqrt{\epsilon_t^2+d(\eta_t)^2}+\frac{a_t}n\Big)^2+v\,a_t^2,\qquad "
        r"v=\frac{1-1/n}{nb}\ \text{with replacement},\quad\frac{n-b}{n^2b}\ \text{without}"
    )
    example = {**_RUN, "sampling": "mini_batch", "batch_size": 32}

    batch_size: p.BatchSize


class ClosedFormStability(SgdOnAverage):
    """The on-average model stability of SGD in closed form, for any number of constant steps."""

    id = "on-average-stability-closed-form"
    source = slides("Eq 5, in closed form")
    origin = FINE_GRAINED
    latex = r"\epsilon\le\sqrt{\sum_t\big(d(\eta_t)^2+v\,a_t^2\big)}+\frac1n\sum_ta_t"

    def terms(self) -> Terms:
        require_iterate(self.iterate, Iterate.LAST)
        jumps, drifts = self.increments
        spread = np.sqrt(self.total(drifts**2 + self.sampler.weight_variance * jumps**2))
        return {"spread": spread, "mean": self.total(jumps) / self.n}


class LeiYingStability(SgdOnAverage):
    """The on-average model stability of SGD in the form of Lei and Ying, with its best free parameter."""

    id = "on-average-stability-lei-ying"
    source = slides("Eq 5, with a free parameter")
    origin = FINE_GRAINED
    latex = (
        r"\epsilon^2\le\min_{p>0}\sum_t\Big(1+\frac pn\Big)^{T-t}"
        r"\Big[\Big(1+\frac pn\Big)d(\eta_t)^2+\Big(1+\frac1p\Big)\frac{a_t^2}n\Big]"
    )

    young_parameter: p.Scale | None = None
    """p of Young's inequality. The default is the best."""

    def _square(self, young: Real) -> Real:
        (jumps, drifts), steps, rate = self.increments, self.schedule.steps, young / self.n
        added = (1 + rate) * drifts**2 + (1 + 1 / young) * jumps**2 / self.n
        if self.steps_are_alike:
            return added * np.expm1(steps * np.log1p(rate)) / rate
        return added[::-1] @ np.exp(np.arange(len(added)) * np.log1p(rate))

    @memo
    def young(self) -> Real:
        if self.young_parameter is not None:
            return self.young_parameter
        usual = self.n / self.schedule.steps  # the bound is convex in log p, and every p is valid
        best_shift = minimise(lambda shift: self._square(usual * np.exp(shift)), -16.0, 6.0, rounds=26)
        return usual * np.exp(best_shift)

    def terms(self) -> Terms:
        self.require_last_of_single_draws()
        return {"stability": np.sqrt(self._square(self.young))}

    def details(self) -> Terms:
        return {"young_parameter": self.young}


class PrintedStability(SgdOnAverage):
    """The on-average model stability of SGD as the slides print it, with its constants."""

    id = "on-average-stability-holder"
    source = slides("Eq 5")
    origin = FINE_GRAINED
    latex = (
        r"\epsilon^2\le2\sum_td(\eta_t)^2+8c^2\,\frac{1+T/n}n\Big(\sum_t\eta_t^2\Big)^{\frac{1-\alpha}{1+\alpha}}"
        r"\Big(\sum_t\eta_t^2R_t\Big)^{\frac{2\alpha}{1+\alpha}}"
    )
    corrections = [
        _MISSING,
        "It needs a convex loss. Its first term is undefined at alpha = 1, where it is 0 if step_size <= 2/smoothness.",
    ]

    def terms(self) -> Terms:
        self.require_last_of_single_draws()
        theta, steps = self.loss.theta, self.schedule.steps
        require((theta == 0) | np.all(self.risks < np.inf), "training_risk", "this form needs training_risk")
        squares = (self.schedule.largest if self.steps_are_alike else step_sizes(self)) ** 2
        risks = self.total(squares) ** (1 - theta) * self.total(squares * self.risks) ** theta
        replaced = 8 * self.loss.self_bounding**2 * (1 + steps / self.n) / self.n * risks
        return {"stability": np.sqrt(2 * self.total(self.increments[1] ** 2) + replaced)}
