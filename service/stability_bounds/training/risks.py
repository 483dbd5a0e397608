"""The mean loss of linear models over rows, and its gradient, both without the ridge penalty."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from stability_bounds.core.architectures import LINEAR, Architecture
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training.network import scoring_seconds
from stability_bounds.training.rule import GROUP, Means, Rule, aligned_zeros, tiled, untiled

_BLOCK_WORK = 2**28  # multiplications between heartbeats


@dataclass(frozen=True)
class Risks:
    features: Floats
    labels: Floats
    loss: Loss
    heartbeat: Callable[[], None]
    """Called between blocks of work, so that a job can be canceled."""

    def of_one(self, model: Floats, rows: Indices, *, gradients: bool = True) -> Means:
        """Here the gradient costs little, and is always given."""
        from stability_bounds.core.numba_internals import WIDTH
        from stability_bounds.training.kernels.risks import sum_for_one

        rule, room = Rule.of(self.loss), np.zeros((4, WIDTH))
        totals, gradient = np.zeros(2), np.zeros(len(model))
        for block in self._blocks(rows):
            totals += sum_for_one(rule, self.features, self.labels, block, model, gradient, room)
        return Means(totals[0] / len(rows), totals[1] / len(rows), gradient / len(rows))

    def of_many(
        self, models: Floats, rows: Indices | None = None, *, losses: bool = True, gradients: bool = False
    ) -> Means:
        """Over `rows`, or over all rows. What is not asked for is empty."""
        from stability_bounds.core.numba_internals import WIDTH
        from stability_bounds.training.kernels.risks import sum_for_many

        rows = np.arange(len(self.labels)) if rows is None else rows
        rule, (count, width) = Rule.of(self.loss), models.shape
        tiles = tiled(models, WIDTH)
        totals, errors = np.zeros((2, len(tiles), WIDTH * losses))
        sums, slopes = aligned_zeros(len(tiles), width * gradients, WIDTH), aligned_zeros(GROUP, WIDTH)
        for block in self._blocks(rows, count):
            sum_for_many(rule, self.features, self.labels, block, tiles, totals, errors, sums, slopes)
        return Means(*(part[:count] / len(rows) for part in (totals.ravel(), errors.ravel(), untiled(sums))))

    def _blocks(self, rows: Indices, models: int = 1) -> Iterator[Indices]:
        size = max(GROUP, _BLOCK_WORK // (max(models, 64) * (self.features.shape[1] + 30)))
        for start in range(0, len(rows), size):
            self.heartbeat()
            yield rows[start : start + size]


def risk_seconds(models: int, rows: int, width: int, model: Architecture = LINEAR) -> float:
    """About how long `of_many` takes."""
    if model.name == "network":
        return models * (3e-5 + rows * scoring_seconds(model, width))
    return -(-models // 32) * (5e-5 + rows * (6e-8 + 1e-9 * width))
