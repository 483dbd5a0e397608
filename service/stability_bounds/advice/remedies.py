"""When a best bound says nothing: each single change that would make it useful.

Every input's candidates lie along one array, so that the results are evaluated twice in all: at a few values
in each power of ten, and then at every two-digit number between the nearest useful one and the one before it.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from stability_bounds.advice.chain import Applied, Chain
from stability_bounds.advice.dependencies import results_for
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.levels import levels_of
from stability_bounds.advice.setup import Setup
from stability_bounds.advice.variables import OUTSIDE_THE_MODEL, domain_of, variables_of
from stability_bounds.bounds.claims import Claim
from stability_bounds.bounds.numeric import PointByPoint
from stability_bounds.bounds.runs.weights import closed_forms
from stability_bounds.catalogue.surface import Point
from stability_bounds.core.conditions import collecting_failures
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats, Model, Real

_SHARES = (0.5, 0.99)  # of the vacuous level: aim for a useful value, and settle for any
_STEP_BY_STEP = {"on-average-stability"}  # it takes no arrays, and its closed form stands in for it
_MOST_LISTED_STEPS = 200_000


class Remedy(Model):
    """One change that makes the bound useful, with everything else as it is."""

    input: str
    """A dotted path into the request, such as `estimator.params.C`."""
    current: int | float
    suggested: int | float
    value: float
    """The best bound is at most this at the suggested input. For `error`, that is at the same training error."""


class _Effort(NamedTuple):
    """Leading digits, as whole numbers from 10 to 99, and how many powers of ten to look on each side."""

    coarse: tuple[int, ...]
    fine: tuple[int, ...]
    powers: int


_AT_ONCE = _Effort(coarse=(10, 20, 50), fine=tuple(range(10, 100)), powers=15)
_ONE_BY_ONE = _Effort(coarse=(10,), fine=(10, 20, 50), powers=5)


class _Trial(NamedTuple):
    """One quantity's least bound at the candidates for one input."""

    candidates: Floats
    values: Floats
    shares: Floats
    """Of the vacuous level."""

    def nearest(self, share: float, now: float) -> int | None:
        """The place of the candidate that is nearest to `now`, by ratio, among those within the share."""
        useful = np.flatnonzero(self.shares <= share)
        return int(useful[np.abs(np.log(self.candidates[useful] / now)).argmin()]) if len(useful) else None


def remedies(setup: Setup, vacuous: Sequence[Applied]) -> list[list[Remedy]]:
    """For each of the results, with the smallest change by ratio first."""
    step_size = getattr(setup.algorithm, "step_size", None)
    if isinstance(step_size, list) and len(step_size) > _MOST_LISTED_STEPS:
        return [[] for _ in vacuous]
    with closed_forms():
        try:
            found = _Search(setup, vacuous, _AT_ONCE).run()
        except PointByPoint:
            found = _Search(setup, vacuous, _ONE_BY_ONE).run()
    return [sorted(found[applied.quantity], key=_size) for applied in vacuous]


def _size(remedy: Remedy) -> float:
    return round(abs(math.log(remedy.suggested / remedy.current)), 1)


