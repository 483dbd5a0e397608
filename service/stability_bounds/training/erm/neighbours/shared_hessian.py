"""Neighbours under a loss with no kink. They share all rows but one, so one Hessian, corrected for the two
changed rows, gives Newton's step for all of them in a few matrix products."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training.erm.minimiser import (
    DIFFERENCE,
    SmoothLoss,
)
from stability_bounds.training.neighbours import Neighbours
from stability_bounds.training.risks import Risks

_THIRD_DERIVATIVES = {"logistic": 1 / (6 * math.sqrt(3)), "squared": 0.0}  # the other losses have no bound
_MOST_REFINEMENTS = 12


class SharedHessian:
    """Newton's steps with each neighbour's Hessian at the base, in coordinates where the sample's is the identity."""

    def __init__(
        self, neighbours: Neighbours, loss: Loss, base: Floats, heartbeat: Callable[[], None]
    ) -> None:
        self.neighbours, self.loss, self.n = neighbours, loss, len(neighbours.sample)
        scores, rows = neighbours.features @ base, SmoothLoss(loss, neighbours.labels)
        self.curvatures = np.maximum(rows.curvature(scores)[0], 0.0)
        weighted = neighbours.features[neighbours.sample]
        weighted *= np.sqrt(self.curvatures[neighbours.sample] / self.n)[:, None]
        eigenvalues, axes = np.linalg.eigh(weighted.T @ weighted)
        heartbeat()
        self.roots = np.sqrt(
            np.maximum(eigenvalues, 0.0) + loss.ridge
        )  # of the Hessian's eigenvalues, rising
        self.to_weights = axes / self.roots
        self.base = self.roots * (base @ axes)
        self.features = neighbours.features @ self.to_weights
        self.risks = Risks(self.features, neighbours.labels, loss, heartbeat)
        self.base_gradient = self._sample_gradients(np.zeros((1, len(axes))))

        self.longest_row = math.sqrt(np.vecdot(self.features, self.features).max())
        sample = self.features[neighbours.sample]
        self.second_moment = np.linalg.eigvalsh(sample.T @ sample / self.n)[-1]
        # A curvature is a difference of slopes, which magnifies their rounding.
        largest = 1 + np.abs(scores).max() + np.abs(neighbours.labels).max()
        self.curvature_rounding = 4 * np.finfo(np.float64).eps * largest / DIFFERENCE

    def solve(self, examples: Indices, allowed: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The moves from the base, and bounds on their errors: infinite unless `allowed` for moves of that length."""
        old, new = self.neighbours.sample[examples], self.neighbours.replacements[examples]
        moves, errors = np.zeros((len(examples), len(self.base))), np.full(len(examples), np.inf)
        last_norms, unproved = np.full(len(examples), np.inf), np.arange(len(examples))

        def still_unproved(at: Indices, bounds: Floats) -> NDArray[np.bool_]:
            proved = bounds <= allowed(np.linalg.norm(moves[at] / self.roots, axis=1))
            errors[at[proved]] = bounds[proved]
            return ~proved

        for refinement in range(_MOST_REFINEMENTS + 1):
            here = moves[unproved]
            gradients = self._sample_gradients(here) if refinement else self.base_gradient
            gradients = (
                gradients
                + self._row_gradients(new[unproved], here)
                - self._row_gradients(old[unproved], here)
            )
            norms = np.linalg.norm(gradients, axis=1)
            by_ridge = np.linalg.norm(gradients * self.roots, axis=1) / self.loss.ridge
            going = still_unproved(unproved, by_ridge) & (norms < last_norms[unproved])
            last_norms[unproved] = norms
            unproved, here, gradients = unproved[going], here[going], gradients[going]
            steps = -self._inverse_hessians(old[unproved], new[unproved], gradients)
            moves[unproved] = here + steps
            by_curvature = self._errors_after(old[unproved], new[unproved], here, steps)
            unproved = unproved[still_unproved(unproved, by_curvature)]
            if not len(unproved):
                break
        return (moves @ self.to_weights.T), errors

    def _sample_gradients(self, moves: Floats) -> Floats:
        """Of the sample's objective. This pass over every row is the only costly part."""
        models = self.base + moves
        penalty = self.loss.ridge / self.roots**2 * models
        gradients = self.risks.of_many(models, self.neighbours.sample, losses=False, gradients=True).gradient
        return np.asarray(gradients + penalty)

    def _row_gradients(self, rows: Indices, moves: Floats) -> Floats:
        """Each row's share of the gradient, at its own neighbour."""
        features = self.features[rows]
        slopes = self.loss.slope(np.vecdot(features, self.base + moves), self.neighbours.labels[rows])
        return np.asarray(features * (slopes / self.n)[:, None])

    def _root_curvatures(self, rows: Indices) -> Floats:
        """Each row adds the outer product of its vector to the Hessian."""
        return np.asarray(self.features[rows] * np.sqrt(self.curvatures[rows] / self.n)[:, None])

    def _inverse_hessians(self, old: Indices, new: Indices, vectors: Floats) -> Floats:
        """(I - u u' + a a')^-1 times each vector, by Sherman and Morrison's formula twice."""
        removed, added = self._root_curvatures(old), self._root_curvatures(new)
        remaining = np.maximum(1 - np.vecdot(removed, removed), 1e-15)  # a q-norm hinge can round it to 0

        def without_old(right: Floats) -> Floats:
            return np.asarray(right + removed * (np.vecdot(removed, right) / remaining)[:, None])

        solved, direction = without_old(vectors), without_old(added)
        return np.asarray(
            solved - direction * (np.vecdot(added, solved) / (1 + np.vecdot(added, direction)))[:, None]
        )

    def _errors_after(self, old: Indices, new: Indices, moves: Floats, steps: Floats) -> Floats:
        """Bounds on the errors of moves + steps from the loss's third derivative, with no pass over the rows."""
        if self.loss.name not in _THIRD_DERIVATIVES:
            return np.full(len(steps), np.inf)
        before, after = np.linalg.norm(moves, axis=1), np.linalg.norm(moves + steps, axis=1)
        removed, added = self._root_curvatures(old), self.features[new]
        second_moments = self.second_moment + np.vecdot(added, added) / self.n

        def hessian_drift(radius: Floats) -> Floats:
            score_change = self.longest_row * radius + DIFFERENCE
            return np.asarray(
                second_moments * (_THIRD_DERIVATIVES[self.loss.name] * score_change + self.curvature_rounding)
            )

        residuals = hessian_drift((before + after) / 2) * np.linalg.norm(steps, axis=1)
        convexity = 1 - np.vecdot(removed, removed) - hessian_drift(after + 4 * residuals)
        local = np.where(convexity > 1 / 4, residuals / np.maximum(convexity, 1 / 4) / self.roots[0], np.inf)
        return np.asarray(np.minimum(local, residuals * self.roots[-1] / self.loss.ridge))
