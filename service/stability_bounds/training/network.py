"""Any model as the kernels hold it. Outside them, its weights are in the order of PyTorch's parameters()."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from stability_bounds.core.architectures import Architecture, Network
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.training.rule import Means, Rule, aligned_zeros

if TYPE_CHECKING:
    from stability_bounds.training.kernels.network import Layers

CALL_WORK = 2**28  # multiplications between heartbeats


def layer_widths(model: Architecture, features: int) -> list[int]:
    return [features, *model.hidden] if isinstance(model, Network) else [features]


def weight_count(model: Architecture, features: int) -> int:
    widths = layer_widths(model, features)
    return sum((inputs + (len(widths) > 1)) * units for inputs, units in pairwise([*widths, 1]))


def first_weights(model: Architecture, features: int, rng: np.random.Generator) -> Floats:
    if not isinstance(model, Network):
        return np.zeros(features)
    layers = pairwise([features, *model.hidden, 1])
    return np.concatenate(
        [rng.uniform(-1, 1, (inputs + 1) * units) / inputs**0.5 for inputs, units in layers]
    )


def scoring_seconds(model: Architecture, features: int) -> float:
    """About how long one row's score takes. Its gradient takes about twice as long again."""
    units = sum(layer_widths(model, features)[1:])
    return 1e-8 + 3e-10 * features + 6e-11 * weight_count(model, features) + 1.2e-9 * units


class Evaluator:
    """Losses and gradients of one kind of model on rows of the same data. One thread uses it at a time."""

    def __init__(
        self, model: Architecture, loss: Loss, features: Floats, labels: Floats, heartbeat: Callable[[], None]
    ) -> None:
        from stability_bounds.core.numba_internals import WIDTH
        from stability_bounds.training.kernels import network

        self.model, self.loss, self.features, self.labels = model, loss, features, labels
        self._kernels, self._rule, self._heartbeat = network, Rule.of(loss), heartbeat
        widths = layer_widths(model, features.shape[1])
        positions, start = [], 0
        for inputs, units in pairwise(widths):
            tiles = np.arange(-(-units // WIDTH) * (inputs + 1) * WIDTH).reshape(-1, inputs + 1, WIDTH)
            by_unit = start + tiles.transpose(0, 2, 1).reshape(-1, inputs + 1)[:units]
            positions += [by_unit[:, :-1].ravel(), by_unit[:, -1]]
            start += tiles.size
        self.positions = np.concatenate([*positions, start + np.arange(widths[-1] + bool(positions))])
        """Of each weight in a kernel's vector, whose other entries stay 0."""
        self.length = int(self.positions[-1] // WIDTH + 1) * WIDTH
        self._layers = self.new_layers()

    def new_layers(self) -> "Layers":
        """Each run takes its own, since the NaN that a diverging one leaves in them would spread to the next."""
        from stability_bounds.core.numba_internals import WIDTH
        from stability_bounds.training.kernels import network

        widths = layer_widths(self.model, self.features.shape[1])
        lanes = aligned_zeros(2, len(widths), network.BLOCK, max(widths) // WIDTH + 1, WIDTH)
        values, deltas = lanes.reshape(*lanes.shape[:3], -1)
        values[0, :, widths[0]] = 1.0
        activation = list(network.ACTIVATIONS).index(getattr(self.model, "activation", "tanh"))
        first, second = (-(-units // WIDTH) for units in widths[1:]) if len(widths) > 2 else (0, 0)
        room = (aligned_zeros(3, network.BLOCK), aligned_zeros(first, second * WIDTH, WIDTH))
        return network.Layers(np.array(widths), activation, values, deltas, lanes[0], lanes[1], *room)

    def of_one(self, weights: Floats, rows: Indices, *, gradients: bool = True) -> Means:
        totals, gradient = np.zeros(2), aligned_zeros(self.length)
        held, size = aligned_zeros(self.length), max(1, CALL_WORK // (self.length + 200))
        held[self.positions] = weights
        model = (self._rule, self._layers, held, self.features, self.labels)
        for start in range(0, len(rows), size):
            self._heartbeat()
            totals += self._kernels.sum_losses(*model, rows[start : start + size])
            if gradients:
                self._kernels.add_gradients(
                    *model, rows[start : start + size], 1 / len(rows), np.inf, gradient
                )
        loss, error = totals / len(rows)
        return Means(loss, error, gradient[self.positions] if gradients else np.empty(0))

    def of_many(self, models: Floats, rows: Indices | None = None, *, gradients: bool = False) -> Means:
        """Over `rows`, or over all rows."""
        rows = np.arange(len(self.labels)) if rows is None else rows
        return Means.stacked(self.of_one(weights, rows, gradients=gradients) for weights in models)
