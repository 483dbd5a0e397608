"""The search for the settings with the least guaranteed excess risk, for many n or step budgets at once."""

import numpy as np

from stability_bounds.advice.chain import Chain, quantity
from stability_bounds.advice.dependencies import results_for
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.inputs.algorithms import ErmTraining
from stability_bounds.advice.inputs.losses import NamedLoss
from stability_bounds.advice.learner import PARAMETERS
from stability_bounds.advice.plan.request import PlanRequest
from stability_bounds.advice.setup import Setup, Task
from stability_bounds.bounds.claims import Claim, Guarantee
from stability_bounds.bounds.slides.recipes import Recipe
from stability_bounds.catalogue.search import Domain, minimum
from stability_bounds.catalogue.surface import Point, Surface
from stability_bounds.core.conditions import collecting_failures
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.model import LARGEST, LARGEST_INTEGER, SMALLEST, Floats, Real

STEPS, STEP_SIZE = "algorithm.steps", "algorithm.step_size"

Settings = dict[str, Real]
"""The open numbers, by their dotted paths."""

_BUDGET_IN_RECIPES = 100
# Each is the points in a round, and the rounds. A round narrows the range by half the points.
_FINE, _ROUGH, _OVER_STEPS = (161, 4), (33, 5), (17, 4)
_SAME_VALUE = 1 + 1e-7
_NEXT_STEP = "Change that input, or assess the model as it is, which always gives a next step."


class Planner:
    """Plans a minimiser's penalty. Its methods take an array of n, and give one of each number."""

    claim = Claim.UNPENALISED_EXCESS_RISK

    def __init__(self, request: PlanRequest) -> None:
        self.request = request
        self.setup = Setup.model_construct(
            **{name: getattr(request, name) for name in (*Task.model_fields, "n", "algorithm")}
        )
        self.quantity = quantity(self.claim, Guarantee(request.guarantee))
        self.results = results_for(self.quantity)
        self.risk = Surface(lambda point: self.chain(point).least(self.quantity), lambda _: 0).at

    def chain(self, point: Point) -> Chain:
        return Chain(facts_of(self.setup, point), self.results)

    @property
    def penalty(self) -> str:
        """The path of the number that sets the penalty."""
        if self.request.estimator is None:
            return "loss.ridge" if isinstance(self.request.loss, NamedLoss) else "loss.strong_convexity"
        return PARAMETERS + getattr(self.request.estimator.parameters, "penalty_name", "alpha")

    def recipe(self, n: Real) -> Settings:
        ridge = 1 / np.sqrt(n)
        if self.request.estimator is None:
            return {self.penalty: ridge}
        with collecting_failures():
            at_one = facts_of(self.setup, {"n": n, self.penalty: np.float64(1.0)}).values.get("ridge", 1.0)
        return {self.penalty: at_one / ridge if self.penalty.endswith("C") else ridge / at_one}

    def budgets(self, n: float) -> Floats:
        """The limits on the steps for which a plan is also shown."""
        return np.empty(0)

    def optimum(self, n: Floats, budget: Real = np.inf) -> tuple[Settings, Floats]:
        """The best settings, and the value there. They are never worse than the recipe's."""
        (found, value), recipe = self._search(n, budget), self.recipe(n)
        by_recipe = self.risk({"n": n, **recipe})
        wins = ~(value <= by_recipe) & ~np.isnan(by_recipe) & (recipe.get(STEPS, 0) <= budget)
        return {path: np.where(wins, recipe[path], found[path]) for path in found}, np.where(
            wins, by_recipe, value
        )

    def quick_value(self, n: Floats) -> Floats:
        """At least the optimum's value, and usually the same."""
        return self._search(n, np.inf)[1]

    def _search(self, n: Floats, budget: Real) -> tuple[Settings, Floats]:
        penalty, value = minimum(
            lambda x: self.risk({"n": n[..., None], self.penalty: x}), _anything(n), *_FINE
        )
        return {self.penalty: penalty}, value


