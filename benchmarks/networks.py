"""64 runs of a network under Adam, by the wall clock, against scikit-learn's MLPClassifier and against JAX.

Our time is a whole `training-path` request: 8 samples with 7 neighbours each, their data, and their exact risks
at five checkpoints. The alternatives only train. scikit-learn's loop is timed on a few fits and scaled. JAX runs
under `jit` and `vmap`, without its compilation, in its default float32 and in our float64. Without JAX, its rows
are left out. It needs two idle cores.
"""

import sys
import warnings
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import stability_bounds as sb
from benchmarks.measure import best_seconds, report
from stability_bounds.simulation.setting.data import Synthetic, SyntheticSource

REPEATS, NEIGHBOURS = 8, 7
RUNS = REPEATS * (NEIGHBOURS + 1)
STEP_SIZE = 1e-3


class Shape(NamedTuple):
    n: int
    features: int
    hidden: list[int]
    activation: str
    batch_size: int
    epochs: int

    def __str__(self) -> str:
        layers = "-".join(map(str, [self.features, *self.hidden, 1]))
        return f"{layers} {self.activation}, n = {self.n}, batch {self.batch_size}, {self.epochs} epochs"


SHAPES = [
    Shape(1000, 20, [32], "tanh", 20, 20),
    Shape(500, 10, [10], "relu", 5, 20),
    Shape(2000, 50, [24, 12], "tanh", 50, 10),
    Shape(1000, 100, [64], "relu", 10, 5),
    Shape(2000, 30, [100], "relu", 200, 20),
]


def examples(shape: Shape) -> Any:
    law = SyntheticSource(Synthetic(features=shape.features), shape.n, classifies=True)
    return law.build(np.random.default_rng(0))


def our_seconds(shape: Shape) -> float:
    run = {"epochs": shape.epochs, "batch_size": shape.batch_size, "sampling": "reshuffled"}
    simulate = partial(
        sb.simulate,
        kind="training-path",
        data={"synthetic": {"n": shape.n, "features": shape.features}},
        model={"name": "network", "hidden": shape.hidden, "activation": shape.activation},
        algorithm={"name": "adam", "step_size": STEP_SIZE, **run},
        checkpoints=5,
        neighbours=NEIGHBOURS,
        repeats=REPEATS,
    )
    return best_seconds(simulate, 4)


def scikit_learn_seconds(shape: Shape) -> float:
    data, epochs = examples(shape), shape.epochs
    model = MLPClassifier(shape.hidden, activation=shape.activation, alpha=0, batch_size=shape.batch_size)
    model.set_params(learning_rate_init=STEP_SIZE, max_iter=epochs, n_iter_no_change=epochs)
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
    ):  # threads slow such small products down
        return RUNS * best_seconds(partial(model.fit, data.features, data.labels), 3)


def jax_seconds(shape: Shape, dtype: type) -> float:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", dtype is np.float64)
    activation = {"tanh": jnp.tanh, "relu": jax.nn.relu}[shape.activation]

    def risk(layers: Any, rows: Any, labels: Any) -> Any:
        for matrix, bias in layers[:-1]:
            rows = activation(rows @ matrix + bias)
        return jax.nn.softplus(-labels * (rows @ layers[-1][0] + layers[-1][1])[:, 0]).mean()

    def train(layers: Any, features: Any, labels: Any, batches: Any) -> Any:
        def step(state: Any, batch: Any) -> Any:
            layers, mean, square, t = state
            gradient = jax.grad(risk)(layers, features[batch], labels[batch])
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)

            def move(w: Any, m: Any, v: Any) -> Any:
                return w - STEP_SIZE / (1 - 0.9**t) * m / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)

            return (jax.tree.map(move, layers, mean, square), mean, square, t + 1), None

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(step, (layers, zeros, zeros, jnp.ones((), dtype)), batches)[0][0]

    rng, data = np.random.default_rng(0), examples(shape)
    layers = [
        [jnp.asarray(rng.uniform(-1, 1, size) / inputs**0.5, dtype) for size in ((inputs, units), units)]
        for inputs, units in pairwise([shape.features, *shape.hidden, 1])
    ]
    samples = rng.integers(shape.n, size=(RUNS, shape.n))
    order = np.concatenate([rng.permutation(shape.n) for _ in range(shape.epochs)])
    batches = jnp.asarray(order.reshape(-1, shape.batch_size))
    features, labels = (jnp.asarray(part[samples], dtype) for part in (data.features, data.labels))
    train_all = (
        jax.jit(jax.vmap(train, (None, 0, 0, None))).lower(layers, features, labels, batches).compile()
    )
    return best_seconds(lambda: jax.block_until_ready(train_all(layers, features, labels, batches)), 2)


def main(arguments: list[str]) -> None:
    """Times the shapes whose positions are named on the command line, or all of them."""
    for shape in [SHAPES[int(position)] for position in arguments] or SHAPES:
        ours, others = our_seconds(shape), [("MLPClassifier", scikit_learn_seconds(shape), 40)]
        if find_spec("jax"):
            others += [
                (f"JAX in {kind.__name__}", jax_seconds(shape, kind), 2) for kind in (np.float32, np.float64)
            ]
        for name, theirs, target in others:
            report(f"{shape}, {name}", theirs / ours, f"{ours:.3f} s against {theirs:.3g} s", at_least=target)


if __name__ == "__main__":
    main(sys.argv[1:])
