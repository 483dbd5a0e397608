"""Newton's method for a convex loss of linear scores plus (ridge/2)||w - centre||^2."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from stability_bounds.core.model import Floats
from stability_bounds.training.erm.indicators import Indicators

# The Hessian's last factors. Passing one list to the solves of similar problems speeds up all but the first.
Factors = list[Floats]

_ITERATIONS = 100
_LINE_SEARCHES = 40
_GRADIENT_STEPS = 250
_DIRECT_WIDTH = 32  # up to here, a fresh Hessian at each step is the quickest
_FACTORED_CELLS = 2**23
_SHARED_PASS = 3  # how much cheaper the Hessian's blocks are, against products, when there are many
_FACTOR_COST = 0.06  # of forming the Hessian, in products with it, for each feature
_FIRST_PATIENCE = 0.4
_BLOCK_ROWS = 2048
_DRAWS_PER_FEATURE = 8
_RESIDUAL, _ROUGH_RESIDUAL = 0.1, 0.2  # of the gradient's norm, what a step may leave


class RowLoss(Protocol):
    """The derivatives of each row's loss in its scores."""

    def slopes(self, scores: Floats) -> Floats: ...

    def curvature(self, scores: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The diagonal of each row's Hessian, and the product of those Hessians with a change of scores,
        which it may overwrite."""


@dataclass(frozen=True)
class Objective:
    """Steps come from conjugate gradients. When those are about to cost as much as factoring the Hessian,
    it is factored (for many classes, its diagonal blocks), and it preconditions the later steps."""

    features: Any
    """A NumPy array, a sparse one of SciPy, or `Indicators`. Products with it are taken in its own precision."""
    ridge: float
    centre: Floats
    heartbeat: Callable[[], None]
    """Called at each step, so that a job can be canceled."""
    factors: Factors
    row_weights: Floats | None = None
    """What each row's loss is multiplied by."""

    def descend(
        self, loss: RowLoss, start: Floats, tolerance: float, small_gain: float = 0.0
    ) -> tuple[Floats, float]:
        """Weights and their gradient's norm, which is at most `tolerance` unless rounding prevents it.

        With `small_gain`, it also ends once a further step would lower the objective by less than about that. Such
        a rough fit proves nothing, nor does one in single precision, so the norm is then given as infinite.
        """
        weights, least, stalls, gain, norm = start, np.inf, 0, np.inf, 1.0
        scores = self.scores(weights)
        slopes = loss.slopes(scores)
        for iteration in range(_ITERATIONS + 1):
            pull = self.ridge * (weights - self.centre)
            gradient = self.average(slopes) + pull
            before, norm = norm, math.sqrt(np.vdot(gradient, gradient))
            stalls += least <= norm < 1e-13
            least = min(least, norm)
            if not norm > tolerance or stalls == 2 or iteration == _ITERATIONS:
                break
            # The next step's gain falls with the gradient's square, unless the curvature falls too.
            if gain * max(norm / before, _RESIDUAL) ** 2 < small_gain:
                break
            self.heartbeat()
            residual = _ROUGH_RESIDUAL if small_gain else min(_RESIDUAL, math.sqrt(norm))
            step = self._step(loss, scores, gradient, max(residual * norm, tolerance / 2))
            length, scores, slopes = self._search_line(loss, scores, pull, gradient, step)
            weights = weights + length * step
            if not small_gain:  # a proof needs the scores of these very weights, with no drift from rounding
                slopes = loss.slopes(scores := self.scores(weights))
            gain = abs(np.vdot(gradient, step)) / 2
        return weights, np.inf if small_gain or self.features.dtype != np.float64 else norm

    @cached_property
    def _transposed(self) -> Any:
        return self.features.T

    @cached_property
    def _transposed_squares(self) -> Any:
        return self._transposed.power(2)

    def scores(self, weights: Floats) -> Floats:
        """Each class's scores lie together in memory, which makes sums over a few classes quick."""
        own = weights.astype(self.features.dtype, copy=False)
        return np.asarray(
            (own.T @ self._transposed).T if isinstance(self.features, np.ndarray) else self.features @ own
        )

    def average(self, slopes: Floats) -> Floats:
        """The mean over the rows of features times slopes."""
        own = self.weighted(slopes).astype(self.features.dtype, copy=False)
        sums = self.features.sums(own) if isinstance(self.features, Indicators) else self._transposed @ own
        return np.asarray(np.divide(sums, len(slopes), dtype=np.float64))

    def weighted(self, values: Floats) -> Floats:
        return values if self.row_weights is None else (values.T * self.row_weights).T

    def _step(self, loss: RowLoss, scores: Floats, gradient: Floats, enough: float) -> Floats:
        diagonal, bend = loss.curvature(scores)
        if not isinstance(self.features, np.ndarray):
            curvatures = (self.weighted(diagonal) / len(scores)).astype(self.features.dtype, copy=False)
            solve = self._sparse_solver(curvatures)
            precondition = solve if gradient.ndim == 1 else partial(self._by_class, solve)
            return self._conjugate_gradients(bend, gradient, enough, _GRADIENT_STEPS, precondition)[0]
        width, is_single = self.features.shape[1], gradient.ndim == 1
        if width * gradient.size > _FACTORED_CELLS:
            return self._conjugate_gradients(bend, gradient, enough, _GRADIENT_STEPS)[0]
        if not is_single or width > _DIRECT_WIDTH:
            cost = _FACTOR_COST * gradient.size
            if not is_single:
                cost *= min(1 / _SHARED_PASS, _DRAWS_PER_FEATURE * width / len(scores))
            budget = min(int(cost * (1 if self.factors else _FIRST_PATIENCE)) + 2, _GRADIENT_STEPS)
            step, converged = self._conjugate_gradients(bend, gradient, enough, budget)
            if converged:
                return step
        blocks = np.atleast_2d(self.weighted(diagonal).T)
        factors = [self._factor(np.maximum(block, 0) / len(scores), is_exact=is_single) for block in blocks]
        self.factors[:] = [] if any(failed for _, failed in factors) else [factor for factor, _ in factors]
        if is_single and self.factors:
            return self._precondition(-gradient)
        return self._conjugate_gradients(bend, gradient, enough, _GRADIENT_STEPS)[0]

    def _sparse_solver(self, curvatures: Floats) -> Callable[[Floats], Floats]:
        if isinstance(self.features, Indicators):
            return self.features.solver(curvatures, self.ridge)
        diagonals = self._transposed_squares @ curvatures + self.ridge
        return lambda residual: residual / diagonals

    def _factor(self, curvatures: Floats, *, is_exact: bool) -> tuple[Floats, int]:
        """Cholesky's factor of one score's block of the Hessian, and whether that failed."""
        features, width = self.features, self.features.shape[1]
        if not is_exact and _DRAWS_PER_FEATURE * width < len(curvatures):
            rows, curvatures = _drawn_by_size(curvatures, _DRAWS_PER_FEATURE * width)
            features = features[rows]
        roots = np.sqrt(curvatures).astype(features.dtype)[:, None]
        hessian = np.zeros((width, width))
        for start in range(0, len(roots), _BLOCK_ROWS):
            self.heartbeat()
            block = features[start : start + _BLOCK_ROWS] * roots[start : start + _BLOCK_ROWS]
            hessian += block.T @ block
        hessian.flat[:: width + 1] += max(self.ridge, np.finfo(features.dtype).eps * hessian.trace())
        factor, failed = dpotrf(hessian.T, overwrite_a=True)
        return factor, failed

    def _precondition(self, residual: Floats) -> Floats:
        if not self.factors:
            return residual
        if residual.ndim == 1:
            return np.asarray(dpotrs(self.factors[0], residual)[0])
        return self._by_class(self._solve_blocks, residual)

    def _solve_blocks(self, residual: Floats) -> Floats:
        return np.array(
            [dpotrs(factor, part)[0] for factor, part in zip(self.factors, residual.T, strict=True)]
        ).T

    def _by_class(self, solve: Callable[[Floats], Floats], residual: Floats) -> Floats:
        """Adding the same to every class's score changes no loss, so only the penalty curves that way."""
        shares = np.full((residual.shape[1], 1), 1 / residual.shape[1])  # a product is quicker than a mean
        common = residual @ shares
        solved = solve(residual - common)
        solved -= solved @ shares - common / self.ridge
        return solved

    def _conjugate_gradients(
        self,
        bend: Callable[[Floats], Floats],
        gradient: Floats,
        enough: float,
        most: int,
        precondition: Callable[[Floats], Floats] | None = None,
    ) -> tuple[Floats, bool]:
        """A step, and whether its residual came within `enough` in at most this many products."""
        step, residual = np.zeros_like(gradient), -gradient
        precondition = precondition or self._precondition
        direction = precondition(residual)
        size = np.vdot(residual, direction)
        for _ in range(most):
            self.heartbeat()
            image = self.average(bend(self.scores(direction)))
            image += self.ridge * direction
            length = size / np.vdot(direction, image)
            step += length * direction
            image *= -length
            residual = np.add(residual, image, out=image)
            if np.vdot(residual, residual) <= enough**2:
                return step, True
            smoothed = precondition(residual)
            previous, size = size, np.vdot(residual, smoothed)
            direction = smoothed + size / previous * direction
        return step, False

    def _search_line(
        self, loss: RowLoss, scores: Floats, pull: Floats, gradient: Floats, step: Floats
    ) -> tuple[float, Floats, Floats]:
        """The step's length, with the scores and slopes there.

        It seeks a zero of the derivative along the step, which stays accurate where values round off.
        """
        change = self.scores(step)
        weighted_change = self.weighted(change).T
        first, linear, quadratic = (float(np.vdot(part, step)) for part in (gradient, pull, step))
        low, at_low, high, at_high, length = 0.0, first, 1.0, 0.0, 1.0
        for tries in itertools.count(1):
            slopes = loss.slopes(moved := scores + length * change)
            slope = float(np.vdot(slopes.T, weighted_change)) / len(scores)
            slope += linear + length * self.ridge * quadratic
            is_flat = slope <= -0.01 * first and (length == 1.0 or slope >= 0.2 * first)
            if first >= 0 or is_flat or tries == _LINE_SEARCHES:
                break
            if slope > 0:
                high, at_high = length, slope
            else:
                low, at_low = length, slope
            length = low + (high - low) * min(max(at_low / (at_low - at_high), 0.1), 0.9)
        return length, moved, slopes


def _drawn_by_size(curvatures: Floats, draws: int) -> tuple[Any, Floats]:
    """Evenly spaced draws of rows in proportion to their curvature, and the curvature that each stands for.

    Of many classes, each curves on few rows, so these give nearly its block of the Hessian.
    """
    totals = np.cumsum(curvatures, dtype=np.float64)
    share = totals[-1] / draws
    rows, counts = np.unique(np.searchsorted(totals, (np.arange(draws) + 0.5) * share), return_counts=True)
    return rows, np.where(counts > 2, curvatures[rows], counts * share)
