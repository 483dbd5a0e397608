"""Implicit regularization: the expected excess risk of SGD and GD, known before training."""

from typing import ClassVar

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, slides
from stability_bounds.bounds.holder import Constants
from stability_bounds.bounds.numeric import choose, memo, newton_from_above
from stability_bounds.bounds.slides.origins import FINE_GRAINED
from stability_bounds.bounds.slides.setting import (
    CONVEX_LOSS,
    PLAIN_SGD,
    FreshRun,
    fresh_sampler,
    require_iterate,
)
from stability_bounds.core.algorithms import Batched, Iterate
from stability_bounds.core.conditions import require, require_at_most
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.samplers import Sampler, Sampling
from stability_bounds.core.schedules import Constant

_RUN = {"n": 10000, "steps": 10000, "step_size": 0.01, "comparator_distance": 1}
_INEQUALITY = 'The printed "=" is "<=", for the averaged iterate. It compares risks: SGD need not find the ridge solution.'
_STEP_TOO_LARGE = "step_size {size} is not below 1/smoothness = {limit}"
_EXACT_TERMS = 64


def _averaged_stability(sampler: Sampler, steps: Real) -> Real:
    """s: the averaged iterate's model stability, in units of 2 eta g."""
    return np.sqrt(sampler.weight_variance * steps) + steps / (np.sqrt(3) * sampler.n)


class ConstantSteps(FreshRun):
    claim = Claim.EXCESS_RISK
    assumes = [*PLAIN_SGD, *CONVEX_LOSS, Assume.COMPARATOR]

    iterate: Iterate = Iterate.AVERAGED
    comparator_distance: p.ComparatorDistance
    comparator_risk: p.ComparatorRisk | None = None
    loss_bound: p.LossBound | None = None
    observed: p.Observed = False

    def check(self) -> None:
        super().check()
        require_iterate(self.iterate, type(self).model_fields["iterate"].default)

    @property
    def size(self) -> Real:
        if not isinstance(self.schedule, Constant):
            raise PreconditionFailed("this result does not cover a step_size that varies", "/step_size")
        return self.schedule.size

    @property
    def penalty(self) -> Real:
        """(lambda/2) D^2, for the effective ridge weight lambda = 1/(eta T)."""
        return self.comparator_distance**2 / (2 * self.size * self.schedule.steps)

    def details(self) -> Terms:
        details = {"effective_ridge": 1 / (self.size * self.schedule.steps)}
        if self.comparator_risk is not None:
            details["risk"] = self.comparator_risk + sum(self.terms().values())
        return details

    def work(self) -> Real:
        return 0


class HolderRisk(ConstantSteps):
    """The expected excess risk of averaged SGD on a convex loss with a Hölder gradient."""

    id = "sgd-risk"
    source = slides("Excess risk bounds for Hölder continuous gradients")
    origin = FINE_GRAINED
    latex = (
        r"\mathbb EF(\bar w)\le R+\mathrm{gap}(\epsilon,R),\qquad R=F(w)+\frac{D^2}{2\eta T}+\frac\eta2g(R)^2,"
        r"\quad\epsilon=\sqrt{\frac{Td^2}2+4v\eta^2Tg^2}+\frac{2\eta Tg}{\sqrt3\,n}"
    )
    corrections = [_INEQUALITY]
    example = {**_RUN, "comparator_risk": 0.2, "smoothness": 1.5, "holder_exponent": 0.5}

    comparator_risk: p.ComparatorRisk
    lipschitz: p.Lipschitz | None = None
    smoothness: p.Smoothness | None = None
    holder_exponent: p.StatedExponent = None

    loss: ClassVar = memo(Constants.stated)

    @memo
    def gradient(self) -> Real:
        """g(R), for the largest R with R = A + eta g(R)^2/2."""
        loss, floor = self.loss, self.comparator_risk + self.penalty
        self.loss.require_nonexpansive(self.size)
        bounded = (loss.exponent < 1) | (loss.lipschitz < np.inf) | (self.size * loss.smoothness < 1)
        require(bounded, "step_size", _STEP_TOO_LARGE, size=self.size, limit=1 / loss.smoothness)

        theta, gain = loss.theta, self.size * loss.self_bounding**2 / 2
        by_tangent = choose(gain * theta < 1, (floor + gain * (1 - theta)) / (1 - gain * theta), np.inf)
        by_doubling = choose(theta < 1, np.maximum(2 * floor, (2 * gain) ** np.divide(1, 1 - theta)), np.inf)

        def step(risk: Real) -> Real:
            return (risk - floor - gain * risk**theta) / (1 - gain * theta * risk ** (theta - 1))

        return loss.gradient(newton_from_above(step, np.minimum(by_tangent, by_doubling)))

    def terms(self) -> Terms:
        steps, jump = self.schedule.steps, 2 * self.size * self.gradient
        optimization = self.penalty + self.size * self.gradient**2 / 2
        squares = self.loss.expansion(self.size) ** 2 / 2 + self.sampler.weight_variance * jump**2
        stability = np.sqrt(steps * squares) + jump * steps / (np.sqrt(3) * self.n)
        gap = self.loss.gap(stability, self.comparator_risk + optimization)
        return {"optimization": optimization, "generalization": gap}