class DescentPlanner(Planner):
    """Plans the steps and their size, whichever the request leaves open."""

    claim = Claim.EXCESS_RISK

    def __init__(self, request: PlanRequest) -> None:
        super().__init__(request)
        stated = vars(request.algorithm)
        self.step_size: float | None = stated["step_size"]
        self.steps_are_open = stated["steps"] is None and stated["epochs"] is None

    def recipe(self, n: Real) -> Settings:
        one_step = {STEPS: np.float64(1.0)} if self.steps_are_open else {}
        with collecting_failures():
            known = facts_of(self.setup, {"n": n, STEP_SIZE: np.float64(1.0), **one_step}).values
        exponent = known.get("holder_exponent", 1.0)
        usual, fast = Recipe.of(exponent), Recipe.of(exponent, low_noise=True)
        low_noise = n * known.get("comparator_risk", np.inf) <= 1
        steps = known.get("steps", 1.0) + np.zeros_like(n)
        if self.steps_are_open:
            steps = np.where(low_noise, fast.steps(n), usual.steps(n))
            steps = np.minimum(steps, self.request.max_steps or LARGEST_INTEGER)
        size = steps ** np.where(low_noise, fast.step_size_exponent, usual.step_size_exponent)
        if exponent == 1:
            size = np.minimum(size, 1 / (2 * known.get("smoothness", 0.5)))
        return {STEPS: steps, STEP_SIZE: size if self.step_size is None else np.full_like(n, self.step_size)}

    def budgets(self, n: float) -> Floats:
        count = int(np.ceil(np.log10(self._most_steps(np.array(n))))) if self.steps_are_open else 0
        return np.array([10.0**power for power in range(count)])

    def quick_value(self, n: Floats) -> Floats:
        if self.step_size is not None:
            return super().quick_value(n)
        return self._best_size(n, self._most_steps(n), _FINE)[1]

    def _most_steps(self, n: Floats) -> Floats:
        if self.request.max_steps and self.steps_are_open:
            return np.full_like(n, self.request.max_steps)
        factor = _BUDGET_IN_RECIPES if self.steps_are_open else 1
        return np.asarray(np.minimum(factor * self.recipe(n)[STEPS], LARGEST_INTEGER))

    def _search(self, n: Floats, budget: Real) -> tuple[Settings, Floats]:
        steps = self._most_steps(n)
        if self.steps_are_open:
            steps = self._best_steps(n, np.minimum(steps, budget))
        size, value = self._best_size(n, steps, _FINE)
        return {STEPS: steps, STEP_SIZE: size}, value

    def _best_steps(self, n: Floats, most: Floats) -> Floats:
        """More and smaller steps usually gain for ever, so it first checks whether the most are the best."""
        domain = Domain(np.ones_like(n), most, whole=True)
        tried = np.column_stack(
            [np.ceil(0.97 * most) - (most > 1), domain.between(domain.low, most, 6)]
        ).clip(1)
        values = self._best_size(n[:, None], tried, _ROUGH)[1]
        unsettled = ~(values[:, -1] <= _SAME_VALUE * np.fmin.reduce(values, axis=1))
        steps = most.copy()
        if unsettled.any():
            rest, domain = n[unsettled, None], Domain(domain.low[unsettled], most[unsettled], whole=True)
            steps[unsettled] = minimum(lambda x: self._best_size(rest, x, _ROUGH)[1], domain, *_OVER_STEPS)[0]
        return steps

    def _best_size(self, n: Floats, steps: Floats, effort: tuple[int, int]) -> tuple[Floats, Floats]:
        def risk(size: Floats) -> Floats:
            return self.risk({"n": n[..., None], STEPS: steps[..., None], STEP_SIZE: size})

        if self.step_size is None:
            return minimum(risk, _anything(steps), *effort)
        size = np.full(steps.shape, self.step_size)
        return size, risk(size[..., None])[..., 0]


def planner_for(request: PlanRequest) -> Planner:
    if request.estimator is not None:
        _require_a_minimiser(planner := Planner(request))
        return planner
    if getattr(request.loss, "estimator", None):
        raise InputError(
            "to plan a scikit-learn model's penalty, give it as the request's estimator", "/loss"
        )
    if any(getattr(request.loss, name, None) for name in ("ridge", "strong_convexity")):
        detail = "leave the penalty out: for erm it is what is planned, and descent regularises by stopping"
        raise InputError(detail, "/loss")
    return Planner(request) if isinstance(request.algorithm, ErmTraining) else DescentPlanner(request)


def _require_a_minimiser(planner: Planner) -> None:
    learner = facts_of(planner.setup, {"n": np.float64(planner.request.n or LARGEST_INTEGER)}).learner
    if learner.obstacle is not None:
        detail = f"no plan has a guarantee, because {learner.obstacle.detail}. {_NEXT_STEP}"
        raise PreconditionFailed(detail, learner.obstacle.pointer)
    if not isinstance(learner.algorithm, ErmTraining):
        detail = (
            learner.unstable
            or "only the penalty of a minimiser is planned: give SGD as a loss and an algorithm"
        )
        raise PreconditionFailed(detail, "/estimator/name")


def _anything(like: Floats) -> Domain:
    return Domain(np.full(like.shape, SMALLEST), np.full(like.shape, LARGEST))
