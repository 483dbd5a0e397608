"""Features of which most mark the levels of categories, held so that softmax regression is quick on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from stability_bounds.core.model import Floats

_RARE = 0.05
_MOST_DENSE = 100
_FEWEST_RARE = 40
_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Indicators:
    """A few dense columns, and many that are at their least, `floor`, in nearly all rows."""

    is_dense: Any
    dense: Floats
    floor: Floats
    above_floor: Any
    """A CSR array."""

    @classmethod
    def if_they_pay(cls, features: Any) -> Any:
        """The features in this form, or else as they are."""
        if not isinstance(features, np.ndarray) or features.shape[1] < _FEWEST_RARE:
            return features
        floor = features.min(axis=0)
        is_above = features > floor
        is_dense = is_above.mean(axis=0) > _RARE
        is_dense[-1] = True  # the constant
        if is_dense.sum() > min(_MOST_DENSE, len(floor) - _FEWEST_RARE):
            return features
        rare = features[:, ~is_dense] - floor[~is_dense]
        return cls(is_dense, features[:, is_dense], floor[~is_dense], sparse.csr_array(rare))

    @property
    def dtype(self) -> Any:
        return self.dense.dtype

    @cached_property
    def _transposed(self) -> Any:
        return self.above_floor.T

    @cached_property
    def _transposed_squares(self) -> Any:
        return self._transposed.power(2)

    def scores(self, weights: Floats) -> Floats:
        rare = weights[~self.is_dense]
        scores = self.dense @ weights[self.is_dense]
        scores += self.above_floor @ rare
        scores += self.floor @ rare
        return np.asarray(scores)

    def sums(self, slopes: Floats) -> Floats:
        """Of features times slopes, over the rows."""
        sums = np.empty((len(self.is_dense), slopes.shape[1]))
        sums[self.is_dense] = self.dense.T @ slopes
        sums[~self.is_dense] = self._transposed @ slopes + np.outer(self.floor, slopes.sum(axis=0))
        return sums

    def solver(self, curvatures: Floats, ridge: float) -> Callable[[Floats], Floats]:
        """Nearly inverts each class's Hessian: its block in the dense columns, and its diagonal in the others."""
        width = self.dense.shape[1]
        blocks, step = np.zeros((curvatures.shape[1], width * width)), _BLOCK_CELLS // width**2
        for start in range(0, len(curvatures), step):
            part = self.dense[start : start + step].T
            blocks += curvatures[start : start + step].T @ (part[:, None] * part).reshape(width**2, -1).T
        least = np.maximum(ridge, np.finfo(self.dtype).eps * blocks[:, :: width + 1].sum(axis=1))
        blocks[:, :: width + 1] += least[:, None]
        inverses = np.linalg.inv(blocks.reshape(-1, width, width))
        diagonals = self._transposed_squares @ curvatures + np.float64(ridge)

        def solve(residual: Floats) -> Floats:
            solved = np.empty_like(residual)
            solved[~self.is_dense] = residual[~self.is_dense] / diagonals
            solved[self.is_dense] = (inverses @ residual[self.is_dense].T[:, :, None])[:, :, 0].T
            return solved

        return solve
