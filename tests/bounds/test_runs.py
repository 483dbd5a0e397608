"""Stability from a run's description, against step-by-step recursions and against real SGD."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

from stability_bounds.bounds.numeric import with_floats
from stability_bounds.bounds.runs.weights import closed_forms
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.errors import InputError
from stability_bounds.core.losses import Loss
from tests.support.bounds import answer, value

SMOOTH = {"lipschitz": 1.5, "smoothness": 0.5}
PROBLEMS = {
    "model-stability-convex": SMOOTH,
    "model-stability-strongly-convex": SMOOTH | {"strong_convexity": 0.3},
    "model-stability-nonsmooth": {"lipschitz": 1.5, "strong_convexity": 0.3},
}
SCHEDULES = {"constant": 0.4, "decaying": {"scale": 0.9, "power": 0.5}}


def sizes_of(step_size, steps):
    if isinstance(step_size, dict):
        return [step_size["scale"] / t ** step_size["power"] for t in range(1, steps + 1)]
    return [step_size] * steps


def recursion(bound_id, n, batches, sizes, iterate):
    """Every example's distance, a step at a time."""
    problem = PROBLEMS[bound_id]
    distances, average, drawn = np.zeros(n), np.zeros(n), np.zeros(n, bool)
    for batch, size in zip(batches, sizes, strict=True):
        average += size * distances / sum(sizes)
        share, jump = np.bincount(batch, minlength=n) / len(batch), 2 * problem["lipschitz"] * size
        distances = (1 - size * problem.get("strong_convexity", 0)) * distances
        if "smoothness" not in problem:
            distances = np.hypot(distances, (1 - share) * jump * drawn)
        distances, drawn = distances + share * jump, drawn | (share > 0)
    return distances if iterate == "last" else average


every_run = pytest.mark.parametrize(
    ("bound_id", "schedule", "iterate"), list(itertools.product(PROBLEMS, SCHEDULES, ["last", "averaged"]))
)


@every_run
def test_uneven_batches_follow_the_recursion(bound_id, schedule, iterate):
    rng = np.random.default_rng(0)
    batches = [rng.integers(9, size=rng.integers(1, 5)).tolist() for _ in range(30)]
    expected = recursion(bound_id, 10, batches, sizes_of(SCHEDULES[schedule], 30), iterate)
    run = {"n": 10, "batches": batches, "step_size": SCHEDULES[schedule], "iterate": iterate}
    found = answer(bound_id, **PROBLEMS[bound_id], **run, per_example=True)
    distances = np.array(found.beta) / 1.5
    if bound_id.endswith("nonsmooth") and iterate == "averaged":  # a bound on it, in O(T + n)
        assert (expected <= distances).all() and (distances <= 2 * expected).all()
    else:
        assert distances == approx(expected, rel=1e-9)
    summary = (distances.mean(), np.sqrt(np.mean(distances**2)), distances.max())
    assert (found.value, found.details["distance_rms"], found.details["distance_max"]) == approx(summary)


@every_run
@pytest.mark.parametrize(("batch", "steps"), [(1, 3), (1, 8), (1, 11), (2, 5), (3, 3), (4, 2)])
@pytest.mark.parametrize("sampling", ["cyclic", "reshuffled"])
def test_a_sampler_alone_covers_every_order_of_its_epochs(
    bound_id, schedule, iterate, batch, steps, sampling
):
    n, rng, sizes = 4, np.random.default_rng(1), sizes_of(SCHEDULES[schedule], steps)
    worst = np.zeros(3)
    for _ in range(1 if sampling == "cyclic" else 150):
        stream = np.concatenate(
            [np.arange(n) if sampling == "cyclic" else rng.permutation(n) for _ in range(3)]
        )
        distances = recursion(bound_id, n, stream[: batch * steps].reshape(steps, batch), sizes, iterate)
        worst = np.maximum(worst, [distances.mean(), np.sqrt(np.mean(distances**2)), distances.max()])
    run = {"n": n, "steps": steps, "batch_size": batch, "step_size": SCHEDULES[schedule], "iterate": iterate}
    details = answer(bound_id, **PROBLEMS[bound_id], **run, sampling=sampling).details
    found = np.array([details[f"distance_{name}"] for name in ("mean", "rms", "max")])
    assert (found >= worst * (1 - 1e-12)).all()
    if "smoothness" in PROBLEMS[bound_id]:
        assert found[0] == approx(worst[0])
        if iterate == "last" and n % batch == 0:
            assert found == approx(worst, rel=1e-9 if sampling == "cyclic" else 0.02)