class SmoothRisk(ConstantSteps):
    """The expected excess risk of averaged SGD on a convex, smooth loss, with no Lipschitz constant."""

    id = "sgd-smooth-risk"
    source = slides("Implicit regularization for smooth losses")
    origin = FINE_GRAINED
    latex = (
        r"\mathbb EF(\bar w)\le\Big(F(w)+\frac{D^2}{2\eta T}\Big)\frac{(1+2L\eta s)^2}{1-\eta L},"
        r"\qquad s=\sqrt{vT}+\frac T{\sqrt3\,n}"
    )
    assumes = [*ConstantSteps.assumes, Assume.SMOOTH]
    corrections = [_INEQUALITY, "The slide drops the factor 1 + T/n, and so presumes that T is of order n."]
    example = {**_RUN, "comparator_risk": 0.1, "smoothness": 1}

    smoothness: p.Smoothness
    comparator_risk: p.ComparatorRisk

    def terms(self) -> Terms:
        step = self.size * self.smoothness
        require(step < 1, "step_size", _STEP_TOO_LARGE, size=self.size, limit=1 / self.smoothness)
        optimization = (self.penalty + step * self.comparator_risk) / (1 - step)
        growth = 2 * step * _averaged_stability(self.sampler, self.schedule.steps)
        gap = (self.comparator_risk + optimization) * growth * (2 + growth)
        return {"optimization": optimization, "generalization": gap}


class NoiselessRisk(Batched, Bound):
    """The fast rate: the expected risk of averaged SGD, at its best step, when some model has no loss."""

    id = "sgd-noiseless-risk"
    source = slides("Fast risk bound under low noise")
    origin = FINE_GRAINED
    claim = Claim.EXCESS_RISK
    guarantee = Guarantee.EXPECTATION
    over = FreshRun.over
    latex = r"\mathbb EF(\bar w)\le\frac{2(1+2s)LD^2}T\quad\text{at}\quad\eta=\frac1{2L(1+s)}"
    assumes = [*SmoothRisk.assumes, Assume.NOISELESS]
    corrections = [_INEQUALITY, "The slide's step of 1 should be a constant below 1/smoothness."]
    example = {"n": 1000, "steps": 1000, "comparator_distance": 1, "smoothness": 1}

    n: p.SampleSize
    steps: p.Steps
    iterate: Iterate = Iterate.AVERAGED
    smoothness: p.Smoothness
    comparator_distance: p.ComparatorDistance
    loss_bound: p.LossBound | None = None
    observed: p.Observed = False

    @memo
    def stability(self) -> Real:
        sampler = fresh_sampler(self, self.n)
        require_iterate(self.iterate, Iterate.AVERAGED)
        return _averaged_stability(sampler, self.steps)

    def terms(self) -> Terms:
        return {
            "risk": 2 * (1 + 2 * self.stability) * self.smoothness * self.comparator_distance**2 / self.steps
        }

    def details(self) -> Terms:
        return {"step_size": 1 / (2 * self.smoothness * (1 + self.stability))}


