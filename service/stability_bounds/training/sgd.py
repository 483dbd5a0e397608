"""One run of SGD or GD on a linear model."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from stability_bounds.core.algorithms import Descent
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices, Sampler, Sampling
from stability_bounds.training.rule import Rule, aligned_zeros, require_bounded, stretches

Progress = Callable[[float], None]

_STRETCH_DRAWS = 2**15
_STRETCH_CELLS = 2**25


def train(
    features: Floats,
    labels: Floats,
    loss: Loss,
    algorithm: Descent,
    rng: np.random.Generator,
    *,
    rows: Indices | None = None,
    start: Floats | None = None,
    centre: Floats | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The algorithm's output. Raises Diverged.

    The sample is the listed `rows`, or all of them, and the steps use `algorithm.sampler(n).batches(steps,
    rng)`. `start` and the penalty's `centre` default to 0. Projection is onto a ball about 0. `progress`
    is told the share done, several times a second.
    """
    end = [int(algorithm.schedule.steps)]
    outputs = trace(
        features, labels, loss, algorithm, rng, end, rows=rows, start=start, centre=centre, progress=progress
    )
    return np.asarray(outputs[0])


def trace(
    features: Floats,
    labels: Floats,
    loss: Loss,
    algorithm: Descent,
    rng: np.random.Generator,
    stops: Sequence[int],
    *,
    rows: Indices | None = None,
    start: Floats | None = None,
    centre: Floats | None = None,
    progress: Progress | None = None,
) -> Floats:
    """What `train` would give if it stopped after each of these increasing numbers of steps."""
    from stability_bounds.training.kernels.single import take_steps

    features = np.ascontiguousarray(features, dtype=np.float64)
    labels = np.ascontiguousarray(labels, dtype=np.float64)
    if len(labels) != len(features):
        raise ValueError(f"{len(features)} rows have {len(labels)} labels")
    rule, width = Rule.of(loss, algorithm), features.shape[1]
    state = aligned_zeros(4, width)
    state[0] = 0.0 if start is None else start
    state[2] = 0.0 if centre is None else centre
    outputs: list[Floats] = []
    most_draws = min(_STRETCH_DRAWS, _STRETCH_CELLS // max(width, 1))
    for stretch in stretches(algorithm, len(labels if rows is None else rows), rng, stops, most_draws):
        batches = stretch.batches if rows is None else rows[stretch.batches]
        take_steps(rule, features, labels, batches, stretch.sizes, state)
        require_bounded(np.abs(state[0]).max(initial=0.0), stretch.stop, algorithm, loss, features)
        if stretch.stop == stops[len(outputs)]:
            outputs.append(state[1] / stretch.elapsed if rule.averages else state[0].copy())
        if progress:
            progress(stretch.stop / stops[-1])
    return np.array(outputs)


def training_seconds(algorithm: Descent, n: int, width: int) -> float:
    """About how long `train` takes on one core."""
    sampler = algorithm.sampler(n)
    each_step = 1e-8 + 6e-8 * isinstance(algorithm.step_size, list)
    each_draw = 1.5e-8 + 3e-10 * width
    return float(
        6e-5
        + algorithm.schedule.steps * (each_step + sampler.batch_size * each_draw + drawing_seconds(sampler))
    )


def parted_share(draws: float, n: int) -> float:
    """The share of a run that follows an example's first draw, on average."""
    return 1 + n / draws * math.expm1(-draws / n)


def drawing_seconds(sampler: Sampler) -> float:
    """About how long one batch takes to draw."""
    size = sampler.batch_size
    distinct = sampler.sampling is Sampling.MINI_BATCH and size > 1
    return float(size * (2e-8 + 5e-10 * min(size, 64) if distinct else 3e-9))
