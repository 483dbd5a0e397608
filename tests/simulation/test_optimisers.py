"""Simulations of every optimiser and of networks: the experiment, claims, draws and own recipes."""

import random

import numpy as np
import pytest
from pydantic import ValidationError

import stability_bounds as sb
from stability_bounds.bounds.sharp.momentum import Inertia
from stability_bounds.core.errors import Diverged, InputError
from stability_bounds.work import chunks
from tests.support.jobs import result_of, submit

SMALL = {"synthetic": {"n": 40, "features": 3, "population": 200}}
NETWORK = {"name": "network", "hidden": [5]}
RUN = {"epochs": 4, "batch_size": 5, "step_size": 0.1}
OPTIMISERS = [
    RUN | {"name": "sgd"},
    RUN | {"name": "sgd", "momentum": 0.5, "nesterov": True},
    RUN | {"name": "adam"},
    RUN | {"name": "svrg"},
    RUN | {"name": "noisy_sgd", "noise_multiplier": 2},
]
CLAIM = {"name": "mine", "quantity": "gap", "guarantee": "high_probability", "value": 0.01}


@pytest.fixture
def signs(bench):
    """With the squared loss, training estimates the mean of fair signs."""
    return {"data": bench.upload(constant=[1] * 4, y=[0, 0, 1, 1]) | {"n": 20}, "loss": {"name": "squared"}}


def path(bench, **request):
    return bench.run("training-path", **{"data": SMALL, "repeats": 3, "checkpoints": [8, 32]} | request)


@pytest.mark.parametrize("model", [{"name": "linear"}, NETWORK])
def test_each_of_several_algorithms_has_the_rows_that_it_has_alone(bench, model, monkeypatch):
    alone = [path(bench, model=model, algorithm=algorithm, neighbours=4).rows for algorithm in OPTIMISERS]
    monkeypatch.setattr(chunks.Split, "chunks", 4)
    together = path(bench, model=model, algorithms=OPTIMISERS, neighbours=4)
    expected = [dict(row) | {"algorithm": at} for at, rows in enumerate(alone) for row in rows]
    assert together.records() == [pytest.approx(row) for row in expected]
    assert [(row.step, row.epoch) for row in alone[0]] == [(8, 1), (32, 4)]
    assert len(set(together.labels)) == len(OPTIMISERS)
    without = path(bench, model=model, algorithms=OPTIMISERS)
    assert [row.gap for row in without.rows] == pytest.approx([row.gap for row in together.rows])
    for row in together.rows:
        explained = {null.field for null in together.nulls if null.algorithm == row.algorithm}
        for field in (
            "excess_risk",
            "distance_bound",
            "expected_gap_bound",
            "eq5_distance",
            "eq9_excess_risk",
        ):
            assert (getattr(row, field) is None) == (field in explained)


@pytest.mark.parametrize("momentum", [0, 0.5])
def test_the_distance_follows_its_closed_form(bench, signs, momentum):
    algorithm = {"name": "gd", "steps": 3, "step_size": 0.1, "momentum": momentum}
    rows = path(bench, **signs, algorithm=algorithm, checkpoints=[1, 2, 3], neighbours=20, repeats=200).rows
    share = velocity = 0.0  # of the sample's mean, which a replacement moves by 2/n half of the time
    for row in rows:
        velocity = momentum * velocity + share - 1
        share -= 0.1 * velocity
        assert abs(row.distance - share / 20) < 4 * row.distance_standard_error < share / 200
        assert row.distance < row.distance_bound


def test_eq_5_and_eq_9_are_the_slides_formulas_at_the_measured_risks(bench, signs):
    request = signs | {"loss": {"name": "squared", "ridge": 0.25}, "neighbours": 2, "repeats": 20}
    algorithm = {"name": "sgd", "steps": 3, "step_size": 0.3, "batch_size": 2}
    rows = path(bench, **request, algorithm=algorithm, checkpoints=[1, 2, 3]).rows
    jump = 2 * 0.3 * np.sqrt(2 * 1.25 * np.mean([0.5, rows[0].training_risk, rows[1].training_risk]))
    assert rows[2].eq5_distance == pytest.approx(jump * (np.sqrt(3 * (19 / 20) / 40) + 3 / 20))
    # One step of 1/smoothness reaches the minimiser, so its training risk is the least.
    [least] = path(
        bench, **request, algorithm={"name": "gd", "steps": 1, "step_size": 0.8}, checkpoints=1
    ).rows
    rho, error = 1.25 / (20 * 0.25), rows[2].training_risk - least.training_risk
    excess = (np.sqrt(2 * rho * least.training_risk / (1 - rho)) + np.sqrt(1.25 * error / 0.25)) ** 2
    assert (rows[2].eq9_excess_risk, rows[2].eq9_gap) == pytest.approx((excess, excess - error))


