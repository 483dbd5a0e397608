"""Writes weights.json: where PyTorch and Opacus end each of the cases.

Run `python -m tests.training.pytorch.record` with torch and opacus installed. Only the random draws are ours.
"""

import copy
import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from pydantic import TypeAdapter
from torch import nn

from stability_bounds.core.algorithms import AnyOptimiser
from stability_bounds.core.architectures import Architecture
from stability_bounds.training.network import first_weights
from tests.training.pytorch.cases import CASES, FEATURES, SEED, STEPS, N, examples

torch.set_default_dtype(torch.float64)
X, Y = map(torch.tensor, examples())


def module_of(model):
    if model["name"] == "linear":
        return nn.Linear(FEATURES, 1, bias=False)
    activation = {"tanh": nn.Tanh, "softplus": nn.Softplus, "relu": nn.ReLU}[model["activation"]]
    layers = [
        part
        for shape in pairwise([FEATURES, *model["hidden"], 1])
        for part in (nn.Linear(*shape), activation())
    ]
    return nn.Sequential(*layers[:-1])


def losses(module, loss, rows):
    scores = module(X[rows])[:, 0]
    return (
        nn.functional.softplus(-Y[rows] * scores)
        if loss["name"] == "logistic"
        else (scores - Y[rows]) ** 2 / 2
    )


def gradients(module, loss, rows):
    return torch.autograd.grad(losses(module, loss, rows).mean(), list(module.parameters()))


def train(model, loss, algorithm):
    rng, ours = np.random.default_rng(SEED), TypeAdapter(AnyOptimiser).validate_python(algorithm)
    for_weights, for_noise = rng.spawn(1)[0].spawn(2)
    module, start = (
        module_of(model),
        first_weights(TypeAdapter(Architecture).validate_python(model), FEATURES, for_weights),
    )
    nn.utils.vector_to_parameters(torch.tensor(start), module.parameters())
    parameters, name, decay = list(module.parameters()), algorithm["name"], loss.get("ridge", 0)
    if name == "adam":
        settings = {
            theirs: algorithm[own]
            for own, theirs in [("betas", "betas"), ("epsilon", "eps")]
            if own in algorithm
        }
        optimiser = torch.optim.Adam(parameters, weight_decay=decay, **settings)
    else:
        settings = {own: algorithm[own] for own in ("momentum", "nesterov") if own in algorithm}
        optimiser = torch.optim.SGD(parameters, weight_decay=decay, **settings)
    if name == "noisy_sgd":
        clip, size = algorithm["clip_norm"], algorithm["batch_size"]
        module = GradSampleModule(module, loss_reduction="sum")
        private = DPOptimizer(optimiser, noise_multiplier=0, max_grad_norm=clip, expected_batch_size=size)

    [batches] = ours.sampler(N).batches(STEPS, rng)
    for step, (batch, step_size) in enumerate(zip(batches, ours.schedule.sizes(), strict=True)):
        rows, optimiser.param_groups[0]["lr"] = batch[batch >= 0], step_size
        if name == "noisy_sgd":
            private.zero_grad()
            losses(module, loss, rows).sum().backward()
            private.clip_and_accumulate()
            noise = torch.tensor(for_noise.normal(0, algorithm["noise_multiplier"] * clip, len(start)))
            for parameter, part in zip(parameters, noise.split([p.numel() for p in parameters]), strict=True):
                parameter.grad = parameter.summed_grad + part.view_as(parameter)
            private.scale_grad()
        else:
            found = gradients(module, loss, rows)
            if name == "svrg":
                if step % algorithm["inner_steps"] == 0:
                    anchor = copy.deepcopy(module)
                    full = gradients(anchor, loss, np.arange(N))
                found = [
                    g - a + f for g, a, f in zip(found, gradients(anchor, loss, rows), full, strict=True)
                ]
            for parameter, gradient in zip(parameters, found, strict=True):
                parameter.grad = gradient
        optimiser.step()
    return [float(f"{weight:.12g}") for weight in nn.utils.parameters_to_vector(parameters).tolist()]


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(train(*case))}" for name, case in CASES.items()]
    Path(__file__).with_name("weights.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
