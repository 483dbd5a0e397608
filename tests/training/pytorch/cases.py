"""Small runs of every optimiser on every kind of model, which record.py repeats in PyTorch."""

from itertools import product

import numpy as np

N, FEATURES, STEPS, SEED = 45, 3, 14, 7

MODELS = {
    "linear": {"name": "linear"},
    "tanh": {"name": "network", "hidden": [9], "activation": "tanh"},
    "softplus": {"name": "network", "hidden": [3, 2], "activation": "softplus"},
    "relu": {"name": "network", "hidden": [8, 5], "activation": "relu"},
}
ALGORITHMS = {
    "sgd": {"name": "sgd", "step_size": {"scale": 0.5, "power": 0.5}, "batch_size": 5},
    "heavy ball": {"name": "sgd", "step_size": 0.1, "momentum": 0.9, "sampling": "reshuffled"},
    "nesterov": {"name": "gd", "step_size": 0.1, "momentum": 0.8, "nesterov": True},
    "adam": {"name": "adam", "step_size": 0.05, "batch_size": 6},
    "own adam": {"name": "adam", "step_size": 0.05, "betas": [0.5, 0.9], "epsilon": 0.01, "batch_size": 35},
    "svrg": {"name": "svrg", "step_size": 0.2, "inner_steps": 4, "batch_size": 2},
    "noisy": {
        "name": "noisy_sgd",
        "step_size": 0.2,
        "batch_size": 2,
        "clip_norm": 0.7,
        "noise_multiplier": 0.5,
    },
}
LOSSES = [{"name": "logistic"}, {"name": "squared", "ridge": 0.1}, {"name": "logistic", "ridge": 0.05}]
CASES = {
    f"{algorithm}, {model}": (
        MODELS[model],
        LOSSES[at % len(LOSSES)],
        ALGORITHMS[algorithm] | {"steps": STEPS},
    )
    for at, (algorithm, model) in enumerate(product(ALGORITHMS, MODELS))
}


def examples():
    rng = np.random.default_rng(0)
    return rng.normal(size=(N, FEATURES)), rng.choice([-1.0, 1.0], N)