def test_eq_9_covers_sgd_svrg_and_adam_in_several_dimensions(bench):
    algorithms = [RUN | {"name": name, "epochs": 30} for name in ("sgd", "svrg", "adam")]
    loss = {"name": "logistic", "ridge": 0.05}
    rows = path(bench, loss=loss, algorithms=algorithms, checkpoints=[4, 240], neighbours=8, repeats=30).rows
    assert all(row.excess_risk < row.eq9_excess_risk and row.gap < row.eq9_gap for row in rows)
    assert all(row.distance < row.eq5_distance for row in rows if row.algorithm == 0)


@pytest.mark.parametrize("model", [{"name": "linear"}, NETWORK | {"activation": "relu"}])
def test_an_algorithm_that_diverges_is_named_and_the_others_keep_their_rows(bench, model):
    wild, request = RUN | {"name": "svrg", "step_size": 1e4}, {"model": model, "loss": {"name": "squared"}}
    outcome = path(bench, **request, algorithms=[wild, OPTIMISERS[2]], neighbours=2)
    assert [row.algorithm for row in outcome.rows] == [1, 1]
    assert [failed.algorithm for failed in outcome.diverged] == [0]
    assert "svrg diverged" in str(outcome)
    with pytest.raises(Diverged, match="svrg diverged") as failure:
        path(bench, **request, algorithms=[wild, wild])
    assert failure.value.pointer == "/algorithms/0/step_size"


def test_a_run_that_overflows_leaves_no_trace_in_the_next(bench, monkeypatch):
    monkeypatch.setattr(chunks.Split, "chunks", 1)
    request = {"model": NETWORK | {"activation": "relu"}, "loss": {"name": "squared"}, "checkpoints": 2}
    tame = {"name": "sgd", "epochs": 2, "step_size": 0.1}
    wild = {"name": "svrg", "epochs": 8, "step_size": 500}  # its full gradients fill rows that no batch does
    alone = path(bench, **request, algorithm=tame)
    assert path(bench, **request, algorithms=[tame, wild]).rows == alone.rows


def test_a_latex_table_names_the_algorithms_and_gives_means_with_their_errors(bench):
    outcome = path(bench, algorithms=OPTIMISERS[:2], neighbours=2)
    header, *rows = (line.split(" & ") for line in outcome.to_latex().splitlines() if " & " in line)
    assert [row[0] for row in rows] == ["sgd"] * 2 + ["sgd, momentum 0.5, nesterov"] * 2
    cells, last = dict(zip(header, rows[1], strict=True)), outcome.rows[1]
    gap, error = (float(part.strip("$")) for part in cells["gap"].split(r" $\pm$ "))
    assert (gap, error) == pytest.approx((last.gap, last.gap_standard_error), abs=error / 20)
    assert last.distance_bound <= float(cells[r"distance\_bound"].strip("$")) <= 1.001 * last.distance_bound


