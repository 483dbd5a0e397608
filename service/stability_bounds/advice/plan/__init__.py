"""The step size and number of steps, or the penalty, with the least guaranteed excess risk; or the least n."""

from typing import Any

import numpy as np

from stability_bounds.advice.assess import describe_applied
from stability_bounds.advice.chain import Chain
from stability_bounds.advice.held_out import HeldOut, held_out
from stability_bounds.advice.learner import PARAMETERS
from stability_bounds.advice.next_step import objection_to_training
from stability_bounds.advice.plan.answer import Change, Plan, Tuning
from stability_bounds.advice.plan.planner import STEP_SIZE, STEPS, Planner, Settings, planner_for
from stability_bounds.advice.plan.request import PlanRequest
from stability_bounds.advice.setup import Task
from stability_bounds.bounds.answer import Answer
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.catalogue.search import Domain, Miss, first_whole_number, reach
from stability_bounds.core.errors import InputError, PreconditionFailed, UnreachableTarget
from stability_bounds.core.model import LARGEST_INTEGER, Floats
from stability_bounds.core.wording import rounded_up

__all__ = ["Plan", "PlanRequest", "plan"]

_SAMPLE_SIZES = Domain(1.0, float(LARGEST_INTEGER), whole=True)
_LAST_DIGIT = 1 - 1e-14  # one point can round otherwise than an array


def plan(request: PlanRequest) -> Plan:
    with np.errstate(all="ignore"):
        planner = planner_for(request)
        if request.comparator is None and getattr(request.algorithm, "projection_radius", None) is None:
            raise InputError("an excess risk needs a comparator: give its distance from w = 0", "/comparator")
        if request.target is None:
            return _plan_at(planner, float(request.n or 0))[0]
        return _least_n(planner, request.target)


def _least_n(planner: Planner, target: float) -> Plan:
    aim = target * _LAST_DIGIT
    if (n := first_whole_number(planner.quick_value, _SAMPLE_SIZES, aim)) is not None:
        found, with_one_fewer = _plan_at(planner, n)
        if (found.best.value or 0) <= target and (n == 1 or not with_one_fewer <= aim):
            return found

    def least_risk(n: Floats) -> Floats:
        return planner.optimum(n)[1]

    if (n := first_whole_number(least_risk, _SAMPLE_SIZES, aim)) is not None:
        return _plan_at(planner, n)[0]
    closest = reach(least_risk, _SAMPLE_SIZES, aim, width=6)
    if not isinstance(closest, Miss):
        return _plan_at(planner, closest.lowest)[0]
    if np.isnan(closest.value):
        raise _refusal(planner, float(LARGEST_INTEGER))
    detail = f"no n brings the excess risk to {target:g}: its least is {closest.value:.6g}, at n = {closest.at:.6g}"
    if planner.request.estimator is not None:
        detail += "; the solver's tol may be what stands in the way"
    raise UnreachableTarget(detail, "/target", best_value=closest.value, best_at=closest.at)


def _plan_at(planner: Planner, n: float) -> tuple[Plan, float]:
    """The plan, and the least value with one example fewer, which the same search finds."""
    budgets = planner.budgets(n)
    sizes = np.array([max(n - 1, 1), n, *[n] * len(budgets)])
    found, values = planner.optimum(sizes, np.array([np.inf, np.inf, *budgets]))
    if np.isnan(values[1]):
        raise _refusal(planner, n)
    _, settings, *within = (dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True))
    chain = _chain(planner, n, settings)
    best, recipe = _tuning(planner, chain, settings), planner.recipe(np.float64(n))
    aside = held_out(int(n), planner.request.delta, classifies=chain.facts.learner.classifies)
    answer = Plan(
        n=int(n),
        best=best,
        recipe=_tuning(planner, _chain(planner, n, recipe), recipe),
        by_budget=[
            _tuning(planner, _chain(planner, n, row), row).model_copy(update={"bound": None})
            for row, budget in zip(within, budgets, strict=True)
            if budget < (best.steps or 0)
        ],
        setup=_filled_in(planner.request, int(n), settings),
        changes=_changes(planner.request, best),
        next_step=_next_step(int(n), best, aside),
        held_out=aside,
    )
    return answer, values[0]


