"""The expected uniform stability of SGD, after Hardt, Recht and Singer. It bounds the expected gap."""

from typing import ClassVar

import numpy as np

from stability_bounds.bounds import claims
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Claim, Real, Terms, slides
from stability_bounds.bounds.holder import Constants
from stability_bounds.bounds.numeric import anywhere, choose, least, memo
from stability_bounds.bounds.runs.weights import step_weights
from stability_bounds.bounds.slides.origins import HARDT_RECHT_SINGER
from stability_bounds.bounds.slides.setting import (
    CONVEX_LOSS,
    PLAIN_SGD,
    FreshRun,
    require_iterate,
    step_sizes,
    sum_over_steps,
)
from stability_bounds.core.algorithms import Iterate
from stability_bounds.core.conditions import require_at_most
from stability_bounds.core.schedules import Constant

_ZETA = -0.2078862249773545  # at -1/2
_DECAYING_RUN = {"n": 10000, "steps": 10000, "step_size": {"scale": 1, "power": 1}}
_RUN = {"n": 1000, "steps": 1000, "step_size": 0.01}


class UniformStability(FreshRun):
    claim = Claim.GAP
    bounds = f"the uniform stability, and so {claims.GAP},"


class ConvexUniformStability(UniformStability):
    """The expected uniform stability of SGD on a convex, Lipschitz loss."""

    id = "uniform-stability-convex"
    source = slides("Eq 6")
    origin = HARDT_RECHT_SINGER
    latex = (
        r"\epsilon\le G\Big(\sqrt{\sum_td(\eta_t)^2}+\frac{2G}n\sum_t\eta_t\Big),\qquad d=0\text{ if smooth}"
    )
    assumes = [*PLAIN_SGD, *CONVEX_LOSS, Assume.LIPSCHITZ]
    corrections = ["The printed bound loses one factor G, and omits the condition step_size <= 2/smoothness."]
    example = {**_RUN, "lipschitz": 1, "smoothness": 0.25}

    lipschitz: p.Lipschitz | None = None
    smoothness: p.Smoothness | None = None
    holder_exponent: p.StatedExponent = None
    loss_bound: p.LossBound | None = None

    loss: ClassVar = memo(Constants.stated)

    def terms(self) -> Terms:
        lipschitz = self.loss.finite_lipschitz()
        self.loss.require_nonexpansive(self.schedule.largest)
        moved = 2 * lipschitz * step_weights(self.schedule, None, self.iterate).total() / self.n
        return {"drift": lipschitz * self._drift(), "replacement": lipschitz * moved}

    def _drift(self) -> Real:
        if not anywhere(self.loss.exponent < 1):
            return 0.0
        if self.iterate is Iterate.LAST:
            return np.sqrt(sum_over_steps(self, lambda size: self.loss.expansion(size) ** 2))
        if isinstance(self.schedule, Constant):
            steps = self.schedule.steps
            mean_root = _sum_of_roots(steps - 1) / steps
            return choose(steps > 1, self.loss.expansion(self.schedule.size) * mean_root, 0.0)
        sizes = step_sizes(self)
        return sizes[1:] @ np.sqrt(np.cumsum(self.loss.expansion(sizes[:-1]) ** 2)) / sizes.sum()

    def details(self) -> Terms:
        return {"distance": sum(self.terms().values()) / self.loss.lipschitz}


def _sum_of_roots(count: Real) -> Real:
    """sqrt(1) + ... + sqrt(count), by an alternating series that is cut off on the high side."""
    corrections = 1 / (24 * count) - 1 / (1920 * count**3) + 1 / (9216 * count**5)
    return _ZETA + np.sqrt(count) * (2 * count / 3 + 1 / 2 + corrections)


class ProjectedUniformStability(UniformStability):
    """The expected uniform stability of projected SGD on a strongly convex, smooth objective."""

    id = "uniform-stability-strongly-convex"
    source = slides("Uniform stability, after Hardt, Recht and Singer: strongly convex")
    origin = HARDT_RECHT_SINGER
    latex = r"\epsilon\le\frac{2G^2}{\lambda n}\Big(1-\prod_t(1-\eta_t\lambda)\Big)"
    assumes = [*PLAIN_SGD, Assume.STRONGLY_CONVEX, Assume.SMOOTH, Assume.BOUNDED_DOMAIN]
    example = {**_RUN, "objective_lipschitz": 2, "objective_smoothness": 1, "strong_convexity": 0.1}

    objective_lipschitz: p.ObjectiveLipschitz
    objective_smoothness: p.ObjectiveSmoothness
    strong_convexity: p.StrongConvexity
    loss_bound: p.LossBound | None = None

    def details(self) -> Terms:
        smoothness = self.objective_smoothness
        require_at_most("strong_convexity", self.strong_convexity, "objective_smoothness", smoothness)
        require_at_most("step_size", self.schedule.largest, "1/objective_smoothness", 1 / smoothness)
        weights = step_weights(self.schedule, self.strong_convexity, self.iterate)
        return {"distance": 2 * self.objective_lipschitz * weights.total() / self.n}

    def terms(self) -> Terms:
        return {"replacement": self.objective_lipschitz * self.details()["distance"]}


class NonconvexUniformStability(UniformStability):
    """The expected uniform stability of SGD on a bounded, smooth loss that need not be convex."""

    id = "uniform-stability-nonconvex"
    source = slides("Uniform stability, after Hardt, Recht and Singer: not convex")
    origin = HARDT_RECHT_SINGER
    latex = r"\epsilon\le\min_{0\le k\le T}\Big[\frac{Mbk}n+\frac{2G^2}{nL}\Big(\prod_{t>k}(1+\eta_tL)-1\Big)\Big]"
    assumes = [*PLAIN_SGD, Assume.BOUNDED_LOSS, Assume.LIPSCHITZ, Assume.SMOOTH, Assume.NO_PENALTY]
    example = {**_DECAYING_RUN, "lipschitz": 1, "smoothness": 1, "loss_bound": 1}

    lipschitz: p.Lipschitz
    smoothness: p.Smoothness
    loss_bound: p.LossBound

    @memo
    def best(self) -> Terms:
        """The terms at the best k, the number of steps for which the runs are hoped to agree."""
        require_iterate(self.iterate, Iterate.LAST)
        steps, per_step = self.schedule.steps, self.loss_bound * self.sampler.batch_size / self.n
        scale = 2 * self.lipschitz**2 / (self.n * self.smoothness)
        if isinstance(self.schedule, Constant):
            growth = np.log1p(self.schedule.size * self.smoothness)

            def split(late_steps: Real) -> Terms:
                return {
                    "early": per_step * (steps - late_steps),
                    "late": scale * np.expm1(late_steps * growth),
                }

            ideal = np.clip(np.log(per_step / (scale * growth)) / growth, 0, steps)  # where the slope is 0
            return least(split(np.floor(ideal)), split(np.ceil(ideal)))
        growths = np.append(np.cumsum(np.log1p(step_sizes(self) * self.smoothness)[::-1])[::-1], 0.0)
        early, late = per_step * np.arange(len(growths)), scale * np.expm1(growths)
        burn_in = np.argmin(early + late)
        return {"early": early[burn_in], "late": late[burn_in]}

    def terms(self) -> Terms:
        return least({"early": self.loss_bound, "late": 0.0}, self.best)

    def details(self) -> Terms:
        per_step = self.loss_bound * self.sampler.batch_size / self.n
        return {"burn_in": np.round(self.best["early"] / per_step)}
