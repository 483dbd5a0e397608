"""Compiles the training kernels, or loads them from Numba's cache, before a job needs them."""

import numpy as np

from stability_bounds.core.algorithms import Adam, Sgd
from stability_bounds.core.architectures import LINEAR
from stability_bounds.core.losses import Loss
from stability_bounds.training.neighbours import Neighbours, compare
from stability_bounds.training.optimiser import Trainer
from stability_bounds.training.risks import Risks
from stability_bounds.training.sgd import train


def load_kernels() -> None:
    from stability_bounds.training.erm.neighbours.active_set import ActiveSet  # loads Numba

    features, labels, rows = np.ones((2, 2)), np.ones(2), np.arange(2)
    loss, rng = Loss(name="logistic"), np.random.default_rng(0)
    for batch_size in (1, 2):
        algorithm = Sgd(name="sgd", steps=1, step_size=1, batch_size=batch_size)
        model = train(features, labels, loss, algorithm, rng)
        compare(Neighbours(features, labels, rows, rows), rows, loss, algorithm, rng, [1], lambda _: None)
    ActiveSet(Neighbours(features, labels, rows, rows), Loss(name="hinge", ridge=1), model, lambda: None)
    risks = Risks(features, labels, loss, lambda: None)
    risks.of_one(model, rows)
    risks.of_many(features)


def load_optimiser_kernels() -> None:
    features, labels, rows = np.ones((2, 2)), np.ones(2), np.arange(2)
    trainer = Trainer(LINEAR, Loss(name="logistic"), features, labels, lambda _: None)
    path = trainer.trace(Adam(name="adam", steps=1), rows, np.random.default_rng(0), [1])
    trainer.evaluator.of_one(path[0], rows)