class LipschitzRisk(ConstantSteps):
    """The expected excess risk of averaged SGD on a convex, Lipschitz loss, which need not be smooth."""

    id = "sgd-lipschitz-risk"
    source = slides("Implicit regularization for Lipschitz losses")
    origin = FINE_GRAINED
    latex = r"\mathbb EF(\bar w)-F(w)\le\frac{D^2}{2\eta T}+\eta G^2\Big(\frac12+\frac Tn\Big)+\frac23Gd(\eta)\sqrt T"
    assumes = [*ConstantSteps.assumes, Assume.LIPSCHITZ]
    corrections = [_INEQUALITY]
    example = {**_RUN, "steps": 1000000, "step_size": 0.00002, "lipschitz": 1}

    lipschitz: p.Lipschitz | None = None
    smoothness: p.Smoothness | None = None
    holder_exponent: p.StatedExponent = None

    loss: ClassVar = memo(Constants.stated)

    def terms(self) -> Terms:
        lipschitz, steps = self.loss.finite_lipschitz(), self.schedule.steps
        self.loss.require_nonexpansive(self.size)
        drift = 2 * self.loss.expansion(self.size) * np.sqrt(steps) / 3
        return {
            "optimization": self.penalty + self.size * lipschitz**2 / 2,
            "generalization": lipschitz * (self.size * lipschitz * steps / self.n + drift),
        }

    def details(self) -> Terms:
        if self.loss.exponent > 0:
            return super().details()
        slope = (sum(self.terms().values()) - self.penalty) / self.size  # the rest is linear in the step
        return {**super().details(), "best_step_size": np.sqrt(self.penalty * self.size / slope)}


class GdLastIterateRisk(ConstantSteps):
    """The expected excess risk of the last iterate of GD on a convex, smooth loss."""

    id = "gd-last-iterate-risk"
    source = slides("Implicit regularization, for gradient descent")
    origin = FINE_GRAINED
    latex = (
        r"\mathbb EF(w_{T+1})\le\Big(\sqrt{R_{T+1}}+\frac{2L\eta}n\sum_{t\le T}\sqrt{R_t}\Big)^2,"
        r"\qquad R_{t+1}=F(w)+\frac{D^2}{2\eta t}"
    )
    assumes = [*SmoothRisk.assumes, Assume.FULL_BATCH, Assume.UNCONSTRAINED]
    example = {**_RUN, "steps": 100, "step_size": 1, "comparator_risk": 0.1, "smoothness": 1}

    sampling: Sampling = Sampling.FULL_BATCH
    iterate: Iterate = Iterate.LAST
    smoothness: p.Smoothness
    comparator_risk: p.ComparatorRisk

    def terms(self) -> Terms:
        if self.sampling is not Sampling.FULL_BATCH:
            detail = f"this result covers full_batch sampling, not {self.sampling}"
            raise PreconditionFailed(detail, "/sampling")
        require_at_most("step_size", self.size, "1/smoothness", 1 / self.smoothness)
        floor, distance = self.comparator_risk, self.comparator_distance
        roots = np.sqrt(floor) + distance * np.sqrt(self.smoothness / 2)
        roots = roots + _sum_of_root_risks(floor, distance**2 / (2 * self.size), self.schedule.steps - 1)
        growth = 2 * self.smoothness * self.size * roots / self.n
        gap = growth * (2 * np.sqrt(floor + self.penalty) + growth)
        return {"optimization": self.penalty, "generalization": gap}


def _sum_of_root_risks(floor: Real, excess: Real, count: Real) -> Real:
    """The sum over t = 1..count of sqrt(floor + excess/t). Euler-Maclaurin is cut off on the high side."""

    def primitive(time: Real) -> Real:
        root, ratio = np.sqrt(floor + excess / time), np.sqrt(floor * time / excess)
        arcsinh_ratio = choose(ratio > 0, np.arcsinh(ratio) / ratio, 1.0)
        integral = time * root + choose(excess > 0, np.sqrt(excess * time) * arcsinh_ratio, 0.0)
        return integral + root / 2 - choose(root > 0, excess / (24 * time**2 * root), 0.0)

    times = np.arange(1.0, _EXACT_TERMS + 1)
    first = np.sqrt(np.asarray(floor)[..., None] + np.asarray(excess)[..., None] / times)
    head = np.sum(first * (times <= np.asarray(count)[..., None]), axis=-1)
    return head + primitive(np.maximum(count, _EXACT_TERMS)) - primitive(np.float64(_EXACT_TERMS))
