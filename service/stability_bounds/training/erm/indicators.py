"""Features of which most mark the levels of categories, held so that products with them are quick."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from stability_bounds.core.model import Floats

_RARE = 0.05
_MOST_DENSE = 100
_FEWEST_RARE, _FEWEST_RARE_WEIGHTS = 40, 700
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
    def if_they_pay(cls, features: Any, scores: int) -> Any:
        """The features in this form, or else as they are, for a model with this many scores."""
        fewest = max(_FEWEST_RARE, _FEWEST_RARE_WEIGHTS / scores)
        if not isinstance(features, np.ndarray) or features.shape[1] < fewest:
            return features
        floor = features.min(axis=0)
        is_above = features > floor
        is_dense = is_above.sum(axis=0, dtype=np.int32) > _RARE * len(features)
        is_dense[-1] = True  # the constant
        if is_dense.sum() > min(_MOST_DENSE, len(floor) - fewest):
            return features
        columns, rows = np.divmod(np.flatnonzero(is_above.T & ~is_dense[:, None]), len(features))
        above = sparse.csr_array((features[rows, columns] - floor[columns], (rows, columns)), features.shape)
        return cls(is_dense, features[:, is_dense], floor[~is_dense], above[:, ~is_dense])

    def __getitem__(self, rows: Any) -> "Indicators":
        return replace(self, dense=self.dense[rows], above_floor=self.above_floor[rows])

    def scaled(self, gains: Floats) -> "Indicators":
        """Each column times its gain, and without those whose gain is 0."""
        dense, rare = (gains[part].astype(self.dtype) for part in (self.is_dense, ~self.is_dense))
        above = (self.above_floor * rare).tocsr()[:, rare > 0]
        return Indicators(
            self.is_dense[gains > 0], (self.dense * dense)[:, dense > 0], (self.floor * rare)[rare > 0], above
        )

    @property
    def dtype(self) -> Any:
        return self.dense.dtype

    @cached_property
    def _transposed(self) -> Any:
        return self.above_floor.T

    @cached_property
    def _transposed_squares(self) -> Any:
        return self._transposed.power(2)

    def __matmul__(self, weights: Floats) -> Floats:
        rare = weights[~self.is_dense]
        scores = self.dense @ weights[self.is_dense]
        scores += self.above_floor @ rare
        scores += self.floor @ rare
        return np.asarray(scores)

    def sums(self, slopes: Floats) -> Floats:
        """Of features times slopes, over the rows."""
        sums = np.empty((len(self.is_dense), *slopes.shape[1:]))
        sums[self.is_dense] = self.dense.T @ slopes
        sums[~self.is_dense] = self._transposed @ slopes + np.multiply.outer(self.floor, slopes.sum(axis=0))
        return sums

    def solver(self, curvatures: Floats, ridge: float) -> Callable[[Floats], Floats]:
        """Nearly inverts each score's Hessian: its block in the dense columns, and its diagonal in the others."""
        width, curvatures = self.dense.shape[1], curvatures.reshape(len(curvatures), -1)
        blocks, step = np.zeros((curvatures.shape[1], width * width)), _BLOCK_CELLS // width**2
        for start in range(0, len(curvatures), step):
            part = self.dense[start : start + step].T
            blocks += curvatures[start : start + step].T @ (part[:, None] * part).reshape(width**2, -1).T
        least = np.maximum(ridge, np.finfo(self.dtype).eps * blocks[:, :: width + 1].sum(axis=1))
        blocks[:, :: width + 1] += least[:, None]
        inverses = np.linalg.inv(blocks.reshape(-1, width, width))
        diagonals = self._transposed_squares @ curvatures + np.float64(ridge)

        def solve(residual: Floats) -> Floats:
            each = residual.reshape(len(residual), -1)
            solved = np.empty_like(each)
            solved[~self.is_dense] = each[~self.is_dense] / diagonals
            solved[self.is_dense] = (inverses @ each[self.is_dense].T[:, :, None])[:, :, 0].T
            return solved.reshape(residual.shape)

        return solve