@pytest.mark.parametrize(
    ("kind", "changes", "pointer"),
    [
        ("training-path", {"algorithms": [OPTIMISERS[0], {"name": "adam"}]}, "/algorithms/1/steps"),
        ("training-path", {"algorithm": OPTIMISERS[0], "checkpoints": [5, 33]}, "/checkpoints"),
        ("training-path", {"neighbours": 41}, "/neighbours"),
        ("coverage", {"algorithm": OPTIMISERS[4] | {"batch_size": 41}}, "/algorithm/batch_size"),
        ("coverage", {"algorithm": OPTIMISERS[2] | {"epochs": 1e40}}, "/algorithm/epochs"),
        (
            "coverage",
            {"model": NETWORK, "claims": [CLAIM | {"quantity": "excess_risk"}]},
            "/claims/0/quantity",
        ),
        ("coverage", {"algorithm": OPTIMISERS[0] | {"momentum": 1}}, "/algorithm/momentum"),
        ("replace-one", {"algorithm": OPTIMISERS[0] | {"nesterov": True}}, "/algorithm/nesterov"),
        ("coverage", {"claims": [CLAIM, CLAIM]}, "/claims/1/name"),
        ("coverage", {"claims": [CLAIM | {"name": "expected-gap"}]}, "/claims/0/name"),
        ("coverage", {"draws": True, "repeats": 10**6}, "/repeats"),
        ("replace-one", {"model": NETWORK, "algorithm": {"name": "erm"}}, "/algorithm/name"),
        ("replace-one", {"model": NETWORK | {"hidden": [4096, 4096]}}, "/model/hidden"),
    ],
)
def test_bad_input_is_refused_before_any_work(bench, kind, changes, pointer):
    with pytest.raises(InputError) as refusal:
        bench.cost(kind, data=SMALL, **changes)
    assert refusal.value.pointer == pointer


@pytest.mark.parametrize(
    "changes",
    [
        {"algorithm": OPTIMISERS[0], "algorithms": OPTIMISERS},
        {"algorithm": RUN | {"name": "rmsprop"}},
        {"algorithm": OPTIMISERS[0] | {"early_stopping": True}},
        {"algorithm": OPTIMISERS[0] | {"steps": 5}},
        {"algorithm": OPTIMISERS[4] | {"sampling": "reshuffled"}},
        {"model": NETWORK | {"hidden": [2, 2, 2]}},
    ],
)
def test_what_no_simulation_runs_is_not_a_request(bench, changes):
    with pytest.raises(ValidationError):
        bench.cost("training-path", **changes)


@pytest.mark.parametrize("seed", range(12))
def test_no_bound_for_momentum_is_refuted_at_its_largest_step(bench, seed):
    pick = random.Random(seed).choice
    loss = pick([{"name": "logistic"}, {"name": "squared"}, {"name": "huber"}]) | {"ridge": pick([0, 0.3])}
    settings = {"momentum": pick([0.2, 0.6, 0.9]), "nesterov": pick([False, True])}
    smoothness = (0.25 if loss["name"] == "logistic" else 1) + loss["ridge"]
    step_size = pick([0.499, 0.999]) * Inertia.of(**settings).limit / smoothness
    run = {"name": pick(["sgd", "gd"]), "steps": pick([3, 100]), "iterate": pick(["last", "averaged"])}
    request = {
        "data": SMALL,
        "loss": loss,
        "algorithm": run | settings | {"step_size": step_size},
        "seed": seed,
    }
    covered, replaced = bench.run("coverage", repeats=100, **request), bench.run("replace-one", **request)
    assert ("expected-gap" in {row.id for row in covered.rows}, covered.refuted) == (True, [])
    assert (replaced.bound_id, replaced.violations) == ("model-stability-momentum", 0)
    assert covered.observed["norm"].quantiles[-1].value <= replaced.trivial_distance / 2 * 1.001


@pytest.mark.parametrize("model", [{"name": "linear"}, NETWORK])
def test_noisy_sgd_keeps_its_bound_on_pure_noise_where_it_is_nearly_tight(bench, model):
    data = {"synthetic": {"n": 10, "features": 200, "noise": 0.5, "population": 300}}
    run = {"name": "noisy_sgd", "steps": 4, "batch_size": 5, "step_size": 50, "clip_norm": 0.01}
    outcome = bench.run(
        "coverage", data=data, model=model, algorithm=run | {"noise_multiplier": 3}, repeats=400
    )
    [row] = [row for row in outcome.rows if row.id == "noisy-sgd-gap"]
    assert (row.quantity, row.trivial, row.refuted) == ("error_gap", 1, False)
    assert model == NETWORK or 0.2 < row.tightness < 1
    assert (outcome.reference is None) == ("excess_risk" not in outcome.observed) == (model == NETWORK)