class _Search:
    def __init__(self, setup: Setup, vacuous: Sequence[Applied], effort: _Effort) -> None:
        self.setup, self.effort, self.now = setup, effort, variables_of(setup)
        self.claims = {applied.quantity: applied.bound.claim for applied in vacuous}
        self.needed = {id for applied in vacuous for id in (applied.bound.id, *applied.via)}

    def run(self) -> dict[str, list[Remedy]]:
        coarse = {path: self._ladder(path, self.effort.coarse) for path in self.now}
        trials = self._try(coarse)
        aims = {quantity: self._aim(quantity, trials[quantity]) for quantity in self.claims}
        brackets: dict[str, list[tuple[float, float]]] = {}
        for _, paths in aims.values():
            for path, useful in paths.items():
                brackets.setdefault(path, []).append(self._bracket(path, coarse[path], useful))
        # The search followed each quantity's present result, and another may be lower at the suggested input.
        self.needed |= {id for quantity in self.claims for id in results_for(quantity)} - _STEP_BY_STEP
        trials = (
            self._try({path: self._within(path, ends) for path, ends in brackets.items()}) if brackets else {}
        )
        return {
            quantity: [
                found for path in paths if (found := self._remedy(path, trials[quantity][path], share))
            ]
            for quantity, (share, paths) in aims.items()
        }

    def _aim(self, quantity: str, trials: Mapping[str, _Trial]) -> tuple[float, dict[str, float]]:
        """The first share that any input can reach, and the nearest such value of each input that can."""
        # Another model would have another training error, on which a bound on the error rate depends.
        paths = [
            path for path in trials if path in OUTSIDE_THE_MODEL or self.claims[quantity] is not Claim.ERROR
        ]
        for share in _SHARES:
            places = {path: trials[path].nearest(share, self.now[path]) for path in paths}
            if found := {path: trials[path].candidates[at] for path, at in places.items() if at is not None}:
                return share, found
        return _SHARES[-1], {}

    def _ladder(self, path: str, digits: tuple[int, ...]) -> Floats:
        """The rising numbers with these leading digits that the input can take, around its value."""
        now, powers = self.now[path], self.effort.powers
        domain, numbers = domain_of(path, now), _round_numbers(digits)
        low, high = max(domain.low, now / 10.0**powers), min(domain.high, now * 10.0**powers)
        if path == "n":  # a penalty that is set by C weakens with n, but dropping rows is no remedy
            low = now
        numbers = numbers[np.searchsorted(numbers, low) : np.searchsorted(numbers, high, "right")]
        return numbers[numbers == np.floor(numbers)] if domain.whole else numbers

    def _bracket(self, path: str, ladder: Floats, useful: float) -> tuple[float, float]:
        """From a useful value to the rung before it, on the way from the present one."""
        now, at = self.now[path], int(np.searchsorted(ladder, useful))
        if useful > now:
            return (ladder[at - 1] if at else now), useful
        return useful, (ladder[at + 1] if at + 1 < len(ladder) else now)

    def _within(self, path: str, brackets: Collection[tuple[float, float]]) -> Floats:
        ladder = self._ladder(path, self.effort.fine)
        return ladder[np.logical_or.reduce([(low <= ladder) & (ladder <= high) for low, high in brackets])]

    def _remedy(self, path: str, trial: _Trial, share: float) -> Remedy | None:
        now = self.now[path]
        if (at := trial.nearest(share, now)) is None:
            return None
        number = int if domain_of(path, now).whole else float
        return Remedy(
            input=path, current=number(now), suggested=number(trial.candidates[at]), value=trial.values[at]
        )

    def _try(self, candidates: Mapping[str, Floats]) -> dict[str, dict[str, _Trial]]:
        """By result and then by input. Each input takes its candidates while the others stay as they are."""
        ends = np.cumsum([len(values) for values in candidates.values()])
        parts = {
            path: slice(end - len(candidates[path]), end) for path, end in zip(candidates, ends, strict=True)
        }
        found = {quantity: np.full((2, ends[-1]), np.nan) for quantity in self.claims}
        if self.effort is _AT_ONCE:
            point = {path: np.full(ends[-1], self.now[path]) for path in candidates}
            for path, part in parts.items():
                point[path][part] = candidates[path]
            self._fill(point, found, slice(None))
        else:
            for path, part in parts.items():
                for at, candidate in enumerate(candidates[path], part.start):
                    self._fill({path: candidate}, found, at)
        return {
            quantity: {
                path: _Trial(candidates[path], values[part], shares[part]) for path, part in parts.items()
            }
            for quantity, (values, shares) in found.items()
        }

    def _fill(self, point: Point, found: Mapping[str, Floats], where: slice | int) -> None:
        with suppress(InputError), collecting_failures() as failures:
            chain = Chain(facts_of(self.setup, point), self.needed)
            for quantity, (values, shares) in found.items():
                if applied := next((one for one in chain.applied if one.quantity == quantity), None):
                    value: Real = chain.least(quantity)
                    for failure in failures:  # of the set-up itself, such as a batch that is larger than n
                        value = np.where(failure.where, np.nan, value)
                    values[where], shares[where] = (
                        value,
                        value / levels_of(applied.bound, chain.facts).vacuous_from,
                    )


@cache
def _round_numbers(digits: tuple[int, ...]) -> Floats:
    """From text, so that each is the float that prints with two digits."""
    return np.array([float(f"{leading}e{power}") for power in range(-52, 50) for leading in digits])