def _chain(planner: Planner, n: float, settings: Settings) -> Chain:
    return planner.chain({path: np.float64(number) for path, number in {"n": n, **settings}.items()})


def _tuning(planner: Planner, chain: Chain, settings: Settings) -> Tuning:
    fields: dict[str, Any] = {"ridge": chain.facts.values.get("ridge")}
    if STEPS in settings:
        steps, size = float(settings[STEPS]), float(settings[STEP_SIZE])
        fields = {"steps": steps, "step_size": size, "ridge": 1 / (steps * size)}
    elif planner.request.estimator is not None:
        fields["params"] = {path.removeprefix(PARAMETERS): number for path, number in settings.items()}
    if applied := [found for found in chain.applied if found.quantity == planner.quantity]:
        least = min(applied, key=lambda found: found.value)
        bound, optimization = (
            Answer(**describe_applied(least, chain)),
            least.terms["optimization"],
        )
        fields |= {"value": least.value, "vacuous": bound.vacuous, "bound": bound}
        fields |= {"optimization": optimization, "generalization": least.value - optimization}
    return Tuning(**fields)


def _filled_in(request: PlanRequest, n: int, settings: Settings) -> dict[str, Any]:
    setup = request.model_dump(include={*Task.model_fields, "algorithm"}, exclude_none=True)
    for path, number in settings.items():
        *outer, name = path.split(".")
        part = setup
        for key in outer:
            part = part[key]
        if path != STEPS or "epochs" not in part:
            part[name] = int(number) if path == STEPS else float(number)
    return {"n": n, **setup}


def _changes(request: PlanRequest, best: Tuning) -> list[Change]:
    algorithm, given = request.algorithm, request.estimator.params if request.estimator else {}
    if best.steps is not None and algorithm is not None and "iterate" not in algorithm.model_fields_set:
        return [Change(input="algorithm.iterate", given="last", planned="averaged")]
    planned = (best.params or {}).items()
    return [
        Change(input=PARAMETERS + name, given=given[name], planned=x) for name, x in planned if name in given
    ]


def _next_step(n: int, best: Tuning, aside: HeldOut) -> str:
    if best.vacuous and best.bound is not None:
        return (
            f"Even the best settings guarantee only {rounded_up(best.value or 0)}, which is no better than "
            f"{best.bound.vacuous_level()}, so plan for the least n that meets a target, or {aside.advice()}."
        )
    settings = f"a ridge of {best.ridge:.4g}"
    if best.steps is not None:
        settings = f"{best.steps:,} steps of size {best.step_size:.4g}"
    elif best.params is not None:
        settings = ", ".join(f"{name}={number:.4g}" for name, number in best.params.items())
    return f"Train on {n:,} rows with {settings}."


def _refusal(planner: Planner, n: float) -> PreconditionFailed:
    """Names one cause: what rules out every result, or else what stopped the one that came nearest."""
    chain = _chain(planner, n, planner.recipe(np.float64(n)))
    on_risk = [id for id in BOUNDS if id in planner.results and not BOUNDS[id].supplies]
    if "ridge" not in chain.facts.values:  # descent is planned without a penalty
        on_risk = [
            id for id in on_risk if not {Assume.STRONGLY_CONVEX, Assume.COMPOSITE} & set(BOUNDS[id].assumes)
        ]
    nearest = (chain.failures[id].detail for id in on_risk if id in chain.failures)
    cause = objection_to_training(chain.facts) or next(nearest, None) or _commonest(chain, on_risk)
    if chain.facts.values.get("momentum"):
        cause = "nothing bounds the optimisation error with `momentum`"
    guarantee = planner.request.guarantee.replace("_", " ")
    return PreconditionFailed(
        f"no result bounds this set-up's excess risk in {guarantee}: {cause}", "/algorithm"
    )


def _commonest(chain: Chain, ids: list[str]) -> str:
    reasons = [chain.skipped[id] for id in ids if id in chain.skipped]
    return max(reasons, key=reasons.count, default="the bound overflows")