@pytest.mark.parametrize("rate", [0, 1e-12, 1e-7, 0.9e-6, 1.1e-6, 0.01, 1])
def test_averaged_constant_steps_in_closed_form_equal_the_same_steps_listed(rate):
    run = {"n": 50, "iterate": "averaged", "lipschitz": 1} | ({"strong_convexity": rate} if rate else {})
    closed = answer("model-stability-nonsmooth", **run, steps=1000, step_size=1).terms["distance"]
    assert closed == approx(
        answer("model-stability-nonsmooth", **run, step_size=[1] * 1000).terms["distance"], rel=1e-9
    )


def test_counts_indices_and_a_seed_describe_the_same_run():
    indices = np.random.default_rng(7).integers(50, size=200)
    run = {"n": 50, "step_size": 0.1, **SMOOTH, "per_example": True}
    descriptions = [
        {"indices": indices.tolist()},
        {"counts": np.bincount(indices, minlength=50).tolist()},
        {"seed": 7, "steps": 200},
    ]
    for description in descriptions:
        assert answer("sgd-smooth-stability", **run, **description).beta == approx(
            0.45 * np.bincount(indices, minlength=50)
        )


def test_a_trillion_examples_cost_no_memory():
    run = {"n": 10**12, "step_size": 0.5, "lipschitz": 1, "smoothness": 1}
    assert value("sgd-smooth-stability", **run, indices=[10**12 - 1, 3, 3]) == approx((5 / 10**12) ** 0.5)
    assert value("sgd-smooth-stability", **run, steps=2 * 10**12, sampling="reshuffled") == approx(2)
    assert value("sgd-smooth-stability", **run, steps=10**12, delta=0.05) == approx(2**0.5, rel=1e-4)


@pytest.mark.parametrize(
    ("sampling", "batch"), [("with_replacement", 1), ("with_replacement", 2), ("mini_batch", 2)]
)
@pytest.mark.parametrize("iterate", ["last", "averaged"])
def test_spread_before_training_holds_over_every_index_sequence(sampling, batch, iterate):
    n, steps, bound_id = 3, 7 if batch == 1 else 4, "model-stability-strongly-convex"
    choices = (
        itertools.product(range(n), repeat=batch)
        if sampling == "with_replacement"
        else itertools.combinations(range(n), batch)
    )
    runs = itertools.product(map(list, choices), repeat=steps)
    distances = np.array([recursion(bound_id, n, batches, [0.4] * steps, iterate) for batches in runs])
    run = {
        "n": n,
        "steps": steps,
        "step_size": 0.4,
        "sampling": sampling,
        "batch_size": batch,
        "iterate": iterate,
    }
    for delta in (0.9, 0.5, 0.2, 0.05, 0.01):
        found = answer("model-stability-before-training", **PROBLEMS[bound_id], **run, delta=delta)
        assert np.mean(np.sqrt(np.mean(distances**2, axis=1)) > found.value * (1 + 1e-12)) <= delta
        assert np.mean(distances.max(axis=1) > found.details["distance_max"] * (1 + 1e-12)) <= delta


def test_rms_before_training_by_hand():
    n = steps = 10000
    mean, variance = steps**2 / n + (1 - 1 / n) * steps, 2 / n * (1 - 1 / n) * (steps**2 - steps)
    found = value(
        "model-stability-before-training",
        n=n,
        steps=steps,
        step_size=0.5,
        lipschitz=1,
        smoothness=1,
        delta=0.05,
    )
    assert found == approx(np.sqrt((mean + np.sqrt(19 * variance)) / n))


@pytest.mark.parametrize(
    ("n", "steps", "delta"), [(10, 10**6, 0.05), (10**9, 10**9, 1e-30), (7, 3, 0.999), (100, 2000, 1e-250)]
)
def test_largest_count_is_the_least_that_the_union_bound_allows(n, steps, delta):
    count = value(
        "sgd-smooth-uniform-stability",
        n=n,
        steps=steps,
        delta=delta,
        step_size=0.5,
        lipschitz=1,
        smoothness=1,
    )
    assert n * binom.sf(count, steps, 1 / n) <= delta < n * binom.sf(count - 1, steps, 1 / n)


