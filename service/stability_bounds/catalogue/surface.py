"""A function of numeric inputs, evaluated at many points: at once where it can be, and else one by one."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from stability_bounds.bounds.answer import OVERFLOW
from stability_bounds.bounds.declaration import Bound
from stability_bounds.bounds.numeric import PointByPoint, with_floats
from stability_bounds.core.conditions import collecting_failures
from stability_bounds.core.errors import LimitExceeded, PreconditionFailed
from stability_bounds.core.limits import GRID_STEPS, LISTED_STEPS
from stability_bounds.core.model import Floats, Model, Real

Point = Mapping[str, Real]

_BLOCK_POINTS = 2**15  # stays in the cache, and gives other threads their turn
_STEPS_PER_POINT = 5000  # what a point costs besides its steps


class Refusal(Model):
    """Why some points have no value."""

    pointer: str
    detail: str
    """The failed condition at the first such point."""
    count: int


@dataclass
class Surface:
    value: Callable[[Point], Real]
    work: Callable[[Point], Real]
    """The steps that each point goes through, if it must be evaluated alone."""
    skips_above: float | None = None
    """A point with more steps than this gets no value. By default one past the limit refuses them all."""
    loops: bool = False
    _refusals: dict[str, tuple[str, int]] = field(default_factory=dict)
    _spent: float = 0.0

    @staticmethod
    def of(bound: Bound, skips_above: float | None = None, ignoring: Collection[str] = ()) -> "Surface":
        def at(point: Point) -> Bound:
            return with_floats(bound, {name: x for name, x in point.items() if name not in ignoring})

        def value(point: Point) -> Real:
            numeric = at(point)
            numeric.check()
            return sum(numeric.terms().values())

        return Surface(value, lambda point: at(point).work(), skips_above)

    @property
    def refusals(self) -> list[Refusal]:
        found = self._refusals.items()
        return [Refusal(pointer=pointer, detail=detail, count=count) for pointer, (detail, count) in found]

    def at(self, points: Mapping[str, Floats]) -> Floats:
        """The values on the broadcast of `points`, with NaN where a condition fails."""
        values = np.empty(np.broadcast(*points.values()).shape)
        with np.errstate(all="ignore"):
            if not self.loops:
                try:
                    for block in _blocks(values.shape):
                        self._fill({name: _cut(axis, block) for name, axis in points.items()}, values[block])
                    return values
                except PointByPoint:
                    self.loops = True
            self._fill_one_by_one(points, values)
        return values

    def _fill(self, points: Point, values: Floats) -> None:
        with collecting_failures() as failures:
            values[...] = self.value(points)
        good: Real = np.True_
        for failure in failures:
            self._refuse(
                failure.pointer, failure.detail, np.broadcast_to(failure.where & good, values.shape).sum()
            )
            good = good & ~failure.where
        finite = np.isfinite(values)
        if failures or not finite.all():
            self._refuse("", OVERFLOW, (good & ~finite).sum())
            values[~(good & finite)] = np.nan

    def _fill_one_by_one(self, points: Mapping[str, Floats], values: Floats) -> None:
        with collecting_failures():
            steps = np.broadcast_to(self.work(points), values.shape)
        if self.skips_above is None and steps.max() > LISTED_STEPS:
            raise LimitExceeded(
                f"a point goes through {steps.max():.0f} steps one by one, and the limit is {LISTED_STEPS}"
            )
        taken = steps <= (self.skips_above or LISTED_STEPS)
        self._spent += steps[taken].sum() + _STEPS_PER_POINT * taken.sum()
        if self._spent > GRID_STEPS:
            raise LimitExceeded(
                f"this result goes through the steps of each point, {self._spent:.0f} in all when a point counts "
                f"for {_STEPS_PER_POINT} more, and the limit is {GRID_STEPS}"
            )
        values[...] = np.nan
        if not taken.all():
            self._refuse("/steps", "too many steps to go through one by one", (~taken).sum())
        axes = dict(zip(points, np.broadcast_arrays(*points.values()), strict=True))
        for index in map(tuple, np.argwhere(taken)):
            try:
                self._fill({name: axis[index] for name, axis in axes.items()}, values[(*index, None)])
            except PreconditionFailed as error:
                self._refuse(error.pointer or "", error.detail, 1)

    def _refuse(self, pointer: str, detail: str, count: Real) -> None:
        if count:
            first, so_far = self._refusals.get(pointer, (detail, 0))
            self._refusals[pointer] = first, so_far + int(count)


def _blocks(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    inner = int(np.prod(shape[1:])) if len(shape) > 1 else 1
    rows = max(1, _BLOCK_POINTS // inner)
    for start in range(0, shape[0], rows):
        for rest in _blocks(shape[1:]) if inner > _BLOCK_POINTS else [()]:
            yield slice(start, start + rows), *rest


def _cut(axis: Floats, block: tuple[slice, ...]) -> Floats:
    return axis[
        tuple(part if length > 1 else slice(None) for part, length in zip(block, axis.shape, strict=False))
    ]
