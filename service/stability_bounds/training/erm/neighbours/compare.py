"""Chooses how to solve the neighbours, and gives a full solve to any that the shared work leaves unproved."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training.erm.minimiser import (
    Minimiser,
    has_kink,
    minimise,
    minimising_seconds,
)
from stability_bounds.training.erm.neighbours.shared_hessian import SharedHessian
from stability_bounds.training.neighbours import Comparison, Neighbours
from stability_bounds.training.sgd import Progress

RELATIVE_ERROR = 1e-3
_MOST_SHARED_WIDTH = 1500  # past this, the Hessian's eigenvectors take over a second
_BLOCK_CELLS = 2**15  # of the neighbours' steps, which then stay in the cache
_LEAST_BLOCK = 128
_ROUGH = 1e5  # times the tolerance, for a start that tells most rows' sides of their kinks

# From examples to their neighbours' moves, and bounds on the errors, which are infinite where it failed.
Solve = Callable[[Indices], tuple[Floats, Floats]]


def compare_minimisers(
    neighbours: Neighbours, chosen: Indices, loss: Loss, tolerance: float, progress: Progress
) -> Comparison:
    """Aims to prove each distance to RELATIVE_ERROR or, where that is more, to `tolerance`."""
    if _is_narrower_in_its_span(len(neighbours.features), neighbours.features.shape[1]):
        basis, coordinates = np.linalg.qr(neighbours.features.T)  # every minimiser lies in the rows' span
        spanned = replace(neighbours, features=np.ascontiguousarray(coordinates.T))
        found = compare_minimisers(spanned, chosen, loss, tolerance, progress)
        return replace(found, path=found.path @ basis.T, outputs=found.outputs @ basis.T)

    alone = _OneAtATime(neighbours, loss, partial(progress, 0.0))
    base, solve = _shared_work(alone, loss, tolerance)
    moves, errors = np.zeros((len(chosen), len(base.weights))), np.full(len(chosen), np.inf)
    block = max(_LEAST_BLOCK, _BLOCK_CELLS // len(base.weights))
    for start in range(0, len(chosen), block):
        progress(start / len(chosen))
        some = slice(start, start + block)
        if solve is not None:
            moves[some], errors[some] = solve(chosen[some])
        for at in start + np.flatnonzero(~np.isfinite(errors[some])):
            progress(at / len(chosen))
            solved = alone.solve(chosen[at], base.weights, tolerance / 2)
            moves[at], errors[at] = solved.weights - base.weights, solved.distance
    distances = np.linalg.norm(moves, axis=1)
    return Comparison(base.weights[None], base.weights + moves, distances[None], errors + base.distance)


def _is_narrower_in_its_span(rows: int, width: int) -> bool:
    return rows < width and rows <= _MOST_SHARED_WIDTH


def _shared_work(alone: "_OneAtATime", loss: Loss, tolerance: float) -> tuple[Minimiser, Solve | None]:
    """The sample's own minimiser, and the quick way from there to its neighbours' if there is one."""
    from stability_bounds.training.erm.neighbours.active_set import ActiveSet  # loads Numba

    is_narrow = alone.features.shape[1] <= _MOST_SHARED_WIDTH
    if is_narrow and has_kink(loss):
        near = alone.minimise(tolerance=_ROUGH * tolerance).weights
        active_set = ActiveSet(alone.neighbours, loss, near, alone.heartbeat)
        if active_set.base.distance < np.inf:
            return active_set.base, active_set.solve
    base = alone.minimise(tolerance=tolerance / 100)
    if not is_narrow or has_kink(loss):
        return base, None

    def allowed(distances: Floats) -> Floats:
        relative = RELATIVE_ERROR / (1 + RELATIVE_ERROR) * distances
        return np.maximum(relative - base.distance, tolerance / 2)

    shared = SharedHessian(alone.neighbours, loss, base.weights, alone.heartbeat)
    return base, partial(shared.solve, allowed=allowed)


class _OneAtATime:
    """A copy of the sample, for full solves."""

    def __init__(self, neighbours: Neighbours, loss: Loss, heartbeat: Callable[[], None]) -> None:
        self.neighbours, self.heartbeat = neighbours, heartbeat
        self.features, self.labels = (
            neighbours.features[neighbours.sample],
            neighbours.labels[neighbours.sample],
        )
        self.minimise = partial(minimise, loss, self.features, self.labels, factors=[], heartbeat=heartbeat)

    def solve(self, example: int, start: Floats, tolerance: float) -> Minimiser:
        self._put(example, self.neighbours.replacements[example])
        found = self.minimise(start=start, tolerance=tolerance)
        self._put(example, self.neighbours.sample[example])
        return found

    def _put(self, example: int, row: int) -> None:
        self.features[example], self.labels[example] = (
            self.neighbours.features[row],
            self.neighbours.labels[row],
        )


def minimisers_seconds(loss: Loss, n: int, width: int) -> tuple[float, float]:
    """About how long `compare_minimisers` takes for all n neighbours, and how long before the first."""
    spanning = 0.0
    if _is_narrower_in_its_span(2 * n, width):
        spanning, width = 6e-10 * width * n**2, 2 * n
    base = minimising_seconds(loss, n, width)
    if width > _MOST_SHARED_WIDTH:
        return n * base / 2, spanning + base
    if has_kink(loss):
        return n * (2e-5 + 2e-8 * width**2 + 1e-9 * n), spanning + base
    passes = {"squared": 0.0, "logistic": 1.0}.get(loss.name, 3.0)
    each = (1 + passes) * (5e-7 + 3e-8 * width) + 4e-11 * width**2 + passes * n * (1e-9 + 5e-11 * width)
    each += base / 2 * (loss.holder(1.0)[0] < 1)  # with no bound on the curvature, many need a full solve
    return n * each, spanning + base + 2e-10 * width**2 * (n + width)