@pytest.mark.parametrize(
    ("bound_id", "loss", "ridge"),
    [
        ("model-stability-convex", Loss(name="logistic"), 0),
        ("model-stability-strongly-convex", Loss(name="huber"), 0.2),
        ("model-stability-nonsmooth", Loss(name="hinge"), 0),
        ("model-stability-nonsmooth", Loss(name="absolute"), 0.5),
        ("model-stability-nonsmooth", Loss(name="q_hinge", q=1.3), 0.5),
    ],
)
def test_real_neighbouring_runs_stay_within_their_distances(bound_id, loss, ridge):
    rng, n, sizes = np.random.default_rng(2), 6, sizes_of(SCHEDULES["decaying"], 25)
    exponent, smoothness = loss.holder(1.0)
    problem = {"lipschitz": float(loss.extent(2.0, 1.0, 1.0).gradient), "smoothness": smoothness}
    problem |= {"strong_convexity": ridge} if ridge else {}
    problem |= {"holder_exponent": exponent} if exponent < 1 else {}
    closest = 0
    for _ in range(40):
        batches = rng.integers(n, size=(25, rng.integers(1, 3)))
        angles, labels = rng.uniform(0, 2 * np.pi, n), rng.choice([-1.0, 1.0], n)
        rows = np.column_stack([np.cos(angles), np.sin(angles)])
        targets = np.vstack([labels, labels * (1 - 2 * np.eye(n))])  # the base run, then each label flipped
        weights = np.zeros((n + 1, 2))
        for batch, size in zip(batches, sizes, strict=True):
            slopes = loss.slope(weights @ rows[batch].T, targets[:, batch])
            weights -= size * (slopes @ rows[batch] / len(batch) + ridge * weights)
            weights /= np.maximum(1, np.linalg.norm(weights, axis=1, keepdims=True) / 2)
        found = answer(bound_id, **problem, n=n, batches=batches.tolist(), step_size=sizes, per_example=True)
        moved = np.linalg.norm(weights[1:] - weights[0], axis=1) * problem["lipschitz"]
        assert (moved <= np.array(found.beta) + 1e-12).all()
        closest = max(closest, (moved / np.maximum(found.beta, 1e-9)).max())
    assert closest > 0.25


@pytest.mark.parametrize(
    ("changes", "pointer", "words"),
    [
        ({"step_size": 3}, "/step_size", "`step_size` 3 exceeds 2/smoothness = 2"),
        ({"step_size": {"scale": 1, "power": 1}}, "/step_size", "varies"),
        ({"iterate": "averaged"}, "/iterate", "averaged iterate"),
        ({"sampling": "full_batch"}, "/sampling", "full_batch"),
        ({"sampling": "mini_batch", "batch_size": 4}, "/batch_size", "`batch_size` of 4"),
        ({"sampling": "with_replacement"}, "/delta", "still to be drawn"),
        ({"sampling": "reshuffled", "per_example": True}, "/per_example", "`indices` or a `seed`"),
        ({"sampling": None, "indices": [0, 1, 10]}, "/indices", "indices start at 0"),
        ({"sampling": None, "indices": [0, 1]}, "/steps", "`steps` is 3, but the draws make 2"),
        ({"indices": [0, 1, 2]}, "/sampling", "not both"),
        ({"sampling": None, "counts": [1, 2]}, "/counts", "2 values, but `n` is 10"),
        ({"steps": 10**9, "seed": 0}, "/steps", "the limit is"),
    ],
)
def test_what_theorem_8_does_not_cover_is_refused_by_name(changes, pointer, words):
    run = {"n": 10, "steps": 3, "step_size": 1, "lipschitz": 1, "smoothness": 1, "sampling": "cyclic"}
    with pytest.raises(InputError) as refusal:
        answer("sgd-smooth-stability", **run | changes)
    assert refusal.value.pointer == pointer and words in refusal.value.detail


def test_counts_do_not_suffice_when_steps_contract():
    with pytest.raises(InputError, match="give `indices`"):
        answer("sgd-strongly-convex-stability", counts=[1, 2], step_size=0.1, strong_convexity=0.1, **SMOOTH)


@pytest.mark.parametrize("iterate", ["last", "averaged"])
@pytest.mark.parametrize("bound_id", PROBLEMS)
def test_closed_forms_take_arrays_and_are_never_below_the_recursion(bound_id, iterate):
    steps = [1, 2, 7, 300]
    inputs = {"n": 5, "step_size": SCHEDULES["decaying"], "iterate": iterate, **PROBLEMS[bound_id]}
    with closed_forms(), np.errstate(all="ignore"):
        bound = with_floats(BOUNDS[bound_id](steps=1, **inputs), {"steps": np.array(steps, dtype=float)})
        closed = sum(bound.terms().values())
    assert (closed >= np.array([value(bound_id, steps=count, **inputs) for count in steps]) - 1e-12).all()