def test_claims_are_judged_on_the_draws(bench, signs):
    claims = [
        CLAIM,
        CLAIM | {"name": "loose", "value": 0.6},
        CLAIM | {"name": "mean", "guarantee": "expectation", "quantity": "absolute_gap"},
        CLAIM | {"name": "always", "guarantee": "deterministic", "quantity": "norm", "value": 0.35},
    ]
    algorithm = {"name": "gd", "steps": 1, "step_size": 1}
    outcome = bench.run("coverage", **signs, algorithm=algorithm, repeats=300, claims=claims, draws=True)
    rows, gaps = {row.id: row for row in outcome.rows}, np.array([draw["gap"] for draw in outcome.draws])
    assert outcome.refuted == ["mine", "mean", "always"]
    assert gaps == pytest.approx([draw["norm"] ** 2 for draw in outcome.draws], abs=1e-12)  # the squared mean
    assert (len(gaps), rows["mine"].violations) == (300, np.sum(gaps > 0.0101))
    assert rows["mean"].observed == pytest.approx(gaps.mean())
    assert (rows["loose"].vacuous, rows["loose"].untrained, rows["loose"].checked) == (True, 0.5, True)


def test_two_sided_vacuous_and_trivial_bounds_are_marked(bench):
    outcome = bench.run("coverage", repeats=2)
    rows = {row.id: row for row in outcome.rows}
    assert (rows["pointwise-gap"].two_sided, rows["second-moment-gap"].two_sided) == (True, False)
    second = rows["second-moment-gap"]
    assert np.log(2) == pytest.approx(second.untrained)
    assert second.untrained < second.bound < second.trivial
    assert (second.vacuous, second.checked, rows["pointwise-gap"].checked) == (True, True, False)
    below = sum(row.trivial is None or row.bound < row.trivial for row in outcome.rows)
    assert f"Bounds checked: {below}." in str(outcome)


def test_a_networks_replaced_examples_estimate_its_gap(bench):
    request = {"model": NETWORK, "algorithm": OPTIMISERS[2] | {"step_size": 0.02}}
    replaced = [
        bench.run("replace-one", data=SMALL, seed=seed, checkpoints=1, **request) for seed in range(25)
    ]
    gaps, gap = (
        [one.expected_gap for one in replaced],
        bench.run("coverage", data=SMALL, repeats=400, **request),
    )
    error = np.hypot(np.std(gaps) / 5, gap.observed["gap"].mean_standard_error)
    assert abs(np.mean(gaps) - gap.observed["gap"].mean) < 4 * error < np.mean(gaps)
    assert "network" in replaced[0].no_bound_reason


def test_an_own_recipe_with_the_slides_exponents_is_their_recipe(bench):
    own = {"name": "mine", "steps_exponent": 1, "step_size_exponent": -0.5}
    recipes = ["averaged", own, own | {"name": "longer", "steps_exponent": 1.5}]
    outcome = bench.run("rates", recipes=recipes, loss={"name": "logistic"}, n=[16, 64], repeats=3)
    assert [fit.promised_exponent for fit in outcome.fits] == [-0.5, None, None]
    assert outcome.fits[0].fitted_exponent == outcome.fits[1].fitted_exponent
    assert [row.steps for row in outcome.rows[4:]] == [64, 512]


def test_a_column_that_gives_the_label_away_is_noted(bench):
    labels = ["yes", "no", "no"] * 40
    outcome = bench.run("replace-one", data=bench.upload(copy=[label.upper() for label in labels], y=labels))
    assert "Note: the column 'copy'" in str(outcome)


@pytest.mark.slow
def test_the_experiment_is_the_same_as_a_durable_job_and_in_python(server):
    wild = RUN | {"name": "sgd", "step_size": 1e6}
    request = {"kind": "training-path", "data": SMALL, "model": NETWORK, "loss": {"name": "squared"}}
    request |= {"algorithms": [*OPTIMISERS, wild], "checkpoints": [8, 32], "neighbours": 3, "repeats": 4}
    job_id = submit(server, request)
    result, local = result_of(server, job_id, seconds=180), sb.simulate(**request)
    assert (result["rows"], len(result["diverged"])) == (local.records(), 1)
    assert server.get(f"/v1/jobs/{job_id}/plot?format=svg").is_success
    assert server.post("/v1/jobs", json=result["request"] | {"neighbours": 41}).status_code == 422
    assert server.post("/v1/jobs", json=result["request"]).status_code == 202
