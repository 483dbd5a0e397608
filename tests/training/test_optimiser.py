"""Any optimiser on any model, against PyTorch's recorded weights, finite differences and separate runs."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.stats import binom, chisquare

from stability_bounds.core.algorithms import AnyOptimiser
from stability_bounds.core.architectures import Architecture
from stability_bounds.core.losses import Loss
from stability_bounds.training import optimiser
from stability_bounds.training.kernels.updates import UPDATES
from stability_bounds.training.network import first_weights, weight_count
from stability_bounds.training.optimiser import Trainer
from tests.training.plain_descent import LOSSES
from tests.training.pytorch.cases import ALGORITHMS, CASES, FEATURES, MODELS, SEED, STEPS, N, examples

RECORDED = json.loads((Path(__file__).with_name("pytorch") / "weights.json").read_text())
algorithm_of = TypeAdapter(AnyOptimiser).validate_python
model_of = TypeAdapter(Architecture).validate_python
ROWS = np.arange(N)


def trainer_of(model, loss=None):
    return Trainer(model_of(model), Loss(**(loss or {"name": "logistic"})), *examples(), lambda _: None)


def seeded():
    return np.random.default_rng(SEED)


@pytest.mark.parametrize("case", CASES)
def test_a_run_ends_where_pytorch_does(case):
    model, loss, algorithm = CASES[case]
    path = trainer_of(model, loss).trace(algorithm_of(algorithm), ROWS, seeded(), [3, 4, STEPS])
    rounding = 2e-6 if "clip_norm" in algorithm else 1e-11  # Opacus adds 1e-6 to each norm that it clips
    np.testing.assert_allclose(path[-1], RECORDED[case], rtol=1e-9, atol=rounding)


def scores_by_numpy(model, weights, rows):
    activation = {"tanh": np.tanh, "softplus": lambda x: np.log1p(np.exp(x)), "relu": lambda x: x * (x > 0)}
    for units in [*model.hidden, 1]:
        matrix, bias, weights = np.split(weights, [units * rows.shape[1], units * (rows.shape[1] + 1)])
        scores = rows @ matrix.reshape(units, -1).T + bias
        rows = activation[model.activation](scores)
    return scores[:, 0]


@pytest.mark.parametrize("seed", range(24))
def test_a_networks_risk_is_numpys_and_its_gradient_the_finite_difference(seed):
    rng, (features, labels) = np.random.default_rng(seed), examples()
    hidden = rng.choice([1, 7, 8, 9, 32, 33], rng.integers(1, 3)).tolist()
    model = {"name": "network", "hidden": hidden, "activation": ["tanh", "softplus", "relu"][seed % 3]}
    loss, rows = LOSSES[seed % len(LOSSES)], rng.integers(N, size=rng.choice([1, 5, 32, 70]))
    evaluator, model = trainer_of(model, vars(loss)).evaluator, model_of(model)
    weights, directions = (
        2 * first_weights(model, FEATURES, rng),
        rng.normal(size=(4, weight_count(model, FEATURES))),
    )

    def risk(weights):
        return loss.value(scores_by_numpy(model, weights, features[rows]), labels[rows]).mean()

    found = evaluator.of_one(weights, rows)
    assert found.loss == pytest.approx(risk(weights), rel=1e-12)
    assert found.error == np.mean((scores_by_numpy(model, weights, features[rows]) > 0) != (labels[rows] > 0))
    slopes = [(risk(weights + 1e-7 * way) - risk(weights - 1e-7 * way)) / 2e-7 for way in directions]
    np.testing.assert_allclose(directions @ found.gradient, slopes, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("model", ["linear", "relu"])
@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_neighbour_is_the_same_run_on_the_changed_sample(name, model, monkeypatch):
    monkeypatch.setattr(optimiser, "_HELD_WEIGHTS", 50)  # several groups
    trainer, sample, stops = trainer_of(MODELS[model]), ROWS[:40], [2, 9, 30]
    algorithm = algorithm_of(
        ALGORITHMS[name] | {"steps": 30, "iterate": "averaged", "projection_radius": 1.5}
    )
    replacements, chosen = np.resize(ROWS[40:], 40), np.arange(0, 40, 3)
    base, seen = trainer.trace(algorithm, sample, seeded(), stops), []
    for some, found in trainer.compare(algorithm, sample, replacements, chosen, seeded(), stops):
        np.testing.assert_allclose(found.path, base, atol=1e-13)
        for at, example in enumerate(some):
            changed = np.where(sample == example, replacements, sample)
            alone = trainer.trace(algorithm, changed, seeded(), stops)
            np.testing.assert_allclose(found.outputs[at], alone[-1], atol=1e-13)
            np.testing.assert_allclose(
                found.distances[:, at], np.linalg.norm(alone - base, axis=1), atol=1e-13
            )
            seen.append(example)
    assert seen == chosen.tolist()


def test_the_average_is_of_the_projected_iterates_before_each_step():
    run = {"name": "adam", "step_size": [0.5, 0.2, 0.9, 0.4], "projection_radius": 0.6}
    trainer = trainer_of(MODELS["linear"])
    iterates = trainer.trace(algorithm_of(run), ROWS, seeded(), [1, 2, 3])
    [average] = trainer.trace(algorithm_of(run | {"iterate": "averaged"}), ROWS, seeded(), [4])
    np.testing.assert_allclose(np.linalg.norm(iterates, axis=1).max(), 0.6)
    np.testing.assert_allclose(average, [0.2, 0.9, 0.4] @ iterates / 2.0)


def test_an_update_is_a_pure_step_on_stacked_runs():
    gradients, zeros = np.random.default_rng(0).normal(size=(5, 3)), np.zeros((5, 3))
    adam = UPDATES["adam"]
    settings = adam.settings(algorithm_of({"name": "adam"}), np.float64(1))
    direction, *_ = adam.step(gradients, zeros, zeros, settings)
    np.testing.assert_allclose(direction, np.sign(gradients), rtol=1e-6)  # Adam's first step
    assert not zeros.any()


def test_poisson_batches_take_each_example_independently_whatever_the_block():
    sampler = algorithm_of(ALGORITHMS["noisy"]).sampler(6)

    def drawn(block):
        blocks = sampler.batches(6000, seeded(), block)
        return np.concatenate([(batches[:, :, None] == np.arange(6)).sum(axis=1) for batches in blocks])

    taken = drawn(None)
    assert (taken == drawn(7)).all()
    patterns = (np.arange(64)[:, None] >> np.arange(6)) & 1
    chances = binom.pmf(patterns, 1, 1 / 3).prod(axis=1)
    assert chisquare(np.bincount(taken @ 2 ** np.arange(6), minlength=64), 6000 * chances).pvalue > 1e-3


@pytest.mark.parametrize("name", ["adam", "noisy"])
def test_memory_does_not_grow_with_the_steps(name):
    trainer, peaks = trainer_of(MODELS["softplus"]), []
    for steps in (1, 40_000, 200_000):
        tracemalloc.start()
        trainer.trace(algorithm_of(ALGORITHMS[name] | {"steps": steps}), ROWS, seeded(), [steps])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
