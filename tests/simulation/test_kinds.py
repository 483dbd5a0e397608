"""What every kind of simulation owes the engine."""

import numpy as np
import pytest

from stability_bounds.core.errors import Diverged, InputError
from stability_bounds.server.jobs.kinds import KINDS

TRAINING = ["replace-one", "coverage", "training-path"]


@pytest.mark.parametrize("kind", ["index-counts", *TRAINING, "rates"])
def test_the_example_runs_and_follows_from_its_seed(bench, kind):
    example = {name: value for name, value in KINDS[kind].example.items() if name not in ("kind", "seed")}
    example |= {name: 2 for name in ("repeats", "checkpoints") if name in KINDS[kind].model_fields}
    first = bench.run(kind, **example)
    titles = [chart.title for chart in first.charts()]
    assert len(set(titles)) == len(titles)
    restarts = np.count_nonzero(np.diff(bench.progress) < 0)
    assert restarts < bench.cost(kind, **example).chunks
    assert 0 <= min(bench.progress) <= max(bench.progress) <= 1
    assert first == bench.run(kind, **example) != bench.run(kind, seed=1, **example)


@pytest.mark.parametrize("kind", [*TRAINING, "rates"])
@pytest.mark.parametrize("target", ["classes", "numbers"])
def test_a_table_serves_in_place_of_synthetic_data(bench, kind, target):
    x = np.random.default_rng(0).normal(size=(3, 120))
    y = x[0] + x[1] if target == "numbers" else ["yes" if value > 0 else "no" for value in x[0] + x[1]]
    data = bench.upload(x=x[0], group=["a" if value > 0 else "b" for value in x[2]], y=y)
    request = {"data": data} | ({"loss": {"name": "huber"}} if target == "numbers" else {})
    request |= {} if kind == "replace-one" else {"repeats": 2}
    request |= {"checkpoints": 2} if kind == "training-path" else {}
    request |= {"n": [50, 100]} if kind == "rates" else {}
    assert KINDS[kind](kind=kind, **request).datasets == ("table",)
    outcome = bench.run(kind, **request)
    summary = outcome.fits[0].data if kind == "rates" else outcome.data
    assert (summary.rows, summary.features, summary.sha256) == (120, 4, "digest")


@pytest.mark.parametrize("kind", TRAINING)
@pytest.mark.parametrize(
    ("request_", "pointer"),
    [
        ({"algorithm": {"name": "sgd", "step_size": 0.1}}, "/algorithm/steps"),
        ({"algorithm": {"name": "gd", "steps": 5, "step_size": 1e30}}, "/algorithm/step_size"),
        ({"algorithm": {"name": "sgd", "step_size": [1], "batch_size": 1e9}}, "/algorithm/batch_size"),
        ({"loss": {"name": "hinge", "ridge": 1e30}}, "/loss/ridge"),
        ({"data": {"synthetic": {"n": 100_000, "features": 5000}}}, "/data"),
    ],
)
def test_refusals_come_up_front_and_name_the_field(bench, kind, request_, pointer):
    with pytest.raises(InputError) as refusal:
        bench.cost(kind, **request_)
    assert refusal.value.pointer.startswith(pointer)


@pytest.mark.parametrize("kind", TRAINING)
def test_a_run_that_diverges_fails_with_the_reason(bench, kind):
    with pytest.raises(Diverged, match=r"step size 30 exceeds 2/\(smoothness \+ ridge\) = 2$"):
        bench.run(kind, loss={"name": "squared"}, algorithm={"name": "sgd", "steps": 5000, "step_size": 30})


@pytest.mark.parametrize(
    ("kind", "title", "level"),
    [
        ("replace-one", "Replacing", 1.0),  # the ball's diameter
        ("coverage", "Gap: bounds in expectation", 1.0),  # the untrained model's hinge loss
        ("training-path", "Gap beside", 1.0),
    ],
)
def test_charts_shade_what_is_no_better_than_no_theorem_or_no_training(bench, kind, title, level):
    outcome = bench.run(
        kind,
        data={"synthetic": {"n": 20, "features": 2, "population": 50}},
        loss={"name": "hinge"},
        algorithm={"name": "sgd", "steps": 3, "step_size": 1, "projection_radius": 0.5},
        **{} if kind == "replace-one" else {"repeats": 2},
    )
    assert [chart.vacuous_above for chart in outcome.charts() if chart.title.startswith(title)] == [level]
