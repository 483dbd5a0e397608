"""A request of any size for each endpoint and job kind. Size 1 is a usual one."""

import io
from collections.abc import Callable

import numpy as np

LOSS = {"name": "huber", "feature_norm": 2, "label_bound": 1}
GAP = {"n": 7000, "delta": 0.01, "loss_bound": 2, "beta_mean": 0.003}


def table(rows: int, seed: int = 0) -> bytes:
    rng = np.random.default_rng(seed)
    features, text = rng.normal(size=(rows, 30)), io.BytesIO()
    labels = features[:, :3].sum(axis=1) + rng.normal(size=rows) > 0
    header = ",".join([*(f"x{place}" for place in range(30)), "label"])
    np.savetxt(text, np.column_stack([features, labels]), "%.4g", ",", header=header, comments="")
    return text.getvalue()


def _numbers(*shape: int) -> list:
    return (np.random.default_rng(1).random(shape) / 6).round(5).tolist()


def _classes(count: int, top: int = 2) -> list:
    return np.random.default_rng(count).integers(top, size=count).tolist()


def _setup(steps: int, step_size: object = 0.002, **loss: float) -> dict:
    return {
        "n": 10 * steps,
        "loss": LOSS | loss,
        "algorithm": {"name": "sgd", "steps": steps, "step_size": step_size},
    }


def _sweep(count: int) -> dict:
    return {"inputs": GAP, "grid": {"n": {"start": 10, "stop": 1e7, "count": count, "scale": "log"}}}


def _run(steps: int) -> dict:
    return {"n": 7000, "steps": steps, "step_size": 0.01, "lipschitz": 1, "smoothness": 1}


def _trained(kind: str, n: int, epochs: int = 2, **more: object) -> dict:
    algorithm = {"name": "sgd", "steps": epochs * n, "step_size": 0.05, "iterate": "averaged"}
    return {
        "kind": kind,
        "data": {"synthetic": {"n": n, "features": 30}},
        "loss": {"name": "huber"},
        "algorithm": algorithm,
        **more,
    }


Sized = Callable[[int], dict]

# Each takes a count, and has a usual one.
POSTS: dict[str, tuple[str, int, Sized]] = {
    "a list of betas": (
        "/v1/bounds/log-free-gap",
        50_000,
        lambda k: {"delta": 0.01, "loss_bound": 1, "beta": _numbers(k)},
    ),
    "the best subset": (
        "/v1/bounds/subset-gap",
        50_000,
        lambda k: {"delta": 0.01, "loss_bound": 1, "beta": _numbers(k)},
    ),
    "indices, with each beta": (
        "/v1/bounds/model-stability-convex",
        200_000,
        lambda k: _run(k) | {"indices": _classes(k, 7000), "per_example": True},
    ),
    "a sampler and a seed": ("/v1/bounds/sgd-smooth-stability", 200_000, lambda k: _run(k) | {"seed": 1}),
    "the on-average recursion": ("/v1/bounds/on-average-stability", 200_000, _run),
    "sweep": (
        "/v1/bounds/sharp-gradient-gap/sweep",
        10_000,
        lambda k: _sweep(k) | {"inputs": {"delta": 0.01, "gradient_bound": 1, "beta": 0.003}},
    ),
    "sweep as CSV": ("/v1/bounds/log-free-gap/sweep?format=csv", 10_000, _sweep),
    "sweep plot": ("/v1/bounds/log-free-gap/sweep/plot", 1000, _sweep),
    "solve a recursion": (
        "/v1/bounds/on-average-stability/solve",
        20_000,
        lambda k: {"inputs": _run(k), "solve_for": "step_size", "target": 0.01},
    ),
    "assess": ("/v1/assess", 50_000, _setup),
    "assess, c/sqrt(t) and a ridge": (
        "/v1/assess",
        50_000,
        lambda k: _setup(k, {"scale": 0.1, "power": 0.5}, ridge=0.01),
    ),
    "assess, with remedies": ("/v1/assess", 50_000, lambda k: _setup(k, 0.4) | {"n": 1000}),
    "assess curves": (
        "/v1/assess/curves",
        20,
        lambda k: {
            "setup": _setup(20_000),
            "vary": "n",
            "values": {"start": 100, "stop": 1e7, "count": k, "scale": "log"},
        },
    ),
    "plan": (
        "/v1/plan",
        50_000,
        lambda k: {"n": k, "loss": LOSS, "algorithm": {"name": "sgd"}, "comparator": {"distance": 2}},
    ),
    "plan the least n": (
        "/v1/plan",
        100,
        lambda k: {
            "goal": "least_n",
            "target": 1 / k,
            "loss": LOSS,
            "algorithm": {"name": "sgd"},
            "comparator": {"distance": 2},
        },
    ),
    "certify predictions": (
        "/v1/certificates/predictions",
        50_000,
        lambda k: {"predictions": _classes(k, 10), "labels": _classes(k + 1, 10)[1:], "held_out": True},
    ),
    "certify a linear model": (
        "/v1/certificates/linear-model",
        5000,
        lambda k: {
            "weights": _numbers(30),
            "features": _numbers(k, 30),
            "labels": _classes(k),
            "loss": {"name": "logistic", "ridge": 0.1},
            "feature_norm": 1,
        },
    ),
}

JOBS: dict[str, tuple[int, Sized]] = {
    "index-counts": (30_000, lambda k: {"kind": "index-counts", "case": "nonsmooth", "n": [k // 3, k]}),
    "replace-one": (3000, lambda k: _trained("replace-one", k)),
    "coverage": (3000, lambda k: _trained("coverage", k, repeats=300)),
    "training-path": (1000, lambda k: _trained("training-path", k, epochs=20)),
    "rates": (
        2000,
        lambda k: {
            "kind": "rates",
            "recipes": ["averaged"],
            "loss": {"name": "logistic"},
            "n": [k // 10, k // 3, k],
        },
    ),
}
